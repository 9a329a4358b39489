"""People who use a running site's annotation pages over HTTP, as their browsers would."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any

import httpx
import tomli_w

from tests.harness.services import eventually
from tests.harness.site import TLS, Site

SESSIONS = """
import json
from django.test import Client
from shroom_platform.accounts.users import add_user

def session(name):
    client = Client()
    client.force_login(add_user(name, admin=name == "organizer"))
    return client.cookies["sessionid"].value

print(json.dumps([session(name) for name in {names!r}]))
"""


def sessions(site: Site, names: Sequence[str]) -> list[str]:
    """Make accounts, and return a session of each. The one named organizer is an admin."""
    done = site.run("shell", "--verbosity", "0", "--command", SESSIONS.format(names=list(names)))
    assert done.returncode == 0, done.stderr
    return list(json.loads(done.stdout))


def load_pool(site, name, rows, slug="task", task=None):
    (site.folder / name).write_text(json.dumps(rows))
    options = ["--competition", slug, "--split", "pool"]
    if task:
        (site.folder / "task.toml").write_text(tomli_w.dumps(task))
        options += ["--task", site.folder / "task.toml"]
    site.json("import", site.folder / name, *options)
    site.launch(slug)


class Visitor(httpx.Client):
    def __init__(self, site: Site, session: str, slug: str = "task") -> None:
        token = "t" * 32
        super().__init__(
            base_url=f"{site.url}/competitions/{slug}/",
            cookies={"sessionid": session, "csrftoken": token},
            headers={"X-CSRFToken": token},
            timeout=600,
            verify=TLS,
        )

    def join(self, invitation: str) -> None:
        assert self.post(invitation).status_code == 302

    def annotate(self, fields: dict[str, str] | None = None) -> str:
        """Send a form, or only look. Returns the next item's part of the page."""
        method = "POST" if fields else "GET"
        response = self.request(method, "annotate/", data=fields, headers={"HX-Request": "true"})
        assert response.status_code in (200, 422), response.status_code
        return response.text


class Organizer(Visitor):
    def select(self, size: int) -> None:
        """Select items from all pools, with no filter, and wait until that is done."""
        url = "organize/annotation/select/"
        pools = re.findall(r'name="pools" value="(\d+)"', self.get(url).text)
        assert self.post(url, data={"pools": pools, "size": size, "seed": 1}).status_code == 302
        eventually(lambda: "badge done" in self.get(url).text, 300)

    def invitation(self) -> str:
        page = self.get("organize/annotation/annotators/").text
        return str(re.findall(r"annotate/join/[\w-]+/", page)[0])

    def table(self, name: str) -> list[dict[str, str]]:
        content = self.get(f"organize/annotation/{name}.csv").content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(content)))

    def import_votes(self, rows: Sequence[dict[str, Any]]) -> None:
        files = {"file": ("votes.json", json.dumps(rows))}
        self.post("organize/annotation/votes/", files=files).raise_for_status()
