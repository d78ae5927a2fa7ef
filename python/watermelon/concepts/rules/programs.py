"""Zero-one programs for SciPy's solver, HiGHS."""

from __future__ import annotations

import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon.concepts.examples.bitsets import unpacked
from watermelon.concepts.rules.clock import Clock

MOST_ENTRIES = 3_000_000  # of a program's matrix; past this the solver overruns its time
_QUICK_ENTRIES, _QUICK_SECONDS = 50_000, 0.6  # of a first try in this process
_GRACE = 1.0  # seconds to wait for a solver that is late
_PROVED = 0, 2  # the statuses of an optimum, and of a program without a solution
# In a session or console of its own, the solver gets Ctrl-C only through this process.
_DETACHED: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _DETACHED = {"creationflags": subprocess.CREATE_NO_WINDOW}

Constraint = tuple[Any, float, float]  # a matrix, and the bounds of its product


def solve_in_turn(
    objectives: Array,
    constraints: list[Constraint],
    known: Sequence[int] | Array | None,
    clock: Clock,
) -> tuple[Array | None, bool]:
    """As `solve`, for rows of costs of which each only breaks the ties of those before it.

    It gives a choice only if that beats the costs of the `known` one.
    """
    best, all_proved = None, True
    for rank, costs in enumerate(objectives):
        better = [] if known is None else [(costs, 0, known[rank] - 1)]
        with clock.share(0.7 if rank + 1 < len(objectives) else 1):
            flags, proved = solve(costs, constraints + better, clock)
        if flags is not None:
            best, known = flags, objectives @ flags
        all_proved &= proved
        if known is None:
            break
        constraints = [*constraints, (costs, 0, known[rank])]
    return best, all_proved


def solve(
    costs: Array, constraints: Sequence[Constraint], clock: Clock
) -> tuple[Array | None, bool]:
    """The cheapest choice found, as bools; and whether it, or that there is none, is proved.

    The solver cannot be interrupted, so anything long is left to a process that can be ended.
    """
    from scipy.optimize import Bounds, milp

    program: dict[str, Any] = {
        "c": costs,
        "integrality": np.ones(len(costs), int),
        "bounds": Bounds(0, 1),
        "constraints": constraints,
        "options": {"time_limit": min(clock.left, _QUICK_SECONDS), "mip_rel_gap": 0},
    }
    solution: Array | None = None
    status: int | None = None
    if clock.left and sum(matrix.size for matrix, _, _ in constraints) <= _QUICK_ENTRIES:
        # HiGHS keeps workers for each calling thread, and after a fork waits for them forever.
        with ThreadPoolExecutor(1) as thread:
            result = thread.submit(milp, **program).result()
        solution, status = result.x, result.status
    if clock.left and status not in _PROVED:
        later, status = _in_another_process(program, clock)
        tries = [choice for choice in (later, solution) if choice is not None]
        solution = min(tries, key=lambda choice: costs @ choice.round(), default=None)
    return None if solution is None else solution > 0.5, status in _PROVED


def _in_another_process(program: dict[str, Any], clock: Clock) -> tuple[Array | None, int | None]:
    deadline = time.monotonic() + clock.left
    command = [sys.executable, "-P", str(Path(__file__).with_name("solver.py"))]
    with (
        Popen(command, stdin=PIPE, stdout=PIPE, **_DETACHED) as solver,
        ThreadPoolExecutor(1) as reader,  # Windows cannot wait on a pipe with a time limit
    ):
        assert solver.stdin
        assert solver.stdout
        try:
            pickle.dump((sys.path, deadline, pickle.dumps(program)), solver.stdin)
            solver.stdin.flush()
            answer = reader.submit(pickle.load, solver.stdout)
            while not wait([answer], 0.1).done:
                if not clock.left and time.monotonic() > deadline + _GRACE:
                    return None, None
            solution, status = answer.result()
            return solution, status
        except (EOFError, OSError, pickle.UnpicklingError):
            raise RuntimeError(f"SciPy's solver ended with the status {solver.wait()}") from None
        finally:
            solver.kill()
            with suppress(OSError):  # which would hide the cause
                solver.stdin.close()


def incidence(sets: Array, n_items: int) -> Any:
    """A sparse matrix with a row per set, and ones at its items."""
    from scipy.sparse import csr_array

    rows, words = sets.nonzero()
    at, bits = unpacked(sets[rows, words, None], 64).nonzero()
    return csr_array((np.ones(len(at)), (rows[at], 64 * words[at] + bits)), (len(sets), n_items))
