"""Section 2.5: a loss as bias, variance and noise, from stored predictions."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from watermelon._base.arrays import (
    Array,
    as_array,
    as_column,
    as_floats,
    as_numeric,
    same_index,
)
from watermelon._base.distinct import library_of
from watermelon._base.errors import InputError
from watermelon._base.frames import Frame, data_frame
from watermelon._base.labels import code_labels
from watermelon._base.names import in_order_of
from watermelon._base.options import one_of
from watermelon._base.results import Result
from watermelon._base.threads import in_threads, slices
from watermelon.measures.declaring import Data

LOSSES = ("squared", "zero_one", "0-1")
TERMS = ("loss", "bias", "variance", "noise")
_CELLS_PER_PIECE = 1 << 18
_FEW_CLASSES = 12  # for which a comparison with each is quicker than counting
_FEWEST_SAMPLES = 16  # in a piece, so that it reads whole cache lines


@dataclass(frozen=True, kw_only=True, repr=False)
class Decomposition(Result):
    """A loss as the sum of bias, variance and noise.

    Attributes
    ----------
    loss : float
        The sum of the three terms.
    bias, variance, noise : float
        Under squared loss, `bias` is the squared bias. Under 0-1 loss, the other two are signed.
    observed_loss : float
        The loss on the labels given. It differs from `loss` only for squared loss with `truth`,
        and then only by chance.
    bias_includes_noise : bool
        Whether the noise could not be told from the bias.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.decompose([[1], [3]], [1], truth=[0]).to_frame()["bias"].to_list()
    [4.0]
    """

    loss: float
    bias: float
    variance: float
    noise: float
    observed_loss: float
    bias_includes_noise: bool

    def to_frame(self) -> Frame:
        """The loss and its terms, as one row.

        Returns
        -------
        DataFrame
            The columns loss, bias, variance and noise.
        """
        return data_frame({term: [getattr(self, term)] for term in TERMS})

    def _caption(self) -> str:
        return repr(self).partition("\n")[2]

    def __repr__(self) -> str:
        text = f"loss {self.loss:.4g} = bias {self.bias:.4g} + variance {self.variance:.4g}"
        if self.bias_includes_noise:
            return f"{text}\nThe bias includes the noise; truth or repeated labels would part them."
        return f"{text} + noise {self.noise:.4g}"


def decompose(
    predictions: Data,
    y: Data,
    *,
    loss: Literal["squared", "zero_one", "0-1"] = "squared",
    truth: Data | None = None,
) -> Decomposition:
    """Split the loss of stored predictions into bias, variance and noise (formulas 2.37 to 2.42).

    Parameters
    ----------
    predictions : array-like
        One row for each fit, and one column for each sample.
    y : array-like
        The label of each sample, or several rows of repeated labels.
    loss : {"squared", "zero_one"}, default "squared"
        The loss to split.
    truth : array-like, optional
        The noise-free target of each sample. With neither this nor repeated labels, the bias
        includes the noise.

    Returns
    -------
    Decomposition
        `.loss`, `.bias`, `.variance` and `.noise`.

    Examples
    --------
    >>> import watermelon as wm
    >>> wm.decompose([[1], [1], [1], [0]], [0], loss="zero_one").variance
    -0.25
    """
    is_squared = one_of("loss", loss, LOSSES) == "squared"
    same_index(y=y if getattr(y, "ndim", 0) == 1 else None, truth=truth)
    predictions = _in_order_of_samples(predictions, y)
    given = {"predictions": predictions, "y": y} | ({} if truth is None else {"truth": truth})
    if is_squared:
        arrays = [as_numeric(name, values) for name, values in given.items()]
    else:
        arrays, low, classes = code_labels(**{name: as_array(name, v) for name, v in given.items()})
    fits, labels, *known = arrays
    if fits.ndim != 2:
        raise InputError(f"predictions must be (fits, samples), not of the shape {fits.shape}")
    n_samples = fits.shape[1]
    labels = labels.reshape(1, -1) if labels.shape in ((n_samples,), (n_samples, 1)) else labels
    tables = [fits, labels, *(as_column("truth", column)[None] for column in known)]
    for name, table in zip(given, tables, strict=True):
        if table.shape[1:] != (n_samples,):
            raise InputError(f"predictions has {n_samples} samples, but {name} is {table.shape}")

    def sums(part: slice) -> list[float]:
        pieces = [table[:, part] for table in tables]
        if is_squared:
            terms = _squared_terms(*[piece.astype(float, copy=False) for piece in pieces])
        else:
            terms = _zero_one_terms(*_shares_of_votes(pieces, low, len(classes)))
        return [float(term.sum()) for term in terms]

    height = len(fits) if is_squared else max(len(fits), len(classes))
    parts = slices(n_samples, max(_CELLS_PER_PIECE // height, _FEWEST_SAMPLES))
    bias, variance, noise, observed = [
        sum(term) / n_samples for term in zip(*in_threads(sums, parts), strict=True)
    ]
    if not math.isfinite(bias + noise + observed):  # only now is NaN or infinity searched for
        for name, values in zip(given, arrays, strict=True):
            as_floats(name, values)
        raise InputError("the errors are too large for float64; rescale predictions and y")
    return Decomposition(
        loss=bias + variance + noise,
        bias=bias,
        variance=variance,
        noise=noise,
        observed_loss=observed,
        bias_includes_noise=truth is None and len(labels) == 1,
    )


def _in_order_of_samples(predictions: Any, y: Any) -> Any:
    """A frame's columns may name the samples, as the index or the columns of `y` do."""
    if library_of(y) == library_of(predictions) == "pandas" and y.ndim == 1 < predictions.ndim:
        is_named = y.index.is_unique and set(y.index) == set(predictions.columns)
        return predictions[y.index] if is_named else predictions
    return in_order_of(y, predictions, "predictions", "y")


@np.errstate(over="ignore", invalid="ignore")
def _squared_terms(fits: Array, labels: Array, truth: Array | None = None) -> tuple[Array, ...]:
    """The bias, variance, noise and observed loss of each sample."""
    mean_fit, mean_label = fits.mean(axis=0), labels.mean(axis=0)
    deviations = fits - mean_fit
    variance, spread = np.einsum("ij,ij->j", deviations, deviations) / len(fits), labels.var(axis=0)
    miss = (mean_fit - mean_label) ** 2 + spread
    if truth is not None:
        return (
            (mean_fit - truth) ** 2,
            variance,
            (mean_label - truth) ** 2 + spread,
            miss + variance,
        )
    # The labels' own mean is noisy too, which the divisor of repeats - 1 allows for.
    noise = spread * len(labels) / max(len(labels) - 1, 1)
    return miss - noise, variance, noise, miss + variance


def _shares_of_votes(tables: list[Array], low: int, n_classes: int) -> list[Array]:
    """For each table, the share of its rows that name each class, as (classes, samples)."""
    if n_classes <= _FEW_CLASSES:
        small = (table.astype(np.uint8) - np.uint8(low % 256) for table in tables)
        classes = np.arange(n_classes, dtype=np.uint8)[:, None, None]
        return [(t == classes).sum(1, np.min_scalar_type(len(t))) / len(t) for t in small]
    codes = np.concatenate(tables, dtype=np.intp, casting="unsafe") - low
    if n_classes > codes.size:  # most classes are absent from so few samples
        present, codes = np.unique(codes, return_inverse=True)
        n_classes = len(present)
    n_samples = codes.shape[1]
    cells = np.split(
        codes * n_samples + np.arange(n_samples), np.cumsum([len(t) for t in tables[:-1]])
    )
    votes = [
        np.bincount(rows.ravel(), minlength=n_classes * n_samples) / len(rows) for rows in cells
    ]
    return [shares.reshape(n_classes, n_samples) for shares in votes]


def _zero_one_terms(fits: Array, labels: Array, truth: Array | None = None) -> tuple[Array, ...]:
    """The same terms, from shares of votes. Tied classes share the mode, whatever their names."""

    def mode(shares: Array) -> Array:
        is_top = shares == shares.max(axis=0)
        return np.asarray(is_top / is_top.sum(axis=0))

    def loss(these: Array, those: Array) -> Array:
        return np.asarray(1 - (these * those).sum(axis=0))

    right = mode(labels) if truth is None else truth
    bias, noiseless, observed = loss(mode(fits), right), loss(fits, right), loss(fits, labels)
    return bias, noiseless - bias, observed - noiseless, observed
