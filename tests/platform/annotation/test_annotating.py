"""Joining, being served items, voting, skipping and undoing."""

import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from shroom_platform.annotation.models import Assignment
from shroom_platform.competitions.models import Competition
from shroom_platform.teams.membership import ensure_team, join_team
from shroom_scoring import Refused
from tests.platform.annotation.annotating import (
    ANNOTATE,
    HTMX,
    ORGANIZE,
    Annotator,
    Organizer,
    logged,
    project,
    votes,
)
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import PAGES, Person, text
from tests.pools import answers, articles, form_fields, outputs


def started(count=3, **rules):
    return Organizer({"pool.model-aware.json": outputs(count)}).select().set_rules(**rules)


def abandon_all():
    held = Assignment.objects.filter(stage="held")
    held.update(held_until=timezone.now() - timedelta(seconds=1))


def tally(organizer):
    return [(row["annotator"], row["label"], row["status"]) for row in organizer.table("votes")]


def test_changed_rules_are_logged_and_refused_ones_change_nothing():
    organizer, url = started(), ORGANIZE + "annotators/"
    organizer.set_rules(votes_wanted=7).set_rules(votes_wanted=9)
    assert logged("rules")[-1] == "Changed the annotation. votes_wanted: 7 → 9"
    refused = organizer.post(url, {"votes_wanted": 3, "hold_minutes": 0})
    assert list(refused.context["form"].errors) == ["hold_minutes"]
    assert refused.context["project"].votes_wanted == project().votes_wanted == 9


def test_only_the_current_invitation_makes_an_annotator():
    organizer, ada = started(), Annotator("ada")
    old = organizer.invitation()
    assert ada.get(ANNOTATE).status_code == 404
    organizer.confirm(ORGANIZE + "annotators/", {"renew": ""})
    assert logged("teams") == ["Replaced the annotators' invitation link."]
    assert ada.post(old).status_code == 404
    assert ada.get(organizer.invitation()).status_code == 200
    assert ada.get(ANNOTATE).status_code == 404
    ada.post(organizer.invitation())
    assert ada.look() is not None
    assert Person().get(organizer.invitation()).url.startswith("/accounts/login/?next=")


def test_an_annotator_finds_their_page_even_before_the_launch():
    [ada] = started().invite("ada")
    assert ANNOTATE in text(ada.get(PAGES))
    assert ANNOTATE not in text(Person("other").get(PAGES))
    Competition.objects.update(is_launched=False)
    assert ada.get(PAGES).status_code == 404
    assert ANNOTATE in text(ada.get("/"))
    assert ada.look() is not None


def test_nobody_both_annotates_and_competes():
    organizer, player = started(), Person("player")
    [ada] = organizer.invite("ada")
    team = ensure_team(project().competition, "Owls")
    join_team(player.user, team)
    assert "competes in Task, and so can&#x27;t annotate" in text(
        player.post(organizer.invitation())
    )
    assert player.get(ANNOTATE).status_code == 404
    with pytest.raises(Refused, match="can't compete"):
        join_team(ada.user, team)


def test_organizers_pages_are_closed_to_annotators():
    organizer = started(12, votes_wanted=1)
    [ada] = organizer.invite("ada")
    ada.vote_on_all()
    organizer.release()
    pages = "", "select/", "annotators/", "votes/", "quality/", "release/"
    for path in (*pages, "items.csv", "votes.csv", "ids.csv", "dataset.zip"):
        assert organizer.get(ORGANIZE + path).status_code == 200
        assert ada.get(ORGANIZE + path).status_code == 404
    for path in (
        f"select/{project().selections.get().pk}/",
        f"annotators/{project().voters.get().pk}/",
    ):
        assert ada.post(ORGANIZE + path, {"exclude": "", "discard": ""}).status_code == 404


def test_the_page_has_the_proper_reference_and_nothing_that_could_sway_a_vote():
    pool = outputs(1, task="DM", hyp="<b>Output 0:</b>", chrf="0.987654")
    organizer = Organizer({"pool.model-aware.json": pool}).select(spread_by="chrf")
    organizer.set_rules(guidelines="Be **careful**. <script>x</script>")
    organizer.import_votes(votes({0: 3}, people=3))
    [ada] = organizer.invite("ada")
    ada.look()
    for shown in ("Target 0", "&lt;b&gt;Output 0", "Does the target entail", "<strong>careful"):
        assert shown in ada.page
    for hidden in ("Source 0", "org/maker", "0.987654", "simulated", "Hallucination", "<script>x"):
        assert hidden not in ada.page


@pytest.mark.parametrize(
    ("task", "source", "target", "label"),
    [
        ("DM", "yes", "no", "Hallucination"),
        ("TS", "yes", "no", "Not Hallucination"),
        ("MT", "yes", "no", "Not Hallucination"),
        ("MT", "no", "no", "Hallucination"),
    ],
)
def test_with_both_sides_asked_the_label_follows_the_proper_reference(task, source, target, label):
    organizer = Organizer({"pool.model-aware.json": outputs(1, task=task)}).select()
    [ada] = organizer.set_rules(asks_sides=True).invite("ada")
    ada.look()
    organizer.set_rules()  # the page that she has open still counts
    ada.send("vote", label_src=source, label_tgt=target, fluent="no")
    [row] = organizer.table("votes")
    assert (row["label"], row["label_tgt"], row["fluent"]) == (label, "Hallucination", "0")


def test_each_item_goes_to_the_wanted_number_of_different_annotators():
    organizer = started(4, votes_wanted=3)
    seen = [person.vote_on_all() for person in organizer.invite("a", "b", "c", "d")]
    assert [sorted(each) for each in seen] == [[0, 1, 2, 3]] * 3 + [[]]
    assert (project().votes_counted, project().votes_missing) == (12, 0)


def test_a_vote_sent_twice_counts_once_and_a_second_tab_changes_nothing():
    organizer = started()
    [ada] = organizer.invite("ada")
    first = ada.look()
    assert ada.look() == first
    tab = ada.page
    second = ada.vote("yes")
    assert ada.vote("yes", tab) == second != first
    assert "already" not in ada.page
    assert ada.vote("no", tab) == second
    assert shown_codes(ada.page) == {"answered"}
    assert tally(organizer) == [("ada", "Not Hallucination", "counted")]


def test_an_incomplete_or_foreign_answer_is_refused():
    organizer = started()
    ada, bob = organizer.invite("ada", "bob")
    number = ada.look()
    assert ada.send("vote", label="yes") == number
    assert "fluent" in texts(ada.page, ".callout.warning[role=alert]:not([hidden])")[0]
    assert ada.send("skip", reason="other") == number
    assert "Say why" in ada.page
    bob.vote(page=ada.page)
    assert ada.post(ANNOTATE, {"action": "vote", "assignment": "x"}).status_code == 400
    assert tally(organizer) == []


def test_the_page_works_without_scripts():
    organizer = started()
    [ada] = organizer.invite("ada")
    ada.look()
    sent = form_fields(ada.page, "vote") | {"label": "no", "fluent": "yes"}
    assert ada.post(ANNOTATE, sent).url == ANNOTATE
    assert tally(organizer) == [("ada", "Hallucination", "counted")]


def test_undo_goes_back_step_by_step_and_an_old_request_cannot_bring_the_vote_back():
    organizer = started()
    [ada] = organizer.invite("ada")
    first, first_page = ada.look(), ada.page
    second = ada.vote("no")
    third = ada.send("skip", reason="unsure")
    undo_page = ada.page
    assert [ada.send("undo"), ada.send("undo", undo_page), ada.send("undo")] == [
        second,
        second,
        first,
    ]
    assert texts(ada.page, "[name=label][value=no][required][checked]")
    assert ada.vote("no", first_page) == first
    assert tally(organizer) == []
    assert [ada.vote("yes"), ada.vote("yes"), ada.vote("yes")] == [second, third, None]
    assert tally(organizer) == [("ada", "Not Hallucination", "counted")] * 3
    assert '<strong id="answers">3<' in ada.page


def test_a_skipped_item_goes_to_someone_else_and_organizers_see_why():
    organizer = started(1, votes_wanted=1)
    ada, bob = organizer.invite("ada", "bob")
    assert (ada.look(), bob.look()) == (0, None)
    assert ada.send("skip", reason="other", note="<i>Cut off") is None
    assert bob.look() == 0
    assert "Another reason: <bdi>&lt;i&gt;Cut off" in text(organizer.get(ORGANIZE + "quality/"))


def test_an_abandoned_item_returns_and_its_late_vote_is_kept_as_a_spare():
    organizer = started(1, votes_wanted=1)
    ada, bob = organizer.invite("ada", "bob")
    assert (ada.look(), bob.look()) == (0, None)
    abandon_all()
    assert bob.vote_on_all("yes") == [0]
    ada.vote("no")
    assert [status for _, _, status in tally(organizer)] == ["spare", "counted"]
    organizer.exclude("bob")
    assert [status for _, _, status in tally(organizer)] == ["counted", "excluded"]
    assert project().votes_missing == 0


def test_whoever_abandoned_an_item_can_get_it_again():
    [ada] = started(2).invite("ada")
    first = ada.look()
    abandon_all()
    assert ada.vote_on_all() == [first, 1 - first]


def test_a_tie_asks_for_one_more_vote_before_anything_else():
    organizer = started(2, votes_wanted=2)
    a, b, c, d = organizer.invite("a", "b", "c", "d")
    tied = a.look()
    a.vote("yes")
    b.look()
    b.vote("no")
    assert organizer.quality()["progress"] == {"total": 2, "finished": 0, "tied": 1, "stalled": 0}
    assert (c.look(), d.look()) == (tied, None)
    c.vote("no")
    assert organizer.quality()["progress"] == {"total": 2, "finished": 1, "tied": 0, "stalled": 0}


def test_excluding_an_annotator_reopens_their_items_and_can_be_reversed():
    organizer = started(3, votes_wanted=1)
    ada, bob = organizer.invite("ada", "bob")
    ada.look()
    ada.vote()
    assert len(bob.vote_on_all()) == 1
    organizer.exclude("ada")
    ada.vote()
    assert "Your annotating has ended" in ada.page
    assert (project().votes_counted, project().votes_missing) == (1, 2)
    organizer.exclude("ada", "restore")
    assert (project().votes_counted, project().votes_missing) == (2, 1)
    organizer.exclude("ada")
    assert len(bob.vote_on_all()) == 2
    logged = project().competition.events.filter(topic="gold").first()
    assert logged.what == "Excluded the votes of the annotator ada."


def test_a_pause_takes_the_vote_in_hand_and_more_votes_reopen_finished_items():
    organizer = started(2, votes_wanted=1)
    ada, bob = organizer.invite("ada", "bob")
    ada.look()
    organizer.set_rules(votes_wanted=1, is_open="")
    assert ada.vote() is None
    assert texts(ada.page, "form#vote") == []
    assert len(tally(organizer)) == 1
    organizer.set_rules(votes_wanted=2)
    assert sorted(bob.vote_on_all()) == [0, 1]


def test_whatever_annotators_do_every_item_ends_with_the_wanted_votes():
    organizer, chance = started(8, votes_wanted=3), random.Random(1)
    people = organizer.invite(*"abcde")
    pages = []
    for _ in range(100):
        person = chance.choice(people)
        person.look()
        pages.append((person, person.page))
        person, page = chance.choice(pages[-6:])
        if chance.random() < 0.1:
            abandon_all()
        elif chance.random() < 0.4 and form_fields(page, "undo"):
            person.send("undo", page)
        elif form_fields(page, "vote"):
            person.vote(chance.choice(["yes", "no"]), page)
    for person in people * 2:
        person.vote_on_all()
    counted = [row["item"] for row in organizer.table("votes") if row["status"] == "counted"]
    assert Counter(counted) == {str(number): 3 for number in range(8)}
    assert (project().votes_counted, project().votes_missing, project().openings.count()) == (
        24,
        0,
        0,
    )


def test_an_annotator_far_ahead_of_the_others_costs_no_more_queries():
    organizer = started(200)
    [ada] = organizer.invite("ada")

    def queries():
        ada.look()
        with CaptureQueriesContext(connection) as captured:
            ada.vote()
        return len(captured)

    at_first = queries()
    ahead = [row["item"] for row in organizer.table("items")][2:190]
    organizer.import_votes([{"item": item, "annotator": "Ada", "label": 0} for item in ahead])
    assert queries() > at_first
    assert queries() == at_first
    assert len(ada.vote_on_all()) == 9


def test_words_are_marked_by_type():
    organizer = Organizer({"pool.news.json": articles(1)}).select()
    [ada] = organizer.invite("ada")
    ada.look()
    assert ada.page.count("data-word=") == 10
    for fields in (
        {},
        {"marks": "01"},
        {"marks": "0000900000"},
        {"marks": "1" * 10, "clean": "yes"},
    ):
        sent = form_fields(ada.page, "vote") | fields
        assert ada.post(ANNOTATE, sent, headers=HTMX).status_code == 422
    ada.send("vote", marks="0000210000")
    assert tally(organizer) == [("ada", "0 0 0 0 extrinsic intrinsic 0 0 0 0", "counted")]
    ada.send("undo")
    assert form_fields(ada.page, "vote")["marks"] == "0000210000"


def test_who_cannot_read_a_language_gets_no_more_of_it_until_they_undo_that():
    organizer = Organizer({"pool.jsonl": answers(3, "EN") + answers(3, "FI")}).select()
    [ada] = organizer.invite("ada")
    ada.look()
    unread = "fi" if 'lang="fi"' in ada.page else "en"
    ada.send("skip", reason="language")
    for _ in range(3):
        ada.send("vote", clean="yes")
    assert "Nothing is left" in ada.page
    assert f"pool.{unread}" not in {row["track"] for row in organizer.table("votes")}
    for _ in range(4):
        ada.send("undo")
    for _ in range(6):
        ada.send("vote", clean="yes")
    assert len(tally(organizer)) == 6
