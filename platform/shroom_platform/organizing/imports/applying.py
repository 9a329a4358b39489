"""Carrying out an import plan in one transaction."""

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets import store
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.competitions import save_competition
from shroom_platform.organizing.imports.corrections import update_entries
from shroom_platform.organizing.imports.planning import Plan, SplitPlan
from shroom_platform.organizing.phases import open_phase, save_phases
from shroom_scoring.datasets.loading import Tracker, untracked
from shroom_scoring.problems import refusal


@transaction.atomic
def apply_import(plan: Plan, user: User | None = None, tracker: Tracker = untracked) -> Competition:
    """Save the plan's splits and set up their phases. The competition is created if it is new."""
    slug = plan.choices.competition
    title = slug.replace("-", " ").title().replace("Shroom", "SHROOM")
    # The lock makes other imports wait, and uploads too, until the new versions are stored.
    found = Competition.objects.select_for_update(no_key=True).filter(slug=slug).first()
    competition = found or Competition(slug=slug, title=title)
    competition.kind_name = plan.kind.name
    save_competition(competition, user)
    for split_plan in plan.splits:
        _save_split(competition, split_plan, user, tracker)
        _set_up_phases(competition, split_plan, user)
    return competition


def _save_split(
    competition: Competition, plan: SplitPlan, user: User | None, tracker: Tracker
) -> None:
    """Store the split's new version, unless someone changed the split after it was planned."""
    track, _ = competition.tracks.get_or_create(
        slug=plan.track, defaults={"is_model_aware": competition.kind.is_model_aware(plan.track)}
    )
    split, _ = Split.objects.get_or_create(
        track=track, slug=plan.slug, defaults={"gold_is_public": plan.gold_is_public}
    )
    planned_from = plan.stored.current_id if plan.stored else None
    if split.current_id != planned_from:
        raise refusal("changed", f"Someone else changed {split} meanwhile. Import the file again.")
    if plan.releases_early and not split.is_released_early:
        split.is_released_early = True
        split.save(update_fields=["is_released_early"])
        record(competition, user, "rules", f"Released the inputs of {split}.")
    if plan.outcome != "unchanged":
        store.add_version(split, plan.dataset, ", ".join(plan.files), user, tracker)
        version = split.version
        size = f"{version.item_count:,} datapoints, gold: {plan.gold}"
        text = f"Loaded version {version.number} of {split} from {version.source} ({size})."
        record(competition, user, "gold", text)
        update_entries(split, plan.dataset)


def _set_up_phases(competition: Competition, plan: SplitPlan, user: User | None) -> None:
    """Give the split a draft phase if it needs one, and open its drafts if the plan says so."""
    phases = competition.phases.filter(split_slug=plan.slug)
    if plan.needs_phase and not phases.exists():
        is_taken = competition.phases.filter(slug=plan.slug).exists()
        slug = f"on-{plan.slug}"[:50] if is_taken else plan.slug
        save_phases(
            competition, [Phase(competition=competition, slug=slug, split_slug=plan.slug)], user
        )
    if plan.opens_phase:
        for phase in phases.filter(opens_at=None):
            open_phase(phase, user)
