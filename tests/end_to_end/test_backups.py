import json
import re
import sqlite3
import zipfile

import httpx
import pytest

from tests.end_to_end.conftest import load_example, site_or_skip
from tests.end_to_end.test_faults import Stream
from tests.harness.quick import QuickSite
from tests.harness.services import eventually

PUBLISH = """
from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Phase
from shroom_platform.organizing.phases import close_phase
from shroom_platform.organizing.results import publish
phase = Phase.objects.get(competition__slug="demo", slug="test")
close_phase(phase, None)
publish(phase, User.objects.first())
"""


def folder(tmp_path, name):
    (tmp_path / name).mkdir()
    return tmp_path / name


def sign_in(site, name, password):
    client = httpx.Client(base_url=site.url, timeout=60)
    client.get("/accounts/login/")
    fields = {
        "login": name,
        "password": password,
        "csrfmiddlewaretoken": client.cookies["csrftoken"],
    }
    assert client.post("/accounts/login/", data=fields).status_code == 302
    return client


def all_that_is_seen(site, admin):
    """The demos' boards, data and files, through the admin's token and password."""
    api, pages = site.api(admin["token"]), sign_in(site, "root", admin["password"])
    seen = {}
    for slug in ("demo", "demo-words", "demo-spans"):
        for board in api.get(f"competitions/{slug}").json()["boards"]:
            for route in ("leaderboards/{phase}/{track}", "data/{split}/{track}"):
                url = f"competitions/{slug}/{route.format(**board)}"
                seen[url] = api.get(url).raise_for_status().json()
    for pk in range(1, 20):
        seen[pk] = pages.get(f"/submissions/{pk}/file").raise_for_status().content
    return seen


def tables(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith("tables/")]
        return {name: list(map(json.loads, archive.read(name).splitlines())) for name in names}


def is_idle(site):
    checks = json.loads(site.run("doctor", "--json").stdout)["checks"]
    return any(check["found"].startswith("0 waiting, 0 running") for check in checks)


def test_a_running_site_moves_to_postgresql_and_back(tmp_path):
    first, second, third = (tmp_path / f"{number}.zip" for number in (1, 2, 3))
    with site_or_skip("sqlite", folder(tmp_path, "old"), SHROOM_UPLOADS_PER_MINUTE="9999") as old:
        load_example(old)
        admin = old.json("user", "add", "root", "--admin")
        old.serve("--demo", "--no-gpu-worker")
        runs = "exit(Run.objects.exclude(state='done').count())"
        eventually(lambda: old.run("shell", "-c", runs).returncode == 0, 120, pause=2)
        eventually(lambda: is_idle(old), 120, pause=1)
        old.run("shell", "-c", PUBLISH).check_returncode()
        before = all_that_is_seen(old, admin)
        stream = Stream(old)
        stream.go_on()
        acknowledged = list(stream.acknowledged)
        old.json("backup", first)
        stream.end()
        assert stream.others == []

    with site_or_skip(
        "postgresql", folder(tmp_path, "new"), SHROOM_UPLOADS_PER_MINUTE="9999"
    ) as new:
        new.json("restore", first)
        new.json("backup", second)
        assert tables(second) == tables(first)
        new.open()
        assert all_that_is_seen(new, admin) == before
        stream.client.base_url = new.api().base_url
        stream.site, stream.acknowledged = new, [*acknowledged, stream.send(7)]
        stream.settle()
        new.json("backup", third)
        assert "isn't empty" in new.run("restore", first).stderr

    with site_or_skip("sqlite", folder(tmp_path, "back"), migrated=False) as back:
        back.json("restore", third)
        back.open(queues=[])
        assert all_that_is_seen(back, admin) == before


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    with site_or_skip("sqlite", tmp_path_factory.mktemp("source")) as site:
        load_example(site)
        site.json("backup", "site.zip")
    return site.folder / "site.zip"


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


def test_a_damaged_backup_is_refused_and_no_database_is_made(tmp_path, backup):
    site = QuickSite(tmp_path)
    whole = backup.read_bytes()
    for damaged in (flipped(whole, 10), flipped(whole, len(whole) // 2), whole[:-1], b""):
        (site.folder / "bad.zip").write_bytes(damaged)
        done = site.run("restore", "bad.zip")
        assert (done.returncode, bool(re.search("checksum.*damaged", done.stderr))) == (1, True)
    assert list((site.folder / "data").glob("*.sqlite3")) == []


def test_a_target_that_is_not_empty_is_left_as_it_was(site, backup):
    site.json("user", "add", "ada")
    site.json("backup", "before.zip")
    assert "isn't empty" in site.run("restore", backup).stderr
    assert "replaces nothing" in site.run("backup", "before.zip").stderr
    site.json("backup", "after.zip")
    assert tables(site.folder / "after.zip") == tables(site.folder / "before.zip")
    assert (site.folder / "after.zip").stat().st_mode & 0o777 == 0o600


def test_a_backup_of_an_earlier_schema_is_migrated_as_it_is_restored(tmp_path):
    site = QuickSite(tmp_path)
    site.run("migrate", "accounts", "0001").check_returncode()
    with sqlite3.connect(site.folder / "data/shroom.sqlite3") as database:
        columns = database.execute("SELECT name FROM pragma_table_info('accounts_user')")
        dates = dict.fromkeys(("date_joined", "last_login"), "2024-01-01 00:00:00")
        row = [(dates | {"username": "ada"}).get(name, 1) for (name,) in columns]
        database.execute(f"INSERT INTO accounts_user VALUES ({','.join('?' * len(row))})", row)
    site.json("backup", "early.zip")
    with site_or_skip("postgresql", folder(tmp_path, "later"), migrated=False) as later:
        later.json("restore", site.folder / "early.zip")
        assert later.refusals("user", "add", "ada") == ["name-taken"]
        load_example(later)
