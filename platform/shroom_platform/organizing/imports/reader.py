"""Reading the files of an import, and checking each split that they would make or change."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from anyascii import anyascii
from django.conf import settings
from django.utils.text import slugify

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import (
    LEAST_SHARE,
    SLUG,
    SLUG_RULE,
    USUAL_SHARE,
    Competition,
)
from shroom_platform.datasets.models import Split, usual_place
from shroom_platform.datasets.store import inputs_of
from shroom_platform.organizing.competitions import check_task_fits
from shroom_platform.organizing.imports.corrections import (
    outdated_versions,
)
from shroom_platform.organizing.imports.preview import Import
from shroom_platform.organizing.imports.splits import (
    SHARED_BY_TRACKS,
    ImportChoices,
    SplitPlan,
)
from shroom_platform.organizing.portions import (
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
from shroom_scoring.kinds.base import Kind
from shroom_scoring.mapping.leaks import column_leaks, ids_tell, order_leaks, shuffled
from shroom_scoring.problems import Findings, Problem, Refused, listing, printable, quote
from shroom_scoring.tasks import BUILT_IN, Task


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
    tables = [  # in a comprehension, so that no file's bytes outlive its reading
        table
        for file in files
        for table in dataset_tables(file.content, file.name, settings.LIMITS, findings, task)
    ]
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
    splits = sorted(planner.plans.values(), key=lambda plan: (usual_place(plan.slug), plan.track))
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
    # A column that gives these public labels away would do the same in a later, hidden split.
    if plan.gold == "public" and kind.task.name not in BUILT_IN:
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
