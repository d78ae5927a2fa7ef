"""Race watermelon against a baseline, compare the answers, and print the ratios."""

import statistics
import time
from collections import defaultdict

import numpy as np
import pytest

from selections import MAIN_TARGETS, PUBLISHED, is_in

RACES = defaultdict(dict)
QUICK_SECONDS = 0.25  # for each side of a race in a selection


def pytest_addoption(parser):
    parser.addoption(
        "--main-targets",
        dest="selection",
        action="store_const",
        const=MAIN_TARGETS,
        help="time only the main targets, briefly, and fail on a miss",
    )
    parser.addoption(
        "--published",
        dest="selection",
        action="store_const",
        const=PUBLISHED,
        help="time only the rows of docs/performance.md",
    )


def pytest_collection_modifyitems(config, items):
    if selection := config.option.selection:
        items[:] = [item for item in items if is_in(selection, item)]


def time_briefly(call, fewest):
    """The answer, and the times of the calls. The first only warms up, unless it must do."""
    start = time.perf_counter()
    answer = call()
    if (first := time.perf_counter() - start) > 1 and fewest == 1:
        return answer, [first]
    seconds, deadline = [], time.perf_counter() + QUICK_SECONDS
    while (start := time.perf_counter()) < deadline or len(seconds) < fewest:
        call()
        seconds.append(time.perf_counter() - start)
    return answer, seconds


def close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=1e-9, atol=1e-12)


@pytest.fixture(params=["watermelon", "single", "baseline"])
def race(request, monkeypatch):
    """A test that asks for this runs three times: ours, ours on a single thread, the baseline.

    `target` is the ratio aimed for, and `single_target` that on one thread.
    `agree(ours, theirs)` asserts that the answers match.
    A baseline that does a known share of the work gives `scale`, the factor to the whole.
    A call that takes seconds gives `rounds`, to be timed that often and no more.
    """

    def run(
        name,
        ours,
        baseline,
        *,
        against,
        target=2,
        single_target=0,
        agree=close,
        scale=1,
        rounds=None,
    ):
        side = request.param
        call = baseline if side == "baseline" else ours
        if side == "single":
            if against.startswith("our"):
                return  # the baseline has every thread, so the ratio would say nothing
            monkeypatch.setenv("WATERMELON_NUM_THREADS", "1")
        if selection := request.config.option.selection:
            answer, seconds = time_briefly(call, 5 if selection is PUBLISHED else 1)
        else:
            benchmark = request.getfixturevalue("benchmark")
            benchmark.group = name
            answer = benchmark.pedantic(call, rounds=rounds) if rounds else benchmark(call)
            seconds = benchmark.stats.stats.data if benchmark.stats else []
        entry = RACES[name]
        entry.update(against=against, target=target, single_target=single_target)
        if seconds:
            entry[side] = statistics.median(seconds) * (scale if side == "baseline" else 1)
        if side == "baseline":
            entry["against"] += ", timed once" * (len(seconds) == 1)
            entry["against"] += f", on 1/{scale:,.0f} of the work" * (
                scale > 1 and not against.startswith("our")
            )
        if side == "watermelon":
            entry["answer"] = answer
        elif side == "baseline" and "answer" in entry:
            agree(entry.pop("answer"), answer)

    return run


@pytest.fixture
def is_brief(request):
    """Whether a baseline of many seconds should do only part of its work, and say so."""
    return request.config.option.selection is MAIN_TARGETS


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


def finished_races():
    return {name: e for name, e in RACES.items() if {"watermelon", "baseline"} <= e.keys()}


def misses(config):
    """The main targets that were missed, or not timed because a peer is not installed."""
    if config.option.selection is not MAIN_TARGETS:
        return
    for name, entry in finished_races().items():
        if entry["baseline"] < entry["target"] * entry["watermelon"]:
            yield f"Missed: {name}"
        if entry["baseline"] < entry["single_target"] * entry.get("single", 0):
            yield f"Missed on one thread: {name}"
    skipped = config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])
    yield from (f"Not timed: {report.nodeid}" for report in skipped)


def pytest_sessionfinish(session):
    if any(misses(session.config)):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("median times; ratio = baseline / watermelon")
    write = terminalreporter.write_line
    write("| work | watermelon | baseline | its time | ratio | target | on one thread |")
    write("|---|--:|---|--:|--:|--:|--:|")
    for name, entry in finished_races().items():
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
    for line in misses(config):
        write(line, red=True)
