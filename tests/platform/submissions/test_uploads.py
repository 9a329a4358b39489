import itertools

import pytest

from shroom_platform.organizing.phases import close_phase
from shroom_platform.submissions import uploads
from shroom_platform.submissions.models import Submission
from shroom_scoring import Limits
from tests.examples import IDS, SCORES, P, changed, codes, datapoints, predictions, zipped
from tests.platform.elements import texts
from tests.platform.helpers import API, OTHER_IDS, PAGES, file, load, text

AWARE, AGNOSTIC = predictions(), predictions(OTHER_IDS)
BOTH = zipped({"s/test.model-aware.json": AWARE, "s/test.model-agnostic.json": AGNOSTIC})


def boards(submission):
    return [f"{entry['phase']}/{entry['track']}" for entry in submission["entries"]]


@pytest.mark.parametrize(
    ("content", "name", "fields", "expected"),
    [
        (AWARE, "anything", {}, ["test/model-aware"]),
        (AWARE, "tuned-on-val.json", {}, ["test/model-aware"]),
        (AGNOSTIC, "test_run.txt", {}, ["test/model-agnostic"]),
        (predictions(None)[:4], "out.json", {}, ["val/model-agnostic"]),
        (predictions(None), "test.model-agnostic.json", {}, ["test/model-agnostic"]),
        (
            predictions(None),
            "test.model-agnostic.json",
            {"track": "model-aware"},
            ["test/model-aware"],
        ),
        (predictions(None)[:5], "test.json", {"phase": "val"}, ["val/model-aware"]),
        (BOTH, "run.zip", {}, ["test/model-agnostic", "test/model-aware"]),
        (BOTH, "run.zip", {"track": "model-aware"}, ["test/model-aware"]),
        (
            zipped({"a.json": AWARE, "b.json": AGNOSTIC}),
            "x.zip",
            {},
            ["test/model-agnostic", "test/model-aware"],
        ),
    ],
    ids=itertools.count(),
)
def test_the_board_comes_from_the_choice_else_the_name_else_the_rows(
    cast, content, name, fields, expected
):
    submission = cast.owner.scored(content, name, **fields)
    assert (submission["status"], boards(submission)) == ("scored", expected)


@pytest.mark.parametrize(
    ("content", "name", "fields", "words"),
    [
        (predictions(None), "run.json", {}, "test / model-agnostic or test / model-aware"),
        (predictions(None)[:2], "run.json", {}, "val / model-aware has 5"),
        (AWARE, "test.model-agnostic.json", {}, "its ids are those of test / model-aware"),
        (AWARE[1:], "run.json", {}, "Missing ids (1): 3."),
        (
            zipped({"a.json": AWARE, "b.json": AWARE}),
            "x.zip",
            {},
            "are both for test / model-aware",
        ),
        (zipped({"a.json": AWARE, "b.json": "[{"}), "x.zip", {}, "x.zip/b.json: Broken JSON"),
        (
            zipped({"a.json": AWARE, "test.model-agnostic.json": [{"x": 1}]}),
            "x.zip",
            {},
            'fields are "x"',
        ),
        (AWARE, "run.json", {"track": "nope"}, 'no track "nope"'),
        (AWARE, "run.json", {"answers": "[1]"}, "answers: Give a JSON object"),
        (AWARE, "run.json", {"system": "a\0"}, "system: Null characters"),
        ("", "run.json", {}, "no rows"),
    ],
    ids=itertools.count(),
)
def test_a_refused_upload_says_why_and_stores_nothing(cast, content, name, fields, words):
    response = cast.owner.upload(content, name, **fields)
    assert response.status_code == 422
    assert words in response.json()["problems"][0]["message"]
    assert not Submission.objects.exists()


def test_the_faults_of_both_tracks_come_at_once(cast):
    both = zipped(
        {"a.json": changed(AWARE, 0, label="?"), "b.json": changed(AGNOSTIC, 0, **{P: None})}
    )
    assert codes(cast.owner.upload(both).json()["problems"]) == ["bad-label", "bad-number"]


def test_a_closed_phase_refuses_and_leaves_the_others_open(cast, competition):
    close_phase(competition.phases.get(slug="test"), None)
    for name, fields in (("run.json", {}), ("test.model-aware.json", {}), ("x", {"phase": "test"})):
        assert cast.owner.upload(AWARE, name, **fields).status_code == 403
    assert boards(cast.owner.scored(predictions(None)[:5])) == ["val/model-aware"]


def test_uploading_takes_a_token_a_team_and_a_file(cast):
    assert cast.anonymous.upload(AWARE).status_code == 401
    assert codes(cast.outsider.upload(AWARE).json()["problems"]) == ["no-team"]
    assert codes(cast.owner.post(API + "submissions").json()["problems"]) == ["bad-request"]


@pytest.mark.parametrize("size", [2**20 + 1, 2**21])
def test_a_file_over_the_limit_gets_413(cast, settings, size):
    settings.LIMITS = Limits(upload_mb=1)
    response = cast.owner.upload(b" " * size)
    assert (response.status_code, codes(response.json()["problems"])) == (413, ["too-large"])


def test_the_history_has_each_upload_with_its_warnings_and_its_very_bytes(cast):
    content = "\ufeffid;label\r\n" + "".join(f"{i};1\r\n" for i in IDS)
    submission = cast.owner.scored(content, 'ré"sumé<b>.csv')
    assert codes(submission["warnings"]) == ["derived-probability", "undefined"]
    page = text(cast.teammate.get(PAGES + "submissions/"))
    assert all(words in page for words in ("ré&quot;sumé&lt;b&gt;.csv", "2 warnings", "0.5000"))
    response = cast.teammate.get(f"/submissions/{submission['id']}/file")
    assert b"".join(response) == content.encode()
    assert response["Content-Disposition"].startswith("attachment; filename*=utf-8''r%C3%A9%22")


def test_the_page_offers_the_picker_after_a_score_from_derived_values(cast):
    rows = [{"id": row["id"], "label": row["label"], "prob": row[P]} for row in AWARE]
    page = text(
        cast.owner.post(
            PAGES + "submit/", {"file": file(rows, "a")}, headers={"HX-Request": "true"}
        )
    )
    assert texts(page, "option[value=prob]")
    assert "--probability-field" not in page


def test_the_page_takes_two_files_without_javascript(cast):
    files = [file(AWARE, "out.json"), file(AGNOSTIC, "out.json")]
    response = cast.owner.post(PAGES + "submit/", {"file": files})
    assert response.url == Submission.objects.get().get_absolute_url()
    assert Submission.objects.get().entries.count() == 2


def test_an_import_between_check_and_store_leaves_the_upload_on_the_new_version(cast, monkeypatch):
    check = uploads.check_upload

    def check_then_import(*arguments):
        checked = check(*arguments)
        load({"test.model-aware.json": datapoints(IDS, [0, 2, 1, 2, 5, 4])})
        return checked

    monkeypatch.setattr(uploads, "check_upload", check_then_import)
    assert cast.owner.scored(AWARE)["entries"][0]["metrics"]["accuracy"] == 1 != SCORES["accuracy"]


def test_a_body_of_unknown_length_is_told_so(cast):
    reply = cast.owner.generic(
        "POST", API + "submissions", headers={"Transfer-Encoding": "chunked"}
    )
    assert (reply.status_code, codes(reply.json()["problems"])) == (411, ["length-required"])
