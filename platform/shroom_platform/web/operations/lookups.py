"""Keeping the status page to admins."""

from django.http import Http404

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer


def require_admin(viewer: Viewer) -> None:
    """Answer 404 unless the viewer is a site admin."""
    if not permissions.is_admin(viewer):
        raise Http404
