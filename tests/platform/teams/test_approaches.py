"""Questions with choices, teams' profiles, and the export of both."""

import csv
import io
import json

import pytest

from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish
from shroom_platform.submissions.models import Submission
from shroom_scoring import Refused
from tests.examples import variant
from tests.platform.elements import outcomes
from tests.platform.helpers import API, PAGES, configure, file, text
from tests.platform.web.browsing import visit

QUESTIONS = [
    {"slug": "rag", "text": "Retrieval?", "type": "yes-no"},
    {"slug": "size", "text": "Size?", "type": "single-choice", "choices": ["Small", "Large"]},
    {"slug": "uses", "text": "Uses?", "type": "multiple-choice", "choices": ["NLI", "An LLM"]},
    {"slug": "notes", "text": "Anything else?"},
]
PROFILE = {
    "affiliation": "=Night <b>School</b>",
    "member_names": "Tawny, Barn",
    "paper_url": "https://example.org/paper.pdf",
    "code_url": "https://example.org/@owls/code",
}
TEAM, SAVE = f"{PAGES}team/", "Update the team's profile"


@pytest.fixture
def asked(competition):
    configure(questions=QUESTIONS)


def test_choices_are_stored_in_one_spelling_and_text_as_it_came(asked, cast):
    answers = {"rag": "Yes", "size": " small", "uses": "an  llm;nli", "notes": "Yes"}
    stored = cast.owner.scored(variant(1), answers=json.dumps(answers))["answers"]
    assert stored == {"rag": "yes", "size": "Small", "uses": "NLI; An LLM", "notes": "Yes"}
    assert cast.anonymous.json(API.rstrip("/"))["question_choices"]["uses"] == {
        "type": "multiple-choice",
        "choices": ["NLI", "An LLM"],
    }


def test_an_answer_that_is_no_choice_is_refused_with_the_choices(asked, cast):
    refused = cast.owner.upload(variant(1), answers='{"rag": "maybe", "size": "Small; Large"}')
    first, second = (problem["message"] for problem in refused.json()["problems"])
    assert all(fact in first for fact in ('"maybe"', "rag", '"yes", "no"'))
    assert '"Small", "Large"' in second
    assert not Submission.objects.exists()


def test_the_upload_page_offers_the_choices_and_stores_those_that_are_ticked(asked, cast):
    assert 'type="checkbox" name="answer-uses"' in text(cast.owner.get(f"{PAGES}submit/"))
    fields = {"answer-rag": "no", "answer-uses": ["An LLM", "NLI"]}
    cast.owner.post(f"{PAGES}submit/", {"file": file(variant(1), "run.json"), **fields})
    assert Submission.objects.get().answers == {"rag": "no", "uses": "NLI; An LLM"}


def test_answers_from_before_a_question_had_choices_are_not_lost(competition, cast):
    configure(questions=[{"slug": each["slug"], "text": each["text"]} for each in QUESTIONS])
    answers = {"rag": "Yes", "size": "Seven billion", "uses": "rules"}
    sent = cast.owner.scored(variant(1), answers=json.dumps(answers))
    configure(questions=QUESTIONS)
    page = visit(cast.owner, f"/submissions/{sent['id']}/")
    assert "Saved." in page.press("Update the description", system="Renamed")
    assert Submission.objects.get().answers == answers | {"rag": "yes"}
    assert "Seven billion" not in text(cast.owner.get(f"{PAGES}submit/")), (
        "an upload would be refused for it"
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"type": "single-choice", "choices": ["One"]}, "at least two"),
        ({"type": "single-choice", "choices": ["One", "one"]}, "the same"),
        ({"type": "multiple-choice", "choices": ["One; two", "Three"]}, "semicolon"),
        ({"choices": ["One", "Two"]}, "A text question has none"),
        ({"type": "boolean"}, "boolean is not one of"),
    ],
)
def test_a_question_whose_choices_cannot_work_is_refused(competition, settings, words):
    with pytest.raises(Refused, match=words):
        configure(questions=[{"slug": "q", "text": "Which?", **settings}])


def test_a_profile_that_is_added_after_publishing_shows_on_the_boards(competition, cast):
    cast.owner.scored(variant(1))
    close_phase(competition.phases.get(slug="test"), cast.admin.user)
    publish(competition.phases.get(slug="test"), cast.admin.user)
    assert outcomes(visit(cast.teammate, TEAM).press(SAVE, **PROFILE)) == ["success"]
    assert cast.anonymous.board()[0]["profile"] == PROFILE
    for path in ("teams/", "leaderboards/test/", "leaderboards/test/model-aware/"):
        page = text(cast.anonymous.get(PAGES + path))
        assert "=Night &lt;b&gt;School" in page
        assert "Tawny, Barn" in page
        assert f'href="{PROFILE["paper_url"]}"' in page
        assert "Rooks" not in page


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"member_names": "Tawny <tawny@example.org>"}, "leave out the email address"),
        ({"code_url": "https://tawny@example.org/code"}, "leave out the email address"),
        ({"paper_url": "javascript://example.org/%0Aalert(1)"}, "http or https"),
        ({"paper_url": "ftp://example.org/paper.pdf"}, "http or https"),
    ],
)
def test_a_profile_holds_no_email_address_and_only_web_links(competition, cast, change, words):
    assert words in visit(cast.owner, TEAM).press(SAVE, **PROFILE | change)
    assert competition.teams.get(name="Owls").affiliation == ""


def test_the_export_has_one_row_for_each_team_with_the_answers_that_count(asked, cast):
    visit(cast.owner, TEAM).press(SAVE, **PROFILE)
    cast.owner.scored(variant(1), system="First", answers='{"rag": "no"}')
    configure(phases=[{"slug": "test", "opens": "2020-01-01 UTC", "counts": "last"}])
    cast.owner.scored(variant(2), system="Second", answers='{"rag": "YES", "uses": "nli"}')
    exported = text(cast.admin.get(f"{PAGES}organize/teams.csv")).lstrip("\ufeff")
    owls, rooks = csv.DictReader(io.StringIO(exported))
    wanted = ("affiliation", "uploads", "systems", "test_entered", "answer: rag", "answer: uses")
    assert [owls[name] for name in wanted] == [
        *("'=Night <b>School</b>", "2", "Second", "1", "yes", "NLI")
    ]
    assert [rooks[name] for name in wanted] == ["", "0", "", "0", "", ""]
