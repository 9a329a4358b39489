"""What organizers are told about a phase: what looks wrong, and what a change would bring about."""

from shroom_platform.competitions.models import Phase, Results
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.phases import (
    has_results,
    keeps_data_released,
    others_on_same_split,
    replaced_by,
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


def scores_revealed_by(phase: Phase) -> list[str]:
    """Say if saving the phase would show scores that its stored rules hide."""
    stored = Phase.objects.filter(pk=phase.pk).first()
    if stored is None or not has_results(stored):
        return []
    if _OPENNESS.index(Results(phase.results)) <= _OPENNESS.index(Results(stored.visibility)):
        return []
    audience = "everyone" if phase.results == Results.PUBLIC else "their teams"
    return [f"All the scores in {phase}, hidden until now, are shown to {audience} at once."]


def consequences_of_saving(phase: Phase) -> list[str]:
    """Return what saving the phase does that its settings don't say."""
    consequences = scores_revealed_by(phase)
    for other in replaced_by(phase):
        made = f"The default phase {other}"
        if has_results(other):
            consequences.append(f"{made} is closed now. Its uploads stay on its own boards.")
        else:
            consequences.append(f"{made} is deleted, as {phase} takes over {phase.split_slug}.")
    return consequences


def consequences_of_deleting(phase: Phase) -> str:
    """Say what happens to the phase's data and baselines if it is deleted."""
    sentences = []
    if keeps_data_released(phase):
        sentences.append(f"Participants can still download {phase.split_slug}.")
    if phase.entries.exists():
        sentences.append("Its baselines go with it.")
    return " ".join(sentences)
