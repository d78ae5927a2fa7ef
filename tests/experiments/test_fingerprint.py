import functools

import pytest

from watermelon.experiments.fitting.fingerprint import fingerprint

EDITS = {
    "a global": "K = {}\nclass Learner:\n def fit(self): return K",
    "an array": "import numpy\nK = numpy.full(2, {})\nclass Learner:\n def fit(self): return K",
    "a class attribute": "class Learner:\n k = {}\n def fit(self): return self.k",
    "a base class": "class Base:\n k = {}\nclass Learner(Base): pass",
    "a default": "class Learner:\n def fit(self, k={}): return k",
    "a keyword default": "class Learner:\n def fit(self, *, k={}): return k",
    "a helper": "def f(k={}): return k\nclass Learner:\n def fit(self): return f()",
    "a closure": "def f(k):\n class C:\n  def fit(self): return k\n return C\nLearner = f({})",
    "a cached property": "class Learner:\n @cached_property\n def k(self): return {}",
    "a cached helper": "@cache\ndef f(): return {}\nclass Learner:\n def fit(self): return f()",
    "a cached function": "@cache\ndef Learner(): return {}",
    "a bound method": "from sklearn.preprocessing import Binarizer as B\n"
    "Learner = B(threshold={}).transform",
    "which lambda": "steps = [None, lambda: 1, lambda: 2]\nLearner = [*steps, steps[{}]]",
}


def digest(source):
    namespace = {"__name__": "__main__", "cache": functools.cache}
    namespace["cached_property"] = functools.cached_property
    exec(source, namespace)
    return fingerprint(namespace["Learner"])


@pytest.mark.parametrize("source", EDITS.values(), ids=EDITS)
def test_an_edit_to_the_users_code_is_noticed(source):
    assert digest(source.format(1)) == digest(source.format(1)) != digest(source.format(2))


@pytest.mark.parametrize(
    "source",
    [
        "class Learner:\n calls = {}\n def fit(self): Learner.calls += 1",
        "calls = {}\nclass Learner:\n def fit(self):\n  global calls\n  calls += 1",
        "class Learner:\n 'Version {}.'",
    ],
)
def test_counters_and_words_are_not_settings(source):
    assert digest(source.format(1)) == digest(source.format(2))
