"""Signing in through a provider, in a browser, which obeys the site's content policy."""

import hashlib
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import httpx
import lxml.html
import pytest

from tests.end_to_end.conftest import site_or_skip
from tests.harness.identity import CLIENT_ID, SECRET, identity_provider
from tests.harness.services import eventually, free_port


@pytest.fixture(scope="module")
def provider():
    with identity_provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def site(provider, tmp_path_factory):
    settings = {"SHROOM_OIDC_URL": provider.url, "SHROOM_OIDC_NAME": "Campus"}
    for name in ("OIDC", "GITHUB", "ORCID"):
        settings |= {f"SHROOM_{name}_ID": CLIENT_ID, f"SHROOM_{name}_SECRET": SECRET}
    with site_or_skip("sqlite", tmp_path_factory.mktemp("providers"), **settings) as site:
        site.url = f"http://127.0.0.1:{free_port()}"
        # A forked site would lack the providers' apps, which the settings install.
        site.start("web", "--port", site.url.rpartition(":")[2], "--processes", "1")

        def answers():
            with suppress(httpx.TransportError):
                return site.api().get(f"{site.url}/healthz").is_success

        eventually(answers, 120, pause=0.2)
        yield site


def continue_with_campus(page, site, ending):
    page.context.clear_cookies()
    page.goto(f"{site.url}/accounts/login/?next=/help/")
    page.get_by_role("button", name="Campus").click()
    page.wait_for_url(f"{site.url}{ending}")


def signed_in_as(page):
    return page.locator('.masthead a[href="/accounts/"]').all_inner_texts()


def test_someone_new_signs_up_and_then_in(page, site, provider):
    provider.claims = {"sub": "1", "preferred_username": "ada", "email": "ada@example.org"}
    continue_with_campus(page, site, "/accounts/providers/signup/")
    key = hashlib.sha256(provider.url.encode()).hexdigest()[:12]
    assert provider.asked["redirect_uri"] == f"{site.url}/accounts/oidc/{key}/login/callback/"
    page.locator("main form button").click()
    page.wait_for_url(f"{site.url}/help/")
    continue_with_campus(page, site, "/help/")
    assert signed_in_as(page) == ["ada"]


@pytest.mark.parametrize("is_verified", [False, True])
def test_an_address_opens_no_account_until_its_owner_links_it(page, site, provider, is_verified):
    name, email = f"grace-{is_verified}", f"grace-{is_verified}@example.org".lower()
    password = site.json("user", "add", name, "--email", email)["password"]
    provider.claims = {"sub": name, "email": email, "email_verified": is_verified}
    continue_with_campus(page, site, "/accounts/providers/signup/")
    page.fill("[name=username]", "newcomer")
    page.locator("main form button").click()
    page.locator("[name=email][aria-invalid=true]").wait_for()
    assert signed_in_as(page) == []

    page.goto(f"{site.url}/accounts/login/?next=/accounts/providers/")
    page.fill("[name=login]", name)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    page.wait_for_url(f"{site.url}/accounts/providers/")
    page.get_by_role("button", name="Campus").click()
    page.locator("button[name=account]").wait_for()
    continue_with_campus(page, site, "/help/")
    assert signed_in_as(page) == [name]


@pytest.mark.parametrize(("name", "host"), [("github", "github.com"), ("orcid", "orcid.org")])
def test_the_other_buttons_lead_to_their_providers(site, name, host):
    """The address is only read, and never visited."""
    token = "a" * 32
    sent = {"data": {"csrfmiddlewaretoken": token}, "headers": {"Cookie": f"csrftoken={token}"}}
    answer = site.api().post(f"{site.url}/accounts/{name}/login/", **sent)
    target = urlsplit(lxml.html.fromstring(answer.text).get_element_by_id("onwards").get("href"))
    back = f"{site.url}/accounts/{name}/login/callback/"
    assert (target.hostname, parse_qs(target.query)["redirect_uri"]) == (host, [back])
