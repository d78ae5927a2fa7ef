"""Measures of rows that come batch by batch."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np

from watermelon._base.arrays import Array, are_columns, as_array, as_weights, n_rows_of, same_index
from watermelon._base.distinct import library_of
from watermelon._base.errors import InputError
from watermelon._base.names import column_names, declared_order, table_classes
from watermelon._base.options import is_listed
from watermelon._base.text import listing
from watermelon.measures.declaring import Data, Label
from watermelon.measures.registry import Metric, full_name, named_measures
from watermelon.summaries.counts import Confusion
from watermelon.summaries.parts import (
    Part,
    part_weights,
    present_labels,
    read_part,
    takes_labels,
    takes_scores,
)

_MOST_WAITING = 1 << 16


@dataclass(frozen=True)
class _Columns:
    """The classes of a table of scores, if there is one.

    Unnamed columns are taken to be numbered. That is sure only once the first and the last number
    have both been a label; until then they are `unseen`.
    """

    classes: list[Any] | None = None
    unseen: frozenset[int] = frozenset()

    @staticmethod
    def of(y_true: Any, output: Any, labels: Any) -> _Columns:
        present, n = present_labels(y_true), np.shape(output)[1]
        if labels is not None or column_names(output):
            order = declared_order(y_true)
            return _Columns(table_classes(output, "output", n, labels, present, order))
        if others := [label for label in present if label not in range(n)]:
            raise InputError(
                f"has {listing(others)}, but the columns of output are numbered 0 to {n - 1}",
                argument="y_true",
                advice="name their classes by labels=, or leave out rows that are padding",
            )
        return _Columns(list(range(n)), frozenset([0, n - 1]).difference(present))

    def __add__(self, other: _Columns) -> _Columns:
        if self.classes != other.classes:
            ours, theirs = (listing(own.classes or []) or "none" for own in (self, other))
            raise InputError(
                f"the columns of output were of the classes {ours}, and now are of {theirs}; "
                "keep the same columns, and name their classes by labels="
            )
        return _Columns(self.classes, self.unseen & other.unseen)

    def check(self) -> None:
        if self.classes and self.unseen:
            n = len(self.classes)
            raise InputError(
                f"no row has the label {listing(sorted(self.unseen))}, so the columns of output "
                f"may be of other classes; if they are numbered, pass labels=range({n})"
            )


@dataclass(frozen=True)
class _Batches:
    """All that is kept of one or more batches."""

    parts: list[Part]  # one for each summariser
    columns: _Columns
    largest_weight: float
    outputs: list[Any] | None  # the names of several outputs or labels

    def __add__(self, other: _Batches) -> _Batches:
        if self.outputs and other.outputs and self.outputs != other.outputs:
            raise InputError(
                f"the columns were {listing(self.outputs)}, and now are {listing(other.outputs)}; "
                "keep the same columns in the same order"
            )
        columns = self.columns + other.columns
        parts = [ours + theirs for ours, theirs in zip(self.parts, other.parts, strict=True)]
        largest_weight = max(self.largest_weight, other.largest_weight)
        return _Batches(parts, columns, largest_weight, self.outputs or other.outputs)


class Accumulator:
    """Exact measures over all the batches of a loop, or of several processes.

    Memory stays constant for measures of labels, probabilities and values. AUC and the other
    measures of ranking keep each distinct score, and your own plain function keeps every row.
    An accumulator can be pickled, and `a + b` has the rows of both.

    Parameters
    ----------
    metrics : str, callable, Measure, or a list or dict of them
        What to compute. A dict gives the results its own names.
    pos_label : label, optional
        The positive class. It is True or 1 for bools, {0, 1} and {-1, +1}. Other labels need it.
    labels : array-like, optional
        The classes, in the order of the columns of scores. By default, the columns' numbers.

    Examples
    --------
    >>> import watermelon as wm
    >>> total = wm.Accumulator(["accuracy", "recall"])
    >>> total.update([1, 0], [1, 1])
    >>> total.update([1, 0], [0, 1])
    >>> total.compute()
    {'accuracy': 0.25, 'recall': 0.5}
    >>> total.reset()
    """

    def __init__(
        self,
        metrics: Metric | Iterable[Metric] | Mapping[str, Metric],
        *,
        pos_label: Label = None,
        labels: Data | None = None,
    ) -> None:
        named = named_measures(metrics).items()
        self._measures = {name: measure.with_classes(pos_label, labels) for name, measure in named}
        of_scores = (m for m in self._measures.values() if m.takes != "labels")
        own_labels = (m.options.get("labels") for m in of_scores)
        self._labels = next((own for own in own_labels if own is not None), labels)
        self._counts_only = all(isinstance(s, Confusion) for s in self._summarisers())
        self.reset()

    def reset(self) -> None:
        """Forget every row."""
        self._total: _Batches | None = None
        self._waiting: list[tuple[bytes, bytes]] = []
        self._n_waiting = 0
        self._may_wait = False

    def update(self, y_true: Data | None, output: Data, sample_weight: Data | None = None) -> None:
        """Add a batch. One that raises an error changes nothing.

        Parameters
        ----------
        y_true : array-like or tensor
            Of the shape (rows,), or for images such as (batch, height, width). None for "mean".
        output : array-like or tensor
            Of the same shape, or with one more axis, second or last, for the classes' scores.
            A measure of labels then takes the class with the highest score.
        sample_weight : array-like, optional
            One weight for each row, image or pixel.
        """
        if hasattr(y_true, "numpy") and hasattr(output, "numpy"):
            y_true, output = as_numpy("y_true", y_true), as_numpy("output", output)
        truth: Any = y_true
        predicted: Any = output
        are_integers = (
            sample_weight is None
            and are_columns(truth, predicted, "i")
            and truth.dtype == predicted.dtype == np.int64
            and len(truth) < _MOST_WAITING
        )
        if are_integers and self._may_wait:
            # After one such batch no other can be wrong, and many are counted as fast as a few.
            self._waiting.append((truth.tobytes(), predicted.tobytes()))
            self._n_waiting += len(truth)
            if self._n_waiting >= _MOST_WAITING:
                self._flush()
        else:
            self._flush()
            same_index(y_true=y_true, output=output, sample_weight=sample_weight)
            if n_rows_of(output) != 0 or n_rows_of(y_true):
                self._add(*as_rows(y_true, output, sample_weight))
            self._may_wait |= are_integers and self._counts_only

    def compute(self) -> dict[str, float]:
        """Compute each measure of all the rows so far, as its function would.

        Returns
        -------
        dict
            The value of each measure by its name. It is an array if an option such as
            `average=None` asks for one.
        """
        self._flush()
        if self._total is None:
            raise InputError("there are no rows yet; call update first")
        as_weights([self._total.largest_weight], 1)
        self._total.columns.check()
        parts = dict(zip(self._summarisers(), self._total.parts, strict=True))
        for summariser, part in parts.items():
            part.seen.check(summariser)
        return {
            name: measure.definition.value(name, parts[measure.definition.summariser].summary)
            for name, measure in self._measures.items()
        }

    def __add__(self, other: Accumulator) -> Accumulator:
        """A new accumulator with the rows of both."""
        if not isinstance(other, Accumulator):
            return NotImplemented
        ours, theirs = (list(map(full_name, side._measures.values())) for side in (self, other))
        if ours != theirs:
            raise InputError(f"cannot add the measures {listing(theirs)} to {listing(ours)}")
        for first, second in zip(self._measures.values(), other._measures.values(), strict=True):
            for option, value in first.options.items():  # a name does not show arrays
                if is_listed(value) and not np.array_equal(value, second.options.get(option, ())):
                    raise InputError(f"cannot add {first.name} to one with other {option}")
        self._flush()
        other._flush()
        total = copy.copy(self)
        total._waiting = []
        if other._total:
            total._merge(other._total)
        return total

    def __radd__(self, other: int) -> Accumulator:
        """So that `sum` works."""
        nothing = copy.copy(self)
        nothing.reset()
        return self + nothing if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"Accumulator([{listing(self._measures)}])"

    def _summarisers(self) -> list[Any]:
        return list(dict.fromkeys(m.definition.summariser for m in self._measures.values()))

    def _add(self, y_true: Any, output: Any, sample_weight: Any) -> None:
        weights, parts = part_weights(sample_weight, np.shape(output)[0]), []
        summarisers = self._summarisers()
        is_table = np.shape(output)[1:] > (1,) >= np.shape(y_true)[1:]
        has_classes = is_table and any(takes_scores(s) or takes_labels(s) for s in summarisers)
        columns = _Columns.of(y_true, output, self._labels) if has_classes else _Columns()
        for summariser in summarisers:
            rows, seen = read_part(summariser, y_true, output, weights, columns.classes)
            if hasattr(summary := summariser.reduce(rows), "pieces"):
                summary = summariser.reduce(copy.deepcopy(rows))  # the caller may reuse its arrays
            parts.append(Part(summary, seen))
        has_outputs = np.shape(y_true)[1:] > (1,)
        outputs = (column_names(y_true) or column_names(output)) if has_outputs else None
        self._merge(_Batches(parts, columns, 1.0 if weights is None else weights.max(), outputs))

    def _merge(self, batches: _Batches) -> None:
        total = self._total + batches if self._total else batches
        for summariser, part in zip(self._summarisers(), total.parts, strict=True):
            if len(part.seen.labels) > 2:  # no later batch can mend that
                part.seen.check(summariser)
        self._total = total

    def _flush(self) -> None:
        if self._waiting:
            waiting, self._waiting, self._n_waiting = self._waiting, [], 0
            truth, output = (
                np.frombuffer(b"".join(side), np.int64) for side in zip(*waiting, strict=True)
            )
            self._add(truth, output, None)


def as_numpy(name: str, tensor: Any) -> Any:
    try:
        return tensor.numpy()
    except (TypeError, RuntimeError):  # it has a gradient, is on a GPU, or is of an unusual type
        return as_array(name, tensor) if n_rows_of(tensor) else tensor


def as_rows(y_true: Any, output: Any, weights: Any) -> tuple[Any, Any, Any]:
    """With a row for each pixel of an image, or each token of a text."""
    y_true, output = _with_axes("y_true", y_true), _with_axes("output", output)
    if output is None:
        as_array("output", output)  # raises
    weights = _with_axes("sample_weight", weights)
    if max(len(np.shape(y_true)), len(np.shape(output))) < 3:
        return y_true, output, weights
    if y_true is None:
        return None, *as_rows(output, output, weights)[1:]
    truth = as_array("y_true", y_true)
    if truth.ndim > 3 and truth.shape[1] == 1:  # a mask with an axis of one channel
        truth = truth[:, 0]
    if weights is not None:
        weights = as_array("sample_weight", weights)
        if weights.shape == truth.shape[:1]:
            weights = weights.repeat(truth[0].size)
        elif weights.ndim > 1 and weights.squeeze().shape != truth.squeeze().shape:
            raise InputError(
                f"has the shape {weights.shape}, and y_true {truth.shape}",
                argument="sample_weight",
                advice="give one weight for each image, or one for each pixel",
            )
        weights = weights.ravel()
    return truth.ravel(), _flattened(as_array("output", output), truth), weights


def _with_axes(name: str, values: Any) -> Any:
    """A single number is one row. Frames keep their names, and sparse tables stay sparse."""
    if values is None or library_of(values) or hasattr(values, "tocsr"):
        return values
    is_single = isinstance(values, Number) or getattr(values, "ndim", None) == 0
    return as_array(name, [values] if is_single else values)


def _flattened(output: Array, truth: Array) -> Array:
    if output.shape == truth.shape:
        return output.ravel()
    tables = [np.moveaxis(output, axis, -1) for axis in (1, -1) if output.ndim > truth.ndim]
    tables = [table for table in tables if table.shape[:-1] == truth.shape]
    if len(tables) == 1:
        return tables[0].reshape(truth.size, -1)
    advice = "the classes may be the second or the last axis, so reshape it to (rows, classes)"
    raise InputError(
        f"has the shape {output.shape}, and y_true {truth.shape}",
        argument="output",
        advice=advice if tables else "only an axis of classes, second or last, may differ",
    )
