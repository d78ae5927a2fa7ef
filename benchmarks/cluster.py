"""Exact AUC over Parquet files that are several times larger than the cluster's memory.

    python benchmarks/cluster.py [--rows 6e8] [--worker-memory 600MB]

It writes about 8 bytes a row under a temporary folder, and the shuffle as much again.
"""

import argparse
import logging
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from dask.distributed import Client, LocalCluster

import watermelon.distributed as wmd

ROWS_PER_FILE = 2_000_000
WORKERS = 2
COLUMNS = (
    *("AUC by", "rows", "Parquet", "memory limit", "time", "per row", "shuffled per row"),
    *("peak of a worker", "peak of client and scheduler"),
)
SETTINGS = {
    # The defaults, 1 GiB and 100 MiB, are meant for workers with far more memory than these.
    "distributed.p2p.storage.buffer": "32 MiB",
    "distributed.p2p.comm.buffer": "32 MiB",
}


def write_files(folder, n_files):
    """30% positives, and float64 scores that are all different."""

    def write(number):
        path = Path(folder, f"part-{number:05}.parquet")
        if not path.exists():
            rng = np.random.default_rng(number)
            label = rng.random(ROWS_PER_FILE) < 0.3
            table = pa.table({"label": label, "score": rng.normal(size=ROWS_PER_FILE) + label})
            pq.write_table(table, path, use_dictionary=False)
        return path

    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(write, range(n_files)))


def ours(frame):
    return wmd.roc_auc_score(frame["label"], frame["score"])


def by_sort_and_cumsum(frame):
    """The shortest form, which is right only because no scores tie."""
    label = frame.sort_values("score")["label"].astype("int64")
    negative = 1 - label
    pairs, positives, negatives = dask.compute(
        (negative.cumsum() * label).sum(), label.sum(), negative.sum()
    )
    return int(pairs) / (int(positives) * int(negatives))


def peak_memory():
    """This process's largest resident size, as Linux records it."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


def bytes_shuffled(dask_worker):
    """What this worker has handed to Dask's shuffle, for itself and for others."""
    totals = dask_worker.digests_total
    return sum(totals[key] for key in list(totals) if key[-2:] == ("p2p-shards", "bytes"))


class Run(NamedTuple):
    auc: float
    seconds_per_row: float


def timed(auc, files, memory, folder):
    """On a new cluster, warmed up on two files, so that the peaks are this run's own."""
    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=memory,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        auc(dd.read_parquet(files[:2]))
        before, started = client.run(bytes_shuffled), time.perf_counter()
        value = auc(dd.read_parquet(files))
        seconds = time.perf_counter() - started
        peaks, after = client.run(peak_memory), client.run(bytes_shuffled)
    if after.keys() != before.keys():
        raise SystemExit(f"a worker died during {auc.__name__}; give the workers more memory")
    rows = len(files) * ROWS_PER_FILE
    print_row(
        auc.__name__,
        f"{rows:,}",
        f"{sum(file.stat().st_size for file in files) / 1e9:.2f} GB",
        f"{WORKERS} x {memory}",
        f"{seconds:.1f} s",
        f"{seconds / rows * 1e9:.0f} ns",
        f"{(sum(after.values()) - sum(before.values())) / rows:.2f} B",
        f"{max(peaks.values()) / 1e6:.0f} MB",
        f"{peak_memory() / 1e6:.0f} MB",
    )
    return Run(value, seconds / rows)


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=float, default=6e8)
    parser.add_argument("--worker-memory", default="600MB")
    parser.add_argument("--baseline-memory", default="4GB", help="for each worker of Dask's sort")
    parser.add_argument("--data", help="a folder that keeps the files from one run to the next")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, dask.config.set(SETTINGS):
        Path(options.data or folder).mkdir(parents=True, exist_ok=True)
        files = write_files(options.data or folder, max(int(options.rows) // ROWS_PER_FILE, 10))
        tenth, third = files[: len(files) // 10], files[: len(files) // 3]
        print_row(*COLUMNS)
        print_row(*["---"] * len(COLUMNS))
        small, middle, large = (
            timed(ours, some, options.worker_memory, folder) for some in (tenth, third, files)
        )
        baseline = timed(by_sort_and_cumsum, third, options.baseline_memory, folder)
    np.testing.assert_allclose(middle.auc, baseline.auc, rtol=1e-12)
    growth = large.seconds_per_row / small.seconds_per_row
    speed = baseline.seconds_per_row / middle.seconds_per_row
    print(f"Time per row at ten times the rows: {growth:.2f}x (target: at most 1.5x)")
    print(f"Speed against Dask's sort, with the same AUC: {speed:.1f}x (target: at least 3x)")


if __name__ == "__main__":
    main()
