"""Who is calling the API, and the route that says so. Only tokens count here, never cookies."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja import Router
from ninja.security import HttpBearer

from shroom_platform.access.permissions import Viewer
from shroom_platform.accounts.models import User
from shroom_platform.accounts.users import token_owner
from shroom_platform.web.api.schemas import refusals
from shroom_scoring.client.replies import Account

router = Router(tags=["Account"])


class ApiUserRequest(HttpRequest):
    """A request to a route that needs a token."""

    auth: User


class PersonalToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return token_owner(token)


def _without_token(request: HttpRequest) -> AnonymousUser | None:
    """Let in a caller who sends no token. A wrong one is refused, so its sender learns of it."""
    return None if "Authorization" in request.headers else AnonymousUser()


TOKEN = PersonalToken()
OPTIONAL_TOKEN = [TOKEN, _without_token]
OR_NO_TOKEN: dict[str, Any] = {"security": [{}]}
"""The `openapi_extra` that tells the OpenAPI docs that a route's token is optional."""


def viewer_of(request: HttpRequest) -> Viewer:
    """Return the owner of the request's token, or an anonymous user if it has none."""
    caller = getattr(request, "auth", None)
    return caller if isinstance(caller, User) else AnonymousUser()


@router.get("/me", response={200: Account, **refusals(401)}, summary="Say whose token this is")
def me(request: ApiUserRequest) -> Account:
    return Account(name=request.auth.username, admin=request.auth.is_superuser)
