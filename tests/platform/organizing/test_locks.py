"""Slow work is done outside transactions, and what it leaves half done is never seen."""

import pytest
from django.db import connection
from django.utils import timezone

from shroom_platform.baselines.results import upload_baseline
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets import drafts
from shroom_platform.datasets.models import Item, Split, SplitVersion
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.results import publishing_obstacles
from shroom_platform.submissions import arrivals, checks, uploads
from shroom_platform.submissions.checks import UploadChoices
from shroom_platform.teams.models import Team
from tests.examples import changed, datapoints, encoded, predictions
from tests.platform.helpers import PAGES, file, load, plan, set_rules
from tests.platform.web.browsing import visit


@pytest.fixture
def depths(monkeypatch):
    """How many transactions, beyond the test's own, were open at each check of a file."""
    own, found, check = len(connection.atomic_blocks), [], uploads.check_upload

    def noting(*arguments):
        found.append(len(connection.atomic_blocks) - own)
        return check(*arguments)

    monkeypatch.setattr(uploads, "check_upload", noting)
    return found


def test_organizers_files_are_checked_before_the_lock_is_taken(competition, cast, depths):
    run = NamedFile("run.json", encoded(predictions()))
    incoming = uploads.IncomingUpload(run, timezone.now(), UploadChoices("test"), "mine")
    upload_baseline(competition, cast.admin.user, incoming)
    page = visit(cast.admin, f"{PAGES}organize/teams/{Team.objects.first().pk}/")
    page.press("File an upload for it", phase="test", file=file(predictions(), "run.json"))
    assert depths == [0, 0]


def test_a_version_is_written_unseen_and_an_upload_meanwhile_is_dealt_with(cast, monkeypatch):
    monkeypatch.setattr(drafts, "BATCH", 2)
    corrected = changed(datapoints(model="org/maker"), 0, hyp="Another output.")
    planned, own = (
        plan({"test.model-aware.json": corrected}, replace=True),
        connection.savepoint_ids[:],
    )
    split = Split.objects.filter(slug="test", track__slug="model-aware")

    def uploading_between(batches, *_):
        for batch in batches:
            yield batch
            assert connection.savepoint_ids == own
            assert split.get().versions.count() == 1
            assert cast.owner.upload(predictions()).status_code == 201

    plan_import(planned, tracker=uploading_between).apply(yes=True)
    assert (split.get().version.number, split.get().version.items.count()) == (2, 6)
    assert split.get().entries.get().is_outdated


def test_an_interrupted_import_leaves_nothing(monkeypatch):
    monkeypatch.setattr(drafts, "BATCH", 2)

    def interrupted(batches, *_):
        yield from batches[:2]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        plan_import(plan({"test.model-aware.json": datapoints()}), tracker=interrupted).apply()
    assert [model.objects.count() for model in (Competition, SplitVersion, Item)] == [0, 0, 0]


def test_publishing_waits_only_for_uploads_that_came_in_time(competition, settings):
    phase = set_rules(closes="2021-01-01 00:00 UTC").competition.phases.get(slug="test")
    with arrivals.being_checked(phase.closes_at):
        assert publishing_obstacles(phase) == []
    with arrivals.being_checked(phase.opens_at):
        [obstacle] = publishing_obstacles(phase)
        assert "came in time and are still being checked: 1" in obstacle
    (settings.DATA_DIR / "arrivals" / "0.5_of-a-killed-process").touch()
    assert publishing_obstacles(phase) == []


def test_a_huge_closed_split_is_not_loaded_to_check_an_upload_for_another(cast, monkeypatch):
    load({"spare.model-aware.json": datapoints(range(200, 206), model="org/maker")})
    SplitVersion.objects.filter(split__slug="spare").update(item_count=300_000)
    offered, call = set(), checks.CAPPED.call

    def noting(function, offers, *arguments, **options):
        offered.update(offer.split for offer in offers)
        return call(function, offers, *arguments, **options)

    monkeypatch.setattr(checks.CAPPED, "call", noting)
    assert cast.owner.upload(predictions()).status_code == 201
    assert offered == {"val", "test"}
    cast.owner.upload(predictions(), "spare.json")
    assert "spare" in offered
