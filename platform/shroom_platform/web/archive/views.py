"""The archive as a download for organizers."""

from django.contrib import messages
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from shroom_platform.common.zipping import zipped
from shroom_platform.competitions.models import Competition
from shroom_platform.web.archive.site import archive_of
from shroom_platform.web.http import UserRequest, download, organizing
from shroom_scoring import Refused


@organizing
def archive(request: UserRequest, competition: Competition) -> HttpResponseBase:
    try:
        files = archive_of(competition, request.user)
    except Refused as refused:
        messages.error(request, str(refused))
        return redirect("results", competition.slug)
    return download(f"{competition.slug}-archive.zip", zipped(files), "application/zip")
