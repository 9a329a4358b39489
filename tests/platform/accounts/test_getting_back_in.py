"""Lost passwords and wrong addresses, on a site that sends no email."""

import re

import pytest

from shroom_platform.organizing.accounts import issue_reset_link
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import Person
from tests.platform.web.browsing import Page, visit

PASSWORD = "a long mushroom"


@pytest.fixture
def owner(cast):
    user = cast.owner.user
    user.email = "owner@example.org"
    user.set_password(PASSWORD)
    user.save()
    return user


def sign_in(login, password):
    return visit(Person(), "/accounts/login/").press("Sign in", login=login, password=password)


@pytest.mark.parametrize("login", ["Owner", "owner@example.org"])
def test_a_reset_ends_the_wait_after_five_wrong_passwords(cast, competition, owner, login):
    for _ in range(5):
        sign_in(login, "wrong")
    assert "Wait five minutes, or get a new password" in sign_in(login, PASSWORD)
    new = dict.fromkeys(("new_password1", "new_password2"), "another mushroom")
    visit(Person(), issue_reset_link(owner, competition, cast.admin.user)).press("Set", **new)
    assert sign_in(login, "another mushroom").address == "/"


def test_an_address_is_corrected_with_the_password(cast, owner):
    cast.rival.user.email = "rival@example.org"
    cast.rival.user.save()
    cast.owner.force_login(owner)

    def correct(email, password=PASSWORD):
        return visit(cast.owner, "/accounts/email/").press("Save", email=email, password=password)

    assert texts(correct("new@example.org", "wrong"), "[role=alert]")
    assert shown_codes(correct("Rival@example.org")) == {"email-taken"}
    assert "new@example.org" in texts(correct("New@example.org"), ".callout.success")[0]
    assert sign_in("new@example.org", PASSWORD).address == "/"
    assert "not correct" in sign_in("owner@example.org", PASSWORD)


def test_with_no_mail_each_page_sends_people_to_an_organizer():
    visitor = Person()
    for address in ("/accounts/login/", "/accounts/reset/spent/", "/help/"):
        page = Page(visitor, visitor.get(address))
        assert re.search("[Aa]sk an organizer", page.text)
        assert "forgot/" not in page.html
