"""A token can do what a participant's pages can."""

import json
from typing import get_type_hints

from shroom_platform.common.compression import pack
from shroom_platform.web.api import schemas
from shroom_platform.web.api.root import api
from shroom_scoring.client import replies
from tests.examples import codes, encoded, variant
from tests.platform.helpers import API, configure, set_rules


def act(person, submission, action, **fields):
    url = f"/api/v1/submissions/{submission['id']}/{action}"
    return person.post(url, json.dumps(fields), content_type="application/json")


def counting(person):
    listed = person.json(f"{API}submissions")["submissions"]
    return [each["id"] for each in listed if each["entries"][0]["counts"]]


def test_an_upload_says_whether_it_counts_what_is_left_and_what_is_unanswered(cast):
    set_rules(counts="last", daily_quota=2, total_quota=5)
    configure(questions=[{"slug": "data", "text": "Which data?"}, {"slug": "gpu", "text": "GPU?"}])
    sent = cast.owner.upload(variant(1), answers='{"gpu": "One"}').json()
    assert sent["entries"][0]["counts"] is True
    assert [(q["track"], q["today_left"], q["total_left"]) for q in sent["quota"]] == [
        ("model-aware", 1, 4)
    ]
    assert sent["unanswered"] == {"data": "Which data?"}
    left = {q["track"]: q["total_left"] for q in cast.teammate.json(f"{API}quota")["quota"]}
    assert left == {"model-agnostic": 5, "model-aware": 4}
    assert cast.outsider.json(f"{API}quota") == {"quota": []}


def test_a_team_lists_only_its_own_submissions_a_page_at_a_time(cast, monkeypatch):
    monkeypatch.setattr(schemas, "PAGE_SIZE", 2)
    sent = [cast.owner.scored(variant(n))["id"] for n in range(3)]
    cast.rival.scored(variant(4))
    pages = [cast.teammate.json(f"{API}submissions?page={page}") for page in (1, 2, 3)]
    assert [each["id"] for page in pages for each in page["submissions"]] == sent[::-1]
    assert [page["next_page"] for page in pages] == [2, None, None]
    assert cast.outsider.json(f"{API}submissions")["submissions"] == []
    assert cast.owner.get(f"{API}submissions?page=0").status_code == 422


def test_a_choice_is_made_and_taken_back_until_the_deadline(cast):
    set_rules(counts="chosen", results="blind")
    first, second = (cast.owner.scored(variant(n)) for n in (1, 2))
    assert act(cast.teammate, first, "choose").json()["entries"][0]["chosen"] is True
    assert counting(cast.owner) == [first["id"]]
    assert act(cast.owner, first, "choose", tracks=["nowhere"]).status_code == 422
    assert act(cast.owner, first, "unchoose", tracks=["model-aware"]).status_code == 200
    assert counting(cast.owner) == [second["id"]]
    set_rules(counts="chosen", results="blind", closes="2021-01-01 UTC")
    assert [act(cast.owner, first, name).status_code for name in ("choose", "withdraw")] == [
        403
    ] * 2


def test_withdrawing_the_only_entry_with_no_quota_left_takes_force(cast):
    set_rules(total_quota=1)
    sent = cast.owner.scored(variant(1))
    assert codes(act(cast.owner, sent, "withdraw").json()["problems"]) == ["last-entry"]
    withdrawn = act(cast.owner, sent, "withdraw", force=True).json()
    assert withdrawn["entries"][0]["excluded"] == "withdrawn"
    assert cast.owner.board() == []


def test_editing_changes_only_what_is_given(cast):
    configure(questions=[{"slug": "data", "text": "Which data?"}])
    sent = cast.owner.scored(variant(1), system="First", description="Mine")
    edited = act(cast.teammate, sent, "edit", system="Second", answers={"data": "None"}).json()
    assert (edited["system"], edited["description"]) == ("Second", "Mine")
    assert (edited["answers"], edited["unanswered"]) == ({"data": "None"}, {})
    for bad in ({"system": "x" * 101}, {"description": "a\0b"}, {"answers": {"data": 3}}):
        assert act(cast.owner, sent, "edit", **bad).status_code == 422


def test_an_upload_and_the_released_attachments_are_downloaded(cast, competition):
    sent = cast.owner.scored(variant(1))
    assert b"".join(cast.teammate.get(f"/api/v1/submissions/{sent['id']}/file")) == encoded(
        variant(1)
    )
    now = competition.attachments.create(name="now.txt", packed=pack(b"now"))
    later = competition.attachments.create(
        name="later.txt", packed=pack(b"later"), released_at="2999-01-01T00:00Z"
    )
    assert cast.owner.json(f"{API}files")["files"] == [{"id": now.pk, "name": "now.txt"}]
    assert b"".join(cast.owner.get(f"{API}files/{now.pk}")) == b"now"
    assert cast.owner.get(f"{API}files/{later.pk}").status_code == 404


def test_the_openapi_document_describes_the_clients_types_with_their_inherited_fields():
    described = api.get_openapi_schema()["components"]["schemas"]["SubmissionDetails"]["properties"]
    assert described.keys() == get_type_hints(replies.SubmissionDetails).keys()
    assert described["received_at"]["format"] == "date-time"
    assert described["unanswered"]["description"]
