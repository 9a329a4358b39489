"""What an organizer wouldn't expect of an action is said before it happens."""

from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing.competition_file import apply_file, export_file, plan_file
from tests.examples import codes
from tests.platform.elements import conflicts, outcomes, shown_codes, texts
from tests.platform.helpers import PAGES, configure, file, set_rules
from tests.platform.web.browsing import visit

SETTINGS = f"{PAGES}organize/settings/"
PARTIAL = 'slug = "task"\nnotice = "Café"\n[[announcements]]\ntitle = "Hello"\ntext = "All"\n'


def team_page(person, competition, name):
    return visit(person, f"{PAGES}organize/teams/{competition.teams.get(name=name).pk}/")


def test_a_dry_run_lists_the_changes_that_applying_makes_and_saves_none(competition):
    before, events = export_file(competition), competition.events.count()
    partial = NamedFile("task.toml", PARTIAL.encode())
    preview = plan_file(partial, None).effects
    assert "Closed the phase test." in preview.changes
    assert (export_file(Competition.objects.get()), competition.events.count()) == (before, events)
    assert apply_file(partial, None).changes == preview.changes


def test_the_page_previews_a_file_and_again_if_it_would_now_do_more(organizer, competition):
    set_rules()
    sent = file(PARTIAL.encode("utf-16"), "task.toml")
    preview = visit(organizer, SETTINGS).press("Apply the file", file=sent)
    assert "Closed the phase test." in preview
    assert competition.phases.get(slug="test").state == "open"
    configure(notice="Newer")
    again = preview.confirm("Apply the file")
    assert "notice: Newer → Café" in again
    assert "Applied. Changes: 3" in again.confirm("Apply the file")
    assert competition.phases.get(slug="test").state == "closed"


def test_a_ruling_outlasts_the_teams_last_member(cast, competition):
    team_page(cast.admin, competition, "Rooks").press("Disqualify", reason="Cheating").confirm(
        "Disqualify"
    ).press("Remove").confirm("Remove")
    rooks = competition.teams.get(name="Rooks")
    assert (rooks.disqualified_for, rooks.members.count()) == ("Cheating", 0)


def test_moving_someone_to_a_mistyped_name_makes_no_team_unasked(cast, competition):
    member = competition.members.get(user=cast.teammate.user).pk
    asked = team_page(cast.admin, competition, "Owls").press("Move", member=member, to="Roks")
    assert shown_codes(asked) == {"new-team"}
    assert '"Rooks"' in texts(asked, "[data-code=new-team]")[0]
    assert competition.teams.count() == 2
    assert outcomes(asked.confirm("Move")) == ["success"]


def test_making_a_competitor_an_organizer_gets_a_warning(cast, competition):
    asked = visit(cast.admin, SETTINGS).press("Add an organizer", account="owner")
    assert ['"Owls"' in each for each in texts(asked, "[data-code]")] == [True]
    assert not competition.organizers.exists()
    assert outcomes(asked.confirm("Add an organizer")) == ["success"]
    consequences = configure(organizers=["owner", "rival"]).consequences
    assert codes(consequences).count("competes") == 1


def test_an_old_page_replaces_no_newer_extension(cast, competition):
    set_rules(closes="2999-01-01 UTC")
    first, second = (team_page(cast.admin, competition, "Owls") for _ in range(2))
    first.press("Give an extension", phase="test", closes="2999-03-01 UTC")
    answer = second.press("Give an extension", phase="test", closes="2999-02-01 UTC")
    assert conflicts(answer)[0][0].startswith("1 Mar 2999")


def test_a_second_publish_keeps_its_ticked_boxes(cast, competition):
    set_rules(closes="2021-01-01 UTC")
    first, second = (visit(cast.admin, f"{PAGES}organize/results/test/") for _ in range(2))
    first.press("Publish the results").confirm("Publish")
    answer = second.press("Publish the results", release_gold="on", follow="on")
    assert conflicts(answer)
    assert competition.events.filter(text__startswith="Published").count() == 1
    answer.press("Publish again").confirm("Publish")
    assert competition.phases.get(slug="post-evaluation").state == "open"
    assert competition.events.filter(text="Released the gold of test.").exists()
