"""One datapoint, with a system's prediction beside the gold."""

from django.http import Http404, HttpResponse

from shroom_platform import lookups, permissions
from shroom_platform.datasets.access import SplitView
from shroom_platform.packing import unpack_json
from shroom_platform.site.http import UserRequest, competition_page, signed_in
from shroom_platform.submissions.models import Entry

MOST_OFFERED = 200


def _label(entry: Entry) -> str:
    submission = entry.submission
    if submission.team:
        return (
            f"{submission.team}: {submission.system or submission.file_name} (no. {submission.pk})"
        )
    role = "proxy baseline" if submission.baseline.is_proxy else "baseline"
    return f"{submission.baseline.name} ({role}, no. {submission.pk})"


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
        "systems": {entry.pk: _label(entry) for entry in (*offered, *filter(None, [chosen]))},
        "chosen": chosen.pk if chosen else "",
    }
    return competition_page(request, competition, "datasets/datapoint.html", context)
