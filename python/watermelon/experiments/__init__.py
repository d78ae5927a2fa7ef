"""Sections 2.1, 2.2 and 2.5: fitting learners on splits of the data.

A public call checks its `inputs`, and `fitting` runs the fits on the splits of `splitters.py`. From
their scores, `uncertainty.py` makes the intervals and tests, and `point632.py` Efron's estimates.
"""
