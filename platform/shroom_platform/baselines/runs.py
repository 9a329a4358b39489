"""Starting, cancelling and resuming runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from django.db import transaction
from django.db.models import QuerySet

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.baselines.dispatch import UNDER_WAY, advance_runs
from shroom_platform.baselines.models import Chunk, Run, examples_in
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Competition, Track
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_scoring.problems import Refused, refusal
from shroom_worker import Detector, Needs
from shroom_worker.detectors.registry import all_detectors, detector_named
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import cut_into_chunks, group_by_forward_pass
from shroom_worker.transport.app import CPU, GPU

FIT_SPLITS = ("val", "trial")
"""The splits to calibrate on, in the order of preference. Hidden gold is never fitted on."""

ChunkPlan = list[tuple[SplitVersion, list[int], str]]
"""For each chunk, a split's version, the positions in it, and the model to run on them."""


def detectors_for(competition: Competition) -> list[Detector]:
    """Return the detectors that suit the competition's kind of task."""
    return [each for each in all_detectors().values() if each.suits(competition.kind)]


def runs_for_boards(competition: Competition) -> QuerySet[Run]:
    """Return the competition's runs, without those that only score a pool for a selection."""
    return Run.objects.filter(track__competition=competition).exclude(targets=None)


def last_choices(competition: Competition) -> RunChoices | None:
    """Return the choices with which the latest run for the boards was started."""
    last = runs_for_boards(competition).order_by("pk").last()
    return last.run_choices if last else None


@transaction.atomic
def start_runs(
    competition: Competition,
    detectors: Sequence[Detector],
    choices: RunChoices,
    models: Mapping[str, str] | None = None,
    by: User | None = None,
) -> tuple[list[Run], list[str]]:
    """Run the detectors on every board, and return the runs and why any couldn't start.

    `models` replaces the usual model of the detectors that it names.
    """
    Competition.objects.select_for_update(no_key=True).get(pk=competition.pk)
    splits: dict[Track, dict[int, Split]] = {}
    for board in boards_of(competition):
        splits.setdefault(board.track, {})[board.split.pk] = board.split
    if not splits:
        raise refusal("no-boards", "There is no board yet. Import a labelled split first.")
    runs: list[Run] = []
    skipped = []
    for track, of_track in splits.items():
        usable = [d for d in detectors if track.is_model_aware or d.needs is not Needs.CHECKPOINT]
        starter = _TrackStarter(track, list(of_track.values()), by)
        # Ensembles start last, as they combine the other runs.
        for group in sorted(
            group_by_forward_pass(usable), key=lambda group: bool(group[0].members)
        ):
            try:
                model = (models or {}).get(group[0].name, "")
                runs.append(starter.start(group, replace(choices, model=model)))
            except Refused as refused:
                skipped.append(f"Not started on {track}: {refused.problems[0].description}")
    if runs:
        started = "; ".join(map(_describe, runs))
        record(competition, by, "results", f"Started baselines: {started}.")
    transaction.on_commit(advance_runs)
    return runs, skipped


def fits_for(detector: Detector, track: Track) -> tuple[SplitVersion | None, list[SplitVersion]]:
    """Return the track's own version to fit a detector on, and those of other tracks."""
    competition = track.competition
    if not detector.is_fitted_for(competition.kind):
        return None, []
    others = competition.tracks.exclude(pk=track.pk) if detector.fits_on_all_tracks else []
    return _fit_of(track), [fit for other in others if (fit := _fit_of(other))]


def can_be_fitted(detector: Detector, competition: Competition, tracks: set[Track]) -> bool:
    """Whether `fits_for` finds any version for one of these tracks."""
    fits = _fits().filter(track__competition=competition)
    if not detector.fits_on_all_tracks:
        fits = fits.filter(track__in=tracks)
    return detector.is_fitted_for(competition.kind) and fits.exists()


def _fits() -> QuerySet[Split]:
    return Split.objects.filter(slug__in=FIT_SPLITS, gold_is_public=True, current__has_gold=True)


def _fit_of(track: Track) -> SplitVersion | None:
    """Return the version of a track to fit on, if it has one whose gold is public."""
    public = {split.slug: split.version for split in _fits().filter(track=track)}
    return next((public[slug] for slug in FIT_SPLITS if slug in public), None)


class _TrackStarter:
    """Starts the runs of one track, and remembers those that an ensemble can combine."""

    def __init__(self, track: Track, splits: list[Split], by: User | None) -> None:
        self.track, self.by = track, by
        self.targets = [split.version for split in splits]
        self.members: list[Run] = []

    def start(self, group: list[Detector], choices: RunChoices) -> Run:
        first, names = group[0], [detector.name for detector in group]
        fit, borrowed = fits_for(first, self.track)
        fits = [*borrowed, fit] if fit else borrowed
        if first.needs_fit and not fits:
            raise refusal("no-fit", f"{first.name} needs a labelled val split to fit on.")
        if first.members and not self.members:
            raise refusal(
                "no-members", f"{first.name} combines other baselines. Start some with it."
            )
        under_way = self.track.runs.filter(state__in=UNDER_WAY, targets__isnull=False)
        if running := next((run for run in under_way if run.detectors == names), None):
            if running.fit == fit and set(running.targets.all()) >= set(self.targets):
                self._remember(running, first)
            raise refusal("running", f"{', '.join(names)} is running already.")
        scored = list(dict.fromkeys([*self.targets, *fits]))  # a fit split needs no phase
        chunks = [] if first.members else plan_chunks(self.track, group, scored, choices)
        run = create_run(self.track, group, chunks, choices, self.by, fit)
        run.borrowed_fits.set(borrowed)
        run.targets.set(self.targets)
        if first.members:
            run.members.set(self.members)
        self._remember(run, first)
        return run

    def _remember(self, run: Run, detector: Detector) -> None:
        if not (detector.members or detector.needs_fit or detector.is_constant):
            self.members.append(run)


def plan_chunks(
    track: Track, group: list[Detector], versions: Sequence[SplitVersion], choices: RunChoices
) -> ChunkPlan:
    """Cut the versions into chunks for a group of detectors.

    This reads every datapoint, which takes seconds for a large pool.
    """
    plan = []
    for version in versions:
        examples = examples_in(version, track)
        for positions in cut_into_chunks(group, examples, choices):
            model = choices.planned_model(group[0], examples[positions[0]])
            plan.append((version, positions, model))
    return plan


def create_run(
    track: Track,
    group: list[Detector],
    chunks: ChunkPlan,
    choices: RunChoices,
    by: User | None,
    fit: SplitVersion | None = None,
) -> Run:
    """Store a held run and its chunks.

    Unless the caller gives it targets, the run puts nothing on a board. Its scores can then be read
    with `columns_of`.
    """
    run = track.runs.create(
        state=State.HELD,
        detectors=[detector.name for detector in group],
        choices=asdict(choices),
        fit=fit,
        started_by=by,
    )
    queue = CPU if group[0].needs is Needs.TEXTS else GPU
    Chunk.objects.bulk_create(
        Chunk(
            run=run,
            state=State.HELD,
            version=version,
            positions=positions,
            size=len(positions),
            model=model,
            queue=queue,
        )
        for version, positions, model in chunks
    )
    return run


@transaction.atomic
def cancel_run(run: Run, by: User) -> None:
    """Stop a run for an organizer, and log it if the run was under way."""
    if stop(run):
        record(run.track.competition, by, "results", f"Cancelled the run of {_describe(run)}.")


@transaction.atomic
def cancel_runs(competition: Competition, newest: int, by: User) -> int:
    """Stop the runs for the boards up to the one with the id `newest`, and count those stopped."""
    under_way = runs_for_boards(competition).filter(state__in=UNDER_WAY, pk__lte=newest)
    stopped = [run for run in under_way.order_by("pk") if stop(run)]
    if stopped:
        text = f"Cancelled the runs of {'; '.join(map(_describe, stopped))}."
        record(competition, by, "results", text)
    return len(stopped)


def plan_resuming(run: Run, by: User, replacements: Mapping[str, str] | None = None) -> Plan[str]:
    """Plan to go on with a failed or cancelled run. The result says what was done.

    `replacements` names models to use in the place of some that failed. If the datapoints have
    changed since the run started, its predictions would fit no board, so a new run starts instead.
    """

    def act() -> str:
        if replacements:
            _replace_models(run, replacements, by)
        if run.outdated_target():
            _start_anew(run, by)
            return "A new run has started, on the present data."
        restart(run)
        record(run.track.competition, by, "results", f"Resumed the run of {_describe(run)}.")
        _combine_again(run, by)
        return "Resumed. What was scored already is kept."

    return Plan(
        title=f"Resume the run of {_describe(run)}",
        read=lambda: _effects_of_resuming(run),
        act=act,
        lock=run.track.competition.lock,
        reload=[run],
    )


def _effects_of_resuming(run: Run) -> Effects:
    if run.state not in (State.FAILED, State.CANCELLED):
        raise refusal("not-stopped", "Only a run that failed or was cancelled can be resumed.")
    follows = []
    if split := run.outdated_target():
        text = f"The datapoints of {split} have changed since this run, so a new one starts."
        follows.append(consequence("new-run", text))
    newer = runs_for_boards(run.track.competition).filter(track=run.track, pk__gt=run.pk)
    alike = [other for other in newer if set(other.detectors) & set(run.detectors)]
    if running := [other for other in alike if other.state in UNDER_WAY]:
        raise refusal("running", f"A newer run of {_describe(running[0])} is under way.")
    if done := [other for other in alike if other.state == State.DONE]:
        text = f"Its rows replace those of the newer run of {_describe(done[-1])}."
        follows.append(consequence("replaces", text))
    return Effects(consequences=follows)


def _start_anew(run: Run, by: User) -> None:
    """Start a run with the same detectors and choices, on the track's present boards."""
    competition = run.track.competition
    splits = dict.fromkeys(each.split for each in boards_of(competition) if each.track == run.track)
    group = [detector_named(name) for name in run.detectors]
    again = _TrackStarter(run.track, list(splits), by).start(group, run.run_choices)
    record(competition, by, "results", f"Started {_describe(again)} again.")
    transaction.on_commit(advance_runs)


def _combine_again(member: Run, by: User) -> None:
    """Start the member's ensemble anew, unless that is still waiting for it or was cancelled."""
    ensemble = member.track.runs.filter(members=member).order_by("pk").last()
    if ensemble is None or ensemble.state in (State.HELD, State.CANCELLED):
        return
    group = [detector_named(name) for name in ensemble.detectors]
    again = create_run(member.track, group, [], ensemble.run_choices, by, ensemble.fit)
    again.targets.set(ensemble.targets.all())
    again.members.set(ensemble.members.all())
    record(member.track.competition, by, "results", f"Started {_describe(again)} again.")


def _replace_models(run: Run, replacements: Mapping[str, str], by: User) -> None:
    """Put other models in the place of some. The work of the rest is kept."""
    competition = run.track.competition
    choices = run.run_choices
    run.choices = asdict(replace(choices, replacements={**choices.replacements, **replacements}))
    run.save(update_fields=["choices"])
    # A replaced model's finished chunks are scored again, so that no result mixes two models.
    run.chunks.filter(model__in=replacements).update(
        state=State.HELD, packed_result=None, seconds=0
    )
    for old, new in replacements.items():
        record(competition, by, "results", f"Replaced {old} by {new} for {_describe(run)}.")


@transaction.atomic
def stop(run: Run) -> bool:
    """Publish no more of a run's chunks, drop late results, and return whether it was under way."""
    if run.state not in UNDER_WAY:
        return False
    lifecycle.hold(Run.objects.filter(pk=run.pk), forget=True, state=State.CANCELLED)
    lifecycle.hold(run.chunks.all(), forget=True)
    return True


@transaction.atomic
def restart(run: Run) -> bool:
    """Queue the unfinished chunks of a failed or cancelled run, and return whether it was one."""
    if run.state not in (State.FAILED, State.CANCELLED):
        return False
    lifecycle.hold(run.chunks.all(), forget=True)
    lifecycle.hold(Run.objects.filter(pk=run.pk), forget=True)
    transaction.on_commit(advance_runs)
    return True


def _describe(run: Run) -> str:
    return f"{', '.join(run.detectors)} on {run.track}"
