"""Links between boards and their views that stay with the criterion being looked at."""

from urllib.parse import urlencode

from django import template
from django.http import HttpRequest

from shroom_platform.access.scores import rankings_for
from shroom_platform.datasets.boards import Board

register = template.Library()


@register.simple_tag(takes_context=True)
def same_criterion(context: template.Context, board: Board, view: str) -> str:
    """Return the query that opens a view of a board at this page's ranking or criterion.

    `view` is the name of its address. What that board doesn't have is left out.
    """
    request: HttpRequest = context["request"]
    metric, criterion = request.GET.get("metric", ""), request.GET.get("criterion", "")
    if not (metric or criterion):
        return ""
    metrics, query = board.split.kind.metrics, {}
    criterion = criterion or metrics.criterion_of(metric)
    rankings = rankings_for(request.user, board)
    if view != "insights":
        of_criterion = metrics.first_by_criterion(rankings).get(criterion, "")
        query["metric"] = metric if metric and metric in rankings else of_criterion
    if view in ("compare", "insights"):
        query["criterion"] = criterion
    kept = urlencode({name: value for name, value in query.items() if value})
    return f"?{kept}" if kept else ""
