"""Every public call from many threads at once, after a fork, and after Ctrl-C."""

import _thread
import multiprocessing
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import watermelon as wm
from every_call import CALLS, LARGE_CALLS, A, Y

EVERY = CALLS + LARGE_CALLS


@pytest.fixture(scope="module")
def expected():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WATERMELON_NUM_THREADS", "3")
        yield {call: call() for call in EVERY}


@pytest.mark.parametrize("call", EVERY, ids=lambda call: call.name)
def test_many_threads_at_once(call, expected):
    start, interval = threading.Barrier(6, timeout=60), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # so that even short calls interleave
    try:
        with ThreadPoolExecutor(6) as pool:
            found = list(pool.map(lambda _: (start.wait(), call())[1], range(6)))
    finally:
        sys.setswitchinterval(interval)
    assert found == [expected[call]] * 6


def status_in_a_fork(check):
    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join(60)
    child.kill()
    return child.exitcode


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.posix
def test_after_a_fork(expected):
    def check():
        for call in EVERY:
            assert call() == expected[call], call.name

    assert status_in_a_fork(check) == 0


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.posix
def test_after_a_fork_arrays_are_evaluated_and_a_file_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("y,a\n0,0.1\n1,0.2\n")
    tables = tmp_path / "a.csv", {"y": ["0", "1"], "a": [1, 2]}, {"y": [0, 1], "a": ["1", "2"]}
    options = {"label": "y", "scores": "a", "metrics": "roc_auc", "confidence_level": None}
    wm.evaluate(tables[0], **options)

    def check():
        for table in tables[1:]:
            assert "1.0" in str(wm.evaluate(table, **options))
        words = {"y": ["cat", "狗"], "p": ["cat", "狗"], "g": ["a", "b"]}
        with warnings.catch_warnings(action="ignore"):
            wm.evaluate(words, label="y", predictions="p", by="g", confidence_level=None)
        with pytest.raises(RuntimeError, match="spawn"):
            wm.evaluate(tables[0], **options)

    assert status_in_a_fork(check) == 0


def press_ctrl_c_after(seconds):
    """Not by the alarm clock, which Windows lacks and the tests' time limit needs."""

    def press():
        time.sleep(seconds)
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    _thread.start_new_thread(press, ())  # `Thread.start` waits, and Ctrl-C could break that


@pytest.mark.parametrize("call", LARGE_CALLS, ids=lambda call: call.name)
@pytest.mark.parametrize("seconds", [0.0002, 0.001, 0.005])
def test_ctrl_c_gets_through_and_leaves_nothing_broken(call, seconds, expected, ctrl_c):
    def keep_calling():
        press_ctrl_c_after(seconds)
        give_up = time.monotonic() + 30  # a number of quick calls could end before the key
        while time.monotonic() < give_up:
            call.function(*call.args, **call.options)

    with pytest.raises(KeyboardInterrupt):
        keep_calling()
    assert call() == expected[call]


def test_a_silenced_call_hides_no_warning_of_another_thread():
    inside, done = threading.Event(), threading.Event()

    def metric(y_true, y_score):
        if len(np.unique(y_score)) < len(y_score):  # a resample, whose warnings are not the user's
            warnings.warn("of a resample", stacklevel=1)
            inside.set()
            done.wait(60)
        return y_score.mean()

    filters = list(warnings.filters)
    with ThreadPoolExecutor(1) as pool:
        interval = pool.submit(wm.confidence_interval, metric, Y, A, rng=0)
        inside.wait(60)
        try:
            with pytest.raises(wm.UndefinedMeasureWarning):  # warnings are errors in these tests
                wm.roc_auc_score([1, 1], [0.1, 0.2])
        finally:
            done.set()
        assert interval.result().estimate == A.mean()
    assert warnings.filters == filters
