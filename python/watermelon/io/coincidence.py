"""How exactly rounded numbers can agree, and how often rows of real data agree as well."""

import numpy as np

from watermelon._base.arrays import Array

_NEIGHBOURS = 16
_DENOMINATORS = np.arange(1, 61)
_FEW_STEPS = 3.5  # of the last digit, within which values are too coarse to show a summary
_PRECISION = 1e-6  # of a number with many decimals, which may have been a float32


def rounding(cells: Array) -> tuple[Array, Array]:
    """How far each cell may be from the number it shows, and each column's usual last digit."""
    units = last_digits(cells)
    # Beside 0 and 0.37, the 1 is 1.00: nobody rounds so much that all cells could be equal.
    units = np.where(2 * units > np.ptp(cells, axis=0), units.min(axis=0), units)
    tolerance = units / 2 + np.abs(cells) * np.where(cells % 10, _PRECISION, 1e-3) + 1e-300
    return tolerance, np.sort(units, axis=0)[len(cells) // 2]


def last_digits(cells: Array) -> Array:
    """The unit of each cell's last decimal; 0 if it has many."""
    units = np.zeros_like(cells)
    for digits in reversed(range(7)):
        if not (is_round := cells.round(digits) == cells).any():
            break
        units[is_round] = 10.0**-digits
    return units


def chance_of_match(cells: Array, row: int, gaps: Array) -> float:
    """How many rows of data would come as near to a target, to judge by those of about its size.

    Columns move together, so a row counts as its level and its differences from that level. Each
    is taken to follow a Cauchy distribution, whose heavy tails allow for odd data.
    """
    own, others = cells[row], np.delete(cells, row, axis=0)
    others = others[others.any(axis=1)]  # beside many zeros, any number would stand out
    if (others == own).all(axis=1).any() or not own.any() or len(others) < min(len(cells) - 1, 3):
        return len(cells)
    others = others[np.abs((others - own).mean(axis=1)).argsort(kind="stable")[:_NEIGHBOURS]]
    unit, is_finer = _unit(own, others)
    reach = np.maximum(max(gaps.max(), unit / 2), _PRECISION * np.abs(own))
    (n, k), offsets = others.shape, others - own
    apart = np.abs(offsets).mean(axis=1)
    if not is_finer and min(apart.mean(), 4 * apart.min(), abs(own).max()) < _FEW_STEPS * unit:
        return len(cells)  # on so coarse a grid, as of ratings, any row may equal a mean
    levels = offsets.mean(axis=1)
    distances = _distances(offsets, levels)
    # What is common, such as a perfect score or a perfect prediction, says nothing.
    ties = np.mean((offsets == 0) | (distances <= reach) | (np.ptp(own) == 0), axis=0)
    shares = np.maximum(np.arctan2(reach, np.median(distances, axis=0)) * 2 / np.pi, ties)
    centre, reach = np.median(levels), reach.mean()
    spread = max(np.median(np.abs(levels - centre)), reach)
    level = (np.arctan2(reach - centre, spread) + np.arctan2(reach + centre, spread)) / np.pi
    # Scores that pile up at 0 and 1 follow no such curve, but the nearest rows show their density.
    nearest = np.sort(np.abs(levels))[:2].max(initial=reach)
    level = max(level, np.mean(offsets == 0), reach / (n * nearest))
    doubt = 1 + 3 / n**1.5  # few rows tell little of the spread
    chance = level * doubt * np.minimum(shares * doubt, 1).prod() ** (1 - 1 / k)
    return float(chance * (1 / n if is_finer else n + 1))


def _distances(offsets: Array, levels: Array) -> Array:
    """Of each cell from its row's level, or from a multiple of it if that fits far better."""
    centred = levels - levels.mean()
    slopes = centred @ offsets / (centred @ centred or 1)
    plain, scaled = (np.abs(offsets - levels[:, None] * own) for own in (1, slopes))
    return np.asarray(scaled if 2 * scaled.mean() < plain.mean() else plain)


def _unit(own: Array, others: Array) -> tuple[float, bool]:
    """The step of the grid that a row lies on, such as 0.01 or 1/30, and if it is alone in that."""
    digits = last_digits(np.vstack([own, others])).min(axis=1)
    for columns in (slice(None), slice(1))[: 1 + (digits.min() == 0)]:
        usual = np.unique(others[:, columns])
        steps = np.diff(usual)
        step = steps[steps > 1e-9 * np.abs(usual).max()].min(initial=np.inf)
        multiples = (np.append(own[columns], usual) - usual[0]) / step
        if np.isfinite(step) and np.abs(multiples - multiples.round()).max() < 1e-4:
            return step, False
    if not digits.min():  # unrounded ratios, such as errors per word, often agree exactly
        multiples = np.vstack([own, others])[..., None] * _DENOMINATORS
        is_whole = np.abs(multiples - multiples.round()) < 1e-9
        if is_whole[0].any(axis=1).all() and is_whole.any(axis=2).mean() > 0.5:
            return 1 / _DENOMINATORS[is_whole[0].argmax(axis=1).max()] ** 2, False
    return digits.min(), digits[0] < digits[1:].min()
