"""Carrying out an import plan, whole or not at all."""

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.competitions.actions import open_phase
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets import store
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.planning import Plan, SplitPlan
from shroom_platform.submissions.scoring import score_entries
from shroom_scoring.loading import Tracker, untracked
from shroom_scoring.problems import refusal


@transaction.atomic
def apply_import(plan: Plan, user: User | None = None, tracker: Tracker = untracked) -> Competition:
    slug = plan.choices.competition
    title = slug.replace("-", " ").title().replace("Shroom", "SHROOM")
    # The lock keeps out other imports, and uploads until their split's version is settled.
    competition, _ = Competition.objects.select_for_update(no_key=True).get_or_create(
        slug=slug, defaults={"title": title, "kind_name": plan.kind.name}
    )
    for split_plan in plan.splits:
        _save_split(competition, split_plan, user, tracker)
        _settle_phases(competition, split_plan)
    return competition


def _save_split(
    competition: Competition, plan: SplitPlan, user: User | None, tracker: Tracker
) -> None:
    track, _ = competition.tracks.get_or_create(
        slug=plan.track, defaults={"is_model_aware": competition.kind.is_model_aware(plan.track)}
    )
    split, _ = Split.objects.get_or_create(
        track=track, slug=plan.slug, defaults={"gold_is_public": plan.gold_is_public}
    )
    if split.current_id != (plan.stored.current_id if plan.stored else None):
        raise refusal("changed", f"Someone else changed {split} meanwhile. Import the file again.")
    if plan.releases_early and not split.is_released_early:
        split.is_released_early = True
        split.save(update_fields=["is_released_early"])
    if plan.outcome != "unchanged":
        store.add_version(split, plan.dataset, ", ".join(plan.files), user, tracker)
        score_entries(split.entries.select_related("split__current").defer("packed"))


def _settle_phases(competition: Competition, plan: SplitPlan) -> None:
    phases = competition.phases.filter(split_slug=plan.slug)
    if plan.needs_phase and not phases.exists():
        competition.phases.create(slug=plan.slug, split_slug=plan.slug)
    if plan.opens_phase:
        for phase in phases.filter(opens_at=None):
            open_phase(phase)
