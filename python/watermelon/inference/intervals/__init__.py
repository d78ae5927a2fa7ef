"""Confidence intervals, paired comparisons and bands of curves.

A call in `calls.py` or `bands.py` takes these steps:

1. `design.py` checks the options, and reads how the rows were sampled.
2. `statistics/` reads each model once, and makes each measure a function of sums of rows.
3. `resampling/` finds those sums in resamples that all models and measures share.
4. `methods/` turns them, or a closed form, into the objects of `results.py`.

`joint.py` leads through the last three. Other packages use only the names below.
"""

from watermelon.inference.intervals.calls import compare, confidence_interval
from watermelon.inference.intervals.design import read_design
from watermelon.inference.intervals.joint import metric_name
from watermelon.inference.intervals.methods.delong import DELONG, Spread, auc_interval, rivals
from watermelon.inference.intervals.methods.ends import wilson_ends
from watermelon.inference.intervals.results import Comparison, Interval
from watermelon.inference.intervals.statistics.models import Outputs, Segments

__all__ = [
    "DELONG",
    "Comparison",
    "Interval",
    "Outputs",
    "Segments",
    "Spread",
    "auc_interval",
    "compare",
    "confidence_interval",
    "metric_name",
    "read_design",
    "rivals",
    "wilson_ends",
]
