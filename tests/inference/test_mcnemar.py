import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import cochrans_q, mcnemar

from watermelon import InputError, InputTypeError, LimitError
from watermelon.inference.binomial import binomial_test
from watermelon.inference.mcnemar import cochran_q_test, mcnemar_test

METHODS = ["exact", "midp", "chi2"]


def disagreeing(only_a, only_b):
    a = np.repeat([1, 0, 1, 0], [only_a, only_b, 5, 3])
    b = np.repeat([0, 1, 1, 0], [only_a, only_b, 5, 3])
    return np.ones_like(a), a, b


@pytest.mark.parametrize("n", [1, 10, 57, 10**4, 10**9])
@pytest.mark.parametrize("rate", [0, 1e-4, 0.3, 0.999, 1])
@pytest.mark.parametrize("alpha", [0.05, 1e-6])
def test_binomial_matches_scipy(n, rate, alpha):
    critical = int(stats.binom.isf(alpha, n, rate)) if 0 < rate < 1 else n * rate
    for errors in {0, n // 3, critical, min(critical + 1, n), n}:
        result = binomial_test(errors, n, rate, alpha=alpha)
        assert result.pvalue == pytest.approx(stats.binom.sf(errors - 1, n, rate), rel=1e-7)
        assert result.critical_error_rate == critical / n
        assert result.significant == (errors > critical)


def test_binomial_conclusions():
    assert binomial_test(6, 10, 0.3).critical_error_rate == 0.5
    assert "level, the true error rate is above 0.3" in binomial_test(6, 10, 0.3).conclusion
    assert "do not show that the true error rate" in binomial_test(5, 10, 0.3).conclusion


@pytest.mark.parametrize(("only_a", "only_b"), [(1, 0), (0, 7), (12, 3), (4, 5), (900, 1000)])
def test_mcnemar_matches_statsmodels(only_a, only_b):
    data, table = disagreeing(only_a, only_b), [[5, only_a], [only_b, 3]]
    for method in ("exact", "chi2"):
        ours, theirs = mcnemar_test(*data, method=method), mcnemar(table, exact=method == "exact")
        assert (ours.statistic, ours.pvalue) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert (ours.only_a, ours.only_b) == (only_a, only_b)
    assert ours.estimate == pytest.approx(data[1].mean() - data[2].mean())
    coin, fewer = stats.binom(only_a + only_b, 0.5), min(only_a, only_b)
    midp = 2 * coin.cdf(fewer) - coin.pmf(fewer)
    assert mcnemar_test(*data).pvalue == pytest.approx(midp)
    assert cochran_q_test(*data).pvalue == mcnemar_test(*data).pvalue


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("each_way", [0, 2])
def test_even_disagreement_gives_p_of_one(method, each_way):
    assert mcnemar_test(*disagreeing(each_way, each_way), method=method).pvalue == 1


def test_cochran_on_published_data(reference):
    result = cochran_q_test(*reference("mlxtend_three_models.csv").values())
    assert (result.statistic, result.pvalue) == pytest.approx((7.529, 0.023), abs=5e-4)


def test_cochran_on_identical_models():
    assert cochran_q_test([0, 1, 2], *[[0, 1, 1]] * 3).pvalue == 1


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u2", "i4", ">i8", "u8", "f2", "f4", "f8", "U3", "S1", "S3"]
)
@pytest.mark.parametrize(("k", "n"), [(3, 7), (4, 5000), (3, 200_001), (1100, 40)])
def test_cochran_matches_statsmodels(dtype, k, n):
    if n > 10**4 and dtype not in ("u8", "f8"):
        n //= 50
    y, *guesses = np.random.default_rng(n).integers(3, size=(k + 1, n)).astype(dtype)
    ours, theirs = cochran_q_test(y, *guesses), cochrans_q((y == guesses).T.astype(int))
    assert (ours.statistic, ours.pvalue) == pytest.approx((theirs.statistic, theirs.pvalue))


def test_many_right_models_do_not_overflow():
    y = np.ones(3000, np.uint8)
    assert cochran_q_test(y, *[y] * 300, 0 * y).statistic == 300 * 3000


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.Categorical, pl.Series, pa.array])
@pytest.mark.parametrize("labels", [[-1, 1, 300], ["坏瓜", "好瓜", "x"], [0.0, 1.0, 2.0**40]])
def test_labels_of_any_library(kind, labels):
    codes = np.random.default_rng(0).integers(3, size=(3, 50))
    y, a, b = ([labels[code] for code in row] for row in codes)
    assert mcnemar_test(kind(y), kind(a), kind(b)) == mcnemar_test(*codes)
    assert mcnemar_test(y, kind(a), np.array(b)[:, None]) == mcnemar_test(*codes)


def test_long_columns_of_text():
    codes = np.random.default_rng(0).integers(2, size=(3, 60_000))
    for kind in (pd.Series, pl.Series):
        y, a, b = (kind(np.array(["no", "yes"])[row]) for row in codes)
        assert mcnemar_test(y, a, b) == mcnemar_test(*codes)
        with pytest.raises(InputError, match="b has 9 rows"):
            mcnemar_test(y, a, b[:9])
        b[5] = None
        with pytest.raises(InputError, match="b is missing at position 5"):
            mcnemar_test(y, a, b)


def test_numbers_of_different_types_are_one_label():
    assert mcnemar_test([0, 1, 1], [-0.0, 1.0, 1.0], np.array([0, 1, 0], bool)).only_a == 1
    assert mcnemar_test(*np.array([[0.0, 1], [-0.0, 1], [1, 1]])).only_a == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mcnemar_test([0, 1], [0, 1], ["0", "1"]), "mix kinds"),
        (lambda: mcnemar_test([0, 1], [0, 1], [0, 1, 1]), "b has 3 rows"),
        (lambda: mcnemar_test(*np.array([[0, 1], [0, 0.7], [0, 1]])), "a must hold class labels"),
        (lambda: mcnemar_test(*np.array([[0, 1], [0, 1], [0, np.nan]])), "b is missing"),
        (lambda: mcnemar_test(*np.zeros((3, 0))), "empty"),
        (lambda: mcnemar_test(*np.zeros((3, 4, 2))), "one value per row"),
        (lambda: mcnemar_test(pd.Series([0, 1]), pd.Series([0, 1])[::-1], [0, 1]), "indexes"),
        (lambda: mcnemar_test([0], [0], [0], method="z"), "'midp'"),
        (lambda: cochran_q_test([0, 1], [[0, 1], [1, 1]]), "one argument each"),
        (lambda: binomial_test(11, 10, 0.3), "more than"),
        (lambda: binomial_test(0.2, 10, 0.3), "whole number"),
        (lambda: binomial_test(1, 10, 30), "error_rate"),
        (lambda: binomial_test(1, 10**400, 0.3), "limit"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((InputError, InputTypeError, LimitError), match=message):
        call()


@pytest.mark.kernel
def test_arrow_text_of_any_length_sliced_or_in_chunks():
    words = ["", "瓜", *("x" * n + end for n in (0, 6, 7, 8, 14, 15, 16, 40) for end in "ab")]
    rng = np.random.default_rng(0)
    y, a, b = (pd.Series(rng.choice(words, 3000), dtype="string[pyarrow]") for _ in range(3))
    y, a, b = y[5:], pd.concat([a[5:99], a[99:]]), b[5:]
    assert mcnemar_test(y, a, b) == mcnemar_test(list(y), list(a), list(b))
    empty = pd.Series(["", ""], dtype="string[pyarrow]")
    assert mcnemar_test(empty, empty, empty + "x").only_a == 2
