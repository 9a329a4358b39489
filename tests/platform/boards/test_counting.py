"""Which entry counts, who sees it, and what corrections and publishing do to it."""

import csv
import io
import json
import zipfile

import pytest
from django.db import IntegrityError, transaction

from shroom_platform.audit.models import Event
from shroom_platform.boards.models import Snapshot
from shroom_platform.submissions.models import Score
from shroom_scoring import Refused
from tests.examples import IDS, SCORES, changed, codes, datapoints, predictions, variant, without
from tests.platform.elements import outcomes, texts
from tests.platform.helpers import (
    API,
    PAGES,
    configure,
    file,
    load,
    plan,
    run_jobs,
    set_rules,
    text,
)

NAME = "test.model-aware.json"
RIGHT_LABELS = predictions(probabilities=[0.3, 0.2, 0.1, 0.9, 0.8, 0.7])  # accuracy 1, ρ = 19/35
RIGHT_ORDER = predictions(probabilities=[0.1, 0.2, 0.3, 0.4, 0.45, 0.9])  # accuracy 4/6, ρ = 1
CORRECTED = datapoints(votes_for=[0, 1, 2, 2, 2, 5])  # on which they have accuracies of 4/6 and 1
PUBLISH = PAGES + "organize/results/test/"


def systems(person, query=""):
    rows = person.json(f"{API}leaderboards/test/model-aware{query}")["rows"]
    return [(row["rank"], row["team"], row["system"]) for row in rows]


@pytest.fixture
def three(cast):
    runs = {"order": RIGHT_ORDER, "labels": RIGHT_LABELS, "usual": predictions()}
    return {name: cast.owner.scored(run, system=name)["id"] for name, run in runs.items()}


@pytest.mark.parametrize(
    ("counts", "system"), [("best", "labels"), ("last", "usual"), ("chosen", "usual")]
)
def test_the_rule_picks_the_entry_even_if_it_is_set_afterwards(cast, three, counts, system):
    set_rules(counts=counts)
    assert systems(cast.anonymous) == [(1, "Owls", system)]


def test_a_team_chooses_and_withdraws_until_the_deadline(cast, three):
    def choose(system):
        entry = Score.objects.get(entry__submission=three[system]).entry_id
        return cast.teammate.act(f"/submissions/{three[system]}/", "choose", tracks=entry)

    set_rules(counts="chosen")
    choose("labels"), choose("order")
    cast.owner.scored(variant(1), system="later")
    assert systems(cast.anonymous) == [(1, "Owls", "order")]
    cast.owner.act(f"/submissions/{three['order']}/", "withdraw")
    assert systems(cast.anonymous) == [(1, "Owls", "later")]
    choose("usual")
    set_rules(closes="2021-01-01 UTC")
    assert outcomes(choose("labels"))[-1] == "error"
    cast.owner.act(f"/submissions/{three['usual']}/", "withdraw")
    assert systems(cast.anonymous) == [(1, "Owls", "usual")]


def test_with_best_each_metric_ranks_each_teams_best_entry_on_it(cast, three):
    cast.rival.scored(variant(1), system="only")
    assert systems(cast.rival, "?metric=spearman") == [(1, "Owls", "order"), (2, "Rooks", "only")]
    assert systems(cast.rival, "?metric=accuracy") == [(1, "Owls", "labels"), (2, "Rooks", "only")]
    configure(ranked_by=["spearman", "accuracy"])
    assert systems(cast.rival)[0] == (1, "Owls", "order")


def test_answers_can_be_given_after_the_deadline_and_organizers_see_who_has_not(cast):
    configure(questions=[{"slug": "data", "text": "Which data?"}])
    pk = cast.owner.scored(predictions())["id"]
    cast.rival.scored(variant(1), answers='{"data": "None"}')
    set_rules(closes="2021-01-01 UTC")
    assert cast.admin.get(PAGES + "organize/").context["dashboard"].unanswered == {"Owls": [pk]}
    cast.teammate.act(f"/submissions/{pk}/", "describe", system="New", **{"answer-data": "Ours"})
    assert cast.admin.get(PAGES + "organize/").context["dashboard"].unanswered == {}
    assert cast.owner.json(f"/api/v1/submissions/{pk}")["answers"] == {"data": "Ours"}
    assert systems(cast.anonymous)[0] == (1, "Owls", "New")


def test_an_organizer_files_an_upload_after_the_deadline_at_no_cost(cast, competition):
    set_rules(closes="2021-01-01 UTC", total_quota=1)
    url = f"{PAGES}organize/teams/{competition.teams.get(name='Owls').pk}/"
    cast.admin.act(url, "file", file=file(predictions(), "run.json"), phase="test", system="mailed")
    run_jobs()
    assert systems(cast.anonymous) == [(1, "Owls", "mailed")]
    set_rules(total_quota=1)
    assert cast.owner.upload(variant(1)).status_code == 201


def test_with_own_results_a_team_sees_its_row_and_no_rank(cast, three):
    cast.rival.scored(variant(1), system="only")
    set_rules(results="own")
    assert systems(cast.rival) == [(None, "Rooks", "only")]
    assert systems(cast.outsider) == []


def test_a_blind_phase_looks_the_same_whatever_the_scores_are(cast, three):
    """This covers the order of rows, their markers and the warnings too."""
    cast.owner.scored(predictions(probabilities=[0.5] * 6))
    set_rules(results="blind", counts="best", total_quota=9)

    def seen():
        urls = [PAGES + "submissions/", PAGES + "leaderboards/test/model-aware/?sort=-accuracy"]
        urls += [
            f"{place}/submissions/{pk}{end}"
            for pk in three.values()
            for place, end in (("", "/"), ("/api/v1", ""))
        ]
        lines = (line for url in urls for line in text(cast.owner.get(url)).splitlines())
        return [line for line in lines if "csrf" not in line and "data-now" not in line]

    before = seen()
    load({NAME: CORRECTED})
    run_jobs()
    assert systems(cast.admin) == [(1, "Owls", "order")]
    assert seen() == before
    assert "undefined" not in "".join(before)


def test_a_phase_that_shows_scores_is_refused_beside_an_unpublished_blind_one(cast):
    blind = {
        "slug": "test",
        "opens": "2020-01-01 UTC",
        "closes": "2021-01-01 UTC",
        "results": "blind",
    }
    after = {"slug": "after", "split": "test", "results": "own"}
    with pytest.raises(Refused, match="blind phase test isn't published"):
        configure(phases=[blind, after | {"opens": "2021-01-02 UTC"}])
    competition = configure(phases=[blind, after]).competition
    switch = PAGES + "organize/phases/after/switch/"
    assert "published" in text(cast.admin.confirm(switch, {"open": ""}, follow=True))
    with pytest.raises(Refused, match="isn't published"):
        load({NAME: datapoints()}, open=True)
    assert competition.phases.get(slug="after").state == "draft"
    cast.admin.act(PUBLISH, "publish")
    cast.admin.confirm(switch, {"open": ""})
    assert competition.phases.get(slug="after").state == "open"


def test_a_correction_shows_its_moves_then_rescores_after_the_deadline(cast):
    cast.owner.scored(RIGHT_LABELS), cast.rival.scored(RIGHT_ORDER)
    set_rules(closes="2021-01-01 UTC")
    moves = plan({NAME: CORRECTED}).splits[0].moves["test"]
    assert [(m.team, m.rank_before, m.rank_after, m.after) for m in moves] == [
        ("Rooks", 2, 1, 1),
        ("Owls", 1, 2, 4 / 6),
    ]
    assert Score.objects.count() == 2
    load({NAME: CORRECTED})
    assert "still being scored: 2" in text(cast.owner.get(PAGES + "leaderboards/test/model-aware/"))
    run_jobs()
    assert [(r["team"], r["metrics"]["accuracy"]) for r in cast.owner.board()] == [
        ("Rooks", 1),
        ("Owls", 4 / 6),
    ]


@pytest.mark.parametrize(
    "content", [datapoints([*IDS[:5], 9]), changed(datapoints(), 2, hyp="Other")]
)
def test_new_or_changed_items_outdate_entries_tell_teams_and_refund_them(cast, content):
    set_rules(total_quota=1)
    pk = cast.owner.scored(predictions())["id"]
    assert "outdating" in codes(plan({NAME: content}, replace=True).warnings)
    load({NAME: content}, replace=True)
    run_jobs()
    assert cast.owner.board() == []
    assert cast.owner.json(f"/api/v1/submissions/{pk}")["entries"][0]["excluded"] == "outdated"
    assert "test.model-aware" in texts(cast.teammate.get(PAGES + "submit/"), ".callout.warning")[0]
    assert texts(cast.rival.get(PAGES + "submit/"), ".callout.warning") == []
    assert cast.owner.scored(predictions([row["id"] for row in content]))["id"] != pk


def test_undoing_a_wrong_import_brings_the_entries_back(cast):
    cast.owner.scored(predictions())
    load({NAME: datapoints([*IDS[:5], 9])}, replace=True)
    load({NAME: datapoints()}, replace=True)
    run_jobs()
    assert cast.owner.board()[0]["metrics"] == pytest.approx(SCORES)


def test_an_upload_before_the_gold_is_received_and_scored_when_it_comes(cast):
    ids = list(range(900, 906))
    load({"final.model-aware.json": without(datapoints(ids), "labels")})
    configure(phases=[{"slug": "final", "opens": "2020-01-01 UTC"}])
    assert cast.owner.upload(predictions(ids)[:5]).status_code == 422
    assert cast.owner.scored(predictions(ids))["status"] == "received"
    load({"final.model-aware.json": datapoints(ids)})
    run_jobs()
    assert cast.owner.board("final")[0]["metrics"] == pytest.approx(SCORES)


def test_publishing_waits_for_the_deadline_and_for_every_score(cast):
    set_rules(results="blind")
    cast.owner.upload(predictions())
    page = cast.admin.act(PUBLISH, "publish")
    assert all(words in page for words in ("can still take uploads", "still being scored: 1"))
    set_rules(closes="2021-01-01 UTC")
    Score.objects.update(state="failed")
    assert "scoring failed: 1" in cast.admin.act(PUBLISH, "publish")
    assert not Snapshot.objects.exists()


def test_published_results_are_frozen_until_they_are_published_again(cast):
    set_rules(results="blind")
    cast.owner.scored(RIGHT_LABELS), cast.rival.scored(RIGHT_ORDER)
    set_rules(closes="2021-01-01 UTC")
    cast.admin.act(PUBLISH, "publish", follow="on")
    official = cast.anonymous.board()
    assert [row["team"] for row in official] == ["Owls", "Rooks"]
    assert cast.owner.scored(RIGHT_LABELS, NAME)["entries"][0]["phase"] == "post-evaluation"
    assert "label" not in cast.owner.json(API + "data/test/model-aware")[0]
    with pytest.raises(Refused, match="is published"):
        set_rules()

    load({NAME: CORRECTED})
    run_jobs()
    assert cast.anonymous.board() == official
    assert "test.model-aware has been corrected." in text(
        cast.admin.get(PAGES + "organize/results/")
    )
    cast.admin.act(PUBLISH, "publish"), cast.admin.act(PUBLISH, "release")
    assert [row["team"] for row in cast.anonymous.board()] == ["Rooks", "Owls"]
    assert "label" in cast.owner.json(API + "data/test/model-aware")[0]
    assert Snapshot.objects.values("published_at").distinct().count() == 2


def test_the_archive_has_every_file_with_its_scores_and_answers(cast):
    cast.owner.scored(predictions(), "../../up.json", answers='{"data": "=A1"}')
    archive = zipfile.ZipFile(
        io.BytesIO(b"".join(cast.admin.get(PAGES + "organize/submissions.zip")))
    )
    [row] = csv.DictReader(io.StringIO(archive.read("submissions.csv").decode("utf-8-sig")))
    assert (row["team"], float(row["accuracy"]), row["answer: data"]) == ("Owls", 5 / 6, "'=A1")
    assert json.loads(archive.read(row["file"])) == predictions()
    assert json.loads(archive.read("submissions.json"))[0]["answers"] == {"data": "=A1"}
    assert "Owls" in archive.read("boards/test.model-aware.spearman.tex").decode()
    assert not any(".." in name for name in archive.namelist())


def test_the_dashboard_points_at_copies_of_the_gold_and_of_other_teams(cast):
    cast.owner.scored(variant(1)), cast.owner.scored(variant(2)), cast.owner.scored(variant(1))
    assert cast.admin.get(PAGES + "organize/").context["dashboard"].suspicions == []
    copy = cast.rival.scored(variant(2)[::-1])["id"]
    leak = cast.rival.scored(predictions(probabilities=[0, 0.2, 0.4, 0.6, 0.8, 1]))["id"]
    found = cast.admin.get(PAGES + "organize/").context["dashboard"].suspicions
    assert [each.submissions for each in found] == [
        {leak: "Rooks"},
        {copy - 2: "Owls", copy: "Rooks"},
    ]


def test_the_audit_log_says_who_did_what_and_cannot_be_changed(cast, organizer):
    start = Event.objects.first().pk
    cast.owner.get(API + "data/test/model-aware"), organizer.get(API + "data/val/model-aware")
    organizer.get(API + "data/test/model-aware")
    set_rules(total_quota=3)
    download, quota, closing = Event.objects.filter(pk__gt=start).order_by("pk")
    assert (download.who, download.topic) == ("organizer", "download")
    assert download.text == "Downloaded the hidden gold of test.model-aware, version 1."
    assert (closing.actor, closing.text) == ("(command line)", "Closed the phase val.")
    assert "total_quota: none → 3" in quota.text
    for change in (Event.objects.all().delete, lambda: Event.objects.update(actor="nobody")):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            change()
