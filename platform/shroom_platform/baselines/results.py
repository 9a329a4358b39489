"""Putting baselines on the boards, from a run or a file, and keeping them as phases change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.baselines.models import Baseline, Run, examples_in
from shroom_platform.common.compression import NamedFile, unpack_json
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets import store
from shroom_platform.datasets.models import SplitVersion
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_platform.submissions.checks import UploadChoices
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.submissions.queue import score_entries
from shroom_platform.submissions.uploads import (
    IncomingUpload,
    PreparedUpload,
    prepare_upload,
    store_upload,
)
from shroom_scoring.problems import listing, refusal
from shroom_worker import Detector
from shroom_worker.detectors.registry import all_detectors, detector_named
from shroom_worker.runs.chunks import ChunkResult
from shroom_worker.runs.outcomes import Column, RunOutcome, ScoredSplit, finish, gather_column


def finish_run(run: Run) -> None:
    """Write each detector's predictions for each split. They are scored like any upload."""
    baselines = [
        baseline
        for detector in map(detector_named, run.detectors)
        for version in run.targets.select_related("split__track")
        for baseline in _prepare(run, detector, version)
    ]
    with transaction.atomic():
        if lifecycle.finish(run):
            for baseline, upload in baselines:
                baseline.submission = store_upload(upload)
                baseline.save()


def _outcome(run: Run, detector: Detector, target: SplitVersion) -> RunOutcome:
    """Turn a detector's raw scores for a split into predictions, fitted on the run's fits."""
    kind = run.track.competition.kind
    members = list(run.members.order_by("pk"))
    done = [member for member in members if member.state == State.DONE]
    if members and not done:
        raise refusal("no-members", "None of the baselines that it combines has finished.")

    def part(version: SplitVersion, *, with_gold: bool) -> ScoredSplit:
        if members:
            columns = [c for member in done for c in columns_of(member, member.detectors, version)]
        else:
            columns = columns_of(run, [detector.name], version)
        read = store.version_with_gold if with_gold else store.inputs_of_version
        return ScoredSplit(str(version.split), read(version, kind), columns)

    fit = [part(version, with_gold=True) for version in run.fits()]
    outcome = finish(detector, part(target, with_gold=False), fit, run.run_choices.per_task)
    if left_out := [name for member in members if member not in done for name in member.detectors]:
        outcome.notes.append(f"Left out, as they didn't finish: {', '.join(left_out)}.")
    return outcome


def columns_of(run: Run, names: Sequence[str], version: SplitVersion) -> list[Column]:
    """Gather each named detector's scores for a split from the run's chunks."""
    chunks = [
        (chunk.positions, ChunkResult(**unpack_json(chunk.packed_result or b"")))
        for chunk in run.chunks.filter(version=version)
    ]
    examples = examples_in(version, run.track)
    return [
        gather_column(detector_named(name), examples, chunks, run.run_choices) for name in names
    ]


def _prepare(
    run: Run, detector: Detector, version: SplitVersion
) -> Iterator[tuple[Baseline, PreparedUpload]]:
    """Yield an unsaved baseline, with its checked predictions, for each phase of the split."""
    competition, split = run.track.competition, version.split
    outcome = _outcome(run, detector, version)
    file = NamedFile(f"{split}.{detector.name}.json", outcome.as_file())
    for phase in competition.phases.filter(split_slug=split.slug):
        incoming = IncomingUpload(file, timezone.now(), UploadChoices(phase.slug, run.track.slug))
        baseline = Baseline(
            run=run,
            name=detector.name,
            method=detector.method,
            signature=outcome.signature,
            notes=outcome.notes,
            fallbacks=outcome.fallbacks,
            is_proxy=outcome.is_proxy,
        )
        yield baseline, prepare_upload(competition, None, run.started_by, incoming)


def upload_baseline(competition: Competition, by: User, incoming: IncomingUpload) -> Baseline:
    """Put an organizer's predictions file on the boards of every phase of its split, as a baseline.

    The upload's system name becomes the baseline's name, and its description the method.
    """
    name = " ".join(incoming.system.split())
    if not name or name.casefold() in all_detectors():
        raise refusal("bad-name", "Give it a name that no built-in baseline has.")
    prepared = prepare_upload(competition, None, by, replace(incoming, system=name))
    with transaction.atomic():
        submission = store_upload(prepared)
        record(competition, by, "results", f"Uploaded the baseline {name}.")
        baseline = Baseline.objects.create(
            submission=submission,
            name=name,
            method=incoming.description,
            signature=f"uploaded|file:{submission.file_hash[:12]}",
            notes=["An organizer uploaded these predictions. The site didn't compute them."],
        )
        splits = submission.entries.values("split__slug")
        for phase in competition.phases.filter(split_slug__in=splits):
            copy_baselines_to(phase)
    return baseline


def uploaded_baselines(competition: Competition) -> QuerySet[Baseline]:
    """Return the baselines that organizers uploaded, newest first."""
    uploaded = Baseline.objects.filter(submission__competition=competition, run=None)
    return uploaded.select_related("submission").order_by("-pk")


def _namesakes(baseline: Baseline) -> QuerySet[Baseline]:
    """Return the baseline with those of its other tracks, phases and runs."""
    alike = Baseline.objects.filter(name=baseline.name, is_proxy=baseline.is_proxy)
    return alike.filter(submission__competition=baseline.submission.competition_id)


def plan_taking_off(baseline: Baseline, by: User) -> Plan[None]:
    """Plan to take a baseline off all the boards, with its earlier runs. It isn't deleted."""
    competition = baseline.submission.competition

    def read() -> Effects:
        shown = _namesakes(baseline).filter(is_removed=False)
        phases = competition.phases.filter(entries__submission__baseline__in=shown).distinct()
        if not phases:
            raise refusal("removed", f"{baseline.name} is off the boards already.")
        text = f"It leaves the boards of {listing(each.slug for each in phases)}, on every track."
        follows = [consequence("leaves", f"{text} You can put it back from its page.")]
        for phase in phases.exclude(published_at=None):
            text = f"The official results of {phase} keep it, until you publish again."
            follows.append(consequence("published", text))
        return Effects(consequences=follows)

    def act() -> None:
        _namesakes(baseline).update(is_removed=True)
        record(competition, by, "results", f"Took the baseline {baseline.name} off the boards.")

    title = f"Take {baseline.name} off all boards"
    return Plan(title=title, read=read, act=act, lock=competition.lock)


@transaction.atomic
def put_back(baseline: Baseline, by: User) -> None:
    """Put a baseline that was taken off on the boards again, those of newer phases included."""
    competition = baseline.submission.competition
    competition.lock()
    if _namesakes(baseline).filter(is_removed=True).update(is_removed=False):
        record(competition, by, "results", f"Put the baseline {baseline.name} back on the boards.")
        for phase in competition.phases.all():
            copy_baselines_to(phase)


def copy_baselines_to(phase: Phase) -> None:
    """Put the baselines of the split's other phases on this phase's boards too."""
    shown = Entry.objects.eligible().filter(
        phase__competition=phase.competition,
        split__slug=phase.split_slug,
        submission__baseline__is_removed=False,
    )
    latest = {}
    shown = shown.select_related("submission__baseline", "split__current")
    for entry in shown.order_by("submission__received_at", "pk"):
        baseline = entry.submission.baseline
        latest[entry.split_id, baseline.name, baseline.is_proxy] = entry
    copies = [
        Entry(
            submission=entry.submission,
            phase=phase,
            split=entry.split,
            checked_against_id=entry.checked_against_id,
            packed=entry.packed,
            digest=entry.digest,
        )
        for entry in latest.values()
        if not phase.entries.filter(submission=entry.submission, split=entry.split).exists()
    ]
    score_entries(Entry.objects.bulk_create(copies))


def delete_baselines_among(entries: QuerySet[Entry]) -> None:
    """Delete the baselines' entries among these, and any baseline that is left without entries."""
    doomed = entries.filter(submission__team=None)
    submissions = list(doomed.values_list("submission", flat=True))
    doomed.delete()
    Submission.objects.filter(pk__in=submissions, entries=None).delete()
