"""Fetching and authorizing in one step. An annotator needs no access to the competition itself."""

from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.crypto import constant_time_compare

from shroom_platform.access import permissions
from shroom_platform.accounts.models import User
from shroom_platform.annotation.models import Project, Voter
from shroom_platform.annotation.projects import project_of, voter_of
from shroom_platform.competitions.models import Competition
from shroom_platform.web import lookups


def organized_project(viewer: User, slug: str) -> Project:
    return project_of(lookups.organized_competition(viewer, slug))


def invited_project(slug: str, invitation: str) -> Project:
    project = get_object_or_404(Project, competition__slug=slug)
    if not constant_time_compare(invitation, project.invitation):
        raise Http404
    return project


def own_voter(viewer: User, slug: str) -> Voter:
    competition = get_object_or_404(Competition, slug=slug)
    if not permissions.can_annotate(viewer, competition):
        raise Http404
    return voter_of(project_of(competition), viewer)
