"""Importing votes, and what the quality page makes of them."""

import pytest

from tests.examples import changed, codes
from tests.platform.annotation.annotating import Organizer, project, votes
from tests.platform.helpers import text
from tests.pools import answers, articles, outputs


@pytest.fixture
def organizer():
    return Organizer({"pool.model-aware.json": outputs(4)}).select()


def test_a_spreadsheet_of_votes_is_imported_once(organizer):
    table = (
        "Round 1\r\n\r\nItem;Annotator;Label\r\n0;Zoë;hallucination\r\n1.0; zoë ;0\r\n2;Zoë;\r\n"
    )
    first = organizer.import_votes(table.encode("utf-16"), "votes.csv").context["imported"]
    assert (first.new, first.annotators, codes(first.warnings)) == (2, 1, ["no-label"])
    again = organizer.import_votes(table, "votes.csv").context["imported"]
    assert (again.new, again.unchanged, project().votes_counted) == (0, 2, 2)


def test_all_faults_are_named_and_nothing_is_stored(organizer):
    rows = changed(
        changed(changed(votes({0: 2, 1: 2}), 1, item=9), 2, label="maybe"), 3, annotator=""
    )
    response = organizer.import_votes([*rows, rows[0] | {"label": 0}])
    assert response.status_code == 422
    found = {problem.code: problem.examples for problem in response.context["problems"]}
    assert found == {
        "unknown-item": ("row 2 (9)",),
        "bad-vote": ('row 3 ("maybe")',),
        "bad-annotator": ("row 4 (empty)",),
        "two-votes": ("row 11 (against row 1)",),
    }
    assert "no column &quot;annotator&quot;" in text(
        organizer.import_votes([{"item": 0, "label": 1}])
    )
    assert not project().voters.exists()


def test_a_stored_vote_changes_only_on_request(organizer):
    organizer.import_votes(votes({0: 2}))
    refused = organizer.import_votes(votes({0: 3, 1: 0}))
    assert (codes(refused.context["problems"]), project().votes_counted) == (["other-vote"], 5)
    imported = organizer.import_votes(votes({0: 3, 1: 0}), replace=True).context["imported"]
    assert (imported.new, imported.changed, imported.unchanged) == (5, 1, 4)


def test_yes_as_a_label_is_explained(organizer):
    imported = organizer.import_votes([{"item": 0, "annotator": "a", "label": "Yes"}])
    assert codes(imported.context["imported"].warnings) == ["yes-or-no"]


def test_an_id_that_two_pools_have_needs_its_track():
    pools = {
        "pool.model-aware.json": outputs(1),
        "pool.model-agnostic.json": outputs(1, src="Else"),
    }
    organizer = Organizer(pools).select()
    assert codes(organizer.import_votes(votes({0: 1})).context["problems"]) == ["which-item"]
    organizer.import_votes(votes({0: 1}, track="model-aware"))
    assert {row["track"] for row in organizer.table("votes")} == {"pool.model-aware"}


@pytest.mark.parametrize(
    ("pool", "label"),
    [
        ({"pool.model-aware.json": outputs(1, id="-7", hyp="=1+1")}, "Hallucination"),
        ({"pool.news.json": articles(1)}, "0 0 0 both extrinsic intrinsic 0 0 0 0"),
        ({"pool.jsonl": answers(1)}, "[[9, 12]]"),
    ],
)
def test_the_sites_own_tables_are_safe_in_a_spreadsheet_and_can_be_read_back(pool, label):
    organizer = Organizer(pool).select()
    [row] = organizer.table("items")
    assert "org/maker" not in str(row)
    organizer.import_votes([row | {"annotator": "=cmd()", "label": label}])
    [stored] = organizer.table("votes")
    assert (stored["annotator"], stored["label"]) == ("'=cmd()", label)
    assert not any(cell.startswith(("=", "-")) for cell in row.values())
    assert organizer.import_votes([stored]).context["imported"].unchanged == 1


@pytest.mark.parametrize(
    ("pool", "label", "fault"),
    [
        ({"pool.news.json": articles(1)}, "0 extrinsic", "expected 10, found 2"),
        ({"pool.news.json": articles(1)}, [0] * 9 + [1], "anything but"),
        ({"pool.jsonl": answers(1)}, [[40, 50]], "outside the text"),
        ({"pool.jsonl": answers(1)}, "six", "[start, end] pairs"),
    ],
)
def test_marks_that_do_not_fit_are_refused(pool, label, fault):
    organizer = Organizer(pool).select()
    [row] = organizer.table("items")
    assert fault in text(organizer.import_votes([row | {"annotator": "a", "label": label}]))


def test_quality_finds_the_contrary_annotator_and_the_disputed_item(organizer):
    rows = votes({0: 0, 1: 5, 2: 5, 3: 2})
    contrary = [
        r | {"label": 1 - r["label"]} if r["annotator"][-1] == "4" else r for r in rows[:15]
    ]
    organizer.import_votes(contrary + rows[15:])
    quality = organizer.quality()["quality"]
    # Of 40 pairs 6 + 6 + 6 + 4 agree, and 11 of 20 votes say hallucination.
    assert quality.fleiss_kappa == pytest.approx((22 / 40 - 0.505) / 0.495)
    agreements = [person.agreement.agreement for person in quality.people]
    assert agreements == pytest.approx([10 / 16, 10 / 16, 11 / 16, 11 / 16, 2 / 16])
    assert (quality.disputes[0].item.key, quality.disputes[0].share) == ("3", pytest.approx(0.6))
    assert quality.disputes[0].votes[0] == ("Hallucination", "simulated-0, simulated-1")

    organizer.exclude("simulated-4")
    context = organizer.quality()
    assert [dispute.item.key for dispute in context["quality"].disputes] == ["3"]
    assert context["quality"].people[4].agreement.agreement == pytest.approx(2 / 16)
    assert context["progress"]["finished"] == 0
