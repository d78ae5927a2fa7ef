"""Sections 2.1, 2.2 and 2.5: fitting learners on splits of the data.

Each module here is a public call. Its work goes through three folders in turn: `inputs` checks,
`fitting` runs the fits on the splits of `splitters.py`, and `estimates` draws the conclusions.
"""
