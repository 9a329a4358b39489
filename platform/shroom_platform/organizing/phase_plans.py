"""What organizers are told about a phase: what looks wrong, and the plans for changing it."""

from copy import copy
from dataclasses import replace
from datetime import datetime

from django.utils import timezone

from shroom_platform.access.gold import dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes
from shroom_platform.boards.entries import void
from shroom_platform.common.declarations import describe
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import Phase, Results
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.phases import (
    close_phase,
    delete_phase,
    has_results,
    keeps_data_released,
    open_phase,
    others_on_same_split,
    refuse_unless_it_can_go,
    refuse_unless_it_can_open,
    replaced_by,
    running_extensions,
    save_phases,
)
from shroom_platform.organizing.portions import (
    FEWEST_TO_SCORE,
    describe_defaults,
    has_hidden_gold,
    more_shown_by,
    share_shown_by,
    small_parts,
    with_changes,
)
from shroom_platform.organizing.trials import boards_after
from shroom_platform.submissions.models import Submission
from shroom_scoring.problems import Problem, listing

_OPENNESS = (Results.BLIND, Results.OWN, Results.PUBLIC)


def warnings_about(phase: Phase) -> list[Problem]:
    """Return the rules of a saved phase that may be mistakes."""
    warnings = {}
    splits = list(Split.objects.of(phase.competition))
    own = [split for split in splits if split.slug == phase.split_slug]
    if not own:
        known = listing(dict.fromkeys(split.slug for split in splits)) or "none"
        warnings["no-split"] = (
            f"The split {phase.split_slug} isn't imported yet, so {phase} takes no uploads. "
            f"The imported splits are {known}."
        )
    if rivals := [other.slug for other in others_on_same_split(phase) if _overlap(phase, other)]:
        warnings["overlap"] = (
            f"The phase {phase} is open on {phase.split_slug} at the same time as "
            f"{listing(rivals)}, so uploads may land on either. Close one, or change its times."
        )
    if phase.state == "upcoming" and any(split.is_released() for split in own):
        warnings["released"] = (
            f"Participants can download {phase.split_slug} already, before {phase} opens."
        )
    if _gives_gold_away(phase):
        warnings["probing"] = (
            f"The phase {phase} shows scores on all of the hidden gold. Without both a quota and "
            "rounding, teams can work out the labels from them."
        )
    found = [Problem(code=code, text=text) for code, text in warnings.items()]
    return found + _warnings_about_parts(phase)


def _warnings_about_parts(phase: Phase) -> list[Problem]:
    """Return what is amiss with how the phase divides hidden gold, while it can take uploads."""
    if phase.is_over() or not has_hidden_gold(phase.competition, phase.split_slug):
        return []
    phases = with_changes(phase.competition, phase.split_slug, [phase])
    phases = [each for each in phases if each not in replaced_by(phase) or has_results(each)]
    share = max(share_shown_by(phases), phase.public_share if phase.shows_scores else 0)
    warnings = {}
    if not phase.shows_scores or phase.public_share < 1:
        if share == 1:
            warnings["all-shown"] = (
                f"Another phase shows scores on all of {phase.split_slug}, or has done, so the "
                f"results of {phase} are on datapoints that teams have been scored on."
            )
        elif any(each.is_published for each in phases):
            warnings["all-shown"] = (
                f"Results on {phase.split_slug} have been published, so teams have had scores on "
                f"the datapoints that decide {phase}."
            )
    found = [Problem(code=code, text=text) for code, text in warnings.items()]
    for split in Split.objects.of(phase.competition).filter(slug=phase.split_slug):
        # A large split is loaded only if it has a `portion` column, since nothing else can make one
        # of its parts small.
        is_large = min(share, 1 - share) * split.version.item_count >= FEWEST_TO_SCORE
        if 0 < share < 1 and (not is_large or "portion" in split.kind.task.fields):
            found += small_parts(str(split), dataset_for(OPERATOR, split), share)
    return found


def _gives_gold_away(phase: Phase) -> bool:
    is_limited = phase.decimals and (phase.daily_quota or phase.total_quota)
    if not phase.shows_scores or phase.is_divided or is_limited or phase.is_over():
        return False
    return has_hidden_gold(phase.competition, phase.split_slug)


def _overlap(first: Phase, second: Phase) -> bool:
    """Whether both phases are open now, or will be at one time."""
    if not (first.opens_at and second.opens_at) or first.is_over() or second.is_over():
        return False
    both_opened = max(first.opens_at, second.opens_at)
    return first.accepts(both_opened) and second.accepts(both_opened)


def _scores_revealed_by(phase: Phase) -> list[Problem]:
    """Say if saving the phase would show scores that its stored rules hide."""
    stored = Phase.objects.filter(pk=phase.pk).first()
    if stored is None or not has_results(stored):
        return []
    if _OPENNESS.index(Results(phase.results)) <= _OPENNESS.index(Results(stored.visibility)):
        return []
    audience = "everyone" if phase.results == Results.PUBLIC else "their teams"
    text = f"All the scores in {phase}, hidden until now, are shown to {audience} at once."
    return [consequence("reveals", text)]


def consequences_of_saving(phase: Phase) -> list[Problem]:
    """Say what saving a new or edited phase exposes, and what it does to the results."""
    follows = _scores_revealed_by(phase)
    splits = Split.objects.of(phase.competition).filter(slug=phase.split_slug)
    if phase.has_opened(timezone.now()) and not all(split.is_released() for split in splits):
        follows.append(_release(phase))
    stored = Phase.objects.filter(pk=phase.pk).first()
    if stored is None or not has_results(stored):
        return follows
    if stored.state == "closed" and phase.state == "open":
        follows.append(consequence("reopens", f"The closed phase {phase} takes uploads again."))
    if stored.counts != phase.counts:
        text = f"Each team's {phase.counts} entry counts in {phase}, among those sent so far too."
        follows.append(consequence("recounts", text))
    if late := late_uploads(phase):
        text = f"These came after the new deadline of {phase}, and stay ranked unless you void them"
        follows.append(consequence("late", f"{text}: {_named(late)}."))
    return follows


def _release(phase: Phase) -> Problem:
    text = f"Participants get the inputs of {phase.split_slug} now, as {phase} opens."
    return consequence("releases", text)


def late_uploads(phase: Phase) -> list[Submission]:
    """Return the teams' valid uploads that only the phase's unsaved deadline makes late."""
    stored = Phase.objects.filter(pk=phase.pk).first()
    if stored is None or phase.closes_at is None:
        return []
    extended: dict[int | None, datetime] = dict(stored.extensions.values_list("team", "closes_at"))
    sent = Submission.objects.filter(
        pk__in=stored.entries.eligible().values("submission"),
        team__isnull=False,
        is_filed=False,
        received_at__gte=phase.closes_at,
    )
    return [
        each
        for each in sent.select_related("team").order_by("pk")
        if stored.accepts(each.received_at, extended.get(each.team_id))
        and not phase.accepts(each.received_at, extended.get(each.team_id))
    ]


def _named(submissions: list[Submission]) -> str:
    return ", ".join(f"submission {each.pk} of {each.team}" for each in submissions)


VOID_LATE = "void_late"
"""The input by which a page asks to void the uploads that a new deadline makes late."""


def plan_saving(phase: Phase, by: User, *, voids_late: bool = False) -> Plan[None]:
    """Plan to save a new or edited phase, and perhaps to void the uploads that it makes late."""
    competition = phase.competition

    def save(edited: Phase) -> None:
        for submission in late_uploads(edited) if voids_late else []:
            void(submission, "It came after the deadline, which was moved.", by, refund=True)
        save_phases(competition, [edited], by)

    def read() -> Effects:
        stored = Phase.objects.filter(pk=phase.pk).first()
        changes = describe_changes(describe(stored) if stored else {}, describe(phase))
        follows = consequences_of_saving(phase) + [_takeover(phase, x) for x in replaced_by(phase)]
        late = late_uploads(phase)
        if voids_late:
            text = f"These are voided as late, and their teams are told so: {_named(late)}."
            follows = [replace(x, text=text) if x.code == "late" else x for x in follows]
        return Effects(
            changes=list(filter(None, [changes, describe_defaults(phase.filled_defaults)])),
            consequences=follows + more_shown_by(competition, [phase]),
            warnings=_warnings_about_parts(phase),
            alternatives={VOID_LATE: "Void the late uploads"} if late and not voids_late else {},
            previews=lambda: boards_after(competition, lambda: save(copy(phase))),
        )

    title = f"Save the phase {phase}"
    return Plan(title=title, read=read, act=lambda: save(phase), lock=competition.lock)


def _takeover(phase: Phase, default: Phase) -> Problem:
    if has_results(default):
        fate = "is closed now. Its uploads stay on its own boards."
    else:
        fate = f"is deleted, as {phase} takes over {phase.split_slug}."
    return consequence("takes-over", f"The default phase {default} {fate}")


def plan_opening(phase: Phase, by: User | None) -> Plan[None]:
    """Plan to open a draft or upcoming phase now."""

    def read() -> Effects:
        refuse_unless_it_can_open(phase)
        opened = copy(phase)
        opened.opens_at = timezone.now()
        return Effects(consequences=[_release(phase), *more_shown_by(phase.competition, [opened])])

    return Plan(
        title=f"Open the phase {phase}",
        read=read,
        act=lambda: open_phase(phase, by),
        lock=phase.competition.lock,
        reload=[phase],
    )


def plan_closing(phase: Phase, by: User) -> Plan[None]:
    """Plan to close a phase now, for every team."""

    def read() -> Effects:
        follows = [consequence("closes", "It takes no more uploads.")]
        if extended := [extension.team.name for extension in running_extensions(phase)]:
            follows.append(consequence("extensions", f"The extensions of {listing(extended)} end."))
        return Effects(consequences=follows)

    return Plan(
        title=f"Close the phase {phase}",
        read=read,
        act=lambda: close_phase(phase, by),
        lock=phase.competition.lock,
        reload=[phase],
    )


def plan_deleting(phase: Phase, by: User) -> Plan[None]:
    """Plan to delete a phase that has no results."""

    def read() -> Effects:
        refuse_unless_it_can_go(phase)
        follows = [consequence("deletes", "The phase and its rules are deleted for good.")]
        if keeps_data_released(phase):
            text = f"Participants can still download {phase.split_slug}."
            follows.append(consequence("stays-released", text))
        if phase.entries.exists():
            follows.append(consequence("baselines", "Its baselines go with it."))
        return Effects(consequences=follows)

    return Plan(
        title=f"Delete the phase {phase}",
        read=read,
        act=lambda: delete_phase(phase, by),
        lock=phase.competition.lock,
        reload=[phase],
    )
