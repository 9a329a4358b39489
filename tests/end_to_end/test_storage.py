"""A site whose storage fills up or is read-only, and backups of large values."""

import hashlib
import os
import resource
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import httpx
import psutil
import pytest

from tests.end_to_end.conftest import load_example, site_or_skip
from tests.examples import encoded, variant
from tests.harness.services import eventually

SIZES = (0, 512 * 1024, 512 * 1024 + 1, 17 * 1024 * 1024 + 3)
ADD_FILES = f"""
import random
for size in {SIZES}:
    content = random.Random(size).randbytes(size)
    Competition.objects.get().attachments.create(name=size, packed=content)
"""
PRINT_FILES = """
import hashlib
print([(len(a.packed), hashlib.sha256(a.packed).hexdigest()) for a in Attachment.objects.all()])
"""


def send(client, content):
    return client.post("competitions/task/submissions", files={"file": ("run.json", content)})


def limit_file_size(site, size):
    """Make the web processes' writes fail beyond this size, as they do on a full disk."""
    [supervisor] = [psutil.Process(each.pid) for each in site._processes]
    for process in supervisor.children():
        process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux can limit another process.")
def test_full_storage_is_named_and_the_site_recovers_when_there_is_room(site):
    load_example(site)
    site.open(queues=[])
    client = site.participant("task", "owls")
    small = encoded(variant(1))
    assert send(client, encoded(variant(0))).status_code == 201
    limit_file_size(site, 1000)
    for reply in (send(client, small), send(client, small + b" " * 4_000_000)):
        [problem] = reply.json()["problems"]
        assert (reply.status_code, problem["code"]) == (503, "storage")
    # Each web process remembers a success for a second, so the next reply may be another's.
    health = eventually(lambda: (reply := httpx.get(f"{site.url}/healthz")).is_error and reply)
    assert (health.status_code, health.json()["problems"][0]["code"]) == (503, "storage")
    limit_file_size(site, resource.RLIM_INFINITY)
    eventually(lambda: httpx.get(f"{site.url}/healthz").is_success)
    assert send(client, small).json()["id"] == 2


def test_a_read_only_postgresql_is_named(tmp_path):
    with site_or_skip("postgresql", tmp_path) as site:
        load_example(site)
        site.json("user", "add", "bo")
        site.env["PGOPTIONS"] = "-c default_transaction_read_only=on"
        assert "read-only" in site.run("serve", "--port", 0).stderr
        assert site.refusals("user", "add", "ada") == ["storage"]
        assert site.json("backup", "site.zip")["accounts"] == 1


def without_overriding(site, *arguments):
    """Run a command that must heed file permissions, even if the tests run as root."""
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*prefix, site.command, *map(str, arguments)]
    return subprocess.run(command, env=site.env, cwd=site.folder, capture_output=True, text=True)


@pytest.mark.parametrize("has_log", [False, True])
def test_a_read_only_folder_can_be_backed_up_but_not_served(site, has_log):
    load_example(site)
    data, frozen = site.folder / "data", site.folder / "frozen"
    with closing(sqlite3.connect(data / "shroom.sqlite3", isolation_level=None)) as database:
        database.execute("UPDATE competitions_competition SET title = 'The last write'")
        if not has_log:
            database.close()
        shutil.copytree(data, frozen, ignore=shutil.ignore_patterns("*-shm"))
    assert (frozen / "shroom.sqlite3-wal").exists() == has_log
    for path in (*frozen.iterdir(), frozen):
        path.chmod(0o500)
    site.env["SHROOM_DATA_DIR"] = str(frozen)

    done = without_overriding(site, "backup", "site.zip")
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(site.folder / "site.zip") as archive:
        assert b"The last write" in archive.read("tables/competitions_competition.jsonl")
    command = ["serve", "--port", 0]
    if has_log:
        command = ["import", "test.model-aware.json", "--competition", "other"]
    refused = without_overriding(site, *command)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1), refused.stderr
    assert "read-only" in refused.stderr


def test_large_values_go_to_postgresql_and_back_unchanged(site, tmp_path_factory):
    load_example(site)
    site.run("shell", "-c", ADD_FILES).check_returncode()
    before = site.run("shell", "-v0", "-c", PRINT_FILES).stdout
    assert hashlib.sha256(b"").hexdigest() in before
    site.json("backup", "site.zip")
    source = site
    for stack in ("postgresql", "sqlite"):
        with site_or_skip(stack, tmp_path_factory.mktemp(stack), migrated=False) as target:
            target.json("restore", source.folder / "site.zip")
            assert target.run("shell", "-v0", "-c", PRINT_FILES).stdout == before
            target.json("backup", "site.zip")
        source = target
    with zipfile.ZipFile(source.folder / "site.zip") as archive:
        large = [each.file_size for each in archive.infolist() if "values/" in each.filename]
    assert large == list(SIZES[2:])
