"""The measures of scores and values, against scikit-learn, small and large."""

import numpy as np
import pytest

import watermelon as wm
from measuring import CONTAINERS, SIZES, against_scikit_learn

# name, what it is given, options
MEASURES = [
    ("roc_auc_score", "scores", {"max_fpr": 0.1}),
    ("average_precision_score", "scores", {}),
    ("roc_curve", "scores", {}),
    ("precision_recall_curve", "scores", {}),
    ("roc_auc_score", "class scores", {"multi_class": "ovo"}),
    ("mean_squared_error", "values", {}),
    ("root_mean_squared_error", "values", {}),
    ("mean_absolute_error", "values", {}),
    ("r2_score", "values", {}),
    ("brier_score_loss", "scores", {}),
    ("log_loss", "scores", {}),
]
AT_LEAST_TWICE = ("mean_", "root_", "r2", "brier", "log_loss")


def data(kind, n):
    r = np.random.default_rng(0)
    if kind == "values":
        return r.normal(size=(2, n))
    if kind == "class scores":
        return np.arange(n) % 4, r.dirichlet(np.ones(4), n)
    y = (r.random(n) < 0.3).astype(int)
    return y, 1 / (1 + np.exp(r.normal(size=n) - y))


@pytest.mark.parametrize(("n", "size"), SIZES)
@pytest.mark.parametrize(("name", "kind", "options"), MEASURES)
def test_measure(race, name, kind, options, n, size):
    target = 2 if name.startswith(AT_LEAST_TWICE) else 20
    against_scikit_learn(race, f"{kind}, {size} rows", name, tuple(data(kind, n)), options, target)


def squares(values):
    return values @ values


BARE_NUMPY = {
    "mean_squared_error": lambda y, p: squares(p - y) / len(y),
    "mean_absolute_error": lambda y, p: np.abs(p - y).mean(),
    "r2_score": lambda y, p: 1 - squares(p - y) / squares(y - y.mean()),
    "brier_score_loss": lambda y, p: squares(p - y) / len(y),
    "log_loss": lambda y, p: -np.log(np.abs(1 - y - p)).mean(),
}


@pytest.mark.parametrize("name", BARE_NUMPY)
def test_against_bare_numpy(race, name):
    y, p = data("scores" if name.endswith("loss") else "values", 10**6)
    ours, theirs = lambda: getattr(wm, name)(y, p), lambda: BARE_NUMPY[name](y, p)
    race(f"`{name}`, 10^6 rows", ours, theirs, against="NumPy, unchecked")


@pytest.mark.parametrize("container", CONTAINERS)
def test_container(race, container):
    arrays = [CONTAINERS[container](column) for column in data("scores", 10**6)]
    against_scikit_learn(race, f"scores, 10^6 rows in {container}", "roc_auc_score", arrays, {})
