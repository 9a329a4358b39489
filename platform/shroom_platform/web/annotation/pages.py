"""What the organizers' annotation pages share."""

from typing import Any

from django.http import HttpResponse
from django.http.response import HttpResponseBase

from shroom_platform.annotation.models import Project
from shroom_platform.common.tables import Table
from shroom_platform.competitions.models import Competition
from shroom_platform.web.http import UserRequest, competition_page, download


def project_page(
    request: UserRequest, project: Project, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Render `annotation/NAME.html` in the competition's frame."""
    context = {"project": project, **context}
    return competition_page(
        request, project.competition, f"annotation/{name}.html", context, status
    )


def table_download(competition: Competition, name: str, table: Table) -> HttpResponseBase:
    return download(f"{competition.slug}.{name}.csv", [table.as_csv_file()], "text/csv")
