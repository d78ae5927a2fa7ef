import os

import dask.dataframe as dd
import numpy as np
import pytest
from dask.distributed import get_task_stream

import watermelon as wm
import watermelon.distributed as wmd


def test_the_cluster_is_processes_on_loopback(client):
    def listening():
        import psutil

        sockets = psutil.Process().net_connections()
        return {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}

    assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
    assert listening().union(*client.run(listening).values()) == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("name", "output"),
    [("roc_auc_score", "other"), ("f1_score", "flag"), ("r2_score", "amount")],
)
def test_the_workers_find_what_memory_does(client, table, frame, name, output):
    found, expected = (
        getattr(module, name)(data.label, data[output], sample_weight=data.weight)
        for module, data in ((wmd, frame), (wm, table))
    )
    assert found == pytest.approx(expected, rel=1e-12)


def test_persisted_rows_are_shuffled_among_the_workers(client, table, frame, chunked, persisted):
    label, rows = persisted(chunked(table.label, 100)), persisted(frame)
    for columns in [(label, persisted(chunked(table.score, 100))), (label, rows.score)]:
        with get_task_stream() as stream:
            assert wmd.roc_auc_score(*columns) == wm.roc_auc_score(table.label, table.score)
        assert any("shuffle" in str(task["key"]) for task in stream.data)


def test_arrays_and_their_errors(client, table, chunked):
    label, score = chunked(table.label, 700), chunked(table.score, 900)
    assert wmd.roc_auc_score(label, score) == wm.roc_auc_score(table.label, table.score)
    score[4321] = np.nan
    with pytest.raises(ValueError, match=r"^y_score is NaN or missing at position 4321$"):
        wmd.roc_auc_score(label, score)


@pytest.mark.parametrize("fatal_read", [6, 22], ids=["in the first pass", "in the shuffle"])
def test_a_killed_worker_changes_nothing(client, table, tmp_path, fatal_read):
    ours, armed = os.getpid(), tmp_path / "armed"

    def read(start):
        assert os.getpid() != ours
        with open(tmp_path / "reads", "ab", buffering=0) as log:
            log.write(b".")
            if log.tell() == fatal_read and armed.exists():
                os._exit(1)
        return table[start : start + 500]

    def measured():
        frame = dd.from_map(read, range(0, 6000, 500), meta=table[:0])
        return wmd.average_precision_score(frame.label, frame.score, sample_weight=frame.weight)

    undisturbed, before = measured(), set(client.run(os.getpid).values())
    (tmp_path / "reads").unlink()
    armed.touch()
    assert measured() == undisturbed
    assert (tmp_path / "reads").stat().st_size > 24
    client.wait_for_workers(2)
    assert len(before - set(client.run(os.getpid).values())) == 1
