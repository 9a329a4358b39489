"""The form field for each type of question."""

from typing import Any

from django import forms

from shroom_platform.competitions.answers import choices_in, joined
from shroom_platform.competitions.models import Question, QuestionType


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
