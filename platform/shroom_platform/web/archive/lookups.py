"""Fetching a page for the archive."""

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase


def public_response(request: HttpRequest) -> HttpResponseBase | None:
    """Return the answer of the view that the request was resolved to, or None for a 404."""
    assert request.resolver_match is not None
    view, arguments, parts = request.resolver_match
    try:
        response: HttpResponseBase = view(request, *arguments, **parts)
    except Http404:
        return None
    return response
