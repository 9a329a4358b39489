"""This machine's site, as the organizers' commands use it. It needs Django to be set up."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

from shroom_platform.access.permissions import OPERATOR
from shroom_platform.common.compression import NamedFile
from shroom_platform.common.plans import Unconfirmed
from shroom_platform.competitions.slugs import competition_named
from shroom_platform.datasets.images.archives import open_source
from shroom_platform.organizing import commands
from shroom_platform.organizing.competition_file import export_file
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_scoring.cli.output import progress_bar
from shroom_scoring.client import connection, replies
from shroom_scoring.client.organizers import Consent, FetchedReport
from shroom_scoring.files import read_bytes
from shroom_scoring.tasks import Task


@contextmanager
def plans_as_replies() -> Iterator[None]:
    """Raise for an unconfirmed plan what the client raises when another site sends one."""
    try:
        yield
    except Unconfirmed as error:
        plan = cast(replies.Plan, error.plan.effects.as_dict(with_previews=True))
        raise connection.Unconfirmed(plan, *error.problems("yes")) from None


class LocalSite:
    """A `Site` on which whoever has the shell may do everything."""

    def import_files(
        self,
        choices: Mapping[str, Any],
        files: Sequence[Path],
        images: Sequence[Path],
        task: Task | None,
        consent: Consent,
    ) -> replies.ImportPlan:
        with ExitStack() as opened:
            return commands.import_files(
                ImportChoices(**choices),
                map(_read, files) if files else None,
                [opened.enter_context(open_source(path)) for path in images],
                task,
                None,
                consent,
                progress_bar,
            )

    def apply(self, file: Path, consent: Consent) -> replies.CompetitionPlan:
        return commands.apply(_read(file), file.parent, None, consent)

    def export(self, competition: str) -> bytes:
        return export_file(competition_named(competition)).encode()

    def approve(
        self, competition: str, teams: Sequence[str] | None, consent: Consent
    ) -> replies.Plan:
        return commands.approve(competition_named(competition), teams, OPERATOR, consent)

    def publish(
        self, competition: str, phase: str, consent: Consent, *, release_gold: bool, follow: bool
    ) -> replies.Plan:
        found = competition_named(competition)
        return commands.publish(
            found, phase, OPERATOR, consent, release_gold=release_gold, follow=follow
        )

    def report(
        self, competition: str, phase: str, tracks: Sequence[str], decimals: int
    ) -> FetchedReport:
        from shroom_platform.reports.paper.archive import write_report_for  # slow to import
        from shroom_platform.reports.paper.scope import ReportChoices, privacy_warning

        found = competition_named(competition, code="no-competition")
        report = write_report_for(found, None, ReportChoices(phase, tracks, decimals), progress_bar)
        warning = privacy_warning(report.hidden)
        return FetchedReport(report.name, report.content, report.hidden, warning)


def _read(path: Path) -> NamedFile:
    return NamedFile(path.name, read_bytes(path))
