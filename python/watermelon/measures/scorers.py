"""Measures as scikit-learn's scorers."""

import copy
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.metrics import make_scorer as make_their_scorer

from watermelon.measures.measure import Declared
from watermelon.measures.registry import as_measure
from watermelon.measures.undefined import NO_POSITIVE


class _Scorer(type(get_scorer("accuracy"))):  # type: ignore[misc]
    def _score(self, method_caller: Any, estimator: Any, X: Any, y_true: Any, **kwargs: Any) -> Any:
        classes, measure = getattr(estimator, "classes_", None), as_measure(self._score_func)
        scorer = copy.copy(self)
        if isinstance(classes, np.ndarray) and (self._kwargs | kwargs).get("pos_label") is None:
            # The columns are in the estimator's order, whatever that of the user's `labels`.
            known = {"pos_label": classes[-1]} if len(classes) == 2 else {"labels": classes}
            # Of 1 and 2, scikit-learn's own average precision is that of 1. The user must choose.
            if measure.definition.undefined == NO_POSITIVE and classes.tolist()[0] == 1:
                known.pop("pos_label", None)
            taken = {name: value for name, value in known.items() if name in measure.parameters}
            scorer._kwargs = self._kwargs | taken
        return super(_Scorer, scorer)._score(method_caller, estimator, X, y_true, **kwargs)


def make_scorer(score_func: Callable[..., Any], **options: object) -> Callable[..., float]:
    """scikit-learn's `make_scorer`, which also tells our function whose scores it is given.

    So a measure of scores or probabilities needs no `pos_label` for text labels. The positive
    class is the last one in sorted order.

    Parameters
    ----------
    score_func : callable
        A measure's function.
    **options
        `response_method`, `greater_is_better`, and the function's own options.

    Returns
    -------
    callable
        A scorer for `cross_validate` or `GridSearchCV`.

    Examples
    --------
    >>> import watermelon as wm
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = [[0], [1], [5], [6]], ["ripe", "ripe", "unripe", "unripe"]
    >>> scorer = wm.make_scorer(wm.roc_auc_score, response_method="predict_proba")
    >>> scorer(GaussianNB().fit(X, y), X, y)
    1.0
    """
    measure = as_measure(score_func)
    function, fixed = getattr(score_func, "func", score_func), getattr(score_func, "keywords", {})
    is_ours = isinstance(measure, Declared) and function.__module__.startswith("watermelon.")
    if is_ours:  # inside a partial, scikit-learn would not see pos_label, and pass the wrong column
        score_func, options = function, fixed | options
    scorer = make_their_scorer(score_func, **options)
    takes_scores = is_ours and measure.takes in ("scores", "probabilities")
    if takes_scores and scorer._response_method != "predict":
        scorer.__class__ = _Scorer
    return cast(Callable[..., float], scorer)
