"""A site, driven through the `shroom` command as its admin would."""

import json
import os
import re
import ssl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx

from tests.harness.forking import Forked
from tests.harness.services import Postgres, Redis, eventually

SHROOM = str(Path(sys.executable).with_name("shroom"))
STACKS = ("sqlite", "postgresql")
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Spares each client the loading of certificates, which plain HTTP on loopback never uses."""
_NOT_INHERITED = ("SHROOM_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "PYTHONPATH")


class Site:
    def __init__(self, folder: Path, command: str = SHROOM, **settings: str) -> None:
        self.folder, self.command = folder, command
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
        self.env |= {"SHROOM_DATA_DIR": str(folder / "data"), "XDG_CONFIG_HOME": str(folder)}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process compiles the source anew
        self.env |= {"SHROOM_SCORE_CACHE_MB": "0", **settings}
        self.url = ""
        self.postgres: Postgres | None = None
        self.redis: Redis | None = None
        self._processes: list[subprocess.Popen[bytes] | Forked] = []
        self._log = folder / "site.log"

    @property
    def log(self) -> str:
        return self._log.read_text()

    def run(
        self, *arguments: object, stdin: str = "", **env: str
    ) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [self.command, *map(str, arguments)],
            env=self.env | env,
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def json(self, *arguments: object, **env: str) -> Any:
        """Run a command that must succeed."""
        done = self.run(*arguments, "--json", **env)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def open_benchmark(self, competition: str, *arguments: object) -> None:
        """Import files and open them, with exact scores on the whole split and no quota."""
        opening = ("import", *arguments, "--competition", competition, "--open")
        if self.command == SHROOM:
            self.json(*opening, "--public-share", 1)
            self.lift_limits(competition)
        else:  # an earlier release, where that is the default
            self.json(*opening)

    def launch(self, competition: str) -> None:
        """Launch a competition, and leave the rest of it as it is."""
        self._edit(competition, "launched", "true")

    def lift_limits(self, competition: str) -> None:
        """Remove the daily quota and the rounding of each of the competition's phases."""
        self._edit(competition, "daily_quota|decimals", "false")

    def _edit(self, competition: str, keys: str, value: str) -> None:
        exported = self.run("export", "--competition", competition).stdout
        file = self.folder / "edited.toml"
        file.write_text(re.sub(rf"(?m)^({keys}) = .*", rf"\1 = {value}", exported))
        self.json("apply", file, "--yes")

    def refusals(self, *arguments: object, **env: str) -> list[str]:
        """Run a command that must be refused, and return the codes of its problems."""
        done = self.run(*arguments, "--json", **env)
        assert done.returncode == 1, done.stdout + done.stderr
        return [problem["code"] for problem in json.loads(done.stdout)["problems"]]

    def start(self, *arguments: str, **env: str) -> "subprocess.Popen[bytes]":
        with self._log.open("ab") as log:
            process = subprocess.Popen(
                [self.command, *arguments],
                env=self.env | env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    def serve(self, *arguments: str) -> "subprocess.Popen[bytes]":
        self._log.write_text("")
        process = self.start("serve", "--port", "0", *arguments)

        def address() -> str | None:
            assert process.poll() is None, self.log
            found = re.search(r"Serving at (\S+)/.*Ctrl-C", self.log, re.DOTALL)
            return found[1] if found else None

        self.url = self.env["SHROOM_URL"] = eventually(address, 120)
        return process

    def api(self, token: str = "") -> httpx.Client:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60, verify=TLS)

    def participant(self, competition: str, team: str) -> httpx.Client:
        account = self.json("user", "add", team, "--competition", competition, "--team", team)
        return self.api(account["token"])

    def close(self) -> None:
        for process in self._processes:
            process.terminate()
        for process in self._processes:
            process.wait(60)


@contextmanager
def site_on(stack: str, folder: Path, **settings: str) -> Iterator[Site]:
    """Make a new site on SQLite alone, or on PostgreSQL with Redis."""
    with ExitStack() as cleanup:
        site = Site(folder, **settings)
        if stack == "postgresql":
            site.postgres = Postgres()
            cleanup.callback(site.postgres.close)
            site.redis = Redis()
            cleanup.callback(site.redis.close)
            site.env |= {"DATABASE_URL": site.postgres.new_database(), "REDIS_URL": site.redis.url}
        cleanup.callback(site.close)
        yield site


def upload(client: httpx.Client, competition: str, path: Path, **fields: str) -> httpx.Response:
    files = {"file": (path.name, path.read_bytes())}
    return client.post(f"competitions/{competition}/submissions", files=files, data=fields)


def scored(client: httpx.Client, accepted: httpx.Response, pause: float = 0.25) -> Any:
    """Wait for the scores of an accepted upload. Asking often takes the processor from them."""
    assert accepted.status_code == 201, accepted.text

    def finished() -> Any:
        submission = client.get(f"submissions/{accepted.json()['id']}").json()
        assert submission["status"] != "failed", submission
        return submission if submission["status"] == "scored" else None

    return eventually(finished, pause=pause)
