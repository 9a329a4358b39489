"""Fetching and authorizing images. An image is reached only through a datapoint that names it."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from shroom_platform.accounts.models import User
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets.images.models import Image
from shroom_platform.datasets.images.store import SplitImages, image_of, images_of
from shroom_platform.web import lookups
from shroom_platform.web.annotation.lookups import own_voter
from shroom_scoring.kinds.datapoints import Fields


def datapoint_image(viewer: User, slug: str, split: str, track: str, number: int) -> Image:
    """Return the image of a datapoint, counting from 1, if the viewer may read its split."""
    competition = lookups.competition(viewer, slug)
    version = lookups.readable_split(viewer, competition, split, track).version
    item = get_object_or_404(version.items, position=number - 1)
    return _stored_image(competition, item.inputs)


def assigned_image(viewer: User, slug: str, pk: int) -> Image:
    """Return the image of an item that was assigned to the viewer as an annotator."""
    voter = own_voter(viewer, slug)
    assignment = get_object_or_404(voter.assignments, pk=pk, voter__is_excluded=False)
    return _stored_image(voter.project.competition, assignment.item.inputs)


def _stored_image(competition: Competition, inputs: Fields) -> Image:
    if image := image_of(competition, inputs):
        return image
    raise Http404


def split_images(viewer: User, slug: str, split: str, track: str) -> SplitImages:
    """Return a split's images, if the viewer may read the split."""
    competition = lookups.competition(viewer, slug)
    return images_of(lookups.readable_split(viewer, competition, split, track))
