"""Rows are paired rightly or not at all, and what `dask.annotate` said still holds."""

from contextlib import nullcontext

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import watermelon.distributed as wmd

N = 400
IDS = np.random.default_rng(0).permutation(N)


@pytest.fixture(params=["local", "cluster"])
def halves(request):
    """The labels and a perfect model's predictions, in two orders."""
    with nullcontext(request.param == "cluster" and request.getfixturevalue("client")):
        labels = pd.DataFrame({"id": np.arange(N), "y": np.arange(N) % 7})
        outputs = pd.DataFrame({"id": IDS, "s": IDS % 7})
        yield dd.from_pandas(labels, npartitions=3), dd.from_pandas(outputs, npartitions=3)


def test_columns_computed_apart_after_a_shuffle_are_refused(halves, persisted):
    d = halves[0].merge(halves[1], on="id")
    for y, s in [
        (d.y, d.s.to_dask_array()),
        (d.y, persisted(d.s)),
        (d.y.values, d.s.values),
        (persisted(d.y), persisted(d.s)),
        (persisted(d.y.values), persisted(d.s.values)),
        (d.y, da.from_array(IDS % 7, 100)),
        (d.shuffle("y").y, d.shuffle("y").s.values),
    ]:
        with pytest.raises(ValueError, match=r"y_pred may be in another order.*one data frame"):
            wmd.accuracy_score(y, s)


def test_columns_of_one_run_or_with_a_key_are_paired(halves, persisted):
    d = halves[0].merge(halves[1], on="id")
    kept, block = persisted(d), d[["y", "s"]].values
    by_id = [half.set_index("id", divisions=[0, 100, N]) for half in halves]
    for y, s in [
        (d.y, d.s),
        (d[d.id > 9].y, d[d.id > 9].s * 1),
        (kept.y, kept.s.to_dask_array()),
        (block[:, 0], block[:, 1]),
        (by_id[0].y, by_id[1].s),
        (halves[0].y, persisted(halves[0].id % 7)),
    ]:
        assert wmd.accuracy_score(y, s) == 1


def test_an_index_with_repeats_pairs_nothing(halves):
    y, s = (half.assign(id=half.id // 2).set_index("id", divisions=[0, 99, N]) for half in halves)
    with pytest.raises(ValueError, match="may be in another order"):
        wmd.accuracy_score(y.y, s.s)


@pytest.mark.parametrize("labels", ["array", "column"])
def test_a_task_is_retried_as_annotated(client, tmp_path, labels):
    def fails_every_other_time(block, block_id=None):
        if (mark := tmp_path / str(block_id)).exists():
            mark.unlink()
            return block
        mark.touch()
        raise OSError("the store did not answer")

    y = da.from_array(np.arange(N) % 2, N // 2)
    with dask.annotate(retries=1):
        scores = y.map_blocks(fails_every_other_time, meta=np.empty(0, int))
    assert wmd.roc_auc_score(y if labels == "array" else dd.from_dask_array(y), scores) == 1
