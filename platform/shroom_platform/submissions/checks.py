"""Checking an upload against a competition's boards. No gold is read."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import partial

from django.conf import settings

from shroom_platform.common.capped.pool import CAPPED
from shroom_platform.common.compression import NamedFile
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import Board, boards_of
from shroom_platform.datasets.models import Split
from shroom_platform.datasets.store import inputs_of
from shroom_platform.submissions.checker import Offer, check_file
from shroom_scoring.files.names import mentioned
from shroom_scoring.kinds.fields import FieldChoice
from shroom_scoring.problems import Problem, Refused, listing, quote, refusal

FAR_LARGER, QUICK_TO_LOAD = 5, 10_000

IsOpen = Callable[[Board], bool]
"""A function that says whether a board is open to this upload."""


@dataclass(frozen=True)
class UploadChoices:
    """What the sender says of the file. Whatever is empty is worked out from the file."""

    phase: str = ""
    track: str = ""
    label_field: str = ""
    probability_field: str = ""


@dataclass(frozen=True)
class Checked:
    """An upload that passed the check: its predictions for each board as JSON, and its warnings."""

    entries: list[tuple[Board, bytes]]
    warnings: tuple[Problem, ...]


def check_upload(
    competition: Competition, file: NamedFile, choices: UploadChoices, is_open: IsOpen
) -> Checked:
    """Read an upload and match its files to boards, or raise `Refused` with all their faults."""
    boards = boards_of(competition)
    if not choices.phase:
        boards = _without_superseded(boards, is_open)
    chosen = _chosen_boards(boards, choices, is_open)
    boards = _without_huge_closed(boards, is_open, file.name)
    splits = {_inputs_key(board.split): partial(inputs_of, board.split) for board in boards}
    offers = {
        Offer(
            phase=board.phase.slug,
            split=board.split.slug,
            track=board.track.slug,
            dataset=list(splits).index(_inputs_key(board.split)),
            is_open=is_open(board),
            is_chosen=board in chosen,
            schedule=_schedule(other for other in chosen if other.split == board.split),
        ): board
        for board in boards
    }
    fields = FieldChoice(choices.label_field or None, choices.probability_field or None)
    found, warnings = CAPPED.call(
        check_file, list(offers), file.content, file.name, fields, settings.LIMITS, kept=splits
    )
    entries = [(board, found[offer]) for offer, board in offers.items() if offer in found]
    return Checked(entries, warnings)


def _inputs_key(split: Split) -> Hashable:
    """Return a key that two splits share only if their inputs are read alike."""
    return split.version.content_hash, split.kind


def _without_superseded(boards: list[Board], is_open: IsOpen) -> list[Board]:
    """Leave out the boards of a default phase, where an organizer's own is open on the split."""
    taken = {board.split for board in boards if is_open(board) and not board.phase.is_default}
    return [board for board in boards if not (board.phase.is_default and board.split in taken)]


def _without_huge_closed(boards: list[Board], is_open: IsOpen, file_name: str) -> list[Board]:
    """Leave out the boards of splits far larger than any open one, unless the file names them.

    Loading such a split, often the training data, would hold up an upload for many seconds. It
    would only reword a refusal, as its predictions can't pass for those of an open split.
    """
    largest_open = max(board.split.version.item_count for board in boards if is_open(board))
    most = max(FAR_LARGER * largest_open, QUICK_TO_LOAD)
    return [
        board
        for board in boards
        if board.split.version.item_count <= most or mentioned(file_name, [board.split.slug])
    ]


def _chosen_boards(boards: list[Board], choices: UploadChoices, is_open: IsOpen) -> list[Board]:
    """Narrow the boards to the sender's phase and track, and refuse if none of them is open."""
    for part, slug in (("phase", choices.phase), ("track", choices.track)):
        if not any(map(is_open, boards)):
            break
        matching = [board for board in boards if slug in ("", getattr(board, part).slug)]
        if not matching:
            raise _unknown_choice(part, slug, list(filter(is_open, boards)))
        boards = matching
    if not any(map(is_open, boards)):
        text = "No phase is open for uploads."
        if choices.phase:
            text = f"The phase {quote(choices.phase)} isn't open for uploads."
            boards = [board for board in boards if board.phase.slug == choices.phase]
        raise refusal("closed", f"{text} {_schedule(boards)}".strip())
    return boards


def _schedule(boards: Iterable[Board]) -> str:
    """Say which of the boards' phases closed last, and which opens next. Drafts stay secret."""
    phases = [board.phase for board in boards]
    closed = {p.closes: p for p in phases if p.closes and p.state in ("closed", "published")}
    upcoming = {p.opens: p for p in phases if p.opens and p.state == "upcoming"}
    sentences = []
    if closed:
        sentences.append(f"The phase {closed[max(closed)]} closed on {max(closed).in_words}.")
    if upcoming:
        sentences.append(f"The phase {upcoming[min(upcoming)]} opens on {min(upcoming).in_words}.")
    return " ".join(sentences)


def _unknown_choice(part: str, slug: str, open_boards: list[Board]) -> Refused:
    """Build the refusal of a phase or track that doesn't exist, which lists the open ones."""
    known = listing(dict.fromkeys(getattr(board, part).slug for board in open_boards))
    return refusal(f"unknown-{part}", f"There is no {part} {quote(slug)}. Open now: {known}.")
