"""Carrying out an import plan. All of it takes effect at once, or none of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.common.plans import Plan
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.competitions.slugs import lock_named
from shroom_platform.datasets.drafts import (
    discard_drafts,
    fill_draft,
    start_draft,
    store_values,
    switch_to,
)
from shroom_platform.datasets.images.store import ImagePlan, save_images, store_contents
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.organizing.competitions import save_competition
from shroom_platform.organizing.imports.corrections import update_entries
from shroom_platform.organizing.imports.preview import Import
from shroom_platform.organizing.imports.splits import SplitPlan
from shroom_platform.organizing.own_metrics import check_may_store
from shroom_platform.organizing.phases import open_phase, save_phases
from shroom_scoring.datasets.files import Tracker, untracked
from shroom_scoring.problems import refusal

Drafts = dict[tuple[str, str], SplitVersion]
"""The new versions of an import, by the slugs of their split and track."""


def plan_import(
    importing: Import,
    user: User | None = None,
    tracker: Tracker = untracked,
    images: ImagePlan | None = None,
) -> Plan[Competition]:
    """Plan to save the splits, with any images, and to set up their phases.

    The competition is created if it is new.
    """
    check_may_store(importing.kind.task, importing.competition, user)  # before any slow writing
    drafts: Drafts = {}

    @contextmanager
    def preparation() -> Iterator[None]:
        with _writing(drafts, importing, user, tracker):
            if images:
                store_contents(images)
            yield

    def act() -> Competition:
        competition = _switch_to_drafts(importing, drafts, user)
        if images:
            save_images(competition, images, user)
        return competition

    return Plan(
        title="Import the files",
        read=importing.effects,
        preparation=preparation,
        lock=lambda: lock_named(importing.choices.competition),
        act=act,
    )


@contextmanager
def _writing(
    drafts: Drafts, importing: Import, user: User | None, tracker: Tracker
) -> Iterator[None]:
    """Write the new versions into `drafts`, with no lock. If the block fails, delete them."""
    try:
        for split in importing.splits:
            if split.outcome != "unchanged":
                draft = start_draft(split.dataset, ", ".join(split.files), user)
                drafts[split.slug, split.track] = draft
                fill_draft(draft, split.dataset, f"{split.slug}.{split.track}", tracker)
        yield
    except BaseException:
        with suppress(DatabaseError):  # if storage is full, a later import deletes them
            discard_drafts(SplitVersion.objects.filter(pk__in=[d.pk for d in drafts.values()]))
        raise


def _switch_to_drafts(importing: Import, drafts: Drafts, user: User | None) -> Competition:
    """Carry out the rest of the import, in one short transaction."""
    slug = importing.choices.competition
    title = slug.replace("-", " ").title().replace("Shroom", "SHROOM")
    found = lock_named(slug)
    competition = found or Competition(slug=slug, title=title, is_launched=False)
    planned_from = importing.competition.task if importing.competition else competition.task
    if competition.task != planned_from:
        raise refusal("changed", "Someone else changed the task meanwhile. Import the file again.")
    competition.task = importing.kind.task
    competition.is_launched |= importing.choices.open
    save_competition(competition, user)
    for split_plan in importing.splits:
        _save_split(competition, split_plan, drafts, user)
        _set_up_phases(competition, split_plan, user)
    return competition


def _save_split(
    competition: Competition, plan: SplitPlan, drafts: Drafts, user: User | None
) -> None:
    """Switch to the split's new version, unless someone changed the split after it was planned."""
    track, _ = competition.tracks.get_or_create(
        slug=plan.track,
        defaults={"is_model_aware": competition.kind.schema.is_model_aware(plan.track)},
    )
    split, _ = Split.objects.get_or_create(
        track=track, slug=plan.slug, defaults={"gold_is_public": plan.gold_is_public}
    )
    planned_from = plan.stored.current_id if plan.stored else None
    if split.current_id != planned_from:
        raise refusal("changed", f"Someone else changed {split} meanwhile. Import the file again.")
    if plan.gold_is_public and not split.gold_is_public:
        split.gold_is_public = True
        split.save(update_fields=["gold_is_public"])
    if plan.releases_early and not split.is_released_early:
        split.is_released_early = True
        split.save(update_fields=["is_released_early"])
        record(competition, user, "rules", f"Released the inputs of {split}.")
    if version := drafts.get((plan.slug, plan.track)):
        switch_to(split, version)
        size = f"{version.item_count:,} datapoints, gold: {plan.gold}"
        text = f"Loaded version {version.number} of {split} from {version.source} ({size})."
        record(competition, user, "gold", text)
        update_entries(split, plan.outdates)
    elif plan.new_values:
        store_values(split.version, plan.new_values)
        text = f"Stored the file's own values for {len(plan.new_values):,} labels of {split}."
        record(competition, user, "gold", text)


def _set_up_phases(competition: Competition, plan: SplitPlan, user: User | None) -> None:
    """Give the split a draft phase if it needs one, and open its drafts if the plan says so."""
    phases = competition.phases.filter(split_slug=plan.slug)
    if plan.needs_phase and not phases.exists():
        is_taken = competition.phases.filter(slug=plan.slug).exists()
        slug = f"on-{plan.slug}"[:50] if is_taken else plan.slug
        phase = Phase(
            competition=competition,
            slug=slug,
            split_slug=plan.slug,
            is_default=True,
            **plan.new_rules,
        )
        phase.filled_defaults = plan.filled_defaults
        save_phases(competition, [phase], user)
    if plan.public_share and plan.reshared:
        reshared = list(phases.filter(pk__in=[each.pk for each in plan.reshared]))
        for phase in reshared:
            phase.public_share = plan.public_share
        save_phases(competition, reshared, user)
    if plan.opens_phase:
        for phase in phases.filter(opens_at=None):
            open_phase(phase, user)
