"""Which fields of a predictions file hold a criterion's label and probability."""

from dataclasses import dataclass

from shroom_scoring.files.cells import to_number
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.base import FieldChoice, Kind
from shroom_scoring.kinds.binary import schema
from shroom_scoring.kinds.criteria import Criterion
from shroom_scoring.problems import Findings, Notes, listing, quote

OPTIONS = ("label_field", "probability_field")
_MOST_OFFERED = 100


@dataclass(frozen=True)
class Picked:
    """The fields to read. The label is yes if any of `labels` says so."""

    labels: tuple[str, ...]
    probability: str | None


class FieldPicker:
    def __init__(self, table: Table, kind: Kind, criterion: Criterion, findings: Findings) -> None:
        self.table, self.kind, self.criterion, self.findings = table, kind, criterion, findings
        self.offered = tuple(name for name in table.fields if name.strip())[:_MOST_OFFERED]
        self.can_choose = len(kind.task.criteria) == 1
        """Whether the sender can name the fields. That takes one of each, so one criterion."""

    def _ask(self, note: Notes, code: str, text: str, options: tuple[str, ...] = OPTIONS) -> None:
        if self.can_choose:
            note(code, text, options=options, fields=self.offered)
        else:
            note(code, text)

    def pick(self, choice: FieldChoice) -> Picked | None:
        """Pick the label's fields, the probability's field or both. Return None after a fault."""
        table, share = self.table, self.criterion.probability_column
        found = f"Its fields are {listing(self.offered)}." if self.offered else "It has no fields."
        chosen = [name for name in (choice.label, choice.probability) if name]
        if absent := [name for name in chosen if not table.find(name)]:
            text = f"It has no field {listing(absent)}. {found}"
            self._ask(self.findings.fault, "unknown-field", text)
            return None
        labels = self._found(choice.label) if choice.label else self._usual_labels()
        probability = table.find(choice.probability or share)
        if not labels and probability is None:
            pick = " Pick the one to score." if self.can_choose else ""
            text = f"It has neither a {quote(self.criterion.column)} nor a {quote(share)} field."
            self._ask(self.findings.fault, "which-fields", f"{text} {found}{pick}")
            return None
        if not self.can_choose:
            return Picked(labels, probability)
        if not choice.label:
            return self._unless_copied(Picked(labels, probability), choice)
        # Whoever points away from a copied label doesn't want the copied share scored either.
        if labels != self._usual_labels() and not choice.probability and self._share_is_copied():
            probability = None
        return Picked(labels, probability)

    def _found(self, *names: str) -> tuple[str, ...]:
        """Return the table's spelling of the names, or nothing unless it has them all."""
        found = tuple(filter(None, map(self.table.find, names)))
        return found if len(found) == len(names) else ()

    def _usual_labels(self) -> tuple[str, ...]:
        """Prefer a field named after the criterion: beside the gold's own, it is no copy."""
        return self._found(self.criterion.name) or self._found(*self.criterion.field)

    def _unless_copied(self, picked: Picked, choice: FieldChoice) -> Picked | None:
        """Check that the usual label isn't gold, copied from a split along with its texts."""
        rivals = [name for name in self.offered if plain_name(name).startswith("pred")]
        rivals = [name for name in rivals if name not in picked.labels]
        if not rivals or not picked.labels:
            return picked
        label = listing(picked.labels)
        both = f"It has {listing(rivals)} beside {label}"
        if self._label_is_copied():
            if choice.probability:
                return Picked((), picked.probability)
            cause = "which is the majority of the file's own votes, so it looks like copied gold"
        elif picked.probability is None:
            cause = "and no probability, so either could be the prediction"
        else:
            text = f"{both}; {label} was taken as the prediction."
            self._ask(self.findings.warn, "maybe-gold", text)
            return picked
        text = f"{both}, {cause}. Pick your predictions' fields."
        self._ask(self.findings.fault, "copied-gold", text)
        return None

    def warn_of_derived(self, picked: Picked) -> None:
        """Warn if the label or a needed probability is derived, and offer other fields."""
        if not picked.labels:
            code, option = "derived-label", "label_field"
            verdict = quote(self.criterion.verdict(True))
            text = f"No label to score, so {quote(picked.probability)} above 0.5 means {verdict}."
        elif picked.probability is None and self.kind.needs_probabilities:
            code, option = "derived-probability", "probability_field"
            share = quote(self.criterion.probability_column)
            text = f"No {share} to score, so it is taken as 1 or 0 from {listing(picked.labels)}."
        else:
            return
        ids = (self.table.find("id"), self.table.find(self.kind.id_column))
        used = (*ids, *picked.labels, picked.probability)
        if self.can_choose and (unused := [name for name in self.offered if name not in used]):
            text += f" If one of {listing(unused)} holds it, pick that."
            self._ask(self.findings.warn, code, text, (option,))
        else:
            self.findings.warn(code, text)

    def _own_votes(self) -> list[list[bool]]:
        """Return the votes in each of the file's rows, or nothing unless every row has some."""
        cells = self.table.column(*self.kind.columns.spelled(self.criterion.votes))
        votes = [row for cell in cells if (row := self.criterion.read_votes(cell))]
        return votes if len(votes) == len(cells) else []

    def _label_is_copied(self) -> bool:
        votes, labels = self._own_votes(), self.table.column(self.criterion.column)
        return bool(votes) and all(
            schema.majority(sum(row) / len(row)) in (None, self.criterion.read(label))
            for row, label in zip(votes, labels, strict=True)
        )

    def _share_is_copied(self) -> bool:
        votes, shares = self._own_votes(), self.table.column(self.criterion.probability_column)
        return bool(votes) and all(
            (share := to_number(cell)) is not None and schema.agrees_with_votes(share, row)
            for row, cell in zip(votes, shares, strict=True)
        )
