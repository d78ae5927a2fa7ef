"""Through joblib's Dask backend the fits run on the workers, and no result changes."""

import math
import os

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import watermelon as wm
from watermelon import assess, benchmark, bias_variance, tune

EXPERIMENTS = {
    "assess": lambda tree, X, y, **how: assess(tree, X, y, cv=4, metric="roc_auc", **how),
    "benchmark": lambda tree, X, y, **how: benchmark(
        {"tree": tree, "line": LogisticRegression()},
        {"frame": (X, y), "array": (X.to_numpy()[::2], y[::2])},
        cv=3,
        **how,
    ),
    "tune": lambda tree, X, y, **how: tune(tree, {"max_depth": [1, 4]}, X, y, cv=3, **how),
    "bias_variance": lambda tree, X, y, **how: bias_variance(tree, X, y, n_repeats=12, **how),
}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_results_equal_those_of_one_process(client, table, tmp_path, name):
    class Tree(DecisionTreeClassifier):
        def fit(self, X, y):
            (tmp_path / str(os.getpid())).touch()
            return super().fit(X, y)

    # Random splits and no seed of its own: the experiment's seed has to reach the workers.
    arguments = Tree(splitter="random"), table[["other", "amount"]][::10], table.label[::10]
    expected = EXPERIMENTS[name](*arguments, rng=3)
    with joblib.parallel_config(backend="dask"):
        found = EXPERIMENTS[name](*arguments, rng=3, n_jobs=-1)
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame(), check_exact=True)
    assert repr(found) == repr(expected)
    assert {int(file.name) for file in tmp_path.iterdir()} & set(client.run(os.getpid).values())


def test_workers_share_a_walk_by_ranks(client):
    def tally(start):
        chunks = wm.iter_unions([2, 3], 4, start=start, stop=start + 100)
        return np.bincount(np.concatenate(list(chunks)), minlength=2**6)

    tallies = client.gather(client.map(tally, range(0, math.comb(12, 4), 100)))
    np.testing.assert_array_equal(sum(tallies), wm.union_counts([2, 3], 4))
