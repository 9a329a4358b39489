"""One datapoint, with a system's prediction beside the gold."""

from django.http import HttpResponse

from shroom_platform.access.gold import SplitView
from shroom_platform.common.packing import unpack_json
from shroom_platform.studies.systems import entry_name
from shroom_platform.web import lookups
from shroom_platform.web.datasets import lookups as own_lookups
from shroom_platform.web.http import UserRequest, competition_page, signed_in


@signed_in
def datapoint(request: UserRequest, slug: str, split: str, track: str, number: int) -> HttpResponse:
    """Show a datapoint with the prediction of the entry in `?system=`, or else of the newest."""
    competition = lookups.competition(request.user, slug)
    found = lookups.readable_split(request.user, competition, split, track)
    view = SplitView.for_viewer(request.user, found)
    row = own_lookups.datapoint(view, number)
    view.record_reading(request.user)

    entries = own_lookups.recent_entries(request.user, found)
    newest = str(entries[0].pk) if entries else ""
    chosen, prediction = None, None
    if wanted := request.GET.get("system", newest):
        chosen = own_lookups.readable_entry(request.user, found, wanted)
        prediction = unpack_json(chosen.packed).get(row["key"])
        entries.append(chosen)  # It may be older than those that are offered.
    context = {
        "view": view,
        "item": view.present(row, prediction),
        "systems": {entry.pk: entry_name(entry) for entry in entries},
        "chosen": chosen.pk if chosen else "",
    }
    return competition_page(request, competition, "datasets/datapoint.html", context)
