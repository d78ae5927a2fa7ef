"""One fit, as a worker does it, and many of them through joblib."""

import copy
import numbers
import traceback
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import islice
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags
from sklearn.utils.parallel import Parallel, delayed

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError, InputTypeError
from watermelon._base.labels import label_array
from watermelon._base.text import listing, printable
from watermelon.experiments.fitting.splits import Split
from watermelon.experiments.inputs.data import Data, take

Outputs = dict[str, Array]
_SCALAR = bool | int | float | str | None


class Learner(NamedTuple):
    """A private copy of the user's estimator, and the names of its parameters that need a seed.

    `is_plain` marks one of scikit-learn's own that holds nothing but numbers and words. A shallow
    copy of it is a clone, and no code of the user's runs between its checks.
    """

    template: Any
    unseeded: tuple[str, ...]
    is_pairwise: bool
    is_classifier: bool
    is_plain: bool = False


class Fit(NamedTuple):
    """`wanted` names the outputs: "predictions", "scores", "probabilities", or a scorer's."""

    learner: Learner
    split: Split
    seed: int
    classes: Array | None
    wanted: dict[str, Any]
    sides: tuple[str, ...]


class Fault(NamedTuple):
    """An exception as text, which unlike the exception can always leave a worker."""

    error: str
    traceback: str

    @classmethod
    def of(cls, error: Exception) -> "Fault":
        first_line = str(error).strip().partition("\n")[0]
        return cls(printable(f"{type(error).__name__}: {first_line}"), traceback.format_exc())


def read_learner(learner: Any, setting: dict[str, Any] | None = None) -> Learner:
    if isinstance(learner, type) or not hasattr(learner, "fit"):
        raise InputTypeError(f"a learner must be an estimator object with fit(), not {learner!r}")
    template = clone(learner, safe=False)
    if setting:
        template.set_params(**clone(setting, safe=False))
    parameters = template.get_params() if hasattr(template, "get_params") else {}
    unseeded = tuple(
        name
        for name, value in parameters.items()
        if (value is None and name.rpartition("__")[2] == "random_state")
        or (hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None)
    )
    if not isinstance(template, BaseEstimator):
        return Learner(template, unseeded, False, hasattr(template, "predict_proba"))
    tags = get_tags(template)
    is_classifier = tags.estimator_type == "classifier"
    is_plain = type(template).__module__.startswith("sklearn.") and all(
        isinstance(value, _SCALAR) for value in vars(template).values()
    )
    return Learner(template, unseeded, tags.input_tags.pairwise, is_classifier, is_plain)


def fitted(learner: Learner, X: Any, y: Array, train: Array, seed: int) -> Any:
    """A new model, trained on copies of the rows."""
    model = copy.copy(learner.template) if learner.is_plain else clone(learner.template, safe=False)
    if learner.unseeded:
        parameters, seeds = model.get_params(), np.random.default_rng(seed)
        model.set_params(**{name: _seeded(parameters[name], seeds) for name in learner.unseeded})
    model.fit(_inputs(learner, X, train, train), y[train])
    return model


def run_fits(
    fits: Iterable[tuple[Any, Fit, Data]], n_jobs: int | None, *, singly: bool = False
) -> Iterator[tuple[Any, Outputs | Fault]]:
    """Yield each fit's tag and outcome as it ends; with `singly`, none waits for a batch."""
    if n_jobs is not None and not (isinstance(n_jobs, numbers.Integral) and n_jobs):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}")
    # Tables go as arguments of their own, which lets Dask send each to a worker only once.
    calls = ((tag, fit, data.X, data.y, data.X_test, data.is_finite) for tag, fit, data in fits)
    if (n_workers := joblib.effective_n_jobs(n_jobs)) == 1:
        yield from (_attempt(*call) for call in calls)
        return
    tasks = (delayed(_attempt)(*call) for call in calls)
    if joblib.parallel.get_active_backend()[0].supports_return_generator:
        batch_size = 1 if singly else "auto"
        yield from Parallel(n_jobs, return_as="generator_unordered", batch_size=batch_size)(tasks)
        return
    with Parallel(n_jobs) as parallel:
        while batch := list(islice(tasks, n_workers if singly else 16 * n_workers)):
            yield from parallel(batch)


def _attempt(
    tag: Any, fit: Fit, X: Any, y: Array, X_test: Any, is_finite: bool
) -> tuple[Any, Outputs | Fault]:
    is_checked = is_finite and fit.learner.is_plain and not any(fit.wanted.values())
    try:
        with config_context(assume_finite=True) if is_checked else nullcontext():
            return tag, _outputs(fit, X, y, X_test)
    except Exception as error:
        return tag, Fault.of(error)


def _outputs(fit: Fit, X: Any, y: Array, X_test: Any) -> Outputs:
    train = fit.split.train
    model, outputs = fitted(fit.learner, X, y, train, fit.seed), {}
    for side in fit.sides:
        table, rows = (X, train) if side == "train" else (X_test, fit.split.test)
        answers: Outputs = {}
        for name, scorer in fit.wanted.items():
            method = name if scorer else _method(model, name, fit.classes)
            if method not in answers:
                inputs = _inputs(fit.learner, table, rows, train)  # anew: a model may write on them
                answers[method] = (
                    np.asarray(float(scorer(model, inputs, y[rows])))
                    if scorer
                    else _answer(model, method, inputs, len(rows), fit.classes)
                )
            outputs[f"{side} {name}"] = answers[method]
    return outputs


def _method(model: Any, output: str, classes: Array | None) -> str:
    if output != "scores":
        return "predict" if output == "predictions" else "predict_proba"
    # Margins have fewer ties than probabilities, but only two classes give them one scale.
    is_binary = classes is not None and len(classes) == 2
    has_margins = hasattr(model, "decision_function")
    if has_margins and (is_binary or not hasattr(model, "predict_proba")):
        return "decision_function"
    return "predict_proba"


def _answer(model: Any, method: str, inputs: Any, n_rows: int, classes: Array | None) -> Array:
    """Predictions, or a column for each class of the data, even one that the model never saw."""
    answer = getattr(model, method)(inputs)
    if method == "predict_proba" and isinstance(answer, list) and classes is None:
        answer = np.column_stack([label[:, -1] for label in answer])  # multilabel
    answer = answer.toarray() if hasattr(type(answer), "toarray") else np.asarray(answer)
    if answer.shape[:1] != (n_rows,):
        raise InputError(f"{method} gave the shape {answer.shape} for {n_rows} rows")
    if method == "predict":
        answer = answer.ravel() if answer.size == n_rows else answer
        is_objects = answer.dtype.kind in "OT" and answer.ndim == 1
        return label_array(answer.tolist()) if is_objects else answer
    if classes is None:
        return answer
    if method == "decision_function" and answer.ndim == 2 and _scores_pairs(model):
        raise InputError("decision_function_shape='ovo' scores pairs, not classes; use 'ovr'")
    answer = np.column_stack([-answer, answer]) if answer.ndim == 1 else answer
    known, seen = classes.tolist(), np.asarray(getattr(model, "classes_", classes)).tolist()
    if answer.shape[1] != len(seen):
        raise InputError(f"{method} gave {answer.shape[1]} columns for the classes {listing(seen)}")
    if seen == known:
        return answer
    columns = np.full((n_rows, len(known)), 0.0 if method == "predict_proba" else -np.inf)
    columns[:, [known.index(label) for label in seen]] = answer
    return columns


def _scores_pairs(model: Any) -> bool:
    """Three classes have three pairs, so the shape of the answer cannot tell."""
    model = getattr(model, "best_estimator_", model)
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    return any(n.endswith("decision_function_shape") and v == "ovo" for n, v in parameters.items())


def _inputs(learner: Learner, X: Any, rows: Array, train: Array) -> Any:
    if not learner.is_pairwise:
        return take(X, rows)
    kernel = X if hasattr(type(X), "tocsr") else np.asarray(X)
    return kernel[np.ix_(rows, train)]


def _seeded(value: Any, seeds: np.random.Generator) -> Any:
    """A seed in place of None, or a seeded copy of a splitter."""
    seed = int(seeds.integers(2**31))
    if value is None:
        return seed
    splitter = copy.copy(value)
    splitter.random_state = seed
    return splitter
