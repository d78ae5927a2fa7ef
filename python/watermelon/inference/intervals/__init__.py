"""Confidence intervals, paired comparisons and bands of curves.

A call in `calls.py` reads the `design.py` of the rows, and `joint.py` makes each model's
`samples.py`, whose summaries are lists of totals (`features.py`, `curves.py`, `woodruff.py`). An
estimate's variance has one of three sources: each unit's `influence.py`, which is the default;
`delong.py`; or the `bootstrap.py`, from `resampling.py`. `methods.py` turns it into `results.py`.
The median error needs no variance of its own: see `medians.py`.
"""

from watermelon.inference.intervals.calls import compare, confidence_interval
from watermelon.inference.intervals.joint import Outputs
from watermelon.inference.intervals.results import Comparison, Interval

__all__ = ["Comparison", "Interval", "Outputs", "compare", "confidence_interval"]
