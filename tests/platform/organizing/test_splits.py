"""Organizers decide when a split is released, and can remove one that was imported by mistake."""

from django.urls import reverse
from django.utils import timezone

from shroom_platform.baselines.results import upload_baseline
from shroom_platform.common.compression import NamedFile
from shroom_platform.datasets.models import Item, Split
from shroom_platform.submissions.models import Submission
from shroom_platform.submissions.uploads import IncomingUpload
from tests.examples import codes, datapoints, encoded, predictions
from tests.platform.annotation.annotating import Organizer
from tests.platform.elements import shown_codes, texts
from tests.platform.helpers import API, PAGES, configure, load, run_jobs, set_rules
from tests.platform.web.browsing import visit


def page(person, split, track="model-aware"):
    return visit(person, f"{PAGES}organize/splits/{split}/{track}/")


def test_a_split_is_released_early_and_held_back_again(cast):
    load({"hard.model-aware.json": datapoints()})
    assert "Private until a phase on it opens" in visit(cast.admin, f"{PAGES}data/")
    assert "Released, whatever its phases" in page(cast.admin, "hard").press(
        "Release it now"
    ).confirm("Release")
    assert cast.owner.get(f"{API}data/hard/model-aware").status_code == 200
    page(cast.admin, "hard").press("Let it wait")
    assert cast.owner.get(f"{API}data/hard/model-aware").status_code == 404


def test_a_mistaken_split_goes_with_its_track_its_phase_and_its_baselines(cast, competition):
    items = Item.objects.count()
    load({"oops.json": datapoints(range(6))}, split="oops", track="stray")
    sent = IncomingUpload(
        NamedFile("b", encoded(predictions(range(6)))), timezone.now(), system="B"
    )
    upload_baseline(competition, cast.admin.user, sent)
    run_jobs()
    asked = page(cast.admin, "oops", "stray").press("Remove it")
    assert "6 datapoints" in texts(asked, "[data-code=deletes]")[0]
    assert "Removed oops.stray." in asked.confirm("Remove")
    assert [track.slug for track in competition.tracks.all()] == ["model-agnostic", "model-aware"]
    assert [phase.slug for phase in competition.phases.all()] == ["val", "test"]
    assert (Item.objects.count(), Submission.objects.count()) == (items, 0)


def test_a_split_with_uploads_stays(cast):
    cast.owner.scored(predictions())
    assert shown_codes(page(cast.admin, "test").press("Remove")) == {"has-entries"}


def test_a_pool_that_items_were_selected_from_stays(cast):
    pool = [{"id": n, "src": f"Source {n}", "hyp": f"Output {n}", "task": "MT"} for n in range(3)]
    Organizer(name="chair", pools={"pool.model-aware.json": pool}).select(size=2)
    answer = page(cast.admin, "pool").press("Remove it").confirm("Remove")
    assert shown_codes(answer) == {"in-use"}
    assert Split.objects.filter(slug="pool").exists()


def test_a_splits_page_releases_its_gold_and_names_what_that_tells_of_another(cast):
    load({"hard.model-aware.json": datapoints()})
    asked = page(cast.admin, "hard").press("Release the gold")
    assert shown_codes(asked) == {"releases-gold", "open-gold", "overlap"}
    assert cast.owner.get(f"{API}data/hard/model-aware").status_code == 404
    asked.confirm("Release")
    assert "label" in cast.owner.json(f"{API}data/hard/model-aware")[0]
    assert "label" not in cast.owner.json(f"{API}data/test/model-aware")[0]


def test_gold_that_decides_a_pending_result_is_not_released(cast):
    set_rules(results="blind")
    cast.owner.scored(predictions())
    assert shown_codes(page(cast.admin, "test").press("Release the gold")) == {"not-ready"}


def test_a_bundle_that_would_tell_hidden_gold_needs_confirming(cast):
    load({"trial.model-aware.json": datapoints()})
    bundle = {"slug": "v1", "splits": ["trial"], "licence": "cc-by-4.0"}
    assert "overlap" in codes(configure(bundles=[bundle]).consequences)
    assert configure(bundles=[bundle | {"credit": "Us"}]).consequences == []
    form = visit(cast.admin, reverse("new_content", args=["task", "bundles"]))
    assert "overlap" in shown_codes(
        form.press("Save", slug="v2", splits="trial", licence="cc0-1.0")
    )
