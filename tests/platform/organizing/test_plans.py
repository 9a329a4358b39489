"""A plan is made with no lock, shown alike everywhere, and applied only as it was confirmed."""

import json

import pytest
from django.db import connection
from typer.testing import CliRunner

from shroom_platform.cli import app
from shroom_platform.common import startup
from shroom_platform.common.compression import NamedFile
from shroom_platform.common.plans import Effects, Plan, Unconfirmed, consequence
from shroom_platform.competitions.models import Competition
from shroom_platform.organizing import metrics
from shroom_platform.organizing.competition_file import plan_file
from shroom_platform.organizing.phase_plans import plan_deleting
from shroom_scoring import Refused
from tests.examples import codes, predictions
from tests.platform.helpers import PAGES, file, set_rules
from tests.platform.web.browsing import visit

COMPETITOR_ORGANIZES = 'slug = "task"\norganizers = ["owner"]\n'


def test_what_changes_just_before_the_lock_is_not_applied_unseen():
    follows, done = [], []
    plan = Plan(
        title="Do it",
        read=lambda: Effects(consequences=list(follows)),
        lock=lambda: follows.append(consequence("late", "More follows.")),
        act=lambda: done.append(True),
    )
    with pytest.raises(Unconfirmed) as changed:
        plan.apply(plan.effects.digest)
    assert codes(changed.value.problems("yes")) == ["changed"]
    assert codes(plan.effects.consequences) == ["late"]
    assert not done
    plan.apply(yes=True)
    assert done


def test_a_plan_whose_subject_is_gone_is_refused(competition):
    first, second = (plan_deleting(competition.phases.get(slug="val"), None) for _ in "12")
    first.apply(yes=True)
    with pytest.raises(Refused) as refused:
        second.apply(yes=True)
    assert codes(refused.value.problems) == ["changed"]


def test_a_change_of_metrics_scores_entries_only_for_its_preview_and_with_no_lock(
    cast, monkeypatch
):
    cast.owner.scored(predictions())
    own, depths, rank_moves = len(connection.atomic_blocks), [], metrics.rank_moves

    def noting(*arguments):
        depths.append(len(connection.atomic_blocks) - own)
        return rank_moves(*arguments)

    monkeypatch.setattr(metrics, "rank_moves", noting)
    asked = visit(cast.admin, f"{PAGES}organize/task/").press("Change the metrics", first="brier")
    assert depths == [0]
    asked.confirm("Change the metrics")
    assert depths == [0]
    assert Competition.objects.get().ranking[0].name == "brier"


def test_an_upload_after_the_preview_of_new_metrics_is_shown_first(cast):
    cast.owner.scored(predictions())
    asked = visit(cast.admin, f"{PAGES}organize/task/").press("Change the metrics", first="brier")
    cast.rival.scored(predictions())
    again = asked.confirm("Change the metrics")
    assert 'data-code="changed"' in again.html
    assert "Rooks" in again
    assert Competition.objects.get().ranking[0].name == "accuracy"


def test_the_page_and_the_command_show_the_same_plan(cast, tmp_path, monkeypatch):
    monkeypatch.setattr(startup, "open_database", lambda: None)  # the test's own is open
    path = tmp_path / "task.toml"
    path.write_text(COMPETITOR_ORGANIZES)
    effects = plan_file(NamedFile(path.name, path.read_bytes()), None).effects
    page = visit(cast.admin, f"{PAGES}organize/settings/")
    asked = page.press("Apply the file", file=file(COMPETITOR_ORGANIZES, path.name))
    assert asked.form("Apply the file").button()["value"] == effects.digest

    def apply(*options):
        done = CliRunner().invoke(app, ["apply", str(path), "--json", *options])
        return done.exit_code, json.loads(done.stdout)

    assert apply("--dry-run")[1]["digest"] == effects.digest
    status, refused = apply()
    assert status == 1
    assert refused["plan"]["digest"] == effects.digest
    assert [(each["code"], each["options"]) for each in refused["problems"]] == [
        ("competes", ["yes"])
    ]
    assert not Competition.objects.get().organizers.exists()
    apply("--yes")
    assert Competition.objects.get().organizers.get() == cast.owner.user


def test_the_api_refuses_with_the_plan_and_takes_its_digest(cast):
    set_rules(total_quota=1)
    url = f"/api/v1/submissions/{cast.owner.scored(predictions())['id']}/withdraw"

    def send(**body):
        return cast.owner.post(url, body, content_type="application/json")

    assert [each["code"] for each in send(digest="0").json()["problems"]] == ["changed"]
    refused = send()
    assert (refused.status_code, refused.json()["problems"][0]["options"]) == (422, ["force"])
    assert send(digest=refused.json()["plan"]["digest"]).status_code == 200


def test_a_kept_file_is_only_for_the_person_who_sent_it(cast, organizer):
    page = visit(organizer, f"{PAGES}organize/settings/")
    asked = page.press("Apply the file", file=file(COMPETITOR_ORGANIZES, "task.toml"))
    form = asked.form("Apply the file")
    form.person = cast.admin
    assert "file" in form.send().context["from_file"].errors
