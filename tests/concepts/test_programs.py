"""Integer programs, of which the long ones are solved in a process that can be ended."""

import signal
import sys
import threading
from concurrent.futures import wait
from subprocess import Popen

import numpy as np
import pytest
import scipy.optimize

from watermelon.concepts.rules import programs
from watermelon.concepts.rules.clock import running_clock

RING = np.eye(5) + np.roll(np.eye(5), 1, axis=1)
KILLED = 1 if sys.platform == "win32" else -signal.SIGKILL


@pytest.fixture
def solvers(monkeypatch):
    started = []

    def recorded(*arguments, **options):
        started.append(Popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(programs, "_QUICK_ENTRIES", 0)
    monkeypatch.setattr(programs, "Popen", recorded)
    return started


def cover_the_ring():
    with running_clock(None) as clock:
        return programs.solve(np.array([1, 5, 1, 1, 5]), [(RING, 1, np.inf)], clock)


def test_the_calling_thread_is_left_without_workers_that_a_fork_would_lose(monkeypatch):
    callers, milp = [], scipy.optimize.milp

    def recorded(**program):
        callers.append(threading.current_thread())
        return milp(**program)

    monkeypatch.setattr(scipy.optimize, "milp", recorded)
    assert cover_the_ring()[1]
    assert [caller.is_alive() for caller in callers] == [False]


def test_a_solver_that_never_starts_is_an_error(solvers, monkeypatch):
    def ended(_, **options):
        solver = Popen([sys.executable, "-c", "raise SystemExit(1)"], **options)
        solver.wait()
        return solver

    monkeypatch.setattr(programs, "Popen", ended)
    with pytest.raises(RuntimeError, match="ended with the status 1"):
        cover_the_ring()


def test_another_process_gives_the_optimum(solvers):
    chosen, proved = cover_the_ring()
    assert (np.flatnonzero(chosen).tolist(), proved, len(solvers)) == ([0, 2, 3], True, 1)


def test_ctrl_c_ends_the_solver(solvers, monkeypatch):
    monkeypatch.setattr(
        programs, "wait", lambda *_: signal.default_int_handler(signal.SIGINT, None)
    )
    with pytest.raises(KeyboardInterrupt):
        cover_the_ring()
    assert solvers[0].wait() == KILLED


def test_a_solver_that_dies_is_an_error(solvers, monkeypatch):
    monkeypatch.setattr(programs, "wait", lambda answers, _: solvers[0].kill() or wait(answers))
    with pytest.raises(RuntimeError, match=f"ended with the status {KILLED}"):
        cover_the_ring()
