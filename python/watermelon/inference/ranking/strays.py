"""Rows that are no data sets, and columns that are no learners."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.text import listing
from watermelon.io import words
from watermelon.io.coincidence import rounding
from watermelon.io.means import means_of_runs, means_of_some, weighted_means
from watermelon.io.subtotals import summaries_of_runs
from watermelon.io.totals import DOUBTFUL, SURE, summary_rows
from watermelon.io.words import having

_ANOTHER_SCALE = 10
_DATASETS_COMPARED = 50
_LEARNERS_COMBINED = 30


def check_strays(
    scores: Array,
    datasets: Sequence[Any],
    learners: Sequence[Any],
    weights: Sequence[Array],
    kept: Collection[Any],
    higher_is_better: bool | None,
) -> list[str]:
    """Refuse those that are sure, and remark on those that are doubtful.

    `scores` is (data sets, learners), and each of the `weights` has a number for each data set.
    The user has vouched for the names that are `kept`.
    """
    if list(datasets[:2]) == [0, 1] and _is_setting(scores) and learners[0] not in kept:
        raise InputError(
            f"column {learners[0]!r} may name the data sets or hold scores",
            "name it by {dataset}, or rank it by {keep}",
        )
    # One order for every table, since that of a long one's rows is also that of its learners.
    by_name = sorted(range(len(learners)), key=lambda i: str(learners[i]))
    in_runs = [datasets[row] for row in summaries_of_runs(scores.T[by_name])]
    in_runs = in_runs or [datasets[row] for row in means_of_runs(scores[:, by_name])]
    by_score = np.lexsort(scores.T[by_name]).tolist()
    scores = scores[by_score][:, by_name]
    datasets, learners = [datasets[i] for i in by_score], [learners[i] for i in by_name]
    sample = scores[:: 1 + len(scores) // _DATASETS_COMPARED]
    suspects = having(words.MAYBE_SUMMARY, datasets)
    rows = {row: 0.0 for row in suspects if having(words.SUMMARY, [datasets[row]])}
    rows = rows or summary_rows(scores.T, results=True, suspected=suspects)
    remarks = _judged(rows, datasets, "looks like a summary of the other data sets", kept)
    if _are_ranks(scores):  # so each row is a data set's, and each column a learner's
        return remarks
    _refuse(in_runs, "looks like a summary of the data sets next to it", kept)
    means = sorted({row for own in weights for row in weighted_means(scores, own[by_score])})
    _refuse([datasets[row] for row in means], "looks like a weighted mean of the others", kept)
    suspects = having(words.MAYBE_SUMMARY, learners)  # a total, too, is a + b
    gains = having(words.GAIN, learners) or ([] if suspects else _gains(sample))
    _refuse([learners[i] for i in gains], "looks like one learner minus another", kept)
    columns = summary_rows(sample, suspected=suspects)
    named = (i for i in suspects if having(words.SUMMARY, [learners[i]]))
    columns |= {i: 0.0 for i in named if _is_weighted_mean(sample, i)}
    remarks += _judged(columns, learners, "looks like a summary of the other learners", kept)
    means = means_of_some(sample.T) if len(learners) <= _LEARNERS_COMBINED else []
    _refuse([learners[i] for i in means], "looks like the mean of some other learners", kept)
    refuse_other_scales(
        scores, learners, [*kept, *(learners[i] for i in having(words.DUMMY, learners))]
    )
    if higher_is_better:  # errors have the scale of their data set, but accuracies have one
        fault = "is on another scale than the other data sets, whose scores are from 0 to 1"
        _refuse([datasets[row] for row in _above_shares(scores)], fault, kept)
    for names in datasets, learners:
        if len(sizes := having(words.SIZE, names)) <= len(names) / 2:
            _refuse([names[i] for i in sizes], "looks like a size or a time, not a score", kept)
        if len(falling := [name for name in names if "↓" in str(name)]) < len(names):
            _refuse(falling, "is marked as better when lower, unlike the rest", kept)
    if len(losses := having(words.LOSS, datasets)) < len(datasets):
        _refuse([datasets[i] for i in losses], "names a loss, unlike the rest", kept)
    shares = having(words.SHARE, learners)
    loners = dict.fromkeys(_unrelated(scores), DOUBTFUL / 2)
    if len(shares) < len(learners) / 2:  # or else the learners' scores are called rates
        loners |= dict.fromkeys(_unrelated(scores, shares), 0.0)
    return remarks + _judged(loners, learners, "does not rise and fall with the learners", kept)


def _is_weighted_mean(scores: Array, column: int) -> bool:
    """Of the other columns, with any weights."""
    own, others = scores[:, column], np.delete(scores, column, axis=1)
    is_between = (others.min(axis=1) <= own) & (own <= others.max(axis=1))
    if len(own) < 5 or not (is_between.all() and np.isfinite(scores).all()):
        return False
    gaps = np.abs(own - others @ np.linalg.lstsq(others, own)[0])
    return bool((gaps < 4 * rounding(scores)[0].max(axis=1)).all())


def _are_ranks(scores: Array) -> bool:
    k = scores.shape[1]
    return bool((scores.sum(axis=1) == k * (k + 1) / 2).all() and not (scores % 0.5).any())


def _judged(
    chances: dict[int, float], names: Sequence[Any], fault: str, kept: Collection[Any]
) -> list[str]:
    _refuse([names[i] for i, chance in chances.items() if chance < SURE], fault, kept)
    doubtful = [names[i] for i in chances if chances[i] < DOUBTFUL and names[i] not in kept]
    return [
        f"{name!r} {fault}, but is ranked all the same." for name in sorted(doubtful, key=str)[:3]
    ]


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


def _unrelated(scores: Array, suspects: Sequence[int] | None = None) -> list[int]:
    """Columns that take no notice of which data sets are hard, though the others agree on that.

    A baseline may do so too. The `suspects` need only lie much further from the rest than those do.
    """
    if suspects == [] or min(scores.shape) < 3 or not np.isfinite(scores).all():
        return []
    with np.errstate(all="ignore"):
        level = np.median(scores if suspects is None else np.delete(scores, suspects, 1), axis=1)
        gaps = scores - level[:, None]
        if suspects:
            distances = np.abs(gaps).mean(axis=0)
            return [i for i in suspects if distances[i] > 4 * np.delete(distances, suspects).max()]
        spreads = gaps.std(axis=0)
        is_apart = spreads > max(4 * np.sort(spreads)[(len(spreads) - 1) // 2], 0.9 * level.std())
        columns = np.flatnonzero(is_apart & (len(scores) > 4)).tolist()
        return [i for i in columns if np.corrcoef(scores[:, i], level)[0, 1] < 0.6]


def _gains(scores: Array) -> list[int]:
    """The smallest column, or the one that is farthest from the rest, if it is a mere lead."""
    n, k = scores.shape
    if n < 4 or not 2 < k <= _LEARNERS_COMBINED or not np.isfinite(scores).all():
        return []
    gaps = np.abs(scores - np.median(scores, axis=1)[:, None]).sum(axis=0)
    columns = sorted({int(gaps.argmax()), int(np.abs(scores).sum(axis=0).argmin())})
    return [i for i in columns if _is_lead(np.abs(scores[:, i]), np.delete(scores, i, axis=1))]


def _is_lead(own: Array, others: Array) -> bool:
    """Of one learner on another, or on the best of the others; perhaps in per cent."""
    ordered = np.sort(others, axis=1).T
    pairs: list[Any] = [*combinations(others.T, 2), ordered[:2], ordered[:-3:-1]]
    a, b = np.array(pairs).swapaxes(0, 1)
    tolerance, unit = rounding(own[:, None])[0].ravel(), rounding(others)[1].max()
    with np.errstate(all="ignore"):
        for factor in 1, 100 / np.abs(a), 100 / np.abs(b):
            room = np.minimum(tolerance + unit * factor, own.std() / 10)
            if (np.abs(factor * np.abs(a - b) - own) < room).all(axis=1).any():
                return len(np.unique(own)) > 2 and bool(
                    own.max() > 10 * unit or own.max() < others.min()
                )
    return False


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


def _above_shares(scores: Array) -> list[int]:
    """A few rows such as times or sizes."""
    is_high = np.median(scores, axis=1) > 3
    rest = scores[~is_high]
    are_shares = len(rest) >= 3 * is_high.sum() and 0 <= rest.min() <= rest.max() <= 1
    return np.flatnonzero(is_high & are_shares).tolist()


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
