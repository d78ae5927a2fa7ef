import csv
import io
import os

import numpy as np
import pytest

from watermelon._base.errors import InputError
from watermelon.io.writing import csv_text, output_path, write_file


@pytest.mark.posix
def test_a_file_is_replaced_and_keeps_its_mode_and_links(tmp_path):
    path, link = tmp_path / "a.txt", tmp_path / "link.txt"
    path.write_text("old")
    path.chmod(0o600)
    link.symlink_to(path)
    write_file(link, "西瓜")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == ("西瓜".encode(), 0o600)
    assert link.is_symlink()
    assert sorted(tmp_path.iterdir()) == [path, link]


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    path = tmp_path / "a.txt"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        write_file(path, "new")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_the_input_is_safe_under_any_name(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("data")
    if os.name == "posix":
        (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for name in *os.listdir(tmp_path), f"../{tmp_path.name}/in.csv":
        with pytest.raises(InputError, match="it is the input"):
            write_file(tmp_path / name, "report", source=source)
    with source.open() as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdin", file)
        with pytest.raises(InputError, match="it is the input"):
            write_file(source, "report", source="-")
    assert source.read_text() == "data"


def test_bad_paths_are_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        output_path(tmp_path / "absent" / "a.csv")
    with pytest.raises(InputError, match="not a plain file"):
        output_path(tmp_path)
    with pytest.raises(InputError, match=r"must end in \.csv, \.json"):
        output_path(tmp_path / "a.doc", suffixes=[".csv", ".json"])


def test_csv_holds_no_formula():
    texts = ["=1+1", "+1", "-x", "@SUM(A1)", " =1", "\t=1", "＝1"]
    text = csv_text(texts, [['a;=1,"b"\r', "西瓜", -0.5, np.float64(0.25), 3, np.nan, None]])
    assert list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""))) == [
        [f"'{cell}" for cell in texts],
        ['a;=1,"b"\r', "西瓜", "-0.5", "0.25", "3", "", ""],
    ]
