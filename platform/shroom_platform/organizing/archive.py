"""All of a competition's submissions, with their scores and answers, as one zip."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.core.paginator import Paginator

from shroom_platform.access.scores import parts_for, rankings_for, view_board, view_overall
from shroom_platform.access.submissions import EntryView, SubmissionView
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.boards.exports import FORMATS, board_file, interval_cells, overall_file
from shroom_platform.common.compression import NamedFile, unpack, zipped
from shroom_platform.common.tables import Table
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of, with_several_tracks
from shroom_platform.organizing.competition_file import export_file
from shroom_platform.organizing.roster import team_table
from shroom_platform.submissions.models import Submission, Upload


def results_archive(competition: Competition, by: User) -> Iterator[bytes]:
    """Return a zip of the submissions and boards, and record the download in the audit log.

    The zip holds no gold. It is built while it is sent, one file at a time.
    """
    record(competition, by, "download", "Downloaded all submissions.")
    return zipped(_archive_files(competition, by))


def _archive_files(competition: Competition, by: User) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file of the archive."""
    yield "competition.toml", export_file(competition).encode()
    for file in _board_files(competition, by):
        yield f"boards/{file.name}", file.content
    yield "teams.csv", team_table(by, competition).as_csv_file()
    submissions = Submission.objects.with_entries().filter(competition=competition).order_by("pk")
    rows = []
    # A paginator keeps no database cursor open while the download waits for its reader.
    for submission in chain.from_iterable(Paginator(submissions.select_related("baseline"), 200)):
        safe_name = re.sub(r"[^\w.-]+", "_", submission.file_name)[-50:].strip(".")
        path = f"files/{submission.pk}/{safe_name or 'upload'}"
        yield path, unpack(Upload.objects.get(submission=submission).packed)
        rows += [_row(entry, path) for entry in SubmissionView.for_viewer(by, submission).entries]
    yield "submissions.json", json.dumps(rows, indent=1).encode()
    yield "submissions.csv", _table(rows).as_csv_file()


def _board_files(competition: Competition, by: User) -> Iterator[NamedFile]:
    boards = boards_of(competition)
    for view in (view_board(by, b, metric) for b in boards for metric in rankings_for(by, b)):
        yield from (board_file(view, extension) for extension in FORMATS)
    for board in boards:
        for part in parts_for(by, board.phase)[1:]:
            if (view := view_board(by, board, part=part)).other_part:
                yield from (board_file(view, extension) for extension in FORMATS)
    for table in (view_overall(by, own) for own in with_several_tracks(boards).values()):
        yield from (overall_file(table, extension) for extension in FORMATS)


def _row(view: EntryView, path: str) -> dict[str, Any]:
    """Return one entry's record for `submissions.json`. `path` is its upload's place in the zip."""
    entry = view.entry
    submission = entry.submission
    return {
        "submission": submission.pk,
        "team": submission.team.name if submission.team else submission.baseline.name,
        "baseline": submission.team is None,
        "sent_by": submission.user.username if submission.user else None,
        "received_at": submission.received_at.isoformat(),
        "phase": entry.phase.slug,
        "track": entry.split.track.slug,
        "system": submission.system,
        "description": submission.description,
        "status": entry.status,
        "counts": bool(view.counts),
        "excluded": entry.exclusion,
        "signature": view.score.signature if view.score else None,
        "part": view.main.coverage.part.value if view.main else None,
        "file": path,
        "sha256": submission.file_hash,
        "metrics": view.metrics or {},
        "intervals": view.intervals or {},
        "parts": {each.coverage.part.value: each.metrics for each in view.parts},
        "answers": submission.answers,
    }


def _table(rows: list[dict[str, Any]]) -> Table:
    flat_rows = [_flattened(row) for row in rows]
    headings = list(dict.fromkeys(name for row in flat_rows for name in row))
    return Table(headings, [[row.get(name) for name in headings] for row in flat_rows])


def _flattened(row: dict[str, Any]) -> dict[str, Any]:
    """Return the record with one cell for each of its metrics, interval bounds and answers."""
    cells = dict(row)
    metrics = cells.pop("metrics")
    intervals = interval_cells(cells.pop("intervals"))
    answers = {f"answer: {slug}": text for slug, text in cells.pop("answers").items()}
    parts = cells.pop("parts")
    by_part = {f"{part}_{name}": parts[part][name] for part in parts for name in parts[part]}
    return {**cells, **metrics, **intervals, **(by_part if len(parts) > 1 else {}), **answers}
