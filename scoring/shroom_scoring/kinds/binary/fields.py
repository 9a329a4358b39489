"""Which fields of a predictions file hold the label and the probability."""

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.base import FieldChoice
from shroom_scoring.kinds.binary import schema
from shroom_scoring.kinds.binary.schema import SHARE
from shroom_scoring.problems import Findings, Notes, listing, quote

OPTIONS = ("label_field", "probability_field")
_MOST_OFFERED = 100


def pick_fields(table: Table, choice: FieldChoice, findings: Findings) -> FieldChoice | None:
    """Pick the label's field, the probability's field or both. Return None after a fault."""
    offered = _offered(table)

    def ask(note: Notes, code: str, text: str) -> None:
        note(code, text, options=OPTIONS, fields=offered)

    found = f"Its fields are {listing(offered)}." if offered else "It has no fields."
    absent = [name for name in (choice.label, choice.probability) if name and not table.find(name)]
    if absent:
        ask(findings.fault, "unknown-field", f"It has no field {listing(absent)}. {found}")
        return None
    label = table.find(choice.label or "label")
    probability = table.find(choice.probability or SHARE)
    if label is None and probability is None:
        text = f'It has neither a "label" nor a "{SHARE}" field. {found} Pick the one to score.'
        ask(findings.fault, "which-fields", text)
        return None

    rivals = [name for name in offered if plain_name(name).startswith("pred")]
    if rivals and label is not None and not choice.label:
        both = f"It has {listing(rivals)} beside {quote(label)}"
        if _label_is_copied(table) and choice.probability:
            label = None
        elif _label_is_copied(table):
            cause = "which is the majority of the file's own votes, so it looks like copied gold"
            ask(findings.fault, "copied-gold", f"{both}, {cause}. Pick your predictions' fields.")
            return None
        elif probability is None:
            cause = "and no probability, so either could be the prediction"
            ask(findings.fault, "copied-gold", f"{both}, {cause}. Pick your predictions' fields.")
            return None
        else:
            ask(findings.warn, "maybe-gold", f"{both}; {quote(label)} was taken as the prediction.")
    # Whoever points away from a copied label doesn't want the copied share scored either.
    if (
        label not in (None, table.find("label"))
        and not choice.probability
        and _share_is_copied(table)
    ):
        probability = None
    return FieldChoice(label, probability)


def _offered(table: Table) -> tuple[str, ...]:
    return tuple(name for name in table.fields if name.strip())[:_MOST_OFFERED]


def warn_of_derived(table: Table, picked: FieldChoice, findings: Findings) -> None:
    """Warn if the label or the probability is derived, and list the fields that might hold it."""
    if picked.label is None:
        code, option = "derived-label", "label_field"
        text = f"No label to score, so {quote(picked.probability)} above 0.5 means a hallucination."
    elif picked.probability is None:
        code, option = "derived-probability", "probability_field"
        text = f'No "{SHARE}" to score, so it is taken as 1 or 0 from {quote(picked.label)}.'
    else:
        return
    used = (table.find("id"), picked.label, picked.probability)
    if unused := [name for name in _offered(table) if name not in used]:
        text += f" If one of {listing(unused)} holds it, pick that."
        findings.warn(code, text, options=(option,), fields=_offered(table))
    else:
        findings.warn(code, text)


def _own_votes(table: Table) -> list[list[bool]]:
    """Return the votes in each of the file's rows, or an empty list unless every row has some."""
    cells = table.column(*schema.both_names("labels"))
    votes = [row for cell in cells if (row := schema.to_votes(cell))]
    return votes if len(votes) == len(cells) else []


def _label_is_copied(table: Table) -> bool:
    votes = _own_votes(table)
    return bool(votes) and all(
        schema.majority(sum(row) / len(row)) in (None, schema.to_label(label))
        for row, label in zip(votes, table.column("label"), strict=True)
    )


def _share_is_copied(table: Table) -> bool:
    votes = _own_votes(table)
    return bool(votes) and all(
        (share := to_number(cell)) is not None and schema.agrees_with_votes(share, row)
        for row, cell in zip(votes, table.column(SHARE), strict=True)
    )
