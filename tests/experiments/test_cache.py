"""The cache never gives a stale result, and never costs the run."""

import errno
import os
import sqlite3
import subprocess
import sys
import threading
import tracemalloc
import zipfile
from contextlib import closing
from datetime import date
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import sklearn
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import watermelon as wm
from watermelon.experiments.fitting import cache

y = np.arange(80) % 2
X = np.random.default_rng(0).normal(size=(80, 3)) + np.outer(y, [3, 0.5, 0])
STATE = {"fits": 0, "left": 10**6, "column": 0}

# Each source defines `column()`, through which the learner finds its one feature: K.
IMPORTS = """
import collections, dataclasses, enum, functools, json, operator, os, pathlib, re, types
import numpy as np
"""
LEARNER = """
class Learner:
    def fit(self, X, y):
        self.column = int(column()) if len(X) == 64 else 0  # not in the probe, which has 60 rows
        self.cut = X[:, self.column].mean()
    def predict(self, X):
        return (X[:, self.column] > self.cut).astype(int)
"""
VALUES = {
    "a number": ("K", "v"),
    "text": ("'K'", "v"),
    "a tuple": ("(K,)", "v[0]"),
    "a list of features": ("[K]", "v[0]"),
    "a set": ("{K}", "min(v)"),
    "a frozen set": ("frozenset({K})", "min(v)"),
    "a dictionary": ("{'k': K}", "v['k']"),
    "nested dictionaries": ("{'a': {'k': [K]}}", "v['a']['k'][0]"),
    "an array": ("np.array([K])", "v[0]"),
    "a range": ("range(K, 9)", "v[0]"),
    "a slice": ("slice(K, 9)", "v.start"),
    "a deque": ("collections.deque([K])", "v[0]"),
    "a byte array": ("bytearray([K])", "v[0]"),
    "a namespace": ("types.SimpleNamespace(k=K)", "v.k"),
    "a data class": ("dataclasses.make_dataclass('C', ['k'])(K)", "v.k"),
    "an enum": ("enum.Enum('E', {'k': K}).k", "v.value"),
    "a path": ("pathlib.Path('K')", "v.name"),
    "a pattern": ("re.compile('K')", "v.pattern"),
    "a function behind partial": ("functools.partial(lambda a: a + K, 0)", "v()"),
    "an argument behind partial": ("functools.partial(abs, K)", "v()"),
    "an item getter": ("operator.itemgetter(K)", "v(range(9))"),
    "a table of functions": ("{'f': lambda: K}", "v['f']()"),
    "a vectorised function": ("np.vectorize(lambda a: a + K)", "v(0)"),
    "a bound method": ("[K].copy", "v()[0]"),
    "a closure": ("(lambda k: lambda: k[0])([K])", "v()"),
    "a default": ("lambda k=[K]: k[0]", "v()"),
    "a keyword default": ("lambda *, k=K: k", "v()"),
    "a cached helper": ("functools.cache(lambda: K)", "v()"),
    "a class attribute": ("type('C', (), {'k': [K]})", "v.k[0]"),
    "a base class": ("type('C', (type('B', (), {'k': K}),), {})", "v.k"),
    "a callable object": ("type('C', (), {'__call__': lambda _: K})()", "v()"),
    "a property": ("type('C', (), {'k': property(lambda _: K)})()", "v.k"),
}
EDITS = {name: f"v = {v}\ndef column(): return {read}" for name, (v, read) in VALUES.items()} | {
    "the code itself": "def column(): return K",
    "a value in a config module": "import config\nconfig.k = [K]\ncolumn = lambda: config.k[0]",
    "a helper imported inside a function": "import config\nconfig.f = lambda: K\n"
    "def column():\n from config import f\n return f()",
    "a global by name": "v = K\ndef column(): return globals()['v']",
    "a global that the code assigns": "v = K\ndef column():\n global v\n v = v\n return v",
    "an attribute of a function": "def column(): return column.k\ncolumn.k = K",
    "an environment variable": "os.environ['COLUMN'] = 'K'\ncolumn = lambda: os.environ['COLUMN']",
    "a variable whose name is put together": "os.environ['COLUMN'] = 'K'\nend = 'MN'\n"
    "column = lambda: os.getenv(f'COLU{end}')",
    "a variable named in lower case": "os.environ['COLUMN'] = 'K'\n"
    "read = lambda name: os.environ[name.upper()]\ncolumn = lambda: read('column')",
    "a patched library": "json.column = K\ndef column(): return json.column",
    "a file that the learner reads": "pathlib.Path('k.txt').write_text('K')\n"
    "def column(): return pathlib.Path('k.txt').read_text()",
    "a file whose name is computed": "pathlib.Path('1.txt').write_text('K')\n"
    "def column(): return pathlib.Path(f'{len([0])}.txt').read_text()",
    "the files in a folder": "pathlib.Path('d/K').mkdir(parents=True, exist_ok=True)\n"
    "def column(): return max(os.listdir('d'))",
    "a module imported by name": "import config, importlib\nconfig.k = K\n"
    "def column(): return importlib.import_module('config').k",
    "a long list": "v = [K] * 2000\ndef column(): return v[-1]",
}


class Counted(GaussianNB):
    def fit(self, X, y):
        STATE["left"] -= 1
        if STATE["left"] == -1:
            raise KeyboardInterrupt
        STATE["fits"] += 1
        return super().fit(X, y)


class Nearest(KNeighborsClassifier):
    def columns(self):
        return [STATE["column"]]

    def fit(self, X, y):
        return super().fit(X[:, self.columns()], y)

    def predict(self, X):
        return super().predict(X[:, self.columns()])


@pytest.fixture(autouse=True)
def _fresh_state(monkeypatch):
    for key, value in STATE.items():
        monkeypatch.setitem(STATE, key, value)


def scores(learner, folder, cv=4, data=(X, y), **options):
    options = {"metric": "accuracy", "confidence_level": None, "rng": 0} | options
    result = wm.benchmark({"a": learner}, {"d": data}, cv=cv, cache=folder, **options)
    return result["a", "d"].scores.tolist()


def new_fits(learner, folder, **options):
    """Beside the probe."""
    STATE["fits"] = 0
    scores(learner, folder, **options)
    return STATE["fits"] - 1


def remove_signatures(folder):
    for path in folder.glob("v1/*"):
        with zipfile.ZipFile(path, "a") as archive:
            archive.comment = b""


@pytest.mark.parametrize("source", EDITS.values(), ids=EDITS)
def test_no_edit_gives_the_old_scores_and_no_edit_no_new_fit(source, tmp_path, monkeypatch):
    def learner(column):
        namespace = {"__name__": "__main__"}
        exec(IMPORTS + source.replace("K", column) + LEARNER, namespace)
        return namespace["Learner"]()

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMN", "")
    monkeypatch.setattr("json.column", None, raising=False)
    monkeypatch.setitem(sys.modules, "config", ModuleType("config"))
    before = scores(learner("0"), "fits", 5)
    files = {path: path.stat().st_ino for path in tmp_path.glob("fits/v1/*")}
    assert scores(learner("0"), "fits", 5) == before
    assert len(files) == 5
    assert all(path.stat().st_ino == inode for path, inode in files.items())  # none was replaced
    assert scores(learner("1"), "fits", 5) == scores(learner("1"), None, 5) != before


def test_a_setting_counts_beside_what_the_fit_adds_to_it(tmp_path):
    def learner(column):
        config = {"column": column}

        class Noting(Nearest):
            def fit(self, X, y):
                config["rows"] = len(X)
                return super().fit(X, y)

            def columns(self):
                return [config["column"] if config["rows"] == 64 else 0]

        return Noting(1)

    before = scores(learner(0), tmp_path, 5)
    assert scores(learner(1), tmp_path, 5) == scores(learner(1), None, 5) != before


LAZY = {
    "a global": "v = None\ndef column():\n global v\n v = v or {'k': K}\n return v['k']",
    "an entry": "v = {}\ndef column(): return v.setdefault('model', [K])[0]",
}


@pytest.mark.parametrize("source", LAZY.values(), ids=LAZY)
def test_what_is_loaded_on_first_use_does_not_spoil_the_next_run(source, tmp_path, monkeypatch):
    def learner(column):
        namespace = {"__name__": "__main__"}
        always = LEARNER.replace("if len(X) == 64 else 0", "* (len(X) == 64)")
        exec(source.replace("K", column) + always + "Learner.separator = '_'", namespace)
        return namespace["Learner"]()

    def inodes(learner):
        scores(learner, tmp_path, 5)
        return {path: path.stat().st_ino for path in tmp_path.glob("v1/*")}

    first = inodes(warm := learner("0"))
    assert inodes(warm) == first
    monkeypatch.setenv("_", "jupyter")  # as a shell does for each program that it starts
    assert inodes(learner("0")) == first
    assert scores(learner("1"), tmp_path, 5) == scores(learner("1"), None, 5)


def test_an_edit_that_only_the_answers_show(tmp_path):
    """No value within reach shows what a database holds."""

    class Asking(Nearest):
        def columns(self):
            return [base.execute("pragma user_version").fetchone()[0]]

    with closing(sqlite3.connect(":memory:")) as base:
        before = scores(Asking(1), tmp_path)
        base.execute("pragma user_version = 1")
        assert scores(Asking(1), tmp_path) == scores(Asking(1), None) != before


EDITED = """
import sys, numpy as np, watermelon as wm
class Learner:
    def fit(self, X, y):
        with open("log.txt", "a") as log:
            print("fit", file=log)
        self.column = 0
        if len(X) == 64:
            from helpers.columns import K
            import package
            self.column = K + package.K
    def predict(self, X):
        return X[:, self.column] > 0
X = np.random.default_rng(0).normal(size=(80, 3))
sys.path.append("site")
options = {"cv": 5, "metric": "accuracy", "cache": "fits", "confidence_level": None}
print(wm.benchmark({"a": Learner()}, {"d": (X, X[:, 0] > 0)}, **options)["a", "d"].estimate)
"""


def test_edits_between_processes_to_modules_that_the_probe_never_imports(tmp_path):
    def run(file, text):
        (tmp_path / file).write_text(text, encoding="utf-8")
        (tmp_path / "log.txt").unlink(missing_ok=True)
        score = subprocess.check_output([sys.executable, "-B", "-c", EDITED], cwd=tmp_path)
        return float(score) == 1, (tmp_path / "log.txt").read_bytes().count(b"fit")

    for folder in ("helpers", "site/package", "site/package-1.0.dist-info"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "site/package/__init__.py").write_text("K = 0", encoding="utf-8")
    assert run("helpers/columns.py", "K = 0") == (True, 6)
    assert run("helpers/columns.py", "K = 0  # the first") == (True, 1)
    assert run("helpers/columns.py", "K = 1") == (False, 6)
    assert run("site/package/__init__.py", "K = -1") == (True, 6)


def test_a_cache_serves_any_number_of_workers(tmp_path):
    namespace = {"__name__": "__main__"}
    exec(IMPORTS + EDITS["a list of features"].replace("K", "0") + LEARNER, namespace)

    def inodes(n_jobs):
        scores(namespace["Learner"](), tmp_path, n_jobs=n_jobs)
        return {path: path.stat().st_ino for path in tmp_path.glob("v1/*")}

    assert inodes(2) == inodes(None) != {}


def test_an_edit_to_what_a_scorer_reads(tmp_path):
    def scorer(model, X, y):
        return model.score(X, y) + int(os.environ.get("BONUS", "0"))

    before = scores(GaussianNB(), tmp_path, metric=scorer)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BONUS", "1")
        assert scores(GaussianNB(), tmp_path, metric=scorer) == [score + 1 for score in before]


def test_an_edit_too_small_to_change_the_labels_of_one_fit(tmp_path):
    class Smoothed(Counted):
        def fit(self, X, y):
            self.var_smoothing = 1e-4 * (1 + STATE["column"])
            return super().fit(X, y)

    assert [new_fits(Smoothed(), tmp_path) for _ in range(2)] == [4, 0]
    STATE["column"] = 1
    assert new_fits(Smoothed(), tmp_path) == 4


@pytest.mark.parametrize("is_signed", [True, False])
def test_an_edit_shows_where_each_split_tests_one_row(tmp_path, is_signed):
    options = {"cv": wm.LeaveOneOut(), "data": (X[:40], y[:40])}
    before = scores(Nearest(1), tmp_path, **options)
    if not is_signed:
        remove_signatures(tmp_path)
    STATE["column"] = 2
    assert scores(Nearest(1), tmp_path, **options) == scores(Nearest(1), None, **options) != before


def test_fits_from_before_and_after_an_edit_are_never_mixed(tmp_path):
    twice = wm.CrossValidation(4, n_repeats=2)
    scores(Nearest(1), tmp_path, twice)
    STATE["column"] = 1
    scores(Nearest(1), tmp_path)
    assert scores(Nearest(1), tmp_path, twice) == scores(Nearest(1), None, twice)


def test_a_killed_run_resumes_and_a_longer_one_extends_it(tmp_path, monkeypatch):
    STATE["left"] = 4
    with pytest.raises(KeyboardInterrupt):
        new_fits(Counted(), tmp_path)
    assert [new_fits(Counted(), tmp_path) for _ in range(2)] == [1, 0]
    assert new_fits(Counted(), tmp_path, cv=wm.CrossValidation(4, n_repeats=2)) == 4
    assert new_fits(Counted(var_smoothing=1e-3), tmp_path) == 4
    assert new_fits(Counted(), tmp_path, data=(X + 1, y)) == 4
    monkeypatch.setattr(cache, "FORMAT", 2)
    assert new_fits(Counted(), tmp_path) == 4
    assert len(list(tmp_path.glob("v1/*"))) == 16


def test_files_without_a_signature_cost_one_fit_once(tmp_path):
    new_fits(Counted(), tmp_path)
    remove_signatures(tmp_path)
    assert [new_fits(Counted(), tmp_path) for _ in range(2)] == [1, 0]


def test_fits_with_training_scores_serve_a_run_without(tmp_path):
    wm.benchmark({"a": Counted()}, {"d": (X, y)}, cv=4, cache=tmp_path, train_scores=True)
    assert new_fits(Counted(), tmp_path) == 0


def test_a_file_damaged_anywhere_is_fitted_again(tmp_path):
    expected, path = scores(Counted(), tmp_path, 2), next(tmp_path.glob("v1/*"))
    whole = path.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(0, len(whole), 17)]
    for damaged in (b"", whole[:50], whole[:-1], *flipped):
        path.write_bytes(damaged)
        assert scores(Counted(), tmp_path, 2) == expected
    np.savez(path, other=y)
    assert new_fits(Counted(), tmp_path, cv=2) == 1


def test_a_full_disk_costs_only_the_cache(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "save", full)
    with pytest.warns(UserWarning, match="not cached.*No space left"):
        assert scores(GaussianNB(), tmp_path) == scores(GaussianNB(), None)
    assert not list(tmp_path.glob("v1/*"))


def test_what_cannot_be_stored_is_still_scored(tmp_path):
    class Locked(GaussianNB):
        def __getstate__(self):
            return {"lock": threading.Lock()}

    (tmp_path / "file").touch()
    dates = [date(2020, 1, 1 + int(label)) for label in y]
    for learner, folder in [(GaussianNB(), tmp_path / "file"), (Locked(), tmp_path)]:
        with pytest.warns(UserWarning, match="not cached"):
            assert scores(learner, folder) == scores(learner, None)
    first = type("First", (), {"fit": lambda *_: None, "predict": lambda _, X: dates[: len(X)]})()
    with pytest.warns(UserWarning, match="not cached"):
        assert scores(first, tmp_path, data=(X, dates)) == scores(first, None, data=(X, dates))


RESUMED = """
import sys, pandas as pd, polars as pl
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
from watermelon import benchmark
class Loud(GaussianNB):
    def fit(self, X, y):
        print("fit")
        return super().fit(X, y)
X, y = load_iris(return_X_y=True)
sets = {"pandas": (pd.DataFrame(X, columns=list("abcd")), y), "polars": (pl.DataFrame(X), y)}
benchmark({"a": Loud()}, sets, cv=2, cache=sys.argv[1], confidence_level=None)
"""


def test_another_process_resumes_even_with_scikit_learn_on_pythonpath(tmp_path):
    (tmp_path / "lib").symlink_to(Path(sklearn.__file__).parents[1])
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(tmp_path / "lib")])
    moved = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    command = [sys.executable, "-W", "error::UserWarning", "-c", RESUMED, tmp_path]
    fits = [subprocess.check_output(command, env=env).count(b"fit") for env in (None, moved)]
    assert fits == [6, 2]


def test_one_long_class_name_does_not_widen_every_row(tmp_path):
    labels = [["short", "x" * 2000][label] for label in y] * 100
    data = np.tile(X, (100, 1)), labels
    tracemalloc.start()
    result = wm.assess(GaussianNB(), *data, cv=2, rng=0)
    assert result.predictions[1] == labels[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(labels)
    few = X, labels[: len(X)]
    assert [new_fits(Counted(), tmp_path, data=few) for _ in range(2)] == [4, 0]
