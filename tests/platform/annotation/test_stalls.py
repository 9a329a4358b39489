import html

import pytest

from shroom_platform.annotation.stalls import stalls
from shroom_platform.teams.membership import ensure_team, join_team
from tests.platform.annotation.annotating import ANNOTATE, ORGANIZE, Organizer, logged, project
from tests.platform.elements import numbers, shown_codes, texts
from tests.platform.helpers import Person, text
from tests.pools import outputs, shown_number

UNFINISHED = ORGANIZE + "unfinished/"


def start(people, count=8, votes_wanted=None, pool=None):
    organizer = Organizer({"pool.model-aware.json": pool or outputs(count)}).select()
    organizer.set_rules(votes_wanted=votes_wanted or len(people))
    return organizer, organizer.invite(*people)


def causes():
    return [stall.causes for stall in stalls(project())]


def act(organizer, action, number=None, **fields):
    """Press a button for the item with this number, or else for all that are stalled."""
    if number is None:
        return organizer.act(UNFINISHED, action, takes_all=True, **fields)
    return organizer.act(UNFINISHED, action, items=project().items.get(key=number).pk, **fields)


def voter(name):
    return project().voters.get(name=name).pk


@pytest.fixture
def skipped():
    """Three annotators have done all that they can, and `c` skipped one item."""
    organizer, people = start("abc")
    number = people[2].look()
    people[2].send("skip", reason="unsure")
    for person in people:
        person.vote_on_all()
    return organizer, people, number


def test_a_skip_that_stalls_an_item_is_named_and_can_be_handed_back(skipped):
    organizer, (*_, skipper), number = skipped
    assert numbers(
        *texts(organizer.get(ORGANIZE), ".callout.warning:has(a[href*=unfinished])")
    ) == [1]
    assert 'c skipped it: "I can\'t decide".' in html.unescape(text(organizer.get(UNFINISHED)))
    assert numbers(*texts(act(organizer, "hand_back"), ".callout.success")) == [1]
    assert causes() == []
    assert skipper.look() == number
    assert "You skipped this item before" in skipper.page
    skipper.vote()
    assert (project().votes_missing, project().voters.get(name="c").answers) == (0, 8)
    assert logged("gold")[-1] == f'Handed back: items "{number}" (1).'


def test_a_dropped_item_is_in_no_split_and_can_be_restored(skipped):
    organizer, _, number = skipped
    assert "Items dropped: 1." in act(organizer, "drop", number)
    assert shown_codes(act(organizer, "drop", number)) == {"nothing-to-do"}
    assert organizer.quality()["progress"] == {"total": 7, "finished": 7, "tied": 0, "stalled": 0}
    plan = organizer.preview().context["contents"]
    assert plan.left_out == {"Left out, as you dropped them": 1}
    assert f"Output {number}:" not in str(plan.splits.datasets)
    assert "Items restored: 1." in act(organizer, "restore", number)
    assert (project().votes_missing, len(causes())) == (1, 1)


def test_an_item_is_reassigned_to_whoever_has_not_voted_on_it(skipped):
    organizer, (*_, skipper), number = skipped
    assert shown_codes(act(organizer, "reassign", voter=voter("a"))) == {"has-voted"}
    assert "Choose the annotator" in act(organizer, "reassign")
    assert "Tick at least one" in organizer.act(UNFINISHED, "drop")
    assert numbers(*texts(act(organizer, "reassign", voter=voter("c")), ".callout.success")) == [1]
    assert texts(organizer.get(UNFINISHED), "td.name .badge")
    assert skipper.vote_on_all() == [number]
    assert project().votes_missing == 0


def test_a_tie_with_nobody_left_is_named_and_a_new_annotator_ends_it():
    organizer, (first, second) = start("ab", count=1)
    first.vote_on_all("yes")
    second.vote_on_all("no")
    assert causes() == [["Its 2 votes are tied, and nobody is left to break the tie."]]
    assert shown_codes(act(organizer, "hand_back")) == {"nothing-to-do"}
    (third,) = organizer.invite("c")
    assert causes() == []
    assert third.vote_on_all() == [0]


def test_an_exclusion_and_too_few_annotators_are_named():
    organizer, people = start("ab", count=1, votes_wanted=3)
    assert causes() == [["Too few annotators have joined: 2."]]
    for person in (*people, *organizer.invite("c")):
        person.vote_on_all()
    organizer.exclude("b")
    assert causes() == [["The vote of b is excluded."]]


def test_a_skipped_language_is_named_and_handing_one_item_back_offers_all_of_it():
    organizer, (person,) = start("a", pool=outputs(3, task="MT", ref="src", src_lang="fi"))
    first = person.look()
    assert person.send("skip", reason="language") is None
    assert causes().count(["a can't read fi."]) == 2
    act(organizer, "hand_back", (first + 1) % 3)
    assert sorted(person.vote_on_all()) == [0, 1, 2]


def test_a_holder_is_shown_and_reassigning_takes_the_item_without_disturbing_the_taker():
    organizer, (holder, taker) = start("ab", count=3, votes_wanted=1)
    held, own = holder.look(), taker.look()
    page = organizer.get(UNFINISHED)
    assert [(h.item.key, h.voter.name) for h in page.context["holds"]] == [
        (str(held), "a"),
        (str(own), "b"),
    ]
    act(organizer, "reassign", held, voter=voter("b"))
    assert holder.look() not in (held, own)
    assert taker.vote_on_all() == [own, held]


def test_an_annotator_who_joined_by_mistake_can_be_removed_and_then_compete():
    organizer, (mistaken, other) = start("ab", count=1, votes_wanted=1)
    mistaken.look()
    competition = project().competition
    url = f"{ORGANIZE}annotators/remove/{competition.annotators.get(user=mistaken.user).pk}/"
    assert [organizer.confirm(url).status_code for _ in range(2)] == [302, 302]
    assert logged("teams")[-1] == "Removed the annotator a. Items that they had seen: 1."
    assert [each.name for each in project().voters.all()] == ["b"]
    assert shown_number(text(other.get(ANNOTATE))) == 0
    assert "open an invitation link" in text(mistaken.get(ANNOTATE))
    join_team(mistaken.user, ensure_team(competition, "Owls"))


def test_a_replaced_invitation_says_so():
    organizer, _ = start("a")
    old = organizer.invitation()
    organizer.confirm(ORGANIZE + "annotators/", {"renew": ""})
    answer = Person("late").get(old)
    assert (answer.status_code, "Ask whoever invited you" in text(answer)) == (404, True)
