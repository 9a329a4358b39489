"""Throwaway PostgreSQL and Redis servers."""

import atexit
import functools
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import psycopg
import redis

T = TypeVar("T")
NOT_INSTALLED = "is not installed"


class Missing(Exception):
    """This machine lacks a program that a test needs."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def eventually(check: Callable[[], T | None], seconds: float = 60, pause: float = 0.05) -> T:
    """Call `check` until it gives a true value, and return that value."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{check} was still false after {seconds} s")
        time.sleep(pause)
    return value


def program(name: str, *folders: Path) -> str:
    """Return the path of a program that is on PATH or in one of the folders."""
    path = os.pathsep.join([os.environ["PATH"], *map(str, folders)])
    if found := shutil.which(name, path=path):
        return found
    raise Missing(f"{name} {NOT_INSTALLED}")


def postgres_program(name: str) -> str:
    """Return the path of one of PostgreSQL's programs, which Debian keeps off PATH."""
    return program(name, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))


class Postgres:
    def __init__(self, *options: str) -> None:
        self._options = " ".join(options)
        self._initdb, self._pg_ctl = postgres_program("initdb"), postgres_program("pg_ctl")
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="shroom-postgres-"))
        self.sockets = self._folder
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(self._initdb, "--username=shroom", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()

    def _run(self, *command: str) -> None:
        data = {"PGDATA": str(self._folder / "data"), "LC_ALL": "C"}
        subprocess.run(
            command,
            env=data,
            cwd=self._folder,
            user=self._user,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def start(self) -> None:
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} {self._options}"
        self._run(self._pg_ctl, "start", "--wait", "--log=log", f"--options={options}")

    def stop(self) -> None:
        self._run(self._pg_ctl, "stop", "--wait", "--mode=fast")

    def new_database(self, template: str = "template1") -> str:
        """Copy the template, and return the URL of the copy."""
        name, address = f"d{uuid.uuid4().hex}", f"postgresql://shroom@127.0.0.1:{self.port}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}".encode())
        return f"{address}/{name}"

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self._folder)


@functools.cache
def shared_postgres() -> Postgres:
    """Return a server that runs until this process ends. It doesn't wait for the disk."""
    server = Postgres("-c", "fsync=off")
    atexit.register(server.close)
    return server


class Redis:
    def __init__(self, *options: str) -> None:
        self._program, self._options = program("redis-server"), options
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self) -> None:
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", "", *self._options]
        self.process = subprocess.Popen([self._program, *options], stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self) -> Any:
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
