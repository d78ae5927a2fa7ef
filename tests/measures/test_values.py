from itertools import product

import numpy as np
import pytest
import sklearn.metrics as sk
from hypothesis import given
from hypothesis import strategies as st

import watermelon as wm
from literal import close

REGRESSION = ["mean_squared_error", "root_mean_squared_error", "mean_absolute_error", "r2_score"]
FORECASTS = ["brier_score_loss", "log_loss"]
OF_CLASSES = [pytest.param("brier_score_loss", marks=pytest.mark.sklearn("1.7")), "log_loss"]


@pytest.mark.parametrize("name", REGRESSION)
@given(
    seed=st.integers(0, 999),
    multioutput=st.sampled_from(["raw_values", "uniform_average", [1, 2, 3]]),
)
def test_regression_against_scikit_learn(name, seed, multioutput):
    r = np.random.default_rng(seed)
    n = 70_001 if seed % 40 == 0 else 30
    y, p = r.normal(size=(2, n, 3) if seed % 3 or multioutput == [1, 2, 3] else (2, n))
    options = {"sample_weight": r.random(n) if seed % 2 else None, "multioutput": multioutput}
    close(getattr(wm, name)(y, p, **options), getattr(sk, name)(y, p, **options))


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("dtype", "n"),
    [*product(["?", "i1", "i8", "f2", "f4", "f8", ">f8"], [5, 2_081]), ("f4", 1_050_001)],
)
def test_errors_of_any_type_and_layout_against_exact_sums(dtype, n):
    r = np.random.default_rng(n)
    y, p = (r.normal(size=(2, n, 2)) * 3).round().astype(dtype)
    w = r.integers(1, 4, n)
    errors = p.astype(int) - y.astype(int)
    for measure, losses in (
        (wm.mean_squared_error, errors**2),
        (wm.mean_absolute_error, abs(errors)),
    ):
        exact = (w @ losses / w.sum()).tolist()
        assert measure(y, p, sample_weight=w, multioutput="raw_values").tolist() == exact
        assert measure(y[::-1, 0], p[::-1, 0], sample_weight=w[::-1]) == exact[0]
        assert measure(y[:, 1].copy(), p.T.copy(), axis=1)[1] == losses[:, 1].sum() / n


@pytest.mark.kernel
def test_sums_of_errors_are_the_same_bits_everywhere():
    y, p, w = np.random.default_rng(0).random((3, 1_100_000))
    w = np.ceil(9 * w)  # whole, as NumPy adds up the weights in an order of its own
    found = [getattr(wm, name)(y, p, sample_weight=w) for name in REGRESSION]
    assert [value.hex() for value in found] == [
        "0x1.556d7173a5d1fp-3",
        "0x1.a21a9a60a293cp-2",
        "0x1.55563bf4fd777p-2",
        "-0x1.ff27cacc1c84cp-1",
    ]
    close(found, [getattr(sk, name)(y, p, sample_weight=w) for name in REGRESSION])
    assert wm.mean_squared_error(y, np.stack([y, p], 1), sample_weight=w, axis=0)[1] == found[0]


def test_variance_weighted_r2():
    y, p = np.random.default_rng(0).normal(size=(2, 30, 3)) * [1, 5, 9]
    close(*(library.r2_score(y, p, multioutput="variance_weighted") for library in (wm, sk)))


def test_r2_of_constant_truth_has_no_rounding_noise():
    y = [0.1] * 3
    with pytest.warns(wm.UndefinedMeasureWarning, match="do not vary"):
        assert (wm.r2_score(y, y), wm.r2_score(y, [0.2] * 3)) == (1, 0)
    with pytest.warns(wm.UndefinedMeasureWarning, match="do not vary"):
        assert np.isnan(wm.r2_score(y, y, force_finite=False))


@pytest.mark.parametrize("first", [0, 1e5])
def test_r2_keeps_its_digits_far_from_zero_and_with_an_outlier(first):
    y, noise = np.random.default_rng(0).normal(size=(2, 300_000)) + np.array([[1e6], [0]])
    y[0] += first
    close(wm.r2_score(y, y + noise * y.std()), sk.r2_score(y, y + noise * y.std()))


def test_small_integers_do_not_wrap():
    assert wm.mean_absolute_error(np.uint8([0, 255]), np.uint8([255, 0])) == 255


@pytest.mark.parametrize("name", OF_CLASSES)
@given(seed=st.integers(0, 999), k=st.sampled_from([1, 2, 4]))
def test_probabilities_against_scikit_learn(name, seed, k):
    r = np.random.default_rng(seed)
    p = r.dirichlet(np.ones(max(k, 2)), 30)
    p[:2] = np.eye(p.shape[1])[0]
    y = np.arange(30) % p.shape[1]
    y, p = (y, p[:, 1]) if k == 1 else (np.array(list("abcd"))[y], p)
    options = {"sample_weight": r.random(30) if seed % 2 else None}
    options["normalize" if name == "log_loss" else "scale_by_half"] = seed % 3 > 0
    for given_options in ({}, options):
        close(getattr(wm, name)(y, p, **given_options), getattr(sk, name)(y, p, **given_options))


@pytest.mark.parametrize("name", REGRESSION + FORECASTS)
def test_a_batch_is_each_model_alone(name):
    r, measure = np.random.default_rng(0), getattr(wm, name)
    y, p, w = r.integers(2, size=50), r.random((50, 3)), r.random(50)
    close(measure(y, p, sample_weight=w, axis=0), [measure(y, m, sample_weight=w) for m in p.T])


@pytest.mark.parametrize("name", REGRESSION + FORECASTS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_bad_values_are_named_even_without_weight(name, bad):
    with pytest.raises(ValueError, match=r"y_(pred|proba) is .* at position 1"):
        getattr(wm, name)([0, 1, 1], [0.5, bad, 0.5], sample_weight=[1, 0, 1])


@pytest.mark.parametrize("name", OF_CLASSES)
def test_one_hot_labels(name):
    y, p = np.eye(3)[[0, 2, 0, 1]], np.random.default_rng(0).dirichlet(np.ones(3), 4)
    close(getattr(wm, name)(y, p), getattr(sk, name)(y, p))


def test_certainty_is_clipped_at_the_precision_of_its_dtype():
    assert wm.log_loss([1, 0], np.float16([0, 1])) == pytest.approx(10 * np.log(2))


@pytest.mark.parametrize("name", FORECASTS)
def test_refusals(name):
    measure = getattr(wm, name)
    with pytest.raises(ValueError, match="pos_label"):
        measure([1, 1], [0.1, 0.1], labels=[1, 2])
    with pytest.raises(ValueError, match=r"not a probability.*position 1"):
        measure([0, 1], [0.5, 1.5])
    with pytest.raises(ValueError, match="pos_label"):
        measure(["a", "b"], [0.5, 0.5])


@pytest.mark.kernel
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "mean_squared_error",
        "mean_absolute_error",
        "mean_absolute_percentage_error",
        "mean_pinball_loss",
        "mean_squared_log_error",
        "r2_score",
    ],
)
def test_errors_in_groups(name, weighted):
    r = np.random.default_rng(0)
    truth, predicted, w = r.gamma(2, size=(3, 5003))
    groups, w = r.integers(-2, 3, 5003, np.int16), w if weighted else np.ones(5003)
    expected = [
        getattr(sk, name)(truth[own], predicted[own], sample_weight=w[own])
        for own in (groups == np.arange(-2, 3)[:, None])
    ]
    result = wm.by_group(name, truth, predicted, groups, sample_weight=w if weighted else None)
    np.testing.assert_allclose(result.values, expected, rtol=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_median_error_in_groups_is_that_of_repeated_rows(weighted):
    r = np.random.default_rng(0)
    errors, groups = r.integers(9, size=600), r.integers(60, size=600)
    w = r.integers(4, size=600) if weighted else np.ones(600, int)
    expected = [np.median(errors[groups == g].repeat(w[groups == g])) for g in range(60)]
    given = "median_absolute_error", np.zeros(600), -errors, groups
    assert (
        wm.by_group(*given, sample_weight=w / 10 if weighted else None).values.tolist() == expected
    )
