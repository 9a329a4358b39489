"""The response that downloads a split, for pages and the API alike."""

from django.http.response import HttpResponseBase

from shroom_platform.access.splits import SplitView
from shroom_platform.accounts.models import User
from shroom_platform.web.http import download


def split_download(user: User, view: SplitView, spelling: str | None) -> HttpResponseBase:
    return download(view.file_name, view.download(user, spelling), "application/json")
