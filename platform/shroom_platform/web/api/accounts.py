"""The API route that says whose a token is."""

from ninja import Router

from shroom_platform.web.api.auth import ApiUserRequest
from shroom_platform.web.api.schemas import refusals
from shroom_scoring.client.replies import Account

router = Router(tags=["Account"])


@router.get("/me", response={200: Account, **refusals(401)}, summary="Say whose token this is")
def me(request: ApiUserRequest) -> Account:
    return Account(name=request.auth.username, admin=request.auth.is_superuser)
