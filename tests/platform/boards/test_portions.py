"""The public and the private part of a split: the draw, their scores, and who gets which."""

import csv
import io
import json
import random
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from shroom_fixtures import DEMOS
from shroom_platform.access.gold import public_keys
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.access.scores import unpublished_changes
from shroom_platform.baselines.results import upload_baseline
from shroom_platform.boards import tasks
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.boards import boards_of
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish, publishing_obstacles
from shroom_platform.submissions.models import Score
from shroom_platform.submissions.uploads import IncomingUpload
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring import Refused, score
from shroom_scoring.tasks import read_task
from tests import answer_examples
from tests.examples import codes, encoded
from tests.platform.elements import texts
from tests.platform.helpers import (
    API,
    PAGES,
    Person,
    apply_settings,
    load_with_defaults,
    plan,
    run_jobs,
    text,
)
from tests.platform.portions import IDS, TRACKS, files, public_ids, rows, run

NAME = f"test.{TRACKS[0]}.json"
BOARD = f"leaderboards/test/{TRACKS[0]}"
TEST = {"slug": "test"}


def member(competition, name):
    person = Person(name)
    join_team(person.user, ensure_team(competition, name))
    return person


@pytest.fixture
def cast():
    competition = load_with_defaults(files(), open=True)
    people = {name: member(competition, name) for name in ("owner", "rival")}
    return SimpleNamespace(**people, admin=Person("admin", admin=True))


def send(person, predictions, **fields):
    return person.scored(predictions, track=TRACKS[0], **fields)


def publish_phase(cast, slug="test", **options):
    close_phase(Phase.objects.get(slug=slug), cast.admin.user)
    publish(Phase.objects.get(slug=slug), cast.admin.user, **options)


def task_with(**roles):
    fields = {"id": "id", "output": "hyp", **roles}
    return read_task({"kind": "binary", "fields": fields, "criteria": [{"name": "wrong"}]})


def own_rows(ids=IDS, **columns):
    return [
        {"id": n, "hyp": f"Output {n}", "wrong": random.Random(n).random() < 0.4}
        | {name: value(n) for name, value in columns.items()}
        for n in ids
    ]


def load_own(content, task, track="a", **choices):
    return load_with_defaults({"test.json": content}, task=task, track=track, open=True, **choices)


def demo_case(demo):
    """Return a demo's first test split, with a system's predictions."""
    name, content = next(each for each in demo.splits().items() if each[0].startswith("test"))
    gold = json.loads(content)
    chance, key = random.Random(0), demo.id_field
    guesses = [{key: row[key], **demo.guess(row, lambda _: chance.random())} for row in gold]
    return name, gold, guesses, None, key


def answers_case(task, gold, guess):
    return "test.main.json", gold, guess(gold), read_task(task), "id"


CASES = {demo.slug: lambda demo=demo: demo_case(demo) for demo in DEMOS} | {
    "classes": lambda: answers_case(
        answer_examples.CLASSES, answer_examples.classed(40), answer_examples.swapped
    ),
    "ratings": lambda: answers_case(
        answer_examples.RATINGS, answer_examples.rated(40), answer_examples.rescaled
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_part_scores_as_a_file_of_its_rows_does(case):
    name, gold, guesses, task, key = CASES[case]()
    competition = load_with_defaults({name: gold}, task=task, open=True)
    sent = member(competition, "owner").scored(guesses, name)
    [board] = boards_of(competition)
    shown = public_keys(OPERATOR, board)
    admin = Person("admin", admin=True)
    parts = admin.json(f"/api/v1/submissions/{sent['id']}")["entries"][0]["parts"]
    public = {row[key] for row in gold if str(row[key]) in shown}
    whole = {row[key] for row in gold}
    assert list(parts) == ["public", "private", "whole"]
    for part, ids in zip(parts, (public, whole - public, whole), strict=True):
        predicted, labelled = ([row for row in own if row[key] in ids] for own in (guesses, gold))
        expected = score(predicted, labelled, task=competition.task)
        assert parts[part] == {
            "items": len(ids),
            "metrics": expected.metrics,
            "intervals": json.loads(json.dumps(expected.intervals)),
            "signature": expected.signature + ("" if part == "whole" else f"|part:{part}"),
        }


def test_the_draw_is_one_across_tracks_and_another_in_each_competition(cast):
    assert len(public_ids()) == 30
    assert {1099 - n for n in public_ids(track=TRACKS[1])} == public_ids()
    load_with_defaults(files(), "other", open=True)
    assert public_ids(slug="other") != public_ids()


def test_a_track_that_comes_later_follows_the_texts_or_else_the_ids():
    load_own(own_rows(), task_with())
    first = public_ids(track="a")
    load_own(own_rows(hyp=lambda n: f"Sortie {n}"), None, "fr")
    assert public_ids(track="fr") == first
    load_own([row | {"id": 99 - row["id"]} for row in own_rows()], None, "twins")
    assert {99 - n for n in public_ids(track="twins")} == first
    load_own(own_rows(range(100, 200)), None, "apart")
    assert len(public_ids(track="apart")) == 30


def test_what_was_shown_stays_public_through_corrections(cast):
    send(cast.owner, run(0))
    shown = public_ids()
    load_with_defaults({NAME: rows(flipped=IDS[:50])[10:][::-1]}, replace=True)
    assert public_ids() == shown - set(IDS[:10])
    reworded = [row | {"hyp": f"{row['hyp']}!"} for row in rows()]
    added = [row | {"id": row["id"] + 100, "hyp": f"New {row['id']}"} for row in rows()]
    load_with_defaults({NAME: reworded + added}, replace=True)
    assert (public_ids() & set(IDS), len(public_ids())) == (shown, 60)


@pytest.mark.parametrize("has_uploads", [False, True])
def test_groups_stay_whole_even_if_the_task_names_them_later(has_uploads):
    content = own_rows(question=lambda n: n // 2)
    competition = load_own(content, task_with())
    before = public_ids(track="a")
    if has_uploads:
        member(competition, "owner").scored(own_rows())
    apply_settings(task=task_with(group="question").as_dict(), phases=[TEST])
    after = public_ids(track="a")
    assert after == {n ^ 1 for n in after} != set()
    assert (before < after) == has_uploads


def test_the_role_portion_overrides_the_draw_but_hides_nothing_that_was_shown():
    task = task_with(portion="usage")
    content = own_rows(usage=lambda n: "Public" if n < 50 else "Private")
    owner = member(load_own(content, task), "owner")
    assert owner.scored(own_rows())["entries"][0]["parts"]["public"]["items"] == 50
    assert public_ids(track="a") == set(range(50))
    assert "usage" not in text(owner.get(API + "data/test/a"))
    load_own(own_rows(usage=lambda n: "Public" if n < 40 else "Private"), None, replace=True)
    assert public_ids(track="a") == set(range(50))


@pytest.mark.parametrize(
    ("usage", "parts"), [("public", ["whole"]), ("private", ["public", "whole"])]
)
def test_an_empty_part_is_warned_of_and_breaks_nothing(usage, parts):
    content, task = own_rows(usage=lambda n: usage), task_with(portion="usage")
    planned = plan({"test.json": content}, task=task, track="a", open=True)
    assert "small-part" in codes(planned.warnings)
    sent = member(plan_import(planned).apply(yes=True), "owner").scored(own_rows())
    admin = Person("admin", admin=True)
    assert list(admin.json(f"/api/v1/submissions/{sent['id']}")["entries"][0]["parts"]) == parts
    assert admin.get(f"{PAGES}leaderboards/test/a/").status_code == 200


def test_the_best_public_entry_is_ranked_on_the_private_part_beside_its_public_rank(cast):
    shown = public_ids()
    send(cast.owner, run(1, right=set(IDS) - shown))
    overfitted = send(cast.owner, run(2, right=shown))
    send(cast.rival, run(3, right=IDS[::2]))
    live = cast.rival.json(API + BOARD)
    assert (live["part"], live["items"]) == ("public", 30)
    assert [(row["team"], row["public_rank"]) for row in live["rows"]] == [
        ("owner", None),
        ("rival", None),
    ]
    expected = cast.admin.json(f"{API}{BOARD}?part=private")["rows"]
    publish_phase(cast)
    official = cast.rival.json(API + BOARD)
    assert (official["part"], official["items"]) == ("private", 70)
    assert [(row["team"], row["rank"], row["public_rank"]) for row in official["rows"]] == [
        ("rival", 1, 2),
        ("owner", 2, 1),
    ]
    assert cast.admin.board() == expected
    [entry] = cast.owner.json(f"/api/v1/submissions/{overfitted['id']}")["entries"]
    assert (entry["part"], list(entry["parts"])) == ("private", ["private", "public"])
    assert (entry["metrics"], entry["intervals"]) == tuple(
        official["rows"][1][name] for name in ("metrics", "intervals")
    )
    assert texts(cast.rival.get(f"{PAGES}{BOARD}/"), "td.public-rank") == ["2", "1"]
    exported = text(cast.rival.get(f"{PAGES}{BOARD}.csv")).removeprefix("\ufeff")
    first = next(csv.DictReader(io.StringIO(exported)))
    assert (first["part"], first["items"], first["public_rank"]) == ("private", "70", "2")
    compared = cast.rival.get(f"{PAGES}{BOARD}/compare/").context["table"].rows[0]
    assert compared[1:3] == [row["metrics"]["accuracy"] for row in official["rows"]]
    assert unpublished_changes(cast.admin.user, Phase.objects.get()) == []


def test_the_table_of_all_tracks_has_both_ranks(cast):
    shown = public_ids()
    apply_settings(phases=[TEST | {"skipped": "ignored"}])
    send(cast.owner, run(2, right=shown))
    send(cast.rival, run(3, right=IDS[::2]))
    publish_phase(cast)
    table = cast.rival.json(API + "leaderboards/test")
    assert [(row["rank"], row["public_rank"]) for row in table["rows"]] == [(1, 2), (2, 1)]
    assert texts(cast.rival.get(PAGES + "leaderboards/test/"), "td.public-rank") == ["2", "1"]


def test_publishing_waits_for_the_private_scores(cast):
    cast.owner.upload(run(0), track=TRACKS[0])
    tasks.lifecycle.run(Score, Score.objects.get().pk, tasks.compute_score)
    assert "being scored again" not in " ".join(texts(cast.owner.get(f"{PAGES}{BOARD}/"), "main"))
    close_phase(Phase.objects.get(), None)
    assert len(publishing_obstacles(Phase.objects.get())) == 1
    run_jobs()
    assert publishing_obstacles(Phase.objects.get()) == []


def test_a_greater_share_is_confirmed_and_a_smaller_one_hides_nothing_again(cast):
    assert codes(apply_settings(phases=[TEST | {"public_share": 0.4}]).consequences) == []
    apply_settings(phases=[TEST | {"public_share": 0.3}])
    send(cast.owner, run(0))
    shown = public_ids()
    assert codes(plan(files(), public_share=0.5).effects().consequences) == ["shows-more"]
    assert codes(apply_settings(phases=[TEST | {"public_share": 0.5}]).consequences) == [
        "shows-more"
    ]
    assert cast.owner.board() == []
    run_jobs()
    assert shown < public_ids()
    apply_settings(phases=[TEST | {"public_share": 0.1}])
    assert cast.owner.json(API + BOARD)["items"] == 50
    apply_settings(phases=[TEST | {"public_share": 1}])
    run_jobs()
    publish_phase(cast)
    official = cast.owner.json(API + BOARD)
    assert (official["part"], official["items"]) == ("whole", 100)


def test_a_later_phase_shows_the_same_part_and_a_blind_one_is_decided_on_the_rest(cast):
    send(cast.owner, run(0))
    shown = public_ids()
    second = {"slug": "second", "split": "test", "opens": "2020-01-01 UTC", "results": "public"}
    assert codes(apply_settings(phases=[second]).consequences) == []
    assert public_ids("second") == shown
    send(cast.owner, run(1))
    close_phase(Phase.objects.get(slug="test"), None)
    assert len(publishing_obstacles(Phase.objects.get(slug="test"))) == 1
    apply_settings(phases=[{"slug": "final", "split": "test", "opens": "2020-02-01 UTC"}])
    assert send(cast.owner, run(2))["entries"][0]["parts"] == {}
    publish_phase(cast, "final")
    official = cast.owner.json(f"{API}leaderboards/final/{TRACKS[0]}")
    assert (official["part"], official["items"]) == ("private", 70)
    [entry] = cast.owner.json(API + "submissions")["submissions"][0]["entries"]
    assert list(entry["parts"]) == ["public"], "the rest still decides two unpublished phases"


def test_the_whole_split_is_shown_only_after_its_results(cast):
    send(cast.owner, run(0))
    whole = {"slug": "all", "split": "test", "opens": "2020-01-01 UTC", "results": "public"}
    with pytest.raises(Refused) as refused:
        apply_settings(phases=[whole | {"public_share": 1}])
    assert codes(refused.value.problems) == ["unblinds"]
    publish_phase(cast, follow=True)
    official = cast.owner.json(API + BOARD)
    after = Phase.objects.get(slug="post-evaluation")
    assert (after.results, after.daily_quota, after.decimals) == ("public", 5, 4)
    assert send(cast.owner, run(1))["entries"][0]["part"] == "whole"
    publish(Phase.objects.get(slug="test"), cast.admin.user)
    assert cast.owner.board() == official["rows"]


def test_a_correction_previews_the_official_ranks(cast):
    send(cast.owner, run(0, right=IDS))
    [move] = plan({NAME: rows(flipped=public_ids())}).splits[0].moves["test"]
    assert (move.before, move.after) == (1, 1)
    [move] = plan({NAME: rows(flipped=set(IDS) - public_ids())}).splits[0].moves["test"]
    assert (move.before, move.after) == (1, 0)


@pytest.mark.parametrize(("has_uploads", "share"), [(False, 0.3), (True, 1)])
def test_the_migration_protects_a_stored_default_phase(has_uploads, share):
    competition = load_with_defaults(files(), open=True, public_share=1)
    Phase.objects.update(daily_quota=None, decimals=None, effective_share=0)
    owner = member(competition, "owner")
    if has_uploads:
        send(owner, run(0))
    incoming = IncomingUpload(NamedFile(NAME, encoded(run(1))), timezone.now(), system="Base")
    upload_baseline(competition, owner.user, incoming)
    run_jobs()
    migration = import_module("shroom_platform.boards.migrations.0004_portions")
    migration.protect_hidden_gold(apps, SimpleNamespace(connection=connection))
    run_jobs()
    phase = Phase.objects.get()
    assert (phase.public_share, phase.daily_quota, phase.decimals) == (share, 5, 4)
    board = owner.json(API + BOARD)
    assert (board["items"], len(board["rows"])) == (100 * share, 1 + has_uploads)
