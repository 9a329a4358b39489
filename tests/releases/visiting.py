"""Starting a site's processes, and signing in to it."""

import re

import httpx

from tests.harness.services import eventually, free_port

_CSRF_TOKEN = "t" * 32


def start_site(site, queues):
    """Start one web process and a worker for each queue, which costs less than `shroom serve`."""
    port = free_port()
    site.url = site.env["SHROOM_URL"] = f"http://127.0.0.1:{port}"
    web = site.start("web", "--port", str(port), "--processes", "1")
    for queue in queues:
        site.start("worker", "--queue", queue, "--processes", "1")

    def is_up():
        assert web.poll() is None, site.log
        try:
            return httpx.get(f"{site.url}/healthz", timeout=60).is_success
        except httpx.TransportError:
            return False

    eventually(is_up, 120, pause=0.2)


def visitor(site, session=None):
    """Return a client for the site's pages that can send their forms."""
    cookies = {"csrftoken": _CSRF_TOKEN}
    if session:
        cookies["sessionid"] = session
    headers = {"X-CSRFToken": _CSRF_TOKEN}
    return httpx.Client(base_url=site.url, cookies=cookies, headers=headers, timeout=120)


def signed_in(site, account):
    """Return a client for pages and the API, given an account as `shroom user add` prints it."""
    with visitor(site) as client:
        fields = {"login": account["name"], "password": account["password"]}
        session = send_form(client, "/accounts/login/", **fields).cookies["sessionid"]
    client = visitor(site, session)
    client.headers["Authorization"] = f"Bearer {account['token']}"
    return client


def send_form(client, path, **fields):
    """Send a page's form, confirm its plan if it has one, and check that the site accepted it."""
    response = client.post(path, data=fields)
    if asked := re.search(r'name="confirmed"\s+value="(\w+)"', response.text):
        response = client.post(path, data=fields | {"confirmed": asked[1]})
    assert response.status_code == 302, f"{path}: {response.status_code}\n{response.text}"
    return response
