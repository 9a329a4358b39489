"""Changing a competition's metrics while it has uploads and published results."""

import csv
import io
import re

import pytest

from shroom_platform.access.permissions import OPERATOR
from shroom_platform.boards import scores, tasks
from shroom_platform.boards.models import Rescoring
from shroom_platform.boards.resamples import load_resamples
from shroom_platform.boards.snapshots import changes_since_publishing
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import SplitVersion
from shroom_platform.jobs.models import State
from shroom_platform.organizing.metrics import plan_metrics
from shroom_platform.organizing.results import publish, publishing_obstacles
from shroom_platform.reports.analyses.progress import progress
from shroom_platform.reports.paper.contents import contents_of
from shroom_platform.reports.paper.scope import ReportChoices, scope_of
from shroom_platform.submissions.models import Entry, Score
from shroom_scoring.datasets.files import untracked
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.tasks import builtin_task, stored_task
from tests.examples import predictions
from tests.platform.elements import shown_codes
from tests.platform.helpers import API, PAGES, configure, load, run_jobs, set_rules, text
from tests.platform.web.browsing import visit
from tests.task_examples import SOURCES, responses

TASK, BOARD = f"{PAGES}organize/task/", f"{PAGES}leaderboards/test/model-aware/"
TIMID = predictions(probabilities=[0.49, 0.48, 0.47, 0.51, 0.52, 0.53])
"""Every label is right, but the Brier score is poor."""
BOLD = predictions(probabilities=[0, 0.2, 0.51, 0.7, 0.9, 1])
"""One label is wrong, but the Brier score is good."""
PAGES_WITH_SCORES = [
    *(BOARD + page for page in ("", "?live", "?sort=brier", "compare/", "pairs/", "insights/")),
    *(f"{BOARD[:-1]}.{extension}" for extension in ("csv", "json", "md", "tex")),
    *(PAGES + page for page in ("", "submissions/", "organize/", "organize/task/")),
    f"{PAGES}organize/submissions.zip",
    f"{PAGES}organize/results/test/",
    f"{PAGES}leaderboards/test/",
]


@pytest.fixture
def scored(cast, organizer):
    cast.owner.scored(TIMID)
    cast.rival.scored(BOLD)


def stored():
    return Competition.objects.get(slug="task")


def rescore():
    for job in Rescoring.objects.filter(state=State.WAITING):
        tasks.lifecycle.run(Rescoring, job.pk, tasks.recompute_score)


def change_to(*names, by=None):
    plan_metrics(stored(), names, by).apply(yes=True)
    rescore()


def teams(person):
    return [(row["rank"], row["team"]) for row in person.board()]


def publish_test(organizer):
    set_rules(closes="2021-01-01 UTC")
    publish(stored().phases.get(slug="test"), organizer.user)


def open_every_page(person):
    for address in [
        *PAGES_WITH_SCORES,
        *(e.submission.get_absolute_url() for e in Entry.objects.all()),
    ]:
        response = person.get(address)
        assert response.status_code == 200, address
        text(response)
    assert contents_of(scope_of(stored(), ReportChoices()), 4, untracked).main


def test_an_organizer_sees_the_moves_first_and_then_the_progress(scored, cast, organizer):
    page = visit(organizer, TASK).press("Change the metrics", first="brier", second="accuracy")
    assert "Rooks 2 1 +1" in page
    assert stored().task.metrics == ("accuracy", "spearman")

    page = page.confirm("Change the metrics")
    assert "Scored with the new metrics: 0 of 2." in page
    assert "uploads are being scored again" in visit(cast.owner, BOARD)
    rescore()
    assert "Every score (2) uses the present metrics." in visit(organizer, TASK)
    assert teams(cast.owner) == [(1, "Rooks"), (2, "Owls")]


def test_rescoring_gives_what_a_new_upload_gets_and_uses_no_quota(cast):
    set_rules(total_quota=2)
    first = cast.owner.scored(BOLD)["id"]
    change_to("brier", "mcc")
    again = cast.owner.json(f"/api/v1/submissions/{first}")["entries"][0]
    fresh = cast.rival.scored(BOLD)["entries"][0]
    for key in ("metrics", "intervals", "signature"):
        assert again[key] == fresh[key]
    assert again["metrics"]["brier"] == pytest.approx((0.2**2 + 0.51**2 + 0.3**2 + 0.1**2) / 6)
    assert cast.owner.upload(TIMID).status_code == 201


def test_lower_is_better_in_selection_sorting_ranges_verdicts_and_records(cast, organizer):
    change_to("brier", "accuracy")
    wrong = predictions(probabilities=[0.9, 0.91, 0.92, 0.1, 0.11, 0.12])
    cast.rival.scored(wrong)
    for each in (TIMID, BOLD, predictions(probabilities=[0.5] * 6)):
        cast.owner.scored(each)
    owls, rooks = cast.owner.board()
    assert (owls["team"], owls["metrics"]["accuracy"]) == ("Owls", 5 / 6)
    assert (owls["rank_range"], rooks["rank_range"]) == ([1, 1], [2, 2])
    page = visit(cast.owner, BOARD)
    assert 'href="?sort=brier"' in page.html
    assert 'href="?sort=-accuracy"' in page.html
    worst_first = visit(cast.owner, f"{BOARD}?sort=-brier").text
    assert worst_first.index("Rooks") < worst_first.rindex("Owls")
    compared = visit(cast.owner, f"{BOARD}compare/")
    assert re.search(r"Brier score .* Owls.* is better Accuracy", compared.text), compared
    best_so_far, _ = progress(OPERATOR, boards_of(stored())[-1])
    assert [team for _, team, _ in best_so_far.rows] == ["Rooks", "Owls", "Owls"]


def test_a_score_that_lacks_a_metric_is_undefined_with_a_reason_and_breaks_no_page(
    scored, cast, organizer
):
    plan_metrics(stored(), ["brier", "accuracy"], None).apply(yes=True)
    open_every_page(organizer)
    [first, _] = Rescoring.objects.order_by("pk")
    tasks.lifecycle.run(Rescoring, first.pk, tasks.recompute_score)
    open_every_page(organizer)
    owls, rooks = cast.rival.board()
    assert (owls["team"], rooks["metrics"]["brier"], rooks["intervals"]["brier"]) == (
        "Owls",
        None,
        None,
    )
    assert "was added after this entry was scored" in visit(cast.rival, f"{PAGES}submissions/")
    table = list(csv.DictReader(io.StringIO(text(organizer.get(f"{BOARD[:-1]}.csv")))))
    assert [(bool(row["brier"]), bool(row["spearman_low"])) for row in table] == [
        (True, False),
        (False, True),
    ]


def test_a_metric_whose_package_is_gone_is_undefined_with_a_reason(scored, cast, organizer):
    toml = stored().task.as_toml().replace('"accuracy"', '"gone"')
    assert kind_of(stored_task(toml)).metrics[0].missing
    Competition.objects.update(task_toml=toml)
    for score in Score.objects.all():
        score.metrics["gone"] = 0.5
        score.save()
    open_every_page(organizer)
    assert "gone is undefined, as no installed package provides it." in visit(cast.owner, BOARD)
    assert [row["metrics"]["gone"] for row in cast.owner.board()] == [None, None]
    visit(organizer, TASK).press("Score them again")
    rescore()
    open_every_page(organizer)
    visit(organizer, TASK).press("Change the metrics", first="f1").confirm("Change the metrics")
    assert stored().task.metrics == ("f1", "spearman")


def test_published_results_stay_until_they_are_published_again(scored, cast, organizer):
    publish_test(organizer)
    board = f"{API}leaderboards/test/model-aware"
    addresses = [board, f"{board}?metric=spearman", f"{BOARD[:-1]}.tex"]
    before = [text(cast.owner.get(address)) for address in addresses]
    verdicts = visit(cast.owner, f"{BOARD}compare/").text

    plan_metrics(stored(), ["brier"], None).apply(yes=True)
    phase = stored().phases.get(slug="test")
    assert "with the present metrics: 2" in publishing_obstacles(phase)[0]
    rescore()
    assert [text(cast.owner.get(address)) for address in addresses] == before
    assert visit(cast.owner, f"{BOARD}compare/").text == verdicts
    assert cast.owner.get(f"{board}?metric=brier").status_code == 404
    open_every_page(organizer)

    publish(phase, organizer.user)
    assert teams(cast.owner) == [(1, "Rooks"), (2, "Owls")]
    assert cast.owner.json(board)["ranked_by"] == ["brier"]


def test_a_score_that_ends_after_the_change_is_computed_again(cast, monkeypatch):
    evaluate = scores.evaluate_with_resamples

    def slowly(*arguments):
        monkeypatch.undo()
        plan_metrics(stored(), ["brier"], None).apply(yes=True)
        return evaluate(*arguments)

    cast.owner.upload(BOLD)
    monkeypatch.setattr(scores, "evaluate_with_resamples", slowly)
    run_jobs()
    rescore()
    assert list(Score.objects.get().metrics) == ["brier"]


def test_a_failed_rescoring_keeps_the_score_and_can_be_retried(scored, cast, organizer):
    plan_metrics(stored(), ["accuracy", "brier"], None).apply(yes=True)
    for job in Rescoring.objects.all():
        tasks.lifecycle.give_up(job, "It took too long.")
    assert teams(cast.owner) == [(1, "Owls"), (2, "Rooks")]
    page = visit(organizer, TASK)
    assert "2 of 2. It took too long." in page
    assert "Scores queued: 2." in page.press("Score them again")


def test_naming_a_built_in_task_again_gives_stored_data_no_groups():
    older = builtin_task("ragtruth").as_dict()
    del older["skip"], older["fields"]["group"]
    configure(title="Older", task=older)
    load({"response.jsonl": responses(), "source_info.jsonl": SOURCES})
    before = stored().task
    configure(task="ragtruth")
    assert stored().task == before


def test_adding_a_group_rescores_without_a_new_version_and_leaves_published_results(
    scored, cast, organizer
):
    publish_test(organizer)
    published, versions = cast.owner.board(), SplitVersion.objects.count()
    before = {score.pk: score.intervals for score in Score.objects.all()}
    page = visit(organizer, TASK)
    assert "no-groups" in shown_codes(page.press("Group the datapoints", group="absent"))
    page.press("Group the datapoints", group="task").confirm("Change the groups")
    rescore()
    assert all("|groups:task|" in score.signature for score in Score.objects.all())
    assert {score.pk: score.intervals for score in Score.objects.all()} != before
    assert [each.hits for each in load_resamples(before).values()] == [{}, {}]
    assert (cast.owner.board(), SplitVersion.objects.count()) == (published, versions)
    assert len(changes_since_publishing(stored().phases.get(slug="test"))) == 1
    open_every_page(organizer)
