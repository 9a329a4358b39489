"""Signing up and resetting a password, through a loopback mail server that may refuse or hang."""

import email
import email.policy
import re
import runpy
import socket
from types import ModuleType

import pytest
from aiosmtpd.controller import Controller

from shroom_platform.mail import tasks
from shroom_platform.mail.models import Mail
from tests.harness.services import free_port
from tests.platform.elements import outcomes, texts
from tests.platform.helpers import PAGES, Person
from tests.platform.web.browsing import visit

PASSWORD = "a long mushroom"


class Inbox(list):
    """Takes all mail, except that for a mistyped domain."""

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.endswith("@exmaple.org"):
            return "550 No such domain"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def link(self):
        send_mail()
        return re.search(r"http://testserver(\S+)", self.pop().get_content())[1]


@pytest.fixture(autouse=True)
def _sends_email(settings):
    settings.SENDS_EMAIL, settings.ACCOUNT_EMAIL_VERIFICATION = True, "mandatory"
    settings.EMAIL_BACKEND = "shroom_platform.mail.tasks.JobBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    urls = ModuleType("urls_with_email")
    vars(urls).update(runpy.run_module("shroom_platform.web.urls"))
    settings.ROOT_URLCONF = urls


@pytest.fixture
def inbox(settings):
    inbox = Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=settings.EMAIL_PORT)
    server.start()
    yield inbox
    server.stop()


def send_mail():
    """Make one attempt at each waiting email, as a worker would."""
    for pk in Mail.objects.filter(state="waiting").values_list("pk", flat=True):
        tasks.send(pk)


def sign_up(address):
    fields = {"username": "ada", "email": address, "password1": PASSWORD, "password2": PASSWORD}
    return visit(Person(), "/accounts/signup/").press("Sign up", **fields)


def sign_in(password=PASSWORD):
    return visit(Person(), "/accounts/login/").press("Sign in", login="ada", password=password)


def test_a_refused_address_is_corrected_before_signing_in(inbox, cast):
    assert texts(sign_up("ada@exmaple.org"), "a[href='/accounts/email/']")
    send_mail()
    status = visit(cast.admin, "/status/")
    assert all(fact in status for fact in ("ada@exmaple.org", "550 No such domain"))
    correction = {"account": "ada", "password": PASSWORD, "email": "ada@example.org"}
    assert (
        outcomes(visit(Person(), "/accounts/email/").press("Save", **correction))[-1] == "success"
    )
    assert "Check your email" in sign_in()
    visit(Person(), inbox.link()).press("Confirm")
    assert sign_in().address == "/"
    assert "550 No such domain" not in status.press("Discard them").confirm("Discard")


@pytest.mark.parametrize(("listens", "cause"), [(True, "timed out"), (False, "refused")])
def test_a_server_that_hangs_or_is_down_locks_nobody_out(settings, cast, listens, cause):
    settings.EMAIL_TIMEOUT = 0.05
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", settings.EMAIL_PORT))
        if listens:
            silent.listen()
        assert "ask an organizer to activate" in sign_up("ada@example.org")
        assert Mail.objects.get().attempt == 0  # so the page waited for no mail server
        for _ in range(3):
            send_mail()
    assert Mail.objects.get().state == "failed"
    status = visit(cast.admin, "/status/")
    assert re.search(f"didn't take it .*{cause}.*Check SHROOM_EMAIL_URL", status.text)
    visit(cast.admin, PAGES + "organize/teams/").press("Activate", account="ada")
    assert sign_in().address == "/"
    status.press("Send the failed emails again")
    assert Mail.objects.get().state == "waiting"


def test_a_reset_by_email_ends_the_wait_after_five_wrong_passwords(inbox):
    sign_up("ada@example.org")
    visit(Person(), inbox.link()).press("Confirm")
    for _ in range(5):
        sign_in("wrong")
    assert "too many wrong passwords" in sign_in()
    visit(Person(), "/accounts/forgot/").press("Send the link", email="ada@example.org")
    new = dict.fromkeys(("password1", "password2"), "another mushroom")
    visit(Person(), inbox.link()).press("Set password", **new)
    assert sign_in("another mushroom").address == "/"
