"""Run the simulation grid, and fail if an interval, a test or a verdict misses its bound.

A figure that is past its bound gets five times as many trials. If it is then still
past it, it gets "MISS", or "?" if by less than two standard errors.
"""

import argparse
import os
import sys
import time
from itertools import chain, groupby

from joblib import Parallel, delayed

from simulations import families


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run the families whose name holds one of these")
    parser.add_argument("--scale", type=float, default=1, help="times the usual number of trials")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    parser.add_argument("--list", action="store_true", help="only name the families")
    options = parser.parse_args()
    chosen = {
        name: family
        for name, family in families().items()
        if any(part in name for part in options.names or [""])
    }
    if not chosen:
        return "no family has such a name; see --list"
    if options.list:
        return print(*chosen, sep="\n")
    os.environ["WATERMELON_NUM_THREADS"] = "1"
    misses = []
    with Parallel(options.jobs) as parallel:
        for name, family in chosen.items():
            start, outcomes, doubtful = time.perf_counter(), [], set()
            for times in (1, 5):
                trials = range(len(outcomes), max(round(times * family.trials * options.scale), 2))
                jobs = (trials[job :: options.jobs] for job in range(options.jobs))
                outcomes += chain(*parallel(delayed(family.run)(own, doubtful) for own in jobs))
                figures = list(family.figures(outcomes))
                if not (doubtful := {figure.subject for figure in figures if figure.is_past()}):
                    break
            print(f"{name} (up to {len(outcomes):,} trials, {time.perf_counter() - start:.0f} s)")
            figures.sort(key=lambda figure: figure.subject)
            for subject, own in groupby(figures, lambda figure: figure.subject):
                print(f"    {subject:20}" if subject else "   ", " | ".join(map(str, own)))
            sys.stdout.flush()
            misses += [f"{name}: {each.subject} {each}" for each in figures if each.is_miss]
    return "\n".join(misses) or None


if __name__ == "__main__":
    sys.exit(main())
