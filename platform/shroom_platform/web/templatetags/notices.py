"""Tags that tell what has changed since a release or a publication, and who may annotate."""

from typing import Any

from django import template

from shroom_platform.access import permissions
from shroom_platform.access.submissions import EntryView
from shroom_platform.annotation.models import Project
from shroom_platform.annotation.release_checks import changes_since_release
from shroom_platform.boards import snapshots
from shroom_platform.competitions.models import Competition, Phase
from shroom_platform.datasets.boards import Board
from shroom_platform.organizing.phases import running_extensions
from shroom_platform.reports.models import Study
from shroom_platform.reports.studies import changes_to_publish

register = template.Library()

register.filter("can_annotate", permissions.can_annotate)


@register.inclusion_tag("annotation/_since_release.html")
def release_notice(competition: Competition) -> dict[str, Any]:
    """Tell organizers if the released gold no longer follows from the votes."""
    project = Project.objects.filter(competition=competition).first()
    return {"competition": competition, "changes": project and changes_since_release(project)}


register.filter("running_extensions", running_extensions)


@register.inclusion_tag("organizing/_since_publishing.html", takes_context=True)
def republish_notice(context: template.RequestContext, phase: Phase) -> dict[str, Any]:
    """Tell organizers if the phase's official results are no longer as its boards stand."""
    found = changes_to_publish(context.request.user, phase)
    return {"phase": phase, "pending" if isinstance(found, Study) else "changes": found}


@register.filter
def gold_label(shown: EntryView) -> str:
    """Say which version of the gold a scored entry's figures are on, if there is any doubt."""
    assert shown.score is not None
    return snapshots.gold_label(Board(shown.entry.phase, shown.entry.split), shown.score.version)
