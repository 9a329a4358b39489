"""What an organizer does to a site by command, and the client that does it from afar."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from shroom_scoring.client import replies
from shroom_scoring.client.connection import Connection
from shroom_scoring.client.credentials import find_credentials
from shroom_scoring.files import read_bytes
from shroom_scoring.files.encoding import decode
from shroom_scoring.files.settings import parse_toml
from shroom_scoring.problems import Findings, printable, refusal
from shroom_scoring.tasks import Task, read_task, with_files_in

REPORT_SECONDS = 1800


@dataclass(frozen=True)
class Consent:
    """How far a plan may go."""

    dry_run: bool = False
    force: bool = False
    """Confirms whatever follows from the change."""
    digest: str | None = None
    """Confirms only the plan that has this digest."""


class FetchedReport(NamedTuple):
    name: str
    content: bytes
    hidden: Sequence[str]
    warning: str


class Site(Protocol):
    """A site, here or elsewhere. A plan that lacks consent raises `Unconfirmed`."""

    def import_files(
        self,
        choices: Mapping[str, Any],
        files: Sequence[Path],
        images: Sequence[Path],
        task: Task | None,
        consent: Consent,
    ) -> replies.ImportPlan: ...

    def apply(self, file: Path, consent: Consent) -> replies.CompetitionPlan: ...

    def export(self, competition: str) -> bytes: ...

    def approve(
        self, competition: str, teams: Sequence[str] | None, consent: Consent
    ) -> replies.Plan: ...

    def publish(
        self, competition: str, phase: str, consent: Consent, *, release_gold: bool, follow: bool
    ) -> replies.Plan: ...

    def report(
        self, competition: str, phase: str, tracks: Sequence[str], decimals: int
    ) -> FetchedReport: ...


class RemoteSite:
    """A `Site` that is reached through its API, with an organizer's token."""

    def __init__(self, url: str) -> None:
        self._api = Connection(find_credentials(url, None))

    def import_files(
        self,
        choices: Mapping[str, Any],
        files: Sequence[Path],
        images: Sequence[Path],
        task: Task | None,
        consent: Consent,
    ) -> replies.ImportPlan:
        fields = {**choices, **asdict(consent), "task": task.as_toml() if task else None}
        parts = [*(_part("file", path) for path in files), *(_part("images", p) for p in images)]
        route = _route(fields.pop("competition"), "import")
        return cast(replies.ImportPlan, self._api.post(*route, data=_given(fields), files=parts))

    def apply(self, file: Path, consent: Consent) -> replies.CompetitionPlan:
        document = parse_toml(decode(read_bytes(file), Findings()), file.name)
        if not isinstance(slug := document.get("slug"), str) or not slug:
            raise refusal("bad-setting", "It needs the competition's slug.", file=file.name)
        paths = _attached_paths(document)
        parts = [
            ("file", (printable(file.name), _with_metrics_code(file, document))),
            *(_part("attachments", file.parent / path) for path in paths),
        ]
        fields = _given({**asdict(consent), "paths": paths})
        reply = self._api.post(*_route(slug, "apply"), data=fields, files=parts)
        return cast(replies.CompetitionPlan, reply)

    def export(self, competition: str) -> bytes:
        return self._api.download(*_route(competition, "export")).content

    def approve(
        self, competition: str, teams: Sequence[str] | None, consent: Consent
    ) -> replies.Plan:
        body = {**asdict(consent), "teams": teams or [], "all": teams is None}
        return cast(replies.Plan, self._api.post(*_route(competition, "approve"), json=body))

    def publish(
        self, competition: str, phase: str, consent: Consent, *, release_gold: bool, follow: bool
    ) -> replies.Plan:
        body = {**asdict(consent), "release_gold": release_gold, "follow": follow}
        return cast(replies.Plan, self._api.post(*_route(competition, "publish", phase), json=body))

    def report(
        self, competition: str, phase: str, tracks: Sequence[str], decimals: int
    ) -> FetchedReport:
        """Have one of the site's workers write the report, and wait for it."""
        route, deadline = _route(competition, "reports"), time.monotonic() + REPORT_SECONDS
        choices = {"phase": phase, "tracks": tracks, "decimals": decimals}
        report: replies.Report = self._api.post(*route, json=choices)
        while report["state"] in ("waiting", "running"):
            if time.monotonic() > deadline:
                raise refusal("timeout", "The report isn't written yet. Is a cpu worker running?")
            time.sleep(0.5)
            report = self._api.get(*route, report["id"])
        if report["state"] != "done":
            raise refusal("failed", f"The report failed. {report['error']}")
        file = self._api.download(*route, report["id"], "file")
        return FetchedReport(file.name, file.content, report["hidden"], report["warning"])


def _route(competition: str, *rest: str) -> tuple[str, ...]:
    return ("competitions", competition, "organize", *rest)


def _part(field: str, path: Path) -> tuple[str, tuple[str, bytes]]:
    return field, (printable(path.name), read_bytes(path))


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _with_metrics_code(file: Path, document: Mapping[str, Any]) -> bytes:
    """Return a competition file, with the code of any own metrics of its task written into it."""
    task = document.get("task")
    if not isinstance(task, dict) or "metric" not in task:
        return read_bytes(file)
    import tomli_w  # seldom needed

    whole = with_files_in(file.parent, read_task(task))
    return tomli_w.dumps({**document, "task": whole.as_dict()}).encode()


def _attached_paths(document: Mapping[str, Any]) -> list[str]:
    """Return the paths that a competition file's attachments name. The site checks all the rest."""
    tables = document.get("files")
    if not isinstance(tables, list):
        return []
    return [str(each["path"]) for each in tables if isinstance(each, dict) and "path" in each]
