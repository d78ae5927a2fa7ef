"""A scikit-learn classifier that learns conjunctions, with its inductive bias in plain sight."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted

from watermelon._base.arrays import Array, as_column
from watermelon._base.errors import InputError, LimitError, warn
from watermelon._base.labels import class_codes, label_array
from watermelon._base.options import one_of, whole_number
from watermelon._base.positive import positive_label
from watermelon._base.text import listing
from watermelon._base.threads import in_threads, slices
from watermelon.concepts.examples.bitsets import covered
from watermelon.concepts.examples.columns import Column, read_columns
from watermelon.concepts.examples.table import Table, new_table, training_table
from watermelon.concepts.rules.bias import Bias, listed
from watermelon.concepts.rules.clock import Clock, running_clock
from watermelon.concepts.rules.formula import Formula, attributes_in, formula_of
from watermelon.concepts.rules.rule_sets import best_rule_set
from watermelon.concepts.rules.sample import Sample
from watermelon.concepts.rules.ties import Ties, best_conjunctions, counted_rows
from watermelon.concepts.space import Hypothesis, HypothesisSpace

_MOST_FRACTIONAL_VALUES = 10
_MOST_WHOLE_VALUES = 32
MOST_VALUES = 50_000  # of any column
_ROWS_AT_ONCE = 2**16


class ConceptClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The best conjunction, or the shortest set of rules, for a table of categorical values.

    A missing value is a value of its own, None. A value that `fit` did not see meets no
    condition, so only rules that do not ask about its attribute can accept it.

    Parameters
    ----------
    max_terms : int or None
        The most conjunctions. Above 1, or with None, the result has the fewest errors, then the
        fewest conjunctions, then the fewest conditions.
    max_literals : int or None
        The most conditions in one conjunction.
    bias : "general", "specific", list or callable
        Which of the equally good conjunctions to take: the one with the fewest conditions; the
        one with the most; the one that relies on these attributes, the earlier the better; or
        the one for which this function of a `Hypothesis` is least. A function is never given ∅,
        which comes last.
    criterion : "error" or "precision"
        The fewest errors; or, for one conjunction, the best precision and then the best recall.
    pos_label : label
        The class that the rules describe. Needed unless the labels are bools, 0/1 or -1/+1.
    time_limit : float or None
        Seconds to search, after which the best rules so far are kept.

    Attributes
    ----------
    terms_ : Formula
        The conjunctions, which print as rules.
    optimal_ : bool
        Whether they are proved best.
    n_errors_ : int
        The training rows that they get wrong.
    """

    def __init__(
        self,
        *,
        max_terms: int | None = 1,
        max_literals: int | None = None,
        bias: str | Sequence[Hashable] | Callable[[Hypothesis], Any] = "general",
        criterion: str = "error",
        pos_label: Any = None,
        time_limit: float | None = 30.0,
    ) -> None:
        self.max_terms = max_terms
        self.max_literals = max_literals
        self.bias = bias
        self.criterion = criterion
        self.pos_label = pos_label
        self.time_limit = time_limit

    def fit(self, X: Any, y: Any) -> Self:
        """Search for the rules. `X` is a data frame, `{name: column}`, or rows of values."""
        for name in "max_terms", "max_literals":
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), minimum=1)
        precise = one_of("criterion", self.criterion, ["error", "precision"]) == "precision"
        if precise and self.max_terms != 1:
            raise InputError("criterion='precision' chooses one conjunction; it needs max_terms=1")
        names, columns = read_columns(X, y)
        table = training_table(names, columns)
        positive, classes, pos_label = _two_classes(y, self.pos_label)
        for attribute in zip(table.space.names, table.space.values, columns, strict=True):
            _require_categories(*attribute)
        table.require_labels(positive)

        with running_clock(self.time_limit) as clock:
            terms, self.optimal_ = self._search(Sample.of(table, positive, net=not precise), clock)
        self.terms_ = formula_of(table.space, terms)
        self.n_errors_ = int(np.count_nonzero(_accepted(table, self.terms_) != positive))
        self.classes_, self.pos_label_, self.n_features_in_ = classes, pos_label, len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        return self

    def predict(self, X: Any) -> Array:
        """The positive label where some rule holds, and the other label elsewhere."""
        check_is_fitted(self)
        X, rules = _narrowed(X, self.terms_)
        accepted = _accepted(new_table(X, rules.space, owner=type(self).__name__), rules)
        is_positive_last = self.classes_[1] == self.pos_label_
        return np.asarray(self.classes_.take((accepted == is_positive_last).view(np.uint8)))

    @property
    def ties_(self) -> tuple[Hypothesis, ...]:
        """Every conjunction that is as good as the chosen one, in the order of the bias."""
        check_is_fitted(self)
        if self._ties is None:
            raise AttributeError("ties_ is kept only with max_terms=1")
        return tuple(sorted(listed(iter(self._ties)), key=Bias(self.bias, self.terms_.space).key))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # on the measurements that its checks round
        tags.input_tags.categorical = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _search(self, sample: Sample, clock: Clock) -> tuple[list[Hypothesis], bool]:
        space = sample.table.space
        bias = Bias(self.bias, space)
        max_literals = min(self.max_literals or len(space.names), len(space.names))
        self._ties: Ties | None = None
        if self.max_terms == 1:
            precise = self.criterion == "precision"
            self._ties, proved = best_conjunctions(sample, max_literals, clock, precise=precise)
            favourite, sure = self._ties.favourite(bias, clock)
            return [favourite], proved and sure
        rules, proved = best_rule_set(sample, self.max_terms, max_literals, clock)
        terms = [sample.hypothesis(rule) for rule in rules]
        if not (isinstance(self.bias, str) and self.bias == "general"):
            # What is left to the bias is the wording: as long, and covering the same rows.
            table = counted_rows(sample)
            wordings = (Ties(table, [t], len(r)) for t, r in zip(terms, rules, strict=True))
            terms = [ties.favourite(bias, clock)[0] for ties in wordings]
        return terms, proved


def _accepted(table: Table, rules: Formula) -> Array:
    accepted = np.zeros(len(table), bool)
    for term in rules:
        accepted |= covered(table, term)
    return accepted


def _narrowed(X: Any, rules: Formula) -> tuple[Any, Formula]:
    """Only the columns that the rules ask about, if `X` is laid out as the training table was."""
    space, used = rules.space, attributes_in(rules) or [0]
    if getattr(X, "shape", ())[1:] != (len(space.names),):
        return X, rules
    if type(X) is np.ndarray and not X.dtype.names:
        X = _taken(X, used) if X.flags.c_contiguous else X[:, used]
    elif tuple(getattr(X, "columns", ())) == space.names:
        X = {space.names[j]: X[space.names[j]] for j in used}
    else:
        return X, rules
    part = HypothesisSpace({space.names[j]: space.values[j] for j in used})
    terms = (Hypothesis(part, tuple(term.codes[j] for j in used)) for term in rules if term.codes)
    return X, Formula(part, tuple(terms))


def _taken(X: Array, columns: list[int]) -> Array:
    part = np.empty((len(X), len(columns)), X.dtype)
    pieces = slices(len(X), _ROWS_AT_ONCE)
    in_threads(lambda rows: X[rows].take(columns, 1, part[rows], "clip"), pieces)  # unbuffered
    return part


def require_few_numbers(column: Hashable, count: int, are_whole: bool, advice: str) -> None:
    """Refuse a column of measurements, which rules could only learn by heart."""
    if count > (_MOST_WHOLE_VALUES if are_whole else _MOST_FRACTIONAL_VALUES):
        raise InputError(
            f"column {column!r} has {count:,} different numbers, and a rule can only ask for "
            f"one of them; {advice}"
        )


def _is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Integral) or (
        isinstance(value, numbers.Real) and not value % 1
    )


def _require_categories(name: Hashable, values: Sequence[Any], column: Column) -> None:
    held = [value for value in values if value is not None]
    is_numeric = not column.is_categorical and all(isinstance(v, numbers.Number) for v in held)
    if is_numeric:
        is_whole = all(_is_whole(value) for value in held)
        advice = (
            "bin it first, as with pandas.cut or KBinsDiscretizer(encode='ordinal'). "
            "If the numbers are names of categories, convert them to text"
        )
        require_few_numbers(name, len(held), is_whole, advice)
    if len(held) > MOST_VALUES:
        raise LimitError(
            f"column {name!r} has {len(held):,} different values, and the limit is "
            f"{MOST_VALUES:,}; if it is an ID, leave it out"
        )


def _two_classes(y: Any, pos_label: Any) -> tuple[Array, Array, Any]:
    """Which rows are positive, the two classes, and the positive one.

    The messages start with the words by which scikit-learn's tools know them.
    """
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    try:
        (codes,), classes = class_codes(y=y)
    except InputError as error:
        raise InputError(f"Unknown label type: {error}") from None
    if codes.shape[1:] == (1,):
        warn("A column-vector y was passed when a 1d array was expected", DataConversionWarning)
    codes, labels = as_column("y", codes), classes.tolist()
    if len(labels) > 2:
        raise InputError(
            f"Only binary classification is supported. y has the labels {listing(labels)}; "
            "pass y == label to tell one class from the rest"
        )
    pos_label = positive_label(labels, pos_label)
    positive = np.array([label == pos_label for label in labels])[codes]
    if labels == [pos_label] and pos_label not in (0, 1):
        raise InputError(f"y has only one class, {pos_label!r}, so no label is left for the rest")
    if len(labels) == 1:
        other = 1 - pos_label if labels == [pos_label] else pos_label
        classes = label_array(sorted([labels[0], type(labels[0])(other)]))
    return positive, classes, pos_label
