"""The page on which an organizer maps the columns of a file, previews it and imports it."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from shroom_platform.common.plans import Unconfirmed
from shroom_platform.organizing.imports.mapping import columns_in, first_datapoint
from shroom_platform.organizing.imports.staging import plan_staged, read_staged
from shroom_platform.web.datasets import lookups
from shroom_platform.web.datasets.import_views import after_import, preview_context
from shroom_platform.web.forms import posted
from shroom_platform.web.http import UserRequest, download, signed_in, status_of
from shroom_platform.web.plans import CONFIRMED, carry_out
from shroom_platform.web.tasks.mapping_forms import MappingForm
from shroom_scoring import Refused


@signed_in
def map_columns(request: UserRequest, pk: int) -> HttpResponseBase:
    """Show the columns with guesses. A post previews them, gives their task's file, or saves."""
    staged = lookups.staged_import(request.user, pk)
    try:
        form = MappingForm(posted(request), columns_in(staged), staged.choices)
    except Refused as refused:
        messages.error(request, " ".join(problem.description for problem in refused.problems))
        return redirect("import")
    context: dict[str, Any] = {"form": form, "staged": staged}
    status = 200
    try:
        if form.is_valid():
            choices, task = form.choices(), form.task()
            if "download" in request.POST:
                return download(f"{choices.competition}.task.toml", [task.as_toml().encode()])
            if is_saving := CONFIRMED in request.POST:
                with suppress(Unconfirmed):
                    plan = plan_staged(staged, read_staged(staged, choices, task))
                    return after_import(request, carry_out(request, plan), staged.name)
            importing = read_staged(staged, choices, task)
            context |= preview_context(importing, staged)
            context |= {"datapoint": first_datapoint(importing), "has_changed": is_saving}
    except Refused as refused:
        context["problems"], status = refused.problems, status_of(refused)
    return render(request, "tasks/mapping.html", context, status=status)
