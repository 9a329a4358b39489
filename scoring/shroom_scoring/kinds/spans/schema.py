"""The columns of a task of spans, whose files may have a row for each span."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from shroom_scoring.files.cells import is_blank
from shroom_scoring.files.ids import as_typed
from shroom_scoring.files.rows import locate
from shroom_scoring.files.table import INDEX, Row, Table
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.kinds.schema import TaskSchema
from shroom_scoring.kinds.spans.labels import OTHER_PROBABILITY_KEYS, TEXT
from shroom_scoring.metrics.characters import HARD, SOFT
from shroom_scoring.problems import Findings, quote


class SpanSchema(TaskSchema):
    text_roles = ("question", "source", "output")
    has_offsets = True
    votes_field = "annotations"
    own_keys = (
        *("classes", "class_key", "start_key", "end_key", "probability_key"),
        *("span_rows", "no_span"),
    )

    def _implied_fields(self) -> dict[str, str]:
        return super()._implied_fields() | ({"spans": "spans"} if self.task.span_rows else {})

    @cached_property
    def span_columns(self) -> tuple[str, ...]:
        """The columns of a row that is one span. There are none unless the task has such rows."""
        task = self.task
        keys = (task.start_key, task.end_key, task.probability_key, task.class_key)
        return keys if task.span_rows else ()

    @cached_property
    def gold_columns(self) -> tuple[str, ...]:
        return (*self.span_columns, *self.columns.names(*self.gold_roles.values()))

    @cached_property
    def prediction_fields(self) -> tuple[str, ...]:
        return (*self.columns.names(HARD, SOFT), *self.span_columns)

    def field_for_values(self, values: Sequence[Any]) -> str | None:
        keys = {self.task.probability_key, "prob", *OTHER_PROBABILITY_KEYS}
        spans = (span for value in values if isinstance(value, list) for span in value)
        has_probabilities = any(isinstance(span, dict) and keys & span.keys() for span in spans)
        return self.columns[SOFT] if has_probabilities else self.columns[HARD] or self.columns[SOFT]

    @property
    def omitted_labels(self) -> Fields | None:
        """Without `no_span`, having no row is how a file of spans says that there is none."""
        return {HARD: [], SOFT: []} if self.task.span_rows and not self.task.no_span else None

    def gathered(self, table: Table, findings: Findings) -> Table:
        """Gather the rows with one id into one, with a list of their spans.

        A further column that differs among such rows becomes a list too.
        """
        quoted = [] if self.knows(TEXT) else [TEXT]
        is_quoted = table.find(*quoted) and not self.has_outputs(table)
        has_rows = self.task.span_rows and (table.find(self.task.start_key) or is_quoted)
        if not has_rows or self.columns.find(table, HARD, SOFT):
            return table
        by_id: dict[object, list[int]] = {}
        for index, key in enumerate(as_typed(self.with_ids(table).column("id"))):
            by_id.setdefault(key, []).append(index)
        for index in by_id.get(None, ()):
            findings.fault("bad-id", "Spans without the id of their output", table.place(index))
        names = [
            *self.span_columns,
            *quoted,
            *(n for n in OTHER_PROBABILITY_KEYS if not self.knows(n)),
        ]
        of_spans = {found: name for name in names if (found := table.find(name))}
        rows: list[Row] = [{} for _ in by_id]
        for column in table.fields:
            if column not in of_spans and column != INDEX:
                cells = self._gathered_column(table, column, list(by_id.values()), findings)
                for row, cell in zip(rows, cells, strict=True):
                    row[column] = cell
        for row, indices in zip(rows, by_id.values(), strict=True):
            spans = (
                {name: cell for c, name in of_spans.items() if not is_blank(cell := own.get(c))}
                for own in map(table.rows.__getitem__, indices)
            )
            row[self.columns[SOFT]] = list(filter(None, spans))
        firsts = table.part([indices[0] for indices in by_id.values()])
        return replace(firsts, rows=rows, faults=table.faults)

    def _gathered_column(
        self, table: Table, column: str, datapoints: list[list[int]], findings: Findings
    ) -> list[Any]:
        """Return each datapoint's value in a column, which may be blank in some of its rows."""
        cells = [[table.rows[index].get(column) for index in indices] for indices in datapoints]
        given = [[cell for cell in own if not is_blank(cell)] or own for own in cells]
        differing = [at for at, own in enumerate(given) if any(cell != own[0] for cell in own)]
        if differing and not self.knows(column):
            return cells
        for at in () if column in self.columns.spelled(*self.id_columns) else differing:
            text = f"Spans with one id whose {quote(column)} differs"
            findings.fault("contradiction", text, locate(table, datapoints[at][0]))
        return [own[0] for own in given]
