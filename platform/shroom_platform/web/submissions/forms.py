"""The upload form of pages and the API, and the forms that change a stored submission."""

import json
from collections.abc import Callable
from dataclasses import fields
from datetime import datetime
from typing import Any

from django import forms

from shroom_platform.boards import entries
from shroom_platform.common.forms import LongTextField
from shroom_platform.competitions.answers import choices_in, joined
from shroom_platform.competitions.models import Competition, Question, QuestionType
from shroom_platform.organizing.teams import plan_voiding
from shroom_platform.submissions.checks import UploadChoices
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.submissions.queue import retry_scoring
from shroom_platform.submissions.uploads import IncomingUpload
from shroom_platform.web.actions import ActionForm
from shroom_platform.web.forms import FileForm, refuse_if_invalid
from shroom_platform.web.plans import carry_out
from shroom_scoring.files.cells import storable


class _SeveralChoicesField(forms.MultipleChoiceField):
    """Tick boxes that clean to one text, as answers are stored."""

    widget = forms.CheckboxSelectMultiple

    def clean(self, value: Any) -> str:
        return joined(super().clean(value))


def answer_field(question: Question, answer: str) -> tuple[forms.Field, str | list[str]]:
    """Return the question's field, and the initial value with which it shows the stored answer.

    An answer from before the question had its present options stays on offer, so that saving the
    form doesn't erase it.
    """
    if question.type == QuestionType.TEXT:
        return forms.CharField(required=False, max_length=2_000, label=question.text), answer
    ticked = choices_in(question, answer)
    choices = [(option, option) for option in question.options]
    if ticked is None:
        ticked = [answer]
        choices.append((answer, f"{answer} (your earlier answer)"))
    if question.type == QuestionType.MULTIPLE:
        return _SeveralChoicesField(choices=choices, required=False, label=question.text), ticked
    choices.insert(0, ("", "No answer yet"))
    return forms.ChoiceField(choices=choices, required=False, label=question.text), joined(ticked)


_ANSWER_PREFIX = "answer-"


class _DetailsForm(forms.Form):
    """What a team says about its system, at the upload or later."""

    system = forms.CharField(required=False, max_length=100, label="System name")
    description = LongTextField(required=False, max_length=5_000, rows=2)

    def add_questions(self, competition: Competition, answers: dict[str, str]) -> None:
        """Add a field for each of the organizers' questions."""
        for question in competition.questions.all():
            name = _ANSWER_PREFIX + question.slug
            answer = answers.get(question.slug, "")
            self.fields[name], self.initial[name] = answer_field(question, answer)

    @property
    def questions(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(_ANSWER_PREFIX)]

    def given_answers(self) -> dict[str, str]:
        """Return the text of each question's field, by the question's slug."""
        return {
            f.name.removeprefix(_ANSWER_PREFIX): self.cleaned_data[f.name] for f in self.questions
        }


class DetailsForm(_DetailsForm):
    """The same details as a program sends them, with the answers as one JSON object."""

    answers = forms.CharField(required=False, max_length=20_000)

    def clean_answers(self) -> dict[str, str]:
        try:
            answers = json.loads(self.cleaned_data["answers"] or "{}")
        except (ValueError, RecursionError):
            answers = None
        if not isinstance(answers, dict) or not all(isinstance(a, str) for a in answers.values()):
            raise forms.ValidationError('Give a JSON object of texts, such as {"team-size": "3"}.')
        return dict(storable(answers))

    def checked_details(self) -> tuple[str, str, dict[str, str]]:
        """Return the system's name, its description and the answers, or raise `Refused`."""
        refuse_if_invalid(self)
        data = self.cleaned_data
        return data["system"], data["description"], data["answers"]


class UploadForm(DetailsForm, FileForm):
    phase = forms.CharField(required=False, max_length=50)
    track = forms.CharField(required=False, max_length=50)
    label_field = forms.CharField(required=False, max_length=200)
    probability_field = forms.CharField(required=False, max_length=200)

    def incoming(self, received_at: datetime) -> IncomingUpload:
        """Return the upload that the form holds, or raise `Refused` if a field is invalid."""
        file, data = self.checked_file(), self.cleaned_data
        choices = UploadChoices(**{field.name: data[field.name] for field in fields(UploadChoices)})
        filled_in = {slug: text for slug, text in self.given_answers().items() if text}
        answers = data["answers"] | filled_in
        return IncomingUpload(
            file, received_at, choices, data["system"], data["description"], answers
        )


class Describe(ActionForm[Submission], _DetailsForm):
    name, button = "describe", "Update the description"
    hint = "You can change these at any time, even after the deadline."

    def prepare(self) -> None:
        self.initial = {"system": self.subject.system, "description": self.subject.description}
        self.add_questions(self.subject.competition, self.subject.answers)

    def act(self) -> str:
        system, description = self.cleaned_data["system"], self.cleaned_data["description"]
        entries.describe_submission(
            self.subject, system, description, self.given_answers(), self.by
        )
        return "Saved."


class _ChoiceForm(ActionForm[Submission]):
    """Changes what the team has chosen, on the tracks that are ticked."""

    def offer(self, is_allowed: Callable[[Entry, datetime], bool]) -> None:
        offered = [
            each for each in self.subject.entries.all() if is_allowed(each, self.received_at)
        ]
        self.tracks = tracks = {str(entry.pk): entry.split.track.slug for entry in offered}
        self.fields["tracks"] = forms.MultipleChoiceField(
            choices=list(tracks.items()), initial=list(tracks), widget=forms.CheckboxSelectMultiple
        )

    def ticked(self) -> list[str]:
        return [self.tracks[pk] for pk in self.cleaned_data["tracks"]]

    def facts(self) -> dict[str, str]:
        return entries.choices_beside(self.subject)


class Choose(_ChoiceForm):
    name, button = "choose", "Choose it for the board"
    hint = "It then counts even if your team uploads again. With no choice, the last upload counts."

    def prepare(self) -> None:
        self.offer(entries.can_be_chosen)

    def act(self) -> str:
        return entries.choose(self.subject, self.ticked(), self.by, self.received_at)


class Unchoose(_ChoiceForm):
    name, button = "unchoose", "Take the choice back"
    hint = "Your team's last upload then counts, as will any that it sends later."

    def prepare(self) -> None:
        self.offer(entries.can_be_unchosen)

    def act(self) -> str:
        return entries.unchoose(self.subject, self.ticked(), self.by, self.received_at)


class Withdraw(ActionForm[Submission]):
    name, button = "withdraw", "Withdraw it"

    def prepare(self) -> None:
        self.hint = (
            "It leaves the boards, and its quota stays spent. Only an organizer can bring it back. "
            + entries.after_withdrawing(self.subject)
        )

    def facts(self) -> dict[str, str]:
        return {"What would count": entries.after_withdrawing(self.subject)}

    def act(self) -> str:
        plan = entries.plan_withdrawing(self.subject, self.by, self.received_at)
        return carry_out(self.request, plan)


class Void(ActionForm[Submission]):
    name, button = "void", "Void it"
    hint = "It leaves the boards. Nothing is deleted, and you can restore it."

    reason = forms.CharField(max_length=300, help_text="The team is told this.")
    refund = forms.BooleanField(required=False, initial=True, label="Give the team its quota back")

    def act(self) -> str:
        reason, refund = self.cleaned_data["reason"], self.cleaned_data["refund"]
        carry_out(self.request, plan_voiding(self.subject, reason, self.by, refund=refund))
        return "Voided."


class Restore(ActionForm[Submission]):
    name, button = "restore", "Restore it"
    hint = "If its quota was refunded, it uses that quota again."

    def act(self) -> str:
        carry_out(self.request, entries.plan_restoring(self.subject, self.by))
        return "Restored."


class Retry(ActionForm[Submission]):
    name, button = "retry", "Score it again"
    hint = "Refused if the team has since used the quota that the failure gave back."

    def act(self) -> str:
        retry_scoring(self.subject, self.by)
        return "It is in the queue again."


ACTIONS: tuple[type[ActionForm[Submission]], ...] = (
    Retry,
    Choose,
    Unchoose,
    Describe,
    Withdraw,
    Void,
    Restore,
)
"""The forms of a submission's page, in the order that it shows them."""
