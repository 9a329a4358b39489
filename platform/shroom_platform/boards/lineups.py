"""Which of a team's entries counts, where the rule needs no score, and how to tell the team.

Standings hold the same answer once the entries are scored. A team needs it sooner: in a blind
phase, the gold may be loaded only after the deadline.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from shroom_platform.boards.standings import Candidate, counting_entry
from shroom_platform.competitions.models import Counts
from shroom_platform.submissions.models import Entry, Submission
from shroom_platform.teams.models import Team


@dataclass(frozen=True)
class Lineup:
    """A team's valid entries on one board, under the ids of their submissions."""

    rule: str
    candidates: list[Candidate]

    @property
    def counting(self) -> int | None:
        """The id of the submission that counts, or None if there is none or the scores decide."""
        if self.rule == Counts.BEST or not self.candidates:
            return None
        return counting_entry(self.candidates, self.rule, ()).key

    @property
    def last(self) -> int | None:
        """The id of the submission that was sent last."""
        return Lineup(Counts.LAST, self.candidates).counting

    @property
    def has_choice(self) -> bool:
        """Whether the submission that counts does so because the team chose it."""
        return self.rule == Counts.CHOSEN and any(each.chosen_at for each in self.candidates)

    @property
    def reason(self) -> str:
        """Why the submission that counts does, as the end of a sentence."""
        return "the team chose it" if self.has_choice else "it is the team's last upload"

    def without(self, submission: Submission) -> "Lineup":
        return Lineup(self.rule, [each for each in self.candidates if each.key != submission.pk])

    def __str__(self) -> str:
        """Say what counts, in words that reveal no score."""
        if not self.candidates:
            return "the team has no entry"
        if self.counting is None:
            return "the team's best entry counts"
        return f"submission {self.counting} counts, as {self.reason}"


def lineups_of(team: Team, entries: Sequence[Entry]) -> dict[Entry, Lineup]:
    """Return the team's lineup on the board of each of these entries."""
    if not entries:
        return {}
    valid = Entry.objects.eligible().not_failed()
    valid = valid.filter(submission__team=team, phase__in={each.phase_id for each in entries})
    boards: dict[tuple[int, int], list[Candidate]] = defaultdict(list)
    for phase, split, pk, received_at, chosen_at in valid.values_list(
        "phase", "split", "submission", "submission__received_at", "chosen_at"
    ):
        boards[phase, split].append(Candidate(pk, {}, received_at, chosen_at))
    return {
        each: Lineup(each.phase.counts, boards[each.phase_id, each.split_id]) for each in entries
    }
