"""A bundle is made once for all its readers, and never outlives a change."""

import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest

from shroom_platform.common import shared_files
from shroom_platform.common.shared_files import BLOCK_BYTES, SharedFile
from shroom_platform.datasets.models import Split
from shroom_platform.reports.bundles import archive
from tests.examples import datapoints
from tests.platform.helpers import PAGES, Person, configure, load
from tests.platform.reports.bundles.bundling import offer

CONTENT = random.Random(0).randbytes(3 * BLOCK_BYTES + 7)


class Maker:
    calls = 0

    def __call__(self):
        self.calls += 1
        return (CONTENT[start : start + 1000] for start in range(0, len(CONTENT), 1000))


@pytest.fixture(autouse=True)
def _room_on_any_disk(monkeypatch):
    monkeypatch.setattr(shared_files, "LEAST_FREE_BYTES", 0)


def test_readers_in_many_threads_share_one_making(tmp_path):
    file = SharedFile(make := Maker(), tmp_path)
    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(b"".join, [file.read() for _ in range(20)])) == {CONTENT}
    assert (make.calls, file.is_abandoned, list(tmp_path.iterdir())) == (1, False, [])


def test_a_reader_goes_on_alone_when_the_disk_fills_up(tmp_path, monkeypatch):
    file = SharedFile(Maker(), tmp_path)
    first = next(reader := file.read())
    monkeypatch.setattr(shared_files, "LEAST_FREE_BYTES", 10**18)
    assert first + b"".join(reader) == b"".join(file.read()) == CONTENT
    assert file.is_abandoned


def test_an_error_while_making_never_passes_for_the_end(tmp_path):
    file = SharedFile(lambda: (bytes(1 // n) for n in cycle([1, 0])), tmp_path)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            list(file.read())


def test_a_bundle_is_made_again_only_after_a_change(competition, monkeypatch):
    made, files = [], archive._files
    monkeypatch.setattr(archive, "_files", lambda *given: made.append(1) or files(*given))
    visitor = Person()

    def member(name):
        content = b"".join(visitor.get(f"{PAGES}data/v1.zip"))
        return zipfile.ZipFile(io.BytesIO(content)).read(name).decode()

    offer(competition, public=True)
    data = "data/test.model-aware.jsonl"
    assert ('"label"' in member(data), '"label"' in member(data), len(made)) == (False, False, 1)
    Split.objects.update(gold_is_public=True)
    assert '"label"' in member(data)
    load({"test.model-aware.json": datapoints(model="org/corrected")}, replace=True)
    assert "org/corrected" in member(data)
    configure(title="Another title")
    assert "Another title" in member("README.md")
    offer(competition, public=False)
    assert visitor.get(f"{PAGES}data/v1.zip").status_code != 200
