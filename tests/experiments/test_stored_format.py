"""A cache of release 0.1.0 is still found and read whole. `released/` and the digests are its own.

A file's name depends on its split, so one seed has to give the same splits for good. It also
depends on the module of any class or function of ours that a learner or scorer holds.
"""

import hashlib
import pickle
import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.dummy import DummyClassifier

import watermelon as wm
from watermelon.experiments.fitting.fingerprint import fingerprint

RELEASED = Path(__file__).with_name("released")
ROWS = np.arange(600)
SPLITTERS = {
    "3b7d153aa5ff": wm.HoldOut(n_repeats=3, random_state=1),
    "50479ab902a5": wm.CrossValidation(7, n_repeats=2, random_state=2),
    "04d1f97a4255": wm.LeaveOneOut(),
    "a7370143a7d7": wm.Bootstrap(3, random_state=3),
}


@pytest.fixture(autouse=True)
def _versions_of_then(monkeypatch):
    monkeypatch.setattr("numpy.__version__", "2.4.6")
    monkeypatch.setattr("sklearn.__version__", "1.9.1")
    monkeypatch.setattr("sklearn.base.__version__", "1.9.1")
    installed(monkeypatch, "0.1.0")


def installed(monkeypatch, version):
    found = [SimpleNamespace(version=version)]
    monkeypatch.setattr(
        "watermelon.experiments.fitting.fingerprint.distributions", lambda name: found
    )


def run(cache, column):
    data = ROWS[:12, None] / 4, column(["no", "yes", "no"] * 4)
    result = wm.benchmark(
        {"guess": DummyClassifier(strategy="stratified")},
        {"rows": data},
        cv=2,
        metric=["accuracy", "roc_auc", "brier"],
        pos_label="yes",
        train_scores=True,
        confidence_level=None,
        cache=cache,
    )
    cells = [result["guess", "rows", metric] for metric in result.metrics]
    return [[*cell.scores, *cell.train_scores, *cell.predictions] for cell in cells]


@pytest.mark.parametrize("column", [list, np.array, partial(np.array, dtype="U9"), pd.Categorical])
@pytest.mark.parametrize("protocol", [4, 5])  # the default is 5 from Python 3.14
def test_every_fit_is_found_and_read_whole(tmp_path, monkeypatch, column, protocol):
    fresh, fit, sizes = run(tmp_path / "fresh", column), DummyClassifier.fit, []
    monkeypatch.setattr(pickle, "dumps", partial(pickle.dumps, protocol=protocol))
    monkeypatch.setattr(DummyClassifier, "fit", lambda *a: sizes.append(len(a[1])) or fit(*a))
    assert run(shutil.copytree(RELEASED, tmp_path / "old"), column) == fresh
    assert sizes == [9, 6]  # the probe, and the first fold, which vouches for the second
    for path in RELEASED.glob("v1/*"):
        with np.load(path) as old, np.load(tmp_path / "fresh/v1" / path.name) as new:
            np.testing.assert_equal(dict(new), dict(old))


@pytest.mark.parametrize("column", [pd.Series, pa.array])
def test_a_category_that_no_row_holds_keeps_the_files_names(tmp_path, column):
    run(tmp_path, lambda labels: column(pd.Categorical(labels, ["no", "yes", "perhaps"])))
    assert sorted(path.name[:12] for path in tmp_path.glob("v1/*")) == [
        "06606834071d",
        "e0ca7f9ab019",
    ]


def test_a_later_release_refits_only_what_holds_our_code(monkeypatch):
    ours, theirs = fingerprint(wm.ConceptClassifier()), fingerprint(DummyClassifier())
    installed(monkeypatch, "0.2.0")
    assert fingerprint(wm.ConceptClassifier()) != ours
    assert fingerprint(DummyClassifier()) == theirs


def digest_of_splits(cv):
    digest = hashlib.sha256()
    few, many = ROWS**2 % 7, ROWS * 7 % 200
    for y in (None, ROWS / 7, ROWS % 5 < 2, few, np.array(list("edcba"))[few], many):
        for groups in (None, ROWS * 5 % 43):
            for sides in cv.split(ROWS, y, groups):
                digest.update(repr([(rows.dtype, rows.tolist()) for rows in sides]).encode())
    return digest.hexdigest()[:12]


@pytest.mark.filterwarnings("ignore:a (test|training) set has no row")
@pytest.mark.parametrize("digest", SPLITTERS)
def test_one_seed_gives_the_same_splits(digest):
    assert digest_of_splits(SPLITTERS[digest]) == digest


MEASURES = ["accuracy_score", "error_rate", "f1_score", "matthews_corrcoef", "roc_auc_score"]
MEASURES += ["average_precision_score", "log_loss", "mean_squared_error", "r2_score"]
HELD = {
    "9a65e7c8f5df": lambda: list(SPLITTERS.values()),
    "6521f0986d42": lambda: wm.ConceptClassifier,
    "5e0d990a95e9": lambda: [getattr(wm, name) for name in MEASURES],
}


@pytest.mark.parametrize("digest", HELD)
def test_what_a_learner_may_hold_of_ours_keeps_its_fingerprint(digest):
    assert fingerprint(HELD[digest]())[:12] == digest
