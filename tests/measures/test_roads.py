"""What is particular to groups, streams and users' measures, beyond giving one value."""

import pickle
from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from scipy.special import softmax
from sklearn import metrics as sk

import watermelon as wm
import watermelon.distributed as wmd
from watermelon.measures.registry import as_measure

R = np.random.default_rng(0)
close = partial(np.testing.assert_allclose, rtol=1e-11)


class TestNewMeasures:
    y = R.integers(6, size=500)
    table = softmax(np.eye(6)[y] + R.normal(size=(500, 6)), axis=1)
    w = R.random(500)

    def test_mape(self):
        truth, predicted = R.normal(size=(2, 50, 3)).round(1)
        options = {"sample_weight": self.w[:50], "multioutput": "raw_values"}
        close(
            wm.mean_absolute_percentage_error(truth, predicted, **options),
            sk.mean_absolute_percentage_error(truth, predicted, **options),
        )

    @pytest.mark.kernel
    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    @pytest.mark.parametrize("k", [1, 2, 5])
    def test_top_k_with_ties(self, k, dtype):
        given = self.y, self.table.round(1).astype(dtype)
        options = {"k": k, "sample_weight": self.w}
        close(
            wm.top_k_accuracy_score(*given, **options), sk.top_k_accuracy_score(*given, **options)
        )

    @pytest.mark.parametrize("sign", [1, -1])
    def test_ks(self, sign):
        positive, scores = self.y == 0, sign * self.table[:, 0].round(2)
        expected = stats.ks_2samp(scores[positive], scores[~positive]).statistic
        close(wm.ks_statistic(positive, scores), expected)

    def test_ece(self):
        top, right = self.table.max(1), self.table.argmax(1) == self.y
        bins = np.ceil(10 * top)
        expected = sum(abs((top - right)[bins == b].sum()) for b in set(bins)) / len(top)
        close(wm.expected_calibration_error(self.y, self.table), expected)
        close(wm.expected_calibration_error(right, top), expected)


class TestGroups:
    @pytest.mark.parametrize(
        "names",
        [[30, -2, 7], ["b", "a", "c"], [0.5, 0.25, 1], [10**15, 3, 10**18], [True, False, True]],
    )
    @pytest.mark.parametrize("column", [np.array, list, pl.Series, pd.Series])
    def test_any_names_come_sorted(self, names, column):
        groups = np.array(names)[R.integers(3, size=60)]
        truth, predicted = R.normal(size=(2, 60))
        result = wm.by_group("mae", truth, predicted, column(groups.tolist()))
        expected = pd.Series(abs(truth - predicted)).groupby(groups).agg(["mean", "size"])
        assert result.groups.tolist() == expected.index.tolist()
        close(result.to_frame()[["value", "n_rows"]], expected)
        close(result.mean(weighted=True), wm.mean_absolute_error(truth, predicted))

    def test_the_mean_leaves_out_undefined_groups_with_one_warning(self):
        result = wm.by_group("auc", [0, 1, 1, 1, 0, 0], [1, 2, 3, 4, 5, 6], list("aabbcc"))
        with pytest.warns(wm.UndefinedMeasureWarning, match="in 2 of 3 groups") as caught:
            assert result.mean() == 1
        assert len(caught) == 1
        assert [line.split() for line in repr(result).splitlines()] == [
            ["group", "roc_auc", "rows"],
            ["a", "1", "2"],
            ["b", "nan", "2"],
            ["c", "nan", "2"],
        ]

    @pytest.mark.kernel
    @pytest.mark.parametrize("metric", ["auc", "ks", "pr_auc", "r2", "f1", "ece"])
    def test_many_rows(self, metric):
        n = 300_000
        groups, y = R.geometric(0.01, n) % 300, R.random(n) < 0.4
        output = R.random(n).round(3) if metric != "f1" else R.random(n) < 0.5
        result = wm.by_group(metric, y, output, groups)
        for group in (0, 1, 150, 299):
            total = wm.Accumulator(metric)
            total.update(y[groups == group], output[groups == group])
            close(result.values[group], total.compute()[metric])

    @pytest.mark.parametrize("n_groups", [5, 2000])
    def test_many_classes(self, n_groups):
        y, groups = R.integers(1000, size=6000) + 1, np.arange(6000) % n_groups
        predicted, w = np.where(R.random(6000) < 0.6, y, y[::-1]), R.random(6000)
        values = wm.by_group("f1_macro", y, predicted, groups, sample_weight=w).values
        for group in (0, n_groups - 1):
            own = groups == group
            close(
                values[group],
                sk.f1_score(y[own], predicted[own], average="macro", sample_weight=w[own]),
            )

    @pytest.mark.parametrize("table", [np.array, sparse.csr_array])
    @pytest.mark.parametrize("average", ["macro", "micro", "samples"])
    def test_multilabel(self, table, average):
        (y, predicted), groups = R.random((2, 40, 5)) < 0.5, np.arange(40) % 2
        f1 = partial(sk.f1_score, average=average, zero_division=0)
        close(
            wm.by_group(f1, table(y), table(predicted), groups).values[1],
            f1(y[1::2], predicted[1::2]),
        )

    def test_r2_in_groups_far_apart(self):
        groups, (truth, noise) = np.arange(100) % 2, R.normal(size=(2, 100))
        truth += 1e9 * groups
        close(
            wm.by_group("r2", truth, truth + noise, groups).values[1],
            sk.r2_score(truth[1::2], (truth + noise)[1::2]),
        )

    @pytest.mark.parametrize("names", [["low", "mid", "rare", "high"], [3, 1, 2, 0]])
    def test_ordered_categories_keep_their_order(self, names):
        groups = pd.Categorical([names[i] for i in (3, 0, 1, 1)], names, ordered=True)
        result = wm.by_group("mean", None, [5, 1, 2, 4], groups)
        assert result.groups.tolist() == [names[0], names[1], names[3]]
        assert result.values.tolist() == [1, 3, 5]

    def test_days_are_shown_without_a_time(self):
        result = wm.by_group("mean", None, [1], np.array(["2020-01-02"], "M8[ns]"))
        assert repr(result).split()[3] == "2020-01-02"

    def test_refusals(self):
        with pytest.raises(wm.InputError, match="groups has 1 rows"):
            wm.by_group("mse", [1, 2], [1, 2], [0])
        with pytest.raises(wm.InputError, match="groups is missing at position 1"):
            wm.by_group("mse", [1, 2], [1, 2], ["a", None])
        with pytest.raises(wm.InputError, match="one number"):
            wm.by_group(partial(wm.f1_score, average=None), [0, 1], [0, 1], [0, 0])


class TestAccumulator:
    @pytest.mark.parametrize("axis", [1, -1])
    def test_images(self, axis):
        y, scores = R.integers(3, size=(4, 5, 6)), R.random((4, 5, 6, 3))
        total, w = wm.Accumulator(["f1_macro", "top_2_accuracy"]), R.random(4)
        total.update(y, np.moveaxis(scores, -1, axis), w)
        rows, table, w = y.ravel(), scores.reshape(-1, 3), w.repeat(30)
        expected = {
            "f1_macro": sk.f1_score(rows, table.argmax(1), average="macro", sample_weight=w),
            "top_2_accuracy": sk.top_k_accuracy_score(rows, table, sample_weight=w),
        }
        assert total.compute() == pytest.approx(expected)

    def test_masks(self):
        y, total = R.random((2, 1, 4, 4)) < 0.5, wm.Accumulator("recall")
        total.update(y, np.ones_like(y))
        assert total.compute() == {"recall": 1}

    def test_an_unclear_axis_of_classes_is_refused(self):
        with pytest.raises(wm.InputError, match="second or the last"):
            wm.Accumulator("accuracy").update(np.zeros((2, 3), int), np.zeros((2, 3, 3)))

    def test_memory_stays_small(self):
        total = wm.Accumulator(["auc", "brier", "ece"])
        y, p = R.random((100, 2000)) < 0.3, R.random((100, 2000)).round(2)
        for batch in zip(y, p, strict=True):
            total.update(*batch)
        assert len(pickle.dumps(total)) < 200_000
        close(total.compute()["auc"], sk.roc_auc_score(y.ravel(), p.ravel()))

    def test_small_batches_of_whole_numbers(self):
        y, predicted = R.integers(5, size=(2, 300, 256))
        totals = [wm.Accumulator("mcc") for _ in range(3)]
        for i, batch in enumerate(zip(y, predicted, strict=True)):
            totals[i // 280].update(*batch)
        close(sum(totals).compute()["mcc"], sk.matthews_corrcoef(y.ravel(), predicted.ravel()))

    def test_a_bad_batch_changes_nothing(self):
        total = wm.Accumulator(["auc", "brier"])
        total.update([0, 1], [0.5, 1.0])
        total.update([], [])
        for batch in ([0, 1], [0.1, 2]), ([0, 1], [0.1, np.nan]), ([2], [0.5]), ([0], [0.1, 0.2]):
            with pytest.raises(wm.InputError):
                total.update(*batch)
        assert total.compute() == {"auc": 1, "brier": 0.125}
        total.reset()
        with pytest.raises(wm.InputError, match="no rows"):
            total.compute()

    def test_the_positive_class_is_never_guessed(self):
        total = wm.Accumulator("auc")
        total.update([1], [0.3])
        total.update([2], [0.6])
        with pytest.raises(wm.InputError, match="pos_label"):
            total.compute()

    def test_columns_are_not_guessed_either(self):
        guessing, told = wm.Accumulator("log_loss"), wm.Accumulator("log_loss", labels=[-1, 0, 1])
        for total in guessing, told:
            total.update([0, 1], [[0.25, 0.5, 0.25], [0.25, 0.25, 0.5]])
        close(told.compute()["log_loss"], np.log(2))
        with pytest.raises(wm.InputError, match=r"label 2.*labels=range\(3\)"):
            guessing.compute()

    def test_padding_is_not_taken_for_the_class_that_a_batch_lacks(self):
        with pytest.raises(wm.InputError, match=r"has -100.*padding"):
            wm.Accumulator("accuracy").update([-100, 0, 1], np.eye(3)[[2, 0, 1]])

    def test_a_single_number_is_one_row(self):
        total = wm.Accumulator("mean")
        total.update(None, np.array(2.0), 30)
        total.update(None, 6.0, 10)
        assert total.compute() == {"mean": 3}

    def test_tensors_that_are_empty_or_of_16_bits(self):
        torch = pytest.importorskip("torch")
        y, logits = torch.arange(50) % 5, torch.tensor(R.normal(size=(50, 5)), requires_grad=True)
        table, total = logits.softmax(1).bfloat16(), wm.Accumulator("log_loss")
        total.update(y[:0], table[:0])
        total.update(y, table)
        close(total.compute()["log_loss"], wm.log_loss(y, table))
        with pytest.warns(UserWarning, match="sum to one"):
            total.update(y, table / 2)

    def test_only_the_same_measures_add(self):
        with pytest.raises(wm.InputError, match="cannot add"):
            wm.Accumulator("mse") + wm.Accumulator("mae")
        with pytest.raises(wm.InputError, match="other labels"):
            wm.Accumulator("ece", labels=[0, 1]) + wm.Accumulator("ece", labels=[1, 0])

    @pytest.mark.parametrize("first", [(["a"], ["a"]), (np.arange(3), np.eye(3))])
    def test_whole_numbers_that_do_not_fit_are_refused_at_once(self, first):
        total = wm.Accumulator("accuracy")
        total.update(*first)
        with pytest.raises(wm.InputError, match=r"mix kinds|same columns"):
            total.update(np.arange(3), np.arange(3))


class TestOwnMeasures:
    def test_a_loss_must_give_a_number_for_each_row(self):
        with pytest.raises(wm.InputError, match="one number for each row"):
            wm.Measure.mean_of(sk.mean_squared_error)([1, 2], [1, 2])

    def test_a_comparison_hides_no_nan(self):
        with pytest.raises(wm.InputError, match="y_pred is NaN or missing at position 1"):
            wm.Measure.mean_of(np.greater)([1, 2], [1, np.nan])

    def test_a_loss_of_tables(self):
        y, table = R.integers(3, size=200_000), R.random((200_000, 3))
        given = wm.Measure.mean_of(lambda y, p: p[np.arange(len(y)), y], takes="probabilities")
        close(given(y, table), table[np.arange(len(y)), y].mean())

    def test_a_function_may_fail_in_some_groups_but_not_in_all(self):
        measure = wm.Measure(lambda y, p: int(p.sum()) / int(y.sum()), takes="values")
        close(wm.by_group(measure, [0, 2], [1, 1], [0, 1]).values, [np.nan, 0.5])
        with pytest.raises(ZeroDivisionError):
            wm.by_group(measure, [0, 0], [1, 1], [0, 1])

    def test_a_loss_neither_overflows_nor_changes_the_input(self):
        dark, light = np.uint8([1, 2]), np.uint8([2, 4])
        assert wm.Measure.mean_of(lambda y, p: abs(y - p))(dark, light) == 1.5
        output = np.ones(2)
        with pytest.raises(ValueError, match="read-only"):
            wm.Measure.mean_of(lambda y, p: np.subtract(p, y, out=p))(output, output)

    @pytest.mark.parametrize(
        "measure",
        [
            wm.Measure.mean_of(np.equal, takes="labels"),
            wm.Measure(lambda y, p: np.mean(y == p), takes="labels"),
        ],
    )
    def test_a_measure_of_labels_takes_the_likeliest_class(self, measure):
        y, table, total = np.arange(3), np.eye(3)[[0, 1, 1]], wm.Accumulator({"it": measure})
        total.update(y, table)
        on_dask = wmd.compute({"it": measure}, da.from_array(y, 2), da.from_array(table, (2, 3)))
        assert total.compute() == on_dask == {"it": 2 / 3}

    @pytest.mark.parametrize("takes", ["labels", "probabilities"])
    @pytest.mark.parametrize("is_mean", [True, False])
    @pytest.mark.parametrize("classes", [["fraud", "ok"], [0, 1], [1, 2]])
    def test_a_report_gives_it_the_labels_themselves(self, takes, is_mean, classes):
        def missed(y, output):
            return (y == classes[0]) * (output != classes[0] if takes == "labels" else 1 - output)

        def mean_missed(y, output):
            return missed(y, output).mean()

        make, function = (wm.Measure.mean_of, missed) if is_mean else (wm.Measure, mean_missed)
        y, predicted = R.choice(classes, (2, 40))
        output, role = (predicted, "predictions") if takes == "labels" else (R.random(40), "scores")
        options = {"metrics": make(function, takes=takes), "pos_label": classes[0], role: "p"}
        result = wm.evaluate({"y": y, "p": output}, label="y", n_resamples=20, **options)
        close(result.to_frame().estimate, mean_missed(y, output))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("accuracy", 3 / 7),
        ("recall", 1 / 3),
        ("precision", 1 / 2),
        ("specificity", 2 / 4),
        ("npv", 2 / 3),
        ("recall_macro", (1 / 3 + 2 / 4) / 2),
        ("balanced_accuracy", (1 / 3 + 2 / 4) / 2),
    ],
)
def test_an_answer_that_names_no_class_is_wrong_but_no_class(name, expected):
    truth = ["yes", "yes", "yes", "no", "no", "no", "no"]
    answers = ["yes", "no", "?", "no", "no", "yes", "?"]
    measure = as_measure(name).with_classes("yes").among(["no", "yes"])
    assert measure(truth, answers) == pytest.approx(expected)


def test_your_own_measure_gets_frames_paired_by_name():
    truth = pd.DataFrame(R.normal(size=(30, 2)), columns=["a", "b"])
    output = truth.add([1, 2])[["b", "a"]]
    each = wm.Measure.mean_of(lambda y, p: abs(y - p).sum(1))
    for measure in each, lambda y, p: abs(y - p).sum(1).mean():
        close(wm.by_group(measure, truth, output, np.arange(30) % 2).values, 3)


@pytest.mark.parametrize("name", ["r2", "f1_macro"])
def test_a_stream_refuses_columns_that_change_their_order(name):
    table = pd.DataFrame({"a": [0, 1, 1], "b": [1, 0, 1]})
    total = wm.Accumulator(name)
    total.update(table, table)
    with pytest.raises(wm.InputError, match="were 'a', 'b', and now are 'b', 'a'"):
        total.update(table[["b", "a"]], table[["b", "a"]])
    total.update(table, table[["b", "a"]])
    assert total.compute() == {name: 1}


def test_a_row_of_weight_zero_may_have_no_loss():
    y, p = R.integers(3, size=60), R.random(60)
    relative, mask = wm.Measure.mean_of(lambda y, p: p / y), y > 0
    kept = wm.confidence_interval(relative, np.maximum(y, 1), p, sample_weight=mask)
    masked = wm.confidence_interval(relative, y, p, sample_weight=mask)
    close(relative(y, p, sample_weight=mask), np.mean(p[mask] / y[mask]))
    close([masked.estimate, masked.low, masked.high], [kept.estimate, kept.low, kept.high])
    assert wm.hinge_loss([0, 1], [np.inf, 0.5], sample_weight=[0, 1]) == 0.5
    with pytest.raises(wm.InputError, match="NaN"):
        relative(y, np.where(mask, p, np.nan), sample_weight=mask)


@pytest.mark.parametrize("shape", [(2, 4, 5), (2, 1, 4, 5)])
def test_a_running_mean_of_pixels(shape):
    losses, total = R.random(shape), wm.Accumulator("mean")
    total.update(None, losses, [1, 3])
    close(total.compute()["mean"], (losses[0].mean() + 3 * losses[1].mean()) / 4)


def test_weights_that_belong_to_other_rows_are_refused():
    tokens, column = R.integers(2, size=(8, 4)), pd.Series([0, 1, 1])
    with pytest.raises(wm.InputError, match=r"sample_weight has the shape \(4, 8\)"):
        wm.Accumulator("accuracy").update(tokens, R.random((8, 4, 2)), np.ones((4, 8)))
    with pytest.raises(wm.InputError, match="different indexes"):
        wm.by_group("accuracy", [0, 1, 1], [0, 1, 0], column, sample_weight=column[::-1])
