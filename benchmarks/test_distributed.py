"""Every measure on Dask's local scheduler, against the same in Dask's own operations."""

from functools import cache, partial
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import watermelon as wm

dask = pytest.importorskip("dask")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
wmd = pytest.importorskip("watermelon.distributed")
pytestmark = pytest.mark.benchmark(max_time=0.1, min_rounds=3)
SMALL, LARGE, RANKED = (1000, 2), (2 * 10**7, 10), (4 * 10**6, 4)
THRESHOLDS = np.linspace(-3, 4, 1000)


@cache
def table(rows):
    rng = np.random.default_rng(0)
    label, amount = rng.random(rows) < 0.3, rng.random(rows)
    score = rng.normal(size=rows) + label
    return {"label": label, "flag": score > 0.5, "score": score, "amount": amount}


def arrays(rows, pieces, *names):
    return [da.from_array(table(rows)[name], rows // pieces, name=False) for name in names]


def title(name, rows, pieces, source="arrays"):
    return f"{name} over Dask, {rows:,} rows in {pieces} pieces of {source}"


def explained(truth, predicted):
    mse, variance = dask.compute(((truth - predicted) ** 2).mean(), truth.var())
    return 1 - mse / variance


OF_VALUES = {
    "mean_squared_error": lambda a, b: ((a - b) ** 2).mean().compute(),
    "root_mean_squared_error": lambda a, b: ((a - b) ** 2).mean().compute() ** 0.5,
    "mean_absolute_error": lambda a, b: abs(a - b).mean().compute(),
    "r2_score": explained,
}


@pytest.mark.parametrize(
    ("name", "size"),
    [
        *((name, size) for name in OF_VALUES for size in (SMALL, LARGE)),
        ("mean_squared_error", (LARGE[0], 200)),
    ],
)
def test_values(race, name, size):
    columns = arrays(*size, "amount", "score")
    ours, theirs = (partial(f, *columns) for f in (getattr(wmd, name), OF_VALUES[name]))
    race(title(name, *size), ours, theirs, against="Dask's mean")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, frame = tmp_path_factory.mktemp("parts"), pd.DataFrame(table(10**7))
    for i in range(10):
        frame[i * 10**6 : (i + 1) * 10**6].to_parquet(folder / f"{i}.parquet")
    return dd.read_parquet(folder)


def test_values_of_files(race, files):
    name, columns = "mean_squared_error", (files.amount, files.score)
    ours, theirs = (partial(f, *columns) for f in (getattr(wmd, name), OF_VALUES[name]))
    race(title(name, 10**7, 10, "Parquet"), ours, theirs, against="Dask's mean")


def test_reading_alone(race, files):
    """The floor of any call on a data frame: Dask plans it and reads the columns."""
    columns = files[["amount", "score"]]
    race(
        title("mean_squared_error", 10**7, 10, "Parquet, against no work"),
        lambda: wmd.mean_squared_error(files.amount, files.score),
        lambda: columns.map_partitions(len, meta=(None, int)).compute(),
        against="Dask's reading",
        target=1 / 1.2,
        agree=lambda *_: None,
    )


def from_sums(name, truth, said, **options):
    """Dask counts; the formula then costs microseconds, on four weighted rows."""
    tp, true, flagged = dask.compute((truth & said).sum(), truth.sum(), said.sum())
    cells = np.array([len(truth) - true - flagged + tp, flagged - tp, true - tp, tp])
    return getattr(wm, name)([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=cells, **options)


OF_ROWS = {
    "accuracy_score": lambda truth, said: (truth == said).mean().compute(),
    "error_rate": lambda truth, said: (truth != said).mean().compute(),
}
OF_CELLS = {
    "confusion_matrix": {},
    "balanced_accuracy_score": {},
    "matthews_corrcoef": {},
    "cohen_kappa_score": {},
    "cost_sensitive_error": {"cost_matrix": [[0, 1], [5, 0]]},
    "precision_score": {},
    "recall_score": {},
    "f1_score": {},
    "fbeta_score": {"beta": 2},
    "precision_recall_fscore_support": {},
}


@pytest.mark.parametrize("size", [SMALL, LARGE])
@pytest.mark.parametrize("name", [*OF_ROWS, *OF_CELLS])
def test_labels(race, name, size):
    columns, options = arrays(*size, "label", "flag"), OF_CELLS.get(name, {})
    functions = getattr(wmd, name), OF_ROWS.get(name, partial(from_sums, name))
    ours, theirs = (partial(function, *columns, **options) for function in functions)
    race(title(name, *size), ours, theirs, against="Dask's sums")


def test_whole_numbers_as_labels(race):
    columns = [table(LARGE[0])[name].astype(np.int64) for name in ("label", "flag")]
    truth, said = (da.from_array(own, LARGE[0] // LARGE[1], name=False) for own in columns)
    ours = partial(wmd.accuracy_score, truth, said)
    theirs = partial(OF_ROWS["accuracy_score"], truth, said)
    race(title("accuracy_score", *LARGE, "int64 arrays"), ours, theirs, against="Dask's mean")


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_threshold_sweep(race, size):
    label, score = arrays(*size, "label", "score")

    def ours():
        found = wmd.threshold_sweep(label, score, thresholds=THRESHOLDS)
        return found.fp, found.tp

    def theirs():
        even, capped = {"bins": 1000, "range": (-3, 4 + 7 / 999)}, score.clip(None, 4)  # no search
        every, tp = dask.compute(*(da.histogram(s, **even)[0] for s in (capped, capped[label])))
        return [counts[::-1].cumsum()[::-1] for counts in (every - tp, tp)]

    race(title("threshold_sweep", *size), ours, theirs, against="Dask's histogram", rounds=3)


def by_sorting(name, frame):
    """The shortest forms, which are right only because no scores tie."""
    hit = frame.sort_values("score", ascending=False)["label"].astype("int64")
    miss, tp = 1 - hit, hit.cumsum()
    if name == "average_precision_score":
        return np.divide(*dask.compute((hit * tp / (tp + miss.cumsum())).sum(), hit.sum()))
    if name == "break_even_point":
        top = frame["label"].sum().compute()
        return hit[tp + miss.cumsum() <= top].sum().compute() / top
    sums = [(miss * tp).sum(), hit.sum(), miss.sum()]
    if name != "confidence_interval":
        pairs, m, n = dask.compute(*sums)
        return 1 - pairs / m / n if name == "rank_loss" else pairs / m / n
    squares = (miss * (1.0 * tp) ** 2).sum(), (hit * (1.0 * miss.cumsum()) ** 2).sum()
    pairs, m, n, of_misses, of_hits = dask.compute(*sums, *squares)
    auc = pairs / m / n
    variance = (of_misses / m**2 / n - auc**2) / (n - 1)
    variance += (of_hits / n**2 / m - (1 - auc) ** 2) / (m - 1)
    return auc - NormalDist().inv_cdf(0.975) * variance**0.5


OF_SCORES = {
    name: getattr(wmd, name)
    for name in ("roc_auc_score", "average_precision_score", "rank_loss", "break_even_point")
} | {"confidence_interval": lambda *c: wmd.confidence_interval("roc_auc", *c, method="delong").low}


@pytest.mark.parametrize("size", [SMALL, RANKED])
@pytest.mark.parametrize("name", OF_SCORES)
def test_scores(race, name, size):
    rows = pd.DataFrame(table(size[0]), columns=["label", "score"])
    frame = dd.from_pandas(rows, npartitions=size[1])
    assert frame.known_divisions  # which Dask finds once, for both sides
    race(
        title(name, *size, "a frame"),
        lambda: OF_SCORES[name](frame.label, frame.score),
        lambda: by_sorting(name, frame),
        against="Dask's sort",
        rounds=3 if size == SMALL else 1,
    )
