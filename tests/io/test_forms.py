"""Forms other than plain CSV, and lines that could be lost."""

import bz2
import io
import json
import lzma
import os
import sys
import zipfile
from pathlib import Path

import pytest
import xlsxwriter

import watermelon as wm
from watermelon.io.table import read_table

SAMPLES = Path(__file__).parent / "samples"
CSV = b"y,p\n0,0.2\n1,0.7\n"


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        (tmp_path / "a").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "a", **options)

    return run


def texts(table, column):
    codes, names = table.names(column, gaps=True)
    return [names[code] for code in codes]


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "label", "score", "auc"),
    [
        ("predictions.jsonl", "y", "p", 0.75),
        ("r_write_table.tsv", "y", "p", 0.75),
        ("spaces.txt", "y", "p", 0.75),
        ("zipped.csv.zip", "obs", "p", 0.92),
        ("quotes.tsv", "y", "s", 2 / 3),
    ],
)
def test_samples_give_their_auc(name, label, score, auc):
    table = read_table(SAMPLES / name, numbers=[label, score])
    y = table.labels(label).codes
    assert wm.roc_auc_score(y, table.numbers(score)) == pytest.approx(auc)


@pytest.mark.parametrize(
    "arguments",
    [["headerless.data", "--no-header", "--label", "4"], ["melons.arff", "--label", "ripe"]],
)
def test_samples_give_their_hypotheses(command, arguments):
    _, out, _ = command("concepts", SAMPLES / arguments[0], *arguments[1:], "--positive", "yes")
    assert "3 hypotheses" in out


@pytest.mark.parametrize("options", [{}, {"numbers": ["y", "p"]}])
@pytest.mark.parametrize(
    "content",
    [
        "   y    p\n   0  0.2  \n   1  0.7\n",
        "# y p\n0.0e+00 2.0e-01\n1.0e+00 7.0e-01\n",
        "   y    p\n0  0  0.2\n1  1  0.7\n",
        '"y" "p"\n"a b" 0 0.2\n"c" 1 0.7\n',
        '"y","p"\n"1",0,0.2\n"2",1,0.7\n',
        "y p\n0 0,2\n1 0,7\n",
        "# Results\n\ny | p\n:-|-:\n0 | 0.2\n1 | **0.7**\n\nThe best is bold.\n",
        '[\n {"y": 0, "p": 0.2},\n {"y": 1, "p": 0.7}\n]',
        '\ufeff{"y": false, "p": "0.2", "x": [1]}\r\n\r\n{"p": 0.7, "y": true}',
        '{"y": 0, "p": 0.2, "名": 1}\n{"y": 1, "p": 0.7}\n'.encode("utf-16"),
        "% note\n@RELATION r\n@ATTRIBUTE y {0,1}\n@ATTRIBUTE p NUMERIC\n@DATA\n0,0.2\n1,0.7\n",
        '{"y": 0, "p": 0.2, "loss": NaN}\n{"y": 1, "p": 0.7, "loss": Infinity}\n',
        '{\n "y": [0, 1],\n "p": [0.2, 0.7]\n}',
        '{"y": {"0": 0, "1": 1}, "p": {"0": 0.2, "1": 0.7}}',
        "y，p\n0，0.2\n1，0.7\n",
        "id,truth,model,\n,y,p,q\na,0,0.2,0.1\nb,1,0.7,0.1\n",
        "x^2,y,p\n1,0,0.2\n4,1,0.7\n",
        bz2.compress(CSV),
        lzma.compress(CSV),
        zipped(**{"a/": "", "a/b.csv": CSV, "__MACOSX/a/._b.csv": "x"}),
    ],
    ids=range(20),
)
def test_other_forms(read, content, options):
    table = read(content, **options)
    assert (table.labels("y").names, table.numbers("p").tolist()) == ([0, 1], [0.2, 0.7])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('y,p,t\n0,0.1,"I said\n1,0.9,fine\n1,0.2,so"\n', "row 2 opens a quote that closes 2"),
        ('t,y,p\n"I said,0,0.1\nso",1,0.2\nx,1,0.3\n', "row 2 opens a quote that closes 1"),
        ("y p t\n0 0.1 a\n0.2 b\n1 0.3 c\n", "row 3 has 2 cells"),
        ("y;p\n0;1.200\n1;950\n", "'1.200' could be a fraction or thousands"),
        ("y;p\n" + "0;950\n" * 300 + "1;1.200\n", "'1.200' could be a fraction or thousands"),
        ('{"y": 0, "p": 0.2}\n{"y": 1, "p": NaN}\n', "row 2, column 'p': 'NaN' is not a number"),
        ('{"y": 0, "p": 0.2}\n{"y": 1, "p"', "line 2 is not one whole object"),
        ('{"y": 0, "p": 0.2}\n{"y": 1}\n', "row 2, column 'p'"),
        ("@relation r\n@attribute y string\n@data\na\n", "cannot be read as ARFF"),
        ("\\begin{tabular}{ll}\ny & p\n", "LaTeX"),
        ("y|p\n-|-\n1|2\n\ny|p\n-|-\n3|4\n", "2 Markdown tables"),
        (zipped(a=CSV, b=CSV), "must hold one file"),
    ],
    ids=range(12),
)
def test_what_is_refused(read, content, message):
    with pytest.raises(wm.InputError, match=message):
        read(content, numbers=["y", "p"]).numbers("p")


def test_no_row_of_a_long_file_vanishes_between_stray_quotes(read):
    rows = ["1\t0.5\tfine\n"] * 40_000
    rows[7], rows[-7] = '0\t0.1\t"I said\n', '0\t0.2\tso"\n'
    text = "y\tp\tt\n" + "".join(rows)
    assert len(read(text, numbers=["y", "p"])) == 40_000
    with pytest.raises(wm.InputError, match="row 9 opens a quote"):
        read(text.replace("\t", ","), numbers=["y", "p"])


@pytest.mark.parametrize("separator", ",\t")
def test_real_cells_of_several_lines(read, separator):
    text = 'y,p,t\n0,0.1,"Well, then\nyes, no, maybe"\n1,0.2,"a\n\nb"\n'.replace(",", separator)
    assert read(text, numbers=["p"]).numbers("p").tolist() == [0.1, 0.2]


def test_a_late_type_or_key_in_json_lines(read):
    records = [{"p": 1}] * 300 + [{"p": 0.5, "g": "a"}]
    text = "\n".join(map(json.dumps, records))
    assert read(text, numbers=["p"]).numbers("p")[-1] == 0.5
    assert texts(read(text, texts=["g"]), "g")[-2:] == ["", "a"]


def test_a_key_within_a_key(read):
    text = '{"y": 0, "out": {"p": 0.2}}\n{"y": 1, "out": {"p": 0.7}}\n'
    assert read(text, numbers=["out.p"]).numbers("out.p").tolist() == [0.2, 0.7]


def test_a_header_that_numpy_marked(read):
    assert read("# y,p\n0,0.2\n1,0.7\n", numbers=["y", "p"]).labels("y").names == [0, 1]


def test_decimal_points_elsewhere_show_that_commas_mark_thousands(read):
    table = read('y,p\n"14,170",13950.25\n950,990.5\n', numbers=["y", "p"])
    assert table.numbers("y").tolist() == [14170, 950]


def test_a_bare_na_among_quoted_text_is_missing(read):
    with pytest.raises(wm.InputError, match=r"row 11, column 'obs'.*missing"):
        read_table(SAMPLES / "r_na_labels.csv", numbers=["obs"]).labels("obs")
    assert texts(read('"g","n"\n"NA",1\n"a,NA,b",NA\n'), "g") == ["NA", "a,NA,b"]
    assert texts(read('"g","n"\nNA,1\neast,2\n'), "g") == ["NA", "east"]


def test_the_encoding_is_named_and_can_be_set(read):
    assert read_table(SAMPLES / "big5.csv", texts=["y"]).notes[0].startswith("encoding ")
    table = read_table(SAMPLES / "big5.csv", texts=["city"], encoding="big5")
    assert table.description == "Read 4 rows (encoding big5)"
    assert table.names("city").names == ["臺北", "高雄"]
    assert read("g\n" + "a\n" * 150_000 + "é\n", texts=["g"]).notes == []
    assert read(b"g\n" + b"a\n" * 150_000 + b"Z\xfcrich\n", texts=["g"]).notes != []
    for encoding, message in ("utf-8", "is not in the encoding"), ("klingon", "no encoding"):
        with pytest.raises(wm.InputError, match=message):
            read_table(SAMPLES / "big5.csv", encoding=encoding)


def test_arff_in_chinese(read):
    table = read("@relation 瓜\n@attribute 色泽 {青绿,乌黑}\n@data\n青绿\n?\n")
    assert texts(table, "色泽") == ["青绿", ""]


def test_one_column_may_hold_spaces(read):
    for options in {}, {"texts": ["home town"]}:
        table = read("home town\nParis\nNew York\nRome\nLima\n", **options)
        assert texts(table, "home town")[1] == "New York"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8(tmp_path):
    (path := tmp_path / os.fsdecode("瓜.csv".encode("gbk"))).write_bytes(CSV)
    assert read_table(path, numbers=["p"]).numbers("p").tolist() == [0.2, 0.7]


def test_merged_cells_and_a_sheet_with_no_header(read):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        book.add_worksheet("notes").merge_range("A1:B1", "Made in March")
        sheet = book.add_worksheet("results")
        sheet.merge_range("B1:D1", "Results")
        sheet.merge_range("B2:B3", "site")
        sheet.merge_range("C2:D2", "tree")
        sheet.merge_range("B4:B5", "east")
        for row, cells in enumerate([["mean", "std"], [0.9, 0.1], [0.8, 0.2]], 2):
            sheet.write_row(row, 2, cells)
    table = read(content.getvalue(), texts=["site"], everything=True, sheet="results")
    assert table.columns == ["site", "mean", "std"]
    assert (texts(table, "site"), table.row_number(0)) == (["east", "east"], 4)
    table = read(content.getvalue(), texts=["2"], header=False, sheet="results")
    assert texts(table, "2") == ["", "tree", "mean", "0.9", "0.8"]
