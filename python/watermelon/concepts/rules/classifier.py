"""A scikit-learn classifier that learns conjunctions, with its inductive bias in plain sight."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted

from watermelon._base.arrays import Array, as_column, as_weights, same_index
from watermelon._base.errors import InputError, warn
from watermelon._base.labels import class_codes, label_array
from watermelon._base.options import one_of, switch, whole_number
from watermelon._base.positive import positive_label
from watermelon._base.text import listing
from watermelon.concepts.examples.columns import read_columns
from watermelon.concepts.examples.covering import rows_accepted
from watermelon.concepts.examples.table import require_labels
from watermelon.concepts.rules.attributes import Examples, examples_of
from watermelon.concepts.rules.bias import Bias, listed
from watermelon.concepts.rules.clock import running_clock
from watermelon.concepts.rules.search import Goal, search
from watermelon.concepts.space import Hypothesis

_LEAST_MARGIN = 1e-6  # of a probability from one half, on the side of the prediction


class ConceptClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The best conjunction, or a short set of rules, for a table of categories and measurements.

    A rule asks that an attribute has a value or does not (=, ≠), or that it lies on one side of a
    threshold (≤, >). A missing value is a value of its own, None, and meets no threshold.

    Parameters
    ----------
    max_terms : int, None or "auto"
        The limit on the number of conjunctions, or rules. With a larger number than 1, or with
        None, the result has the fewest errors, then the fewest rules, then the fewest conditions.
        "auto" is for noisy data: it keeps a condition only if that saves enough errors.
    max_literals : int or None
        The limit on the number of conditions in one rule.
    bias : "general", "specific", list or callable
        The inductive bias, which chooses among equally good conjunctions. "general" prefers few
        conditions, and "specific" many. A list of attributes prefers conditions on those, the
        earlier the better. A function of a `Hypothesis` prefers its lowest value; it is never
        given ∅, which comes last.
    criterion : "error" or "precision"
        What makes a rule good: the fewest errors, or the best precision and then the best recall.
        "precision" needs `max_terms=1`.
    equality_only : bool
        Keep to the book's language, attribute=value, in which a number is a category.
    pos_label : label
        The class that the rules describe. Needed unless the labels are bools, 0/1 or -1/+1.
    time_limit : float or None
        Seconds to search, after which the best rules so far are kept. The proof of a single
        conjunction on measurements gets a tenth of them.

    Attributes
    ----------
    terms_ : Formula
        The conjunctions, which print as rules.
    optimal_ : bool
        Whether it is proved that no rules made of the candidate conditions are better. Of a column
        with more than 32 useful thresholds for ≤, or for >, the candidates are 32 spread evenly
        over those, and any that a quick first search used. With "auto" nothing is proved.
    n_errors_ : int
        How many training rows the rules get wrong. A row counts once if its weight is above zero.
    classes_ : numpy.ndarray
        The two labels, sorted.
    pos_label_ : label
        The class that the rules describe.

    Examples
    --------
    >>> import watermelon as wm
    >>> X = {"density": [0.697, 0.403, 0.243, 0.360], "sugar": [0.46, 0.24, 0.27, 0.37]}
    >>> wm.ConceptClassifier().fit(X, [True, True, False, False]).terms_
    if density > 0.38
    """

    def __init__(
        self,
        *,
        max_terms: int | Literal["auto"] | None = 1,
        max_literals: int | None = None,
        bias: str | Sequence[Hashable] | Callable[[Hypothesis], Any] = "general",
        criterion: Literal["error", "precision"] = "error",
        equality_only: bool = False,
        pos_label: Hashable | None = None,
        time_limit: float | None = 30.0,
    ) -> None:
        self.max_terms = max_terms
        self.max_literals = max_literals
        self.bias = bias
        self.criterion = criterion
        self.equality_only = equality_only
        self.pos_label = pos_label
        self.time_limit = time_limit

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Search for the rules.

        Parameters
        ----------
        X : data frame, dict of columns, or rows
            The examples. Columns may hold categories, numbers or times, and may have gaps.
        y : array-like
            The label of each row, of two classes.
        sample_weight : array-like, optional
            How much an error on each row counts. Weights that are not whole numbers are rounded
            to about a thousandth of their mean. For `max_terms="auto"` only their ratios matter,
            except in a table of counts.

        Returns
        -------
        ConceptClassifier
            The classifier itself.

        Examples
        --------
        >>> import watermelon as wm
        >>> X, y = wm.datasets.load_table_1_1()
        >>> wm.ConceptClassifier(bias="specific", pos_label="是").fit(X, y).terms_
        if 根蒂=蜷缩 and 敲声=浊响
        """
        goal = self._goal()
        names, columns = read_columns(X, y)
        positive, classes, pos_label = _two_classes(y, self.pos_label)
        require_labels(len(columns[0]), positive)
        same_index(X=X, y=y, sample_weight=sample_weight)
        weights = as_weights(sample_weight, len(positive))
        examples = examples_of(
            names,
            columns,
            positive,
            weights,
            measures=not goal.equality_only,
            weighs_evidence=goal.is_auto,
        )
        with running_clock(self.time_limit) as clock:
            self.terms_, self._ties = search(examples, goal, Bias(self.bias, examples.space), clock)

        accepted = [examples.covered_by(term) for term in self.terms_]
        is_rejected = ~np.logical_or.reduce([np.zeros(len(examples.positives), bool), *accepted])
        self.optimal_ = self.terms_.optimal
        self.n_errors_ = int(np.where(is_rejected, *examples.n_rows).sum())
        self._chances = _chances(examples, accepted, is_rejected)
        self.classes_, self.pos_label_, self.n_features_in_ = classes, pos_label, len(columns)
        self.__dict__.pop("feature_names_in_", None)
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        return self

    def predict(self, X: Any) -> Array:
        """Give the positive label where some rule holds, and the other label elsewhere.

        Parameters
        ----------
        X : data frame, dict of columns, or rows
            New examples. Columns are matched by name, or by position where there are no names.

        Returns
        -------
        numpy.ndarray
            A label for each row.

        Examples
        --------
        >>> import watermelon as wm
        >>> X = {"density": [0.697, 0.403, 0.243, 0.360], "sugar": [0.46, 0.24, 0.27, 0.37]}
        >>> model = wm.ConceptClassifier().fit(X, [1, 1, 0, 0])
        >>> model.predict({"density": [0.5, 0.3], "sugar": [0.1, 0.4]})
        array([1, 0])
        """
        is_last = self._accepted(X).any(axis=0) == (self.classes_[1] == self.pos_label_)
        return np.asarray(self.classes_.take(is_last.view(np.uint8)))

    def predict_proba(self, X: Any) -> Array:
        """Estimate the probability of each class, from the purest rule that covers the row.

        A rule's probability is the share of positives among the training rows that it covers,
        after adding one row of each class. The rows that no rule covers form one more such group.

        Parameters
        ----------
        X : data frame, dict of columns, or rows
            New examples. Columns are matched by name, or by position where there are no names.

        Returns
        -------
        numpy.ndarray
            A row for each example, and a column for each of `classes_`.

        Examples
        --------
        >>> import watermelon as wm
        >>> X = {"density": [0.697, 0.403, 0.243, 0.360], "sugar": [0.46, 0.24, 0.27, 0.37]}
        >>> model = wm.ConceptClassifier().fit(X, [1, 1, 0, 0])
        >>> model.predict_proba({"density": [0.5], "sugar": [0.1]})
        array([[0.25, 0.75]])
        """
        accepted = self._accepted(X)
        chances = np.full(accepted.shape[1], self._chances[-1])
        for rule in self._chances[:-1].argsort():
            chances[accepted[rule]] = self._chances[rule]
        is_positive_last = self.classes_[1] == self.pos_label_
        return np.column_stack([1 - chances, chances][:: 1 if is_positive_last else -1])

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
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.categorical = True
        return tags

    def _goal(self) -> Goal:
        if (is_auto := isinstance(self.max_terms, str)) and self.max_terms != "auto":
            raise InputError(f"max_terms must be a number, None or 'auto', not {self.max_terms!r}")
        max_terms, max_literals = (
            None if value is None else whole_number(name, value, minimum=1)
            for name, value in [
                ("max_terms", None if is_auto else self.max_terms),
                ("max_literals", self.max_literals),
            ]
        )
        by_precision = one_of("criterion", self.criterion, ["error", "precision"]) == "precision"
        if by_precision and max_terms != 1:
            raise InputError("criterion='precision' chooses one conjunction; it needs max_terms=1")
        equality_only = switch("equality_only", self.equality_only)
        return Goal(max_terms, max_literals, is_auto, by_precision, equality_only)

    def _accepted(self, X: Any) -> Array:
        check_is_fitted(self)
        return rows_accepted(X, self.terms_.space, self.terms_, type(self).__name__)


def _chances(examples: Examples, accepted: list[Array], is_rejected: Array) -> Array:
    """Laplace's estimate of a positive under each rule, and last under none."""
    positives, negatives = (
        np.array([weights[rows].sum() + examples.unit for rows in [*accepted, is_rejected]])
        for weights in (examples.positives, examples.negatives)
    )
    *rules, rest = positives / (positives + negatives)
    return np.append(np.maximum(rules, 0.5 + _LEAST_MARGIN), min(rest, 0.5 - _LEAST_MARGIN))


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
