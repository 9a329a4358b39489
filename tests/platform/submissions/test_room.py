"""The limit on what one team stores."""

import io
import random
import re
import zipfile

from shroom_platform.submissions.models import Submission
from tests.examples import encoded, variant
from tests.platform.helpers import configure


def with_ballast(number):
    """A zip of good predictions, and of 0.6 MB that the site ignores but keeps."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("run.json", encoded(variant(number)))
        archive.writestr("weights.bin", random.Random(number).randbytes(600_000))
    return content.getvalue()


def test_a_team_stores_no_more_than_its_limit_until_an_organizer_raises_it(cast):
    configure(team_storage_mb=1)
    assert cast.owner.upload(with_ballast(1), "run.zip").status_code == 201
    refused = cast.teammate.upload(with_ballast(2), "run.zip")
    assert refused.status_code == 429
    assert re.findall(r"([\d.]+) MB", refused.json()["problems"][0]["message"])[:2] == ["1", "0.6"]
    assert Submission.objects.count() == 1
    assert cast.owner.upload(with_ballast(1), "run.zip").status_code == 201  # a repeat is free
    assert cast.owner.upload(variant(3)).status_code == 201
    assert cast.rival.upload(with_ballast(2), "run.zip").status_code == 201
    configure(team_storage_mb=2)
    assert cast.teammate.upload(with_ballast(2), "run.zip").status_code == 201
