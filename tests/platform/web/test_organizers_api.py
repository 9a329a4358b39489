"""What the organizers' routes take from a caller, beyond what the commands send."""

import json

import tomli_w

from shroom_scoring.client.organizers import _with_metrics_code
from tests.examples import datapoints, zipped
from tests.metric_examples import CODE, TASK
from tests.pictures import picture
from tests.platform.helpers import API, Person, configure, file, set_rules


def codes(response):
    return [problem["code"] for problem in response.json()["problems"]]


def test_a_file_reaches_neither_another_competition_nor_the_servers_disk(organizer, tmp_path):
    def apply(text):
        return organizer.post(f"{API}organize/apply", {"file": file(text.encode(), "a.toml")})

    configure("other", title="Other")
    assert codes(apply('slug = "other"')) == ["bad-setting"]
    (tmp_path / "own.txt").write_text("The server's own file")
    attaching = f'slug = "task"\nfiles = [{{ name = "a", path = "{tmp_path}/own.txt" }}]'
    assert "unreadable" in codes(apply(attaching))


def test_a_digest_confirms_only_the_plan_that_was_shown(competition, organizer):
    def publish(**body):
        url = f"{API}organize/publish/test"
        return organizer.post(url, json.dumps(body), content_type="application/json")

    set_rules(closes="2021-01-01 UTC")
    digest = publish().json()["plan"]["digest"]
    assert codes(publish(digest=digest, release_gold=True)) == ["changed"]
    assert publish(digest=digest).status_code == 200
    assert competition.events.first().who == "organizer"


def test_images_come_with_their_split(competition, organizer):
    task = competition.task.as_dict()
    task["fields"]["image"] = "photo"
    configure(task=task | {"optional": [*task["optional"], "photo"]})
    parts = {
        "file": file(datapoints(range(900, 906), photo="a.png"), "spare.model-aware.json"),
        "images": file(zipped({"a.png": picture(0)}), "images.zip"),
        "force": True,
    }
    assert organizer.post(f"{API}organize/import", parts).json()["images"] == {"found": 1, "new": 1}


def test_a_metrics_code_goes_along_and_only_an_admin_may_send_it(organizer, tmp_path):
    own = configure("own", title="Own", organizers=["organizer"]).competition
    (tmp_path / "mine.py").write_text(CODE)
    document = {"slug": "own", "task": TASK}
    (tmp_path / "own.toml").write_text(tomli_w.dumps(document))
    content = _with_metrics_code(tmp_path / "own.toml", document)

    def apply(person):
        parts = {"file": file(content, "own.toml"), "force": True}
        return person.post("/api/v1/competitions/own/organize/apply", parts)

    assert codes(apply(organizer)) == ["admin-only"]
    assert apply(Person("root", admin=True)).status_code == 200
    own.refresh_from_db()
    assert own.task.own_metrics["by_question"].code == CODE
