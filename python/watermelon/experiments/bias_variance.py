"""Section 2.5 from fits: train on many resampled sets, and decompose the test loss."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, overload

import numpy as np

from watermelon._base.arrays import Array, as_array
from watermelon._base.errors import InputError
from watermelon._base.machine import require_memory
from watermelon._base.names import in_order_of
from watermelon._base.options import one_of, whole_number
from watermelon._base.progress import progress
from watermelon._base.seeds import Seed, as_seed
from watermelon.experiments.assess import frozen
from watermelon.experiments.curves import Sweep
from watermelon.experiments.decomposition import LOSSES, TERMS, Decomposition, decompose
from watermelon.experiments.fitting.failures import Failure, Fault, refuse_failures
from watermelon.experiments.fitting.fits import Fit, run_fits
from watermelon.experiments.fitting.splits import Split, require_fits
from watermelon.experiments.inputs.data import common_rows, indexable, read_data, take
from watermelon.experiments.inputs.learners import Estimator, read_sweep
from watermelon.experiments.splitters import HoldOut
from watermelon.measures.declaring import Data


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BiasVarianceCurve(Sweep):
    """Bias, variance and noise over the values of a parameter.

    Attributes
    ----------
    parameter : str
        Its name.
    values : tuple
        Its values.
    loss, bias, variance, noise : ndarray
        The terms of a `Decomposition` at each value.
    bias_includes_noise : bool
        Whether the noise could not be told from the bias.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> sweep = {"parameter": "n_neighbors", "values": [1, 25]}
    >>> curve = wm.bias_variance(KNeighborsClassifier(), X, y, **sweep, n_repeats=5, rng=0)
    >>> list(curve.to_frame().columns)
    ['n_neighbors', 'loss', 'bias', 'variance', 'noise']
    >>> ax = curve.plot()
    """

    loss: Array
    bias: Array
    variance: Array
    noise: Array
    bias_includes_noise: bool

    def _columns(self) -> dict[str, Array]:
        return {term: getattr(self, term) for term in TERMS}

    def _lines(self) -> tuple[str, dict[str, Array]]:
        joined = {"loss": self.loss, "bias and noise": self.bias, "variance": self.variance}
        return "Expected loss", joined if self.bias_includes_noise else self._columns()


@overload
def bias_variance(
    learner: Estimator, *data: Any, parameter: None = ..., **options: Any
) -> Decomposition: ...
@overload
def bias_variance(
    learner: Estimator, *data: Any, parameter: str, **options: Any
) -> BiasVarianceCurve: ...
def bias_variance(  # type: ignore[misc]  # the overloads need only tell the results apart
    learner: Estimator,
    X: Any,
    y: Data,
    X_test: Any = None,
    y_test: Any = None,
    *,
    loss: Literal["squared", "zero_one", "0-1"] | None = None,
    truth: Any = None,
    n_repeats: int = 200,
    train_size: int | None = None,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    n_jobs: int | None = None,
    rng: Seed = None,
) -> Decomposition | BiasVarianceCurve:
    """Fit a learner on many resampled training sets, and split its test loss into terms.

    Parameters
    ----------
    learner : estimator
        A scikit-learn estimator or pipeline, or any object with `fit` and `predict`.
    X : array, data frame or sparse matrix
        One row for each example.
    y : array-like
        The class or value of each row.
    X_test, y_test : array-like, optional
        The test set; by default 30% of the rows. `y_test` may be repeats by rows.
    loss : {"squared", "zero_one"}, optional
        By default "zero_one" for a classifier, and otherwise "squared".
    truth : function or array-like, optional
        The noise-free target: a function of `X_test`, or its values there (on `X`, if there is
        no `X_test`).
    n_repeats : int, default 200
        How many training sets are drawn, with replacement.
    train_size : int, optional
        The rows of each set. With far fewer than `X` has, the sets are nearly independent.
    parameter : str, optional
        The name of a parameter to vary. All its values get the same training sets.
    values : list, optional
        Its values.
    n_jobs, rng
        As for `assess`.

    Returns
    -------
    Decomposition or BiasVarianceCurve
        The second if a parameter is varied.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> terms = wm.bias_variance(GaussianNB(), X, y, n_repeats=10, rng=0)
    >>> terms.loss < 0.1, terms.bias_includes_noise
    (True, True)
    """
    values, learners = read_sweep(learner, parameter, values)
    n_repeats, seed = whole_number("n_repeats", n_repeats, minimum=2), as_seed(rng)
    require_fits(n_fits := n_repeats * len(learners))
    is_classifier = learners[0].is_classifier
    loss = one_of("loss", loss, (None, *LOSSES)) or ("zero_one" if is_classifier else "squared")
    data = read_data(X, y, is_labels=is_classifier or loss != "squared")
    if data.y.ndim > 1:
        raise InputError(f"y must have one target per row, not the shape {data.y.shape}")
    if (X_test is None) != (y_test is None):
        raise InputError("give both X_test and y_test, or neither")
    if X_test is None:
        splitter = HoldOut(stratify=data.classes is not None, random_state=seed + 1)
        pool, test = next(splitter.split(data.X, data.y))
        y_test = data.y[test]
    else:
        is_column = as_array("y_test", y_test).shape[1:] in ((), (1,))
        n_test = common_rows(X_test=X_test, y_test=y_test if is_column else None)
        pool, test = np.arange(len(data.y)), np.arange(n_test)
        data = data._replace(X_test=indexable(in_order_of(X, X_test, "X_test", "X")))
    if callable(truth):
        truth = truth(take(data.X_test, test))
    elif truth is not None:
        common_rows(X=data.X_test, truth=truth)
        truth = as_array("truth", truth)[test]
    decompose(data.y[np.zeros((1, len(test)), int)], y_test, loss=loss, truth=truth)  # checks early
    size = len(pool) if train_size is None else whole_number("train_size", train_size, minimum=1)
    require_memory("a training set and the predictions", 16 * (size + n_repeats * len(test)))
    results = []
    with progress("Fitting", n_fits) as advance:
        for one in learners:
            draw, rows = np.random.default_rng(seed).integers, {}  # anew: all get the same sets
            sets = (pool[draw(len(pool), size=size)] for _ in range(n_repeats))
            fits = (
                (i, Fit(one, Split(train, test, len(data.y)), (seed << 32) + i), data)
                for i, train in enumerate(sets)
            )
            for number, outcome in run_fits(fits, n_jobs):
                if isinstance(outcome, Fault):
                    failure = Failure(type(learner).__name__, None, number, *outcome)
                    refuse_failures([failure], "a fit failed, and the others alone would mislead")
                rows[number] = outcome["test predictions"]
                advance(1)
            predictions = np.array([rows[number] for number in range(n_repeats)])
            results.append(decompose(predictions, y_test, loss=loss, truth=truth))
    if parameter is None:
        return results[0]
    return BiasVarianceCurve(
        parameter=parameter,
        values=values,
        bias_includes_noise=results[0].bias_includes_noise,
        **{term: frozen([getattr(result, term) for result in results]) for term in TERMS},
    )
