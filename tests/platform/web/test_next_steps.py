"""Every refusal and every wait names its cause, and a next step that works."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.test import Client
from django.utils import timezone

from shroom_platform.baselines.models import Run, Worker
from shroom_platform.common.times import Moment
from shroom_platform.organizing.teams import extend
from shroom_platform.teams.membership import membership, renew_invitation
from shroom_worker import Needs
from shroom_worker.detectors.registry import detector_named
from tests.examples import datapoints, variant
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import PAGES, Person, configure, load, set_rules, text
from tests.platform.web.browsing import Page, visit
from tests.pools import answers


def invitation(competition, team="Owls"):
    return f"{PAGES}join/{competition.teams.get(name=team).invitation}/"


def link(page, words):
    return unescape(re.search(rf'href="([^"]*)"[^>]*>{words}', page.html)[1])


def test_an_extension_that_blocks_publishing_is_named_listed_and_can_be_ended(cast, competition):
    set_rules(closes="2020-02-01 UTC")
    until = Moment(timezone.now() + timedelta(days=1), "UTC")
    owls, phase = competition.teams.get(name="Owls"), competition.phases.get(slug="test")
    extend(owls, phase, until, cast.admin.user)
    assert "Extension Owls, until" in visit(cast.admin, PAGES + "organize/phases/")
    publishing = link(visit(cast.admin, PAGES + "organize/results/"), "Publish test")
    page = visit(cast.admin, publishing)
    assert ['"Owls"' in each for each in texts(page, ".callout.warning li")] == [True]
    page.press("End the extensions").confirm("Close")
    assert "are published" in visit(cast.admin, publishing).press("Publish").confirm("Publish")


def test_someone_alone_in_a_team_can_switch_and_stays_approved(cast, competition):
    configure(registration="approved")
    page = visit(cast.rival, invitation(competition))
    assert "Rooks" in texts(page, "main form")[0]
    page.press("Join the team", leaves="on")
    member = membership(cast.rival.user, competition)
    assert (member.team.name, member.is_approved) == ("Owls", True)
    assert not competition.teams.filter(name="Rooks").exists()


def test_a_switch_that_fails_leaves_the_person_in_their_team(cast, competition):
    configure(team_size=2)
    assert shown_codes(cast.rival.post(invitation(competition), {"leaves": "on"})) == {"team-full"}
    cast.rival.scored(variant(1))
    assert texts(visit(cast.rival, invitation(competition)), "main form button") == []
    cast.rival.post(invitation(competition), {"leaves": "on"})
    assert membership(cast.rival.user, competition).team.name == "Rooks"


def test_an_old_invitation_says_how_to_get_the_new_one(cast, competition):
    old = invitation(competition)
    renew_invitation(competition.teams.get(name="Owls"))
    answer = cast.outsider.get(old)
    assert (answer.status_code, "Ask a member for the link" in text(answer)) == (404, True)


@pytest.mark.parametrize("address", ["", "data/", "submit/", "team/"])
def test_someone_awaiting_approval_is_told_so_and_not_to_register(cast, address):
    configure(registration="approved")
    cast.outsider.post(PAGES + "team/", {"name": "Terns"})
    page = visit(cast.outsider, PAGES + address)
    assert "waiting for an organizer's approval" in page
    assert texts(page, ".content a[href$='/team/'], input[name=name]") == []


def test_the_organizers_contact_is_on_their_pages_and_under_help(cast):
    assert "They have given no address" in visit(cast.anonymous, "/help/")
    configure(contact="<b>chairs</b> at chairs@example.org")
    for address in ("/help/", PAGES, PAGES + "data/"):
        content = text(cast.anonymous.get(address))
        assert '&lt;b&gt;chairs&lt;/b&gt; at <a href="mailto:chairs@example.org"' in content
    configure(launched=False)
    assert "chairs@" not in visit(cast.anonymous, "/help/")


def test_an_organizers_page_during_a_preview_offers_to_end_it(organizer):
    visit(organizer, PAGES + "organize/").press("Preview as a participant")
    page = Page(organizer, organizer.get(PAGES + "organize/phases/"))
    assert page.press("End the preview").address == PAGES + "organize/phases/"
    ended = organizer.post(PAGES + "organize/preview/", {"end": "", "next": "//127.0.0.1:1/"})
    assert ended.url == PAGES + "organize/"


def test_an_ended_session_gives_the_upload_form_a_sentence_and_no_page(cast):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(cast.owner.user)
    answer = browser.post(PAGES + "submit/", headers={"HX-Request": "true"})
    assert (answer.status_code, answer["Content-Type"]) == (403, "text/plain; charset=utf-8")
    assert text(answer).startswith("Your session has ended")


def test_a_blind_upload_links_to_its_own_predictions(cast):
    set_rules(results="blind")
    sent = cast.owner.scored(variant(1))["id"]
    for address in (f"/submissions/{sent}/", f"/submissions/{sent}/analysis/"):
        predictions = visit(cast.owner, link(visit(cast.owner, address), "See it datapoint"))
        assert "with p(Hallucination) = " in predictions
        assert texts(predictions, ".verdict") == []


def test_an_organizers_board_links_to_each_systems_analysis(cast):
    cast.owner.scored(variant(1))
    board = PAGES + "leaderboards/test/model-aware/"
    assert "Scores by slice" in visit(cast.admin, link(visit(cast.admin, board), "Analysis<span"))
    assert "/analysis/" not in visit(cast.rival, board).html


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ('"red fox"', ["en-1"]),
        ("“Red  fox” ran", ["en-1"]),
        ("red fox", ["en-1", "en-2"]),
        ('"red fox', ["en-1", "en-2"]),
        ("en-3", ["en-3", "en-2"]),
        ("id EN-1", ["en-1"]),
        ('"id": "en-1"', ["en-1"]),
        ("#en-1", ["en-1"]),
        ("Row 2", ["en-2"]),
        ('""', ["en-1", "en-2", "en-3"]),
    ],
)
def test_search_takes_phrases_and_ids_as_people_write_them(cast, search, found):
    outputs = ["The red fox ran.", "A fox is red, says en-3.", "Nothing."]
    rows = datapoints(["en-1", "en-2", "en-3"], [0, 1, 5], model="org/maker")
    load({"trial.model-aware.json": [r | {"hyp": h} for r, h in zip(rows, outputs, strict=True)]})
    items = cast.owner.get(PAGES + "data/trial/model-aware/", {"q": search}).context["items"]
    assert [item["id"] for item in items] == found


def test_baselines_ticks_only_what_can_run_and_all_runs_are_cancelled_at_once(cast):
    def ticked():
        return set(visit(cast.admin, PAGES + "baselines/").form("Run on").data["detectors"])

    assert "chrf" in ticked()
    assert {detector_named(name).needs for name in ticked()} == {Needs.TEXTS}
    page = visit(cast.admin, PAGES + "baselines/").press("Run on", detectors=["chrf", "tng"])
    visit(cast.admin, PAGES + "baselines/").press("Run on", detectors=["majority"])
    assert "Runs cancelled: 4." in page.press("Cancel all")
    assert [run.detectors for run in Run.objects.exclude(state="cancelled")] == [["majority"]] * 2
    Worker.objects.create(name="gpu@host", queue="gpu", seen_at=timezone.now())
    assert "nli" in ticked()


@pytest.mark.parametrize(("whole", "rows"), [(["AR", "EN"], 8), (["AR", "EN"], 1), (["AR"], 8)])
def test_a_file_with_part_of_a_language_is_refused_for_that_language(whole, rows):
    items = {language: answers(20, language) for language in ("AR", "EN", "ZH")}
    labels = {"hard_labels": [], "soft_labels": []}
    load({"val.jsonl": [row | labels for own in items.values() for row in own]}, "spans")
    player = Person("player")
    player.post("/competitions/spans/team/", {"name": "Owls"})
    sent = [row for language in whole for row in items[language]] + items["ZH"][:rows]
    guesses = [{"id": row["id"], "hard_labels": []} for row in sent]
    [problem] = player.upload(guesses, "run.jsonl", slug="spans").json()["problems"]
    assert (problem["file"], problem["code"]) == ("run.jsonl/val.zh", "missing-id")
    assert problem["count"] == 20 - rows


def test_teams_are_found_by_a_quoted_name(cast):
    page = text(cast.admin.get(PAGES + "organize/teams/", {"q": '"Owls"'}))
    assert ("Owls</bdi>" in page, "Rooks" in page) == (True, False)
