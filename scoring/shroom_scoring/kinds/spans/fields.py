"""Which fields of a predictions file hold the spans, and signs that they are the wrong ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shroom_scoring.files.rows import RowReader, rows_of
from shroom_scoring.files.table import Table
from shroom_scoring.kinds import fields
from shroom_scoring.kinds.criteria import votes_by_annotator
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.kinds.spans.labels import LONGEST_UNSEEN, SpanForm, outside, placed
from shroom_scoring.metrics.characters import HARD, SOFT, covered, overwritten
from shroom_scoring.problems import Findings, listing, quote


def pick_form(
    table: Table, schema: TaskSchema, usual: SpanForm, choice: FieldChoice, findings: Findings
) -> SpanForm | None:
    """Return the form in which to read the file's spans, or None after a fault."""
    form = usual.for_predictions(choice)
    if lack := _lack(table, form, choice):
        text = f"It has {lack}. Its fields are {listing(table.fields)}."
        offered = fields.offered_fields(table)
        findings.fault("which-fields", text, options=fields.OPTIONS, fields=offered)
        return None
    chosen = [table.find(name) for name in (choice.label, choice.probability) if name]
    is_majority, is_share = _compare_with_votes(table, usual, schema.columns[schema.votes_field])
    # If the sender chose another field than one copy of the gold, the other copy isn't scored
    # either.
    if is_majority and choice.probability and not choice.label and form.soft != usual.soft:
        form = replace(form, hard="")
    if is_share and choice.label and not choice.probability and form.hard != usual.hard:
        form = replace(form, soft="")

    used = [found for name in (form.hard, form.soft) if name and (found := table.find(name))]
    unchosen = [name for name in used if name not in chosen]
    if unchosen and (rivals := fields.rival_fields(table, schema, used)):
        has_probability = bool(chosen or (table.find(usual.soft) and form.has_probabilities))
        if not fields.may_be_scored(
            table,
            rivals,
            unchosen,
            findings,
            is_majority=is_majority and not chosen,
            has_probability=has_probability,
        ):
            return None
    elif is_share and table.find(usual.soft) in unchosen:
        fields.warn_of_copied_shares(table, form.soft, findings)
    return form


def _lack(table: Table, form: SpanForm, choice: FieldChoice) -> str:
    """Say which fields the file lacks, or return "" if it has what is needed."""
    wanted = list(filter(None, (form.hard, form.soft)))
    chosen = filter(None, (choice.label, choice.probability))
    absent = [name for name in chosen if not table.find(name)]
    if not absent and table.find(*wanted):
        return ""
    if absent or len(wanted) == 1:
        return f"no field {listing(absent or wanted)}"
    return f"neither {quote(form.hard)} nor {quote(form.soft)}"


def _compare_with_votes(table: Table, form: SpanForm, votes: str) -> tuple[bool, bool]:
    """Whether every row's hard spans are the majority of its votes, and its soft ones the share."""
    if not votes or not table.find(votes):
        return False, False
    is_majority = is_share = True
    for row in rows_of(table, Findings()):  # faults are reported where the spans are read
        given, voted = form.read(row), _voted_spans(row, form, votes)
        if given is None or not voted:
            return False, False
        labels = placed(given, None, warn=row.warn, fault=row.fault)
        every = labels[HARD] + labels[SOFT] + [span for spans in voted for span in spans]
        if any(outside(every, LONGEST_UNSEEN)):
            return False, False
        length = max((span[1] for span in every), default=0)
        shares = np.mean([covered(spans, length) for spans in voted], axis=0)
        is_majority &= np.array_equal(shares > 0.5, covered(labels[HARD], length))
        is_share &= np.allclose(shares, overwritten(labels[SOFT], length), atol=0.00501)
        if not (is_majority or is_share):
            break
    return is_majority, is_share


def _voted_spans(row: RowReader, form: SpanForm, field: str) -> list[list[list[Any]]]:
    cells = (votes_by_annotator(row.get(field)) or {}).values()
    votes = (replace(form, classes=()).read_vote(row, field, cell) for cell in cells)
    return [placed(v, None, warn=row.warn, fault=row.fault)[HARD] if v else [] for v in votes]


def warn_of_empty_column(form: SpanForm, rows: Sequence[Fields | None], findings: Findings) -> None:
    """Warn if hard spans are an empty list on every row while soft ones aren't, or the reverse.

    The official scorer takes such lists at their word, so they are scored as they are.
    """
    read = [row for row in rows if row]
    has_soft = any(span[2] > 0.5 for row in read for span in row[SOFT] or ())
    for key, empty, other, is_marked in (
        (HARD, form.hard, form.soft, has_soft),
        (SOFT, form.soft, form.hard, any(row[HARD] for row in read)),
    ):
        if is_marked and all(row[key] == [] for row in read):
            text = (
                f"{quote(empty)} is an empty list on every row, and was taken as that. "
                f"To have it follow from {quote(other)}, leave it out."
            )
            findings.warn("empty-labels", text)
