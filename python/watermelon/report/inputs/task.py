"""Whether labels that are numbers stand for classes or for amounts.

The errors tell. A model of amounts misses by little, and is about as often one step off as it is
exactly right. A classifier is right, or else wrong by any distance.
"""

import math
import re
from typing import NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon.io.labels import numbers_of
from watermelon.report.inputs.profile import Crosstab, Profile, is_varied

FEW_CLASSES = 10
_ROWS_PER_CLASS = 5  # fractions that repeat less are not taken for codes
_FEW_GRADES = 5
_FEW_ROWS = 20  # show no pattern in their errors
_STRAY_SHARE = 0.05  # of the rows, up to which odd answers or equal amounts are accidents


class Errors(NamedTuple):
    """Of one model, on the rows where its answer and the label are both numbers."""

    right: float = 0.0  # this and the next are shares of those rows
    unknown: float = 0.0  # answers that no row has as its label
    squared: float = np.inf
    is_graded: bool = False  # as those of amounts are
    is_all_or_nothing: bool = False  # as those of classes are
    log_odds: float = 0.0  # for amounts, by how near the misses are


def are_amounts(profile: Profile, label: str) -> bool:
    """Raises where both readings are sensible, and would give different results."""
    numbers = numbers_of(list(profile.labels))
    is_number = ~np.isnan(numbers)
    n_numbers = np.fromiter(profile.labels.values(), int)[is_number].sum()
    has_fractions = bool((numbers[is_number] % 1).any())
    if has_fractions and not profile.labels.keys().isdisjoint({"inf", "-inf"}):
        return True  # and the infinite amount is refused by its row
    are_two = len(numbers) <= 2 and not (has_fractions and is_number.all())
    if label not in profile.varied and (are_two or 2 * n_numbers < profile.n_rows):
        _refuse_units(profile, label)
        _refuse_scores(profile, label)
        return False
    if has_fractions and is_number.all() and has_few_rows(profile):
        return True
    if not has_fractions and any(_gives_fractions(c, profile) for c in profile.crosstabs.values()):
        return True
    errors = [_errors(crosstab) for crosstab in profile.crosstabs.values()]
    if profile.varied or (is_number.all() and is_varied(numbers)):
        n_equal = profile.n_equal + sum(own.right for own in errors) * profile.n_rows
        if profile.has_fractions or has_fractions or n_equal < _STRAY_SHARE * profile.n_rows:
            return True
        raise _ambiguous(label, "very many whole numbers, which the predictions often equal")
    graded = [own for own in errors if own.is_graded]
    like_classes = not graded and any(own.is_all_or_nothing for own in errors)
    if not is_number.all():  # codes such as 401.9 and V70, or amounts with a bad cell
        return (
            not like_classes
            and (len(numbers) > FEW_CLASSES or has_fractions)
            and (bool(graded) or n_numbers > (1 - _STRAY_SHARE) * profile.n_rows)
        )
    if has_fractions:
        if like_classes and all(own.unknown < 0.25 and own.right < 1 for own in errors):
            raise _ambiguous(label, "fractions, but the models hit them exactly or miss widely")
        return True
    if any(own.right < 0.5 and (len(numbers) > FEW_CLASSES or own.unknown > 0.5) for own in graded):
        return True
    said = [answer for own in profile.crosstabs.values() for answer in own.answers]
    is_doubtful = len(numbers) > FEW_CLASSES and not like_classes
    # Counts trail off, but the top mark of a scale is seldom so rare.
    n_highest = [*profile.labels.values()][numbers.argmax()]
    is_doubtful |= not like_classes and _FEW_GRADES < len(numbers) < profile.n_rows / n_highest / 4
    if has_few_rows(profile):  # they cannot have many values, so misses that are many must do
        is_missed = all(own.right <= 0.5 for own in errors)
        is_missed &= profile.n_rows <= _FEW_ROWS or not like_classes
        n_new = np.isfinite(np.setdiff1d(numbers_of(said), numbers)).sum()
        is_doubtful |= is_missed and (len(numbers) > 4 or n_new > 1 or numbers.max() > FEW_CLASSES)
    if profile.n_rows <= _FEW_ROWS:
        # Classes count from 0 or 1, so their numbers would hardly all be high.
        highness = (np.ptp([*numbers, 1]) + 1) / (np.ptp(numbers) + 1)
        odds = sum(own.log_odds for own in errors) + len(numbers) * math.log(highness)
        # Counts are often predicted too high, but the labels would hardly lack the last class.
        if (top := np.nanmax([*numbers_of(said), 0])) > numbers.max() > 0:
            odds += max(profile.n_rows * math.log1p(1 / top) - 1, 0)
        is_doubtful |= odds > math.log(2) and any(own.right < 1 for own in errors)
    if is_doubtful:
        raise _ambiguous(label, f"{len(numbers):,} different whole numbers")
    rivals = errors if profile.n_rows <= _FEW_ROWS else graded
    most_right = max(errors, key=lambda own: (own.right, -own.squared))
    if any(most_right.squared > own.squared * (1.2 + 3 / profile.n_rows**0.5) for own in rivals):
        raise _ambiguous(label, "whole numbers, and accuracy and RMSE favour different models")
    return False


def has_few_rows(profile: Profile) -> bool:
    return profile.n_rows < _ROWS_PER_CLASS * len(profile.labels)


def _ambiguous(label: str, what: str) -> InputError:
    return InputError(
        f"holds {what}, so they may be classes or amounts",
        "say which by {task:'classification'} or {task:'regression'}",
        argument=f"column {label!r}",
    )


def _gives_fractions(crosstab: Crosstab, profile: Profile) -> bool:
    """Whether more than a few answers are fractions that no row has as its label."""
    is_fraction = np.nan_to_num(numbers_of(crosstab.answers)) % 1 > 0
    is_fraction &= [answer not in profile.labels for answer in crosstab.answers]
    return bool(crosstab.counts[is_fraction[crosstab.answer]].sum() > _STRAY_SHARE * profile.n_rows)


def _refuse_units(profile: Profile, label: str) -> None:
    """Such as $4.50 or 3 kg. Names such as class_3 differ: the models give them as answers."""
    forms = {re.sub(r"[-\d.,\s]+", "0", cell) for cell in profile.labels}
    if len(profile.labels) > 4 and len(forms) <= 2 and all("0" in form for form in forms):
        said = [answer for own in profile.crosstabs.values() for answer in own.answers]
        if profile.varied or 2 * sum(answer in profile.labels for answer in said) < len(said):
            raise InputError(
                f"holds numbers with a unit, such as {min(profile.labels)!r}",
                "remove the unit, or if they are classes, pass {task:'classification'}",
                argument=f"column {label!r}",
            )


def _refuse_scores(profile: Profile, label: str) -> None:
    models = [model for model, own in profile.crosstabs.items() if _gives_fractions(own, profile)]
    if models := [*sorted(profile.varied), *models]:
        raise InputError(
            f"seems to hold classes, but {models[0]!r} has numbers that are none of them",
            "pass them as {scores}, or ask for {task:'regression'}",
            argument=f"column {label!r}",
        )


def _errors(crosstab: Crosstab) -> Errors:
    known, said = numbers_of(crosstab.labels), numbers_of(crosstab.answers)
    are_numbers = np.isfinite(known)[crosstab.label] & np.isfinite(said)[crosstab.answer]
    if not are_numbers.any():
        return Errors()
    rows, columns, counts = (own[are_numbers] for own in crosstab[2:])
    truth, answer, shares = known[rows], said[columns], counts / counts.sum()
    # Distances are in steps from one value to the next, which no scale or outlier changes.
    values = np.union1d(known, said)
    true_step, step = values.searchsorted(known)[rows], values.searchsorted(said)[columns]
    gaps = step - true_step
    missed = gaps != 0
    agreement = _concordance(true_step[missed], step[missed], counts[missed])
    unknown = shares[np.isin(said, known, invert=True)[columns]].sum()
    is_near = agreement > 0.3 and agreement**2 * counts[missed].sum() > 9
    is_near |= agreement > 0.7 and unknown > 0.5  # as in a few rows of prices
    # The commonest label is left out: amounts too may pile up on one value, such as no rain.
    rest = true_step != np.bincount(true_step, counts).argmax()
    by_gap = np.bincount(gaps[rest].clip(-3, 3) + 3, counts[rest], 7)
    peak = 2 + by_gap[2:5].argmax()  # one step off, if the two count from different numbers
    beside, others = by_gap[[peak - 1, peak + 1]], np.delete(by_gap[1:6], peak - 1)
    has_peak = by_gap[peak] > max(5 * beside.min() + 2, 2 * others.max(), by_gap.sum() / 20)
    has_peak &= peak == 3 or shares[np.abs(answer - truth) == 1].sum() > 0.3
    with np.errstate(over="ignore"):
        squared = shares @ (answer - truth) ** 2
    # A classifier that misses picks any other class, counted from 0 or 1. An amount is off by d
    # about 0.3 / d² of the time.
    n_others = max(truth.max(), answer.max()) - min(truth.min(), answer.min(), 1)
    odds = np.log(0.3 * max(n_others, 1)) - 2 * np.log(np.abs(answer - truth)[missed])
    return Errors(
        right=shares[~missed].sum().round(12),
        unknown=unknown,
        squared=float(f"{squared:.12g}"),
        is_graded=is_near and not has_peak,
        is_all_or_nothing=has_peak,
        log_odds=round(odds @ counts[missed], 9),
    )


def _concordance(a: Array, b: Array, counts: Array) -> float:
    """Lin's coefficient: 1 if the two are equal, and 0 if they are as far apart as by chance."""
    if len(counts) < 2:
        return 0.0
    shares = counts / counts.sum()
    shift, gaps = shares @ a - shares @ b, shares @ (a - b) ** 2.0
    by_chance = shares @ (a - shares @ a) ** 2 + shares @ (b - shares @ b) ** 2 + shift**2
    return float(1 - gaps / by_chance)
