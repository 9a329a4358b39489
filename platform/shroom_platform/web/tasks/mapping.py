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
from shroom_scoring.mapping.guesses import criterion_name, guess_answers, guess_uses
from shroom_scoring.mapping.uses import LABEL, PRIVATE, PUBLIC, Use, offered_metrics, task_from
from shroom_scoring.tasks import Task

_ROLES = {
    PRIVATE: "Private: for organizers only",
    PUBLIC: "Public: participants get it",
    "id": "Id",
    "output": "Output: the text to judge",
    "source": "Source",
    "question": "Question or prompt",
    "target": "Target: a correct output",
    "checkpoint": "Checkpoint: the output's model",
    "task": "NLG task",
    "image": "Image: a file's name",
    "track": "Track",
    "split": "Split",
}
_ANSWERS = {"yes": True, "no": False}


class ColumnForm(forms.Form):
    """One column's role. A column with few values can be a label, and one with spans the gold."""

    def __init__(self, data: QueryDict | None, number: int, column: Column, guess: Use) -> None:
        super().__init__(data, prefix=f"column{number}")
        self.column = column
        roles = dict(_ROLES)
        if column.spans:
            roles["spans"] = "Gold: spans"
        if column.values:
            roles[LABEL] = "Gold: a yes-or-no label"
            self._add_label_fields(guess)
        self.fields["role"] = forms.ChoiceField(
            label="Use as", choices=list(roles.items()), initial=guess.role
        )

    def _add_label_fields(self, guess: Use) -> None:
        self.fields["criterion"] = forms.CharField(
            required=False,
            initial=guess.criterion or criterion_name(self.column),
            help_text="Give columns the same name to make one criterion: yes if any says yes.",
        )
        answers = guess_answers(self.column)
        for number, (value, count) in enumerate(self.column.values.items()):
            self.fields[f"value{number}"] = forms.ChoiceField(
                label=f"“{value}” ({count:,}) means",
                choices=[("", "…"), *((word, word) for word in _ANSWERS)],
                initial={True: "yes", False: "no", None: ""}[answers.get(value)],
                required=False,
            )

    @property
    def value_fields(self) -> list[forms.BoundField]:
        return [self[f"value{number}"] for number in range(len(self.column.values))]

    def use(self) -> Use:
        chosen = self.cleaned_data
        if chosen["role"] != LABEL:
            return Use(chosen["role"])
        words = {value: chosen[f"value{n}"] for n, value in enumerate(self.column.values)}
        answers = {value: _ANSWERS[word] for value, word in words.items() if word}
        return Use(LABEL, chosen["criterion"], answers)


class MappingForm(ImportChoicesForm):
    """The options of an import, with a `ColumnForm` for each column, and the metrics."""

    probabilities = forms.BooleanField(
        required=False,
        label="Systems give a probability with each label",
        help_text="Metrics such as ROC AUC and the Brier score need it. Spans always have one.",
    )

    def __init__(
        self, data: QueryDict | None, columns: Sequence[Column], choices: dict[str, Any]
    ) -> None:
        guesses = guess_uses(columns)
        offered = offered_metrics(columns)
        super().__init__(data, initial=choices | metric_values([each.name for each in offered[:2]]))
        self.fields.update(metric_fields(offered))
        self.columns = [
            ColumnForm(data, number, column, guesses[column.name])
            for number, column in enumerate(columns)
        ]

    def is_valid(self) -> bool:
        return super().is_valid() and all(form.is_valid() for form in self.columns)

    def task(self) -> Task:
        """Return the task that the valid form describes, or raise `Refused`."""
        return task_from(
            [form.column for form in self.columns],
            {form.column.name: form.use() for form in self.columns},
            chosen_metrics(self.cleaned_data),
            probabilities=self.cleaned_data["probabilities"],
        )


@signed_in
def map_columns(request: UserRequest, pk: int) -> HttpResponseBase:
    """Show the columns with guesses. A post previews them, gives their task's file, or saves."""
    staged = lookups.staged_import(request.user, pk)
    try:
        form = MappingForm(posted(request), columns_in(staged), staged.choices)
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
