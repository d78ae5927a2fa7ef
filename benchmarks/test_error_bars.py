"""The error bars of an AUC, beside the fastest other ways, each of which does the whole work."""

import numpy as np
import pytest

import watermelon as wm
from measuring import scored


def test_default_auc_interval(race):
    y, scores = scored(10**6)

    def delong():
        """For scores without ties, a row's placement is a running count of the other class."""
        positive = y[scores.argsort()]
        rows_of = [np.flatnonzero(positive), np.flatnonzero(~positive)]
        placements = [(rows - np.arange(len(rows))) / (len(y) - len(rows)) for rows in rows_of]
        error = np.sqrt(sum(own.var(ddof=1) / len(own) for own in placements))
        return placements[0].mean() + 1.96 * error * np.array([-1, 1])

    def ours():
        interval = wm.confidence_interval("roc_auc", y, scores)
        return interval.low, interval.high

    race(
        "AUC with its default interval, 10^6 rows",
        ours,
        delong,
        against="DeLong's interval in NumPy",
        target=1,
        agree=lambda mine, other: np.testing.assert_allclose(mine, other, atol=2e-5),
    )


def test_bootstrap_of_sorted_rows(race):
    scors, n, n_resamples = pytest.importorskip("scors"), 10**5, 1000
    y, scores = scored(n)

    def loop():
        rng, order = np.random.default_rng(0), np.argsort(-scores)
        labels, ranked = y[order], scores[order]
        counts = (np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(n_resamples))
        return np.std(
            [scors.roc_auc(labels, ranked, 1.0 * own, scors.Order.DESCENDING) for own in counts]
        )

    options = {"method": "bca", "n_resamples": n_resamples, "rng": 0}
    race(
        "bootstrap of an AUC, 10^5 rows, 1,000 resamples",
        lambda: wm.confidence_interval("roc_auc", y, scores, **options).standard_error,
        loop,
        against="scors on rows sorted once",
        agree=lambda mine, other: np.testing.assert_allclose(mine, other, rtol=0.15),
    )
