"""Saving downloads in a folder without ever replacing the participant's own work."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from shroom_scoring.files.sources import SourceFile
from shroom_scoring.problems import Findings, refusal

RECORD = ".shroom-downloads.json"
"""Holds each download's digest, which tells an outdated download from a file that was edited."""


def save_downloads(files: Sequence[SourceFile], folder: Path, *, update: bool) -> list[Path]:
    """Write all the files or none, and return their paths.

    With `update`, an earlier download that nobody has changed is replaced. No other file ever is,
    since predictions are often named like their splits.
    """
    try:
        record = _read_record(folder)
        _refuse_to_overwrite(files, folder, record, update=update)
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            (folder / file.name).write_bytes(file.content)
            record[file.name] = _digest(file.content)
        (folder / RECORD).write_text(json.dumps(record, indent=1))
    except OSError as error:
        raise refusal("unwritable", f"{error.strerror}.", file=str(error.filename)) from None
    return [folder / file.name for file in files]


def _refuse_to_overwrite(
    files: Sequence[SourceFile], folder: Path, record: dict[str, str], *, update: bool
) -> None:
    findings = Findings()
    for file in files:
        path = folder / file.name
        if not path.exists() or (present := path.read_bytes()) == file.content:
            continue
        fault = findings.about(str(path)).fault
        if record.get(file.name) != _digest(present):
            text = "It exists with other content. Move it, or pick another folder."
            fault("exists", text, options=("output",))
        elif not update:
            fault("exists", "The site has a newer version of it.", options=("update",))
    findings.refuse_if_faulty()


def _read_record(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / RECORD).read_text()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
