"""Filters and tags that every template can use."""

import json
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

import nh3
from django import template
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from shroom_platform.access import permissions
from shroom_platform.accounts.models import PrivacyNotice
from shroom_platform.common.times import Moment
from shroom_platform.datasets.boards import boards_of
from shroom_platform.reports.wheel import wheel_name
from shroom_platform.web import http
from shroom_scoring.numbers import format_metric
from shroom_scoring.problems import Problem, advice
from shroom_scoring.tasks import is_built_in

register = template.Library()
register.filter("metric", format_metric)
register.filter("is_built_in", is_built_in)
register.filter("can_download", permissions.can_download)
register.filter("can_get", permissions.can_get_attachment)

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


@register.filter
def markdown(text: str) -> SafeString:
    """Render Markdown as HTML, with anything unsafe removed."""
    return mark_safe(nh3.clean(_MARKDOWN.render(text)))


@register.filter
def value_of(mapping: dict[str, Any] | None, key: str) -> Any:
    """Look up a key that is held in a variable, which templates can't do by themselves."""
    return mapping.get(key) if mapping else None


@register.filter
def moment(when: datetime) -> SafeString:
    """Show a time in UTC."""
    utc = when.astimezone(UTC)
    shown = f"{utc.day} {utc:%b %Y, %H:%M} UTC"
    return format_html('<time datetime="{}">{}</time>', utc.isoformat(timespec="seconds"), shown)


@register.filter
def zoned(when: Moment) -> SafeString:
    """Show a time in its own zone. A script adds the viewer's local time, and a countdown."""
    return format_html(
        '<time datetime="{}">{}</time><span class="local" data-instant="{}"></span>',
        *(when.named.isoformat(), when.in_words, when.instant.isoformat()),
    )


@register.filter
def is_admin(viewer: permissions.Viewer | None) -> bool:
    return viewer is not None and bool(viewer) and permissions.is_admin(viewer)


@register.simple_tag(takes_context=True)
def site_url(context: template.RequestContext) -> str:
    return http.site_url(context.request)


@register.simple_tag(takes_context=True)
def wheel_url(context: template.RequestContext) -> str:
    return http.site_url(context.request) + reverse("wheel", args=[wheel_name()])


@register.simple_tag
def privacy_notice() -> str:
    return PrivacyNotice.current()


@register.simple_tag
def has_providers() -> bool:
    return bool(settings.SOCIALACCOUNT_PROVIDERS)


@register.simple_tag
def sends_email() -> bool:
    return bool(settings.SENDS_EMAIL)


@register.simple_tag
def kind_template(competition: Any, name: str) -> str:
    """Return the path of a template that each kind of competition has its own version of."""
    return f"kinds/{competition.kind.display.templates}/{name}.html"


@register.simple_tag(takes_context=True)
def sample_predictions(context: template.RequestContext, competition: Any) -> SafeString:
    """Show the first lines of a predictions file in the task's own columns and values.

    The ids are those of a split that the viewer may read. With none, they are left open.
    """
    schema, rows = competition.kind.schema, competition.kind.sample_predictions()
    if not schema.ignores_ids:
        splits = [board.split for board in reversed(boards_of(competition))]
        viewer = context.request.user
        split = next((each for each in splits if permissions.can_see_inputs(viewer, each)), None)
        first = split.version.items.values_list("inputs", flat=True)[: len(rows)] if split else []
        ids = [schema.id_cells(inputs["id"]) for inputs in first if "id" in inputs]
        blank = dict.fromkeys(schema.id_columns, "…")
        rows = [(ids[n] if n < len(ids) else blank) | row for n, row in enumerate(rows)]
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    return format_html('<pre class="sample"><code>{}</code></pre>', "\n".join(lines))


@register.filter
def as_text(value: object) -> str:
    """Show a cell of a dataset: text as it is, nothing for null, and anything else as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@register.filter
def come_back(request: HttpRequest | None) -> str:
    """Return the query that brings a visitor back to this page, or their goal, after sign-in."""
    if not request:
        return ""
    target = request.GET.get("next") if request.path.startswith("/accounts/") else request.path
    return f"?{urlencode({'next': target})}" if target else ""


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, title: str, *routes: str) -> SafeString:
    """Render a link to the first of a competition's routes, marked as current on any of them."""
    match = context.request.resolver_match
    current = "page" if match and match.url_name in routes else "false"
    url = reverse(routes[0], args=[context["competition"].slug])
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, title)


@register.filter
def in_words(problem: Problem | dict[str, Any]) -> str:
    """Return a problem's message, stored or not, without its advice for the command line."""
    if isinstance(problem, Problem):
        return problem.description
    return str(problem["message"]).removesuffix(advice(problem["options"]))


@register.filter
def pairs(mapping: dict[str, Any] | None) -> list[tuple[str, Any]]:
    """Return a mapping's items. In a template, `.items` would find a user's key of that name."""
    return list(mapping.items()) if mapping else []
