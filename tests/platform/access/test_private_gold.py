"""Before publishing, nothing that a participant can get depends on the gold that decides."""

import io
import re
import zipfile

import pytest
from django.core import mail
from django.db import transaction
from django.utils import timezone

from shroom_platform.baselines.results import upload_baseline
from shroom_platform.boards.uncertainty import _cached_rank_uncertainties
from shroom_platform.common.compression import NamedFile
from shroom_platform.submissions.uploads import IncomingUpload
from shroom_platform.teams.membership import ensure_team, join_team
from tests.examples import encoded
from tests.platform.helpers import PAGES, Person, apply_settings, load_with_defaults, run_jobs
from tests.platform.portions import IDS, TRACKS, files, public_ids, run, seed_draws
from tests.platform.web.routes import ORGANIZERS, ROUTES
from tests.platform.web.test_every_route import ALL

OPEN = {"slug": "test", "opens": "2020-01-01 UTC"}
RULES = {
    "public": [OPEN],
    "own": [OPEN | {"results": "own"}],
    "blind": [OPEN | {"slug": "final", "split": "test"}],
}
ASKING = ["", "?part=private&live", "?part=whole&metric=spearman&csv=difference"]
BY_CHANCE = re.compile(rb'(csrfmiddlewaretoken" value=|X-CSRFToken": |data-now=)"[^"]+"')
"""Matches a form's random token, and the time at which a page was made."""


def content_of(response):
    content = b"".join(response)
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    headers = {k: v for k, v in response.headers.items() if k not in ("Expires", "Set-Cookie")}
    return response.status_code, headers, BY_CHANCE.sub(b"", content)


def addresses(phase, keys):
    """Yield an address of each participants' route, with the queries that may bring scores."""
    values = {"slug": "task", "phase": phase, "split": "test", "track": TRACKS[0], "bundle": "v1"}
    for name, pattern in ALL.items():
        route = ROUTES[name]
        is_closed = route.roles and route.roles <= ORGANIZERS | {"stranger", "annotator"}
        if route.method != "get" or is_closed or name in ("healthz", "api:openapi-json"):
            continue
        values |= dict.fromkeys(("pk", "id"), keys.get(route.key, 1))
        for extension in ("csv", "json", "md", "tex") if "extension" in pattern else [""]:
            parts = values | {"extension": extension}
            url = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda m, p=parts: str(p.get(m[1], 1)), pattern)
            has_scores = re.search("leaderboards|submissions/|baselines/", url)
            yield from (url + query for query in (ASKING if has_scores else [""]))


@pytest.fixture
def people(clock):
    clock("2030-01-01T12:00:00+00:00")
    competition = apply_settings(title="Task").competition
    found = {name: Person(name) for name in ("owner", "rival")}
    for name, person in found.items():
        join_team(person.user, ensure_team(competition, name))
    return found | {"admin": Person("admin", admin=True), "visitor": Person()}


@transaction.atomic
def campaign(people, results, flipped, monkeypatch):
    """Run a campaign with these labels flipped, and return all that each person can get of it."""
    seed_draws(monkeypatch)
    _cached_rank_uncertainties.cache_clear()
    mail.outbox.clear()
    competition = load_with_defaults(files(flipped), open=True)
    bundles = [{"slug": "v1", "splits": ["test"], "licence": "cc0-1.0", "public": True}]
    apply_settings(phases=RULES[results], bundles=bundles)
    got = {}
    for seed, name in enumerate(["rival", "owner", "owner", "owner"]):
        accepted = people[name].upload(run(seed), track=TRACKS[0])
        assert accepted.status_code == 201
        got["upload", seed] = content_of(accepted)
        run_jobs()
    incoming = IncomingUpload(
        NamedFile(f"{TRACKS[0]}.json", encoded(run(9))), timezone.now(), system="Base"
    )
    keys = {
        "submission": accepted.json()["id"],
        "baseline": upload_baseline(competition, people["admin"].user, incoming).pk,
    }
    load_with_defaults(files(flipped, votes=3))  # a correction of every label's votes
    run_jobs()
    for url in addresses(RULES[results][0]["slug"], keys):
        got["owner", url] = content_of(people["owner"].get(url))
        if "leaderboards" in url and "?" not in url:
            got["visitor", url] = content_of(people["visitor"].get(url))
    got["archive"] = content_of(people["admin"].get(PAGES + "organize/archive.zip"))
    got["mail"] = [(each.subject, each.body) for each in mail.outbox]
    secret = people["admin"].json(f"/api/v1/submissions/{keys['submission']}")["entries"][0]
    shown = public_ids() if results != "blind" else set()
    transaction.set_rollback(True)
    return got, secret["parts"], shown


@pytest.mark.slow
@pytest.mark.parametrize("results", RULES)
def test_changing_only_the_deciding_gold_changes_no_byte(people, results, monkeypatch):
    before, scores, shown = campaign(people, results, set(), monkeypatch)
    after, other_scores, _ = campaign(people, results, set(IDS[::2]) - shown, monkeypatch)
    assert [key for key in before if before[key] != after[key]] == []
    deciding = "whole" if results == "blind" else "private"
    assert scores[deciding]["metrics"] != other_scores[deciding]["metrics"]
    answered = " ".join(str(key) for key, got in before.items() if got and got[0] == 200)
    for part in (
        "kit",
        "v1.zip",
        "archive",
        "compare/",
        "pairs/",
        "/api/v1/submissions/",
        "/data/",
    ):
        assert part in answered
    if results == "public":
        control, _, _ = campaign(people, results, {min(shown)}, monkeypatch)
        assert sum(before[key] != control[key] for key in before) > 20
