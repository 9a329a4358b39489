"""Files that cost too much are refused by the site, and the next upload is taken as usual."""

import gzip
import sys

import pytest

from shroom_platform.submissions.models import Submission
from shroom_scoring import Limits
from tests.examples import SCORES, codes, predictions
from tests.platform.elements import shown_codes
from tests.platform.helpers import Person, file
from tests.scoring.forms import delimited

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps the memory.")


def refusal_of(response):
    return response.status_code, codes(response.json()["problems"])


def test_the_rows_of_an_upload_are_limited_by_the_open_splits(cast, settings):
    settings.LIMITS = Limits(spare_rows=1)
    assert refusal_of(cast.owner.upload(delimited(predictions() * 20))) == (422, ["too-many-rows"])
    assert cast.owner.upload(predictions()).status_code == 201


@on_linux
def test_an_upload_that_hits_the_cap_on_memory_is_refused(cast, settings):
    settings.LIMITS = Limits(check_mb=20)
    response = cast.owner.upload(gzip.compress(b" " * 10**8, 1))
    assert refusal_of(response) == (422, ["too-costly"])
    assert not Submission.objects.exists()
    assert cast.owner.scored(predictions())["entries"][0]["metrics"] == pytest.approx(SCORES)


@on_linux
def test_a_dataset_from_the_browser_is_capped_too(db, settings):
    settings.LIMITS = Limits(check_mb=1, unpacked_mb=10)
    costly = file(gzip.compress(b"[" + b"{}," * 3_000_000 + b"{}]", 1), "val.json")
    page = Person("admin", admin=True).post("/import/", {"file": costly, "competition": "new"})
    assert shown_codes(page) == {"too-costly"}
