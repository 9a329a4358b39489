"""Saying when participants get a split's inputs."""

from shroom_platform.datasets.models import Split


def describe_release(split: Split) -> str:
    """Say which phase released the split, or when one will."""
    phases = [
        each for each in split.track.competition.phases.all() if each.split_slug == split.slug
    ]
    openings = {phase.opens: phase for phase in phases if phase.opens}
    if split.is_released_early:
        return "Released, whatever its phases"
    if not openings:
        return "Private until a phase on it opens"
    first = min(openings)
    if split.is_released():
        return f"Released by {openings[first]}"
    return f"Private until {first.in_words}, when {openings[first]} opens"
