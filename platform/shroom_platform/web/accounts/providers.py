"""The addresses for signing in through GitHub, ORCID or an OpenID Connect provider."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from allauth.socialaccount.helpers import render_authentication_error
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, URLResolver, include, path

View = Callable[..., HttpResponse]


def _leaving_by_page(view: View) -> View:
    """Send the browser on by a page, since the content policy lets no form lead to another site."""

    def start(request: HttpRequest, **parts: Any) -> HttpResponse:
        try:
            response = view(request, **parts)
        except OSError as error:  # the provider is down
            failure: HttpResponse = render_authentication_error(request, None, exception=error)
            return failure
        if response.status_code != 302:
            return response
        page = render(request, "accounts/leaving.html", {"target": response["Location"]})
        page["Refresh"] = f"0; url={response['Location']}"
        return page

    return start


def _routes_of(provider: str) -> list[URLPattern]:
    views = import_module(f"allauth.socialaccount.providers.{provider}.views")
    if provider == "openid_connect":
        folder, login, callback = "oidc/<str:provider_id>", views.login, views.callback
    else:
        folder, login, callback = provider, views.oauth2_login, views.oauth2_callback
    return [
        path(f"{folder}/login/", _leaving_by_page(login), name=f"{provider}_login"),
        path(f"{folder}/login/callback/", callback, name=f"{provider}_callback"),
    ]


urlpatterns: list[URLPattern | URLResolver] = [
    route for provider in settings.SOCIALACCOUNT_PROVIDERS for route in _routes_of(provider)
]
if urlpatterns:
    urlpatterns.append(path("providers/", include("allauth.socialaccount.urls")))
