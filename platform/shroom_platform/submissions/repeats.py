"""Uploads that repeat what their team has sent already, and so use no quota."""

from collections.abc import Sequence
from typing import NamedTuple

from shroom_platform.audit.log import describe_changes, record
from shroom_platform.competitions.models import Counts, Results
from shroom_platform.submissions.models import Entry, Score, Submission
from shroom_platform.submissions.queue import score_entries
from shroom_scoring.problems import Problem, quote

_FIELD_CHOICES = ("label_field", "probability_field")


class _Sent(NamedTuple):
    """A valid entry that the team has on a board already."""

    entry: int
    submission: int
    digest: str


def _sent_before(team: int, entry: Entry) -> list[_Sent]:
    """Return the team's valid entries on the board of a new entry, the earliest first."""
    valid = Entry.objects.eligible().not_failed().order_by("submission__received_at", "pk")
    valid = valid.filter(submission__team=team, phase=entry.phase_id, split=entry.split_id)
    return [_Sent(*row) for row in valid.values_list("pk", "submission", "digest")]


class Repeats:
    """Compares a new upload, not yet saved, with what its team has on the same boards.

    Use it under the competition's lock.
    """

    def __init__(self, new: Submission, entries: Sequence[Entry]) -> None:
        self.new, self.entries = new, entries
        assert new.team_id
        self.has_picked_fields = any(new.choices[name] for name in _FIELD_CHOICES)
        digests = [entry.digest for entry in entries]
        alike = Entry.objects.filter(submission__team=new.team_id, digest__in=digests)
        may_repeat = self.has_picked_fields or alike.exists()
        self.earlier = [_sent_before(new.team_id, each) if may_repeat else [] for each in entries]

    def merge_duplicate(self) -> Submission | None:
        """Return the team's latest submission to these boards, if the upload becomes part of it.

        That is so if the upload has the same predictions, or if it picks the fields that were
        guessed for the same file. The submission's `remarks` say what happened to it.
        """
        latest = [sent[-1] for sent in self.earlier if sent]
        if len(latest) < len(self.entries) or len({each.submission for each in latest}) > 1:
            return None
        is_same = [each.digest for each in latest] == [entry.digest for entry in self.entries]
        if not is_same and not self.has_picked_fields:
            return None
        earlier = Submission.objects.get(pk=latest[0].submission)
        if is_same:
            text = "This is your latest upload again, so it is the same submission, and free."
            remark = Problem(code="repeat", text=text)
        elif _is_unseen_guess(earlier, self.new, len(latest)):
            _read_again(earlier, self.new, [each.entry for each in latest], self.entries)
            text = "The fields that you picked replace the guess, in the same submission, for free."
            remark = Problem(code="fields-picked", text=text)
        else:
            return None
        earlier.remarks = (remark, *_take_details(earlier, self.new))
        return earlier

    def exempt_from_quota(self) -> None:
        """Make the entries free whose predictions are on their board, and warn that they are.

        Where the last entry counts, going back to an earlier one changes the result, at a cost.
        """
        for entry, sent in zip(self.entries, self.earlier, strict=True):
            comparable = sent[-1:] if entry.phase.counts == Counts.LAST else sent
            if same := [each for each in comparable if each.digest == entry.digest]:
                entry.is_free = True
                text = (
                    f"On the track {entry.split.track}, these are the predictions of submission "
                    f"{same[-1].submission}, so they use no quota."
                )
                self.new.file_warnings.append(Problem(code="repeated-track", text=text).as_dict())


def _is_unseen_guess(earlier: Submission, new: Submission, board_count: int) -> bool:
    """Whether the submission is the same file, with guessed fields that have shown no score."""
    was_guessed = any(warning["fields"] for warning in earlier.file_warnings)
    if not was_guessed or earlier.file_hash != new.file_hash:
        return False
    entries = list(earlier.entries.defer("packed"))
    return len(entries) == board_count and not any(map(_has_shown_a_score, entries))


def _has_shown_a_score(entry: Entry) -> bool:
    is_scored = entry.scores.filter(metrics__isnull=False).exists()
    return is_scored and entry.phase.visibility != Results.BLIND


def _read_again(
    earlier: Submission, new: Submission, stored: list[int], entries: Sequence[Entry]
) -> None:
    """Give the stored entries the predictions that were read from the picked fields."""
    Score.objects.filter(entry__in=stored).delete()
    for pk, entry in zip(stored, entries, strict=True):
        Entry.objects.filter(pk=pk).update(
            packed=entry.packed, digest=entry.digest, checked_against=entry.checked_against
        )
    score_entries(earlier.entries.defer("packed"))
    earlier.choices, earlier.file_warnings = new.choices, new.file_warnings
    earlier.save(update_fields=["choices", "file_warnings"])
    text = f'"{new.team}": Picked the fields of submission {earlier.pk}, in place of a guess.'
    record(new.competition, new.user, "results", text)


def _take_details(earlier: Submission, new: Submission) -> list[Problem]:
    """Give the submission the new system name, description and answers, and say what differed.

    What is empty is always filled in. What someone else wrote is never replaced.
    """
    stored, sent = _details(earlier), _details(new)
    differing = [name for name in sent if stored.get(name, sent[name]) != sent[name]]
    is_own = earlier.user_id == new.user_id
    first, second = (new, earlier) if is_own else (earlier, new)
    earlier.system = first.system or second.system
    earlier.description = first.description or second.description
    earlier.answers = second.answers | first.answers
    earlier.save(update_fields=["system", "description", "answers"])
    if changes := describe_changes(
        {"system": stored.get("system name")}, {"system": earlier.system}
    ):
        record(new.competition, new.user, "results", f"Submission {earlier.pk}. {changes}")
    if is_own:
        texts = [
            f"Its {name} was {quote(stored[name])}, and is now {quote(sent[name])}."
            for name in differing
        ]
    else:
        texts = [
            f"Its {name} stays {quote(stored[name])}, as someone else sent it. "
            f"To change that, edit submission {earlier.pk}."
            for name in differing
        ]
    return [Problem(code="other-details", text=text) for text in texts]


def _details(submission: Submission) -> dict[str, str]:
    """Return what the sender said about the system, by the name that a message gives it."""
    details = {"system name": submission.system, "description": submission.description}
    details |= {f"answer to {quote(slug)}": text for slug, text in submission.answers.items()}
    return {name: text for name, text in details.items() if text}
