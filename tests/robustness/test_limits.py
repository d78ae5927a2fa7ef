"""The documented limits, in a process with 2 GiB of memory and a minute of processor time."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.posix
SETTING = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import numpy as np, watermelon as wm
from sklearn.dummy import DummyClassifier
r = np.random.default_rng(0)
y, s = np.arange(100) % 2, r.random(100)
def no(X_train, y_train, X_test):
    return [0] * len(X_test)
for call in sys.argv[1:]:
    try:
        eval(call)
        print("done")
    except wm.LimitError:
        print("refused")
"""
# A call, with a size that works and one that is past the limit.
LIMITS = {
    "wm.roc_auc_score(y, s, sample_weight=s * {})": ("1e100", "1e101"),
    "np.asarray(wm.confusion_matrix(np.arange({0}), np.arange({0})))": (3_000, 20_000),
    "wm.threshold_sweep(y, r.random(({0}, 100)), thresholds=r.random({0}), axis=1)": (500, 5_000),
    "wm.count_dnf([3, 3, 3, 3, 3, 2], {})": (4, 6),
    "wm.dnf_census([2] * {})": (5, 6),
    "wm.enumerate_dnf([2] * 5, {})": (3, 16),
    "wm.union_counts([4, {}], 2)": (5, 8),
    "wm.HypothesisSpace([2] * {}).masks": (9, 14),
    "wm.no_free_lunch([no], [{}], [[0]])": (62, 63),
    "wm.off_training_error(no, [2**10, {}], [[0, 0]], 0)": (2**6, 2**10 + 1),
    "wm.confidence_interval('f1', y, s > 0.5, method='bca', n_resamples={})": (10**5, 10**8),
    "wm.confidence_band('roc', y, s, n_resamples={})": (10**4, 10**7),
    "wm.binomial_test(5, {}, 0.5)": (10**15, 10**15 + 1),
    "wm.friedman_test(r.random(({}, 4)), method='exact')": (30, 31),
    "wm.nemenyi_test(r.random((3, {})), higher_is_better=True)": (300, 5_001),
    "wm.assess(DummyClassifier(), s[:, None], y, cv=wm.HoldOut(n_repeats={}))": (50, 10**6 + 1),
    "wm.evaluate(dict(y=np.arange(10**6) % 2, a=r.random(10**6), g=np.arange(10**6) // {}), "
    "label='y', scores='a', by='g', metrics='roc_auc')": (10**5, 2),
}


@pytest.fixture(scope="module")
def outcomes():
    if "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer reserves terabytes of address space")
    calls = [call.format(size) for call, sizes in LIMITS.items() for size in sizes]
    # Each thread of each library reserves memory, so the cap must not depend on the machine.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "2")
    child = subprocess.run(
        [sys.executable, "-c", SETTING, *calls],
        env=os.environ | threads | {"MALLOC_ARENA_MAX": "2"},
        capture_output=True,
        text=True,
    )
    assert child.returncode == 0, child.stderr
    return dict(zip(calls, child.stdout.split(), strict=True))


@pytest.mark.parametrize("call", LIMITS)
def test_work_within_a_limit_is_done_and_work_past_it_refused(call, outcomes):
    assert [outcomes[call.format(size)] for size in LIMITS[call]] == ["done", "refused"]
