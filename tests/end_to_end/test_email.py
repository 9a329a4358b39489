"""Accounts and notices, through a real SMTP server."""

import email
import email.policy
import re

import pytest
from aiosmtpd.controller import Controller
from playwright.sync_api import expect

from tests.end_to_end.browsing import confirm, fill, follow, go, press, sign_in, sign_up, unfold
from tests.end_to_end.conftest import load_example, site_or_skip
from tests.harness.services import eventually, free_port


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def take(self):
        eventually(lambda: len(self))
        return self.pop(0)

    def link(self):
        return re.search(r"http://\S+", self.take().get_content())[0]


@pytest.fixture
def mailing(tmp_path):
    inbox, port = Inbox(), free_port()
    server = Controller(inbox, hostname="127.0.0.1", port=port)
    server.start()
    with site_or_skip("sqlite", tmp_path, SHROOM_EMAIL_URL=f"smtp://127.0.0.1:{port}") as site:
        load_example(site)
        site.open(["scoring", "cpu"])
        yield site, inbox
    server.stop()


def test_verifying_resetting_and_being_told(mailing, page):
    site, inbox = mailing
    sign_up(page, site, "ada")
    expect(page.get_by_role("heading", name="Check your email")).to_be_visible()
    page.goto(inbox.link())
    press(page, "Confirm")
    page.goto(site.url + "/competitions/task/team/")
    fill(page, name="<b>x</b> & 100%")
    press(page, "Make the team")

    page.context.clear_cookies()
    page.goto(site.url + "/accounts/login/")
    follow(page, "Forgot your password?")
    fill(page, email="ada@example.org")
    press(page, "Send the link")
    page.goto(inbox.link())
    fill(page, password1="another mushroom", password2="another mushroom")
    press(page, "Set password")
    sign_in(page, site, "ada", "another mushroom")
    expect(page.get_by_role("link", name="ada", exact=True)).to_be_visible()

    # Bo's email never comes. The admin, who has no address to confirm, vouches for Bo.
    page.context.clear_cookies()
    sign_up(page, site, "bo")
    inbox.take()
    sign_in(page, site, "root", site.json("user", "add", "root", "--admin")["password"])
    page.goto(site.url + "/competitions/task/organize/teams/")
    unfold(page, "Activate an account")
    fill(page, account="bo@example.org")
    press(page, "Activate an account")
    go(page, "<b>x</b> & 100%")
    unfold(page, "Disqualify")
    fill(page, reason="Two accounts")
    press(page, "Disqualify")
    confirm(page)
    notice = inbox.take()
    assert (notice["To"], notice.get_content_type()) == ("ada@example.org", "text/plain")
    assert notice.get_content().startswith("To the team <b>x</b> & 100%:")
    page.context.clear_cookies()
    sign_in(page, site, "bo", "a long mushroom")
    expect(page.get_by_role("link", name="bo", exact=True)).to_be_visible()
