"""Every name of `sklearn.metrics`: ours where we have it, and otherwise scikit-learn's own.

Results are scikit-learn's plain arrays and tuples. scikit-learn is imported only for a name of its.
"""

import functools
import importlib
from collections.abc import Callable
from inspect import signature
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, cast

import numpy as np

import watermelon
from watermelon._base.arrays import Array
from watermelon._base.errors import warn
from watermelon.summaries.counts import Confusion
from watermelon.summaries.pairs import read_pairs

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_DOC = """{usage}Returns
-------
{kind}
    scikit-learn's plain result. `watermelon.{name}` gives an object with more.

Examples
--------
>>> from watermelon.metrics import {name}
>>> type({name}([0, 1, 1], [0, 1, 0])).__name__
'{kind}'
"""


def _giving(
    convert: Callable[[Any], _Result], function: Callable[_Arguments, Any]
) -> Callable[_Arguments, _Result]:
    @functools.wraps(function)
    def wrapper(*args: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        return convert(function(*args, **options))

    usage = (function.__doc__ or "").partition("Returns\n-")[0]
    kind = "tuple" if convert is tuple else "ndarray"
    wrapper.__doc__ = _DOC.format(usage=usage, name=function.__name__, kind=kind)
    vars(wrapper)["__signature__"] = signature(function).replace(return_annotation=kind)
    wrapper.__module__ = __name__  # so that it can be pickled
    return wrapper


def _table(matrix: "watermelon.ConfusionMatrix") -> Array:
    if len(matrix.labels) == 1:
        warn("there is only one label, so the matrix is 1 x 1; list all by labels=", UserWarning)
    return np.asarray(matrix)


_array: Callable[[Any], Array] = np.asarray
_arrays: Callable[[Any], tuple[Array, ...]] = tuple

confusion_matrix = _giving(_table, watermelon.confusion_matrix)
multilabel_confusion_matrix = _giving(_array, watermelon.multilabel_confusion_matrix)
roc_curve = _giving(_arrays, watermelon.roc_curve)
precision_recall_curve = _giving(_arrays, watermelon.precision_recall_curve)
det_curve = _giving(_arrays, watermelon.det_curve)


def _like(function: _Function) -> Callable[[Callable[..., Any]], _Function]:
    """Give a wrapper the function's name, help and types."""
    decorator = functools.wraps(function, assigned=("__name__", "__doc__"))
    return cast(Callable[..., _Function], decorator)


def _warn_of_order(table: Any, labels: Any) -> None:
    if labels is not None and np.shape(table)[1:] > (1,) and list(labels) != sorted(labels):
        warn(
            "labels is not sorted: here it names the columns in its own order, but scikit-learn "
            "would sort it; if the columns are those of predict_proba, pass sorted(labels)",
            UserWarning,
        )


@_like(watermelon.balanced_accuracy_score)
def balanced_accuracy_score(y_true: Any, y_pred: Any, **options: Any) -> Any:
    value = watermelon.balanced_accuracy_score(y_true, y_pred, **options)
    tp, fp, fn, _ = Confusion().reduce(read_pairs(y_true, y_pred, None, options.get("axis"))).counts
    if ((tp + fn == 0) & (fp > 0)).any():
        warn("y_pred has classes that y_true does not", UserWarning)
    return value


@_like(watermelon.log_loss)
def log_loss(y_true: Any, y_proba: Any = None, *, y_pred: Any = None, **options: Any) -> Any:
    y_proba = y_pred if y_proba is None else y_proba  # its name until scikit-learn 1.8
    value = watermelon.log_loss(y_true, y_proba, **options)
    _warn_of_order(y_proba, options.get("labels"))
    return value


@_like(watermelon.brier_score_loss)
def brier_score_loss(y_true: Any, y_proba: Any, **options: Any) -> Any:
    value = watermelon.brier_score_loss(y_true, y_proba, **options)
    _warn_of_order(y_proba, options.get("labels"))
    return value


@_like(watermelon.hinge_loss)
def hinge_loss(y_true: Any, pred_decision: Any, **options: Any) -> Any:
    value = watermelon.hinge_loss(y_true, pred_decision, **options)
    _warn_of_order(pred_decision, options.get("labels"))
    return value


if TYPE_CHECKING:  # the names above keep their types
    from watermelon import *  # type: ignore[assignment]  # noqa: F403


def __getattr__(name: str) -> Any:
    if name in ("cluster", "pairwise"):
        return importlib.import_module(f"{__name__}.{name}")
    if name.startswith("_") and name != "__all__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name not in vars(watermelon)["__all__"]:
        return getattr(importlib.import_module("sklearn.metrics"), name)
    globals()[name] = getattr(watermelon, name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
