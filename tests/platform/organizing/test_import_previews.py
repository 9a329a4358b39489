"""Saving an import does what its preview showed, or shows a new preview."""

from contextlib import contextmanager

from shroom_platform.organizing.imports import plans
from shroom_platform.submissions.models import Entry
from tests.examples import changed, datapoints, predictions
from tests.platform.elements import shown_codes
from tests.platform.helpers import file
from tests.platform.web.browsing import visit

MENDED = changed(datapoints(model="org/maker"), 0, hyp="Mended")


def preview(person):
    sent = file(MENDED, "test.model-aware.json")
    return visit(person, "/import/").press("Preview", file=sent, competition="task", replace="on")


def test_an_upload_after_the_preview_is_not_outdated_unseen(cast):
    page = preview(cast.admin)
    assert "outdated" not in page
    cast.owner.scored(predictions())
    again = page.press("Save")
    assert 'data-code="changed"' in again.html
    assert "earlier entries (1) become outdated" in again
    assert not Entry.objects.get().is_outdated
    assert "Imported test.model-aware.json." in again.press("Save")
    assert Entry.objects.get().is_outdated


def test_nor_is_one_that_arrives_while_the_import_is_written(cast, monkeypatch):
    page, write = preview(cast.admin), plans._writing

    @contextmanager
    def write_during_an_upload(*arguments):
        with write(*arguments):
            cast.owner.upload(predictions())
            yield

    monkeypatch.setattr(plans, "_writing", write_during_an_upload)
    assert "changed" in shown_codes(page.press("Save"))
    assert not Entry.objects.get().is_outdated
