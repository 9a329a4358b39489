"""Starting, cancelling and resuming runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.baselines.dispatch import UNDER_WAY, advance
from shroom_platform.baselines.models import Chunk, Run, examples_in
from shroom_platform.competitions.models import Competition, Track
from shroom_platform.datasets.boards import boards_of
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.jobs import lifecycle
from shroom_platform.jobs.models import State
from shroom_scoring.problems import Refused, refusal
from shroom_worker import Detector, Needs
from shroom_worker.detectors.registry import all_detectors
from shroom_worker.runs.choices import RunChoices
from shroom_worker.runs.chunks import cut_into_chunks, share_passes
from shroom_worker.transport.app import CPU, GPU

FIT_SPLITS = ("val", "trial")
"""In the order of preference. Their gold is public: hidden gold is never fitted on."""

Cuts = list[tuple[SplitVersion, list[int]]]
"""For each chunk, a split's version and the positions in it."""


def detectors_for(competition: Competition) -> list[Detector]:
    return [each for each in all_detectors().values() if competition.kind_name in each.kinds]


@transaction.atomic
def start_runs(
    competition: Competition,
    detectors: Sequence[Detector],
    choices: RunChoices,
    models: Mapping[str, str] | None = None,
    user: User | None = None,
) -> tuple[list[Run], list[str]]:
    """Run the detectors on every board. Returns the runs, and why any couldn't start.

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
        starter = _Starter(track, list(of_track.values()), user)
        for group in sorted(share_passes(usable), key=lambda group: bool(group[0].members)):
            try:
                model = (models or {}).get(group[0].name, "")
                runs.append(starter.start(group, replace(choices, model=model)))
            except Refused as refused:
                skipped.append(f"Not started on {track}: {refused.problems[0].description}")
    transaction.on_commit(advance)
    return runs, skipped


class _Starter:
    def __init__(self, track: Track, splits: list[Split], user: User | None) -> None:
        self.track, self.user = track, user
        self.targets = [split.version for split in splits]
        self.members: list[Run] = []
        public = {s.slug: s.version for s in splits if s.gold_is_public and s.version.has_gold}
        fits = [public[slug] for slug in FIT_SPLITS if slug in public]
        self.fit = fits[0] if fits and track.competition.kind.is_calibrated else None

    def start(self, group: list[Detector], choices: RunChoices) -> Run:
        first, names = group[0], [detector.name for detector in group]
        if first.needs_fit and self.fit is None:
            raise refusal("no-fit", f"{first.name} needs a labelled val split to fit on.")
        if first.members and not self.members:
            raise refusal(
                "no-members", f"{first.name} combines other baselines. Start some with it."
            )
        under_way = self.track.runs.filter(state__in=UNDER_WAY, targets__isnull=False)
        if any(run.detectors == names for run in under_way):
            raise refusal("running", f"{', '.join(names)} is running already.")
        cuts = [] if first.members else cut(self.track, group, self.targets, choices)
        run = create_run(self.track, group, cuts, choices, self.user, self.fit)
        run.targets.set(self.targets)
        if first.members:
            run.members.set(self.members)
        elif not first.needs_fit:
            self.members.append(run)
        return run


def cut(
    track: Track, group: list[Detector], versions: Sequence[SplitVersion], choices: RunChoices
) -> Cuts:
    """It reads every datapoint, which takes seconds for a large pool."""
    return [
        (version, positions)
        for version in versions
        for positions in cut_into_chunks(group, examples_in(version, track), choices)
    ]


def create_run(
    track: Track,
    group: list[Detector],
    cuts: Cuts,
    choices: RunChoices,
    user: User | None,
    fit: SplitVersion | None = None,
) -> Run:
    """Unless it is given targets, it puts nothing on a board, and `columns_of` has its scores."""
    run = track.runs.create(
        state=State.HELD,
        detectors=[detector.name for detector in group],
        choices=asdict(choices),
        fit=fit,
        started_by=user,
    )
    queue = CPU if group[0].needs is Needs.TEXTS else GPU
    Chunk.objects.bulk_create(
        Chunk(run=run, state=State.HELD, version=version, positions=p, size=len(p), queue=queue)
        for version, p in cuts
    )
    return run


@transaction.atomic
def cancel_run(run: Run) -> None:
    """No more chunks are published, and results that are still to come are dropped."""
    if run.state in UNDER_WAY:
        lifecycle.hold(Run.objects.filter(pk=run.pk), forget=True, state=State.CANCELLED)
        lifecycle.hold(run.chunks.all(), forget=True)


@transaction.atomic
def resume_run(run: Run) -> None:
    """Chunks that are done stay done."""
    if run.state in (State.FAILED, State.CANCELLED):
        lifecycle.hold(run.chunks.all(), forget=True)
        lifecycle.hold(Run.objects.filter(pk=run.pk), forget=True)
        transaction.on_commit(advance)
