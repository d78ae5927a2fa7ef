"""A script that solves one integer program, from a pickle on its input to one on its output."""

import os
import pickle
import sys
import threading
import time


def main() -> None:
    sys.path[:], deadline, pickled = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # HiGHS may print, whatever its options
        from scipy.optimize import milp

        program = pickle.loads(pickled)
        # Only now: on Windows, loading a library can hang while a thread waits on the input.
        threading.Thread(target=_end_with_parent, daemon=True).start()
        program["options"]["time_limit"] = max(0, deadline - time.monotonic())
        result = milp(**program)
        pickle.dump((result.x, result.status), output)


def _end_with_parent() -> None:
    """However the parent ends, that closes the input."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    main()
