"""How `rank` reads a table: what is data, and what it refuses to choose."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import rankdata

import watermelon as wm

SAMPLES = Path(__file__).parents[1] / "io" / "samples"
CLEAN = pd.read_csv(SAMPLES / "clean_wide.csv", index_col=0)
FOREST = {"forest": 1, "tree": 2}
THREE = {"forest": 1, "knn": 7 / 3, "tree": 8 / 3}
SIGNS = np.array([1, -1, 1, 1, -1, 1])
LONG = CLEAN.reset_index().melt("dataset", var_name="model", value_name="score")


def mean_ranks(table, **options):
    ranking = wm.rank(table, higher_is_better=True, **options)
    return dict(zip(ranking.names, ranking.mean_ranks, strict=True))


def repeated(column, values):
    return pd.concat([LONG.assign(**{column: value}) for value in values], ignore_index=True)


def as_file_and_frame(name):
    is_plain = name.endswith(".csv") and "pivot" not in name
    return [SAMPLES / name, *([pd.read_csv(SAMPLES / name)] if is_plain else [])]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("clean_wide.csv", {}, FOREST),
        ("plus_minus.csv", {}, FOREST),
        ("markdown_table.md", {}, FOREST),
        ("pivot_two_header.csv", {}, FOREST),
        ("groupby_merged.xlsx", {}, FOREST),
        ("average_rank_row.csv", {"ignore": "Average_Rank"}, FOREST),
        ("size_column.csv", {"ignore": "n_rows"}, FOREST),
        ("size_column.csv", {"keep": "n_rows"}, {"n_rows": 1, "forest": 2, "tree": 3}),
        ("mean_std_columns.csv", {}, {"forest_mean": 1, "tree_mean": 2}),
        ("models_in_rows.csv", {}, THREE),
        ("models_in_rows.csv", {"transpose": True}, THREE),
        ("train_test_long.csv", {"where": {"split": "test"}}, {"linear": 1, "tree": 2}),
        ("missing_subsets.csv", {"where": {"subset": "easy"}}, {"full": 1, "partial": 2}),
        ("two_part_key.csv", {"dataset": ["Size", "Radius"]}, {"x": 1, "y": 2}),
    ],
)
def test_tables_that_people_have(name, options, expected):
    for table in as_file_and_frame(name):
        assert mean_ranks(table, **options) == pytest.approx(expected)


def test_crossed_columns_name_the_data_sets():
    table = pd.read_csv(SAMPLES / "two_part_key.csv")
    datasets = wm.rank(table, higher_is_better=True, dataset=["Size", "Radius"]).datasets
    assert datasets == tuple((size, radius) for size in (10, 20, 30) for radius in "ab")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("average_rank_row.csv", {}, "'Average_Rank' looks like a summary.*ignore="),
        ("train_test_long.csv", {}, "'split' mixes 'test', 'train'.*where="),
        ("missing_subsets.csv", {"score": "score"}, "differ in column 'subset'.*where="),
        ("missing_subsets.csv", {"ignore": "subset"}, "do not have the same rows"),
        ("size_column.csv", {}, "'n_rows' is on another scale.*ignore=.*keep="),
        ("cv_results.csv", {}, "'mean_test_score' looks like a summary"),
        ("cv_results.csv", {"ignore": "mean_test_score"}, "another scale"),
        ("two_part_key.csv", {"dataset": "Size"}, "differ in column 'Radius'.*dataset="),
    ],
)
def test_files_with_two_readings_stop(name, options, message):
    for table in as_file_and_frame(name):
        with pytest.raises(wm.InputError, match=message):
            mean_ranks(table, **options)


@pytest.mark.parametrize("name", ["Average", "Durchschnitt", "среднее", "x"])
@pytest.mark.parametrize("row", [CLEAN.mean(), CLEAN.sum(), CLEAN.rank(axis=1).mean()])
def test_a_summary_is_no_data_set_in_any_language_or_place(name, row):
    table = pd.concat([CLEAN[:2], row.to_frame(name).T, CLEAN[2:]])
    for call in mean_ranks, wm.friedman_test:
        with pytest.raises(wm.InputError, match=f"'{name}' looks like a summary"):
            call(table)
    assert len(wm.rank(table, higher_is_better=True, keep=name).datasets) == 7


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (CLEAN.assign(Moyenne=CLEAN.mean(axis=1)), "'Moyenne' looks like a summary"),
        (pd.concat([CLEAN, pd.DataFrame([[0, 6]], ["Siege"], CLEAN.columns)]), "'Siege' looks"),
        (pd.concat([CLEAN, CLEAN.agg(["min", "max"])]), "'m..' looks like a summary"),
        (pd.concat([CLEAN, CLEAN.mean().round(2).to_frame("Mean (all)").T]), "all.' looks like"),
        (CLEAN.assign(seconds=[1.2, 3.4, 5.1, 2.2, 8.0, 4.4]), "'seconds' is on another scale"),
        (CLEAN.assign(svm=CLEAN.tree * 100), "'svm' is on another scale"),
        (CLEAN.assign(Abw=[0.02, 0.01, 0.03, 0.02, 0.05, 0.04]), "'Abw' is on another scale"),
        (CLEAN.assign(classes=[3, 3, 2, 4, 2, 2]), "'classes' is on another scale"),
        ({"openml": [61, 87, 56, 21, 53, 40], **(CLEAN * 99).to_dict("list")}, "'openml' may"),
        ((CLEAN * 100).round().assign(SPLIT=[93, 91, 97, 90, 80, 79]), "'SPLIT' may number"),
        (CLEAN.T.rename_axis("model").assign(size=[120, 4000]), "'size' is on another scale"),
        (CLEAN.assign(svm=["OOM"] * 5 + ["0.7"]), "'OOM' is not a number"),
        ({"model": ["a", "b"], "accuracy": [0.8, 0.9], "f1": [0.7, 0.8]}, "transpose="),
        (CLEAN.assign(gain=CLEAN.forest - CLEAN.tree), "'gain' looks like"),
        (CLEAN.assign(knn=0.5, gain=(CLEAN.forest - CLEAN.tree) * SIGNS), "'gain' looks like one"),
        (CLEAN.assign(gain=(CLEAN.forest / CLEAN.tree - 1) * SIGNS), "'gain' is on another"),
        (pd.concat([CLEAN, CLEAN.std().round(3).to_frame("Abw").T]), "'Abw' looks like a summary"),
        (pd.concat([CLEAN, CLEAN.mean().round(2).to_frame("总体平均").T]), "'总体平均' looks like"),
        (CLEAN.set_axis(np.arange(6) / 5).reset_index(names="noise"), "'noise' may name the data"),
        (CLEAN.T.rename_axis("model").mul(99).assign(**{"Params (M)": [25.6, 86]}), "like a size"),
        (CLEAN.add_suffix("_acc").join(CLEAN.add_suffix("_f1") - 0.1), "'tree_acc' and 'tree_f1'"),
        (CLEAN.add_prefix("训练集").join(CLEAN.add_prefix("测试集") - 0.1), "different things"),
        (CLEAN.assign(svm=CLEAN.tree.map(r"\textbf{{{}}}".format)), "'svm': .* is not a number"),
        (LONG.assign(seconds=LONG.score / 2), "any of 'score', 'seconds'; name one by score="),
        (repeated("metric", ["f1", "brier"]), "'metric' mixes"),
        (repeated("Teil", ["Lernen", "Prüfen"]), "differ in column 'Teil'"),
        (repeated("split", ["easy", "hard"]), "differ in column 'split'"),
        (repeated("fold", [0, 1, 2])[1:], "same values of 'fold'"),
        (pd.concat([CLEAN.assign(noise=0.1), CLEAN.assign(noise=0.5)]), "differ in column 'noise'"),
    ],
)
def test_frames_with_two_readings_stop(table, message):
    with pytest.raises(wm.InputError, match=message):
        mean_ranks(table)


def test_a_numeric_setting_is_not_averaged_over():
    table = repeated("epoch", [10, 20])
    with pytest.raises(wm.InputError, match="differ in column 'epoch'"):
        mean_ranks(table, score="score")
    assert mean_ranks(table, where={"epoch": 20.0}) == FOREST
    assert mean_ranks(table, ignore="epoch") == FOREST


@pytest.mark.parametrize(
    "table",
    [
        repeated("seed", [7, 42, 99])[1:],
        repeated("part", ["fold1", "fold2"]).assign(host=list("ab") * 12),
        repeated("seed", [0, 1]).groupby(["dataset", "model"]).score.agg(["mean", "std"]),
        LONG.pivot_table(["score"], "dataset", "model"),
        LONG.rename(columns={"model": "Verfahren"}),
        CLEAN.assign(domain="toy", seed=0),
        CLEAN.assign(notes=np.nan, tags=[["a", "b"]] * 6),
        CLEAN.reset_index(drop=True).assign(task=[61, 187, 56, 21, 53, 40]),
        CLEAN.T.rename_axis("model"),
        CLEAN.T.rename_axis("model").assign(size=["7B", "70B"]),
        repeated("seed", [0, 1]).groupby(["dataset", "model"]).score.mean(),
        CLEAN.map("{}±0.01●".format),
        CLEAN.map("{:.1%} (±1.2)".format),
    ],
)
def test_tables_with_one_reading_need_no_option(table):
    assert mean_ranks(table) == FOREST


def test_pivots_saved_by_pandas(tmp_path):
    runs = repeated("seed", [0, 1])
    both = runs.pivot_table("score", "dataset", "model", aggfunc=["mean", "std"])
    by_seed = runs.pivot_table(["score"], ["dataset", "seed"], "model")
    for pivot, prefix in (both, "mean "), (by_seed, ""):
        pivot.to_csv(tmp_path / "a.csv")
        pivot.to_excel(tmp_path / "a.xlsx")
        for name in "a.csv", "a.xlsx":
            assert mean_ranks(tmp_path / name) == {prefix + k: v for k, v in FOREST.items()}


def test_merged_cells_of_a_header_saved_as_csv(tmp_path):
    body = CLEAN.assign(a=0.01, b=0.02)[["tree", "a", "forest", "b"]].to_csv(header=False)
    path = tmp_path / "a.csv"
    path.write_text("dataset,tree,,forest,\n,mean,std,mean,std\n" + body)
    assert mean_ranks(path) == {"forest mean": 1, "tree mean": 2}
    path.write_text("dataset,tree,,forest,\n,Acc,F1,Acc,F1\n" + body)
    with pytest.raises(wm.InputError, match="'tree Acc' and 'tree F1' measure different things"):
        mean_ranks(path)
    assert mean_ranks(path, ignore=["tree F1", "forest F1"]) == {"forest Acc": 1, "tree Acc": 2}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.to_json(indent=2),
        CLEAN.to_json(orient="table"),
        CLEAN.to_json(orient="split"),
        CLEAN.map("{:.2f} [0.51, 0.99]".format).to_csv(),
        CLEAN.map("{:.2f}_{{0.01}}".format).to_csv(),
        "set|tree|forest\n-|-|-\na|_0.8_|<u>0.9</u>\nb|*0.7*|**0.8** ± 0.1\n",
        "dataset,model,score\na,tree,.8\n,forest,.9\nb,tree,.6\n,forest,.7\n",
    ],
    ids=range(7),
)
def test_results_as_papers_and_programs_write_them(text, tmp_path):
    (tmp_path / "a").write_text(text, "utf-8")
    assert mean_ranks(tmp_path / "a") == FOREST


def test_learners_in_unnamed_rows_are_remarked_on():
    unknown = CLEAN.set_axis(list("abcdef"))
    for table, is_remarked in (unknown.T, True), (unknown, False):
        assert ("transpose" in wm.rank(table, higher_is_better=True).reading) == is_remarked


def test_the_result_begins_with_what_was_read():
    table = repeated("seed", [0, 1]).assign(part="test", note="x")
    assert repr(wm.rank(table, higher_is_better=True, where={"part": "test"})).startswith(
        "Read 24 rows: 2 learners ('model') on 6 data sets ('dataset'), scored by 'score'. "
        "Used the 24 rows where 'part' is 'test'. "
        "Averaged the runs of a learner on a data set over 'seed'. Left out 'note'.\n"
    )


def honest_table(rng):
    n, k = rng.integers(6, 30), rng.integers(2, 7)
    accuracies = (rng.uniform(0.6, 1, (n, 1)) + rng.normal(0, 0.03, (n, k))).clip(0, 1)
    errors = rng.lognormal(2, 1.5, (n, 1)) * rng.lognormal(0, 0.2, (n, k))
    scores = [accuracies, 100 * accuracies, errors, rng.normal(size=(n, k))][rng.integers(4)]
    index = pd.Index([f"数据 {i}" for i in range(n)], name="dataset")
    return pd.DataFrame(scores.round(rng.choice([2, 3, 9])), index, [f"m{j}" for j in range(k)])


def test_a_dummy_whose_r2_is_just_under_zero_is_a_learner():
    assert mean_ranks(CLEAN.assign(dummy=-np.geomspace(0.001, 0.03, 6))) == {**FOREST, "dummy": 3}


def test_a_share_that_is_no_score_is_never_ranked_in_silence():
    table, shares = CLEAN.assign(knn=CLEAN.tree + 0.004), [0.33, 0.12, 0.45, 0.5, 0.21, 0.38]
    for name in "minority_frac", "缺失率":
        with pytest.raises(wm.InputError, match=f"'{name}' does not rise and fall.*keep="):
            mean_ranks(table.assign(**{name: shares}))
    reading = wm.rank(table.assign(x=shares), higher_is_better=True).reading
    assert "(the columns 'tree', 'forest', 'knn', 'x')" in reading
    assert "'x' does not rise and fall" in reading
    assert "rise" not in wm.rank(table.assign(x=shares), higher_is_better=True, keep="x").reading
    assert next(iter(mean_ranks(table.assign(noise_robust=CLEAN.tree - 0.01)))) == "forest"


def outcome(table):
    """Whether it stops, or else what is remarked."""
    try:
        return wm.rank(table, higher_is_better=True).reading.partition(". ")[2]
    except wm.InputError as error:
        return str(error)


def test_the_order_of_the_rows_counts_only_where_a_mean_is_first_or_last():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(40):
        n, k = rng.integers(5, 12), rng.integers(2, 9)
        scores = rng.uniform(0.6, 0.9, (n, 1)) + rng.normal(0, 0.02, (n, k))
        wide = pd.DataFrame(np.vstack([scores, scores.mean(0)]).round(2)).add_prefix("m")
        wide["dataset"] = [*(f"d{i}" for i in range(n)), "x"]
        long = wide.melt("dataset", var_name="model", value_name="score")
        inside = wide.iloc[np.roll(range(n + 1), 3)]
        seen.add(expected := outcome(inside))
        for table in inside[::-1], wide, wide[::-1], long.sample(frac=1, random_state=rng):
            is_at_end, found = "x" in table.dataset.unique()[[0, -1]], outcome(table)
            is_footer = found.startswith("'x' looks like a summary of the data sets next to it")
            assert found == expected or (is_at_end and is_footer)
    assert {
        "",
        "'x' looks like a summary of the other data sets, but is ranked all the same.",
    } < seen
    assert any("ignore=" in text for text in seen)


def test_honest_tables_are_not_refused():
    rng = np.random.default_rng(0)
    for table in (honest_table(rng) for _ in range(100)):
        assert mean_ranks(table) == pytest.approx(dict(table.rank(axis=1, ascending=False).mean()))


@pytest.mark.parametrize("seed", range(3))
def test_order_container_and_file_form_change_nothing(seed, tmp_path):
    rng = np.random.default_rng(seed)
    wide = honest_table(rng)
    expected = wm.rank(wide, higher_is_better=True)
    long = wide.reset_index().melt("dataset", var_name="model", value_name="score")
    for frame in wide.reset_index(), long:
        frame = frame.sample(frac=1, random_state=rng)
        frame.to_csv(tmp_path / "0")
        frame.to_csv(tmp_path / "1", sep=";", decimal=",", index=False, encoding="utf-16")
        frame.to_csv(tmp_path / "2", sep=" ", index=False, compression="zip")
        frame.to_json(tmp_path / "3", orient="records", lines=True)
        frame.to_parquet(tmp_path / "4", index=False)
        frame.to_excel(tmp_path / "5.xlsx", index=False)
        for table in frame, pl.from_pandas(frame), frame.to_dict("records"), *tmp_path.iterdir():
            result = wm.rank(table, higher_is_better=True)
            assert (result.names, result.conclusion) == (expected.names, expected.conclusion)
            assert result.pvalues == pytest.approx(expected.pvalues)
            assert result.mean_ranks.tolist() == expected.mean_ranks.tolist()


PAPER = pd.DataFrame(
    (np.linspace(0.65, 0.9, 10)[:, None] + np.random.default_rng(1).normal(0, 0.02, (10, 4))),
    pd.Index([f"set {letter}" for letter in "abcdefghij"], name="dataset"),
    ["w", "x", "y", "z"],
).round(3)


@pytest.mark.parametrize(
    ("name", "row", "scale"),
    [
        ("last", PAPER.var().round(5), 1),
        ("last", PAPER.sem().round(4), 1),
        ("last", (1.96 * PAPER.sem()).round(4), 1),
        ("last", PAPER.max() - PAPER.min(), 1),
        ("last", (100 * PAPER.mean()).round(1), 1),
        ("last", [12, 31, 5, 22], 1),
        ("last", PAPER.mean().rank(ascending=False), 100),
        ("训练时间（秒）", [12, 31, 5, 22], 100),
        ("Inference time (ms)", [25.6, 44.5, 60.2, 88], 100),
    ],
)
def test_spreads_and_times_are_no_data_sets(name, row, scale):
    table = PAPER * scale
    table.loc[name] = row
    with pytest.raises(wm.InputError, match="ignore="):
        mean_ranks(table)
    assert mean_ranks(table, ignore=name) == mean_ranks(PAPER)


def test_an_error_may_have_a_scale_of_its_own():
    table = PAPER.mul([1] * 9 + [30], axis=0)
    assert len(wm.rank(table, higher_is_better=False).datasets) == 10


@pytest.mark.parametrize("name", ["w-SE", "w+SD", "w_var", "Time-LLM"])
def test_a_learner_may_be_called_like_a_deviation_or_a_time(name):
    assert mean_ranks(PAPER.rename(columns={"x": name}))[name] == mean_ranks(PAPER)["x"]


def test_the_size_of_a_column_tells_whether_it_is_a_deviation():
    assert mean_ranks(PAPER.assign(w_sd=PAPER.x / 20)) == mean_ranks(PAPER)
    with pytest.raises(wm.InputError, match="'w_sd' may be a learner or the deviation of 'w'"):
        mean_ranks(PAPER.assign(w_sd=PAPER.x * 0.6))
    with pytest.raises(wm.InputError, match="'w_sd' may be a learner"):
        mean_ranks(PAPER.join(PAPER.add_suffix("_sd") * 0.9))


@pytest.mark.parametrize("header", ["模型名称", "Method \\ Dataset", "LLM", "System", "Run"])
def test_learners_in_rows_are_never_taken_for_data_sets(header):
    table, is_doubtful = PAPER.T.rename_axis(header), header in ("System", "Run")
    if is_doubtful:
        with pytest.raises(wm.InputError, match=r"may name the learners.*transpose=True"):
            mean_ranks(table)
    assert mean_ranks(table, transpose=is_doubtful) == mean_ranks(PAPER)


def test_seeds_and_second_measures_are_no_learners(tmp_path):
    pivot = repeated("seed", [0, 42]).pivot_table("score", "dataset", ["model", "seed"])
    assert mean_ranks(pivot) == FOREST
    pivot.to_csv(tmp_path / "pivot.csv")
    with pytest.raises(wm.InputError, match="'forest seed 0' and 'forest seed 42' are runs"):
        mean_ranks(tmp_path / "pivot.csv")
    with pytest.raises(wm.InputError, match="'w_EM' and 'w_F1' measure different things"):
        mean_ranks(PAPER.add_suffix("_EM").join(PAPER.add_suffix("_F1") + 0.05))


@pytest.mark.parametrize("is_relative", [False, True])
def test_a_rounded_lead_is_no_learner(is_relative):
    table = (PAPER * 40).round(2).assign(ours=(PAPER.x * np.linspace(44, 60, 10)).round(2))
    best = table.drop(columns="ours").max(axis=1)
    lead = (table.ours - best) * (100 / best if is_relative else 1)
    with pytest.raises(wm.InputError, match="'v' looks like one learner minus another"):
        mean_ranks(table.assign(v=lead.round(1)))


@pytest.mark.parametrize("column", ["id", "job_id", "params.seed", "实验次数"])
def test_other_names_for_the_number_of_a_run(column):
    assert mean_ranks(repeated(column, [1, 2])) == FOREST


def test_tables_with_few_different_values_are_hardly_ever_refused():
    rng, n_refused = np.random.default_rng(0), 0
    kinds = [
        lambda n, k: rankdata(rng.normal(np.arange(k) / 3, 1, (n, k)).round(1), axis=1),
        lambda n, k: rng.normal(3.5, 1, (n, k)).round().clip(1, 5),
        lambda n, k: rng.normal(rng.uniform(0.5, 0.95, (n, 1)), 0.005, (n, k)).round(2),
        lambda n, k: (rng.uniform(0.01, 0.4, (n, 1)) * rng.lognormal(0, 0.2, (n, k))).round(2),
    ]
    for trial in range(400):
        n, k = rng.choice([6, 10, 20, 40]), rng.integers(3, 13)
        table = pd.DataFrame(kinds[trial % len(kinds)](n, k)).add_prefix("m").rename("d{}".format)
        try:
            wm.friedman_test(table, method="chi2")
        except wm.InputError:
            n_refused += 1
    assert n_refused <= 1


def test_a_dummy_and_a_column_of_dicts_need_no_option():
    assert mean_ranks(PAPER.assign(dummy=PAPER.x / 50))["dummy"] == 5
    assert mean_ranks(LONG.assign(params=[{"name": model} for model in LONG.model])) == FOREST


def thousandths(rng, n, k):
    scores = rng.uniform(0.6, 0.9, (n, 1)) + rng.normal(0, 0.02, (n, k))
    return pd.DataFrame(scores.round(3)).add_prefix("m").rename("d{}".format)


@pytest.mark.parametrize(("k", "members"), [(4, [0, 1]), (6, [1, 3, 4]), (20, [2, 9, 17])])
def test_the_mean_of_some_learners_is_no_learner(k, members):
    table = thousandths(np.random.default_rng(k), 12, k)
    table["x"] = table.iloc[:, members].mean(axis=1).round(3)
    with pytest.raises(wm.InputError, match="'x' looks like the mean of some other learners"):
        mean_ranks(table)
    assert len(mean_ranks(table, keep="x")) == k + 1


def test_settings_along_a_smooth_curve_are_learners():
    rng = np.random.default_rng(0)
    for k in list(range(4, 14)) * 5:
        level, depth, peak = rng.uniform([0.6, 0, 0], [0.9, 0.1, 1], (12, 3)).T[:, :, None]
        scores = (level - depth * (np.linspace(0, 1, k) - peak) ** 2).round(3)
        assert len(mean_ranks(pd.DataFrame(scores).add_prefix("m"))) == k


@pytest.mark.parametrize("own_size", [np.sum, lambda sizes: np.nan])
def test_a_mean_weighted_by_a_column_that_is_left_out(own_size):
    rng = np.random.default_rng(0)
    table, sizes = thousandths(rng, 8, 4), rng.integers(100, 5000, 8)
    table.loc["x"] = (sizes @ table / sizes.sum()).round(3)
    wide = table.assign(n=[*sizes, own_size(sizes)]).reset_index(names="dataset")
    long = wide.melt(["dataset", "n"], var_name="model", value_name="score")
    for form in wide, long:
        with pytest.raises(wm.InputError, match="'x' looks like a weighted mean"):
            mean_ranks(form.sample(frac=1, random_state=0), ignore="n")
        assert mean_ranks(form, ignore=["n", "x"]) == mean_ranks(table.drop("x"))


@pytest.mark.parametrize("extreme", ["min", "max"])
def test_an_extreme_is_no_data_set(extreme):
    rng = np.random.default_rng(0)
    for table in (thousandths(rng, 10, 5) for _ in range(5)):
        table.loc["x"] = table.agg(extreme)
        with pytest.raises(wm.InputError, match="looks like a summary of the other data sets"):
            mean_ranks(table.sample(frac=1, random_state=0))


GROUPS = ["small"] * 4 + ["large"] * 6


@pytest.mark.parametrize("headers", [("Category", "Benchmark"), ("班级", "姓名")])
def test_a_column_of_groups_names_no_data_sets(headers):
    wide = PAPER.rename_axis(headers[1]).reset_index()
    wide.insert(0, headers[0], GROUPS)
    long = wide.melt(list(headers), var_name="model", value_name="score")
    assert mean_ranks(wide) == mean_ranks(long) == mean_ranks(PAPER)
    with pytest.raises(wm.InputError, match=f"differ in column '{headers[1]}'"):
        mean_ranks(wide.assign(**{headers[1]: [f"S{i}" for i in range(10)]}))


@pytest.mark.parametrize("second", [1 - PAPER, PAPER / 40, PAPER[:3] / 40])
def test_errors_and_deviations_are_no_repeats(second):
    wide = pd.concat([PAPER.loc[second.index], second])
    for table in wide, wide.reset_index().melt("dataset", var_name="model"):
        with pytest.raises(wm.InputError, match="too unlike to be averaged"):
            mean_ranks(table)


def test_noisy_repeats_need_no_column_of_runs():
    rng, n_refused = np.random.default_rng(0), 0
    for _ in range(200):
        n, n_runs = rng.integers(3, 10), rng.integers(2, 6)
        levels = rng.lognormal(0, 0.5, n).repeat(n_runs) * rng.lognormal(0, 0.3, n * n_runs)
        table = pd.DataFrame(levels[:, None] * rng.lognormal(0, 0.1, (n * n_runs, 3)))
        table = table.add_prefix("m").assign(dataset=np.arange(n).repeat(n_runs))
        try:
            wm.rank(table, higher_is_better=False)
        except wm.InputError:
            n_refused += 1
    assert n_refused <= 1


@pytest.mark.parametrize("header", ["Name", None])
def test_known_learners_in_rows_are_not_taken_for_data_sets(header):
    table = PAPER.set_axis(["GPT-4", "Llama-2-7B", "随机森林", "z"], axis=1)
    with pytest.raises(wm.InputError, match=r"may name the learners.*transpose=True"):
        mean_ranks(table.T.rename_axis(header))
    assert mean_ranks(table.T.rename_axis(header), transpose=True) == mean_ranks(table)
    assert len(mean_ranks(table.T.rename_axis(header), dataset=header or "index")) == 10


def test_leaderboards():
    board, expected = PAPER.T.rename_axis("Team").reset_index(), mean_ranks(PAPER)
    assert mean_ranks(board.assign(Rank=[2, 1, 4, 3])) == expected
    assert mean_ranks(PAPER.T.rename_axis("模型").add_suffix("准确率")) == expected
    for name in "#Param. (M)", "Cost ($)", "tokens/s", "显存(GB)":
        with pytest.raises(wm.InputError, match="looks like a size"):
            mean_ranks(board.assign(**{name: [0.3, 0.9, 0.5, 0.7]}))
    with pytest.raises(wm.InputError, match=r"'set a \(WER\)' names a loss"):
        mean_ranks(board.rename(columns={"set a": "set a (WER)"}))
    for name in "Mean (Task)", "All", "总评":
        with pytest.raises(wm.InputError, match="looks like a summary"):
            mean_ranks(board.assign(**{name: (np.arange(10) @ PAPER.to_numpy() / 45).round(3)}))


def test_a_column_called_mean_is_a_learner_unless_it_weighs_the_others():
    between = PAPER.min(axis=1) + np.ptp(PAPER, axis=1) * np.tile([0.05, 0.9], 5)
    assert len(mean_ranks(PAPER.assign(Mean=between.round(3)))) == 5
    with pytest.raises(wm.InputError, match="'总评' looks like a summary of the other learners"):
        mean_ranks(PAPER.assign(总评=(PAPER @ [0.1, 0.2, 0.3, 0.4]).round(3)))
    assert mean_ranks(PAPER.assign(mean=PAPER.min(axis=1) - np.linspace(0.1, 0.2, 10)))["mean"] == 5


def test_means_of_groups_under_the_table():
    table = thousandths(np.random.default_rng(0), 10, 6)
    with pytest.raises(wm.InputError, match=r"'(small|large)' looks like a summary"):
        mean_ranks(pd.concat([table, table.groupby(GROUPS).mean().round(3)]))


def test_headings_and_footnotes_are_left_out_aloud(tmp_path):
    header, *rows = (
        PAPER.reset_index().rename(lambda i: i + 1).to_csv(index_label="序号").split("\n")
    )
    lines = [header, ",Small,,,,", *rows[:4], ",Large,,,,", *rows[4:-1], "注：十折平均,,,,,"]
    (path := tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
    assert mean_ranks(path) == mean_ranks(PAPER)
    assert "'Small', 'Large', '注：十折平均'" in wm.rank(path, higher_is_better=True).reading


def test_iterations_far_apart_are_no_repeats():
    assert mean_ranks(repeated("iteration", [1, 2])) == FOREST
    with pytest.raises(wm.InputError, match="differ in column 'iteration'"):
        mean_ranks(repeated("iteration", [1000, 5000]), score="score")


def test_data_sets_may_name_their_measures_or_be_called_f1():
    board = PAPER.T.rename_axis("Model")
    measures = ["(Mcc)", "(Acc)", "(pass@1)", "(F1)", ""] * 2
    for names in board.columns + measures, [f"F{i + 1}" for i in range(10)]:
        assert mean_ranks(board.set_axis(names, axis=1)) == mean_ranks(PAPER)
    assert mean_ranks(board.assign(学号=2024001 + np.arange(4))) == mean_ranks(PAPER)
    errors = board * np.geomspace(0.1, 1e4, 10)
    assert wm.rank(errors, higher_is_better=False).scores.shape == (10, 4)
    with pytest.raises(wm.InputError, match="the columns have 'Macro F1'"):
        mean_ranks(board.assign(**{"Macro F1": [0.7, 0.72, 0.69, 0.8]}))


def test_known_data_sets_in_columns_are_not_taken_for_learners():
    table = PAPER[:3].set_axis(["Cora", "Fashion-MNIST", "CIFAR-10"]).T
    with pytest.raises(wm.InputError, match="may name the learners"):
        mean_ranks(table.rename(columns={"Fashion-MNIST": "MNIST"}))


def test_summaries_and_settings_among_runs():
    with pytest.raises(wm.InputError, match="'fold' has 'mean' among its runs"):
        mean_ranks(repeated("fold", ["0", "1", "2", "mean"]))
    search = repeated("trial", [0, 1])
    with pytest.raises(wm.InputError, match="differ in column 'lr'"):
        mean_ranks(search.assign(lr=np.geomspace(1e-4, 0.1, len(search))), score="score")
    summary = repeated("seed", [0, 1]).groupby(["dataset", "model"]).score.agg(["mean", "count"])
    assert mean_ranks(summary) == FOREST


@pytest.mark.parametrize("measures", [("_top1", "_top5"), ("_HR@10", "_NDCG@10")])
def test_two_measures_at_a_cut_off_are_no_two_learners(measures):
    with pytest.raises(wm.InputError, match="measure different things"):
        mean_ranks(PAPER.add_suffix(measures[0]).join(PAPER.add_suffix(measures[1]) + 0.05))
