import pickle
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

import concept_oracles as slow
from watermelon import InputError, InputTypeError, LimitError
from watermelon.concepts.examples.columns import read_columns
from watermelon.concepts.rules import rule_sets, sample
from watermelon.concepts.rules.attributes import examples_of
from watermelon.concepts.rules.classifier import ConceptClassifier
from watermelon.concepts.rules.clock import running_clock
from watermelon.concepts.rules.language import candidates
from watermelon.concepts.rules.rule_sets import meets_lower_bound
from watermelon.datasets import load_table_1_1


def cost(model):
    return model.n_errors_, len(model.terms_), model.terms_.n_conditions


def as_seen(X):
    """The rows in the codes that the classifier gives them, and the shape of that space."""
    columns = [
        np.unique(column, return_inverse=True)[1].tolist() for column in zip(*X, strict=True)
    ]
    return [max(column) + 1 for column in columns], list(zip(*columns, strict=True))


def noise(n_rows, n_attributes, seed=0):
    rng = np.random.default_rng(seed)
    return rng.integers(0, 3, (n_rows, n_attributes)), rng.random(n_rows) < 0.5


@pytest.fixture
def table(reference):
    def read(name):
        X = reference(name)
        return X, X.pop(list(X)[-1])

    return read


@pytest.mark.parametrize(
    ("bias", "rule"),
    [
        ("general", "if 根蒂=蜷缩"),
        ("specific", "if 根蒂=蜷缩 and 敲声=浊响"),
        (["根蒂"], "if 根蒂=蜷缩"),
        (["敲声"], "if 敲声=浊响"),
        (["色泽", "敲声", "根蒂"], "if 敲声=浊响"),
        ([2], "if 敲声=浊响"),
        (pd.Index(["敲声"]), "if 敲声=浊响"),
        (lambda hypothesis: "根蒂" in hypothesis.conditions, "if 敲声=浊响"),
    ],
)
def test_the_biases_of_section_1_4(bias, rule):
    X, y = load_table_1_1()
    model = ConceptClassifier(bias=bias, pos_label="是").fit(X, y)
    assert (str(model.terms_), model.optimal_, len(model.ties_)) == (rule, True, 3)
    assert model.ties_[0] == model.terms_[0]
    assert model.predict(X).tolist() == y


def test_bias_words_the_rules_of_a_set():
    X, y = load_table_1_1()
    for name in "根蒂", "敲声":
        model = ConceptClassifier(max_terms=None, bias=[name], pos_label="是").fit(X, y)
        assert [list(term.conditions) for term in model.terms_] == [[name]]


@pytest.mark.kernel
@settings(max_examples=150)
@given(slow.examples(14), st.sampled_from([None, 1, 2]), st.sampled_from(["error", "precision"]))
def test_one_conjunction_against_brute_force(examples, max_literals, criterion):
    (shape, X), y = as_seen(examples[1]), examples[2]
    allowed = [h for h in slow.hypotheses(shape) if slow.length(h) <= (max_literals or 9)]
    merit = {h: -slow.errors(h, X, y) for h in allowed}
    if criterion == "precision" and any(y):
        merit = {h: slow.precision_and_hits(h, X, y) for h in allowed}
    ties = {h for h in allowed if merit[h] == max(merit.values())}
    lengths = [slow.length(h) for h in ties - {None}]
    for bias, length in [
        ("general", min(lengths, default=None)),
        ("specific", None if None in ties else max(lengths)),
    ]:
        model = ConceptClassifier(
            max_literals=max_literals, criterion=criterion, bias=bias, equality_only=True
        )
        chosen = model.fit(X, y).terms_[0].codes if model.fit(X, y).terms_ else None
        assert model.optimal_
        assert (len(model.ties_), {h.codes for h in model.ties_}) == (len(ties), ties)
        assert chosen in ties
        assert (None if chosen is None else slow.length(chosen)) == length


@pytest.mark.kernel
@pytest.mark.parametrize("max_terms", [2, 3, None])
@pytest.mark.parametrize("max_literals", [1, 2, None])
def test_rule_sets_against_brute_force(max_terms, max_literals):
    for seed in range(12):
        X, y = noise(13, 3 + seed % 2, seed)
        shape, X = as_seen(X % (2 + seed % 3))
        model = ConceptClassifier(
            max_terms=max_terms, max_literals=max_literals, equality_only=True
        )
        model.fit(X, y)
        assert model.optimal_
        assert cost(model) == slow.least_cost(shape, X, y.tolist(), max_terms, max_literals)


@pytest.mark.parametrize("max_terms", [3, None])
def test_the_integer_program_against_brute_force(monkeypatch, max_terms):
    monkeypatch.setattr(rule_sets, "_FEW", 0)
    monkeypatch.setattr(rule_sets, "_DEEPEST", 0)
    monkeypatch.setattr(rule_sets, "improved", lambda *_: [])
    for seed in range(12):
        X, y = noise(14, 3, seed)
        shape, X = as_seen(X)
        model = ConceptClassifier(max_terms=max_terms, max_literals=1 + seed % 2, time_limit=None)
        model.set_params(equality_only=True).fit(X, y)
        assert model.optimal_
        assert cost(model) == slow.least_cost(shape, X, y.tolist(), max_terms, 1 + seed % 2)


def test_tic_tac_toe_is_the_eight_lines(table):
    X, y = table("uci_tic_tac_toe.csv")
    model = ConceptClassifier(max_terms=None, pos_label="positive").fit(X, y)
    assert (cost(model), model.optimal_) == ((0, 8, 24), True)
    lines = ["012", "036", "048", "147", "246", "258", "345", "678"]
    assert [t.conditions for t in model.terms_] == [
        {list(X)[int(square)]: "x" for square in line} for line in lines
    ]


def test_monk_1_needs_four_rules_and_they_are_right(table):
    model = ConceptClassifier(max_terms=None, pos_label="1").fit(*table("uci_monks1_train.csv"))
    assert (len(model.terms_), model.optimal_) == (4, True)
    assert model.score(*table("uci_monks1_test.csv")) == 1


def test_mushrooms(table):
    X, y = table("uci_mushroom.csv")
    model = ConceptClassifier(max_terms=None, max_literals=3, pos_label="p").fit(X, y)
    assert (model.optimal_, model.score(X, y)) == (True, 1)
    fewer = model.set_params(max_terms=len(model.terms_) - 1).fit(X, y)
    assert fewer.optimal_
    assert fewer.n_errors_ > 0


@pytest.mark.parametrize("max_terms", [1, 2, None])
def test_the_order_of_the_rows_changes_nothing(max_terms):
    X, y = noise(40, 5)
    model = ConceptClassifier(max_terms=max_terms)
    assert model.fit(X, y).terms_ == model.fit(X[::-1], y[::-1]).terms_


def test_a_noisy_concept_is_found_in_a_large_table():
    X, _ = noise(50_000, 30)
    flipped = np.random.default_rng(1).random(50_000) < 0.05
    model = ConceptClassifier().fit(X, ((X[:, 3] == 1) & (X[:, 7] == 2)) ^ flipped)
    assert (str(model.terms_), model.optimal_) == ("if x4=1 and x8=2", True)
    assert model.n_errors_ == flipped.sum()


@pytest.mark.parametrize("max_terms", [1, 3, None])
@pytest.mark.parametrize("time_limit", [0, 0.2])
def test_out_of_time_it_keeps_the_best_so_far(max_terms, time_limit):
    X, y = noise(3000, 60)
    model = ConceptClassifier(max_terms=max_terms, time_limit=time_limit).fit(X, y & (X[:, 0] > 0))
    assert not model.optimal_ or max_terms == 1
    assert model.n_errors_ <= (y & (X[:, 0] > 0)).sum()


def test_with_too_many_rules_to_list_a_lower_bound_proves_a_simple_concept(monkeypatch):
    monkeypatch.setattr(sample, "_MOST_RULES", 1000)
    X, _ = noise(2000, 30)
    y = (X[:, 0] == 1) & (X[:, 1] == X[:, 2])
    model = ConceptClassifier(max_terms=None, equality_only=True).fit(X, y)
    assert (cost(model), model.optimal_) == ((0, 3, 9), True)
    y[:40] = True
    assert (model.fit(X, y).n_errors_, model.optimal_) == (0, False)


def test_the_lower_bound_never_vouches_for_a_longer_rule_set():
    verdicts = set()
    for seed in range(150):
        X, y = noise(12, 4, seed)
        examples = examples_of(*read_columns(X % 2), y, None, measures=False, weighs_evidence=False)
        found = sample.Sample(examples, candidates(examples, equality_only=True)[0])
        if not (found.positives.any() and found.negatives.any()):
            continue
        with running_clock(None) as clock:
            rules, _ = found.irredundant_rules(4, clock)
            np.random.default_rng(seed).shuffle(rules)
            for rule in list(rules):
                others = [other for other in rules if other != rule]
                rules = others if found.cost(others)[0] == 0 else rules
            is_shortest = found.cost(rules)[1:] == slow.least_cost(*as_seen(X % 2), y.tolist())[1:]
            verdicts.add((meets_lower_bound(found, rules, clock), is_shortest))
    assert verdicts - {(False, True)} == {(True, True), (False, False)}


def test_a_bias_needs_no_list_of_ties():
    X = np.vstack([np.zeros(60, int), np.repeat(np.eye(30, dtype=int), 2, axis=1)])
    y = np.arange(31) == 0
    assert cost(ConceptClassifier(bias="specific").fit(X, y)) == (0, 1, 60)
    model = ConceptClassifier().fit(X, y)
    assert (cost(model), model.optimal_) == ((0, 1, 30), True)
    with pytest.raises(LimitError, match="more than 100,000 hypotheses tie"):
        model.ties_  # noqa: B018


def test_missing_is_a_value_and_unseen_meets_no_condition():
    X = pd.DataFrame({"a": [None, np.nan, "x", "y"], "b": ["p", "q", "p", "q"]})
    model = ConceptClassifier().fit(X, [1, 1, 0, 0])
    assert str(model.terms_) == "if a=None"
    assert model.predict({"b": ["new", "p"], "a": [pd.NA, "new"]}).tolist() == [1, 0]
    assert pickle.loads(pickle.dumps(model)).ties_ == model.ties_


@pytest.mark.parametrize("kind", [np.array, np.asfortranarray, pd.DataFrame, list])
def test_rules_that_ask_about_some_columns_or_none(kind):
    X = np.random.default_rng(0).integers(0, 3, (300, 6))
    for y in (X[:, 4] == 2) & (X[:, 1] == 0) | (X[:, 5] == 1), X[:, 0] < 0, X[:, 0] >= 0:
        model = ConceptClassifier(max_terms=None).fit(kind(X.tolist()), y)
        assert model.predict(kind(X.tolist())).tolist() == y.tolist()


def test_a_column_of_many_values():
    codes = np.random.default_rng(0).integers(0, 700, 5000)
    X = {"few": codes % 2, "code": codes.astype(str)}
    model = ConceptClassifier(max_terms=None).fit(X, np.isin(codes, [codes[0], codes[-1]]))
    assert {term.conditions["code"] for term in model.terms_} == {str(codes[0]), str(codes[-1])}
    assert cost(model) == (0, 2, 2)
    with pytest.raises(LimitError, match="limit is 50,000; if it is an ID"):
        model.fit({"id": np.arange(50_001).astype(str)}, np.arange(50_001) % 2)


def test_a_function_as_bias_is_never_given_the_empty_hypothesis():
    model = ConceptClassifier(bias=lambda h: sorted(h.conditions)).fit([[0, 0], [1, 1]], [0, 0])
    assert list(map(str, model.ties_)) == ["(x1=0; x2=1)", "(x1=1; x2=0)", "∅"]


def test_a_value_spelled_as_the_wildcard_is_quoted():
    assert str(ConceptClassifier().fit({"p": ["*", "a"]}, [1, 0]).terms_) == "if p='*'"


def test_one_class():
    X = [["a"], ["b"]]
    assert ConceptClassifier(bias="specific").fit(X, [0, 0]).predict(X).tolist() == [0, 0]
    model = ConceptClassifier().fit(X, [True, True])
    assert (str(model.terms_), model.classes_.tolist()) == ("always", [False, True])
    assert str(ConceptClassifier(pos_label="yes").fit(X, ["no", "no"]).terms_) == "never"
    with pytest.raises(InputError, match="only one class"):
        ConceptClassifier(pos_label="yes").fit(X, ["yes", "yes"])


def test_in_a_grid_search():
    X, _ = noise(200, 4)
    search = GridSearchCV(ConceptClassifier(), {"max_terms": [1, 2, 3]}, cv=3, error_score="raise")
    assert search.fit(X, X[:, 0] == X[:, 1]).best_params_ == {"max_terms": 3}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_terms": 0}, "max_terms must be at least 1"),
        ({"max_literals": 1.5}, "max_literals must be a whole number"),
        ({"bias": "根蒂"}, "bias must be one of"),
        ({"bias": 3}, "a list of attributes or a function"),
        ({"bias": ["weight"]}, "bias names 'weight'"),
        ({"criterion": "f1"}, "criterion must be one of"),
        ({"criterion": "precision", "max_terms": 2}, "needs max_terms=1"),
        ({"time_limit": -1}, "time_limit must lie in"),
        ({"pos_label": None}, "name the positive one"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises((InputError, InputTypeError), match=message):
        ConceptClassifier(**{"pos_label": "是"} | options).fit(*load_table_1_1())


WEIGHT_CHECKS = [
    f"sample_weights_{name}"
    for name in ("not_an_array", "not_overwritten", "pandas_series", "shape")
]


class LastIsPositive(ConceptClassifier):
    """The checks use labels such as 1 and 2 without naming the positive one; this names it."""

    def fit(self, X, y, sample_weight=None):
        labels = [] if y is None else np.unique(np.asarray(y)).tolist()
        self.pos_label = labels[-1] if len(labels) == 2 else None
        try:
            return super().fit(X, y, sample_weight)
        finally:
            self.pos_label = None


@parametrize_with_checks([LastIsPositive(max_terms=n) for n in (1, None, "auto")])
def test_estimator_checks(estimator, check):
    if "weight_equivalence" in check.func.__name__:  # 1.6 gives its two fits different labels
        pytest.importorskip("sklearn", minversion="1.7")
    is_relative = estimator.max_terms == "auto" and "weight_equivalence" in check.func.__name__
    with pytest.raises(AssertionError, match="not equivalent") if is_relative else nullcontext():
        check(estimator)


@pytest.mark.sklearn("1.7")
@pytest.mark.parametrize(
    ("pos_label", "refused"),
    [
        (1, ["classifiers_classes"]),
        (
            None,
            [
                "classifier_data_not_an_array",
                "classifiers_classes",
                "estimators_dtypes",
                *WEIGHT_CHECKS,
            ],
        ),
    ],
)
def test_the_only_checks_that_fail_ask_it_to_guess_the_positive_class(pos_label, refused):
    results = check_estimator(ConceptClassifier(pos_label=pos_label), on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert sorted(failed) == [f"check_{name}" for name in refused]
    assert all("pos_label" in f"{error} {error.__context__}" for error in failed.values())


@given(slow.examples(8), st.permutations(range(4)), st.integers(1, 3), st.integers(1, 4))
def test_trusted_attributes_against_brute_force(examples, order, n_trusted, max_literals):
    shape, X, y = examples
    trusted = [j for j in order if j < len(shape)][:n_trusted]

    def rank(hypothesis):
        asked = [j for j, code in enumerate(hypothesis.codes or ()) if code != slow.ANY]
        places = [trusted.index(j) for j in asked if j in trusted]
        return hypothesis.codes is None, len(asked) - len(places), len(asked), sum(places)

    model = ConceptClassifier(bias=trusted, max_literals=max_literals).fit(X, y)
    assert rank((model.terms_ or model.ties_)[0]) == min(map(rank, model.ties_))
