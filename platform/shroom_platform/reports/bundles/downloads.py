"""Sending a bundle. Each process makes it once, and again when anything in it has changed."""

import threading
from collections.abc import Iterator
from functools import partial

from django.conf import settings

from shroom_platform.access.bundles import views_in_bundle
from shroom_platform.audit.log import last_edit
from shroom_platform.common.shared_files import SharedFile
from shroom_platform.competitions.models import Bundle
from shroom_platform.reports.bundles.archive import write_bundle

_made: dict[int, tuple[object, SharedFile]] = {}
"""The latest file of each bundle by its id, with the facts that it was made from."""
_lock = threading.Lock()


def read_bundle(bundle: Bundle) -> Iterator[bytes]:
    """Return the bundle as it is now, in pieces. Check first that the viewer may get it."""
    facts = _facts(bundle)
    with _lock:
        known, file = _made.get(bundle.pk, (None, None))
        if file is None or known != facts or file.is_abandoned:
            try:
                file = SharedFile(partial(write_bundle, bundle), settings.DATA_DIR)
            except OSError:  # storage is full or read-only, which needn't stop a download
                return write_bundle(bundle)
            _made[bundle.pk] = facts, file
    return file.read()


def _facts(bundle: Bundle) -> object:
    """Return values that differ whenever the bundle's content does."""
    competition = bundle.competition
    return (
        list(Bundle.objects.filter(pk=bundle.pk).values()),
        (competition.slug, competition.title, competition.task, last_edit(competition)),
        [
            (view.split.version.pk, view.split.version.created_at, view.shows_gold)
            for view in views_in_bundle(bundle)
        ],
        hash(tuple(competition.images.order_by("pk").values_list("path", "image"))),
    )
