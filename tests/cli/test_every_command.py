import json
import os
import pkgutil
import re
import signal
import subprocess
import sys

import pytest

from watermelon.cli import commands

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]
WATERMELON = [sys.executable, "-m", "watermelon"]
TABLE = "数据,é,西瓜,🍉\na,1,2,3\nb,1,2,3\n".encode()


def process(*arguments, data=b"", **environment):
    return subprocess.run(
        [*WATERMELON, *arguments], input=data, capture_output=True, env=os.environ | environment
    )


@pytest.mark.parametrize("name", NAMES)
def test_help_has_json_and_an_example(command, name):
    status, out, _ = command(name, "--help")
    text = " ".join(re.sub(r"\x1b\[[\d;]*m", "", out).split())
    assert status == 0
    assert "--json" in text
    assert re.search(rf"Example.* watermelon {name} \S", text)


def test_no_arguments_list_the_commands(command):
    status, out, _ = command()
    assert status == 0
    assert all(name in out for name in NAMES)


def test_help_loads_no_heavy_library():
    script = f"""
import contextlib, sys
from watermelon.cli import main
for name in {NAMES}:
    with contextlib.suppress(SystemExit):
        main([name, "--help"])
sys.exit(str({{"scipy", "matplotlib", "sklearn", "polars", "pandas"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert done.stderr.splitlines() == [b"set()"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["rnak"], 2, "No such command 'rnak'"),
        (["dnf"], 2, "see watermelon dnf --help"),
        (["dnf", "two"], 2, "Invalid value"),
        (["dnf", "2", "--jsno"], 2, "--jsno"),
        (["concepts", "a.csv"], 2, "--label"),
        (["concepts", "nothing.csv", "--label", "y"], 1, "nothing.csv: No such file"),
        (["concepts", "no\nsuch.csv", "--label", "y"], 1, r"no\nsuch.csv: "),
        pytest.param(["concepts", ".", "--label", "y"], 1, "a directory", marks=pytest.mark.posix),
    ],
)
def test_a_failure_is_one_line(command, arguments, status, message):
    found, out, err = command(*arguments)
    assert (found, out, err.count("\n")) == (status, "", 1)
    assert err.startswith("watermelon: error: ")
    assert message in err


def test_even_a_fault_of_ours_is_one_line(command, monkeypatch):
    monkeypatch.setattr("watermelon.concepts.unions.census.dnf_census", lambda *_, **__: 1 / 0)
    expected = "watermelon: error: unexpected ZeroDivisionError: division by zero\n"
    assert command("dnf", 2) == (1, "", expected)


def test_a_terminal_that_is_not_utf8():
    arguments = "rank", "-", "--lower-is-better"
    text = process(*arguments, data=TABLE, PYTHONIOENCODING="cp1252")
    assert (text.returncode, text.stderr) == (0, b"")
    assert all(name in text.stdout for name in (b"\xe9", rb"\u897f\u74dc"))
    out = process(*arguments, "--json", data=TABLE, PYTHONIOENCODING="cp1252").stdout
    assert list(json.loads(out.decode())["mean_ranks"]) == ["é", "西瓜", "🍉"]


def test_a_column_typed_under_an_ascii_locale():
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = process("concepts", "-", "--label", "西瓜", "--positive", "2", data=TABLE, **locale)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*WATERMELON, "dnf", "2"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 141
    assert done.stderr.splitlines() == [b"watermelon: error: the output was closed before its end"]


@pytest.mark.posix
def test_ctrl_c():
    with subprocess.Popen(
        [*WATERMELON, "rank", "-", "--lower-is-better"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as running:
        running.stdin.write(b"a,1\n" * 500_000)  # more than a pipe holds, so it is being read
        running.stdin.flush()
        running.send_signal(signal.SIGINT)
        _, err = running.communicate()
    assert (running.returncode, err) == (130, b"watermelon: error: interrupted\n")
