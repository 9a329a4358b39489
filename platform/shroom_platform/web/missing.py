"""A 404 that can say why."""

from django.http import Http404  # noqa: TID251 - only the lookups raise it


class NotHere(Http404):
    """Raised with a text for the error page, which names the cause and a next step.

    The text must be the same whether the thing is hidden or doesn't exist.
    """
