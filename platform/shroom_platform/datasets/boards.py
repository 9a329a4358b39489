"""A board is one phase on one track."""

from dataclasses import dataclass

from django.db.models import prefetch_related_objects
from django.urls import reverse

from shroom_platform.competitions.models import Competition, Phase, Track
from shroom_platform.datasets.models import Split, usual_place


@dataclass(frozen=True)
class Board:
    phase: Phase
    split: Split

    @property
    def track(self) -> Track:
        return self.split.track

    def get_absolute_url(self) -> str:
        slugs = [self.track.competition.slug, self.phase.slug, self.track.slug]
        return reverse("board", args=slugs)


def phase_and_track_slugs(boards: list[Board]) -> dict[str, list[str]]:
    """Return the slugs of the boards' phases and tracks, without repeats, for a form's choices."""
    return {
        "phases": list(dict.fromkeys(board.phase.slug for board in boards)),
        "tracks": list(dict.fromkeys(board.track.slug for board in boards)),
    }


def boards_of(competition: Competition) -> list[Board]:
    """Return all of the competition's boards, including those of draft phases."""
    # Nearly every request needs this, and `Split.objects.of` would take twice as long.
    found = Split.objects.filter(track__competition=competition).order_by("slug", "track__slug")
    splits = list(found.select_related("current", "track__competition"))
    if not splits:
        return []
    splits.sort(key=lambda split: usual_place(split.slug))
    # All boards share one copy of the competition, which is as fresh as they are.
    stored = splits[0].track.competition
    prefetch_related_objects([stored], "phases")
    phases = stored.phases.all()
    for split in splits:
        split.track.competition = stored
    return [Board(p, split) for split in splits for p in phases if p.split_slug == split.slug]


def with_several_tracks(boards: list[Board]) -> dict[Phase, list[Board]]:
    """Return the boards of each phase that has more than one."""
    by_phase: dict[Phase, list[Board]] = {}
    for board in boards:
        by_phase.setdefault(board.phase, []).append(board)
    return {phase: own for phase, own in by_phase.items() if len(own) > 1}
