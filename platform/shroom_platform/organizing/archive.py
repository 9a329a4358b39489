"""All of a competition's submissions, with their scores and answers, as one zip."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from shroom_platform.access.boards import view_board
from shroom_platform.access.submissions import EntryView, SubmissionView
from shroom_platform.accounts.models import User
from shroom_platform.audit.log import record
from shroom_platform.boards.exports import FORMATS, file_name, interval_cells
from shroom_platform.boards.standings import rankings_of
from shroom_platform.common.packing import unpack
from shroom_platform.common.tables import Table
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.boards import boards_of
from shroom_platform.organizing.competition_file import export_file
from shroom_platform.submissions.models import Submission, Upload


def results_archive(competition: Competition, by: User) -> Iterator[bytes]:
    """It holds no gold. It is made as it is sent, a file at a time."""
    record(competition, by, "download", "Downloaded all submissions.")
    return _zipped(_members(competition, by))


class _Outlet(io.RawIOBase):
    """Holds what the zip has written since it was last drained."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, content: Any) -> int:
        self._parts.append(bytes(content))
        return len(content)

    def drain(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def _zipped(members: Iterator[tuple[str, bytes]]) -> Iterator[bytes]:
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, content in members:
            archive.writestr(name, content)
            yield outlet.drain()
    yield outlet.drain()


def _members(competition: Competition, by: User) -> Iterator[tuple[str, bytes]]:
    yield "competition.toml", export_file(competition).encode()
    for board in boards_of(competition):
        for metric in rankings_of(competition, board.phase):
            view = view_board(by, board, metric)
            for extension, (_, write) in FORMATS.items():
                yield f"boards/{file_name(view, extension)}", write(view)
    submissions = Submission.objects.with_entries().filter(competition=competition).order_by("pk")
    rows = []
    for submission in submissions.select_related("baseline").iterator(200):
        safe_name = re.sub(r"[^\w.-]+", "_", submission.file_name)[-50:].strip(".")
        path = f"files/{submission.pk}/{safe_name or 'upload'}"
        yield path, unpack(Upload.objects.get(submission=submission).packed)
        rows += [_row(entry, path) for entry in SubmissionView.for_viewer(by, submission).entries]
    yield "submissions.json", json.dumps(rows, indent=1).encode()
    yield "submissions.csv", _table(rows).as_csv_file()


def _row(shown: EntryView, path: str) -> dict[str, Any]:
    entry, sent = shown.entry, shown.entry.submission
    return {
        "submission": sent.pk,
        "team": sent.team.name if sent.team else sent.baseline.name,
        "baseline": sent.team is None,
        "sent_by": sent.user.username if sent.user else None,
        "received_at": sent.received_at.isoformat(),
        "phase": entry.phase.slug,
        "track": entry.split.track.slug,
        "system": sent.system,
        "description": sent.description,
        "status": entry.status,
        "counts": bool(shown.counts),
        "excluded": entry.exclusion,
        "signature": shown.score.signature if shown.score else None,
        "file": path,
        "sha256": sent.file_hash,
        "metrics": shown.metrics or {},
        "intervals": shown.intervals or {},
        "answers": sent.answers,
    }


def _table(rows: list[dict[str, Any]]) -> Table:
    def flat(row: dict[str, Any]) -> dict[str, Any]:
        cells: dict[str, Any] = {
            k: str(v).lower() if isinstance(v, bool) else v for k, v in row.items()
        }
        metrics, answers = cells.pop("metrics"), cells.pop("answers")
        intervals = interval_cells(cells.pop("intervals"))
        answered = {f"answer: {slug}": text for slug, text in answers.items()}
        return {**cells, **metrics, **intervals, **answered}

    cells = [flat(row) for row in rows]
    headings = list(dict.fromkeys(name for row in cells for name in row))
    return Table(headings, [[row.get(name) for name in headings] for row in cells])
