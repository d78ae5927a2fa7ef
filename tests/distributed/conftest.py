import logging

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster, futures_of, wait


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """Two worker processes. Even with no dashboard the scheduler has a health page to confine."""
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("workers")),
        silence_logs=logging.CRITICAL,
    ) as started:
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2)
        yield connected


@pytest.fixture
def persisted():
    """`persist`, awaited: on Python 3.11, the scheduler's thread and ours can deadlock while both
    plan Dask graphs, since each `cached_property` has one lock for all instances.
    """

    def persist(collection):
        stored = collection.persist()
        if futures := futures_of(stored):
            wait(futures)
        return stored

    return persist


@pytest.fixture(scope="session")
def table():
    """Half of the scores are one value, the first rows are of one class, the last weigh nothing."""
    rng, n = np.random.default_rng(8), 6000
    label = (rng.random(n) < 0.3) & (np.arange(n) >= 1000)
    score = np.where(rng.random(n) < 0.5, 0.25, rng.normal(size=n) + label)
    return pd.DataFrame(
        {
            "label": label,
            "score": score,
            "other": (rng.normal(size=n) + 2 * label).round(1).astype(np.float32),
            "flag": score > 0.5,
            "amount": score + rng.normal(size=n),
            "weight": rng.exponential(size=n) * (np.arange(n) < 5000),
        }
    )


@pytest.fixture(scope="session")
def frame(table):
    """The table in six partitions, and an empty one between them."""
    cuts = [0, 1000, 2500, 2500, 2501, 4000, 5000, 6000]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(lambda a, b: table[a:b], cuts[:-1], cuts[1:], meta=table[:0])


@pytest.fixture(scope="session")
def parquet(frame, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    frame.to_parquet(folder, compute_kwargs={"scheduler": "sync"})
    return str(folder / "*.parquet")


@pytest.fixture
def chunked():
    return lambda values, chunks=2: da.from_array(np.asarray(values), chunks)
