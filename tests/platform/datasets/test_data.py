"""Browsing and downloading, and what must never be in either."""

import re
from dataclasses import replace

import pytest

from tests.examples import IDS, YES, P, changed, datapoints, predictions
from tests.platform.helpers import API, OTHER_IDS, PAGES, load, text


def shown(person, url, **query):
    return re.findall(
        r"<strong>\s*(?:id|Row)\s+(\d+)\s*</strong>", text(person.get(PAGES + url, query))
    )


@pytest.fixture
def planted(cast):
    secrets = {"model": "org/planted", "remark": "private remark", "fluent": 1}
    load({"test.model-agnostic.json": datapoints(OTHER_IDS, **secrets)}, replace=True)


@pytest.mark.usefixtures("planted")
def test_a_participant_downloads_the_allowed_fields_and_no_others(cast):
    texts = {"id", "src", "tgt", "hyp", "task"}
    assert set(cast.owner.json(API + "data/test/model-agnostic")[0]) == texts
    assert set(cast.owner.json(API + "data/test/model-aware")[0]) == texts | {"model"}
    assert cast.owner.json(API + "data/val/model-aware")[4][P] == 1
    assert (
        cast.owner.json(API + "data/val/model-aware?spelling=proposal")[4]["annotations"] == [1] * 5
    )
    assert cast.owner.get(API + "data/val/model-aware?spelling=x").status_code == 422


def test_a_split_downloads_in_a_spelling_that_its_own_task_names(cast, competition):
    competition.task = replace(competition.task, spellings={"short": {"hyp": "h"}})
    competition.save()
    assert "h" in cast.owner.json(API + "data/val/model-aware?spelling=short")[0]


@pytest.mark.usefixtures("planted")
def test_no_page_filter_or_search_gives_hidden_fields_away(cast):
    url = "data/test/model-agnostic/"
    for page in (url, url + "download", url + "download?gold=true", "data/", "submit/"):
        content = text(cast.owner.get(PAGES + page))
        assert not re.search(r"planted|private remark|of 5 votes|Hallucination \(|fluent", content)
    assert len(shown(cast.owner, url, label=YES)) == len(shown(cast.owner, url, model="x")) == 6
    assert shown(cast.owner, url, q="planted") == shown(cast.owner, url, q="hallucination") == []
    assert shown(cast.admin, url, label=YES) == ["103", "104", "105"]


def test_an_admins_copy_of_hidden_gold_is_named_as_such(cast):
    url = API + "data/test/model-aware"
    assert "hidden-gold.json" in cast.admin.get(url)["Content-Disposition"]
    assert cast.admin.json(url)[5]["label"] == YES
    assert cast.admin.json(url + "?gold=false") == cast.owner.json(url)


def test_a_draft_phase_has_no_data_board_or_uploads_for_participants(cast):
    load({"final.model-aware.json": datapoints(range(900, 906))})
    for url in (
        API + "data/final/model-aware",
        PAGES + "data/final/model-aware/download",
        PAGES + "data/final/model-aware/",
        API + "leaderboards/final/model-aware",
    ):
        assert (cast.owner.get(url).status_code, cast.admin.get(url).status_code) == (404, 200)
    assert "final" not in text(cast.owner.get(PAGES)) + text(cast.owner.get(API[:-1]))
    assert cast.owner.upload(predictions(range(900, 906))).status_code == 403
    assert (
        cast.owner.confirm(PAGES + "organize/phases/final/switch/", {"open": ""}).status_code == 404
    )
    cast.admin.confirm(PAGES + "organize/phases/final/switch/", {"open": ""})
    assert cast.owner.scored(predictions(range(900, 906)))["entries"][0]["phase"] == "final"


def test_a_submission_is_for_its_team_and_the_admins(cast):
    pk = cast.owner.scored(predictions())["id"]
    for url in (f"/submissions/{pk}/", f"/submissions/{pk}/file", f"/api/v1/submissions/{pk}"):
        people = (cast.teammate, cast.admin, cast.rival, cast.outsider)
        assert [person.get(url).status_code for person in people] == [200, 200, 404, 404]
        assert cast.anonymous.get(url).status_code in (302, 401)
    assert "run.json" not in text(cast.rival.get(PAGES + "submissions/"))


def test_search_filters_and_paging(cast):
    rows = changed(datapoints(range(60), [1] * 60), 7, src="Ты <b>100%</b> ПРАВ")
    load({"train.model-aware.json": rows})
    url = "data/train/model-aware/"
    assert shown(cast.owner, url, page=3) == [str(n) for n in range(50, 60)]
    assert shown(cast.owner, url, q="прав ты") == shown(cast.owner, url, q="%") == ["7"]
    assert shown(cast.owner, url, q="output 5", task="MT") == ["51", "56"]
    assert shown(cast.owner, url, q="\0") == []
    assert "&lt;b&gt;100%" in text(cast.owner.get(PAGES + url))
    assert shown(cast.owner, "data/test/model-aware/", q=IDS[-1]) == ["42"]
