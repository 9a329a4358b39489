"""The part of a kind that follows from its task's columns: what files have, and who gets what."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from shroom_scoring.files.table import Table, plain_name
from shroom_scoring.kinds.columns import RELEASE, Columns
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.task import Task

COMMON_ROLES = ("image", "track", "split")
"""The roles that every kind has beside `id`. Each is stored under its own name."""
PUBLIC = "public"
"""Where `public_inputs` puts the task's further public columns."""


class Form:
    roles: ClassVar[Mapping[str, str]] = {"source": "source", "output": "output"}
    """The stored name of each role that an input may have, in the order of downloads."""
    gold_roles: ClassVar[Mapping[str, str]] = {}
    """The stored name of each role that holds gold."""
    text_roles: ClassVar[tuple[str, ...]] = ("source", "output")
    """The roles that are searched, and that tell datapoints without ids apart."""

    def __init__(self, task: Task, only: str = "") -> None:
        self.task = task
        self.only = only
        """The name of the one criterion that it is about, or "" for all."""
        self.name = task.kind_name
        self.tracks = task.tracks
        """The tracks that a competition on this task usually has."""
        self.spellings = (RELEASE, *task.spellings)
        """The forms that a split can be exported in, the usual one first."""
        common = {role: role for role in COMMON_ROLES}
        self.columns = Columns(task, {**self.roles, **common, **self.gold_roles})
        self.id_column = task.fields.get("id") or "id"
        self.ignores_ids = task.fields.get("id") == ""
        """Whether rows are matched by position even if the files have an "id" column."""
        self.output_field = self.roles["output"]
        self.checkpoint_field = self.roles.get("checkpoint", "")
        self.has_images = "image" in self.columns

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
        fields = (*self.roles.values(), *map(self.field_of, COMMON_ROLES))
        return tuple(field for field in dict.fromkeys(fields) if field in self.columns)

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
        return (self.id_column, *self.columns.names(*self.input_fields), *self.gold_columns)

    @cached_property
    def prediction_fields(self) -> tuple[str, ...]:
        """The columns that show that a table holds predictions."""
        return self.gold_columns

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
        wanted = [self.task.fields.get("id", "")]
        if not self.is_gold_alone(table):
            wanted += [*(self.columns[field] for field in self.input_fields), *self.task.public]
        optional = {"", *self.task.optional}
        if self.task.checkpoint_tracks:  # the other tracks' downloads lack it
            optional.add(self.columns[self.checkpoint_field])
        return [
            column
            for column in dict.fromkeys(wanted)
            if column not in optional and not table.find(*self.columns.spelled(column))
        ]

    def recognizes(self, table: Table) -> bool:
        """Whether a dataset file is one of this task's, to tell the built-in tasks apart."""
        return self.has_outputs(table) and not self.missing_columns(table)

    def with_ids(self, table: Table) -> Table:
        """Return the table with the task's id column also under the name "id"."""
        column = table.find(self.id_column)
        if column is None or plain_name(column) == "id":
            return table
        ids = table.column(column)
        rows = [row | {"id": value} for row, value in zip(table.rows, ids, strict=True)]
        return replace(table, rows=rows)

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

    def _public_of(self, extra: Fields) -> Fields:
        if not extra.keys() >= set(self.task.public):  # the file may have spelled them otherwise
            wanted = {plain_name(column): column for column in self.task.public}
            extra = {wanted.get(plain_name(name), name): v for name, v in extra.items()} | extra
        return {column: extra[column] for column in self.task.public if column in extra}

    def export(self, inputs: Fields, gold: Fields | None, spelling: str) -> Fields:
        """Return a datapoint as a row of a dataset file, under the task's own column names."""
        row = {}
        for field, value in inputs.items():
            if field == "id":
                row[self.id_column] = value
            elif field in self.columns:
                row[self.columns[field]] = value
        row |= inputs.get(PUBLIC, {})
        row |= self.export_derived(inputs)
        if gold:
            row |= self.export_gold(inputs, gold, spelling)
        if spelling == RELEASE:
            return row
        return {self.columns.respell(column, spelling): value for column, value in row.items()}

    def export_derived(self, inputs: Fields) -> Fields:
        """Return any columns that a download adds for the participants' convenience."""
        return {}

    def export_gold(self, inputs: Fields, gold: Fields, spelling: str) -> Fields:
        """Return a datapoint's gold by the task's own columns."""
        return {self.columns[f]: value for f, value in gold.items() if f in self.columns}
