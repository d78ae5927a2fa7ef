import csv
import gzip
import io
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from watermelon._base.errors import InputError, InputTypeError
from watermelon.io import delimited
from watermelon.io.labels import positive_code
from watermelon.io.table import read_table

CLEAN = "id,y,score,segment\n007,1,0.9,NA\n7,0,0.25,None\n010,1,-1.5,east\n11,0,2,NA\n"
EXPECTED = {
    "id": ["007", "7", "010", "11"],
    "y": [1, 0, 1, 0],
    "score": [0.9, 0.25, -1.5, 2],
    "segment": ["NA", "None", "east", "NA"],
}
TEXTS = ["id", "segment"]
NAMED = {"numbers": ["score"], "texts": ["y", *TEXTS]}
HEADER, *BODY = CLEAN.splitlines()
FORMS = {
    "clean": CLEAN,
    "no last newline": CLEAN.strip(),
    "empty lines at the end": CLEAN + "\n\n",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.9", '"0,9"')
    .replace("0.25", '"0,25"')
    .replace("-1.5", '"-1,5"'),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n \n"),
    "title": "Results of March\n\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "title with an inch mark": 'The 5" screens\n' + CLEAN,
    "title of two lines": '"Results\nof March"\n' + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "spaces before quotes": CLEAN.replace(",NA", ', "NA"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "bools": CLEAN.replace(",1,", ",TRUE,").replace(",0,", ",false,"),
    "labels as floats": CLEAN.replace(",1,", ",1.0,").replace(",0,", ",0.000e+00,"),
    "full-width labels": CLEAN.replace(",1,", ",１,"),
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing commas": "\n".join([HEADER, *(f"{line}," for line in BODY)]),
    "other minus and digits": CLEAN.replace("-1.5", "−１.５"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.fixture(params=["polars", "csv"])
def read(request, tmp_path, monkeypatch):
    """Read a file as usual, and with every line of text split by the csv module."""
    if request.param == "csv":
        monkeypatch.setattr(delimited, "_split", lambda *_: None)

    def run(content, **options):
        (tmp_path / "a[1].csv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_table(tmp_path / "a[1].csv", **options)

    return run


def names(table, column, **options):
    codes, found = table.names(column, **options)
    return [found[code] for code in codes]


def labels(table, column):
    codes, classes = table.labels(column)
    return [classes[code] for code in codes]


def contents(table):
    return {
        "id": names(table, "id"),
        "y": labels(table, "y"),
        "score": table.numbers("score").tolist(),
        "segment": names(table, "segment"),
    }


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return content.getvalue()


@pytest.mark.parametrize("options", [{}, NAMED, {"numbers": ["y", "score"], "texts": TEXTS}])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(read, form, options):
    table = read(FORMS[form], **options)
    assert contents(table) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        *((e, ["青绿", "乌黑", "浅白"]) for e in ["utf-8", "gbk", "utf-16"]),
        *((e, ["Zürich", "Besançon", "São Paulo"]) for e in ["utf-8", "cp1252"]),
        ("utf-8", ["🍉", "≥5 ±1", "→"]),
    ],
)
def test_encodings(read, encoding, values):
    text = "name,y\n" + "".join(f"{value},1\n" for value in values)
    assert names(read(text.encode(encoding), texts=["name"]), "name") == values


@pytest.mark.parametrize("name", ["°C", "½", "ÉÉÉ", "да", "Ωμ"])
def test_utf8_is_never_taken_for_another_encoding(read, name):
    assert names(read(f"y,s\n{name},0.5\nb,0.2\n".encode()), "y") == [name, "b"]


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        *(("gbk", v) for v in (["男", "女"], ["是", "否"], ["北京", "重庆"], ["正常", "欺诈"])),
        *(("cp1252", v) for v in (["Niño", "Niña"], ["Süd", "Nord"], ["Café", "Thé"])),
    ],
)
def test_two_words_in_an_old_encoding(read, encoding, values):
    text = "y,score,group\n" + "".join(f"{i % 2},0.{i}5,{values[i % 2]}\n" for i in range(8))
    assert names(read(text.encode(encoding), texts=["group"]), "group") == values * 4


@pytest.mark.parametrize("surplus", [",,x", ",,,,,x", ',"",x', ", ,x"])
def test_a_cell_after_empty_surplus_ones_is_refused(read, surplus):
    text = "y,note,s\n" + "1,a,0.5\n" * 300 + f"0,b,0.2{surplus}\n1,c,0.1\n"
    with pytest.raises(InputError, match=r"row 302 has \d cells, but the header has 3"):
        read(text, numbers=["y", "s"])


@pytest.mark.parametrize("note", ["Seed,42", "Date,2024.01.02", "Model,yes"])
def test_a_note_as_wide_as_the_header_is_not_data(read, note):
    with pytest.warns(UserWarning, match="left out above it: row 1"):
        assert len(read(f"{note}\ns,y\n0.5,yes\n0.2,no\n", numbers=["y", "s"])) == 2


def test_a_late_code_with_a_leading_zero_is_one_class_in_every_column(read):
    table = read("y,p\n10,07\n" + "10,10\n" * 300 + "07,07\n", numbers=["y", "p"])
    assert table.labels("y").names == table.labels("p").names == ["07", "10"]


@pytest.mark.parametrize("last", ["01,1", "1,01", "1, 01"])
def test_a_late_code_with_a_leading_zero_is_a_name(read, last):
    table = read("y,p\n" + "1,2\n" * 300 + last, numbers=["y", "p"])
    assert {*table.names("y").names, *table.names("p").names} == {"01", "1", "2"}


def test_genotypes_are_classes_of_their_own():
    with pytest.warns(UserWarning, match="look alike"):
        assert read_table({"y": ["AA", "Aa", "aa"]}).labels("y").names == ["AA", "Aa", "aa"]


@pytest.mark.parametrize(("last", "expected"), [("2.5", 2.5), (" 3 ", 3), ("9" * 12, 1e12 - 1)])
def test_the_first_rows_do_not_fix_a_type(read, last, expected):
    table = read("y,p\n" + "1,2\n" * 300 + f"{last},1\n", numbers=["y", "p"])
    assert table.numbers("y").tolist() == [1] * 300 + [expected]


def test_decimal_commas_in_a_column_not_in_use_raise_doubt(read):
    with pytest.raises(InputError, match="could be a fraction or thousands"):
        read("x;s\n1.234;0,5\n", numbers=["x"]).numbers("x")


def test_a_late_point_among_decimal_commas_marks_thousands(read):
    table = read("x;y\n" + "0,5;1\n" * 300 + "1.234;0\n", numbers=["x"])
    assert table.numbers("x").tolist() == [0.5] * 300 + [1234]


def test_rows_of_spaces_among_text_are_empty(read):
    assert names(read("y,p\na,b\n , \nb,b\n", numbers=["y", "p"]), "y") == ["a", "b"]


def test_a_rare_name_is_found_among_common_ones():
    for common in ["a", "b"], ["a", "b", "c"]:
        cells = ["a", "rare", *common * 5003]
        assert names(read_table({"g": cells}), "g") == cells


def test_names_that_look_alike_are_one():
    assert read_table({"g": ["é", "e\u0301", " é", "b"]}).names("g").names == ["b", "é"]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_names_in_several_pieces(threads, monkeypatch):
    monkeypatch.setenv("WATERMELON_NUM_THREADS", threads)
    numbers = np.random.default_rng(0).integers(50_000, size=140_000)
    cells = ("shop " + pl.Series(numbers).cast(pl.String)).to_list()
    assert names(read_table({"g": pl.Series(cells)}), "g") == cells


def test_a_really_large_file(tmp_path):
    text = "name,s\n" + "east,0.5\n华东地区,0.75\n" * 25_000 + "\n"
    for encoding in "utf-8", "gbk":
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        table = read_table(tmp_path / "a.csv", numbers=["s"], texts=["name"])
        assert table.names("name").names == ["east", "华东地区"]
        assert (len(table), table.numbers("s")[-1]) == (50_000, 0.75)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "3"], [1234.5, 2000, 3]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "5.000"], [1.234, 5]),
        (["93.1%", "7 %"], [0.931, 0.07]),
        (["1,5E-3", "+2"], [0.0015, 2]),
        (["TRUE", "false"], [1, 0]),
        (["inf", "-Inf", "1"], [np.inf, -np.inf, 1]),
    ],
)
def test_numbers_as_people_write_them(read, cells, expected):
    table = read("x;y\n" + "".join(f"{cell};1\n" for cell in cells), numbers=["x"])
    assert table.numbers("x", finite=False).tolist() == expected


def test_other_columns_settle_a_decimal_comma(read):
    assert read("x;s\n1,234;0,5\n", numbers=["x", "s"]).numbers("x").tolist() == [1.234]
    with pytest.raises(InputError, match=r"row 2, column 'x': '1\.234' could be a fraction"):
        read("x;s\n1.234;0,5\n", numbers=["x", "s"]).numbers("x")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\ny,s\n1,0.5\n\n0,high\n", "row 6, column 's': 'high' is not a number"),
        ('y,s,t\n1,0.5,"a\nb"\n0,NaN,c\n', "row 3, column 's': '?[Nn]a[Nn]'? is not a number"),
        ("y,s\n1,0.5\n0,\n1,\n", r"row 3, column 's': the cell is empty \(1 more"),
        ("y,s\n1,0.5\n0\n", "row 3, column 's': the cell is empty"),
        ("y,s,t\n1,0.5,a\n,,b\n", "row 3, column 's': the cell is empty"),
        ("y,s\n1,0.5\n0,inf\n", "row 3, column 's': .* is infinite"),
        ("y,s\n1,0.5\nNA,0.5\n", "row 3, column 'y': 'NA' is a missing label"),
        ("y,s\n1,0.5\n0.7,0.5\n", "row 3, column 'y': '0.7' is not a class label"),
        ('y,s\n1,"1,234"\n0,5\n', "row 2, column 's': '1,234' could be a fraction or thousands"),
        ("y;s\n1;0,5\n0;0,7\n1;0.6\n", "row 4, column 's': '0.6' is among numbers with"),
        ("y,s\n1,50%\n0,40\n", "row 3, column 's': '40' lacks the others' %"),
        ("y,s\n1,0,5\n0,0,25\n", "row 2 has 3 cells, but the header has 2"),
        ("y,s,t\n1,0.5,a\n0,0,25,b\n", "row 3 has 4 cells, but the header has 3"),
        ('y,s,t\n1,0.5,"a\n0,0.2,b\n', "row 2 opens a quote"),
        ('y,s,t\n1,0.5,"a\n0,0.2,"b"\n1,0.1,c\n', "row 2 opens a quote"),
        ("1,0.5\n0,0.1\ny,s\n0,0.2\n", "row 1 looks like data, but the header is row 3"),
        ("y,s\n1,0.5\ny,s\n0,0.2\n", "row 3 repeats the header"),
        ("y,s,s\n1,0.5,0.6\n", "2 columns are called 's'"),
        ("y,ss\n1,0.5\n", "no column 's'; did you mean 'ss'"),
        ("y,S,S\n1,0.5,0.6\n", "2 columns are called 'S'"),
        ("y,s\ncat,0.5\n#N/A,0.2\n", "row 3, column 'y': '#N/A' stands for a missing value"),
        ("y,s\n", "no rows"),
        ("", "empty"),
        (" \n\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x81\x8d\xff", "save it as CSV in UTF-8"),
        (b"PK\3\4broken", "cannot be read as a workbook"),
        (b"PAR1\x15broken", "cannot be read as Parquet"),
        (b"\x1f\x8bbroken", "cannot be unpacked"),
    ],
)
def test_what_is_refused(read, text, message):
    def fetch():
        table = read(text, numbers=["s"], texts=["y"])
        return table.numbers("s"), table.labels("y")

    with pytest.raises(InputError, match=message):
        fetch()


def test_a_short_header_is_not_taken_for_a_title(read):
    with pytest.raises(InputError, match="row 2 has 5 cells, but the header has 3"):
        read("data,a,b\niris,0,5,0,6\nwine,0,7,0,8\n")


@pytest.mark.parametrize("options", [{}, {"numbers": ["score"]}])
def test_several_cells_above_the_header_are_mentioned(read, options):
    with pytest.warns(UserWarning, match="the header is row 3; left out above it: row 2"):
        assert len(read("Results\nExported,Monday\n" + CLEAN, **options)) == 4


@given(st.lists(st.lists(st.text('ab ,;"\n\t0.', max_size=4), min_size=2, max_size=2), min_size=1))
def test_whatever_the_csv_module_writes_comes_back(rows):
    text = io.StringIO()
    csv.writer(text).writerows([["n", "p", "q"], *([i, *row] for i, row in enumerate(rows))])
    for split in delimited._split, lambda *_: None:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "_split", split)
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.getvalue().encode())))
            table = read_table("-", numbers=["n"], texts=["p", "q"])
        assert table.numbers("n").tolist() == list(range(len(rows)))
        assert names(table, "q", gaps=True) == [row[1].strip() for row in rows]


def test_a_workbook(read):
    rows = [[], ["Results"], [], list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
    table = read(workbook(notes=[["Made in March"]], results=rows))
    assert contents(table) == EXPECTED
    assert (table.columns, table.row_number(0)) == (list(EXPECTED), 5)


def test_a_workbook_whose_first_row_is_the_header(read):
    rows = [list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
    table = read(workbook(a=rows), **NAMED)
    assert (contents(table), table.row_number(0)) == (EXPECTED, 2)
    assert contents(read(workbook(a=[*rows[:2], [], *rows[2:]]), **NAMED)) == EXPECTED
    with pytest.raises(InputError, match="2 columns are called 's'"):
        read(workbook(a=[["s", "s"], [1, 2]]), numbers=["s"])
    with pytest.raises(InputError, match="row 3 repeats the header"):
        read(workbook(a=[["y", "p"], ["a", "b"], ["y", "p"]]), numbers=["y", "p"])


def test_a_workbook_keeps_every_digit(read):
    values = [0.1234567890123, 0.1234567890124, 1e-12, 1.234]
    table = read(workbook(a=[["s", "y"], *([value, True] for value in values)]))
    assert (table.numbers("s").tolist(), labels(table, "y")) == (values, [True] * 4)


@pytest.mark.parametrize("stored", ["#DIV/0!", "#N/A", "#REF!", ""])
@pytest.mark.parametrize("row", [1, 3])
def test_a_row_of_failed_formulas_is_not_an_empty_row(read, stored, row):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["s", 0.1, 0.2, 0.3])
        sheet.write_column(0, 1, ["y", "a", "b", "a"])
        for column in 0, 1:
            sheet.write_formula(row, column, "=1/0", None, stored)
    table, shown = read(content.getvalue(), numbers=["s", "y"]), stored or "#UNCALCULATED"
    assert names(table, "y", gaps=True)[row - 1] == shown
    for fetch, column in (table.numbers, "s"), (table.labels, "y"):
        with pytest.raises(InputError, match=f"row {row + 1}, column '{column}': '{shown}'"):
            fetch(column)


def test_formulas_that_worked_give_their_values(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["s", "g"])
        sheet.write_formula(1, 0, "=1/4", None, 0.25)
        sheet.write_formula(1, 1, '="a"', None, "a")
    table = read(content.getvalue())
    assert (table.numbers("s").tolist(), names(table, "g")) == ([0.25], ["a"])


def test_other_workbooks_may_have_no_empty_rows(read):
    cell = '<table:table-cell office:value-type="string" office:string-value="{}"/>'
    cells = [cell.format("g"), cell.format("a"), "<table:table-cell/>", cell.format("b")]
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as ods:
        ods.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        ods.writestr("META-INF/manifest.xml", "<manifest/>")
        ods.writestr("content.xml", f'<table:table table:name="one">{rows}</table:table>')
    with pytest.raises(InputError, match=r"some rows \(1\) are empty or hold only failed"):
        read(content.getvalue())


def test_days_are_named_without_a_time(read):
    days = pd.DataFrame({"day": pd.to_datetime(["2024-03-01", "2024-01-31"])})
    days.to_excel(content := io.BytesIO(), index=False, engine="xlsxwriter")
    frames = days, days.astype("M8[s]"), pl.from_pandas(days)
    for table in read(content.getvalue()), *map(read_table, frames):
        assert names(table, "day") == ["2024-03-01", "2024-01-31"]
    hours = read_table(days + pd.Timedelta(hours=1))
    assert names(hours, "day")[0].startswith("2024-03-01 01:00")


def test_a_column_in_another_letter_case(read):
    typed = {"numbers": ["SCORE"], "texts": ["Id", "Y", "Segment", "segment"]}
    pl.DataFrame(EXPECTED, strict=False).write_parquet(parquet := io.BytesIO())
    rows = [list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]
    files = CLEAN, FORMS["title"], parquet.getvalue(), workbook(a=rows, b=[[1, 2], [3, 4]])
    for table in read_table(EXPECTED, **typed), *(read(file, **typed) for file in files):
        assert contents(table) == EXPECTED
        assert table.numbers("SCORE").tolist() == EXPECTED["score"]
        assert table.columns_but(["ID", "y"]) == ["score", "segment"]


def test_letter_case_is_not_guessed(read):
    assert read("ab,AB\n1,2\n", numbers=["AB"]).numbers("AB").tolist() == [2]
    with pytest.raises(InputError, match="'Ab' could be any of the columns 'AB', 'ab'"):
        read("ab,AB\n1,2\n", numbers=["Ab"])
    with pytest.raises(InputError, match="no column 'y'"):
        read("label,a\nN,red\nY,blue\nN,red\n", texts=["y"])


def test_the_sheet_is_not_guessed(read):
    content = workbook(old=[["s", "y"], [1, 1]], new=[["s", "z"], [2, 1]])
    with pytest.raises(InputError, match="the sheets 'old', 'new' each hold a table"):
        read(content, numbers=["s"])
    with pytest.raises(InputError, match="no sheet 'newer'"):
        read(content, sheet="newer")
    assert read(content, sheet="new").numbers("s").tolist() == [2]
    assert read(content, texts=["y"]).numbers("s").tolist() == [1]


def test_parquet_from_a_file_and_a_pipe(read, monkeypatch):
    content = io.BytesIO()
    pl.DataFrame(EXPECTED, strict=False).write_parquet(content)
    assert contents(read(content.getvalue())) == EXPECTED
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.getvalue())))
    assert contents(read_table("-")) == EXPECTED


@pytest.mark.parametrize(
    "convert",
    [
        dict,
        pd.DataFrame,
        pa.table,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).astype("category"),
        lambda columns: pd.DataFrame(columns).astype(object),
        lambda columns: pd.DataFrame(columns).astype({"y": float}),
        lambda columns: pl.DataFrame(columns, strict=False),
        lambda columns: pl.LazyFrame(columns, strict=False).cast({"y": pl.Boolean}),
    ],
)
def test_frames_of_any_library(convert):
    assert contents(read_table(convert(EXPECTED))) == EXPECTED


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_gap_in_a_frame_is_named_by_position(library):
    table = read_table(library({"s": [0.5, None], "y": [1, None], "g": ["a", None]}))
    for fetch, column in (table.numbers, "s"), (table.labels, "y"), (table.names, "g"):
        with pytest.raises(InputError, match=rf"row 1 \(counting from 0\), column '{column}'"):
            fetch(column)


def test_what_is_no_table():
    with pytest.raises(InputTypeError, match="a path or a data frame, not ndarray"):
        read_table(np.eye(2))
    with pytest.raises(InputError, match="differ in length"):
        read_table({"a": [1], "b": [1, 2]})


def test_spellings_of_a_number_are_one_class():
    table = read_table({"y": ["TRUE", "0", "1.0"], "q": ["01", "1", "1"]})
    assert labels(table, "y") == [1, 0, 1]
    assert table.labels("q").names == ["01", "1"]


@pytest.mark.parametrize(
    ("cells", "typed", "expected"),
    [
        ([0, 1], None, [False, True]),
        ([0, 1], "true", [False, True]),
        ([0, 1], 0, [True, False]),
        ([True, False], "1.0", [True, False]),
        ([1, -1], None, [True, False]),
        ([0, 0], None, [False, False]),
        (["是", "否"], "是", [True, False]),
    ],
)
def test_the_positive_class(cells, typed, expected):
    found = read_table({"y": cells}).labels("y")
    assert (found.codes == positive_code(found.names, typed)).tolist() == expected


@pytest.mark.parametrize("dtype", [np.int16, np.int64])
@pytest.mark.parametrize("cells", [[-1, 1], [7], [300, 301], [-200, 0, 90], [-9000, 5, 9000]])
def test_whole_numbers_keep_their_classes(cells, dtype):
    table = read_table({"y": np.array(cells * 1000, dtype)})
    assert (labels(table, "y"), table.labels("y").names) == (cells * 1000, cells)


def test_the_positive_class_is_never_guessed():
    found = read_table({"y": [1, 2]}).labels("y")
    with pytest.raises(InputError, match="are 1, 2; name the positive one by pos_label="):
        positive_code(found.names, None)
    with pytest.raises(InputError, match="'3' is not among the labels 1, 2"):
        positive_code(found.names, "3")


def test_labels_that_differ_only_in_case_are_refused():
    with pytest.raises(InputError, match="'Yes' and 'yes' are spelled nearly alike"):
        read_table({"y": ["yes", "Yes", "no"]}).labels("y")
