"""Working out a heavy part of a page once, in a job, and keeping it for all who may see it.

A result is kept under a digest of the facts that it follows from, so after any change the page
asks for another. It is exact, and the same for every viewer. So a page passes the gates first,
each time, and rounds what it gets.
"""

import hashlib
import io
import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from datetime import timedelta
from functools import cache, partial
from importlib.metadata import version
from typing import Any, TypeVar

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import Model, Q
from django.utils import timezone

from shroom_platform.access.permissions import Viewer
from shroom_platform.accounts.models import User
from shroom_platform.common.compression import pack, unpack
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.reports.models import Study

T = TypeVar("T")

QUICK = 400_000
"""The most effort that a page spends itself, about 0.2 s. The unit is studying one character."""
MOST_QUEUED = 2
"""How many unfinished studies one person may have. Visitors count as one person."""
MOST_KEPT = 2_000
KEPT_FOR, FAILURE_KEPT_FOR = timedelta(days=7), timedelta(minutes=5)

_running: ContextVar[Study | None] = ContextVar("study", default=None)


def studied(work: "partial[T]", viewer: Viewer, *, facts: object, effort: int) -> T | Study:
    """Return the result of the work, or else the job that is to find it, which may have failed.

    The `repr` of `facts` must change whenever the result would. The work's arguments may hold
    stored rows, which the job reads afresh. Its result must hold none.
    """
    if effort <= QUICK:
        return work()
    key = hashlib.sha256(repr((_release(), work.func.__name__, facts)).encode()).hexdigest()
    study = Study.objects.exclude(_expired()).filter(key=key).first() or _queue(key, work, viewer)
    if study.result is None:
        return study
    result: T = pickle.loads(unpack(study.result))
    return result


@cache
def _release() -> str:
    return version("shroom-platform")


def _expired() -> Q:
    now = timezone.now()
    has_failed = Q(state=State.FAILED, finished_at__lt=now - FAILURE_KEPT_FOR)
    return has_failed | Q(queued_at__lt=now - KEPT_FOR)


def _queue(key: str, work: "partial[Any]", viewer: Viewer) -> Study:
    """Queue a study. If the viewer has too many, it stays unsaved until their page asks again."""
    study = Study(key=key, requested_by=viewer if isinstance(viewer, User) else None)
    theirs = Study.objects.filter(requested_by=study.requested_by).exclude(_expired())
    if theirs.filter(state__in=(State.WAITING, State.RUNNING)).count() >= MOST_QUEUED:
        return study
    _Pickler(pickled := io.BytesIO()).dump(work)
    study.work = pickled.getvalue()
    oldest = Study.objects.order_by("-pk").values("pk")[MOST_KEPT:]
    # The key is unique, so of all who ask at once, only one adds the job.
    with suppress(IntegrityError), transaction.atomic():
        Study.objects.filter(_expired() | Q(pk__in=oldest)).delete()
        lifecycle.enqueue([study])
    return study


class _Pickler(pickle.Pickler):
    """Writes a stored row as its model and id."""

    def persistent_id(self, value: object) -> tuple[str, int] | None:
        return (value._meta.label, value.pk) if isinstance(value, Model) else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: tuple[str, int]) -> Model:
        row: Model = apps.get_model(name[0])._default_manager.get(pk=name[1])
        return row


def run_study(study: Study) -> None:
    """Do a queued study's work, and store its result."""
    token = _running.set(study)
    try:
        result = _Unpickler(io.BytesIO(study.work)).load()()
    finally:
        _running.reset(token)
    lifecycle.finish(study, work=b"", result=pack(pickle.dumps(result)))


def note_progress(step: str, done: int, total: int) -> None:
    """Tell the pages that wait for the running study how far it is. Outside a job, do nothing."""
    if study := _running.get():
        lifecycle.unchanged(study).update(progress={"step": step, "done": done, "total": total})


def tracked(parts: Sequence[T], step: str) -> Iterator[T]:
    """Yield the parts of one step of a study, and note the progress before each."""
    for done, part in enumerate(parts):
        note_progress(step, done, len(parts))
        yield part
