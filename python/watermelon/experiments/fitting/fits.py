"""One fit, as a worker does it, and many of them through joblib."""

import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from watermelon._base.arrays import Array
from watermelon._base.distinct import distinct
from watermelon._base.errors import InputError, silenced
from watermelon._base.labels import label_array
from watermelon._base.names import classes_named
from watermelon._base.text import listing
from watermelon.experiments.fitting.failures import Fault
from watermelon.experiments.fitting.splits import Split
from watermelon.experiments.inputs.data import Dataset
from watermelon.experiments.inputs.learners import Learner, fitted, inputs_of

Outputs = dict[str, Array]
_LONG_LABELS_AT_ONCE = 1000  # a model makes each row's label as wide as the longest


class Fit(NamedTuple):
    """`wanted` names the outputs: "predictions", "scores", "probabilities", or a scorer's.

    A probe also gives the model's margins and probabilities, which show the smallest change.
    """

    learner: Learner
    split: Split
    seed: int
    classes: Array | None = None
    wanted: Mapping[str, Any] = {"predictions": None}
    sides: tuple[str, ...] = ("test",)
    is_probe: bool = False


def run_fits(
    fits: Iterable[tuple[Any, Fit, Dataset]],
    n_jobs: int | None,
    work: Callable[..., Outputs] | None = None,
    *,
    singly: bool = False,
) -> Iterator[tuple[Any, Outputs | Fault]]:
    """Yield each fit's tag and outcome as it ends; with `singly`, none waits for a batch."""
    if n_jobs is not None and not (isinstance(n_jobs, numbers.Integral) and n_jobs):
        raise InputError(f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}")
    # Tables go as arguments of their own, which lets Dask send each to a worker only once.
    calls = ((tag, work or outputs_of, fit, data.X, data.y, data.X_test) for tag, fit, data in fits)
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


def _attempt(tag: Any, work: Any, fit: Fit, *tables: Any) -> tuple[Any, Outputs | Fault]:
    try:  # the user did not ask for these two kinds of fit, and needs no warnings from them
        with silenced() if fit.is_probe or fit.split.cuts else nullcontext():
            return tag, work(fit, *tables)
    except Exception as error:
        return tag, Fault.of(error)


def outputs_of(fit: Fit, X: Any, y: Array, X_test: Any) -> Outputs:
    """A fit on a third of the rows that fails, or says one thing of all rows, gets each row thrice.

    Settings that count rows, such as the least size of a leaf, then act as they do on all the rows.
    """
    if not fit.split.cuts:
        return _outputs(fit, X, y, X_test)
    # A scorer's numbers cannot show it, so the predictions speak for them.
    witness = {name: "predictions" if scorer else name for name, scorer in fit.wanted.items()}
    wanted = {**dict.fromkeys(witness.values()), **fit.wanted}
    kept: Outputs = {}
    with suppress(Exception):
        first = _outputs(fit._replace(wanted=wanted), X, y, X_test)
        for name, other in witness.items():
            if (first[f"test {other}"] != first[f"test {other}"][0]).any():
                kept[f"test {name}"] = first[f"test {name}"]
    if len(kept) == len(witness):
        return kept
    thrice = fit.split._replace(listed_train=fit.split.train.repeat(3))
    return _outputs(fit._replace(split=thrice), X, y, X_test) | kept


def _outputs(fit: Fit, X: Any, y: Array, X_test: Any) -> Outputs:
    train, test = fit.split.train, fit.split.test
    model = fitted(fit.learner, X, y, train, fit.seed)

    def on(table: Any, rows: Array) -> Iterator[tuple[str, Array]]:
        inputs = partial(inputs_of, fit.learner, table, train=train)  # anew: a model may edit them
        answer = cache(lambda method: _answer(model, method, inputs, rows, fit.classes, y))
        for name, scorer in fit.wanted.items():
            if scorer:
                parts = np.split(rows, fit.split.cuts)
                scores = [
                    float(scorer(model, inputs(p), y[p])) if len(p) else np.nan for p in parts
                ]
                yield name, np.squeeze(scores)
            else:
                yield name, answer(_method(model, name, fit.classes))
        for method in ("decision_function", "predict_proba") if fit.is_probe else ():
            with suppress(Exception):
                yield method, np.asarray(getattr(model, method)(inputs(rows)), float)

    if fit.learner.is_simple and "train" in fit.sides and not any(fit.wanted.values()):
        both, n = dict(on(X, np.concatenate([test, train]))), len(test)  # the checks run once
        tested = {f"test {name}": output[:n].copy() for name, output in both.items()}
        return tested | {f"train {name}": output[n:] for name, output in both.items()}
    sides = {"test": (X_test, test), "train": (X, train)}
    return {f"{side} {name}": output for side in fit.sides for name, output in on(*sides[side])}


def _method(model: Any, output: str, classes: Array | None) -> str:
    if output != "scores":
        return "predict" if output == "predictions" else "predict_proba"
    # Margins have fewer ties than probabilities, but only two classes give them one scale.
    is_binary = classes is not None and len(classes) == 2
    has_margins = hasattr(model, "decision_function")
    if has_margins and (is_binary or not hasattr(model, "predict_proba")):
        return "decision_function"
    return "predict_proba"


def _answer(
    model: Any, method: str, inputs: Any, rows: Array, classes: Array | None, y: Array
) -> Array:
    """Predictions, or a column for each class of the data, even one that the model never saw."""
    if method == "predict" and y.dtype == object and len(rows) > _LONG_LABELS_AT_ONCE:
        pieces = np.array_split(rows, len(rows) // _LONG_LABELS_AT_ONCE + 1)
        return np.concatenate([_answer(model, method, inputs, p, classes, y) for p in pieces])
    answer = given = getattr(model, method)(inputs(rows))
    if method == "predict_proba" and isinstance(answer, list) and classes is None:
        answer = np.column_stack([label[:, -1] for label in answer])  # multilabel
    answer = answer.toarray() if hasattr(type(answer), "toarray") else np.asarray(answer)
    if answer.shape[:1] != (len(rows),):
        raise InputError(f"{method} gave the shape {answer.shape} for {len(rows)} rows")
    if method == "predict":
        answer = answer.ravel() if answer.size == len(rows) else answer
        if answer.ndim == 1 and (answer.dtype.kind in "OT" or y.dtype == object):
            codes, labels = distinct("the predictions", answer)
            return (np.array(labels, object) if y.dtype == object else label_array(labels))[codes]
        return answer
    if classes is None:
        return answer
    if method == "decision_function" and answer.ndim == 2 and _scores_pairs(model):
        raise InputError("decision_function_shape='ovo' scores pairs, not classes; use 'ovr'")
    answer = np.column_stack([-answer, answer]) if answer.ndim == 1 else answer
    known, seen = classes.tolist(), np.asarray(getattr(model, "classes_", classes)).tolist()
    seen = classes_named(given, method, seen) or seen
    if answer.shape[1] != len(seen):
        raise InputError(f"{method} gave {answer.shape[1]} columns for the classes {listing(seen)}")
    if seen == known:
        return answer
    columns = np.full((len(rows), len(known)), 0.0 if method == "predict_proba" else -np.inf)
    columns[:, [known.index(label) for label in seen]] = answer
    return columns


def _scores_pairs(model: Any) -> bool:
    """Three classes have three pairs, so the shape of the answer cannot tell."""
    model = getattr(model, "best_estimator_", model)
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    return any(n.endswith("decision_function_shape") and v == "ovo" for n, v in parameters.items())
