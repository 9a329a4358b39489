"""What templates outside the annotation's own pages need to know of it."""

from typing import Any

from django import template

from shroom_platform.access import permissions
from shroom_platform.annotation.models import Project
from shroom_platform.annotation.since_release import changes_since_release
from shroom_platform.competitions.models import Competition

register = template.Library()
register.filter("can_annotate", permissions.can_annotate)


@register.inclusion_tag("annotation/_since_release.html")
def release_notice(competition: Competition) -> dict[str, Any]:
    """Tell organizers if the released gold no longer follows from the votes."""
    project = Project.objects.filter(competition=competition).first()
    return {"competition": competition, "changes": project and changes_since_release(project)}
