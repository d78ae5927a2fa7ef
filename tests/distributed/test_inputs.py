import ast
import re
import subprocess
import sys
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import watermelon as wm
import watermelon.distributed as wmd

Y, S, NAN = [0, 0, 1, 1, 0, 1], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], np.nan
BAD = [
    ("roc_auc_score", Y, [1, 2, 3, NAN, 5, NAN], {}),
    ("roc_auc_score", Y, np.array([1, 2, 3, 4, None, 6]), {}),
    ("roc_auc_score", [0, 1, 0, 1, 1, NAN], S, {}),
    ("roc_auc_score", [0, 1, 0, 1, 1, 0.5], S, {}),
    ("roc_auc_score", [0, 0, 1, 1, 2, 2], S, {}),
    ("roc_auc_score", [1, 1, 2, 2, 2, 2], S, {}),
    ("roc_auc_score", [-1, -1, 0, 0, 0, 0], S, {}),
    ("roc_auc_score", list("aabbbb"), S, {"pos_label": "c"}),
    ("roc_auc_score", Y, S, {"pos_label": [1]}),
    ("roc_auc_score", Y, S, {"max_fpr": 2}),
    ("roc_auc_score", Y, S[:5], {}),
    ("roc_auc_score", [], [], {}),
    ("average_precision_score", Y, S, {"sample_weight": [1, 1, 1, 1, 1, -1]}),
    ("average_precision_score", Y, S, {"sample_weight": [1, 1, 1, np.inf, 1, 1]}),
    ("average_precision_score", Y, S, {"sample_weight": [0] * 6}),
    ("average_precision_score", Y, S, {"sample_weight": [1, 1, 1, 1, 1, 1e200]}),
    ("threshold_sweep", Y, [1, 2, 3, 4, NAN, 6], {"thresholds": [1]}),
    ("threshold_sweep", Y, S, {"thresholds": [1, NAN]}),
    ("threshold_sweep", [0, 0, 1, 1, 2, 2], S, {"thresholds": [1]}),
    ("f1_score", [0, 0, 1, 1, 2, 2], Y, {}),
    ("f1_score", Y, Y, {"average": "mean"}),
    ("f1_score", Y, Y, {"average": "samples"}),
    ("f1_score", list("aabbbb"), list("aabbab"), {}),
    ("accuracy_score", Y, [0, 1, 1, 0.4, 0, 0], {}),
    ("confusion_matrix", Y, Y, {"labels": [7]}),
    ("mean_squared_error", S, [1, 2, 3, 4, 5, np.inf], {}),
    ("r2_score", [1, 2, 3, 4, NAN, 6], S, {"sample_weight": [1, 1, 1, 1, 0, 0]}),
    ("mean_absolute_error", np.ones((6, 2)), [[1, 1]] * 5 + [[1, NAN]], {}),
]


@pytest.mark.parametrize(("name", "first", "second", "options"), BAD)
def test_bad_input_gets_the_error_it_gets_in_memory(chunked, name, first, second, options):
    with pytest.raises((ValueError, TypeError)) as expected:
        getattr(wm, name)(np.asarray(first), np.asarray(second), **options)
    lazy = {key: chunked(x) if key == "sample_weight" else x for key, x in options.items()}
    with pytest.raises(expected.type, match=f"^{re.escape(str(expected.value))}$"):
        getattr(wmd, name)(chunked(first), chunked(second), **lazy)


def test_the_position_counts_the_rows_of_many_partitions(chunked):
    scores = np.where(np.isin(np.arange(100), [77, 95]), NAN, 1)
    with pytest.raises(ValueError, match=r"at position 77$"):
        wmd.roc_auc_score(chunked(scores > 0), chunked(scores))


@pytest.mark.parametrize("name", ["roc_auc_score", "accuracy_score"])
def test_text_in_one_partition_and_numbers_in_another(chunked, name):
    mixed = chunked(np.array([0, 1, "0", "1"], object))
    with pytest.raises(ValueError, match="mix kinds"):
        getattr(wmd, name)(mixed, chunked([0, 1, 0, 1]) if name[0] == "r" else mixed)


def test_a_column_of_ids_is_not_gathered(chunked):
    ids = chunked(np.arange(6000), 2000)
    with pytest.raises(ValueError, match="y_true has 2000 labels, 0, 1, 2"):
        wmd.roc_auc_score(ids, ids)


def test_what_only_memory_offers_is_refused(chunked):
    y, two = chunked(Y), chunked(np.ones((6, 2), int))
    with pytest.raises(ValueError, match="give thresholds"):
        wmd.threshold_sweep(y, y)
    with pytest.raises(ValueError, match="one model at a time"):
        wmd.f1_score(y, two, axis=0)
    with pytest.raises(ValueError, match="one value per row"):
        wmd.accuracy_score(y, two)
    with pytest.raises(TypeError, match="y_score must be a Dask array"):
        wmd.roc_auc_score(y, S)


@pytest.mark.parametrize("name", ["roc_auc_score", "confusion_matrix", "r2_score"])
def test_functions_in_memory_point_here_and_load_nothing(chunked, name):
    array = chunked(Y).map_blocks(pytest.fail, meta=np.empty(0))
    for lazy in (array, dd.from_dask_array(array)):
        with pytest.raises(TypeError, match=r"watermelon\.distributed"):
            getattr(wm, name)(lazy, lazy)


def test_collections_that_are_cut_differently(table, parquet, chunked, tmp_path):
    frame, expected = dd.read_parquet(parquet), wm.mean_squared_error(table.label, table.score)
    frame.map_partitions(lambda part: part[["score"]]).to_parquet(tmp_path)
    narrow = dd.read_parquet(tmp_path)
    for columns in [
        (frame.label, narrow.score),
        (frame.label, chunked(table.score, 999)),
        (frame.label.values, frame.score.values),
        (chunked(table.label, 4000), frame[["score"]]),
        (dd.from_pandas(table.label, npartitions=2), dd.from_pandas(table.score, npartitions=3)),
    ]:
        assert wmd.mean_squared_error(*columns) == pytest.approx(expected, rel=1e-12)


def test_rows_are_never_paired_against_their_index():
    column = pd.Series(Y)
    for other, partitions, message in [
        (column[::-1], 2, "different indexes"),
        (column[1:], 2, "different indexes"),
        (column[::-1], 3, "not partitioned alike"),
        (column[:0:-1], 2, "different indexes|not partitioned alike"),
    ]:
        second = dd.from_pandas(other, npartitions=partitions, sort=False)
        with pytest.raises(ValueError, match=message):
            wmd.accuracy_score(dd.from_pandas(column, npartitions=2), second)


def test_without_dask_the_import_names_the_extra():
    script = "import sys; sys.modules['dask'] = None; import watermelon.distributed"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[dask]"' in run.stderr.splitlines()[-1]


def test_an_error_does_not_speak_of_one_partition(chunked):
    with pytest.raises(ValueError, match="y_pred has 2 values in a row, but y_true has 3"):
        wmd.mean_squared_error(chunked(np.ones((50, 3))), chunked(np.ones((50, 2))))


def test_type_checkers_see_every_function():
    stub = ast.parse(Path(wmd.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    assert sorted(line.names[0].asname for line in stub.body) == sorted(wmd.__all__)
