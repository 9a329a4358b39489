import pytest

from shroom_platform.annotation import releases
from shroom_platform.annotation.release_checks import changes_since_release
from shroom_platform.datasets.models import Split
from shroom_platform.teams.membership import ensure_team, join_team
from tests.examples import P, datapoints
from tests.platform.annotation.annotating import ORGANIZE, Organizer, project, votes, work
from tests.platform.annotation.test_releasing import AWARE, number, voted
from tests.platform.elements import numbers, shown_codes, texts
from tests.platform.helpers import API, PAGES, Person, load, run_jobs, set_rules, text
from tests.platform.web.browsing import visit
from tests.pools import outputs

TEST = f"test.{AWARE}.json"


def labelled_rows(organizer):
    files = organizer.export(gold="true")
    return [row for name in files if name[-5:] == ".json" for row in files[name] if P in row]


def player_named(name):
    player = Person(name)
    join_team(player.user, ensure_team(project().competition, name))
    return player


@pytest.fixture
def organizer():
    """Of five votes on each of 24 items, the first `number % 6` are for a hallucination."""
    organizer = voted({"pool.model-aware.json": outputs(24)}, 24)
    organizer.release(opens_test=True)
    return organizer


def test_an_exclusion_is_noticed_and_releasing_again_leaves_the_votes_out(organizer):
    assert changes_since_release(project()) == []
    organizer.exclude("simulated-0")
    organizer.exclude("simulated-1")
    assert sorted(changes_since_release(project())) == [
        "Released items with other votes, but the same label: 20 of 24.",
        "Released labels that now contradict the votes: 4 of 24.",
    ]
    for page in (ORGANIZE, ORGANIZE + "quality/", ORGANIZE + "release/", PAGES + "organize/"):
        assert [4, 24] in map(numbers, texts(organizer.get(page), ".callout.warning li"))
    plan = organizer.release(keeps_splits=True)
    assert plan.left_out == {"Labelled from fewer votes than you ask for": 24}
    assert "anonymous: 3. Votes on an item: at least 3," in plan.card
    rows = labelled_rows(organizer)
    assert [row[P] for row in rows] == [max(number(row) % 6 - 2, 0) / 3 for row in rows]
    assert changes_since_release(project()) == []


def test_items_that_an_exclusion_ties_need_a_vote_or_are_dropped(organizer):
    organizer.exclude("simulated-0")
    refused = text(organizer.preview(keeps_splits=True))
    assert shown_codes(refused) == {"undecided"}
    tied = project().items.filter(key__in=["3", "9", "15", "21"]).values_list("pk", flat=True)
    organizer.act(ORGANIZE + "unfinished/", "drop", items=list(tied))
    warnings = organizer.release(keeps_splits=True).importing.warnings
    assert sum(each.count for each in warnings if each.code == "row-removed") == 4
    assert [len(row["labels"]) for row in labelled_rows(organizer)] == [4] * 20
    assert changes_since_release(project()) == []


def test_a_correction_outlasts_later_releases_and_undoing_it_shows_rows_and_ranks(organizer):
    set_rules(public_share=1)
    rows = organizer.export(gold="true")[TEST]
    player_named("Owls").scored(rows, TEST)
    wrong = next(row for row in rows if row[P] < 0.5)
    right = wrong | {"label": "Hallucination", "labels": ["Hallucination"] * 5, P: 1.0}
    corrected = [right if row is wrong else row for row in rows]
    load({TEST: corrected})
    player_named("Rooks").scored(corrected, TEST)
    assert changes_since_release(project()) == []
    for other in [row for row in rows if row is not wrong][:2]:
        organizer.import_votes(
            [{"item": number(other), "annotator": n, "label": other["label"]} for n in "xy"]
        )
        assert len(organizer.release(keeps_splits=True).corrected) == 1
        assert right in organizer.export(gold="true")[TEST]
    run_jobs()
    preview = organizer.preview(keeps_splits=True, undoes_corrections=True)
    assert "This undoes your imported correction. Items: 1." in text(preview)
    assert numbers(*texts(preview, "[data-code=gold-differs]")) == [1, wrong["id"]]
    assert any("test" in title for title in texts(preview, "details:has(table) summary"))
    (moves,) = [s.moves["test"] for s in preview.context["contents"].importing.splits if s.moves]
    assert [(move.team, move.places_up) for move in moves] == [("Owls", 1), ("Rooks", -1)]


def test_a_vote_during_a_release_stops_it_and_a_later_one_is_noticed(monkeypatch):
    organizer = Organizer({"pool.model-aware.json": outputs(9)}).select().set_rules(votes_wanted=1)
    slow, slower, quick = organizer.invite("slow", "slower", "quick")
    slow.look(), slower.look(), quick.vote_on_all()
    plan = organizer.preview().context["plan"]
    assert "slow, slower" in plan.effects.consequences[0].text

    def plan_and_vote(*arguments):
        monkeypatch.undo()
        planned = releases.release_contents(*arguments)
        slow.vote()
        return planned

    monkeypatch.setattr(releases, "release_contents", plan_and_vote)
    assert "changed" in shown_codes(organizer.preview(confirmed=plan.effects.digest))
    assert len(organizer.release().splits.origins) == 8
    slower.vote()
    [change] = changes_since_release(project())
    assert numbers(change)[0] == 1


def test_a_second_selection_leaves_out_what_was_published_as_train():
    organizer = voted({"pool.model-aware.json": outputs(24)}, 12)
    organizer.release()
    pool = [Split.objects.get(slug="pool").pk]
    organizer.start_selecting(pools=pool)
    work()
    assert "Already published in train: 12." in text(organizer.get(ORGANIZE + "select/"))
    organizer.confirm(f"{ORGANIZE}select/{project().selections.last().pk}/", {"discard": ""})
    organizer.select(pools=pool, keeps_published=True)
    organizer.import_votes(votes({n: n % 6 for n in range(24)}))
    plan = organizer.preview().context["contents"]
    first = {name.rpartition("/")[2] for name in project().last_release.origins.values()}
    tests = [rows for (split, _), rows in plan.splits.datasets.items() if split == "test"]
    leaked = sum(str(number(row.inputs)) not in first for rows in tests for row in rows.items)
    assert (
        f"Test items that participants could already download in train: {leaked}." in plan.cautions
    )


def test_a_val_with_uploads_is_mentioned_at_the_start_and_the_splits_get_other_names():
    load({f"val.{AWARE}.json": datapoints(model="org/maker")})
    organizer = voted({"pool.model-aware.json": outputs(24)}, 16)
    player = player_named("Owls")
    player.scored(player.json(f"{API}data/val/{AWARE}"), f"val.{AWARE}.json")
    assert "val-2" in texts(organizer.get(ORGANIZE), ".callout strong")
    assert shown_codes(organizer.preview(dev_name="val")) == {"has-entries"}
    assert shown_codes(organizer.preview(dev_name="test")) == {"same-name"}
    assert "labels of trial are public" in text(organizer.preview(test_name="trial"))
    card = organizer.release(train_name="extra", test_name="final").card
    assert "are in val-2 and the others in final" in card
    assert "label" in player.json(f"{API}data/val-2/{AWARE}")[0]
    assert len(player.json(f"{API}data/extra/{AWARE}")) == 8
    assert player.get(f"{API}data/final/{AWARE}").status_code == 404
    again = organizer.release(keeps_splits=True, dev_name="other").importing.splits
    assert {(each.slug, each.outcome) for each in again} == {
        (slug, "unchanged") for slug in ("extra", "val-2", "final")
    }


def test_the_items_that_block_a_release_are_marked_and_dropped_together(organizer):
    organizer.exclude("simulated-0")
    page = visit(organizer, ORGANIZE + "unfinished/")
    assert set(texts(page, "#undecided code")) == {"3", "9", "15", "21"}
    assert not texts(page.press("Drop", takes_undecided="on"), "#undecided")
    assert organizer.release(keeps_splits=True)


def test_a_finished_item_is_found_by_its_id_and_dropped(organizer):
    page = visit(organizer, ORGANIZE + "unfinished/?item=5")
    [item] = project().items.filter(key="5", votes_missing=0)
    assert texts(page, "#found code") == ["5"]
    assert texts(page.press("Drop", items=item.pk), "#dropped code") == ["5"]


def test_splits_of_an_earlier_division_are_warned_of_and_mended_with_the_next_release(organizer):
    def shares():
        first = Split.objects.filter(slug__in=["val", "test"])
        rows = [row for each in first for row in organizer.json(f"{API}data/{each.slug}/{AWARE}")]
        return {number(row): row[P] for row in rows}

    before = shares()
    organizer.release(train_name="train-2", dev_name="val-2", test_name="test-2", seed=2)
    organizer.exclude("simulated-0")
    organizer.exclude("simulated-1")
    assert sum("earlier val and test" in each for each in changes_since_release(project())) == 2
    organizer.release(keeps_splits=True)
    assert shares() == {n: max(n % 6 - 2, 0) / 3 for n in before} != before
    assert changes_since_release(project()) == []
    assert project().last_release.choices["test_name"] == "test-2"


def test_dividing_anew_keeps_the_items_of_an_open_test_split_out_of_val():
    organizer = voted({"pool.model-aware.json": outputs(48)}, 48)
    first = organizer.release(opens_test=True).splits

    def items_in(splits, slug):
        parts = [rows for (split, _), rows in splits.datasets.items() if split == slug]
        return {splits.origin(row) for rows in parts for row in rows.items}

    for names in ({"dev_name": "val-2", "test_name": "test-2"}, {}):
        again = organizer.preview(seed=2, dev_percent=50, **names).context["contents"].splits
        assert items_in(again, names.get("dev_name", "val")) == items_in(first, "val")
        assert len(items_in(again, names.get("test_name", "test"))) == 36
