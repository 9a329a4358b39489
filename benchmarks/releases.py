"""Running a benchmark on an earlier release too, through what every release has in common."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.harness.site import SHROOM, STACKS, Site, site_on

_ADD_PARTICIPANTS = """
from django.conf import settings
from shroom_platform.cli import app
settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
for number in range({teams}):
    name = f"team-{{number}}"
    options = ["--competition", "bench", "--team", name, "--json"]
    app(["user", "add", name, *options], standalone_mode=False)
    print(end="\\0")
"""
_PRINT_SCORES = """
import json
scores = Score.objects.values("entry__submission", "metrics", "attempt", "queued_at", "finished_at")
print(json.dumps(list(scores), default=lambda time: time.timestamp()))
"""


def options(description: str | None, *, against: bool = False) -> argparse.ArgumentParser:
    """Return a parser with the option that picks stacks, and perhaps that of another release."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--stacks", nargs="+", choices=STACKS, default=STACKS)
    if against:
        parser.add_argument("--against", metavar="SHROOM", help="another release's `shroom`")
    return parser


@contextmanager
def new_site(stack: str, command: str = SHROOM, **settings: str) -> Iterator[Site]:
    """Yield a site in a temporary folder, which is run by this `shroom` command."""
    with tempfile.TemporaryDirectory() as folder, site_on(stack, Path(folder), **settings) as site:
        site.command = command
        yield site


def in_shell(site: Site, script: str) -> str:
    """Run a script in the site's `shroom shell`, and return what it prints."""
    done = site.run("shell", "-v0", "-c", script)
    assert done.returncode == 0, done.stderr
    return done.stdout


def add_participants(site: Site, teams: int) -> list[str]:
    """Add teams of one member each to the competition `bench`, and return their tokens."""
    printed = in_shell(site, _ADD_PARTICIPANTS.format(teams=teams))
    return [json.loads(account)["token"] for account in printed.split("\0")[:-1]]


def scores_of(site: Site) -> list[dict[str, Any]]:
    """Return every score with its attempt, and its times in seconds since the epoch."""
    return list(json.loads(in_shell(site, _PRINT_SCORES)))
