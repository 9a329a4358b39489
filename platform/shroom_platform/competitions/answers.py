"""Checking answers to the organizers' questions, and reading stored ones.

Every answer is stored as text: `yes` or `no`, one choice, or several with semicolons between them.
"""

from collections.abc import Mapping

from shroom_platform.competitions.models import Competition, Question, QuestionType
from shroom_scoring.problems import Findings, listing, quote

SEPARATOR = ";"


def joined(choices: list[str]) -> str:
    """Return several choices as one answer."""
    return f"{SEPARATOR} ".join(choices)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def choices_in(question: Question, answer: str) -> list[str] | None:
    """Return the question's options that an answer names, in any case and spacing.

    The result is None if the answer says something else, as one may that was given before the
    question had these options.
    """
    parts = answer.split(SEPARATOR) if question.type == QuestionType.MULTIPLE else [answer]
    named = {_plain(part) for part in parts} - {""}
    found = [option for option in question.options if _plain(option) in named]
    return found if len(found) == len(named) else None


def checked_answers(competition: Competition, answers: Mapping[str, str]) -> dict[str, str]:
    """Return the answers with each choice spelled as its question spells it, or refuse them."""
    checked, findings = dict(answers), Findings()
    if not answers:
        return checked
    for question in competition.questions.exclude(type=QuestionType.TEXT):
        if answer := answers.get(question.slug):
            found = choices_in(question, answer)
            if found is None:
                findings.fault("bad-answer", _what_is_wanted(question, answer))
            else:
                checked[question.slug] = joined(found)
    findings.refuse_if_faulty()
    return checked


def still_valid(competition: Competition, answers: Mapping[str, str]) -> dict[str, str]:
    """Return those of some earlier answers that could be given again now."""
    return {
        question.slug: answer
        for question in competition.questions.all()
        if (answer := answers.get(question.slug))
        and (not question.options or choices_in(question, answer))
    }


def _what_is_wanted(question: Question, answer: str) -> str:
    options = listing(question.options, len(question.options))
    wanted = f"one of {options}"
    if question.type == QuestionType.MULTIPLE:
        wanted = f"any of {options}, with semicolons between them"
    return f"{quote(answer)} is no answer to the question {question}. Give {wanted}."


def fault_of_choices(question_type: str, choices: list[str]) -> str:
    """Return why a question of this type can't have these choices, or "" if it can."""
    if question_type not in (QuestionType.SINGLE, QuestionType.MULTIPLE):
        return f"A {question_type} question has none. Pick another type." if choices else ""
    if len(choices) < 2:
        return "Give at least two."
    if len(set(map(_plain, choices))) < len(choices):
        return "Two are the same, apart from case."
    if any(SEPARATOR in choice for choice in choices):
        return "None may hold a semicolon, which stands between the choices of an answer."
    return ""
