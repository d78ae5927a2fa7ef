"""The AUC and the curves, each against the fastest peer."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import sklearn.metrics as sk

import watermelon as wm


@pytest.fixture
def scors():
    return pytest.importorskip("scors")


def scored(n, *models):
    """30% positives, and scores that all differ."""
    r = np.random.default_rng(0)
    y = r.random(n) < 0.3
    return y, r.normal(size=(*models, n)) + y


def classes(n):
    r = np.random.default_rng(0)
    y = r.integers(10, size=n)
    return y, np.where(r.random(n) < 0.7, y, r.integers(10, size=n))


def nearly(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-6)  # the peers do not share out ties


@pytest.mark.parametrize("threads", ["", "1"])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("power", [6, 7])
def test_large_auc(race, scors, monkeypatch, power, dtype, threads):
    monkeypatch.setenv("WATERMELON_NUM_THREADS", threads)
    y, s = scored(10**power)
    s = s.astype(dtype)
    race(
        f"AUC, 10^{power} rows, {dtype}" + ", one thread" * bool(threads),
        lambda: wm.roc_auc_score(y, s),
        lambda: scors.roc_auc(y, s),
        against="scors",
        target=4 if threads else 6,
        agree=nearly,
    )


@pytest.mark.parametrize("power", [6, 7])
def test_auc_beside_one_sort(race, monkeypatch, power):
    monkeypatch.setenv("WATERMELON_NUM_THREADS", "1")
    y, s = scored(10**power)
    race(
        f"AUC, 10^{power} rows, one thread, beside a sort alone",
        lambda: wm.roc_auc_score(y, s),
        lambda: np.sort(s),
        against="`np.sort`",
        target=1,
        agree=lambda ours, _: nearly(ours, sk.roc_auc_score(y, s)),
    )


@pytest.mark.parametrize(("n", "target"), [(10_000, 3), (100, 2)])
def test_small_auc(race, scors, n, target):
    y, s = scored(n)
    ours, theirs = lambda: wm.roc_auc_score(y, s), lambda: scors.roc_auc(y, s)
    race(f"AUC, {n:,} rows", ours, theirs, against="scors", target=target)


def test_batched_auc(race, scors):
    y, s = scored(10_000, 1000)
    ours, theirs = lambda: wm.roc_auc_score(y, s, axis=1), lambda: [scors.roc_auc(y, m) for m in s]
    race("AUC, 1,000 models x 10^4 rows", ours, theirs, against="loop over scors", target=8)


def test_weighted_auc(race, scors):
    y, s = scored(10**6)
    w = np.random.default_rng(1).random(len(y))
    ours, theirs = lambda: wm.roc_auc_score(y, s, sample_weight=w), lambda: scors.roc_auc(y, s, w)
    race("weighted AUC, 10^6 rows", ours, theirs, against="scors", target=3)


def test_average_precision(race, scors):
    y, s = scored(10**6)
    ours, theirs = lambda: wm.average_precision_score(y, s), lambda: scors.average_precision(y, s)
    race("average precision, 10^6 rows", ours, theirs, against="scors", target=4)


def test_roc_curve(race):
    rapidstats = pytest.importorskip("rapidstats.metrics")
    y, s = scored(10**6)

    def area(frame):
        fpr, tpr = (np.sort(frame.filter(metric=name)["value"]) for name in ("fpr", "tpr"))
        return np.trapezoid(tpr, fpr)

    race(
        "`roc_curve`, 10^6 rows",
        lambda: wm.roc_curve(y, s),
        lambda: rapidstats.confusion_matrix_at_thresholds(y, s, metrics=["fpr", "tpr"]),
        against="rapidstats",
        target=8,
        agree=lambda ours, frame: nearly(ours.area, area(frame)),
    )


def test_one_against_the_rest(race, scors):
    y, _ = classes(10**5)
    s = np.random.default_rng(1).normal(size=(len(y), 10)) + np.eye(10)[y]
    race(
        "one-vs-rest AUC, 10^5 rows x 10 classes",
        lambda: wm.roc_auc_score(y, s, multi_class="ovr"),
        lambda: np.mean([scors.roc_auc(y == k, s[:, k]) for k in range(10)]),
        against="loop over scors",
        target=6,
    )


def test_threshold_sweep(race):
    y, s = scored(10**6)
    thresholds = np.linspace(-3, 4, 1000)

    def ours():
        sweep = wm.threshold_sweep(y, s, thresholds=thresholds)
        return sweep.fp, sweep.tp

    def theirs():
        bins = np.bincount(2 * np.searchsorted(thresholds, s, "right") + y, minlength=2002)
        return bins.reshape(-1, 2)[::-1].cumsum(0)[-2::-1].T

    name = "`threshold_sweep`, 10^6 rows, 1,000 thresholds"
    race(name, ours, theirs, against="`np.searchsorted`, `np.bincount`", target=10)


def test_import(race, monkeypatch, tmp_path):
    # As after an install, both sides have their bytecode.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path))

    def python(code):
        return lambda: subprocess.check_call([sys.executable, "-c", code])

    # The bare import loads next to nothing, so a first function is loaded too.
    ours, theirs = python("from watermelon import roc_auc_score"), python("import numpy")
    race("import, with `roc_auc_score`", ours, theirs, against="`import numpy`", target=1 / 1.5)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_memory_of_auc(note, dtype):
    y, s = scored(10**7)
    s = np.stack([-s, s], axis=1, dtype=dtype)[:, 1]  # a column, as predict_proba gives it
    tracemalloc.start()
    wm.roc_auc_score(y, s)
    copies = tracemalloc.get_traced_memory()[1] / s.nbytes
    tracemalloc.stop()
    note(f"AUC of 10^7 {dtype} rows takes {copies:.2f} copies of the scores in extra memory.")
