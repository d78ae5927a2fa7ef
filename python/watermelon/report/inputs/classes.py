"""The classes are those of the labels. Each answer of a model names one of them, or none."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.errors import InputError
from watermelon._base.names import classes_of_names
from watermelon._base.text import listing
from watermelon.io.labels import (
    EMPTY_CELLS,
    GAPS,
    essence,
    lookalikes,
    meanings,
    numbers_of,
    positive_code,
    value_of,
)
from watermelon.report.inputs.profile import Crosstab, Profile
from watermelon.report.inputs.request import Request

_AS_WRITTEN = "or to take the cells as they are written, pass {task:'classification'}"
_REMOVE = f"remove such rows, {_AS_WRITTEN}"
_FEWEST_RENAMED = 5
_STRAY_SHARE = 0.1
_NEVER_CLASSES = GAPS - {"none", "-", ".", "?"}


class CellError(InputError):
    """Some cells of the column `argument` are at fault. Who has the rows can say where."""

    cells: Collection[str] = ()


class Classes(NamedTuple):
    """`codes` has the place of each cell's class, or `len(names)` for an answer that names none."""

    names: list[Any]
    codes: dict[str, int]
    is_binary: bool  # and then the names are [negative, positive]
    columns: Mapping[str, list[str]] = {}  # of each model's probabilities, in the order of names


def cell_error(column: str, cells: Collection[str], fault: str, remedy: str = "") -> CellError:
    error = CellError(fault, remedy, argument=column)
    error.cells = cells
    return error


def read_classes(profile: Profile, request: Request) -> Classes:
    labels = _checked_labels(profile, request)
    answers = {answer for crosstab in profile.crosstabs.values() for answer in crosstab.answers}
    meaning = meanings(labels)
    meaning |= _matched(answers - meaning.keys(), meaning)
    names = sorted(set(meaning.values()))
    if len(names) == 1:
        meaning |= _other_class(answers - meaning.keys(), names[0], request)
        names = sorted(set(meaning.values()))
    named = {m: _named_columns(m, own, names) for m, own in request.probabilities.items()}
    names = sorted({*names}.union(*named.values()))
    for model, own in named.items():
        if lacking := [name for name in names if name not in own]:
            raise InputError(
                f"the probabilities of {model!r} have no column for {listing(lacking)}"
            )
    meaning |= _matched(answers - meaning.keys(), {str(name): name for name in names})
    meaning |= {name: name for name in answers.intersection(names)}
    place = {name: i for i, name in enumerate(names)}
    codes = {cell: place.get(meaning.get(cell), len(names)) for cell in (*labels, *answers)}
    for model, crosstab in profile.crosstabs.items():
        _check_answers(model, crosstab, Classes(names, codes, False), request)
    if not (request.takes_as_written or request.probabilities):
        _refuse_strays(profile, Classes(names, codes, False), str(request.label))
    if not request.is_binary and not any({*names} <= pair for pair in ({0, 1}, {-1, 1})):
        return Classes(
            names, codes, False, {m: [own[n] for n in names] for m, own in named.items()}
        )
    if len(names) > 2:
        raise _third_label(profile, request, meaning)
    positive = positive_code(names, request.pos_label)
    if len(names) == 1:  # the class that no row has
        names = [*names, 1 if positive else "other"]
    known = {cell: int(codes[cell] == positive) for cell in meaning}
    names = [names[1 - positive], names[positive]]
    columns = {model: [own[name] for name in names] for model, own in named.items()}
    return Classes(names, dict.fromkeys(codes, 2) | known, True, columns)


def _named_columns(model: str, columns: dict[str, str], present: list[Any]) -> dict[Any, str]:
    """The column of each class, by their names alone: no order of columns is assumed."""
    if len(columns) < 2:
        raise InputError(f"{model!r} needs a column for each class", "pass one as {scores}")
    named = None
    with suppress(InputError):
        named = classes_of_names(list(columns), model, present)
    if not named or len({isinstance(name, str) for name in named}) > 1:
        raise InputError(
            f"the columns {listing(columns)} are not named for the classes {listing(present)}",
            advice=f"name them alike, as in p_{present[0]}, or say which class each column is for",
        )
    return dict(zip(named, columns.values(), strict=True))


def _checked_labels(profile: Profile, request: Request) -> list[str]:
    labels, column = sorted(profile.labels), str(request.label)
    words = [label for label in labels if value_of(label) is None]
    gaps = [word for word in words if word.lower() in GAPS]
    if empty := [*EMPTY_CELLS.intersection(words), *gaps * (len(gaps) == len(words) < len(labels))]:
        raise cell_error(column, empty, "is a missing label")
    if request.takes_as_written:
        return labels
    if words and (numbers_of(words) % 1 > 0).all():
        change = "name the models by {predictions}" if request.scores else "drop the other options"
        remedy = f"for regression, {change}; {_AS_WRITTEN}"
        raise cell_error(column, words, "is not a class label", remedy)
    answers = {answer for crosstab in profile.crosstabs.values() for answer in crosstab.answers}
    if answers and (gaps := [w for w in gaps if w.lower() in _NEVER_CLASSES and w not in answers]):
        raise cell_error(column, gaps, "seems a missing label", _REMOVE)
    if twins := lookalikes("the labels", words):
        raise _misspelled(column, twins[1], twins[0])
    return labels


def _misspelled(column: str, cell: str, label: str) -> CellError:
    fault = f"is spelled nearly as the label {label!r}"
    return cell_error(column, [cell], fault, f"spell them alike, {_AS_WRITTEN}")


def _matched(answers: Collection[str], meaning: dict[str, Any]) -> dict[str, Any]:
    """The classes of answers that are the same number as one label, as 1.0 and TRUE are as 1."""
    if not answers:
        return {}

    def values(cells: list[str]) -> list[Any]:
        exact = zip(map(value_of, cells), numbers_of(cells).tolist(), strict=True)
        return [number if whole is None else whole for whole, number in exact]

    pairs = set(zip(values(list(meaning)), meaning.values(), strict=True))
    repeats = Counter(value for value, _ in pairs)  # the codes 250.0 and 250.00 are two
    by_value = {value: name for value, name in pairs if repeats[value] == 1 and value == value}
    cells = sorted(answers)
    return {c: by_value[x] for c, x in zip(cells, values(cells), strict=True) if x in by_value}


def _other_class(answers: Collection[str], only: Any, request: Request) -> dict[str, Any]:
    """Labels of a single class may lack the other of two, which the predictions still have."""
    if isinstance(only, str):
        named = [answer for answer in answers if answer == str(request.pos_label)]
        others = named or [answer for answer in answers if len(answers) == 1 and answer]
        return {other: other for other in others if essence(other) != essence(only)}
    values = {answer: value for answer in answers if (value := value_of(answer)) is not None}
    if len({*values.values()}) > 1:
        values = {answer: value for answer, value in values.items() if value == 1 - only}
    return {answer: type(only)(value) for answer, value in values.items()}


def _check_answers(model: str, crosstab: Crosstab, classes: Classes, request: Request) -> None:
    """Answers that name the classes in another way would pass as merely wrong."""
    names, codes = classes.names, classes.codes
    is_unknown = np.array([codes[answer] == len(names) for answer in crosstab.answers])
    unknown = [crosstab.answers[i] for i in np.flatnonzero(is_unknown)]
    are_numbers = not isinstance(names[0], str)
    if unknown:
        fractions = [a for a, x in zip(unknown, numbers_of(unknown), strict=True) if x % 1 > 0]
        if len(fractions) > len(names) and 2 * len(fractions) > len(crosstab.answers):
            raise cell_error(model, fractions, "is not a class label", "pass scores as {scores}")
    if request.takes_as_written:
        return
    if unknown:
        if gaps := [a for a in unknown if a in EMPTY_CELLS or (are_numbers and a.lower() in GAPS)]:
            remedy = "remove such rows, or count them as wrong by {task:'classification'}"
            raise cell_error(model, gaps, "is a missing prediction", remedy)
        essences = {essence(label): label for label in sorted(crosstab.labels)}
        for answer in sorted(unknown):
            if twin := essences.get(essence(answer)):
                raise _misspelled(model, answer, twin)
    if (unknown and _is_renamed(crosstab, classes, is_unknown)) or _is_shifted(crosstab, names):
        said = sorted(set(meanings(crosstab.answers).values()))
        raise InputError(
            f"has {listing(said)}, but the labels are {listing(names)}",
            f"name the classes alike in both, {_AS_WRITTEN}",
            argument=f"column {model!r}",
        )


def _refuse_strays(profile: Profile, classes: Classes, column: str) -> None:
    """A footer, a second header or a code for "no label" would pass as a class never predicted."""
    names, codes = classes.names, classes.codes
    unsaid = unpredicted(profile, classes)
    rare = {c for c in unsaid if profile.labels[c] <= max(1, _STRAY_SHARE * profile.n_rows)}
    if not rare:
        return
    strays, least_rate = {cell for cell in rare if np.isnan(numbers_of([cell])[0])}, 1.0
    for labels, answers, label, answer, counts in profile.crosstabs.values():
        is_unknown = np.array([codes[cell] == len(names) for cell in answers])[answer]
        strays -= {labels[i] for i in np.unique(label[~is_unknown])}
        is_other = np.array([cell not in rare for cell in labels])[label]
        least_rate = min(least_rate, (counts[is_unknown & is_other].sum() + 1) / profile.n_rows)
    if strays and len(rare) * least_rate < 0.1:  # so hardly by chance
        fault = "seems a header or a footer, as no model names a class in its row"
        raise cell_error(column, strays, fault, _REMOVE)
    values: set[Any] = {value_of(cell) for cell in profile.labels if cell not in rare}
    if len(rare) == 1 and len(values) > 1 and None not in values:
        low, high, value = min(values), max(values), value_of(min(rare))
        is_run = len(values) == high - low + 1
        if is_run and (value is None or value > 2 * high + 5 or value < 0 <= low):
            fault = f"is no number from {low} to {high} like the others, and no model predicts it"
            raise cell_error(column, rare, fault, _REMOVE)


def unpredicted(profile: Profile, classes: Classes) -> list[str]:
    """The labels that no model gives as an answer."""
    said = {classes.codes[cell] for own in profile.crosstabs.values() for cell in own.answers}
    is_known = bool(said) and not classes.columns
    return [c for c in sorted(profile.labels) if is_known and classes.codes[c] not in said]


def _is_renamed(crosstab: Crosstab, classes: Classes, is_unknown: Array) -> bool:
    """Whether a class is never predicted, and an unknown answer stands in its place."""
    labels, answers, label, answer, counts = crosstab
    true_codes, codes = (np.array([classes.codes[c] for c in cells]) for cells in (labels, answers))
    is_unsaid = ~np.isin(true_codes, codes)
    of_label, of_answer = np.bincount(label, counts), np.bincount(answer, counts)
    n_rows = counts.sum()
    is_numbered = not isinstance(classes.names[0], str) and np.isfinite(numbers_of(answers)).all()
    if is_numbered and len(answers) == 1:  # a constant, as a trivial model gives
        return False
    is_lost = 20 * counts[true_codes[label] == codes[answer]].sum() < n_rows
    if is_unknown.all() or (is_numbered and is_lost and 2 * of_answer[is_unknown].sum() > n_rows):
        return True
    if not is_unsaid.any():
        return False
    if is_numbered and len(labels) == len(answers) == 2:
        return True
    commonest = min(of_label[is_unsaid].max(), of_answer[is_unknown].max())
    if commonest >= max(_FEWEST_RENAMED, n_rows / 10):
        return True
    go_together = counts > 0.6 * np.maximum(of_label[label], of_answer[answer])
    go_together &= counts >= max(_FEWEST_RENAMED, n_rows / len(labels) / 4)
    return bool((go_together & is_unsaid[label] & is_unknown[answer]).any())


def _is_shifted(crosstab: Crosstab, names: list[Any]) -> bool:
    """Whether one counts from 0 and the other from 1, or the like: always, or beyond chance."""
    if isinstance(names[0], str) or len(crosstab.answers) < 2:
        return False
    known, said = numbers_of(crosstab.labels), numbers_of(crosstab.answers)
    if np.isnan(said).all():
        return False
    gaps, counts = known[crosstab.label] - said[crosstab.answer], crosstab.counts
    lowest, highest, same = np.nanmin(said), np.nanmax(said), counts[gaps == 0].sum()
    for shift in {1, -1, known.min() - lowest} - {0}:
        shifted = counts[gaps == shift].sum()
        # An honest model may lean to one side, but then it reaches the last class on the other.
        fits = highest < known.max() if shift > 0 else lowest > known.min()
        if shifted == counts.sum() or (fits and shifted - same > 2 * (shifted + same) ** 0.5):
            return True
    return False


def _third_label(profile: Profile, request: Request, meaning: dict[str, Any]) -> InputError:
    """It is more often a gap or a typo than a negative."""
    sizes: Counter[Any] = Counter()
    for cell in sorted(profile.labels):
        sizes[meaning[cell]] += profile.labels[cell]
    if len(sizes) < 3:
        return InputError("a positive class needs two classes, but the probabilities are of more")
    usual = sorted(name for name, _ in sizes.most_common(2))
    fault = f"is a third label beside {listing(usual)}; scores, costs and a positive class need two"
    if not (request.scores or request.costs) and request.pos_label is None:
        fault += ", so ask for an average over the classes, such as f1_macro"
    return cell_error(
        str(request.label), [c for c in profile.labels if meaning[c] not in usual], fault
    )
