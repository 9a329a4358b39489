"""Whatever changes something goes through a plan, or is listed here with the reason why not.

Ask of a new action: does it expose data, change a result, or resist undoing? Then plan it.
"""

import inspect
import re
import sys

from django.urls import URLResolver, get_resolver
from ninja import Router

from shroom_platform.web.actions import ActionForm
from tests.platform.web.routes import ROUTES

_HARMLESS = {
    "It concerns only the user's own account or session.": """
        account revoke_token change_email reset_link preview account_signup account_login
        account_logout account_change_password account_set_password AcceptTerms
    """,
    "It only adds an upload, within the phase's rules, which can be withdrawn or taken off.": """
        upload api:upload upload_baseline
    """,
    "It edits words, which can be edited back.": """
        Describe api:edit Rename EditProfile edit_privacy
    """,
    "The team decides this until the deadline, and the answer says what counts.": """
        Choose Unchoose api:choose api:unchoose
    """,
    "One's own membership, which can be had again. A team with a record can't be left.": """
        team join join_annotators Leave RenewInvitation
    """,
    "It only takes access away, and can be undone.": "Hold RemoveOrganizer",
    "It concerns one person or team that the organizer names, and is logged.": """
        Activate ResetLink Extend
    """,
    "It starts, stops or repeats background work, and no team's result changes by it.": """
        baselines select_items analysis api:start_report Retry RescoreStale
    """,
    "Votes change no gold until a release, which is planned.": """
        annotate annotation_votes annotation_unfinished switch_voter
    """,
    "It refuses to replace an image, and names it, unless Replace is ticked.": "add_images",
    "It only keeps the file for the preview, which is a plan.": "import",
    "Django's own pages for admins, which confirm deleting.": "django-admin",
}
HARMLESS = {name for names in _HARMLESS.values() for name in names.split()}
"""Routes by their names, and `ActionForm`s by their classes' names."""

PLANS = re.compile(r"\bcarry_out\(|\.apply\(|\bcommands\.\w+\(")  # `commands` applies plans
READS_A_POST = re.compile(r"request\.POST|\bposted\(|require_POST|Form\(request\)")


def source_of(function):
    """Return a function's source, with that of the functions of its module that it calls."""
    function = inspect.unwrap(function)
    found, source = vars(sys.modules[function.__module__]), inspect.getsource(function)
    called = (found.get(name) for name in set(re.findall(r"\b(_\w+)\(", source)))
    own = [each for each in called if inspect.isfunction(each) and each is not function]
    return source + "".join(map(source_of, own))


def page_views(resolver):
    for each in resolver.url_patterns:
        if not isinstance(each, URLResolver):
            yield each.name, each.callback
        elif each.app_name != "admin" and not str(each.pattern).startswith("api/"):
            yield from page_views(each)


def action_forms(form=ActionForm):
    for each in form.__subclasses__():
        if hasattr(each, "name"):
            yield each
        yield from action_forms(each)


def changing_code():
    """Return the source of each route and each page's action that can change something."""
    found = {"django-admin": ""}
    for name, view in page_views(get_resolver()):
        if hasattr(view, "view_class"):
            if hasattr(view.view_class, "post"):
                found[name] = ""
        elif READS_A_POST.search(source := source_of(view)):
            found[name] = source
    modules = [each for name, each in sys.modules.items() if ".web.api." in name]
    routers = {each for module in modules for each in vars(module).values() if type(each) is Router}
    for path in (path for router in routers for path in router.path_operations.values()):
        for operation in path.operations:
            if operation.methods != ["GET"]:
                view = operation.view_func
                found[f"api:{path.url_name or view.__name__}"] = source_of(view)
    return found | {form.__name__: source_of(form.act) for form in action_forms()}


def test_every_change_is_planned_or_listed_as_harmless():
    code = changing_code()
    assert code.keys() >= {name for name, route in ROUTES.items() if route.method != "get"}
    assert code.keys() >= {"edit_phase", "Merge", "api:withdraw"}
    unplanned = {name for name, source in code.items() if not PLANS.search(source)}
    assert sorted(unplanned - HARMLESS) == []
    assert sorted(HARMLESS - unplanned) == []
