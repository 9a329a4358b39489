"""The fields of a predictions file: those that its sender picks, and signs of the wrong ones.

A file may be a copy of the labelled split, with the predictions in fields beside the gold.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from shroom_scoring.files.rows import RowReader
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.problems import Findings, listing, quote

OPTIONS = ("label_field", "probability_field")
ROUNDING = 1e-6
_MOST_OFFERED = 100
_OVERSHOOT = 0.25


@dataclass(frozen=True)
class FieldChoice:
    """The fields that the sender says hold the predictions."""

    label: str | None = None
    probability: str | None = None


def offered_fields(table: Table) -> tuple[str, ...]:
    """Return the fields among which the sender can pick."""
    return tuple(name for name in table.fields if name.strip())[:_MOST_OFFERED]


def rival_fields(table: Table, schema: TaskSchema, used: Collection[str | None]) -> list[str]:
    """Return the fields with `pred` in their name that are neither scored nor the task's own."""
    named = (name for name in table.fields if "pred" in name.casefold() and name not in used)
    return [name for name in named if not schema.knows(name) and name not in schema.task.public]


def may_be_scored(
    table: Table,
    rivals: Sequence[str],
    usual: Sequence[str],
    findings: Findings,
    *,
    is_majority: bool,
    has_probability: bool,
    can_pick: bool = True,
) -> bool:
    """Judge a file that has `rivals` beside the `usual` fields, with a fault or else a warning.

    `is_majority` says whether the usual fields equal the majority of the file's own votes.
    """
    both = f"It has {listing(rivals)} beside {listing(usual)}"
    options, fields = (OPTIONS, offered_fields(table)) if can_pick else ((), ())
    if has_probability and not is_majority:
        text = f"{both}; {listing(usual)} was taken as the prediction."
        findings.warn("maybe-gold", text, options=options, fields=fields)
        return True
    cause = "and no probability, so either could be the prediction"
    if is_majority:
        cause = "which is the majority of the file's own votes, so it looks like copied gold"
    remedy = "Pick your predictions' fields."
    if not can_pick:
        remedy = f"Put your predictions in {listing(usual)}, and leave out the others."
    findings.fault("copied-gold", f"{both}, {cause}. {remedy}", options=options, fields=fields)
    return False


def warn_of_copied_shares(table: Table, field: str, findings: Findings) -> None:
    """Warn that the probabilities in a field are the shares of the file's own votes."""
    text = (
        f"{listing([field])} is the share of the file's own votes on every row, so it may be "
        "copied gold. It was scored as it is."
    )
    findings.warn("maybe-gold", text)


def warn_if_out_of_range(row: RowReader, numbers: Iterable[float]) -> None:
    """Warn of probabilities outside 0 to 1. They aren't clipped, as that would create ties."""
    for number in numbers:
        if not -ROUNDING <= number <= 1 + ROUNDING:
            row.warn(
                "out-of-range", "Probabilities outside 0 to 1, scored as they are", quote(number)
            )
            return


def refuse_if_not_probabilities(
    numbers: Sequence[float], field: str, labels: str, findings: Findings
) -> None:
    """Refuse numbers that would be cut at 0.5 for lack of `labels`, and are far from 0 to 1.

    A regression may overshoot a little. Its cut still means what its sender meant.
    """
    lowest, highest = min(numbers, default=0), max(numbers, default=0)
    if lowest < -_OVERSHOOT or highest > 1 + _OVERSHOOT:
        cause = "percentages or ratings" if lowest >= 0 else "logits"
        either = f", or add your own decisions in {quote(labels)}" if labels else ""
        text = (
            f"{quote(field)} runs from {lowest:g} to {highest:g}, as {cause} do, so it can't be "
            f"cut at 0.5. Send probabilities from 0 to 1{either}."
        )
        findings.fault("not-probabilities", text)
