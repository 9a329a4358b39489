"""Actions that expose data, change a result or resist undoing say so first, and tell the truth."""

import re

import pytest

from shroom_platform.audit.models import Event
from shroom_platform.boards.snapshots import changes_since_publishing
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.competition_file import export_file, plan_file
from shroom_platform.submissions import uploads
from shroom_platform.submissions.models import Submission
from tests.examples import codes, datapoints, predictions, variant
from tests.platform.elements import conflicts, faulty_fields, outcomes, shown_codes, texts
from tests.platform.helpers import PAGES, Person, configure, file, load, run_jobs, set_rules
from tests.platform.organizing.test_consequences import SETTINGS, team_page
from tests.platform.web.browsing import visit

PHASE = f"{PAGES}organize/phases/test/"
WORSE = predictions(probabilities=[0.9, 0.8, 0.7, 0.1, 0.2, 0.3])


def previewed(page):
    """Return each team's rank before and after, from a plan's preview."""
    cells = (texts(page, f"tbody td:nth-child({n})") for n in (1, 2, 3))
    return {team: (before, after) for team, before, after in zip(*cells, strict=True)}


def test_an_opening_year_in_the_past_asks_before_it_releases_the_inputs():
    load({"test.model-aware.json": datapoints()})
    configure(phases=[{"slug": "test", "opens": "2999-01-01 UTC"}])
    asked = visit(Person("admin", admin=True), PHASE).press("Save", opens="2001-01-01 UTC")
    toml = b'slug = "task"\n[[phases]]\nslug = "test"\nopens = "2001-01-01 UTC"'
    assert "releases" in codes(plan_file(NamedFile("a.toml", toml), None).effects.consequences)
    assert (shown_codes(asked), Split.objects.get().is_released()) == ({"releases"}, False)
    asked.confirm("Save")
    assert Split.objects.get().is_released()


@pytest.mark.parametrize("voids", [False, True])
def test_an_earlier_deadline_names_the_late_uploads_and_the_organizer_decides(cast, voids):
    set_rules()
    early, late = (person.scored(predictions())["id"] for person in (cast.owner, cast.rival))
    Submission.objects.filter(pk=early).update(received_at="2020-06-01T00:00Z")
    asked = visit(cast.admin, PHASE).press("Save", closes="2021-01-01 UTC")
    [named] = texts(asked, "[data-code=late]")
    assert (f"{late} of Rooks" in named, "Owls" in named) == (True, False)
    if voids:
        asked = asked.press("Void the late")
        assert previewed(asked)["Rooks"] == ("1", "none")
    assert len(cast.admin.board()) == 2
    asked.confirm("Save")
    assert len(cast.admin.board()) == (1 if voids else 2)


def test_another_counting_rule_shows_the_boards_before_and_after(cast):
    set_rules()
    cast.owner.scored(predictions()), cast.owner.scored(WORSE), cast.rival.scored(predictions())
    asked = visit(cast.admin, PHASE).press("Save", counts="last")
    assert (shown_codes(asked), previewed(asked)["Owls"]) == ({"recounts"}, ("1", "2"))


def test_a_merge_shows_the_boards_before_and_after_and_again_after_an_upload(cast, competition):
    set_rules(counts="last")
    cast.owner.scored(predictions()), cast.rival.scored(WORSE)
    into = competition.teams.get(name="Owls").pk
    asked = team_page(cast.admin, competition, "Rooks").press("Merge", into=into)
    assert previewed(asked) == {"Owls": ("1", "1"), "Rooks": ("2", "none")}
    now, then = texts(asked, "tbody tr:first-child td")[-2:]
    assert float(then) < float(now)
    cast.owner.scored(variant(1))
    again = asked.confirm("Merge")
    assert ("changed" in shown_codes(again), competition.teams.count()) == (True, 2)
    again.confirm("Merge")
    assert competition.teams.count() == 1


def test_an_upload_that_arrives_during_a_merge_goes_to_the_merged_team(
    cast, competition, monkeypatch
):
    set_rules(total_quota=1)
    cast.owner.scored(WORSE)
    owls, check = competition.teams.get(name="Owls"), uploads.check_upload

    def merging_meanwhile(*arguments):
        page = team_page(cast.admin, competition, "Rooks")
        page.press("Merge", into=owls.pk).confirm("Merge")
        return check(*arguments)

    monkeypatch.setattr(uploads, "check_upload", merging_meanwhile)
    assert cast.rival.upload(predictions()).status_code == 201
    assert owls.submissions.count() == 2


def test_withdrawing_from_an_old_page_does_nothing_once_the_fallback_is_gone(cast):
    set_rules(counts="last")
    first, second = (f"/submissions/{cast.owner.scored(variant(n))['id']}/" for n in (1, 2))
    old = visit(cast.owner, second)
    visit(cast.teammate, first).press("Withdraw")
    assert conflicts(old.press("Withdraw"))
    assert len(cast.owner.board()) == 1


def test_voiding_asks_only_if_the_team_is_ranked_by_it(cast):
    best, other = (f"/submissions/{cast.owner.scored(x)['id']}/" for x in (predictions(), WORSE))
    assert outcomes(visit(cast.admin, other).press("Void", reason="No")) == ["success"]
    assert previewed(visit(cast.admin, best).press("Void", reason="No")) == {"Owls": ("1", "none")}


def test_filing_says_that_the_team_is_disqualified_the_phase_published_or_the_file_known(
    cast, competition
):
    set_rules(closes="2021-01-01 UTC")
    team_page(cast.admin, competition, "Owls").press("Disqualify", reason="No").confirm("Disq")
    cast.admin.act(f"{PAGES}organize/results/test/", "publish")

    def filed():
        page = team_page(cast.admin, competition, "Owls")
        asked = page.press("File", phase="test", file=file(predictions(), "run.json"))
        assert shown_codes(asked) == {"disqualified", "published"}
        return texts(asked.confirm("File"), ".callout[role=status]")

    assert filed() != filed()
    assert Submission.objects.count() == 1


def test_a_setting_that_is_turned_off_is_listed_and_logged(competition):
    configure(task=competition.task.as_dict() | {"metrics": ["accuracy"]})
    toml = export_file(Competition.objects.get())
    toml = toml.replace("[task]\n", "[task]\nprobabilities = false\n")
    [change] = plan_file(NamedFile("a.toml", toml.encode()), None).apply(yes=True).changes
    assert "probabilities" in change
    assert competition.events.first().text == change


def test_an_extension_must_lie_ahead_and_is_shown_only_while_it_outlasts_the_deadline(
    cast, competition
):
    set_rules(closes="2021-01-01 UTC")
    page = team_page(cast.admin, competition, "Owls")
    assert "bad-time" in shown_codes(page.press("Give", phase="test", closes="2022-01-01 UTC"))
    assert not faulty_fields(page.press("Give", phase="test", closes="2888-01-01 UTC"))
    assert "2888" in visit(cast.owner, PAGES)
    set_rules(closes="2999-01-01 UTC")
    assert "2888" not in visit(cast.owner, PAGES)


def test_publishing_a_practice_phase_offers_neither_its_gold_nor_a_further_phase(cast):
    closed = {"opens": "2020-01-01 UTC", "closes": "2021-01-01 UTC"}
    configure(phases=[{"slug": "val", **closed}, {"slug": "test", **closed}])
    pages = (visit(cast.admin, f"{PAGES}organize/results/{slug}/") for slug in ("val", "test"))
    assert [len(texts(page, "main [type=checkbox]")) for page in pages] == [0, 2]


def test_an_exported_file_with_attachments_makes_a_competition_in_the_browser(cast, competition):
    competition.attachments.create(name="kit.zip", packed=b"")
    toml = export_file(competition).replace('slug = "task"', 'slug = "next"')
    asked = visit(cast.admin, "/new/").press("Apply the file", file=file(toml, "next.toml"))
    assert "attachment" in shown_codes(asked)
    asked.confirm("Apply the file")
    assert Competition.objects.get(slug="next").phases.count() == 2


def apply_to(person, team):
    return visit(person, f"{PAGES}join/{team.invitation}/").press("Join")


def test_a_refused_applicant_is_told_until_they_apply_again(cast, competition):
    configure(registration="approved")
    owls = competition.teams.get(name="Owls")
    apply_to(cast.outsider, owls)
    member = competition.members.get(user=cast.outsider.user)
    cast.admin.confirm(f"{PAGES}organize/members/{member.pk}/", {"remove": ""})
    assert "dismissed" in shown_codes(visit(cast.outsider, PAGES))
    assert "dismissed" not in shown_codes(apply_to(cast.outsider, owls))


def test_an_applicant_who_leaves_breaks_no_invitation_and_a_full_team_offers_none(
    cast, competition
):
    configure(registration="approved")
    owls = competition.teams.get(name="Owls")
    apply_to(cast.outsider, owls).press("Leave")
    assert competition.teams.get(name="Owls").invitation == owls.invitation
    configure(team_size=2)
    with pytest.raises(LookupError):
        apply_to(cast.outsider, owls)


def test_launching_and_another_ranking_are_asked_about(cast):
    cast.owner.scored(predictions())
    configure(launched=False)
    asked = visit(cast.admin, SETTINGS).press("Save", launched="on", ranked_by="spearman")
    assert shown_codes(asked) == {"releases", "reranks"}
    assert not Competition.objects.get().is_launched


def test_an_admin_removes_a_competition_made_by_mistake_and_its_name_is_free(cast, organizer):
    configure(pages=[{"slug": "faq", "title": "FAQ", "text": "Ask"}])
    upload = {"file": file(predictions(), "a.json"), "system": "Ours"}
    cast.admin.post(f"{PAGES}baselines/upload/", upload)
    cast.admin.post(f"{PAGES}baselines/", {"detectors": ["chrf"]})
    organizer.act(SETTINGS, "remove-competition")
    lines = Event.objects.count()
    home = visit(cast.admin, SETTINGS).press("Remove the comp").confirm("Remove")
    assert (home.address, Competition.objects.count(), Split.objects.count()) == ("/", 0, 0)
    assert Event.objects.count() == lines + 1
    assert configure(title="Again").competition.events.count() == 1


def test_a_competition_with_uploads_is_not_removed(cast):
    cast.owner.scored(predictions())
    assert "has-entries" in shown_codes(visit(cast.admin, SETTINGS).press("Remove the comp"))


def published(cast, **rules):
    set_rules(**rules)
    cast.owner.scored(WORSE, system="First"), cast.rival.scored(variant(1))
    last = cast.owner.scored(predictions(), system="Second")["id"]
    cast.admin.confirm(f"{PHASE}switch/", {"close": ""})
    cast.admin.act(f"{PAGES}organize/results/test/", "publish")
    return last


def test_the_notice_on_outdated_results_names_another_submission_and_another_winner(
    cast, competition
):
    cast.admin.act(f"/submissions/{published(cast, counts='last')}/", "void", reason="No")
    changes = changes_since_publishing(competition.phases.get(slug="test"))
    starts = {change.split()[0] for change in changes}
    assert starts == {"First", "Another", "Scores"}


def test_the_link_to_the_live_board_works_from_a_ranking_that_is_gone(cast, competition):
    published(cast)
    configure(task=competition.task.as_dict() | {"metrics": ["accuracy"]})
    board = f"{PAGES}leaderboards/test/model-aware/"
    page = visit(cast.admin, f"{board}?metric=spearman")
    link = re.search(r'href="(\?[^"]*live=1[^"]*)"', page.html)[1]
    assert cast.admin.get(board + link).status_code == 200


def test_submissions_says_when_its_scores_are_on_other_gold_than_the_results(cast):
    published(cast)
    assert not texts(visit(cast.owner, f"{PAGES}submissions/"), ".version")
    corrected = datapoints(votes_for=[5, 5, 5, 0, 0, 0], model="org/maker")
    load({"test.model-aware.json": corrected}, replace=True)
    run_jobs()
    assert len(texts(visit(cast.owner, f"{PAGES}submissions/"), ".version")) == 2


def test_the_sample_line_has_real_ids_only_for_those_who_may_read_them():
    load({"test.model-aware.json": datapoints([f"tst-ar-{n}" for n in range(6)])}, open=True)
    samples = (texts(visit(person, PAGES), ".sample")[0] for person in (Person("ada"), Person()))
    assert ["tst-ar-0" in sample for sample in samples] == [True, False]


def test_a_mistyped_year_asks_before_it_releases_a_waiting_file(cast, competition):
    kit = competition.attachments.create(name="kit", packed=b"", released_at="2999-01-01T00:00Z")
    page = visit(cast.admin, f"{PAGES}organize/content/files/{kit.pk}/")
    assert shown_codes(page.press("Save", released="2001-01-01 UTC")) == {"releases"}


def test_an_announcement_asks_before_it_is_emailed(cast, settings):
    settings.SENDS_EMAIL = True
    type(cast.owner.user).objects.filter(username="owner").update(email="owner@example.org")
    page = visit(cast.admin, f"{PAGES}organize/content/announcements/")
    assert shown_codes(page.press("Save", title="News", text="All")) == {"emails"}
