"""Records a release's database, backup, competition files, bundle, answers and public surface."""

import argparse
import shutil
import socket
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from tests.harness.site import SHROOM, Site
from tests.releases.answers import ask
from tests.releases.recorded import DATA, DATABASE_IN_SITE, Release
from tests.releases.rows import TEMPORARY_TABLES
from tests.releases.scenario import Scenario
from tests.releases.surface import read_surface
from tests.releases.visiting import start_site

INPUTS = Path(__file__).with_name("inputs")


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m tests.releases.make", description=__doc__)
    parser.add_argument("version", help="the release's version, which names its folder")
    parser.add_argument("--shroom", default=SHROOM, help="the release's command, if not this one's")
    options = parser.parse_args(arguments)
    target = DATA / options.version
    if not options.version[:1].isdigit():
        parser.error("A version starts with a digit, such as 0.2.0.")
    if target.exists():
        parser.error(f"{options.version} is recorded already, and a release's set never changes.")
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), str(Path(options.shroom).absolute()))
        release = Release(shutil.copytree(INPUTS, site.folder / "release"))
        try:
            _record(site, release)
        finally:
            site.close()
        shutil.copytree(release.folder, target)
    print(f"Recorded {target}")


def _record(site, release):
    scenario = Scenario(site, release.folder)
    release.write("site.json", scenario.play())
    release.write("imported.json.xz", scenario.imported)
    release.write("answers.json.xz", ask(site, scenario.accounts, scenario.paths()))
    exported = site.run("export", "--competition", "binary").stdout
    (release.folder / "exported.toml").write_text(exported, encoding="utf-8")
    site.json("bundle", "--competition", "criteria", "--output", release.bundle)
    site.close()
    _keep_stored_data(site, release)
    # The surface comes last, because reading it changes the site.
    start_site(site, ["scoring"])
    release.write("surface.json", read_surface(site, scenario.accounts))


def _keep_stored_data(site, release):
    site.json("backup", release.backup)
    release.backup.chmod(0o644)
    copy = site.folder / "copy.sqlite3"
    with closing(sqlite3.connect(site.folder / DATABASE_IN_SITE, isolation_level=None)) as database:
        for table in TEMPORARY_TABLES:  # workers are listed by their host's name
            database.execute(f"DELETE FROM {table}")
        database.execute("VACUUM INTO ?", [str(copy)])
    with zipfile.ZipFile(release.backup) as archive:
        stored = b"".join([copy.read_bytes(), *map(archive.read, archive.namelist())])
    for private in (f"@{socket.gethostname()}", str(site.folder), site.command):
        assert private.encode() not in stored, f"The stored data names {private}."
    release.pack_database(copy)


if __name__ == "__main__":
    main()
