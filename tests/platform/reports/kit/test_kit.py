import io
import json
import subprocess
import sys
import zipfile

import nbformat
import pytest

from shroom_fixtures import DEMOS
from shroom_scoring import validate
from tests.examples import datapoints
from tests.platform.elements import texts
from tests.platform.helpers import API, PAGES, Person, configure, load, text


def kit(person, url=f"{API}kit"):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(person.get(url))))
    return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("demo", DEMOS, ids=lambda demo: demo.slug)
def test_the_sample_is_accepted_and_the_script_scores_offline(demo, tmp_path):
    load(demo.splits(), open=True)
    person = Person("ada")
    person.post(f"{PAGES}team/", {"name": "Owls"})
    for name, content in kit(person).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    validate(tmp_path / "sample-submission", tmp_path / "data", task=tmp_path / "task.toml")
    for sample in (tmp_path / "sample-submission").iterdir():
        assert person.scored(sample.read_bytes(), sample.name)["status"] == "scored"
    nbformat.validate(json.loads((tmp_path / "starter.ipynb").read_text()))
    done = subprocess.run(
        [sys.executable, "starter.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stderr, "': 0." in done.stdout) == ("", True)


def test_even_an_organizers_kit_holds_only_what_participants_get(cast, organizer):
    load({"test.model-agnostic.json": datapoints(range(800, 806), model="org/maker")}, open=True)
    load({"spare.model-aware.json": datapoints(range(900, 906))})
    files = kit(cast.owner)
    assert kit(organizer) == files == kit(cast.owner, f"{PAGES}kit.zip")
    assert not any("spare" in name for name in files)
    assert b"labels" in files["data/val.model-aware.json"]
    assert b"labels" not in files["data/test.model-aware.json"]
    assert b"org/maker" not in files["data/test.model-agnostic.json"]


def test_pages_that_name_a_command_show_a_line_that_fetches_the_kits_wheel(cast):
    [(name, content)] = [each for each in kit(cast.owner).items() if each[0].endswith(".whl")]
    for page in ("/help/", "/accounts/", f"{PAGES}submit/", f"{PAGES}data/"):
        [line] = texts(cast.owner.get(page), ".install")
        assert line.endswith(f"pip install http://testserver/client/{name}")
    assert Person().get(f"/client/{name}").content == content
    assert name in text(Person().get("/client/an-earlier-one.whl"))


def test_it_is_offered_only_to_those_who_may_download(cast):
    configure(terms="Be kind.")
    for page in (PAGES, f"{PAGES}submit/"):
        assert "kit.zip" in text(cast.owner.get(page))
        assert "kit.zip" not in text(cast.outsider.get(page))
    assert cast.outsider.get(f"{API}kit").status_code == 404


def test_with_no_open_phase_it_says_so_and_uploads_nothing(cast):
    configure(title='"""\nimport os #', phases=[])
    files = kit(cast.owner)
    assert b"No phase is open" in files["README.md"]
    assert b".submit(" not in files["starter.py"]
    assert b"import os" not in files["starter.py"]
