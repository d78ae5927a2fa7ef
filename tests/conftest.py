import csv
import gc
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"
# Dask's profiler calls `sys._current_frames`, which can deadlock in Python 3.11's collector.
os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("posix"):
        pytest.skip("needs a POSIX system")
    if wanted := item.get_closest_marker("sklearn"):
        pytest.importorskip("sklearn", minversion=wanted.args[0])


@pytest.fixture(scope="session")
def reference_path():
    """The path of a published data file, which the project may not ship."""
    folder = os.environ.get("WATERMELON_REFERENCE_DATA")
    if not folder:
        pytest.skip("WATERMELON_REFERENCE_DATA does not name the folder of published data")
    return lambda name: Path(folder, name)


@pytest.fixture(scope="session")
def reference(reference_path):
    """A published data file as {column: list of text}."""

    def read(name):
        with reference_path(name).open(encoding="utf-8") as file:
            header, *rows = csv.reader(file)
        return {column: [row[i] for row in rows] for i, column in enumerate(header)}

    return read


@pytest.fixture
def command(capsys):
    """Run `watermelon` with the given arguments; give its status, output and error output."""
    from watermelon.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def ctrl_c():
    """Let Ctrl-C through. A background job ignores it, and Python drops one that arrives in a
    callback of the garbage collector, such as the one that Hypothesis adds.
    """
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.disable()
    yield
    gc.enable()
    signal.signal(signal.SIGINT, previous)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
