"""One datapoint, with a system's prediction beside the gold."""

from django.http import Http404, HttpResponse

from shroom_platform.access import permissions
from shroom_platform.access.splits import SplitView
from shroom_platform.common.packing import unpack_json
from shroom_platform.studies.systems import entry_name
from shroom_platform.web import lookups
from shroom_platform.web.http import UserRequest, competition_page, signed_in

MOST_OFFERED = 200


@signed_in
def datapoint(request: UserRequest, slug: str, split: str, track: str, number: int) -> HttpResponse:
    competition = lookups.competition(request.user, slug)
    found = lookups.readable_split(request.user, competition, split, track)
    if not 1 <= number <= found.version.item_count:
        raise Http404
    view = SplitView.for_viewer(request.user, found)
    view.note_reading(request.user)
    row = view.rows().get(position=number - 1)

    entries = permissions.readable_entries(request.user, found).order_by("-pk").defer("packed")
    entries = entries.select_related("submission__team", "submission__baseline")
    offered = list(entries[:MOST_OFFERED])
    wanted = request.GET.get("system", str(offered[0].pk) if offered else "")
    chosen = entries.filter(pk=wanted).first() if wanted.isascii() and wanted.isdigit() else None
    if wanted and chosen is None:
        raise Http404
    prediction = unpack_json(chosen.packed).get(row["key"]) if chosen else None
    context = {
        "view": view,
        "item": view.present(row, prediction),
        "systems": {entry.pk: entry_name(entry) for entry in (*offered, *filter(None, [chosen]))},
        "chosen": chosen.pk if chosen else "",
    }
    return competition_page(request, competition, "datasets/datapoint.html", context)
