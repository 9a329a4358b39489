"""The organizers' commands, as the server's shell and the API both run them.

Each makes the plan that its page makes, applies it as far as it has consent, and describes it.
The caller has checked that `by` organizes the competition.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from shroom_platform.accounts.models import User
from shroom_platform.common.compression import NamedFile
from shroom_platform.common.plans import Effects, Plan
from shroom_platform.competitions.models import Competition
from shroom_platform.competitions.slugs import competition_named
from shroom_platform.datasets.images.archives import Source
from shroom_platform.datasets.images.store import ImagePlan, plan_images, save_images
from shroom_platform.organizing.competition_file import plan_file, slug_in
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.imports.reader import read_import
from shroom_platform.organizing.imports.splits import ImportChoices, SplitPlan
from shroom_platform.organizing.results import can_be_followed, hides_gold, plan_publishing
from shroom_platform.organizing.teams import plan_approving
from shroom_platform.teams.membership import team_named
from shroom_scoring.client import replies
from shroom_scoring.client.organizers import Consent
from shroom_scoring.datasets.files import Tracker, untracked
from shroom_scoring.problems import listing, quote, refusal
from shroom_scoring.tasks import Task


def _carry_out(plan: Plan[Any], consent: Consent) -> replies.Plan:
    if not consent.dry_run:
        plan.apply(consent.digest, yes=consent.force)
    return _describe(plan.effects, consent)


def _describe(effects: Effects, consent: Consent) -> replies.Plan:
    return cast(replies.Plan, effects.as_dict(with_previews=consent.dry_run))


def import_files(
    choices: ImportChoices,
    files: Iterable[NamedFile] | None,
    images: Sequence[Source],
    task: Task | None,
    by: User | None,
    consent: Consent,
    tracker: Tracker = untracked,
) -> replies.ImportPlan:
    """Import splits, images or both."""
    importing = None if files is None else read_import(files, choices, tracker, task)
    competition = importing.competition if importing else competition_named(choices.competition)
    image_plan = plan_images(competition, images, replace=choices.replace) if images else None
    if importing:
        splits = [_summary(each, with_moves=consent.dry_run) for each in importing.splits]
        shown = _carry_out(plan_import(importing, by, tracker, image_plan), consent)
    else:
        splits, shown = [], _describe(Effects(), consent)
        if image_plan and not consent.dry_run:
            save_images(competition_named(choices.competition), image_plan, by)
    reply = cast(replies.ImportPlan, {"competition": choices.competition, "splits": splits} | shown)
    if image_plan:
        _add_images(reply, image_plan)
    return reply


def _summary(plan: SplitPlan, *, with_moves: bool) -> dict[str, Any]:
    """Return what the import does to one split."""
    summary: dict[str, Any] = {
        "split": plan.slug,
        "track": plan.track,
        "outcome": plan.outcome,
        "items": len(plan.dataset.items),
        "gold": plan.gold,
        "counts": plan.counts,
        "access": plan.access,
    }
    if with_moves:
        summary["moves"] = {
            phase: [asdict(move) for move in moves] for phase, moves in plan.moves.items()
        }
    return summary


def _add_images(reply: replies.ImportPlan, plan: ImagePlan) -> None:
    reply["images"] = {"found": plan.found, "new": len(plan.new)}
    reply["changes"].append(f"Images: {plan.found:,}, new or changed: {len(plan.new):,}")
    reply["warnings"] += [cast(replies.Problem, each.as_dict()) for each in plan.warnings]


def apply(
    file: NamedFile,
    attachments: Path | Mapping[str, bytes],
    by: User | None,
    consent: Consent,
    only: str = "",
) -> replies.CompetitionPlan:
    """Apply a competition file, with the arguments of `apply_file`."""
    plan = plan_file(file, by, folder=attachments, only=only)
    return {"competition": slug_in(file), **_carry_out(plan, consent)}


def approve(
    competition: Competition, names: Sequence[str] | None, by: User, consent: Consent
) -> replies.Plan:
    """Admit the waiting members of the named teams or, for None, of all teams."""
    waiting = competition.members.filter(is_approved=False)
    if names is not None:
        teams = {name: team_named(competition, name) for name in names}
        if unknown := [name for name, team in teams.items() if team is None]:
            known = listing(sorted({member.team.name for member in waiting})) or "none"
            raise refusal("not-found", f"No such team: {listing(unknown)}. Waiting: {known}.")
        waiting = waiting.filter(team__in=[team for team in teams.values() if team])
    return _carry_out(plan_approving(competition, list(waiting), by), consent)


def publish(
    competition: Competition,
    slug: str,
    by: User,
    consent: Consent,
    *,
    release_gold: bool,
    follow: bool,
) -> replies.Plan:
    """Publish the phase with this slug. As on its page, a choice counts only where it can apply."""
    phases = {phase.slug: phase for phase in competition.phases.all()}
    if (phase := phases.get(slug)) is None:
        raise refusal("not-found", f"There is no phase {quote(slug)}. It has: {listing(phases)}.")
    plan = plan_publishing(
        phase,
        by,
        release_gold=release_gold and hides_gold(phase),
        follow=follow and can_be_followed(phase),
    )
    return _carry_out(plan, consent)
