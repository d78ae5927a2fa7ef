"""Slow, literal versions of the measures, as oracles, and data to try them on."""

import numpy as np
from hypothesis import strategies as st


def weights_of(w, n):
    return np.ones(n) if w is None else np.asarray(w, float)


def confusion(y, p, labels, w=None):
    table = np.zeros((len(labels), len(labels)))
    for true, predicted, weight in zip(y, p, weights_of(w, len(y)), strict=True):
        table[labels.index(true), labels.index(predicted)] += weight
    return table


def counts_at(y, s, thresholds, w=None):
    """(tp, fp, fn, tn), each over the thresholds."""
    y, w = np.asarray(y, bool), weights_of(w, len(y))
    flagged = np.array([[score >= t for score in np.asarray(s).tolist()] for t in thresholds])
    return flagged @ (w * y), flagged @ (w * ~y), ~flagged @ (w * y), ~flagged @ (w * ~y)


def auc(y, s, w=None):
    """Formula 2.21: every pair of a positive and a negative."""
    y, s, w = np.asarray(y, bool), np.asarray(s), weights_of(w, len(y))
    wins = (s[y, None] > s[~y]) + 0.5 * (s[y, None] == s[~y])
    return w[y] @ wins @ w[~y] / (w[y].sum() * w[~y].sum())


def break_even(y, s, w=None):
    y, s, w = np.asarray(y, bool), np.asarray(s), weights_of(w, len(y))
    room, hits = w[y].sum(), 0.0
    for score in np.unique(s[w > 0])[::-1]:
        taken = min(room, w[s == score].sum())
        hits += taken * w[y & (s == score)].sum() / w[s == score].sum()
        room -= taken
    return hits / w[y].sum()


SHAPES = {
    "uniform": lambda r, n: r.random(n),
    "both signs": lambda r, n: r.normal(size=n),
    "heavy ties": lambda r, n: r.integers(-2, 3, n) / 2,
    "some ties": lambda r, n: r.normal(size=n).round(2),
    "all tied": lambda r, n: np.full(n, 0.3),
    "half zero": lambda r, n: r.random(n) * r.choice([0.0, -0.0, 1, 1], n),
    "sorted": lambda r, n: np.sort(r.random(n)),
    "reversed": lambda r, n: np.sort(r.random(n))[::-1],
    "piled near 0": lambda r, n: r.random(n) ** 40,
    "saturated": lambda r, n: r.choice([-1, 1, 1], n) / (1 + np.exp(r.normal(size=n) * 30)),
    "last bits": lambda r, n: r.normal(size=n) * (r.random(n) < 0.1) + 1 + r.poisson(40, n) / 2**52,
    "every exponent": lambda r, n: r.choice([-1, 1], n) * 2.0 ** r.uniform(-1074, 1020, n),
    "a column": lambda r, n: r.random((n, 3))[:, 1],
    "float32": lambda r, n: r.normal(size=n).astype(np.float32),
    "int8": lambda r, n: r.integers(-128, 128, n, np.int8),
    "int32": lambda r, n: r.integers(2**30, 2**30 + 50, n, np.int32),
}


@st.composite
def weights(draw, n):
    r = np.random.default_rng(draw(st.integers(0, 2**32)))
    kind = draw(st.sampled_from(["none", "whole", "real"]))
    if kind == "none":
        return None
    w = r.integers(0, 4, n).astype(float) if kind == "whole" else r.random(n)
    w[:2] += 1
    return w


@st.composite
def scored(draw, most=80):
    """Labels with both classes, scores and weights."""
    n = draw(st.integers(2, most))
    r = np.random.default_rng(draw(st.integers(0, 2**32)))
    y = r.random(n) < draw(st.sampled_from([0.05, 0.3, 0.9]))
    y[:2] = [True, False]
    return y, SHAPES[draw(st.sampled_from(sorted(SHAPES)))](r, n), draw(weights(n))


@st.composite
def labelled(draw, n_classes=None):
    """True and predicted labels of some kind, and weights."""
    n, k = draw(st.integers(2, 60)), n_classes or draw(st.integers(2, 6))
    r = np.random.default_rng(draw(st.integers(0, 2**32)))
    names = draw(
        st.sampled_from(
            [
                np.arange(6),
                np.array([-3, 5, 0, 9, 2, 7], np.int8),
                np.array([40, 0, 7, 22, 59, 3], np.uint16),
                np.array([10**12, 3, -(10**9), 8, 0, 1]),
                np.arange(1.0, 7.0),
                np.array(["好瓜", "坏瓜", "a", "bb", "a longer name", ""]),
                np.array(["x", "y", "z", "u", "v", "w"], object),
            ]
        )
    )
    y = r.integers(k, size=n)
    y[:2] = [0, 1]
    return names[y], names[np.where(r.random(n) < 0.5, y, r.integers(k, size=n))], draw(weights(n))


def close(ours, theirs):
    assert np.shape(ours) == np.shape(theirs)
    np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), 1e-12, 1e-12)
