"""Fetching and authorizing in one step. An annotator needs no access to the competition itself."""

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.crypto import constant_time_compare

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.annotation.models import Project, Release, Selection, Voter
from shroom_platform.annotation.projects import project_of, voter_of
from shroom_platform.competitions.models import Competition
from shroom_platform.web.lookups import NotHere


def project(competition: Competition) -> Project:
    """Return the project of a competition that the viewer is known to organize."""
    if competition.kind.scheme() is None:
        raise NotHere("This kind of task can't be annotated on the site.")
    return project_of(competition)


def selection(competition: Competition, pk: int) -> Selection:
    """Return a selection of a competition that the viewer is known to organize."""
    return get_object_or_404(project_of(competition).selections, pk=pk)


def voter(competition: Competition, pk: int) -> Voter:
    """Return a voter of a competition that the viewer is known to organize."""
    return get_object_or_404(project_of(competition).voters, pk=pk)


def last_release(competition: Competition) -> Release:
    """Return the latest release of a competition that the viewer is known to organize."""
    if last := project_of(competition).last_release:
        return last
    raise Http404


def invited_project(slug: str, invitation: str) -> Project:
    """Return the project that an invitation link is for, if the link is the current one."""
    project = Project.objects.filter(competition__slug=slug).first()
    if project is None or not constant_time_compare(invitation, project.invitation):
        text = "This invitation has been replaced, or its link is cut short."
        raise NotHere(f"{text} Ask whoever invited you for the present link.")
    return project


def own_voter(viewer: User, slug: str) -> Voter:
    """Return the viewer's voter in a competition that they annotate for."""
    competition = Competition.objects.filter(slug=slug).first()
    if competition is None or not permissions.can_annotate(viewer, competition):
        raise NotHere("You aren't an annotator here. To become one, open an invitation link.")
    return voter_of(project_of(competition), viewer)
