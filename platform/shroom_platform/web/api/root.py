"""The API's routers, and the handlers that give all its errors the same shape."""

from django.http import Http404, HttpRequest, HttpResponse  # noqa: TID251 - only handled here
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError

from shroom_platform.common.plans import Unconfirmed
from shroom_platform.web.api.accounts import TOKEN
from shroom_platform.web.api.accounts import router as accounts
from shroom_platform.web.api.boards import router as boards
from shroom_platform.web.api.competitions import router as competitions
from shroom_platform.web.api.datasets import router as datasets
from shroom_platform.web.api.files import router as files
from shroom_platform.web.api.history import router as history
from shroom_platform.web.api.organizers import router as organizers
from shroom_platform.web.api.submissions import router as submissions
from shroom_platform.web.errors import error_response
from shroom_platform.web.http import status_of
from shroom_scoring import Problem, Refused

api = NinjaAPI(
    title="SHROOM platform API",
    version="1",
    description="Send `Authorization: Bearer TOKEN`. Your account page makes tokens.",
    urls_namespace="api",
    auth=TOKEN,
    docs=Swagger(settings={"validatorUrl": None}),
)
for router in (submissions, history, files, boards, datasets, competitions, organizers, accounts):
    api.add_router("", router)


@api.exception_handler(Refused)
def _refused(request: HttpRequest, error: Refused) -> HttpResponse:
    return error_response(request, status_of(error), error.problems)


@api.exception_handler(Unconfirmed)
def _unconfirmed(request: HttpRequest, error: Unconfirmed) -> HttpResponse:
    return api.create_response(request, error.as_dict("force"), status=422)


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    texts = [f"{each['loc'][-1]}: {each['msg']}." for each in error.errors]
    return error_response(request, 422, [Problem(code="bad-request", text=text) for text in texts])


@api.exception_handler(Http404)
def _not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return error_response(request, 404)


@api.exception_handler(AuthenticationError)
@api.exception_handler(HttpError)
def _http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    return error_response(request, error.status_code)
