"""The parameters that many functions share are described once, here."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_OF_ALL = """
y_true : array-like of shape (rows,)
    The true class of each row.
pos_label : label, optional
    The positive class. It is True or 1 for bools, {0, 1} and {-1, +1}. Other labels need it.
sample_weight : array-like of shape (rows,), optional
    The weight of each row. A row of weight 2 counts as two rows.
confidence_level : float, default 0.95
    The level of each interval on its own.
axis : int, optional
    Scores many models in one call. It is the axis of the predictions that runs over the rows.
    Each slice across the other axes is one model, and the result gains those axes.
"""
_BY_OUTPUT = {
    "labels": """
y_pred : array-like of shape (rows,)
    The predicted class of each row.
labels : array-like, optional
    The classes to use, in order. By default, all classes that occur, sorted.
average : {"binary", "micro", "macro", "macro_pr", "weighted", "samples"} or None
    How classes are combined. The averages also take multilabel data: tables of 0 and 1.

    - "binary": only the positive class. The data must have at most two classes.
    - None: one value for each class.
    - "micro": from the counts summed over all classes.
    - "macro": the mean of the classes' values.
    - "weighted": that mean, with each class weighted by its number of true rows.
    - "macro_pr": the book's macro-F, which is the F of macro-precision and macro-recall.
    - "samples": the mean of each row's own value, for multilabel data.
zero_division : {"warn", 0, 1, np.nan}, default "warn"
    What an undefined value counts as. "warn" is 0 with a warning. Means leave NaN out.
normalize : bool, default True
    False gives the number of rows instead of their share.
""",
    "scores": """
y_score : array-like of shape (rows,)
    A score for each row; higher means more likely positive. Only the order of scores counts.
labels : array-like, optional
    The class of each column of scores. By default, a data frame's column names, or else sorted.
average : {"macro", "weighted", "micro", "samples"} or None, default "macro"
    How columns of scores are combined: their mean, that mean weighted by class size, all cells
    as one column, or the mean of each row's own value. None gives a value for each column.
""",
    "probabilities": """
y_proba : array-like of shape (rows,) or (rows, classes)
    The probability of the positive class, or of each class.
y_prob : array-like of shape (rows,)
    The probability of the positive class.
labels : array-like, optional
    The class of each column. By default, a data frame's column names, or else sorted.
""",
    "values": """
y_true : array-like of shape (rows,) or (rows, outputs)
    The true numbers. They must be finite.
y_pred : array-like of the same shape
    The predicted numbers.
multioutput : {"uniform_average", "raw_values"} or array-like, default "uniform_average"
    How several outputs are combined: their mean, a value for each, or a mean with these weights.
    R² and the explained variance also take "variance_weighted".
force_finite : bool, default True
    If the true values are constant, give 1 to a perfect prediction and 0 to any other, with a
    warning. False gives NaN and -inf.
""",
}
_GIVE_ARRAYS = {
    "average": "`average=None` gives a value for each class.",
    "multioutput": '`multioutput="raw_values"` gives a value for each output.',
    "axis": "`axis` gives a value for each model.",
}


def documented(takes: str) -> Callable[[Function], Function]:
    """Complete the docstring of a function that takes this kind of output.

    It gains each parameter that it does not describe itself, and if it has no Returns, those of
    a measure.
    """

    def complete(function: Function) -> Function:
        text = inspect.cleandoc(function.__doc__ or "")
        summary, *parts = re.split(r"\n\n([\w ]+)\n-{3,}\n", text)
        own = dict(zip(parts[::2], parts[1::2], strict=True))
        known = _OF_ALL + _BY_OUTPUT[takes] + own.pop("Parameters", "")
        entries = {
            entry.split()[0]: entry.strip() for entry in re.split(r"\n(?=\w)", known.strip())
        }
        names = inspect.signature(function).parameters
        arrays = [line for name, line in _GIVE_ARRAYS.items() if name in names]
        returns = ["float or ndarray" if arrays else "float", "The measure, as one float.", *arrays]
        sections = {
            "Parameters": "\n".join(entries[name] for name in names if name in entries),
            "Returns": "\n    ".join(returns),
        }
        shown = (f"{title}\n{'-' * len(title)}\n{body}" for title, body in (sections | own).items())
        function.__doc__ = "\n\n".join([summary, *shown])
        return function

    return complete
