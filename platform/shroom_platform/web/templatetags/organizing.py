"""What organizers' templates ask about a phase."""

from django import template

from shroom_platform.organizing.extensions import running_extensions

register = template.Library()
register.filter("running_extensions", running_extensions)
