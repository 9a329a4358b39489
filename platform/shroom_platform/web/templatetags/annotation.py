"""The filter by which templates ask whether someone annotates for a competition."""

from django import template

from shroom_platform.access import permissions

register = template.Library()
register.filter("can_annotate", permissions.can_annotate)
