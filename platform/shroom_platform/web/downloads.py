"""The response that downloads a split, for pages and the API alike."""

from django.http.response import HttpResponseBase

from shroom_platform.access.splits import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.datasets.formats import FORMATS
from shroom_platform.web.http import download


def split_download(
    user: User, view: SplitView, spelling: str | None, file_format: str = "json"
) -> HttpResponseBase:
    content = view.download(user, spelling, file_format)
    return download(view.file_name(file_format), content, FORMATS[file_format].content_type)
