"""The command that describes a dataset file."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from shroom_scoring import Limits
from shroom_scoring.analysis.datasets import describe
from shroom_scoring.cli.options import TaskName
from shroom_scoring.cli.output import (
    AsJson,
    print_json,
    print_metrics,
    print_problems,
    print_table,
    refusals_reported,
)
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.files import load_datasets
from shroom_scoring.files import read_bytes
from shroom_scoring.kinds.base import Kind
from shroom_scoring.problems import Findings, printable, refusal
from shroom_scoring.tasks import optional_task


def stats(
    file: Annotated[Path, Argument(help="A split, or an archive of several.")],
    task: TaskName = "",
    as_json: AsJson = False,
) -> None:
    """Describe a split and its annotators' agreement."""
    findings = Findings()
    with refusals_reported(as_json):
        limits = Limits.from_environment()
        datasets = load_datasets(
            read_bytes(file), file.name, limits, findings, task=optional_task(task)
        )
        findings.refuse_if_faulty()
        kind = datasets[0][1].kind
        if any(dataset.kind != kind for _, dataset in datasets):
            text = "It holds data of several tasks. Unpack it, and name one file."
            raise refusal("wrong-kind", text, file=file.name)
    whole = describe(Dataset(kind, [item for _, dataset in datasets for item in dataset.items]))
    parts = {name: describe(dataset) for name, dataset in datasets} if len(datasets) > 1 else {}
    warnings = [warning.as_dict() for warning in findings.warnings]
    if as_json:
        print_json(whole | {"files": parts, "warnings": warnings})
        return
    print_problems("Warning", warnings)
    for name, figures in parts.items():
        _print_figures(name, figures, kind)
        print()
    _print_figures("All together" if parts else file.name, whole, kind)


def _print_figures(name: str, figures: dict[str, Any], kind: Kind) -> None:
    items, unit, units = figures["items"], figures["unit"], figures["units"]
    sizes = f"{items:,} items"
    if unit != "item":
        sizes += f", {units:,} {unit}s"
    print(f"{printable(name)}: {figures['kind']}, {sizes}\n")
    titles = {facet.field: facet.title for facet in kind.display.facets}
    counted = [(titles[field], counts, items) for field, counts in figures["counts"].items()]
    counted.append(("Votes on an item", figures["votes"], items))
    if unit != "item":
        counted.append((f"Marked {unit}s", figures["marked"], units))
    rows = []
    for title, counts, total in counted:
        for place, (value, count) in enumerate(counts.items()):
            share = count / (total or 1)
            rows.append((title if place == 0 else "", value, f"{count:,}", f"{share:.1%}"))
    if rows:
        print_table(("By", "Value", "Count", "Share"), rows)
        print()
    if figures["agreement"]["pairwise"] is not None:
        print(f"Agreement, by {unit}")
        print_metrics(figures["agreement"], "  ")
        for criterion, own in figures["agreement_by_criterion"].items():
            print(f"On {criterion} alone")
            print_metrics(own, "  ")
    elif figures["votes"]:
        print("No item has two votes, so there is no agreement to measure.")
    else:
        print("It has no labels.")
