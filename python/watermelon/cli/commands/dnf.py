import typer

from watermelon.cli.output import JSON, flag, json_of_counts

EXAMPLE = "2 3 3"


def dnf(
    value_counts: list[int] = typer.Argument(help="How many values each attribute has."),
    exactly: bool = flag("--exactly", "Also count the unions of exactly k conjunctions."),
    max_terms: int | None = typer.Option(
        None, "--max-terms", "-k", min=0, help="Stop at this k; needed in a large space."
    ),
    as_json: bool = JSON,
) -> None:
    """Count the concepts that a union of at most k conjunctions can express (exercise 1.2)."""
    from watermelon.concepts.counts import in_full
    from watermelon.concepts.unions.census import columns, dnf_census, table

    census = dnf_census(value_counts, max_terms=max_terms)
    instances, conjunctions = census.space.n_instances, census.space.size - 1
    named = {"value_counts": value_counts, "instances": instances, "conjunctions": conjunctions}
    if as_json:
        print(json_of_counts(named | columns(census, exactly)))
        return
    heading = f"instances: {in_full(instances)}, conjunctions: {in_full(conjunctions)}"
    print(f"{heading}, concepts: 2^{in_full(instances)}\n\n{table(census, exactly)}")
