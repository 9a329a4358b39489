"""What an import would do. Planning reads files and the database, and changes nothing."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.conf import settings

from shroom_platform.common.packing import NamedFile
from shroom_platform.competitions.models import SLUG, SLUG_RULE, Competition, Phase, Results
from shroom_platform.datasets import store
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import USUAL_ORDER, Split
from shroom_platform.organizing.imports.corrections import Move, outdated_versions, rank_moves
from shroom_platform.organizing.phases import PROBING_RISK
from shroom_scoring.datasets.loading import Tracker, load_datasets, untracked
from shroom_scoring.datasets.merging import merge, with_keys_of
from shroom_scoring.files.names import usual_spelling
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Dataset
from shroom_scoring.problems import Findings, Problem, printable, quote

PUBLIC_GOLD = ("trial", "val")
RELEASED_AT_ONCE = ("train",)
"""These have no phase to wait for."""
SHARED_BY_TRACKS = ("trial",)


@dataclass(frozen=True)
class ImportChoices:
    competition: str
    split: str = ""
    track: str = ""
    open: bool = False
    replace: bool = False


@dataclass
class SplitPlan:
    slug: str
    track: str
    stored: Split | None
    dataset: Dataset
    files: list[str] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    """Those that already take this split."""
    open: bool = False

    @property
    def outcome(self) -> str:
        if self.stored is None:
            return "new"
        same = self.stored.version.content_hash == self.dataset.content_hash
        return "unchanged" if same else "updated"

    @property
    def gold_is_public(self) -> bool:
        return self.stored.gold_is_public if self.stored else self.slug in PUBLIC_GOLD

    @property
    def gold(self) -> str:
        return (
            "none" if not self.dataset.has_gold else "public" if self.gold_is_public else "hidden"
        )

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        counts = self.dataset.kind.count_facets(self.dataset)
        facets = [facet for facet in self.dataset.kind.facets if facet.field in counts]
        return {facet.title: dict(sorted(counts[facet.field].items())) for facet in facets}

    @property
    def needs_phase(self) -> bool:
        return self.dataset.has_gold and not self.phases

    @property
    def opens_phase(self) -> bool:
        """Whether its new or draft phase is opened."""
        if self.needs_phase:
            return self.open or self.gold_is_public
        return self.open and any(phase.is_draft for phase in self.phases)

    @property
    def releases_early(self) -> bool:
        was = self.stored is not None and self.stored.is_released_early
        return was or self.slug in RELEASED_AT_ONCE or (self.open and not self.dataset.has_gold)

    @property
    def access(self) -> str:
        """In words, what participants will have of the split."""
        if self.opens_phase or any(phase.state == "open" for phase in self.phases):
            is_limited = self.phases and all(
                p.results == Results.BLIND or p.total_quota or p.daily_quota for p in self.phases
            )
            risk = f" {PROBING_RISK}" if self.gold == "hidden" and not is_limited else ""
            return f"Its phase is open: participants can download it and upload predictions.{risk}"
        if self.releases_early or any(p.state in ("closed", "published") for p in self.phases):
            drafted = self.needs_phase or any(phase.is_draft for phase in self.phases)
            draft = f" Its phase is a draft until you open it. {PROBING_RISK}" if drafted else ""
            return f"Participants can download it.{draft}"
        if any(phase.state == "upcoming" for phase in self.phases):
            return "Private until its phase opens."
        if self.dataset.has_gold:
            return f"Private: its phase is a draft until you open it. {PROBING_RISK}"
        return "Private until its first phase opens. It gets a phase when its gold is loaded."

    def moves(self) -> dict[str, list[Move]]:
        """By phase, how the ranks would move. This scores every entry."""
        if self.stored is None or self.outcome != "updated":
            return {}
        boards = [Board(phase, self.stored) for phase in self.phases]
        return {b.phase.slug: moves for b in boards if (moves := rank_moves(b, self.dataset))}


@dataclass(frozen=True)
class Plan:
    choices: ImportChoices
    competition: Competition | None
    kind: Kind
    splits: list[SplitPlan]
    warnings: tuple[Problem, ...]

    @property
    def changes_anything(self) -> bool:
        return any(
            plan.stored is None
            or plan.outcome != "unchanged"
            or plan.needs_phase
            or plan.opens_phase
            or plan.releases_early != plan.stored.is_released_early
            for plan in self.splits
        )

    @property
    def fingerprint(self) -> str:
        """Differs if the same files would now do something else."""
        parts = [
            (p.slug, p.track, p.outcome, p.dataset.content_hash, p.access) for p in self.splits
        ]
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def plan_import(
    files: Iterable[NamedFile], choices: ImportChoices, tracker: Tracker = untracked
) -> Plan:
    """Raises `Refused` with the faults of all files."""
    findings = Findings()
    for what in ("competition", "split", "track"):
        if (slug := getattr(choices, what)) or what == "competition":
            _check_slug(slug, what, findings)
    findings.refuse_if_faulty()
    loaded = [
        pair
        for file in files
        for pair in load_datasets(
            file.content, file.name, settings.LIMITS, findings, tracker=tracker
        )
    ]
    findings.refuse_if_faulty()
    return plan_datasets(loaded, choices, findings)


def plan_datasets(
    loaded: Sequence[tuple[str, Dataset]], choices: ImportChoices, findings: Findings | None = None
) -> Plan:
    """Each dataset comes with a file's name, which says where it goes."""
    findings = findings or Findings()
    competition = Competition.objects.filter(slug=choices.competition).first()
    kind = competition.kind if competition and competition.tracks.exists() else loaded[0][1].kind
    planner = _Planner(choices, competition, kind)
    for name, dataset in loaded:
        planner.add(name, dataset, findings.about(name))
    for plan in planner.plans.values():
        _check_result(plan, findings.about(f"{plan.slug}.{plan.track}"))
    findings.refuse_if_faulty()
    order = {slug: place for place, slug in enumerate(USUAL_ORDER)}
    splits = sorted(planner.plans.values(), key=lambda p: (order.get(p.slug, len(order)), p.track))
    return Plan(choices, competition, kind, splits, findings.warnings)


def _check_slug(slug: str, what: str, findings: Findings) -> None:
    if not SLUG.search(slug):
        findings.fault("bad-slug", f"{quote(slug)} can't name a {what}: use {SLUG_RULE}.")


class _Planner:
    def __init__(self, choices: ImportChoices, competition: Competition | None, kind: Kind) -> None:
        self.choices, self.kind = choices, kind
        splits = Split.objects.of(competition) if competition else []
        self.stored = {(split.slug, split.track.slug): split for split in splits}
        self.phases = list(competition.phases.all()) if competition else []
        self.plans: dict[tuple[str, str], SplitPlan] = {}

    def add(self, name: str, dataset: Dataset, findings: Findings) -> None:
        if dataset.kind is not self.kind:
            text = (
                f"It is {dataset.kind.name} data, and the competition is for {self.kind.name} data."
            )
            findings.fault("wrong-kind", text)
            return
        chosen_track = usual_spelling(self.choices.track, self.kind.tracks)
        for place in self.kind.locate(name, dataset):
            slug, track = self.choices.split or place.split, chosen_track or place.track
            if not slug:
                text = "Its name doesn't say which split it is, such as val or test."
                findings.fault("which-split", text, options=("split",))
                return
            if place.track not in (None, track):
                findings.warn("other-track", f"It seems to be {place.track}, but goes to {track}.")
            _check_slug(slug, "split", findings)
            for each in [track] if track else self._tracks_for(slug, findings):
                _check_slug(each, "track", findings)
                self._add_to(slug, each, name, place.dataset, findings)

    def _tracks_for(self, slug: str, findings: Findings) -> list[str]:
        """For a file that names no track."""
        known = sorted({track for _, track in (*self.stored, *self.plans)})
        if slug in SHARED_BY_TRACKS and self.kind.tracks:
            usual = set(known) <= set(self.kind.tracks)
            tracks = list(self.kind.tracks) if usual else known
            findings.warn("all-tracks", f"It names no track, so it goes to {' and '.join(tracks)}.")
            return tracks
        if len(known) == 1 and known[0] not in self.kind.tracks:
            return known
        findings.fault("which-track", "Its name doesn't say which track it is.", options=("track",))
        return []

    def _add_to(self, slug: str, track: str, name: str, new: Dataset, findings: Findings) -> None:
        stored = self.stored.get((slug, track))
        if plan := self.plans.get((slug, track)):
            plan.dataset = merge(plan.dataset, new, findings)
        else:
            if stored and stored.version.content_hash != new.content_hash:
                old = store.whole_dataset(stored)
                new = with_keys_of(old, new)
                new = new if self.choices.replace else merge(old, new, findings)
            phases = [phase for phase in self.phases if phase.split_slug == slug]
            plan = SplitPlan(slug, track, stored, new, phases=phases, open=self.choices.open)
            self.plans[slug, track] = plan
        plan.files.append(printable(name))


def _check_result(plan: SplitPlan, findings: Findings) -> None:
    dataset, kind, stored = plan.dataset, plan.dataset.kind, plan.stored
    aware = stored.track.is_model_aware if stored else kind.is_model_aware(plan.track)
    if not dataset.has_texts and not dataset.has_ids:
        findings.fault("no-texts", "It has neither texts nor ids, so its gold belongs to nothing.")
    elif not dataset.has_texts:
        findings.warn("no-texts", "It has gold but no texts yet. Load its inputs next.")
    elif (
        aware
        and plan.track in kind.tracks
        and not any(item.inputs.get(kind.checkpoint_field) for item in dataset.items)
    ):
        findings.warn("no-checkpoints", "This model-aware split names no checkpoints.")
    elif (
        not aware
        and plan.track not in kind.tracks
        and kind.checkpoint_field in dataset.items[0].inputs
    ):
        findings.warn(
            "hidden-checkpoints", "This track isn't model-aware, so its checkpoints are hidden."
        )
    if stored and plan.outcome == "updated":
        _warn_of_entries(plan, stored, findings)
    if stored and stored.version.has_gold and not dataset.has_gold:
        findings.warn("gold-dropped", "The new version has no gold, so its boards will be empty.")


def _warn_of_entries(plan: SplitPlan, stored: Split, findings: Findings) -> None:
    outdated = outdated_versions(stored, plan.dataset)
    if count := stored.entries.filter(checked_against__in=outdated, is_outdated=False).count():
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
