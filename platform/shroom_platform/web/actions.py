"""Pages with several small forms, each of which does one thing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, TypeVar

from django.contrib import messages
from django.http import HttpRequest

from shroom_platform.common.forms import EditForm
from shroom_platform.web.forms import refusals_shown_on
from shroom_platform.web.http import UserRequest
from shroom_platform.web.receipts import received_at
from shroom_scoring import Refused

S = TypeVar("S")


class ActionForm(EditForm, Generic[S]):
    """A form that does one thing to its subject. It is bound only if its own button was pressed.

    The template `site/_action.html` shows it.
    """

    name: ClassVar[str]
    button: ClassVar[str]
    hint = ""

    def __init__(self, request: UserRequest, subject: S, **options: Any) -> None:
        is_posted = request.POST.get("action") == self.name
        data, files = (request.POST, request.FILES) if is_posted else (None, None)
        super().__init__(data, files, auto_id=f"{self.name}-%s", **options)
        self.request, self.by, self.subject = request, request.user, subject
        self.received_at = received_at(request)
        self.prepare()

    def prepare(self) -> None:
        """Adapt the fields to the subject, and put the values that they edit in `initial`."""

    def act(self) -> str:
        """Carry out the action and return the message to show, or raise `Refused`."""
        raise NotImplementedError


def run_posted_action(actions: Sequence[ActionForm[Any]]) -> bool:
    """Carry out the posted action, and return whether it succeeded. If not, its form shows why."""
    for form in actions:
        if form.is_valid():
            with refusals_shown_on(form):
                messages.success(form.request, form.act())
                return True
    if actions and not any(form.is_bound for form in actions):
        _say_that_it_is_gone(actions[0].request)
    return False


def _say_that_it_is_gone(request: HttpRequest) -> None:
    """Tell the user if they pressed a button that the page no longer has."""
    if "action" in request.POST:
        text = "That can't be done now: it has been done already, or the deadline may have passed."
        messages.error(request, f"{text} This page shows how things stand.")


@contextmanager
def refusal_shown(request: HttpRequest) -> Iterator[None]:
    """Show the block's refusal as a message on the next page, for a button that has no form."""
    try:
        yield
    except Refused as refused:
        messages.error(request, " ".join(problem.description for problem in refused.problems))


@contextmanager
def outcome_shown(request: HttpRequest, success: str) -> Iterator[None]:
    """Show the block's success or refusal as a message on the next page."""
    with refusal_shown(request):
        yield
        messages.success(request, success)
