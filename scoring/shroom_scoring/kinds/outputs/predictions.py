"""Reading predictions for whole outputs, and picking the fields that hold them."""

from collections.abc import Sequence

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.table import Table
from shroom_scoring.kinds import fields
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.fields import OPTIONS, FieldChoice
from shroom_scoring.kinds.metrics import TaskMetrics
from shroom_scoring.kinds.outputs.criteria import (
    Answer,
    OutputCriterion,
    PickedFields,
    agrees_with_votes,
)
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.metrics import PROBABILITIES
from shroom_scoring.problems import Findings, Notes, listing, quote


def read_predictions(
    table: Table,
    schema: TaskSchema,
    criteria: Sequence[OutputCriterion],
    choice: FieldChoice,
    findings: Findings,
    *,
    metrics: TaskMetrics,
) -> list[Fields | None]:
    """Read each row's predictions, by criterion. A faulty row gives None."""
    unread: list[Fields | None] = [None] * len(table.rows)
    if len(criteria) > 1 and (choice.label or choice.probability):
        columns = listing(criterion.column for criterion in criteria)
        text = f"With several criteria, fields can't be picked. Name them {columns}."
        findings.fault("which-fields", text)
        return unread
    by_name = {}
    for criterion in criteria:
        picker = FieldPicker(table, schema, criterion, findings)
        if picked := picker.pick(choice):
            picker.warn_of_derived(picked, metrics.needs_probabilities)
            if not picked.labels and any(PROBABILITIES not in m.needs for m in metrics.plain):
                picker.check_scale(picked.probability or "")
            by_name[criterion.name] = criterion.read_predictions(table, picked, findings)
    if len(by_name) < len(criteria):
        return unread
    (first, column), *others = by_name.items()
    rows = [None if each is None else {first: each} for each in column]
    for name, column in others:
        rows = [
            None if row is None or each is None else row | {name: each}
            for row, each in zip(rows, column, strict=True)
        ]
    return rows


class FieldPicker:
    """Works out which fields of a file hold one criterion's answers and probabilities."""

    def __init__(
        self, table: Table, schema: TaskSchema, criterion: OutputCriterion, findings: Findings
    ) -> None:
        self.table, self.schema, self.criterion, self.findings = table, schema, criterion, findings
        self.offered = fields.offered_fields(table)
        self.can_choose = len(schema.task.criteria) == 1
        """Whether the sender can name the fields, which needs a task with just one criterion."""

    def _ask(self, note: Notes, code: str, text: str, options: tuple[str, ...] = OPTIONS) -> None:
        if self.can_choose:
            note(code, text, options=options, fields=self.offered)
        else:
            note(code, text)

    def pick(self, choice: FieldChoice) -> PickedFields | None:
        """Pick the label's fields, the probability's field or both. Return None after a fault."""
        table, share = self.table, self.criterion.probability_column
        found = f"Its fields are {listing(self.offered)}." if self.offered else "It has no fields."
        chosen = [name for name in (choice.label, choice.probability) if name]
        if absent := [name for name in chosen if not table.find(name)]:
            text = f"It has no field {listing(absent)}. {found}"
            self._ask(self.findings.fault, "unknown-field", text)
            return None
        if not share:
            return self._pick_one(choice.label or choice.probability, found)
        labels = self._found(choice.label) if choice.label else self._usual_labels()
        probability = table.find(choice.probability or share)
        if not labels and probability is None:
            pick = " Pick the one to score." if self.can_choose else ""
            text = f"It has neither a {quote(self.criterion.column)} nor a {quote(share)} field."
            self._ask(self.findings.fault, "which-fields", f"{text} {found}{pick}")
            return None
        if not choice.label:
            return self._unless_copied(PickedFields(labels, probability), choice)
        # The sender chose another field than the copied gold label, so the copied share of votes
        # isn't scored either.
        if labels != self._usual_labels() and not choice.probability and self._share_is_copied():
            probability = None
        return PickedFields(labels, probability)

    def _pick_one(self, chosen: str | None, found: str) -> PickedFields | None:
        """Pick the only field of a type of answer that has no probability beside it."""
        if chosen:
            return PickedFields(self._found(chosen), None)
        if labels := self._usual_labels():
            return self._unless_copied(PickedFields(labels, None), FieldChoice())
        pick = " Pick the one to score." if self.can_choose else ""
        text = f"It has no field {quote(self.criterion.column)}. {found}{pick}"
        self._ask(self.findings.fault, "which-fields", text, ("label_field",))
        return None

    def _found(self, *names: str) -> tuple[str, ...]:
        """Return the table's spelling of the names, or nothing unless it has them all."""
        found = tuple(filter(None, map(self.table.find, names)))
        return found if len(found) == len(names) else ()

    def _usual_labels(self) -> tuple[str, ...]:
        """Prefer a field named after the criterion: beside the gold's own, it is no copy."""
        plain = self.criterion.stand_in
        own = self._found(self.criterion.name) or self._found(*self.criterion.field)
        return own or (self._found(plain.column) if plain else ())

    def _unless_copied(self, picked: PickedFields, choice: FieldChoice) -> PickedFields | None:
        """Check that the usual label isn't gold, copied from a split along with its texts."""
        table, findings = self.table, self.findings
        is_golds_field = bool(picked.labels) and picked.labels == self._found(*self.criterion.field)
        rivals = fields.rival_fields(table, self.schema, picked.labels)
        is_majority = is_golds_field and self._label_is_copied()
        if is_majority and choice.probability and rivals:
            return PickedFields((), picked.probability)
        if is_golds_field and rivals:
            may_be_scored = fields.may_be_scored(
                table,
                rivals,
                picked.labels,
                findings,
                is_majority=is_majority,
                has_probability=picked.probability is not None,
                can_pick=self.can_choose,
            )
            return picked if may_be_scored else None
        if picked.probability and not choice.probability and self._share_is_copied():
            fields.warn_of_copied_shares(table, picked.probability, findings)
        return picked

    def check_scale(self, field: str) -> None:
        """Refuse a field that labels must follow from, unless it holds probabilities."""
        numbers = [n for cell in self.table.column(field) if (n := to_number(cell)) is not None]
        fields.refuse_if_not_probabilities(numbers, field, self.criterion.column, self.findings)

    def warn_of_derived(self, picked: PickedFields, needs_probabilities: bool) -> None:
        """Warn if the label or a needed probability is derived, and offer other fields."""
        if not picked.labels:
            code, option = "derived-label", "label_field"
            verdict = quote(self.criterion.sides[0])
            text = f"No label to score, so {quote(picked.probability)} above 0.5 means {verdict}."
        elif not picked.probability and needs_probabilities and self.criterion.probability_column:
            code, option = "derived-probability", "probability_field"
            share = quote(self.criterion.probability_column)
            text = f"No {share} to score, so it is taken as 1 or 0 from {listing(picked.labels)}."
        else:
            return
        ids = map(self.table.find, ("id", *self.schema.id_columns))
        used = (*ids, *picked.labels, picked.probability)
        if self.can_choose and (unused := [name for name in self.offered if name not in used]):
            text += f" If one of {listing(unused)} holds it, pick that."
            self._ask(self.findings.warn, code, text, (option,))
        else:
            self.findings.warn(code, text)

    def _own_votes(self) -> list[list[Answer]]:
        """Return the votes in each of the file's rows, or nothing unless every row has some."""
        names = self.schema.columns.spelled(self.criterion.votes)
        cells = self.table.column(*names) if self.table.find(*names) else []
        votes = [row for cell in cells if (row := self.criterion.read_votes(cell))]
        return votes if len(votes) == len(cells) else []

    def _label_is_copied(self) -> bool:
        votes = self._own_votes()
        return bool(votes) and all(
            self.criterion.settle(row) in (None, self.criterion.read(label))
            for row, label in zip(votes, self.table.column(self.criterion.column), strict=True)
        )

    def _share_is_copied(self) -> bool:
        votes, field = self._own_votes(), self.criterion.probability_column
        return bool(votes) and all(
            (share := to_number(cell)) is not None and agrees_with_votes(share, row)
            for row, cell in zip(votes, self.table.column(field), strict=True)
        )
