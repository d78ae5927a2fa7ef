"""The one interpretation of a table, for the function, the command and Dask alike."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from watermelon._base.arrays import Array
from watermelon._base.text import listing, printable
from watermelon.io.coding import recoded
from watermelon.io.table import Names, Table
from watermelon.report.inputs.classes import Classes, read_classes, unpredicted
from watermelon.report.inputs.profile import Crosstab, Profile, coded_cells
from watermelon.report.inputs.request import Request, Task
from watermelon.report.inputs.task import are_amounts, has_few_rows

_MOST_MODELS_NAMED = 5


@dataclass(frozen=True)
class Reading:
    """`sentences` say what was read. Regression has no `classes`."""

    task: Task
    sentences: list[str]
    classes: Classes | None = None
    has_unknown_answers: bool = False

    @property
    def class_names(self) -> list[Any]:
        return self.classes.names if self.classes else []

    def arrays(self, table: Table, request: Request, coded: dict[str, Names]) -> list[Array]:
        """The labels and the predictions of any part of the table, as a `Sample` holds them."""
        columns = request.answers
        if self.classes is None:
            no_labels: list[Any] = [None] if request.label is None else []
            return [*no_labels, *map(table.numbers, columns)]
        names, codes, *_ = self.classes
        arrays = []
        for column in columns:
            own, cells = coded.get(column) or coded_cells(table, column)
            places = recoded(own, [codes[cell] for cell in cells])
            arrays.append(places.astype(np.min_scalar_type(len(names)), copy=False))
        if self.task != Task.BINARY:
            return arrays
        if self.has_unknown_answers:  # costs and curves know two classes only: the wrong one
            arrays = [np.where(own == 2, 1 - arrays[0], own) for own in arrays]
        return [own.view(bool) for own in arrays]


def interpret(profile: Profile, request: Request, remarks: list[str]) -> Reading:
    label = request.label
    rows = f"{profile.n_rows:,} {'item' if label is None else 'row'}{'s' * (profile.n_rows != 1)}"
    design = [f"weighted by {request.weight}"] * (request.weight is not None)
    design += [f"clustered by {request.cluster}"] * (request.cluster is not None)
    design += [f"averaged over each {request.within}"] * (request.within is not None)

    def overview(task: str) -> str:
        return printable(", ".join([rows, task, *design]))

    if label is None:
        direction = {True: ", higher is better", False: ", lower is better", None: ""}
        return Reading(
            Task.ITEMS, [overview(f"scored one by one{direction[request.higher_is_better]}")]
        )
    if request.task == "regression" or (not request.task and are_amounts(profile, label)):
        kind = "regression of" if request.predictions else "graded by"
        return Reading(Task.REGRESSION, [overview(f"{kind} {label}"), *remarks])
    names, codes, is_binary, columns = classes = read_classes(profile, request)
    if is_binary:
        n_positive = sum(count for cell, count in profile.labels.items() if codes[cell] == 1)
        sentences = [overview(f"{n_positive:,} positive ({label} = {names[1]})")]
    else:
        sentences = [overview(f"{len(names):,} class{'es' * (len(names) > 1)} of {label}")]
    sentences += remarks
    if not (request.task or is_binary or isinstance(names[0], str)) and has_few_rows(profile):
        sentences.append(
            "The numbers are taken for classes; if they are amounts, ask for regression."
        )
    for model, own in list(columns.items())[:_MOST_MODELS_NAMED]:
        pairs = ", ".join(
            f"{column} for {name}" for name, column in zip(names[:3], own, strict=False)
        )
        sentences.append(
            printable(f"The probabilities of {model} are {pairs}{', ...' if names[3:] else '.'}")
        )
    if not is_binary and (unsaid := unpredicted(profile, classes)):
        more = f", {len(unsaid):,} classes in all" * (len(unsaid) > 3)
        sentences.append(printable(f"No model predicts {listing(unsaid, 3)}{more}."))
    unknown = {model: _unknown_answers(own, classes) for model, own in profile.crosstabs.items()}
    unknown = {model: answers for model, answers in unknown.items() if answers}
    sentences += [_counted_aloud(*pair) for pair in list(unknown.items())[:_MOST_MODELS_NAMED]]
    if (n_more := len(unknown) - _MOST_MODELS_NAMED) > 0:
        sentences.append(f"So do {n_more:,} more of the models.")
    needs_bools = request.scores or request.probabilities or request.costs
    if is_binary and unknown and (needs_bools or request.has_own_measures):
        sentences.append("Here such an answer counts as the class that is not the row's.")
    elif unknown:
        is_binary = False  # such an answer is a third value
    return Reading(Task.BINARY if is_binary else Task.MULTICLASS, sentences, classes, bool(unknown))


def _counted_aloud(model: str, answers: Counter[str]) -> str:
    commonest = sorted(answers, key=lambda answer: (-answers[answer], answer))
    examples, n = listing((answer[:30] for answer in commonest), 3), answers.total()
    rows = f"{n:,} row{'s' * (n > 1)}"
    return printable(f"{model} names no class in {rows} ({examples}), which counts as wrong.")


def _unknown_answers(crosstab: Crosstab, classes: Classes) -> Counter[str]:
    sizes = np.bincount(crosstab.answer, crosstab.counts).astype(int).tolist()
    pairs = zip(crosstab.answers, sizes, strict=True)
    return Counter({cell: n for cell, n in pairs if classes.codes[cell] == len(classes.names)})
