"""A page that was left open undoes no newer work, and loses none of its own."""

from django.core.cache import cache

from shroom_platform.web import repeats
from tests.examples import variant
from tests.platform.elements import conflicts, outcomes, texts
from tests.platform.helpers import PAGES, configure, file
from tests.platform.web.browsing import visit

SETTINGS = f"{PAGES}organize/settings/"


def test_two_tabs_of_settings_keep_both_edits(organizer, competition):
    configure(launched=False)
    first, second = visit(organizer, SETTINGS), visit(organizer, SETTINGS)
    first.press("Save", terms="Be fair.\r\nCite us.", launched="on").confirm("Save")
    answer = second.press("Save", notice="Back at noon")
    assert ("Be fair. Cite us.", "none") in conflicts(answer)
    assert ("ticked", "not ticked") in conflicts(answer)
    competition.refresh_from_db()
    assert competition.notice == ""

    assert "Saved." in answer.press("Save")
    competition.refresh_from_db()
    assert (competition.notice, competition.is_launched) == ("Back at noon", True)
    assert competition.terms == "Be fair.\nCite us."


def test_two_edits_of_one_text_are_both_shown_and_the_second_can_then_win(cast):
    url = f"/submissions/{cast.owner.scored(variant(1))['id']}/"
    mine = visit(cast.owner, url)
    visit(cast.teammate, url).press("Update", description="<b>Theirs</b>")
    answer = mine.press("Update", description="Mine")
    assert ("<b>Theirs</b>", "Mine") in conflicts(answer)
    assert "Description Mine" in answer.press("Update")


def test_the_same_edit_from_two_tabs_is_no_conflict(organizer):
    first, second = visit(organizer, SETTINGS), visit(organizer, SETTINGS)
    first.press("Save", notice="Hello")
    assert "Saved." in second.press("Save", notice="Hello")


def test_an_old_page_does_not_reopen_a_closed_phase(organizer, competition):
    left_open = visit(organizer, f"{PAGES}organize/phases/test/")
    visit(organizer, f"{PAGES}organize/phases/").press("Close test").confirm("Close")
    left_open.press("Save", total_quota="3").press("Save")
    phase = competition.phases.get(slug="test")
    assert (phase.state, phase.total_quota) == ("closed", 3)


def test_an_old_page_deletes_no_text_that_it_never_showed(organizer, competition):
    configure(pages=[{"slug": "faq", "title": "FAQ", "text": "Old"}])
    left_open = visit(organizer, f"{PAGES}organize/content/pages/{competition.pages.get().pk}/")
    configure(pages=[{"slug": "faq", "title": "FAQ", "text": "New"}])
    answer = left_open.press("Delete")
    assert "New" in dict(conflicts(answer))
    assert competition.pages.exists()
    assert outcomes(answer.press("Delete").confirm("Delete")) == ["success"]


def test_an_old_page_replaces_no_newer_file(organizer, competition):
    visit(organizer, f"{PAGES}organize/content/files/").press("Save", file=file("one", "kit.txt"))
    url = f"{PAGES}organize/content/files/{competition.attachments.get().pk}/"
    first, second = visit(organizer, url), visit(organizer, url)
    assert outcomes(first.press("Save", file=file("two", "kit.txt"))) == ["success"]
    assert conflicts(second.press("Save", file=file("three", "kit.txt")))


def test_a_reload_makes_no_second_token_and_a_new_page_does(cast):
    page = visit(cast.owner, "/accounts/")
    answer = page.press("Make a token")
    assert texts(answer, "#token")
    assert outcomes(page.press("Make a token")) == ["warning"]
    assert cast.owner.user.tokens.filter(name="My laptop").count() == 1
    answer.press("Make a token")
    assert cast.owner.user.tokens.filter(name="My laptop").count() == 2


def test_a_refused_form_may_be_sent_again(cast):
    page = visit(cast.owner, f"{PAGES}team/")
    assert "is taken" in page.press("Rename", new_name="Rooks")
    visit(cast.rival, f"{PAGES}team/").press("Rename", new_name="Crows")
    assert "Rooks" in texts(page.press("Rename", new_name="Rooks"), ".callout.success")[0]


def test_a_second_click_waits_for_the_first_and_follows_it(cast, monkeypatch):
    monkeypatch.setattr(repeats, "_key", lambda request: "click")
    cache.set("click", "under way")
    monkeypatch.setattr(repeats.time, "sleep", lambda seconds: cache.set("click", PAGES))
    answer = visit(cast.owner, "/accounts/").press("Make a token")
    assert answer.address == PAGES
    assert not cast.owner.user.tokens.filter(name="My laptop").exists()


def test_withdrawing_in_two_tabs_is_logged_once(cast, competition):
    url = f"/submissions/{cast.owner.scored(variant(1))['id']}/"
    first, second = visit(cast.owner, url), visit(cast.teammate, url)
    first.press("Withdraw it")
    assert outcomes(second.press("Withdraw it"))[-1] == "error"
    assert competition.events.filter(text__contains="Withdrew").count() == 1
