"""Race watermelon against a baseline, compare the answers, and print the ratios."""

from collections import defaultdict

import numpy as np
import pytest

RACES = defaultdict(dict)


def close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=1e-9, atol=1e-12)


@pytest.fixture(params=["watermelon", "single", "baseline"])
def race(request, benchmark, monkeypatch):
    """A test that asks for this runs three times: ours, ours on a single thread, the baseline.

    `target` is the ratio aimed for. `agree(ours, theirs)` asserts that the answers match.
    A baseline that does a known share of the work gives `scale`, the factor to the whole.
    A call that takes seconds gives `rounds`, to be timed that often and no more.
    """

    def run(name, ours, baseline, *, against, target=2, agree=close, scale=1, rounds=None):
        side = request.param
        call = baseline if side == "baseline" else ours
        if side == "single":
            if against.startswith("our"):
                return  # the baseline has every thread, so the ratio would say nothing
            monkeypatch.setenv("WATERMELON_NUM_THREADS", "1")
        benchmark.group = name
        answer = benchmark.pedantic(call, rounds=rounds) if rounds else benchmark(call)
        entry = RACES[name]
        entry.update(against=against, target=target)
        if benchmark.stats:
            entry[side] = benchmark.stats.stats.median * (scale if side == "baseline" else 1)
        if side == "watermelon":
            entry["answer"] = answer
        elif side == "baseline" and "answer" in entry:
            agree(entry.pop("answer"), answer)

    return run


@pytest.fixture
def note():
    """Add a line, such as a peak of memory, under the table of ratios."""
    return lambda line: RACES[line].update(is_note=True)


def duration(seconds):
    seconds = float(f"{seconds:.3g}")
    unit, size = next(
        ((unit, size) for unit, size in [("s", 1), ("ms", 1e-3)] if seconds >= size), ("µs", 1e-6)
    )
    return f"{seconds / size:g} {unit}"


def times(ratio):
    return f"{ratio:,.{0 if ratio >= 20 else 1 if ratio >= 2 else 2}f}x"


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("median times; ratio = baseline / watermelon")
    write = terminalreporter.write_line
    write("| work | watermelon | baseline | its time | ratio | target | on one thread |")
    write("|---|--:|---|--:|--:|--:|--:|")
    for name, entry in RACES.items():
        if {"watermelon", "baseline"} <= entry.keys():
            ours, theirs, target = entry["watermelon"], entry["baseline"], entry["target"]
            ratio = theirs / ours
            single = times(theirs / entry["single"]) if "single" in entry else ""
            write(
                f"| {name} | {duration(ours)} | {entry['against']} | {duration(theirs)} "
                f"| {times(ratio)} | {target:.3g}x{'' if ratio >= target else ' missed'} "
                f"| {single} |"
            )
    for line, entry in RACES.items():
        if entry.get("is_note"):
            write(line)
