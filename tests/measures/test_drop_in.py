"""`watermelon.metrics` in the place of `sklearn.metrics`."""

import pickle
import warnings
from functools import partial

import numpy as np
import pytest
import sklearn.metrics as sk
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import watermelon as wm
from watermelon import metrics

R = np.random.default_rng(0)
CLASSES, LABELS, TWO = (
    R.integers(4, size=(2, 80)),
    R.integers(2, size=(2, 80, 3)),
    R.integers(2, size=(2, 80)),
)
AMOUNTS, W = R.gamma(2, size=(2, 80, 2)).round(1) + 0.5, R.integers(4, size=80)
TABLE = R.dirichlet([1] * 3, 80)
since_1_7 = partial(pytest.param, marks=pytest.mark.sklearn("1.7"))
CALLS = [
    *(("jaccard_score", CLASSES, {"average": a}) for a in (None, "micro", "macro", "weighted")),
    ("jaccard_score", LABELS, {"average": "samples", "zero_division": 1}),
    *((name, data, {}) for name in ("hamming_loss", "zero_one_loss") for data in (CLASSES, LABELS)),
    ("zero_one_loss", CLASSES, {"normalize": False}),
    ("class_likelihood_ratios", TWO, {}),
    ("class_likelihood_ratios", TWO, {"labels": [1, 0]}),
    ("confusion_matrix", CLASSES, {}),
    ("hinge_loss", (TWO[0], R.normal(size=80)), {}),
    ("hinge_loss", (CLASSES[0], R.normal(size=(80, 4))), {}),
    *(
        since_1_7("det_curve", (TWO[0], AMOUNTS[0, :, 0]), {"drop_intermediate": drops})
        for drops in (False, True)
    ),
    ("log_loss", (LABELS[0], TABLE), {}),
    since_1_7("brier_score_loss", (LABELS[0], TABLE), {}),
    *(
        (name, AMOUNTS, {"multioutput": way})
        for name in (
            "explained_variance_score",
            "median_absolute_error",
            "mean_squared_log_error",
            "root_mean_squared_log_error",
        )
        for way in ("raw_values", [1, 3])
    ),
    *(("mean_pinball_loss", AMOUNTS, {"alpha": alpha}) for alpha in (0, 0.3, 1)),
    ("mean_absolute_percentage_error", AMOUNTS - 1, {}),
    *(("mean_tweedie_deviance", AMOUNTS[..., 0], {"power": p}) for p in (-1, 0, 1.5, 3)),
    *((f"mean_{name}_deviance", AMOUNTS[..., 0], {}) for name in ("poisson", "gamma")),
]


@pytest.mark.kernel
@pytest.mark.parametrize(("name", "data", "options"), CALLS)
def test_the_numbers_and_types(name, data, options):
    for w in (None, W, W / 3):
        ours, theirs = (
            getattr(module, name)(*data, sample_weight=w, **options) for module in (metrics, sk)
        )
        assert isinstance(ours, float if np.isscalar(theirs) else type(theirs))
        np.testing.assert_allclose(ours, theirs, rtol=1e-11)


def test_calls_with_no_weights():
    assert wm.max_error(*AMOUNTS[..., 0]) == sk.max_error(*AMOUNTS[..., 0])
    assert wm.auc([3, 1, 0], [1, 2, 4]) == sk.auc([3, 1, 0], [1, 2, 4])
    assert metrics.log_loss(y_true=[0, 1], y_pred=[0.5, 0.5]) == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("function", "y_true", "y_pred", "message"),
    [
        (wm.mean_squared_log_error, [1, -1], [1, 1], "y_true must be above -1.* position 1"),
        (wm.mean_poisson_deviance, [0, 1], [0, 1], "y_pred must be above 0.* position 0"),
        (wm.mean_poisson_deviance, [-1, 1], [1, 1], "y_true must be at least 0"),
        (wm.mean_gamma_deviance, [1, np.nan], [1, 1], "y_true is NaN"),
        (wm.mean_absolute_percentage_error, [1, np.inf], [1, 1], "y_true is infinite"),
        (wm.median_absolute_error, [1, 2, 3], [1, 2, np.nan], "y_pred is NaN"),
        (wm.top_k_accuracy_score, [0, 2], [[1, 2, 3], [np.nan, 1, 2]], r"NaN.*\(1, 0\)"),
        (wm.ndcg_score, [[1, -1]], [[1, 2]], "negative relevance"),
    ],
)
def test_refusals(function, y_true, y_pred, message):
    with pytest.raises(wm.InputError, match=message):
        function(y_true, y_pred)


@pytest.mark.parametrize("data", [CLASSES, LABELS, np.array(["a", "longer than its heading"])[TWO]])
@pytest.mark.parametrize(
    "options", [{}, {"digits": 4, "sample_weight": W}, {"labels": slice(1, 3)}]
)
def test_the_report(data, options):
    options = options | {"zero_division": 0}
    if "labels" in options:
        options["labels"] = np.unique(data)[1:3] if data.ndim == 2 else [2, 0]
    assert wm.classification_report(*data, **options) == sk.classification_report(*data, **options)
    ours, theirs = (
        module.classification_report(*data, output_dict=True, **options) for module in (wm, sk)
    )
    assert list(ours) == list(theirs)
    assert all(ours[row] == pytest.approx(theirs[row]) for row in theirs)


def test_the_class_table():
    table, (tn, fp, fn, tp) = (
        wm.class_table(*CLASSES),
        sk.multilabel_confusion_matrix(*CLASSES).reshape(-1, 4).T,
    )
    for name, (hits, misses) in {
        "precision": (tp, fp),
        "recall": (tp, fn),
        "specificity": (tn, fp),
        "npv": (tn, fn),
    }.items():
        rows = (np.repeat([1, 0], counts) for counts in zip(hits, misses, strict=True))
        each = (wm.confidence_interval("accuracy", own * 0 + 1, own) for own in rows)
        bounds = np.transpose([(interval.low, interval.high) for interval in each])
        np.testing.assert_allclose(table[name], [hits / (hits + misses), *bounds])
    np.testing.assert_allclose(table.to_frame()["f1"], sk.f1_score(*CLASSES, average=None))
    np.testing.assert_allclose(wm.class_table(*CLASSES, sample_weight=0 * W + 5)["f1"], table["f1"])


def test_every_name_is_there():
    from watermelon.metrics.pairwise import cosine_similarity

    assert cosine_similarity is sk.pairwise.cosine_similarity
    assert metrics.__all__ == sk.__all__
    assert all(hasattr(metrics, name) for name in sk.__all__)
    assert metrics.silhouette_score is sk.silhouette_score
    assert pickle.loads(pickle.dumps(metrics.roc_curve)) is metrics.roc_curve
    with pytest.raises(ImportError):
        from watermelon.metrics import nothing  # noqa: F401


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "theirs"), [("log_loss", "neg_log_loss"), ("roc_auc_score", "roc_auc_ovr")]
)
def test_scorers_on_text_labels(n_classes, name, theirs):
    y = np.array(["ham", "spam", "eggs"])[CLASSES[0] % n_classes]
    X = np.column_stack([AMOUNTS[0], y == "spam"]) + R.normal(size=(80, 3))
    options = {"greater_is_better": False} if name == "log_loss" else {"multi_class": "ovr"}
    scorer = metrics.make_scorer(getattr(metrics, name), response_method="predict_proba", **options)
    scorings = pickle.loads(pickle.dumps(scorer)), theirs
    np.testing.assert_allclose(
        *(
            cross_val_score(LogisticRegression(), X, y, cv=2, scoring=s, error_score="raise")
            for s in scorings
        )
    )


def test_a_scorer_of_average_precision():
    X, y = R.normal(size=(20, 2)), np.arange(20) % 2 + 1
    scorer = metrics.make_scorer(metrics.average_precision_score, response_method="predict_proba")
    with pytest.raises(wm.InputError, match="pos_label"):
        scorer(LogisticRegression().fit(X, y), X, y)
    model = LogisticRegression().fit(X, y := np.where(y == 1, "ham", "spam"))
    expected = sk.average_precision_score(y, model.predict_proba(X)[:, 1], pos_label="spam")
    assert scorer(model, X, y) == pytest.approx(expected)


def test_a_scorer_of_your_own_measure():
    X, y = R.normal(size=(20, 2)), np.arange(20) % 2
    model, scorer = (
        LogisticRegression().fit(X, y),
        metrics.make_scorer(wm.Measure.mean_of(np.equal)),
    )
    assert scorer(model, X, y) == model.score(X, y)
    assert "equal" in repr(scorer)


@pytest.mark.parametrize(("classes", "labels"), [("ab", None), ([0, 1], [2, 0])])
def test_likelihood_ratios_need_both_classes_named(classes, labels):
    with pytest.raises(wm.InputError, match="by labels="):
        metrics.class_likelihood_ratios(list(classes), list(classes), labels=labels)


def test_a_filter_on_their_warning_catches_ours():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        assert wm.precision_score([0, 1], [0, 0]) == 0


def test_scikit_learns_warnings_about_labels():
    with pytest.warns(UserWarning, match="y_pred has classes that y_true does not"):
        assert metrics.balanced_accuracy_score([0, 0, 1], [0, 2, 1]) == 0.75
    assert metrics.balanced_accuracy_score([0, 2, 1], [0, 0, 1]) == pytest.approx(2 / 3)
    with pytest.warns(UserWarning, match="only one label"):
        assert metrics.confusion_matrix(["a"], ["a"]).tolist() == [[1]]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("order", [1, -1])
def test_a_scorer_takes_the_columns_in_the_estimators_order(n_classes, order):
    y = np.array(["eggs", "ham", "spam"])[CLASSES[0] % n_classes]
    model = LogisticRegression().fit(X := AMOUNTS[0], y)
    options = {"response_method": "predict_proba", "labels": model.classes_[::order]}
    scorer = metrics.make_scorer(metrics.log_loss, **options)
    assert scorer(model, X, y) == pytest.approx(sk.log_loss(y, model.predict_proba(X)))


def test_a_scorer_sees_into_a_partial():
    model = LogisticRegression().fit(X := AMOUNTS[0], y := np.array(["ham", "spam"])[TWO[0]])
    ham, spam = model.predict_proba(X).T
    for name, options, expected in [
        ("roc_auc_score", {"max_fpr": 0.5}, sk.roc_auc_score(y, spam, max_fpr=0.5)),
        ("brier_score_loss", {"pos_label": "ham"}, np.mean((ham - (y == "ham")) ** 2)),
    ]:
        function = partial(getattr(metrics, name), **options)
        scorer = metrics.make_scorer(function, response_method="predict_proba")
        assert scorer(model, X, y) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["log_loss", "brier_score_loss", "hinge_loss"])
def test_labels_that_scikit_learn_would_sort_are_pointed_out(name):
    y, function = CLASSES[0] % 3, getattr(metrics, name)
    with pytest.warns(UserWarning, match="scikit-learn would sort"):
        value = function(y, TABLE[:, ::-1], labels=[2, 1, 0])
    assert value == pytest.approx(function(y, TABLE, labels=[0, 1, 2]))
