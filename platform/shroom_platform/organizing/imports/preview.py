"""What an import would do. Planning reads files and the database, and changes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from django.conf import settings

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.common.compression import NamedFile
from shroom_platform.common.plans import Effects, Preview
from shroom_platform.competitions.models import SLUG, SLUG_RULE, Competition, Phase, Results
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import USUAL_ORDER, Split
from shroom_platform.organizing.competitions import check_task_fits
from shroom_platform.organizing.imports.corrections import (
    RankMove,
    moves_preview,
    outdated_versions,
    rank_moves,
)
from shroom_platform.organizing.phases import PROBING_RISK
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.files import (
    Tracker,
    dataset_tables,
    read_datasets,
    untracked,
    with_advice,
    without_broken_rows,
)
from shroom_scoring.datasets.splits import (
    ONLY_TRACK,
    has_one_track,
    locate,
    merge,
    newly_given_values,
    with_keys_of,
)
from shroom_scoring.files.names import usual_spelling
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.mapping.leaks import warn_of_leaks
from shroom_scoring.problems import Findings, Problem, Refused, listing, printable, quote
from shroom_scoring.tasks import BUILT_IN, Task

PUBLIC_GOLD = ("trial", "val")
"""The splits whose gold is public from the start."""
RELEASED_AT_ONCE = ("train",)
"""The splits that are released on import, since they have no phase to wait for."""
SHARED_BY_TRACKS = ("trial",)
"""The splits that go to every track if their file names none."""


@dataclass(frozen=True)
class ImportChoices:
    """The options of `shroom import`, which the import page offers too."""

    competition: str
    split: str = ""
    track: str = ""
    open: bool = False
    replace: bool = False
    skip_broken_rows: bool = False


@dataclass
class SplitPlan:
    """What an import would do to one split on one track."""

    slug: str
    track: str
    stored: Split | None
    dataset: Dataset
    files: list[str] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    """The phases that already use this split."""
    open: bool = False
    has_public_gold: bool = False
    """Whether the gold of a new split is public, even if its name isn't in `PUBLIC_GOLD`."""
    outdates: list[int] = field(default_factory=list)
    """The ids of the stored versions whose entries can't be scored on the new one."""
    new_values: dict[str, Fields] = field(default_factory=dict)
    """The gold, by key, of an unchanged split's datapoints that the files write in other values."""

    @property
    def outcome(self) -> str:
        if self.stored is None:
            return "new"
        same = self.stored.version.content_hash == self.dataset.content_hash
        return "unchanged" if same else "updated"

    @property
    def gold_is_public(self) -> bool:
        if self.stored:
            return self.stored.gold_is_public
        return self.has_public_gold or self.slug in PUBLIC_GOLD

    @property
    def gold(self) -> str:
        if not self.dataset.has_gold:
            return "none"
        return "public" if self.gold_is_public else "hidden"

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """How many datapoints have each value of each facet, by the facet's title."""
        counts = self.dataset.kind.display.count_facets(self.dataset.items)
        facets = [facet for facet in self.dataset.kind.display.facets if facet.field in counts]
        return {facet.title: dict(sorted(counts[facet.field].items())) for facet in facets}

    @property
    def needs_phase(self) -> bool:
        return self.dataset.has_gold and not self.phases

    @property
    def opens_phase(self) -> bool:
        """Whether the import opens the split's new or draft phase."""
        if self.needs_phase:
            return self.open or self.gold_is_public
        return self.open and any(phase.is_draft for phase in self.phases)

    @property
    def releases_early(self) -> bool:
        """Whether participants get the inputs without waiting for a phase to open."""
        if self.stored and self.stored.is_released_early:
            return True
        return self.slug in RELEASED_AT_ONCE or (self.open and not self.dataset.has_gold)

    @property
    def access(self) -> str:
        """A sentence or two on what participants can do with the split after the import."""
        if self.opens_phase or any(phase.state == "open" for phase in self.phases):
            is_limited = bool(self.phases) and all(map(_limits_probing, self.phases))
            risk = f" {PROBING_RISK}" if self.gold == "hidden" and not is_limited else ""
            return f"Its phase is open: participants can download it and upload predictions.{risk}"
        has_ended = any(phase.state in ("closed", "published") for phase in self.phases)
        if self.releases_early or has_ended:
            drafted = self.needs_phase or any(phase.is_draft for phase in self.phases)
            draft = f" Its phase is a draft until you open it. {PROBING_RISK}" if drafted else ""
            return f"Participants can download it.{draft}"
        if any(phase.state == "upcoming" for phase in self.phases):
            return "Private until its phase opens."
        if self.dataset.has_gold:
            return f"Private: its phase is a draft until you open it. {PROBING_RISK}"
        return "Private until its first phase opens. It gets a phase when its gold is loaded."

    @cached_property
    def moves(self) -> dict[str, list[RankMove]]:
        """Return, by phase, how the import would change the ranks. This scores every entry."""
        if self.stored is None or self.outcome != "updated":
            return {}
        by_phase = {}
        for phase in self.phases:
            if moves := rank_moves(Board(phase, self.stored), self.dataset):
                by_phase[phase.slug] = moves
        return by_phase

    @cached_property
    def summary(self) -> str:
        """What the import does to the split, in a few lines."""
        size = f"{len(self.dataset.items):,} datapoints"
        lines = [f"{self.slug} / {self.track}: {self.outcome}, {size}, gold: {self.gold}"]
        for title, counts in self.counts.items():
            lines.append(f"{title}: " + ", ".join(f"{value} {n:,}" for value, n in counts.items()))
        if self.new_values:
            text = "Labels that downloads will give in this file's own values, with the same scores"
            lines.append(f"{text}: {len(self.new_values):,}")
        return "\n  ".join(map(printable, [*lines, self.access]))


def _limits_probing(phase: Phase) -> bool:
    return phase.results == Results.BLIND or bool(phase.total_quota or phase.daily_quota)


@dataclass(frozen=True)
class Import:
    """What an import would do to all of its splits. `competition` is None for a new one."""

    choices: ImportChoices
    competition: Competition | None
    kind: Kind
    splits: list[SplitPlan]
    warnings: tuple[Problem, ...]

    @property
    def changes_anything(self) -> bool:
        has_new_task = self.competition is None or self.competition.task != self.kind.task
        return has_new_task or any(
            plan.stored is None
            or plan.outcome != "unchanged"
            or plan.new_values
            or plan.needs_phase
            or plan.opens_phase
            or plan.releases_early != plan.stored.is_released_early
            for plan in self.splits
        )

    def effects(self) -> Effects:
        """Return what the import would do. Only the uploads are counted anew with each call."""
        facts: dict[str, object] = {self.choices.competition: self.kind.task.as_toml()}
        for plan in self.splits:
            stored = plan.stored
            uploads = stored.entries.count() if stored and plan.outcome == "updated" else 0
            version = stored.current_id if stored else None
            facts[f"{plan.slug}.{plan.track}"] = [plan.dataset.content_hash, version, uploads]
        changes = [plan.summary for plan in self.splits]
        return Effects(changes=changes, warnings=self.warnings, facts=facts, previews=self._moves)

    def _moves(self) -> list[Preview]:
        return [
            moves_preview(Board(phase, plan.stored), plan.moves[phase.slug])
            for plan in self.splits
            for phase in plan.phases
            if plan.stored and phase.slug in plan.moves
        ]


def read_import(
    files: Iterable[NamedFile],
    choices: ImportChoices,
    tracker: Tracker = untracked,
    task: Task | None = None,
) -> Import:
    """Read the files to be imported, or raise `Refused` with the faults of them all.

    They are read with `task`, which then becomes the competition's. Without one they are read with
    the competition's own, or else as the built-in task that recognizes them.
    """
    findings = Findings()
    _check_slug(choices.competition, "competition", findings)
    if choices.split:
        _check_slug(choices.split, "split", findings)
    if choices.track:
        _check_slug(choices.track, "track", findings)
    findings.refuse_if_faulty()
    competition = Competition.objects.filter(slug=choices.competition).first()
    if competition and competition.is_task_settled:
        task = task or competition.task
        check_task_fits(competition, task)
    tables: list[Table] = []
    for file in files:
        tables += dataset_tables(file.content, file.name, settings.LIMITS, findings, task)
    if choices.skip_broken_rows:
        tables, findings = without_broken_rows(tables, task, findings)
    loaded = read_datasets(tables, findings, tracker=tracker, task=task)
    if faults := findings.fault.gathered():
        raise Refused(*with_advice(faults, tables))
    return import_of(loaded, choices, findings)


def import_of(
    loaded: Sequence[tuple[str, Dataset]], choices: ImportChoices, findings: Findings | None = None
) -> Import:
    """Return the import of datasets, each with a file name that gives its split and track."""
    findings = findings or Findings()
    competition = Competition.objects.filter(slug=choices.competition).first()
    _, first_dataset = loaded[0]
    kind = first_dataset.kind
    planner = _Planner(choices, competition, kind)
    for name, dataset in loaded:
        planner.add(name, dataset, findings.about(name))
    for plan in planner.plans.values():
        _check_result(plan, findings.about(f"{plan.slug}.{plan.track}"))
    findings.refuse_if_faulty()
    order = {slug: place for place, slug in enumerate(USUAL_ORDER)}
    splits = sorted(
        planner.plans.values(), key=lambda plan: (order.get(plan.slug, len(order)), plan.track)
    )
    return Import(choices, competition, kind, splits, findings.warnings)


def _check_slug(slug: str, what: str, findings: Findings) -> None:
    if not SLUG.search(slug):
        findings.fault("bad-slug", f"{quote(slug)} can't name a {what}: use {SLUG_RULE}.")


class _Planner:
    """Works out the split and track of each dataset, and merges those that share both."""

    def __init__(self, choices: ImportChoices, competition: Competition | None, kind: Kind) -> None:
        self.choices, self.kind = choices, kind
        splits = Split.objects.of(competition) if competition else []
        self.stored = {(split.slug, split.track.slug): split for split in splits}
        self.phases = list(competition.phases.all()) if competition else []
        self.plans: dict[tuple[str, str], SplitPlan] = {}

    def add(self, name: str, dataset: Dataset, findings: Findings) -> None:
        if dataset.kind != self.kind:
            text = f"It is {dataset.kind.task.name} data, and the first is {self.kind.task.name}."
            findings.fault("wrong-kind", text)
            return
        chosen_track = usual_spelling(self.choices.track, self.kind.task.tracks)
        for place in locate(name, dataset):
            slug, track = self.choices.split or place.split, chosen_track or place.track
            if not slug:
                text = "Its name doesn't say which split it is, such as val or test."
                findings.fault("which-split", text, options=("split",))
                return
            if place.track not in (None, track):
                findings.warn("other-track", f"It seems to be {place.track}, but goes to {track}.")
            _check_slug(slug, "split", findings)
            tracks = [track] if track else self._tracks_for(slug, findings)
            for each in tracks:
                _check_slug(each, "track", findings)
                self._add_to(slug, each, name, place.dataset, findings)

    def _tracks_for(self, slug: str, findings: Findings) -> list[str]:
        """Return the tracks for a file that names none, or report a fault if that is unclear."""
        known = sorted({track for _, track in (*self.stored, *self.plans)})
        if slug in SHARED_BY_TRACKS and self.kind.task.tracks:
            usual = set(known) <= set(self.kind.task.tracks)
            tracks = list(self.kind.task.tracks) if usual else known
            findings.warn("all-tracks", f"It names no track, so it goes to {' and '.join(tracks)}.")
            return tracks
        if len(known) == 1 and known[0] not in self.kind.task.tracks:
            return known
        if not known and has_one_track(self.kind.task):
            return [ONLY_TRACK]
        findings.fault("which-track", "Its name doesn't say which track it is.", options=("track",))
        return []

    def _add_to(self, slug: str, track: str, name: str, new: Dataset, findings: Findings) -> None:
        """Merge a dataset into the plan for a split and track, or start that plan with it."""
        stored = self.stored.get((slug, track))
        if plan := self.plans.get((slug, track)):
            plan.dataset = merge(plan.dataset, new, findings)
        else:
            if stored and stored.version.content_hash != new.content_hash:
                old = replace(dataset_for(OPERATOR, stored), kind=self.kind)
                new = with_keys_of(old, new)
                if not self.choices.replace:
                    new = merge(old, new, findings)
            phases = [phase for phase in self.phases if phase.split_slug == slug]
            plan = SplitPlan(slug, track, stored, new, phases=phases, open=self.choices.open)
            self.plans[slug, track] = plan
        plan.files.append(printable(name))


def _check_result(plan: SplitPlan, findings: Findings) -> None:
    """Report faults and warnings about the split as the import would leave it."""
    dataset, kind, stored = plan.dataset, plan.dataset.kind, plan.stored
    aware = stored.track.is_model_aware if stored else kind.schema.is_model_aware(plan.track)
    if not dataset.has_texts and not dataset.has_ids:
        findings.fault("no-texts", "It has neither texts nor ids, so its gold belongs to nothing.")
    elif not dataset.has_texts:
        findings.warn("no-texts", "It has gold but no texts yet. Load its inputs next.")
    elif (
        aware
        and plan.track in kind.task.tracks
        and not any(item.inputs.get(kind.schema.checkpoint_field) for item in dataset.items)
    ):
        findings.warn("no-checkpoints", "This model-aware split names no checkpoints.")
    elif (
        not aware
        and plan.track not in kind.task.tracks
        and kind.schema.checkpoint_field in dataset.items[0].inputs
    ):
        findings.warn(
            "hidden-checkpoints", "This track isn't model-aware, so its checkpoints are hidden."
        )
    if kind.task.name not in BUILT_IN:
        warn_of_leaks(dataset, findings)
    if stored and plan.outcome == "updated":
        plan.outdates = outdated_versions(stored, plan.dataset)
        _warn_of_entries(plan, stored, findings)
    if stored and plan.outcome == "unchanged" and dataset.has_gold:
        plan.new_values = newly_given_values(dataset_for(OPERATOR, stored), dataset)
    if stored and stored.version.has_gold and not dataset.has_gold:
        findings.warn("gold-dropped", "The new version has no gold, so its boards will be empty.")


def _warn_of_entries(plan: SplitPlan, stored: Split, findings: Findings) -> None:
    """Warn of what a new version does to the split's entries and published results."""
    outdated = plan.outdates
    leaving = stored.entries.filter(checked_against__in=outdated, is_outdated=False)
    baselines = leaving.filter(submission__baseline__is_removed=False)
    if names := sorted(set(baselines.values_list("submission__baseline__name", flat=True))):
        text = f"The baselines {listing(names)} leave its boards. Run or upload them again."
        findings.warn("baselines-outdated", text)
    if count := leaving.exclude(submission__team=None).count():
        text = (
            f"It adds datapoints or changes their texts, so earlier entries ({count:,}) become "
            "outdated and leave the boards. Their teams are told, and get their quota back."
        )
        findings.warn("outdating", text)
    if plan.dataset.has_gold and stored.entries.exclude(checked_against__in=outdated).exists():
        findings.warn("rescoring", "Its uploads will be scored on the new version, at no cost.")
    for phase in plan.phases:
        if phase.is_published:
            text = f"The official results of {phase} stay as they are, until you publish again."
            findings.warn("published", text)
