"""What organizers are told about a phase: what looks wrong, and the plans for changing it."""

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes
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
    return [Problem(code=code, text=text) for code, text in warnings.items()]


def _overlap(first: Phase, second: Phase) -> bool:
    """Whether both phases are open now, or will be at one time."""
    if not (first.opens_at and second.opens_at) or first.is_over() or second.is_over():
        return False
    both_opened = max(first.opens_at, second.opens_at)
    return first.accepts(both_opened) and second.accepts(both_opened)


def scores_revealed_by(phase: Phase) -> list[Problem]:
    """Say if saving the phase would show scores that its stored rules hide."""
    stored = Phase.objects.filter(pk=phase.pk).first()
    if stored is None or not has_results(stored):
        return []
    if _OPENNESS.index(Results(phase.results)) <= _OPENNESS.index(Results(stored.visibility)):
        return []
    audience = "everyone" if phase.results == Results.PUBLIC else "their teams"
    text = f"All the scores in {phase}, hidden until now, are shown to {audience} at once."
    return [consequence("reveals", text)]


def plan_saving(phase: Phase, by: User) -> Plan[None]:
    """Plan to save a new or edited phase."""

    def read() -> Effects:
        stored = Phase.objects.filter(pk=phase.pk).first()
        changes = describe_changes(describe(stored) if stored else {}, describe(phase))
        takeovers = [_takeover(phase, other) for other in replaced_by(phase)]
        return Effects(changes=[changes], consequences=scores_revealed_by(phase) + takeovers)

    return Plan(
        title=f"Save the phase {phase}",
        read=read,
        act=lambda: save_phases(phase.competition, [phase], by),
        lock=phase.competition.lock,
    )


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
        text = f"Participants get the inputs of {phase.split_slug}, and can upload."
        return Effects(consequences=[consequence("releases", text)])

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
