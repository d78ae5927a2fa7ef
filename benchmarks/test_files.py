"""From a file to numbers, against polars alone and against the fastest script on top of it."""

import numpy as np
import polars as pl
import pytest

from watermelon import evaluate
from watermelon.io.table import read_table

SCORES = ["a", "b", "c"]
READERS = {"csv": pl.read_csv, "parquet": pl.read_parquet, "xlsx": pl.read_excel}
FILES = [("csv", 3), ("csv", 6), ("parquet", 3), ("parquet", 6), ("xlsx", 3), ("xlsx", 5)]


@pytest.fixture(scope="module")
def file_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def written(kind, power, **options):
        if not (path := folder / f"{power}{len(options)}.{kind}").exists():
            n, rng = 10**power, np.random.default_rng(0)
            y = rng.random(n) < 0.3
            columns = {name: (rng.normal(size=n) + y).round(6) for name in SCORES}
            region = pl.Series(["north", "south", "华东", "NA"])[rng.integers(0, 4, n)]
            frame = pl.DataFrame({"id": np.arange(n), "y": y * 1, **columns, "region": region})
            getattr(frame, f"write_{kind.replace('xlsx', 'excel')}")(path, **options)
        return path

    yield written
    for path in folder.iterdir():
        path.unlink()


def checked(path):
    table = read_table(path, numbers=["y", *SCORES])
    return [table.labels("y").codes, *map(table.numbers, SCORES)]


def unchecked(path, **options):
    frame = READERS[path.suffix[1:]](path, columns=["y", *SCORES], **options)
    return [column.to_numpy() for column in frame]


def rounds_for(kind, power):
    return 2 if power == 7 or (kind, power) == ("xlsx", 5) else 9


@pytest.mark.parametrize(("kind", "power"), [*FILES, ("csv", 7)])
def test_reading(race, file_of, kind, power):
    path = file_of(kind, power)
    race(
        f"read labels and three scores from {kind}, 10^{power} rows",
        lambda: checked(path),
        lambda: unchecked(path),
        against="polars on those columns, unchecked",
        target=0.8,
        agree=lambda ours, theirs: list(map(np.testing.assert_array_equal, ours, theirs)),
        rounds=rounds_for(kind, power),
    )


def test_reading_decimal_commas(race, file_of):
    form = {"separator": ";", "decimal_comma": True}
    path = file_of("csv", 6, **form)
    race(
        "read labels and three scores from csv with decimal commas, 10^6 rows",
        lambda: checked(path),
        lambda: unchecked(path, **form),
        against="polars, told the form and unchecked",
        target=0.8,
        rounds=3,
    )


def test_reading_json_lines(race, file_of):
    path = file_of("ndjson", 6)
    race(
        "read labels and three scores from JSON Lines, 10^6 rows",
        lambda: checked(path),
        lambda: [c.to_numpy() for c in pl.scan_ndjson(path).select("y", *SCORES).collect()],
        against="polars on those columns, unchecked",
        target=0.8,
        agree=lambda ours, theirs: list(map(np.testing.assert_array_equal, ours, theirs)),
        rounds=3,
    )


def test_reading_against_pandas(race, file_of):
    pd = pytest.importorskip("pandas")
    path = file_of("csv", 6)
    race(
        "read labels and three scores from csv, 10^6 rows (pandas)",
        lambda: checked(path),
        lambda: [c.to_numpy() for _, c in pd.read_csv(path, usecols=["y", *SCORES]).items()],
        against="pandas.read_csv of those columns",
        target=1,
        rounds=3,
    )


@pytest.mark.parametrize(("kind", "power"), FILES)
def test_from_a_file_to_the_estimates(race, file_of, kind, power):
    scors = pytest.importorskip("scors")
    path = file_of(kind, power)

    def script():
        y, *scores = unchecked(path)
        y = y.astype(np.uint8)
        return [f(y, s) for s in scores for f in (scors.roc_auc, scors.average_precision)]

    race(
        f"AUC and AP of three models from {kind}, 10^{power} rows",
        lambda: evaluate(path, label="y", scores=SCORES, confidence_level=None),
        script,
        against="polars and scors",
        agree=lambda ours, theirs: np.testing.assert_allclose(ours.to_frame()["estimate"], theirs),
        rounds=rounds_for(kind, power),
    )
