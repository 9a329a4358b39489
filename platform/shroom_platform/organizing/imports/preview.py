"""What an import would do. Planning reads files and the database, and changes nothing."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from anyascii import anyascii
from django.conf import settings
from django.utils import timezone
from django.utils.text import slugify

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.audit.log import describe_changes
from shroom_platform.common.compression import NamedFile
from shroom_platform.common.declarations import Settings
from shroom_platform.common.plans import Effects, Preview, consequence
from shroom_platform.competitions.models import (
    LEAST_SHARE,
    SLUG,
    SLUG_RULE,
    USUAL_SHARE,
    Competition,
    Phase,
    Results,
)
from shroom_platform.datasets.boards import Board
from shroom_platform.datasets.models import PUBLIC_GOLD, USUAL_ORDER, Split
from shroom_platform.datasets.store import inputs_of
from shroom_platform.organizing.competitions import check_task_fits
from shroom_platform.organizing.imports.corrections import (
    RankMove,
    criterion_previews,
    moves_preview,
    outdated_versions,
    rank_moves,
)
from shroom_platform.organizing.leaks import (
    LabelledSplit,
    as_stored,
    has_other_columns,
    labelled_splits,
    leaks_among,
)
from shroom_platform.organizing.phase_plans import plan_opening
from shroom_platform.organizing.portions import (
    default_rules,
    describe_defaults,
    more_shown_by,
    share_shown_by,
    small_parts,
)
from shroom_scoring.datasets.broken_rows import with_advice, without_broken_rows
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.datasets.files import (
    Tracker,
    dataset_tables,
    read_datasets,
    untracked,
)
from shroom_scoring.datasets.splits import (
    ONLY_TRACK,
    has_one_track,
    locate,
    merge,
    newly_given_values,
    with_corrected_rows,
    with_keys_of,
)
from shroom_scoring.files.names import OTHER_NAMES_OF_VAL, usual_spelling
from shroom_scoring.files.table import Table
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.mapping.leaks import column_leaks, ids_tell, order_leaks, shuffled
from shroom_scoring.problems import Findings, Problem, Refused, listing, printable, quote
from shroom_scoring.tasks import BUILT_IN, Task

TRAIN = "train"
"""The split that gets no phase. It is released on import, with its labels."""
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
    only_given_rows: bool = False
    public_share: float | None = None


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
    public_share: float | None = None
    """The share that the import gives its phases, if its gold is hidden."""
    has_public_gold: bool = False
    """Whether the gold of a new split is public, even if its name isn't in `PUBLIC_GOLD`."""
    given_name: str = ""
    """What its files call it, if that isn't its slug."""
    is_shuffled: bool = False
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
        if self.slug == TRAIN and self.gets_first_gold and not self.phases:
            return True
        if self.stored:
            return self.stored.gold_is_public
        return self.has_public_gold or self.slug in PUBLIC_GOLD

    @property
    def gets_first_gold(self) -> bool:
        return self.dataset.has_gold and not (self.stored and self.stored.version.has_gold)

    @property
    def is_model_aware(self) -> bool:
        if self.stored:
            return self.stored.track.is_model_aware
        return self.dataset.kind.schema.is_model_aware(self.track)

    @property
    def name(self) -> str:
        return f"{self.slug}.{self.track}"

    @property
    def gold(self) -> str:
        if not self.dataset.has_gold:
            return "none"
        return "public" if self.gold_is_public else "hidden"

    @cached_property
    def counts(self) -> dict[str, dict[str, int]]:
        """How many datapoints have each value of each facet, by the facet's title."""
        counts = self.dataset.kind.display.count_facets(self.dataset.items)
        facets = [facet for facet in self.dataset.kind.display.facets if facet.field in counts]
        return {facet.title: dict(sorted(counts[facet.field].items())) for facet in facets}

    @property
    def needs_phase(self) -> bool:
        return self.dataset.has_gold and not self.phases and self.slug != TRAIN

    @property
    def opens_phase(self) -> bool:
        """Whether the import opens the split's new or draft phase."""
        if self.needs_phase:
            return self.open or self.gold_is_public
        return self.open and any(phase.is_draft for phase in self.phases)

    @property
    def filled_defaults(self) -> Settings:
        """The rules that a phase made by the import gets, apart from a share that was given."""
        rules = default_rules(Results.PUBLIC.value, is_hidden=not self.gold_is_public)
        if self.public_share and not self.gold_is_public:
            del rules["public_share"]
        return rules

    @property
    def new_rules(self) -> Settings:
        return {"public_share": self.public_share} | self.filled_defaults

    @property
    def reshared(self) -> list[Phase]:
        """The stored phases to which the import gives another public share."""
        if self.public_share is None or self.gold_is_public:
            return []
        others = [each for each in self.phases if each.public_share != self.public_share]
        return [phase for phase in others if not phase.is_published]

    @property
    def phases_after(self) -> list[Phase]:
        """Unsaved copies of the split's phases as the import leaves them."""
        if self.needs_phase:
            return [Phase(split_slug=self.slug, opens_at=timezone.now(), **self.new_rules)]
        phases = list(map(copy, self.phases))
        for phase in phases:
            if self.public_share and phase in self.reshared:
                phase.public_share = self.public_share
            if self.opens_phase and phase.is_draft:
                phase.opens_at = timezone.now()
        return phases

    @property
    def releases_early(self) -> bool:
        """Whether participants get the inputs without waiting for a phase to open."""
        if self.stored and self.stored.is_released_early:
            return True
        return self.slug == TRAIN or (self.open and not self.dataset.has_gold)

    @property
    def access(self) -> str:
        """A sentence or two on what participants can do with the split after the import."""
        if self.opens_phase or any(phase.state == "open" for phase in self.phases):
            return "Its phase is open: participants can download it and upload predictions."
        has_ended = any(phase.state in ("closed", "published") for phase in self.phases)
        if self.releases_early or has_ended:
            drafted = self.needs_phase or any(phase.is_draft for phase in self.phases)
            draft = " Its phase is a draft until you open it." if drafted else ""
            return f"Participants can download it.{draft}"
        if any(phase.state == "upcoming" for phase in self.phases):
            return "Private until its phase opens."
        if self.dataset.has_gold:
            return "Private: its phase is a draft until you open it."
        return "Private until its first phase opens. It gets a phase when its gold is loaded."

    @cached_property
    def consequences(self) -> list[Problem]:
        """What the import does to this split that has to be confirmed, apart from leaks."""
        texts = {}
        if self.gets_first_gold and self.gold_is_public and not self.open:
            advice = "To keep them hidden, give the split another name, such as test."
            if self.given_name:
                taken = f"{quote(self.given_name)} is taken for {self.slug}"
                texts["public-labels"] = f"{taken}, whose labels participants get. {advice}"
            elif self.slug == TRAIN:
                texts["public-labels"] = f"Participants get it at once, with its labels. {advice}"
        if self.stored and self.outcome == "updated":
            loaded = inputs_of(self.stored).positions.keys()
            if dropped := len(loaded - self.dataset.positions.keys()):
                texts["drops"] = (
                    f"{dropped:,} of its {len(loaded):,} datapoints are dropped, as the file lacks "
                    "them. To keep them, correct only the rows given."
                )
        if self.is_shuffled and not self.dataset.has_ids:
            texts["new-order"] = (
                "It has no ids, so predictions must follow the order of the site's download. "
                "Those made for your own file would be matched to the wrong rows."
            )
        return [
            replace(
                consequence(code, text), file=self.slug if code == "public-labels" else self.name
            )
            for code, text in texts.items()
        ]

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
        lines.append(self.access)
        if self.needs_phase:
            lines.append(describe_defaults(self.filled_defaults))
        if self.gold == "hidden" and (self.needs_phase or self.reshared):
            lines.append(_describe_share(self.public_share or USUAL_SHARE))
        return "\n  ".join(map(printable, lines))


def _describe_share(share: float) -> str:
    if share == 1:
        return "Live scores and results are on all of it, so many uploads can tell its labels."
    return "Live scores are on a secret public part of it, and official results on the rest."


@dataclass(frozen=True)
class Import:
    """What an import would do to all of its splits. `competition` is None for a new one."""

    choices: ImportChoices
    competition: Competition | None
    kind: Kind
    splits: list[SplitPlan]
    warnings: tuple[Problem, ...]
    is_recognized: bool = False
    """Whether the files were taken for a built-in task's, as no task was given."""

    @property
    def changes_anything(self) -> bool:
        has_new_task = self.competition is None or self.competition.task != self.kind.task
        return (
            has_new_task
            or self.launches
            or any(
                plan.stored is None
                or plan.outcome != "unchanged"
                or plan.new_values
                or plan.needs_phase
                or plan.opens_phase
                or plan.reshared
                or plan.releases_early != plan.stored.is_released_early
                for plan in self.splits
            )
        )

    @property
    def launches(self) -> bool:
        return self.choices.open and not (self.competition and self.competition.is_launched)

    @property
    def about_launch(self) -> str:
        """A sentence on who can see the competition, or "" if that doesn't change."""
        if self.launches:
            return "The competition is launched: everyone can see it."
        if self.competition is None:
            return "Only organizers can see the new competition, until you launch it."
        return ""

    def effects(self) -> Effects:
        """Return what the import would do. Only the uploads are counted anew with each call."""
        facts: dict[str, object] = {self.choices.competition: self.kind.task.as_toml()}
        for plan in self.splits:
            stored = plan.stored
            uploads = stored.entries.count() if stored and plan.outcome == "updated" else 0
            version = stored.current_id if stored else None
            facts[plan.name] = [plan.dataset.content_hash, version, uploads]
        return Effects(
            changes=[
                *filter(None, [self.about_task]),
                *(plan.summary for plan in self.splits),
                *filter(None, [self.about_launch]),
            ],
            consequences=[
                *dict.fromkeys(each for plan in self.splits for each in plan.consequences),
                *self._openings(),
                *self._more_shown(),
                *self._rescoring(),
                *self._leaks,
            ],
            warnings=self.warnings,
            facts=facts,
            previews=self._moves,
        )

    @property
    def about_task(self) -> str:
        """A sentence on the task that the competition gets, or "" if it keeps or was given it."""
        if self.is_recognized:
            return f"The data is read as the built-in task {quote(self.kind.task.name)}."
        if self.competition and self.competition.is_task_settled:
            changes = describe_changes(self.competition.task.as_dict(), self.kind.task.as_dict())
            return changes and printable(f"The task changes. {changes}")
        return ""

    def _openings(self) -> list[Problem]:
        """Ask what the Open button asks, for each organizer's draft phase that the import opens."""
        drafts = {
            phase.slug: phase
            for plan in self.splits
            for phase in plan.phases
            if plan.opens_phase and phase.is_draft and not phase.is_default
        }
        return [
            replace(each, text=f"Your draft phase {slug} opens now. {each.text}")
            for slug, phase in drafts.items()
            for each in plan_opening(phase, None).effects.consequences
            if each.code != "shows-more"
        ]

    def _more_shown(self) -> list[Problem]:
        after = {plan.slug: plan.phases_after for plan in self.splits if plan.phases}
        changed = [phase for phases in after.values() for phase in phases]
        return more_shown_by(self.competition, changed) if self.competition else []

    def _rescoring(self) -> list[Problem]:
        competition = self.competition
        if competition and competition.kind.metrics != self.kind.metrics:
            text = "The metrics change, so the stored uploads are scored again, and ranks may move."
            if competition.submissions.exists():
                return [consequence("metrics", text)]
        return []

    @cached_property
    def _leaks(self) -> list[Problem]:
        """The leaks of hidden gold that these splits, or the task's new columns, have a part in."""
        splits, has_new_columns = {}, False
        if self.competition:
            has_new_columns = has_other_columns(self.competition.task, self.kind.task)
            for split in labelled_splits(self.competition):
                splits[str(split)] = as_stored(split, self.kind, is_affected=has_new_columns)
        for plan in self.splits:
            splits.pop(plan.name, None)
            if plan.dataset.has_gold:
                splits[plan.name] = LabelledSplit(
                    name=plan.name,
                    load=partial(getattr, plan, "dataset"),
                    is_public=plan.gold_is_public,
                    is_model_aware=plan.is_model_aware,
                    is_affected=has_new_columns or plan.outcome != "unchanged",
                )
        return leaks_among(list(splits.values()))

    def _moves(self) -> list[Preview]:
        previews = []
        for plan in self.splits:
            for phase in plan.phases:
                if plan.stored and phase.slug in plan.moves:
                    board = Board(phase, plan.stored)
                    previews.append(moves_preview(board, plan.moves[phase.slug]))
                    previews += criterion_previews(board, plan.dataset)
        return previews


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
    if choices.public_share is not None and not LEAST_SHARE <= choices.public_share <= 1:
        text = f"The public share must be from {LEAST_SHARE} to 1, such as {USUAL_SHARE}."
        findings.fault("bad-setting", text)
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
    try:
        if faults := findings.fault.gathered():
            raise Refused(*with_advice(faults, tables))
        names = _usual_names(loaded, choices, competition)
        return replace(import_of(loaded, choices, findings, names), is_recognized=task is None)
    except Refused as refused:
        if task or not loaded:
            raise
        name, dataset = loaded[0]
        text = (
            f"It was read as the built-in task {quote(dataset.kind.task.name)}. Another task needs "
            "a task file, which the Import page can make from its columns."
        )
        raise Refused(*refused.problems, Problem(code="taken-for", text=text, file=name)) from None


def _usual_names(
    loaded: Sequence[tuple[str, Dataset]], choices: ImportChoices, competition: Competition | None
) -> dict[str, str]:
    """Return `val` for the split that the files call `dev` or the like, by that name.

    A split keeps its name if the competition already uses it, or if it would join another split.
    """
    given = {choices.split or place.split for each in loaded for place in locate(*each)}
    rivals = given & {"val", *OTHER_NAMES_OF_VAL}
    if len(rivals) != 1 or (name := rivals.pop()) == "val":
        return {}
    if competition and (
        Split.objects.of(competition).filter(slug=name).exists()
        or competition.phases.filter(split_slug=name).exists()
    ):
        return {}
    return {str(name): "val"}


def import_of(
    loaded: Sequence[tuple[str, Dataset]],
    choices: ImportChoices,
    findings: Findings | None = None,
    names: Mapping[str, str] | None = None,
) -> Import:
    """Return the import of datasets, each with a file name that gives its split and track.

    `names` has the slugs of any splits that the files call otherwise.
    """
    findings = findings or Findings()
    competition = Competition.objects.filter(slug=choices.competition).first()
    _, first_dataset = loaded[0]
    kind = first_dataset.kind
    planner = _Planner(choices, competition, kind, names or {})
    for name, dataset in loaded:
        planner.add(name, dataset, findings.about(name))
    for plan in planner.plans.values():
        _shuffle_if_telling(plan, findings.about(plan.name))
        _check_result(plan, findings.about(plan.name))
    findings.refuse_if_faulty()
    order = {slug: place for place, slug in enumerate(USUAL_ORDER)}
    splits = sorted(
        planner.plans.values(), key=lambda plan: (order.get(plan.slug, len(order)), plan.track)
    )
    return Import(choices, competition, kind, splits, findings.warnings)


def _check_slug(slug: str, what: str, findings: Findings) -> None:
    if not SLUG.search(slug):
        findings.fault("bad-slug", f"{quote(slug)} can't name a {what}: use {SLUG_RULE}.")


def _as_slug(name: str | None) -> str:
    """Return a slug for a split or track that a file names, such as `francais` for "Français"."""
    if not name or SLUG.search(name):
        return name or ""
    return slugify(anyascii(name))[:50] or name


class _Planner:
    """Works out the split and track of each dataset, and merges those that share both."""

    def __init__(
        self,
        choices: ImportChoices,
        competition: Competition | None,
        kind: Kind,
        names: Mapping[str, str],
    ) -> None:
        self.choices, self.kind, self.names = choices, kind, names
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
            given_name, own_track = (
                self.choices.split or _as_slug(place.split),
                _as_slug(place.track),
            )
            slug, track = self.names.get(given_name, given_name), chosen_track or own_track
            if not slug:
                text = "Its name doesn't say which split it is, such as val or test."
                findings.fault("which-split", text, options=("split",))
                return
            if own_track not in ("", track):
                findings.warn("other-track", f"It seems to be {place.track}, but goes to {track}.")
            _check_slug(slug, "split", findings)
            tracks = [track] if track else self._tracks_for(slug, findings)
            for each in tracks:
                _check_slug(each, "track", findings)
                self._add_to(slug, each, name, place.dataset, findings)
                if slug != given_name:
                    self.plans[slug, each].given_name = given_name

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
        join = with_corrected_rows if self.choices.only_given_rows else merge
        if plan := self.plans.get((slug, track)):
            plan.dataset = join(plan.dataset, new, findings)
        else:
            if self.choices.only_given_rows and not stored:
                findings.fault("no-split", f"There is no split {slug}.{track} to correct.")
            if stored and stored.version.content_hash != new.content_hash:
                old = replace(dataset_for(OPERATOR, stored), kind=self.kind)
                new = with_keys_of(old, new)
                if self.choices.only_given_rows or not self.choices.replace:
                    new = join(old, new, findings)
            phases = [phase for phase in self.phases if phase.split_slug == slug]
            plan = SplitPlan(slug, track, stored, new, phases=phases, open=self.choices.open)
            plan.public_share = self.choices.public_share
            self.plans[slug, track] = plan
        plan.files.append(printable(name))


def _shuffle_if_telling(plan: SplitPlan, findings: Findings) -> None:
    """Shuffle a split whose order tells its hidden labels, unless that wouldn't hide them."""
    dataset, stored = plan.dataset, plan.stored
    if plan.gold != "hidden" or plan.outcome == "unchanged":
        return
    if stored and stored.is_released() and inputs_of(stored).positions == dataset.positions:
        return
    if (leaks := order_leaks(dataset)) and not ids_tell(dataset):
        plan.dataset = shuffled(dataset)
        if plan.outcome != "unchanged":
            plan.is_shuffled = True
            findings.warn("shuffled", f"{leaks[0].text} So its rows are shuffled.")


def _check_result(plan: SplitPlan, findings: Findings) -> None:
    """Report faults and warnings about the split as the import would leave it."""
    dataset, kind, stored = plan.dataset, plan.dataset.kind, plan.stored
    aware = plan.is_model_aware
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
    if plan.gold == "public" and kind.task.name not in BUILT_IN:  # hidden splits may follow
        findings.warn.extend(replace(leak, file=plan.name) for leak in column_leaks(dataset))
    _warn_of_small_parts(plan, findings)
    if stored and plan.outcome == "updated":
        plan.outdates = outdated_versions(stored, plan.dataset)
        _warn_of_entries(plan, stored, findings)
    if stored and plan.outcome == "unchanged" and dataset.has_gold:
        plan.new_values = newly_given_values(dataset_for(OPERATOR, stored), dataset)
    if stored and stored.version.has_gold and not dataset.has_gold:
        findings.warn("gold-dropped", "The new version has no gold, so its boards will be empty.")


def _warn_of_small_parts(plan: SplitPlan, findings: Findings) -> None:
    if plan.gold == "hidden" and (plan.outcome != "unchanged" or plan.reshared or plan.opens_phase):
        for small in small_parts(plan.name, plan.dataset, share_shown_by(plan.phases_after)):
            findings.warn(small.code, small.text)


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
