"""Rows that are no data sets, and columns that are no learners."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.io.totals import summary_rows

# In a small table with few decimals, the numbers alone cannot tell a mean from a data set.
_WORDS = (
    "(sub)?totals?|sum|(geo)?mean|average|avg|median|overall|wins|std|stdev|p values?"
    "|平均(值|序值|排名)?|均值|[合总小]计|标准差"
)
_SUMMARY = re.compile(rf"(grand )?({_WORDS})( ?(ranks?|accuracy|score))?", re.IGNORECASE)
_HINTS = "min(imum)?|max(imum)?|all|moyenne|promedio|durchschnitt|mittelwert|среднее|평균"
_SUSPECT = re.compile(rf"(?<![a-z])({_WORDS}|{_HINTS}|总体|整体)(?![a-z])", re.IGNORECASE)
# Nor can they tell 25.6 million parameters from a percentage.
_SIZE = re.compile(
    r"((n|num|no|number)( of)? )?(features|attributes|classes|instances|samples|param(eter)?s"
    r"|[gm]?flops|(run|training )?time)( \w{1,3})?|(样本|特征|属性|类别)数|参数量|(训练|运行)?时间",
    re.IGNORECASE,
)
_PUNCTUATION = re.compile(r"[\W_]+")
_ANOTHER_SCALE = 10
_DATASETS_COMPARED = 50
_LEARNERS_SUBTRACTED = 30


def refuse_strays(
    scores: Array, datasets: Sequence[Any], learners: Sequence[Any], kept: Collection[Any]
) -> None:
    """`scores` is (data sets, learners). The user has vouched for the names that are `kept`."""
    suspects = _called(_SUSPECT.search, datasets)
    rows = (
        [row for row in suspects if _called(_SUMMARY.fullmatch, [datasets[row]])]
        or summary_rows(scores.T, results=True, suspected=suspects)
        or _counts_of_wins(scores)
    )
    _refuse([datasets[i] for i in rows], "looks like a summary of the other data sets", kept)
    sample = scores[np.lexsort(scores.T[:2])[:: 1 + len(scores) // _DATASETS_COMPARED]]
    if not (suspects := _called(_SUSPECT.search, learners)):  # a total, too, is a + b
        _refuse([learners[i] for i in _gains(sample)], "looks like one learner minus another", kept)
    columns = summary_rows(sample, suspected=suspects)
    _refuse([learners[i] for i in columns], "looks like a summary of the other learners", kept)
    refuse_other_scales(scores, learners, kept)
    if list(datasets[:2]) == [0, 1] and _is_setting(scores) and learners[0] not in kept:
        raise InputError(
            f"column {learners[0]!r} may name the data sets or hold scores",
            "name it by {dataset}, or rank it by {keep}",
        )
    for names in datasets, learners:
        if len(sizes := _called(_SIZE.fullmatch, names)) <= len(names) / 2:
            _refuse([names[i] for i in sizes], "looks like a size or a time, not a score", kept)


def refuse_other_scales(scores: Array, names: Sequence[Any], kept: Collection[Any]) -> None:
    """Of the columns."""
    with np.errstate(all="ignore"):  # scores may be zero or infinite
        for odd in _far_apart(scores) + _whole_among_fractions(scores):
            rest = [names[i] for i in range(len(names)) if i not in odd]
            if not all(name in kept for name in rest):
                own, usual = np.median(scores[:, odd]), np.median(np.delete(scores, odd, axis=1))
                fault = f"is on another scale than {listing(rest, 5)}: about {own:g}, not {usual:g}"
                _refuse([names[i] for i in odd], fault, kept)


def _refuse(names: Sequence[Any], fault: str, kept: Collection[Any]) -> None:
    if strays := [name for name in names if name not in kept]:
        also = f" (as with {listing(strays[1:], 5)})" if strays[1:] else ""
        raise InputError(
            f"{strays[0]!r} {fault}{also}", "leave it out by {ignore}, or rank with it by {keep}"
        )


def _called(matches: Callable[[str], object], names: Sequence[Any]) -> list[int]:
    """The places of the names that match, or of crossed names with a part that does."""
    parts = (name if isinstance(name, tuple) else (name,) for name in names)
    words = ((_PUNCTUATION.sub(" ", str(part)).strip() for part in own) for own in parts)
    return [place for place, own in enumerate(words) if any(map(matches, own))]


def _counts_of_wins(scores: Array) -> list[int]:
    """The one row of whole numbers, if it counts how often each learner is first, or last."""
    (rows,) = np.nonzero((scores == np.trunc(scores)).all(axis=1))
    if len(rows) != 1 or len(scores) < 5:
        return []
    others = np.delete(scores, rows, axis=0)
    counts = ((others == best[:, None]).sum(axis=0) for best in (others.max(1), others.min(1)))
    return rows.tolist() if any((own == scores[rows]).all() for own in counts) else []


def _gains(scores: Array) -> list[int]:
    """The smallest column, if it is one learner's lead on another, or on the best of the others."""
    if len(scores) < 4 or not 2 < scores.shape[1] <= _LEARNERS_SUBTRACTED:
        return []
    column = int(np.abs(scores).sum(axis=0).argmin())
    own, others = np.abs(scores[:, column]), np.delete(scores, column, axis=1)
    if np.ptp(own) == 0 or not np.isfinite(scores).all():
        return []
    ordered = np.sort(others, axis=1).T
    pairs: list[Any] = [*combinations(others.T, 2), ordered[:2], ordered[:-3:-1]]
    leads = np.array([np.abs(a - b) for a, b in pairs])
    is_met = np.isclose(leads, own, rtol=1e-4, atol=1e-9).all(axis=1)
    return [column] if is_met.any() and len(np.unique(own)) > 2 else []


def _is_setting(scores: Array) -> bool:
    """Whether the first column has IDs or levels: all differ, in even steps or round numbers."""
    levels = np.unique(scores[:, 0])
    if not len(levels) == len(scores) > 4 or not np.isfinite(levels).all():
        return False
    is_coarser = any(
        (levels.round(n) == levels).all() and np.mean(scores[:, 1:].round(n) == scores[:, 1:]) < 0.3
        for n in range(4)
    )
    steps = np.diff(levels)
    return is_coarser or (np.allclose(steps, steps[0]) and np.ptp(levels) > np.ptp(scores[:, 1:]))


def _far_apart(scores: Array) -> list[list[int]]:
    """Groups of columns such as sizes, deviations, or percentages among fractions."""
    if (
        np.median(scores, axis=0).min() < 0 < scores.max()
    ):  # around zero, as R² is, any ratio occurs
        return []
    sizes = np.abs(scores)
    typical = np.median(sizes, axis=0)
    order, groups = typical.argsort(), []
    steps = typical[order[1:]] / typical[order[:-1]]
    for cut in np.flatnonzero((steps > 3) & np.isfinite(steps)) + 1:
        low, high = order[:cut], order[cut:]
        least, most = sizes[:, high].min(axis=1), sizes[:, low].max(axis=1)
        is_beside_shares = len(low) > len(high) and most.max() <= 1 and np.mean(least > 1) >= 0.8
        if is_beside_shares or (
            steps[cut - 1] > _ANOTHER_SCALE and np.mean(least > 3 * most) >= 0.8
        ):
            is_high_odd = (len(high), typical[high[0]] <= 1) <= (len(low), False)
            groups.append(sorted((high if is_high_odd else low).tolist()))
    return groups


def _whole_among_fractions(scores: Array) -> list[list[int]]:
    """Columns such as counts, ranks or IDs."""
    is_whole = (scores == np.trunc(scores)) & np.isfinite(scores)
    fractions, groups = scores[:, is_whole.mean(axis=0) < 0.5], []
    for column in np.flatnonzero(is_whole.all(axis=0)).tolist() if fractions.size else ():
        own, low, high = scores[:, column], fractions.min(), fractions.max()
        is_outside = np.mean((own < 2 * low - high) | (own > 2 * high - low)) >= 0.5
        if is_outside and own.max() > 1 and np.ptp(own) > 0:
            groups.append([column])
    return groups
