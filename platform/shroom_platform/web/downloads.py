"""The responses that download a split or a starter kit, for pages and the API alike."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from shroom_platform.access.gold import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.formats import FORMATS
from shroom_platform.starter.kit import Kit
from shroom_platform.web.http import download, site_url


def split_download(
    user: User, view: SplitView, spelling: str | None, file_format: str = "json"
) -> HttpResponseBase:
    content = view.download(user, spelling, file_format)
    return download(view.file_name(file_format), content, FORMATS[file_format].content_type)


def kit_download(request: HttpRequest, user: User, competition: Competition) -> HttpResponseBase:
    kit = Kit(competition, user, site_url(request))
    return download(f"{kit.name}.zip", kit.as_zip(), "application/zip")
