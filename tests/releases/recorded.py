"""The files that are kept for each release."""

import json
import lzma
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).with_name("data")
DATABASE_IN_SITE = Path("data", "shroom.sqlite3")


@dataclass(frozen=True)
class Release:
    """The folder of one release's recorded set."""

    folder: Path

    @property
    def version(self):
        return self.folder.name

    @property
    def backup(self):
        return self.folder / "backup.zip"

    @property
    def bundle(self):
        return self.folder / "bundle.zip"

    @property
    def competition_file(self):
        return self.folder / "competition.toml"

    def read(self, name):
        """Return the content of a JSON file, which is compressed if its name ends in .xz."""
        with _open(self.folder / name, "rt") as file:
            return json.load(file)

    def write(self, name, content):
        with _open(self.folder / name, "wt") as file:
            print(json.dumps(content, indent=1), file=file)

    def pack_database(self, source):
        (self.folder / "database.sqlite3.xz").write_bytes(lzma.compress(source.read_bytes()))

    def unpack_database(self, target):
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(lzma.decompress((self.folder / "database.sqlite3.xz").read_bytes()))


def _open(path, mode):
    if path.suffix == ".xz":
        return lzma.open(path, mode, encoding="utf-8")
    return path.open(mode, encoding="utf-8")


def recorded_releases():
    return [Release(folder) for folder in sorted(DATA.glob("[0-9]*"))]
