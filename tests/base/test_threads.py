import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import watermelon as wm
from watermelon._base.machine import require_memory, thread_count
from watermelon._base.threads import in_threads, slices, stop_if_ended

R = np.random.default_rng(0)
Y, S = R.random(400_000) < 0.3, R.random(400_000)


@pytest.fixture
def three_threads(monkeypatch):
    monkeypatch.setenv("WATERMELON_NUM_THREADS", "3")


def auc(_=None):
    return wm.roc_auc_score(Y, S)


def test_slices_cover_the_range():
    assert slices(10, 4) == [slice(0, 3), slice(3, 6), slice(6, 10)]


def test_pieces_run_side_by_side_and_keep_their_order(three_threads):
    meeting = threading.Barrier(3, timeout=30)
    assert in_threads(lambda i: (meeting.wait(), i)[1], range(3)) == [0, 1, 2]


def test_nested_and_simultaneous_calls(three_threads):
    assert in_threads(auc, range(5)) == [auc()] * 5
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(auc, range(16))) == {auc()}


def test_a_finished_call_leaves_nothing_with_busy_helpers(three_threads):
    all_busy = threading.Barrier(3)

    def outer(_):
        all_busy.wait()
        memory = weakref.ref(pieces := np.ones(2))
        in_threads(abs, pieces)
        del pieces
        is_freed = memory() is None
        all_busy.wait()
        return is_freed

    assert all(in_threads(outer, range(3)))


def test_an_error_in_a_helper_reaches_the_caller(three_threads):
    def fail_in_helper(_):
        time.sleep(0.01)
        if threading.current_thread() is not threading.main_thread():
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        in_threads(fail_in_helper, range(1000))


def test_ctrl_c_leaves_the_remaining_pieces(three_threads, ctrl_c):
    done = []

    def piece(i):
        if i == 5:
            signal.raise_signal(signal.SIGINT)
        done.append(time.sleep(0.001))

    with pytest.raises(KeyboardInterrupt):
        in_threads(piece, range(20_000))
    assert len(done) < 10_000


@pytest.mark.parametrize("while_waiting", [False, pytest.param(True, marks=pytest.mark.posix)])
def test_ctrl_c_ends_a_long_piece_before_the_caller_sees_it(three_threads, ctrl_c, while_waiting):
    both, stopped = threading.Barrier(2), []

    def piece(_):
        both.wait()
        if threading.current_thread() is threading.main_thread():
            return while_waiting or signal.raise_signal(signal.SIGINT)
        if while_waiting:
            time.sleep(0.05)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        try:
            for _ in range(1000):
                time.sleep(0.01)
                stop_if_ended()
        except KeyboardInterrupt:
            stopped.append(True)

    with pytest.raises(KeyboardInterrupt):
        in_threads(piece, range(2))
    assert stopped
    stop_if_ended()  # the caller's own thread goes on


@pytest.mark.posix
def test_helpers_outlive_ctrl_c_at_any_moment():
    code = """
import signal, threading
from watermelon._base.threads import in_threads
both = threading.Barrier(2)
in_threads(lambda _: both.wait(), range(2))
signal.signal(signal.SIGALRM, signal.default_int_handler)
for i in range(2000):
    try:
        signal.setitimer(signal.ITIMER_REAL, (10 + i % 100) * 1e-6)
        for _ in range(100):
            in_threads(abs, range(4))
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        pass
in_threads(lambda _: both.wait(), range(2))
"""
    environment = os.environ | {"WATERMELON_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True, timeout=60)


@pytest.mark.posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own(three_threads):
    expected, fork = auc(), multiprocessing.get_context("fork")

    def check():
        meeting = threading.Barrier(3, timeout=30)
        in_threads(lambda _: meeting.wait(), range(3))
        assert auc() == expected

    child = fork.Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_do_not_oversubscribe(backend, monkeypatch):
    for name in ("WATERMELON_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    workers = joblib.Parallel(max(joblib.cpu_count(), 2), backend=backend)
    assert workers(joblib.delayed(thread_count)() for _ in range(2)) == [1, 1]


def test_a_bad_thread_count_is_named(monkeypatch):
    monkeypatch.setenv("WATERMELON_NUM_THREADS", "many")
    with pytest.raises(ValueError, match=r"WATERMELON_NUM_THREADS.*'many'"):
        auc()


def test_too_much_memory_is_refused_with_the_amount():
    with pytest.raises(wm.LimitError, match=r"would need 4\.0 PiB"):
        require_memory("this", 2**52)


def test_importing_and_measuring_load_numpy_alone():
    code = "import sys, watermelon as wm; wm.roc_auc_score([0, 1], [1, 2]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    heavy = {"scipy", "sklearn", "pandas", "polars", "matplotlib", "rich", "narwhals", "joblib"}
    assert "numpy" in loaded.split()
    assert heavy.isdisjoint(loaded.split())
