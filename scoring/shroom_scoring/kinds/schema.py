"""The columns of a task's files: what each is stored as, and which of them participants get."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from shroom_scoring.files.cells import is_blank, typed_text
from shroom_scoring.files.ids import Id, joined_ids, parts_of
from shroom_scoring.files.nesting import ABSENT, has_column, is_within, value_at
from shroom_scoring.files.rows import RowReader, read_texts
from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.datapoints import Datapoint, Fields, canonical_json
from shroom_scoring.kinds.task import Task
from shroom_scoring.problems import Findings

RELEASE = "release"
"""The spelling of the task's own columns. `Task.spellings` has any others."""
PARENT = "parent"
"""The input that names the row in whose list a datapoint stood, if the task has `rows`."""
COMMON_ROLES = ("image", "track", "split")
"""The roles that every kind has beside `id`. Each is stored under its own name."""
SET_ROLES = ("group", "portion")
"""The roles that put datapoints into sets. Each only points to a column, which is stored as it
would be without the role. So adding one changes no hash, and makes nothing public."""
PORTIONS = ("public", "private")
PUBLIC = "public"
"""Where `public_inputs` puts the task's further public columns."""


class Columns:
    """Translates from stored names, which are the same for all tasks of a kind, to a task's own."""

    def __init__(self, task: Task, roles: Mapping[str, str], implied: Mapping[str, str]) -> None:
        self._spellings = task.spellings
        fields = {**implied, **task.fields}
        self._columns = {stored: fields[role] for role, stored in roles.items() if fields.get(role)}
        self._names = {stored: self.spelled(column) for stored, column in self._columns.items()}

    def __contains__(self, stored: str) -> bool:
        return stored in self._columns

    def __getitem__(self, stored: str) -> str:
        """Return the task's column for a stored name, or "" if it has none."""
        return self._columns.get(stored, "")

    def spelled(self, *columns: str) -> tuple[str, ...]:
        """Return the columns under each of their names, the task's own first."""
        others = [names[c] for c in columns for names in self._spellings.values() if c in names]
        return (*filter(None, columns), *others)

    def respell(self, column: str, spelling: str) -> str:
        return self._spellings.get(spelling, {}).get(column, column)

    def names(self, *stored: str) -> tuple[str, ...]:
        """Return every name that a file may give to these stored fields."""
        return tuple(name for each in stored for name in self._names.get(each, ()))

    def find(self, table: Table, *stored: str) -> str | None:
        """Return the column of a table that holds the first of these stored fields that it has."""
        return table.find(*self.names(*stored))

    def get(self, row: RowReader, stored: str) -> object:
        return row.get(*self._names.get(stored, ()))

    def text(self, row: RowReader, stored: str, *, required: bool = False) -> str:
        """Read a row's text as `RowReader.text` does. It is "" if the task has no such column."""
        if stored not in self._names:
            return ""
        names = self._names[stored]
        column = row.table.find(*names) if len(names) > 1 else None
        return row.text(column or names[0], required=required)

    def texts(
        self, table: Table, stored: str, findings: Findings, *, required: bool = False
    ) -> Iterator[str]:
        """Yield every row's `text`."""
        if not (names := self._names.get(stored)):
            return iter([""] * len(table.rows))
        column = table.find(*names) if len(names) > 1 else None
        return read_texts(table, column or names[0], findings, required=required)


class TaskSchema:
    """What follows from a task's columns, given the stored name of each of its kind's roles."""

    text_roles: tuple[str, ...] = ("source", "output")
    """The roles that are searched, and that tell datapoints without ids apart."""
    has_offsets = False
    """Whether labels point into the output, so that every space in it matters."""
    own_keys: tuple[str, ...] = ()
    """The keys of a task file that only this kind takes."""
    votes_field = "votes"
    """The part of the gold that holds each annotator's judgement under their name."""

    def __init__(self, task: Task, roles: Mapping[str, str], gold_roles: Mapping[str, str]) -> None:
        self.task, self.roles, self.gold_roles = task, roles, gold_roles
        self.spellings = (RELEASE, *task.spellings)
        """The forms that a split can be exported in, the usual one first."""
        common = {role: role for role in (*COMMON_ROLES, PARENT)}
        roles = {**self.roles, **common, **self.gold_roles}
        self.columns = Columns(task, roles, self._implied_fields())
        self.group_column = task.fields.get("group") or self.columns[PARENT]
        """The column that puts datapoints into groups, or "" if the task has none."""
        self.named_ids = task.id_columns or tuple(filter(None, [task.fields.get("id")]))
        """The id's columns that the task names, and that its files must therefore have."""
        self.ignores_ids = task.fields.get("id") == ""
        """Whether rows are matched by position even if the files have an "id" column."""
        self.output_field = self.roles["output"]
        self.checkpoint_field = self.roles.get("checkpoint", "")
        self.has_images = "image" in self.columns

    def _implied_fields(self) -> dict[str, str]:
        """Return the columns, by role, that follow from the shape of the task's files."""
        return {PARENT: f"{self.task.rows}.parent"} if self.task.rows else {}

    @cached_property
    def position_column(self) -> str:
        """The column that numbers the entries of `rows`, if the id is only their parent's."""
        rows = self.task.rows
        if not rows or self.ignores_ids or any(is_within(each, rows) for each in self.named_ids):
            return ""
        return f"{rows}.position"

    @cached_property
    def id_columns(self) -> tuple[str, ...]:
        """The columns that together identify a datapoint. Most tasks have one."""
        return tuple(filter(None, (*(self.named_ids or ["id"]), self.position_column)))

    @cached_property
    def text_fields(self) -> tuple[str, ...]:
        return tuple(self.roles[role] for role in self.text_roles if role in self.task.fields)

    def field_of(self, role: str) -> str:
        """Return where a common role's value is stored. A column with two roles is stored once."""
        column = self.columns[role]
        if column and role != "image":
            return next((f for f in self.roles.values() if self.columns[f] == column), role)
        return role

    @cached_property
    def input_fields(self) -> tuple[str, ...]:
        """The stored inputs that the task has columns for. Participants may receive them all."""
        fields = (*self.roles.values(), *self.common_fields)
        return tuple(field for field in dict.fromkeys(fields) if field in self.columns)

    @cached_property
    def common_fields(self) -> tuple[str, ...]:
        """Where the inputs are stored that any kind may have."""
        return (*map(self.field_of, COMMON_ROLES), PARENT)

    @cached_property
    def gold_columns(self) -> tuple[str, ...]:
        """Every column that may hold gold, in any spelling."""
        of_criteria = (column for each in self.task.criteria for column in each.gold_columns)
        return (*self.columns.spelled(*of_criteria), *self.columns.names(*self.gold_roles.values()))

    @property
    def label_columns(self) -> tuple[str, ...]:
        """The columns in which a labelled file usually has its labels."""
        of_criteria = tuple(column for each in self.task.criteria for column in each.field)
        return of_criteria or self.gold_columns

    @cached_property
    def dataset_fields(self) -> tuple[str, ...]:
        """Every column that is read for a role, in any spelling."""
        ids = self.columns.spelled(*self.id_columns)
        return (*ids, *self.columns.names(*self.input_fields), *self.gold_columns)

    @cached_property
    def prediction_fields(self) -> tuple[str, ...]:
        """The columns that show that a table holds predictions."""
        of_criteria = (column for each in self.task.criteria for column in each.prediction_columns)
        return tuple(of_criteria) or self.gold_columns

    def field_for_values(self, values: Sequence[Any]) -> str | None:
        """Return the field that bare values by id stand for, or None if that can't be told."""
        return self.prediction_fields[0] if len(self.prediction_fields) == 1 else None

    def has_votes(self, gold: Fields) -> bool:
        return self.votes_field in gold

    def knows(self, column: str) -> bool:
        """Whether a column is read for a role. The others are stored as they are."""
        return plain_name(column) in map(plain_name, self.dataset_fields)

    def has_outputs(self, table: Table) -> bool:
        return bool(self.columns.find(table, self.output_field))

    def is_gold_alone(self, table: Table) -> bool:
        """Whether a table has labels and none of the texts."""
        has_texts = self.has_outputs(table) or self.columns.find(table, *self.text_fields)
        return bool(table.find(*self.gold_columns)) and not has_texts

    def missing_columns(self, table: Table) -> list[str]:
        """Return the columns that the task names and a dataset lacks, unless they are optional."""
        wanted = list(self.named_ids)
        if not self.is_gold_alone(table):
            wanted += [*(self.columns[field] for field in self.input_fields), *self.task.public]
        optional = {"", self.columns[PARENT], *self.task.optional}
        if self.task.checkpoint_tracks:  # the other tracks' downloads lack it
            optional.add(self.columns[self.checkpoint_field])
        return [
            column
            for column in dict.fromkeys(wanted)
            if column not in optional
            and not any(has_column(table, name) for name in self.columns.spelled(column))
        ]

    def recognizes(self, table: Table) -> bool:
        """Whether a dataset file is one of this task's, to tell the built-in tasks apart."""
        return self.has_outputs(table) and not self.missing_columns(table)

    def with_ids(self, table: Table) -> Table:
        """Return the table with each row's id under "id", if it has all of the id's columns."""
        found = [table.find(*self.columns.spelled(column)) for column in self.id_columns]
        if None in found or [plain_name(column or "") for column in found] == ["id"]:
            return table
        parts = [table.column(column or "") for column in found]
        ids = joined_ids(parts) if len(parts) > 1 else parts[0]
        rows = [row | {"id": value} for row, value in zip(table.rows, ids, strict=True)]
        return replace(table, rows=rows)

    def gathered(self, table: Table, findings: Findings) -> Table:
        """Return a table with one row for each datapoint, if the task lets one have several."""
        return table

    @property
    def omitted_labels(self) -> Fields | None:
        """The labels of a datapoint that a file has no row for, or None if it must have one."""
        return None

    def group_of(self, item: Datapoint) -> str | None:
        """Return the name of a datapoint's group, or None if it is in none."""
        value = self._value_of(item, self.group_column)
        if isinstance(value, list | dict):
            return canonical_json(value)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return None if is_blank(value) else typed_text(str(value))

    def portion_of(self, item: Datapoint) -> str | None:
        """Return which of the `PORTIONS` the organizer's file put a datapoint in, if any."""
        word = plain_name(str(self._value_of(item, self.task.fields.get("portion", ""))))
        return word if word in PORTIONS else None

    def _value_of(self, item: Datapoint, column: str) -> object:
        if not column:
            return None
        return value_at((item.extra or {}) | self.export_inputs(item.inputs), column)

    def is_model_aware(self, track: str) -> bool:
        """Whether a new track of this name shows checkpoints."""
        return not self.task.checkpoint_tracks or track in self.task.checkpoint_tracks

    def public_inputs(
        self, inputs: Fields, *, model_aware: bool, extra: Fields | None = None
    ) -> Fields:
        """Return only the fields that participants may see, in the kind's order.

        The task's further public columns are taken from `extra`, and put under `PUBLIC`.
        """
        allowed = (f for f in self.input_fields if model_aware or f != self.checkpoint_field)
        shown = {field: inputs[field] for field in ("id", *allowed) if field in inputs}
        if extra and (public := self._public_of(extra)):
            shown[PUBLIC] = public
        return shown

    def public_cells(self, extra: Fields | None) -> Fields:
        """Return the further public columns that hold one value, by which rows can be matched."""
        public = self._public_of(extra or {})
        return {name: cell for name, cell in public.items() if not isinstance(cell, list | dict)}

    def _public_of(self, extra: Fields) -> Fields:
        values = {column: value_at(extra, column, ABSENT) for column in self.task.public}
        return {column: value for column, value in values.items() if value is not ABSENT}

    def export_inputs(self, inputs: Fields) -> Fields:
        """Return a datapoint's inputs under the task's own column names."""
        row: Fields = {}
        for field, value in inputs.items():
            if field == "id":
                row |= self.id_cells(value)
            elif field in self.columns:
                row[self.columns[field]] = value
        public: Fields = inputs.get(PUBLIC, {})
        return row | public

    def with_id(self, inputs: Fields, row: Fields) -> Fields:
        """Return a row of predictions with its datapoint's id in front, if that has one."""
        return self.id_cells(inputs["id"]) | row if "id" in inputs else row

    def id_cells(self, identifier: Id) -> Fields:
        """Return an id as a file has it, by column."""
        parts = parts_of(identifier) if len(self.id_columns) > 1 else [identifier]
        return dict(zip(self.id_columns, parts, strict=False))
