"""Sites that cost little to start, for the tests whose subject is not how a site starts."""

import atexit
import functools
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from tests.harness.forking import Forked
from tests.harness.services import Postgres, Redis, eventually, free_port, shared_postgres
from tests.harness.site import Site


class QuickSite(Site):
    """A site whose commands are forked. `start` and `serve` still run the installed program."""

    def run(
        self, *arguments: object, stdin: str = "", **env: str
    ) -> "subprocess.CompletedProcess[str]":
        words = [str(argument) for argument in arguments]
        with tempfile.TemporaryDirectory() as folder:
            given, output, errors = (Path(folder, name) for name in ("in", "out", "err"))
            given.write_text(stdin)
            status = Forked(words, self.env | env, self.folder, [given, output, errors]).wait(600)
            return subprocess.CompletedProcess(
                words, status, output.read_text(), errors.read_text()
            )

    def fork(self, *arguments: str, **env: str) -> Forked:
        """Start a command that runs until the site is closed."""
        streams = [Path("/dev/null"), self._log, self._log]
        process = Forked(arguments, self.env | env, self.folder, streams)
        self._processes.append(process)
        return process

    def open(self, queues: Sequence[str] = ("scoring",)) -> None:
        """Start the web server and, if there are queues, their workers and the sweeper."""
        port = free_port()
        self.url = self.env["SHROOM_URL"] = f"http://127.0.0.1:{port}"
        self._log.touch()
        web = self.fork("web", "--port", str(port))
        for queue in queues:
            self.fork("worker", "--queue", queue)
        if queues:
            self.fork("sweeper")

        def answers() -> bool:
            assert web.poll() is None, self.log
            try:
                return client.get(f"{self.url}/healthz").is_success
            except httpx.TransportError:
                return False

        with self.api() as client:
            eventually(answers, 120, pause=0.1)


@contextmanager
def quick_site_on(
    stack: str, folder: Path, *, migrated: bool = True, own_postgres: bool = False, **settings: str
) -> Iterator[QuickSite]:
    """Make a site on SQLite alone, or on PostgreSQL with Redis.

    Its database is a copy of a migrated one, unless `migrated` is false. Sites share a PostgreSQL
    server, so a test that stops the server asks for its `own_postgres`.
    """
    with ExitStack() as cleanup:
        site = QuickSite(folder, **settings)
        if stack == "postgresql":
            site.redis = Redis()
            cleanup.callback(site.redis.close)
            if own_postgres:
                site.postgres = Postgres()
                cleanup.callback(site.postgres.close)
            else:
                site.postgres = shared_postgres()
            template = _postgres_template(site.postgres) if migrated else "template1"
            site.env["DATABASE_URL"] = site.postgres.new_database(template)
            site.env["REDIS_URL"] = site.redis.url
        elif migrated:
            ignored = shutil.ignore_patterns("secret-key")
            shutil.copytree(_sqlite_template(), folder / "data", ignore=ignored)
        cleanup.callback(site.close)
        yield site


@functools.cache
def _postgres_template(server: Postgres) -> str:
    """Return the name of a migrated database on the server."""
    url = server.new_database()
    _migrate(DATABASE_URL=url)
    return url.rpartition("/")[2]


@functools.cache
def _sqlite_template() -> Path:
    """Return a data folder that holds a migrated database."""
    return _migrate().folder / "data"


def _migrate(**settings: str) -> QuickSite:
    folder = Path(tempfile.mkdtemp(prefix="shroom-template-"))
    atexit.register(shutil.rmtree, folder)
    site = QuickSite(folder, **settings)
    done = site.run("migrate")
    assert done.returncode == 0, done.stderr
    return site
