"""The page on which an organizer says what each column of a file is for, and imports it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.http import QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from shroom_platform.common.plans import Unconfirmed
from shroom_platform.organizing.imports.uploads import (
    columns_in,
    first_datapoint,
    plan_staged,
    present_task,
    read_staged,
)
from shroom_platform.web.datasets import lookups
from shroom_platform.web.datasets.imports import ImportChoicesForm, after_import, preview_context
from shroom_platform.web.forms import posted
from shroom_platform.web.http import UserRequest, download, signed_in, status_of
from shroom_platform.web.plans import CONFIRMED, carry_out
from shroom_platform.web.tasks.metrics import chosen_metrics, metric_fields, metric_values
from shroom_scoring import Refused
from shroom_scoring.mapping.columns import Column
from shroom_scoring.mapping.guesses import criterion_name, guess_answers, guess_higher, guess_uses
from shroom_scoring.mapping.uses import (
    CLASSES,
    KEPT,
    LABEL,
    PRIVATE,
    PUBLIC,
    RATING,
    ROWS,
    SPANS,
    Use,
    gold_roles_for,
    kind_chosen,
    offered_metrics,
    task_from,
    uses_in,
)
from shroom_scoring.tasks import Task

_ROLES = {
    PRIVATE: "Private: for organizers only",
    PUBLIC: "Public: participants get it",
    "id": "Id, or a part of it",
    "output": "Output: the text to judge",
    "source": "Source",
    "question": "Question or prompt",
    "target": "Target: a correct output",
    "checkpoint": "Checkpoint: the output's model",
    "task": "NLG task",
    "image": "Image: a file's name",
    "track": "Track",
    "split": "Split",
    "group": "Group: rows that belong together",
    "portion": "Portion: public or private",
    "id group": "A part of the id, and the group",
    "id track": "A part of the id, and the track",
    "question group": "Question, and the group",
    "source group": "Source, and the group",
}
_SOME_ROLES = {
    LABEL: "Gold: a yes-or-no label",
    CLASSES: "Gold: one of several classes",
    RATING: "Gold: a rating",
    SPANS: "Gold: spans",
    ROWS: "Rows: each entry is a datapoint",
    KEPT: "As the task has it",
}
"""The roles that are offered only to the columns that they fit."""
_ANSWERS = {"yes": True, "no": False}
_DIRECTIONS = {"": "…", "faithful": "more faithful", "hallucinated": "more hallucinated"}


class ColumnForm(forms.Form):
    """One column's role, and what its values mean if it is gold."""

    def __init__(self, data: QueryDict | None, number: int, column: Column, use: Use) -> None:
        super().__init__(data, prefix=f"column{number}")
        self.column = column
        gold = gold_roles_for(column)
        fitting = [*gold, *([ROWS] if column.holds_rows else [])]
        roles = _ROLES | {role: _SOME_ROLES[role] for role in fitting}
        roles.setdefault(use.role, _SOME_ROLES.get(use.role) or _title(use.role))
        self.fields["role"] = forms.ChoiceField(
            label="Use as", choices=list(roles.items()), initial=use.role
        )
        if set(gold) - {SPANS} or use.criterion:
            self._add_gold_fields(use)

    def _add_gold_fields(self, use: Use) -> None:
        self.fields["criterion"] = forms.CharField(
            required=False,
            initial=use.criterion or criterion_name(self.column),
            help_text="Labels with the same name are merged, and any yes among them counts.",
        )
        self.fields["higher"] = forms.ChoiceField(
            label="A higher rating is",
            choices=list(_DIRECTIONS.items()),
            initial=use.higher if use.criterion else guess_higher(self.column),
            required=False,
        )
        answers = use.answers if use.criterion else guess_answers(self.column)
        for number, (value, count) in enumerate(self.column.values.items()):
            self.fields[f"value{number}"] = forms.ChoiceField(
                label=f"“{value}” ({count:,}) marks a fault",
                choices=[("", "…"), *((word, word) for word in _ANSWERS)],
                initial={True: "yes", False: "no", None: ""}[answers.get(value)],
                required=False,
            )

    @property
    def value_fields(self) -> list[forms.BoundField]:
        return [self[f"value{number}"] for number in range(len(self.column.values))]

    def use(self) -> Use:
        chosen = self.cleaned_data
        if chosen["role"] == RATING:
            return Use(RATING, chosen["criterion"], higher=chosen["higher"])
        if chosen["role"] not in (LABEL, CLASSES):
            return Use(chosen["role"])
        words = {value: chosen[f"value{n}"] for n, value in enumerate(self.column.values)}
        answers = {value: _ANSWERS[word] for value, word in words.items() if word}
        return Use(chosen["role"], chosen["criterion"], answers)


def _title(roles: str) -> str:
    """Name roles that only a task file can give, such as "Language, track"."""
    return ", ".join(roles.split()).replace("_", " ").capitalize()


class MappingForm(ImportChoicesForm):
    """The options of an import, with a `ColumnForm` for each column, and the metrics.

    It starts from the `present` task if there is one, and from guesses if not.
    """

    def __init__(
        self,
        data: QueryDict | None,
        columns: Sequence[Column],
        choices: dict[str, Any],
        present: Task | None,
    ) -> None:
        uses = uses_in(present, columns) if present else guess_uses(columns)
        self.columns = [
            ColumnForm(data, number, column, uses[column.name])
            for number, column in enumerate(columns)
        ]
        kind_name = kind_chosen(form["role"].value() for form in self.columns)
        offered = offered_metrics(columns, kind_name, present)
        names = [each.name for each in offered]
        metrics = [name for name in (present.metrics if present else ()) if name in names]
        initial = metric_values(metrics or names[:2], bool(present and present.probabilities))
        super().__init__(data and _with_metrics_among(data, names), initial=choices | initial)
        self.present = present
        self.fields["competition"].disabled = present is not None
        self.fields.update(metric_fields(offered))

    def is_valid(self) -> bool:
        return super().is_valid() and all(form.is_valid() for form in self.columns)

    def task(self) -> Task:
        """Return the task that the valid form describes, or raise `Refused`."""
        return task_from(
            [form.column for form in self.columns],
            {form.column.name: form.use() for form in self.columns},
            chosen_metrics(self.cleaned_data),
            probabilities=self.cleaned_data["probabilities"],
            present=self.present,
        )


def _with_metrics_among(data: QueryDict, names: Sequence[str]) -> QueryDict:
    """Return the data with the likeliest metrics, if its own were offered for another kind."""
    if {*data.getlist("further"), data.get("first"), data.get("second", "")} <= {*names, ""}:
        return data
    data = data.copy()
    data["first"], data["second"] = names[0], "".join(names[1:2])
    data.setlist("further", [])
    return data


@signed_in
def map_columns(request: UserRequest, pk: int) -> HttpResponseBase:
    """Show the columns with guesses. A post previews them, gives their task's file, or saves."""
    staged = lookups.staged_import(request.user, pk)
    try:
        form = MappingForm(
            posted(request), columns_in(staged), staged.choices, present_task(staged)
        )
    except Refused as refused:
        messages.error(request, " ".join(problem.description for problem in refused.problems))
        return redirect("import")
    context: dict[str, Any] = {"form": form, "staged": staged}
    status = 200
    try:
        if form.is_valid():
            choices, task = form.choices(), form.task()
            if "download" in request.POST:
                return download(f"{choices.competition}.task.toml", [task.as_toml().encode()])
            if is_saving := CONFIRMED in request.POST:
                with suppress(Unconfirmed):
                    plan = plan_staged(staged, read_staged(staged, choices, task))
                    return after_import(request, carry_out(request, plan), staged.name)
            importing = read_staged(staged, choices, task)
            context |= preview_context(importing, staged)
            context |= {"datapoint": first_datapoint(importing), "has_changed": is_saving}
    except Refused as refused:
        context["problems"], status = refused.problems, status_of(refused)
    return render(request, "tasks/mapping.html", context, status=status)
