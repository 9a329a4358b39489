"""Publishing a phase's official results, and releasing its gold."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from shroom_platform.access.scores import unpublished_changes
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.boards.scores import count_stale
from shroom_platform.boards.snapshots import take_snapshot
from shroom_platform.boards.standings import rankings_of
from shroom_platform.common.declarations import describe, inherited_values
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import (
    POST_EVALUATION,
    USUAL_DAILY_QUOTA,
    Phase,
    Results,
)
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.jobs.models import State
from shroom_platform.organizing.phases import (
    others_on_same_split,
    running_extensions,
    save_phases,
)
from shroom_platform.organizing.portions import awaiting_results, default_rules_on
from shroom_platform.organizing.splits import consequences_of_releasing_gold, make_gold_public
from shroom_platform.submissions.arrivals import count_being_checked
from shroom_platform.submissions.queue import entries_in_state
from shroom_platform.teams.membership import email_members
from shroom_scoring.problems import Problem, Refused, listing


def publishing_obstacles(phase: Phase) -> list[str]:
    """Return the reasons why the phase can't be published now, as sentences."""
    reasons = []
    if phase.is_draft:
        reasons.append("It is a draft, and has never been open.")
    elif phase.state == "closed" and (extensions := running_extensions(phase)):
        teams = listing(extension.team.name for extension in extensions)
        reasons.append(f"Extensions are running, for {teams}. Wait for them, or end them.")
    elif not phase.is_over():
        reasons.append("It can still take uploads. Close it, or wait for its last deadline.")
    elif unanswered := count_being_checked(before=_last_deadline(phase)):
        reasons.append(f"Uploads that came in time and are still being checked: {unanswered:,}.")
    splits = [board.split for board in boards_of_phase(phase)]
    if not splits or not all(split.version.has_gold for split in splits):
        reasons.append(f"The split {phase.split_slug} has no gold yet.")
    entries = phase.entries.eligible().filter(submission__team__disqualified_for="")
    if waiting := entries_in_state(State.WAITING, State.RUNNING).filter(pk__in=entries).count():
        reasons.append(f"Entries still being scored: {waiting:,}.")
    if failed := entries_in_state(State.FAILED).filter(pk__in=entries).count():
        reasons.append(f"Entries whose scoring failed: {failed:,}. Retry or void them first.")
    baselines = phase.entries.eligible().filter(submission__baseline__is_removed=False)
    if stale := count_stale(phase.competition, entries | baselines):
        text = "Entries not yet scored on every part with the present metrics"
        reasons.append(f"{text}: {stale:,}. See Task.")
    reasons += [
        f"The phase {other} isn't over, and these results would tell of the gold that decides it."
        for other in awaiting_results(phase)
        if not other.is_over()
    ]
    return reasons


def _last_deadline(phase: Phase) -> datetime:
    """Return when a phase that is over stopped taking uploads from its last team."""
    deadlines = [phase.closes_at, *phase.extensions.values_list("closes_at", flat=True)]
    return max(filter(None, deadlines), default=timezone.now())


def boards_of_phase(phase: Phase) -> list[Board]:
    return [board for board in boards_of(phase.competition) if board.phase == phase]


def _refuse_unless_ready(phase: Phase) -> None:
    if reasons := publishing_obstacles(phase):
        raise Refused(*(Problem(code="not-ready", text=text) for text in reasons))


def plan_publishing(
    phase: Phase, by: User, *, release_gold: bool = False, follow: bool = False, **rules: str
) -> Plan[None]:
    """Plan to publish a phase's results, with the arguments of `publish`."""

    def read() -> Effects:
        _refuse_unless_ready(phase)
        if phase.is_published:
            text = "The boards as they stand now replace the official ones, which are kept."
        else:
            text = f"Everyone sees the boards of {phase}, which can't be opened or changed again."
        follows = [consequence("publishes", f"{text} The participants are told so.")]
        if release_gold and hides_gold(phase):
            follows += _consequences_of_revealing(phase)
        changes = unpublished_changes(by, phase)
        if follow and not is_followed(phase):
            text = f"A phase with a public board opens on all of {phase.split_slug}"
            limits = f"{USUAL_DAILY_QUOTA} uploads a day and rounded scores"
            is_limited = hides_gold(phase) and not release_gold
            changes.append(f"{text}, by default with {limits}." if is_limited else f"{text}.")
        entries = phase.entries.eligible().filter(submission__team__disqualified_for="")
        facts = {"entries": list(entries.values_list("pk", "split__current")), "rules": rules}
        return Effects(changes=changes, consequences=follows, facts=facts)

    return Plan(
        title=f"Publish the results of {phase}",
        read=read,
        act=lambda: publish(phase, by, release_gold=release_gold, follow=follow, **rules),
        lock=phase.competition.lock,
        reload=[phase],
    )


@transaction.atomic
def publish(
    phase: Phase,
    by: User,
    *,
    release_gold: bool = False,
    follow: bool = False,
    overall: str = "",
    skipped: str = "",
) -> None:
    """Store a snapshot of each of the phase's boards as its official result, and email the teams.

    `release_gold` also makes the split's gold public. `follow` opens a post-evaluation phase on the
    same split. `overall` and `skipped` replace those of the phase's settings. Once a phase is
    published they can change only here, so its table of all tracks is as frozen as its boards.
    """
    competition = phase.competition
    competition.lock()
    phase.refresh_from_db()
    _refuse_unless_ready(phase)
    was_published = phase.is_published
    before = describe(phase)
    phase.overall, phase.skipped = overall or phase.overall, skipped or phase.skipped
    phase.published_at = timezone.now()
    phase.save(update_fields=["overall", "skipped", "published_at"])
    if changes := describe_changes(before, describe(phase)):
        record(competition, by, "rules", f"Changed the phase {phase}. {changes}")
    for board in boards_of_phase(phase):
        for metric in rankings_of(competition, phase.counts):
            take_snapshot(board, metric, phase.published_at)
    again = " again" if was_published else ""
    record(competition, by, "results", f"Published the results of {phase}{again}.")
    if release_gold:
        reveal_gold(phase, by)
    if follow:
        _open_post_evaluation(phase, by)
    adjective = "corrected" if was_published else "official"
    text = f"The {adjective} results of the {phase} phase are out."
    email_members(competition, competition.members.all(), "Results", text)


def _consequences_of_revealing(phase: Phase) -> list[Problem]:
    """Say what follows from releasing the phase's gold, or refuse if another phase needs it."""
    _refuse_if_gold_is_needed(others_on_same_split(phase), phase)
    return consequences_of_releasing_gold(phase.competition, phase.split_slug)


def plan_revealing_gold(phase: Phase, by: User) -> Plan[None]:
    return Plan(
        title=f"Release the gold of {phase.split_slug}",
        read=lambda: Effects(consequences=_consequences_of_revealing(phase)),
        act=lambda: reveal_gold(phase, by),
        lock=phase.competition.lock,
        reload=[phase],
    )


def _refuse_if_gold_is_needed(phases: list[Phase], released: Phase) -> None:
    for other in phases:
        is_official = other == released or other.results != Results.PUBLIC or other.keeps_gold_back
        if is_official and not other.is_published:
            text = f"The phase {other} uses this gold, and isn't published."
            raise Refused(Problem(code="not-ready", text=text))


@transaction.atomic
def reveal_gold(phase: Phase, by: User) -> None:
    """Make the gold of a published phase's split public, on every track."""
    phase.competition.lock()
    _refuse_if_gold_is_needed([phase, *others_on_same_split(phase)], phase)
    make_gold_public(phase.competition, phase.split_slug, by)


def is_followed(phase: Phase) -> bool:
    """Whether another phase on the same split is open or upcoming."""
    return any(other.state in ("open", "upcoming") for other in others_on_same_split(phase))


def _open_post_evaluation(phase: Phase, by: User) -> None:
    """Open a further phase on the same split, unless one is open or upcoming already."""
    phases = Phase.objects.filter(competition=phase.competition)
    if is_followed(phase):
        return
    taken = phases.filter(slug=POST_EVALUATION).exclude(split_slug=phase.split_slug, opens_at=None)
    slug = f"after-{phase.slug}"[:50] if taken.exists() else POST_EVALUATION
    following = phases.filter(slug=slug).first()
    if following is None:
        inherited = {key: value for key, value in inherited_values(phase).items() if value}
        defaults = default_rules_on(phase.competition, phase.split_slug, slug, "")
        following = Phase(
            competition=phase.competition,
            slug=slug,
            split_slug=phase.split_slug,
            **(defaults | inherited),
        )
        following.filled_defaults = {k: v for k, v in defaults.items() if k not in inherited}
    following.opens_at = timezone.now().replace(microsecond=0)
    save_phases(phase.competition, [following], by)


def hides_gold(phase: Phase) -> bool:
    """Whether the gold of the phase's split is still hidden on some track."""
    return not all(board.split.gold_is_public for board in boards_of_phase(phase))


def can_be_followed(phase: Phase) -> bool:
    """Whether a post-evaluation phase would add anything. After one for practice, it wouldn't."""
    is_practice = phase.results == Results.PUBLIC and not hides_gold(phase)
    return not (is_practice or is_followed(phase))
