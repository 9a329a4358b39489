import pytest

from shroom_platform.boards.snapshots import changes_since_publishing
from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish
from shroom_platform.reports.paper.contents import contents_of
from shroom_platform.reports.paper.scope import ReportChoices, scope_of
from shroom_platform.submissions.models import Submission
from shroom_platform.teams.membership import rename_team
from shroom_scoring.datasets.files import untracked
from tests.examples import datapoints
from tests.platform.annotation.annotating import work
from tests.platform.elements import texts
from tests.platform.helpers import PAGES, load, run_jobs, text
from tests.platform.reports.conftest import IDS, VOTES, add_baseline, board, run, send, split, table

CHANGES = ".callout.warning li bdi"
REPORT_WARNINGS = ".card .callout.warning"


def phase_of(competition):
    return competition.phases.get(slug="val")


def correct_val():
    flipped = datapoints(IDS["val"], [5 - VOTES[0], *VOTES[1:]], model="org/maker")
    corrected = [new | {"hyp": old["hyp"]} for new, old in zip(flipped, split("val"), strict=True)]
    load({"val.model-aware.json": corrected})
    run_jobs()


@pytest.fixture
def published(competition, cast):
    sent = send(cast.owner, "val", 0.3)
    send(cast.rival, "val", 0.6)
    baseline = add_baseline(competition, cast, "Base", run("val", 1))
    close_phase(phase_of(competition), None)
    publish(phase_of(competition), cast.admin.user)
    assert changes_since_publishing(phase_of(competition)) == []
    return sent, baseline


def test_renames_and_baselines_prompt_to_publish_again(competition, cast, published):
    sent, baseline = published
    rename_team(competition.teams.get(name="Owls"), "Larks", cast.owner.user)
    Submission.objects.filter(pk=sent.id).update(system="Second thoughts")
    cast.admin.confirm(f"/baselines/{baseline.pk}/remove/")
    add_baseline(competition, cast, "Better", run("val", 0.1))
    assert changes_since_publishing(phase_of(competition)) == [
        "The baseline Base has been removed.",
        "The baseline Better has been added.",
        '"Owls" has been renamed to "Larks".',
        'The system of "Larks" has another name.',
    ]
    for page in (PAGES + "organize/", PAGES + "organize/results/", board("val")):
        assert len(texts(cast.admin.get(page), CHANGES)) == 4
    official = text(cast.rival.get(board("val")))
    assert "removed since" in official
    assert f"/baselines/{baseline.pk}/" not in official
    assert texts(official, CHANGES) == []
    publish(phase_of(competition), cast.admin.user)
    assert changes_since_publishing(phase_of(competition)) == []


def test_after_a_correction_every_page_says_which_gold_it_is_on(competition, cast, published):
    sent, _ = published
    correct_val()
    official = "on version 1 of val.model-aware, like the official results"
    latest = "on version 2 of val.model-aware, and the official results are on version 1"
    pages = {
        **dict.fromkeys([board("val"), board("val", "compare"), board("val", "pairs")], official),
        **dict.fromkeys([board("val", "insights"), board("val", "pilot"), sent.page], latest),
        board("val", "compare") + "?live": latest,
        f"/submissions/{sent.id}/": latest,
    }
    for page, label in pages.items():
        assert label in text(cast.admin.get(page)), page
    assert (
        "slices.version-2.csv" in cast.owner.get(sent.page + "?csv=slices")["Content-Disposition"]
    )
    scope = scope_of(competition, ReportChoices("val"))
    captions = {e.name: e.caption for e in contents_of(scope, 4, untracked).exhibits}
    assert official in captions["overall"]
    assert {name for name, caption in captions.items() if latest in caption}
    assert "val.model-aware has been corrected." in changes_since_publishing(phase_of(competition))
    publish(phase_of(competition), cast.admin.user)
    assert not any("on version" in text(cast.admin.get(page)) for page in pages)


def test_a_participant_gets_all_of_their_errors(cast):
    sent = send(cast.owner, "val", 3)
    errors = table(cast.owner.get(sent.page + "?csv=errors"))
    assert len(errors) == round(60 * (1 - sent.entries[0]["metrics"]["accuracy"])) > 20
    pages = [cast.owner.get(f"{sent.page}?page={n}").context["errors"] for n in (1, 2, 3)]
    shown = [str(card["item"]["number"]) for page in pages for card in page]
    assert shown == [row["Number"] for row in errors][:30]


def test_comparing_two_of_a_teams_uploads_names_the_better_upload(cast):
    good, bad = send(cast.owner, "val", 0.1), send(cast.owner, "val", 3)
    url = f"{board('val', 'compare')}?a={good.score}&b={bad.score}&csv=difference"
    for person in (cast.owner, cast.admin):
        assert table(person.get(url))[0]["At 5%"] == f"Owls: run.json (no. {good.id}) is better"


def test_a_report_says_when_the_competition_has_changed_since(competition, cast):
    competition.reports.create(state="done", archive=b"", hidden=[])
    assert texts(cast.admin.get(PAGES + "organize/analysis/"), REPORT_WARNINGS) == []
    send(cast.owner, "val", 0.3)
    assert len(texts(cast.admin.get(PAGES + "organize/analysis/"), REPORT_WARNINGS)) == 1


def test_a_baseline_says_when_the_split_that_it_was_fitted_on_is_corrected(competition, cast):
    cast.admin.post(PAGES + "baselines/", {"detectors": "majority"})
    work()
    pages = [PAGES + "baselines/", competition.submissions.first().baseline.get_absolute_url()]
    assert not any("corrected since" in text(cast.admin.get(page)) for page in pages)
    correct_val()
    assert all("corrected since" in text(cast.admin.get(page)) for page in pages)
