import dataclasses
import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from markdown_it import MarkdownIt
from scipy import stats
from statsmodels.stats.multitest import multipletests

from watermelon import InputError, InputTypeError
from watermelon.inference.ranking.posthoc import nemenyi_test, undivided_groups
from watermelon.inference.ranking.rank import rank

SCORES = np.random.default_rng(0).normal([0.7, 0.8, 0.71, 0.75], 0.02, (16, 4))
NAMES, DATASETS = ["tree", "forest", "knn", "svm"], [f"d{i}" for i in range(16)]
WIDE = {"data": DATASETS, **dict(zip(NAMES, SCORES.T.tolist(), strict=True))}
LONG = pd.DataFrame(
    {"who": name, "where": dataset, "seed": seed, "auc": SCORES[i, j] + (seed - 1) / 100}
    for i, dataset in enumerate(DATASETS)
    for j, name in enumerate(NAMES)
    for seed in range(3)
)
ROLES = {"learner": "who", "dataset": "where", "score": "auc"}
USUAL = LONG.rename(columns={"who": "Model", "where": "dataset_name"})


def ranked(table=WIDE, **options):
    return rank(table, **{"higher_is_better": True} | options)


def bars(ax):
    lines = [line for line in ax.lines if line.get_gid() == "group"]
    return [(line.get_xdata().tolist(), line.get_linestyle()) for line in lines]


def test_wilcoxon_holm_matches_scipy_and_statsmodels():
    result, (first, second) = ranked(), np.triu_indices(4, 1)
    assert result.names == ("forest", "svm", "knn", "tree")
    assert result.mean_ranks == pytest.approx(np.sort(stats.rankdata(-SCORES, axis=1).mean(0)))
    assert result.statistic == pytest.approx(stats.friedmanchisquare(*SCORES.T).statistic)
    raw = stats.wilcoxon(result.scores[:, first], result.scores[:, second]).pvalue
    assert result.pvalues[first, second] == pytest.approx(multipletests(raw, method="holm")[1])
    assert result.groups == (("knn", "tree"),)
    assert "forest is better than svm, knn and tree; svm is better than knn and" in repr(result)
    assert result.to_frame()["beats"].tolist() == [3, 2, 0, 0]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (pd.DataFrame(WIDE), {}),
        (pd.DataFrame(WIDE).convert_dtypes(), {}),
        (pd.DataFrame(WIDE).set_index("data"), {}),
        (pd.DataFrame(WIDE).iloc[:, ::-1], {"dataset": "data"}),
        (pl.DataFrame(WIDE), {}),
        (pa.table(WIDE), {}),
        (pd.DataFrame(WIDE).to_dict("records"), {}),
        (pd.DataFrame(WIDE).set_index("data").to_dict(), {}),
        (LONG, ROLES),
        (LONG.astype({"who": pd.CategoricalDtype([*NAMES, "unused"])}), ROLES),
        (pl.from_pandas(LONG), ROLES),
        (USUAL, {}),
        (USUAL.set_index(["dataset_name", "seed", "Model"]), {}),
        (LONG.pivot(index=["where", "seed"], columns="who", values="auc").loc[DATASETS], {}),
    ],
)
def test_every_form_of_table(table, options):
    result, expected = ranked(table, **options), ranked()
    assert (result.names, result.datasets) == (expected.names, tuple(DATASETS))
    assert result.scores == pytest.approx(expected.scores)
    assert result.pvalues == pytest.approx(expected.pvalues)


def test_numbered_data_sets_are_no_learner():
    table = pd.DataFrame(SCORES).assign(dataset=range(16))
    assert ranked(table).names == ranked(SCORES).names == (1, 3, 2, 0)


def test_a_learner_may_be_called_seed():
    assert "SEED" in ranked(WIDE | {"SEED": SCORES[:, 0]}).names


def test_repeated_row_numbers_are_no_repeated_runs():
    frame = pd.DataFrame(SCORES)
    assert len(ranked(pd.concat([frame, frame])).datasets) == 32


def test_published_runs(reference_path):
    runs = pd.read_csv(reference_path("ucr128_runs.csv"))
    means = runs.pivot_table("accuracy", "dataset_name", "classifier_name").round(11)
    expected = means.rank(axis=1, ascending=False).mean().sort_values()
    result = ranked(runs)
    assert result.names == tuple(expected.index)
    assert result.mean_ranks == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("posthoc", ["wilcoxon_holm", "nemenyi"])
def test_errors_rank_as_accuracies_do(posthoc):
    accuracy = SCORES.round(2)
    up = ranked(accuracy, posthoc=posthoc)
    down = ranked(1 - accuracy, posthoc=posthoc, higher_is_better=False)
    assert (up.names, up.conclusion) == (down.names, down.conclusion)
    assert up.pvalues.tolist() == down.pvalues.tolist()


def test_too_few_data_sets_for_any_result():
    result = ranked(np.tile(np.arange(5), (8, 1)))
    assert not result.better.any()
    assert "no result of the Wilcoxon test with Holm's correction could reach" in result.conclusion
    assert "at least 9" in result.conclusion
    assert ranked(np.tile(np.arange(5), (9, 1))).better.sum() == 10
    assert "no result of the Nemenyi" in ranked([[1, 2, 3]] * 2, posthoc="nemenyi").conclusion


def test_no_difference_is_not_equality():
    assert ranked(np.ones((20, 3))).conclusion.endswith("that does not make them equal.")
    assert ranked(np.ones((20, 2))).conclusion.endswith("that does not make them equal.")


def test_two_learners_need_no_omnibus_test():
    result = ranked({"a": [-1, -2, -3, *range(4, 13)], "b": [0] * 12})
    assert not result.friedman.significant
    assert "level, a is better than b (Wilcoxon" in result.conclusion


def test_the_winner_of_a_pair_is_that_of_its_own_test():
    result = ranked({"steady": [1] * 31 + [0] * 29, "bold": [0] * 31 + [9] * 29})
    assert result.names[0] == "steady"
    assert "bold is better than steady" in result.conclusion


def test_against_a_control():
    result = ranked(control="tree")
    raw = stats.wilcoxon(result.scores[:, :3], result.scores[:, 3:]).pvalue
    assert result.pvalues[3, :3] == pytest.approx(multipletests(raw, method="holm")[1])
    assert np.isnan(result.pvalues[0, 1])
    assert result.groups == (("knn", "tree"),)


def test_bonferroni_dunn_on_demsar_table_6(reference_path):
    table = pd.read_csv(reference_path("demsar_table6_ranks.csv"))
    result = rank(table, higher_is_better=False, posthoc="bonferroni_dunn", control="C4.5")
    error = np.sqrt(4 * 5 / (6 * 14))
    assert result.critical_difference == pytest.approx(stats.norm.isf(0.05 / 6) * error)
    z = (result.mean_ranks[3] - result.mean_ranks[:2]) / error
    assert result.pvalues[3, :2] == pytest.approx(6 * stats.norm.sf(z))
    assert np.argwhere(result.better).tolist() == [[0, 3]]


def test_groups_join_exactly_the_pairs_that_do_not_differ():
    for seed in range(100):
        differ = np.triu(np.random.default_rng(seed).random((7, 7)) < 0.4, 1)
        groups = undivided_groups(differ | differ.T)
        joined = {pair for group in groups for pair in itertools.combinations(group, 2)}
        assert joined == {pair for pair in itertools.combinations(range(7), 2) if not differ[pair]}


def test_no_plain_bar_crosses_a_learner_that_differs():
    better = np.array([[0, 1, 0], [0, 0, 1], [0, 0, 0]], bool)
    result = dataclasses.replace(ranked([[3, 2, 1]] * 9), better=better)
    assert bars(result.plot()) == [([1, 3], ":")]


def test_figures_of_table_2_5():
    table = {"A": [1] * 4, "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    result = rank(table, higher_is_better=False, posthoc="nemenyi")
    assert bars(result.plot()) == [([1, 2.125], "-"), ([2.125, 2.875], "-")]
    for ax in (result.plot(kind="friedman"), nemenyi_test(table, higher_is_better=False).plot()):
        spans = np.array(ax.collections[0].get_segments())[:, :, 0]
        assert spans == pytest.approx(result.mean_ranks[:, None] + [-0.8286, 0.8286], abs=1e-3)
        assert [label.get_text() for label in ax.get_yticklabels()] == ["A", "B", "C"]


def test_names_stay_text():
    names = [r"$\bad$ 5% & a_b", "[x]|*y*", "<b>#1~^{}</b>", "a--b\n`c`"]
    result = ranked(dict(zip(names, SCORES.T, strict=True)))
    for kind in ("diagram", "friedman"):
        result.plot(kind=kind).figure.canvas.draw()
    for scores in (False, True):
        latex = result.to_latex(scores=scores)
        assert r"\$\textbackslash{}bad\$ 5\% \& a\_b" in latex
        assert r"{[}x{]}\textbar{}{*}y{*}" in latex
        assert r"\textless{}b\textgreater{}\#1\textasciitilde{}\textasciicircum{}\{\}" in latex
        html = MarkdownIt().enable("table").render(result.to_markdown(scores=scores))
        for cell in (r"$\bad$ 5% &amp; a_b", names[1], "&lt;b&gt;#1~^{}&lt;/b&gt;", r"a--b\n`c`"):
            assert f">{cell}</t" in html


def test_latex_keeps_what_its_fonts_would_change_or_lack():
    table = {"ε-SVR, Λ≥λ": [-1, -2], "a,,b--''c\"": [-3, -4], "αβ 决策树": [-5, -6]}
    latex = rank(table, higher_is_better=True).to_latex()
    assert r"$\epsilon$-SVR, $\Lambda$$\ge$$\lambda$ & 1.000 & $-$1.500" in latex
    assert r"a,{},b-{}-\textquotesingle{}\textquotesingle{}c\texttt{\char34}" in latex
    assert "αβ 决策树" in latex


def test_tables():
    assert "| 1 | forest | 1.000 |" in ranked().to_markdown()
    assert r"& 2-4 \\" in ranked().to_latex()
    assert ranked().to_latex(scores=True).count(r"\textbf") == 16


def test_the_result_is_frozen_and_picklable():
    scores = SCORES.copy()
    result = ranked(scores)
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert scores.flags.writeable
    assert (scores == SCORES).all()
    with pytest.raises(ValueError, match="read-only"):
        result.mean_ranks[0] = 0


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (LONG.iloc[3:], ROLES, "missing: 'tree' on 'd0'$"),
        (LONG.assign(auc=LONG.auc.mask(LONG.index == 4)), ROLES, "'forest' on 'd0'"),
        (WIDE | {"svm": [None] * 16}, {}, "'svm' on 'd4'; and 11 more"),
        (pl.DataFrame({"a": [1, None], "b": [1, 2]}), {}, "'a' on 1"),
        ({"a": {"x": 1, "y": 2}, "b": {"x": 1}}, {}, "'b' on 'y'"),
        (LONG, {}, "name three of them by learner="),
        (LONG.assign(time=LONG.index), {"learner": "who", "dataset": "where"}, "score="),
        (LONG.assign(who=None), ROLES, "row 0 .* 'who': the cell is empty"),
        (LONG, ROLES | {"score": "f1"}, "no column 'f1'"),
        ({"a": ["0.1", "0.2", "n/a"], "b": [1, 2, 3], "c": [1, 2, 3]}, {}, "'n/a' is not a number"),
        ({"a": [1, 2], "b": [1, 2, 3]}, {}, "differ in length"),
        ({"a": pd.Series([1, 2]), "b": pd.Series([1, 2])[::-1]}, {}, "different indexes"),
        (pd.DataFrame(SCORES, columns=list("aabc")), {}, "same name"),
        ({}, {}, "empty"),
        ([1, 2, 3], {}, "data sets by learners"),
        (SCORES[:1], {}, "at least two"),
        (np.zeros((2, 6000)), {}, "limit is 5000"),
        (WIDE, {"higher_is_better": None}, "True or False"),
        (WIDE, {"control": "mlp"}, "not among the learners"),
        (WIDE, {"posthoc": "bonferroni_dunn"}, "control="),
        (WIDE, {"posthoc": "nemenyi", "control": "svm"}, "no control"),
    ],
)
def test_bad_input_names_its_cause(table, options, message):
    with pytest.raises((InputError, InputTypeError), match=message):
        ranked(table, **options)


def test_columns_of_numbers_that_are_names_are_not_ranked():
    wide = {"task_id": [31, 37, 44], "a": [0.1, 0.2, 0.3], "b": [0.2, 0.3, 0.4]}
    assert rank(wide, higher_is_better=True).names == ("b", "a")
    long = {"dataset": list("xxyy"), "model": [7, 8, 7, 8], "score": [0.1, 0.2, 0.3, 0.4]}
    assert rank(long, higher_is_better=True).names == (8, 7)
