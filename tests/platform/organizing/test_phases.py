"""An organizer's own phases take over from the import's, and uploads land on them."""

import pytest

from shroom_platform.baselines.results import upload_baseline
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Phase
from shroom_platform.organizing.phases import open_phase
from shroom_platform.submissions.uploads import IncomingUpload
from shroom_scoring import Refused
from tests.examples import codes, datapoints, encoded, predictions, variant
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import API, PAGES, configure, file, load, run_jobs, set_rules
from tests.platform.web.browsing import visit

PHASES = f"{PAGES}organize/phases/"
VAL, TEST = "val.model-aware.json", "test.model-aware.json"
FOR_VAL = predictions(None)[:5]
LONG_AGO, FAR_AHEAD = "2020-01-01 UTC", "2999-01-01 UTC"


def add_phase(person, slug, split, opens=LONG_AGO, **rules):
    """Fill in the form, and return the page that follows."""
    page = visit(person, f"{PAGES}organize/new-phase/")
    return page.press("Save", slug=slug, split=split, opens=opens, **rules)


def states():
    return {phase.slug: phase.state for phase in Phase.objects.all()}


def landed(response):
    assert response.status_code == 201, response.json()
    return [entry["phase"] for entry in response.json()["entries"]]


def refusal(response):
    return response.json()["problems"][0]["message"]


def test_the_organizers_phase_takes_over_once_they_have_been_told(cast):
    asked = add_phase(cast.admin, "practice", "val", results="own", daily_quota="2")
    assert shown_codes(asked) == {"takes-over"}
    assert "practice" not in states()
    asked.confirm("Save")
    assert states() == {"test": "open", "practice": "open"}
    assert landed(cast.owner.upload(FOR_VAL, VAL)) == ["practice"]
    assert "model-aware 1 of 2" in visit(cast.owner, f"{PAGES}submit/")


def test_a_competition_file_takes_over_too_unless_it_lists_the_imports_phase(competition):
    own = [
        {"slug": "test"},
        {"slug": "later", "split": "test"},
        {"slug": "practice", "split": "val", "opens": LONG_AGO},
    ]
    assert "Deleted the phase val: practice takes over." in configure(phases=own).changes
    assert states() == {"test": "open", "later": "draft", "practice": "open"}


def test_an_imports_phase_with_uploads_is_closed_and_keeps_its_board(cast):
    cast.owner.scored(predictions())
    add_phase(cast.admin, "later", "test", opens=FAR_AHEAD)
    assert states()["test"] == "open"
    asked = add_phase(cast.admin, "evaluation", "test")
    assert "is closed now. Its uploads stay" in asked
    asked.confirm("Save")
    assert states()["test"] == "closed"
    assert [row["team"] for row in cast.anonymous.board()] == ["Owls"]
    assert landed(cast.owner.upload(variant(1), TEST)) == ["evaluation"]


def test_an_imports_phase_that_was_given_rules_is_the_organizers_own(cast):
    visit(cast.admin, f"{PHASES}val/").press("Save", daily_quota="5")
    answer = add_phase(cast.admin, "practice", "val")
    assert any('"val"' in each for each in texts(answer, "[data-code=overlap]"))
    assert "val / model-aware or practice / model-aware" in refusal(cast.owner.upload(FOR_VAL, VAL))
    assert landed(cast.owner.upload(FOR_VAL, f"practice/{VAL}", phase="val")) == ["val"]
    assert landed(cast.owner.upload(FOR_VAL, "practice.model-aware.json")) == ["practice"]


def test_a_stored_competition_with_both_phases_keeps_them_and_uses_the_organizers(
    cast, competition
):
    competition.phases.create(slug="practice", split_slug="val", opens_at="2020-01-01T00:00Z")
    assert landed(cast.owner.upload(FOR_VAL, VAL)) == ["practice"]
    assert landed(cast.owner.upload(FOR_VAL, VAL, phase="val")) == ["val"]


def test_a_baseline_lands_on_the_organizers_phase_and_not_on_the_hidden_draft(cast):
    load({"hard.model-aware.json": datapoints(range(6))})
    add_phase(cast.admin, "evaluation", "hard", results="blind").confirm("Save")
    form = visit(cast.admin, f"{PAGES}baselines/").form("Upload")
    sent = file(predictions(range(6)), "hard.model-aware.json")
    assert "evaluation · model-aware" in form.press(file=sent, system="Official")


def test_a_late_upload_is_told_when_its_phase_closed(cast):
    rules = {"closes": "2021-01-31 23:59 AoE", "results": "blind"}
    add_phase(cast.admin, "evaluation", "test", **rules).confirm("Save")
    add_phase(cast.admin, "secret", "test", opens="")
    words = "The phase evaluation closed on 31 Jan 2021, 23:59 AoE."
    assert f"No phase is open for this file. {words}" in refusal(
        cast.owner.upload(variant(1), TEST)
    )
    assert refusal(cast.owner.upload(variant(1), phase="evaluation")).endswith(words)
    visit(cast.admin, f"{PHASES}val/").press("Save", opens=FAR_AHEAD)
    assert refusal(cast.owner.upload(variant(1))) == (
        f"No phase is open for uploads. {words} The phase val opens on 1 Jan 2999, 00:00 UTC."
    )


def test_a_split_waits_for_the_organizers_phase_and_says_until_when(cast):
    add_phase(cast.admin, "practice", "val", opens=FAR_AHEAD).confirm("Save")
    assert cast.owner.get(f"{API}data/val/model-aware").status_code == 404
    assert "1 Jan 2999, 00:00 UTC, when practice opens" in visit(cast.admin, f"{PAGES}data/")


def test_deleting_a_phase_leaves_its_data_released(cast):
    asked = visit(cast.admin, PHASES).press("Delete val")
    assert 'data-code="stays-released"' in asked.html
    asked.confirm("Delete")
    assert cast.owner.get(f"{API}data/val/model-aware").status_code == 200
    answer = add_phase(cast.admin, "practice", "val", opens=FAR_AHEAD)
    assert "released" in shown_codes(answer)


def test_a_phase_on_a_split_that_does_not_exist_is_flagged(cast):
    answer = add_phase(cast.admin, "evaluation", "tset")
    assert "tset" in texts(answer, "[data-code=no-split]")[0]
    assert '"val", "test"' in texts(answer, "[data-code=no-split]")[0]


def test_a_closed_phase_is_not_opened_by_erasing_its_deadline(cast, competition):
    set_rules(opens=FAR_AHEAD)
    left_open = visit(cast.admin, PHASES)
    set_rules(closes="2021-01-01 UTC")
    assert texts(left_open, "button[name=open]")
    assert texts(visit(cast.admin, PHASES), "button[name=open]") == []
    assert shown_codes(left_open.press("Open test")) == {"closed"}
    with pytest.raises(Refused, match="give it a later one"):
        open_phase(competition.phases.get(slug="test"), None)
    assert states()["test"] == "closed"


def test_showing_a_blind_phases_scores_must_be_confirmed(cast):
    set_rules(results="blind", total_quota=3)
    cast.owner.scored(predictions())
    asked = visit(cast.admin, f"{PHASES}test/").press("Save", results="public")
    assert shown_codes(asked) == {"reveals", "shows-more"}
    assert cast.anonymous.board() == []
    asked.confirm("Save")
    assert len(cast.anonymous.board()) == 1
    set_rules(results="blind", total_quota=3)
    assert codes(set_rules(results="own", total_quota=3).consequences) == ["reveals"]


def test_closing_a_phase_logs_the_end_of_an_extension_and_tells_the_team(cast, competition):
    set_rules(closes=FAR_AHEAD)
    owls = competition.teams.get(name="Owls")
    team_page = f"{PAGES}organize/teams/{owls.pk}/"
    cast.admin.act(team_page, "extend", phase="test", closes="2999-02-01 UTC")
    visit(cast.admin, PHASES).press("Close test").confirm("Close")
    assert [event.text for event in competition.events.all()[:2]] == [
        "Closed the phase test. Its deadline was 2999-01-01 23:59 UTC.",
        'Ended the extension of "Owls" in test.',
    ]
    page = visit(cast.owner, f"{PAGES}submit/")
    ended, _ = competition.teams.get(name="Owls").notices.all()
    assert [ended.text in notice for notice in texts(page, ".callout.warning")] == [True]


def test_a_phase_added_later_has_the_splits_baselines(cast, competition):
    incoming = IncomingUpload(NamedFile(TEST, encoded(variant(1))), "2020-01-01T00:00Z", system="B")
    upload_baseline(competition, cast.admin.user, incoming)
    add_phase(cast.admin, "evaluation", "test").confirm("Save")
    add_phase(cast.admin, "later", "test", opens=FAR_AHEAD)
    run_jobs()
    assert [len(cast.admin.board(phase)) for phase in ("evaluation", "later")] == [1, 1]
    assert "test" not in states()


def test_an_organizers_phase_is_no_default_one_even_if_it_looks_like_one(cast, competition):
    competition.phases.filter(slug="val").delete()
    add_phase(cast.admin, "val", "val", decimals="").confirm("Save the phase val")
    add_phase(cast.admin, "practice", "val")
    assert (states()["val"], states()["practice"]) == ("open", "open")
