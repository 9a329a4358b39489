"""Serving images, and the page on which organizers add them and see which are missing."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.cache import get_conditional_response
from django.views.decorators.http import require_POST

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.images.archives import FORMATS, Source
from shroom_platform.datasets.images.models import Image
from shroom_platform.datasets.images.store import (
    ImagePlan,
    images_of,
    plan_images,
    plan_removing_images,
    save_images,
)
from shroom_platform.datasets.models import Split
from shroom_platform.web.actions import ActionForm, run_posted_action
from shroom_platform.web.forms import FileForm
from shroom_platform.web.http import (
    UserRequest,
    competition_page,
    download,
    is_htmx,
    organizing,
    signed_in,
    status_of,
)
from shroom_platform.web.images import lookups
from shroom_platform.web.plans import carry_out
from shroom_scoring import Refused


@signed_in
def datapoint_image(
    request: UserRequest, slug: str, split: str, track: str, number: int
) -> HttpResponseBase:
    return _shown(request, lookups.datapoint_image(request.user, slug, split, track, number))


@signed_in
def assigned_image(request: UserRequest, slug: str, pk: int) -> HttpResponseBase:
    return _shown(request, lookups.assigned_image(request.user, slug, pk))


def _shown(request: HttpRequest, image: Image) -> HttpResponseBase:
    """Return the image. A browser may keep it, but must ask again, so that access is checked."""
    etag = f'"{image.digest}"'
    response = get_conditional_response(request, etag) or HttpResponse(
        bytes(image.content), content_type=image.media_type
    )
    response["ETag"], response["Cache-Control"] = etag, "private, no-cache"
    return response


@signed_in
def download_images(request: UserRequest, slug: str, split: str, track: str) -> HttpResponseBase:
    return images_download(request.user, slug, split, track)


def images_download(user: User, slug: str, split: str, track: str) -> HttpResponseBase:
    """Return the response that downloads a split's images, for pages and the API alike."""
    found = lookups.split_images(user, slug, split, track)
    return download(f"{found.split}.images.zip", found.as_zip(), "application/zip")


class ImagesForm(FileForm):
    replace = forms.BooleanField(required=False, label="Replace stored images of the same name")


class RemoveImages(ActionForm[Competition]):
    name, button = "remove-images", "Remove images"
    hint = "Datapoints keep the names of their images, so you can add them again."

    image = forms.CharField(
        label="Its name", required=False, max_length=500, help_text="Leave empty to remove all."
    )

    def act(self) -> str:
        plan = plan_removing_images(self.subject, self.cleaned_data["image"], self.by)
        return f"Images removed: {carry_out(self.request, plan):,}."


@organizing
def images(request: UserRequest, competition: Competition) -> HttpResponse:
    removing = RemoveImages(request, competition)
    if run_posted_action([removing]):
        return redirect("images", competition.slug)
    context = {
        "form": ImagesForm(),
        "removing": removing,
        "splits": [images_of(split) for split in Split.objects.of(competition)],
        "stored": competition.images.count(),
        "formats": FORMATS,
        "image_mb": settings.IMAGE_MB,
        "images_mb": settings.IMAGES_MB,
    }
    return competition_page(request, competition, "images/images.html", context)


@require_POST
@organizing
def add_images(request: UserRequest, competition: Competition) -> HttpResponse:
    """Store the posted images. `images.js` posts a large choice of files in several parts."""
    try:
        plan = _add(request, competition, ImagesForm(request.POST, request.FILES))
    except Refused as refused:
        if is_htmx(request):
            context = {"problems": refused.problems, "heading": "These files were refused."}
            return render(request, "site/_problems.html", context, status=status_of(refused))
        messages.error(request, " ".join(problem.description for problem in refused.problems))
    else:
        for warning in plan.warnings:
            messages.warning(request, warning.description)
    return redirect("images", competition.slug)


def _add(request: UserRequest, competition: Competition, form: ImagesForm) -> ImagePlan:
    sources = [Source(upload.name, upload.file) for upload in form.checked_uploads()]
    plan = plan_images(competition, sources, replace=form.cleaned_data["replace"])
    save_images(competition, plan, request.user)
    return plan
