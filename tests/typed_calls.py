"""Checked by mypy and never run. A type: ignore that is not needed fails too."""

from typing import assert_type

import dask.array as da
import dask.dataframe as dd
import numpy as np
from numpy.typing import NDArray

import watermelon as wm
import watermelon.distributed as wmd

one: float = wm.f1_score([0], [0], average="macro")
each = wm.f1_score([0], [0], average=None).tolist()
models = wm.roc_auc_score([0], [[0.5]], axis=1).tolist()
wm.f1_score([0], [0], averge="macro")  # type: ignore[call-overload]
wm.f1_score([0], [0], axis=0, averge="macro")  # type: ignore[call-overload]
wm.f1_score([0], [0], average="mean")  # type: ignore[call-overload]
wm.log_loss([0], [0.5]).tolist()  # type: ignore[attr-defined]

assert_type(wm.confidence_interval("auc", [0], [0.5]).low, float)
assert_type(wm.confidence_interval("auc", [0], {"a": [0.5]})["a", "roc_auc"].low, float)
assert_type(wm.confidence_interval("auc", [0], [[0.5]], axis=1).low, NDArray[np.float64])

rows = dd.read_parquet("parts")
one = wmd.roc_auc_score(rows.click, rows.score)
one = wmd.f1_score(da.ones(2), da.ones(2), sample_weight=da.ones(2))
one = wmd.compare("auc", rows.click, rows.a, rows.b).pvalue
wmd.f1_score(da.ones(2), da.ones(2), averge="macro")  # type: ignore[call-overload]
wmd.compute("auc", [0, 1], da.ones(2))  # type: ignore[arg-type]
