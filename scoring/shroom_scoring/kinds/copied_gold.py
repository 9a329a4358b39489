"""Notice a file that is a copy of the labelled split, with the predictions in fields beside it."""

from collections.abc import Collection, Sequence

from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Kind
from shroom_scoring.problems import Findings, listing

OPTIONS = ("label_field", "probability_field")
_MOST_OFFERED = 100


def offered_fields(table: Table) -> tuple[str, ...]:
    """Return the fields among which the sender can pick."""
    return tuple(name for name in table.fields if name.strip())[:_MOST_OFFERED]


def rival_fields(table: Table, kind: Kind, used: Collection[str | None]) -> list[str]:
    """Return the fields with `pred` in their name that are neither scored nor the task's own."""
    named = (name for name in table.fields if "pred" in name.casefold() and name not in used)
    return [name for name in named if not kind.knows(name) and name not in kind.task.public]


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
