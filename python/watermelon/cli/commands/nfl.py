from typing import Literal

import typer

from watermelon.cli.output import JSON, option

EXAMPLE = "2 2 2 --train 4"


def nfl(
    counts: list[int] = typer.Argument(None, help="How many values each attribute has."),
    train: int | None = option("N", "Instances to train on; else half, at most 6.", min=1),
    prior: Literal["uniform", "conjunctions"] = typer.Option(
        "uniform", help="Which targets occur."
    ),
    false_positive_cost: float = option("COST", "Of a wrong yes.", 1, min=0),
    false_negative_cost: float = option("COST", "Of a wrong no.", 1, min=0),
    json: bool = JSON,
) -> None:
    """Run six learners against every target function, to show that there is no free lunch."""
    from watermelon._base.errors import InputError
    from watermelon._base.text import json_text
    from watermelon.concepts.examples.table import require_instances
    from watermelon.concepts.free_lunch.learners import LEARNERS
    from watermelon.concepts.free_lunch.theorem import MOST_INSTANCES_FOR_ALL, no_free_lunch
    from watermelon.concepts.space import HypothesisSpace

    space = HypothesisSpace(counts or [2, 2, 2])
    require_instances(space, MOST_INSTANCES_FOR_ALL)
    n = space.n_instances
    train = train or max(1, min(n // 2, 6))
    if train >= n:
        raise InputError(
            f"--train must leave out some of the space's {n} instances, not be {train}"
        )
    positions = [(n - 1) * i // max(train - 1, 1) for i in range(train)]
    result = no_free_lunch(
        LEARNERS,
        space,
        positions,
        loss=[[0, false_negative_cost], [false_positive_cost, 0]],
        prior=dict.fromkeys(space, 1) if prior == "conjunctions" else None,
    )
    if not json:
        print(f"{n} instances, of which {train} are for training\n{result}")
        return
    closed_form = result.closed_form
    summary = {
        "n_instances": n,
        "n_targets": result.n_targets,
        "train": positions,
        "totals": {name: str(total) for name, total in result.totals.items()},
        "means": {name: float(mean) for name, mean in result.means.items()},
        "closed_form": None if closed_form is None else str(closed_form),
        "agree": result.agree,
    }
    print(json_text(summary))
