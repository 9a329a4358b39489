"""What a data release holds, and which releases a viewer is shown."""

from shroom_platform.access import permissions
from shroom_platform.access.gold import SplitView
from shroom_platform.access.permissions import Viewer
from shroom_platform.competitions.models import Bundle, Competition
from shroom_platform.datasets.models import Split


def views_in_bundle(bundle: Bundle) -> list[SplitView]:
    """Return those of the bundle's splits that are released, each with its gold if that is public.

    A bundle is the same for everyone who gets it. Even an organizer's holds nothing hidden, so it
    is always safe to pass on.
    """
    return [
        SplitView(split, split.version.has_gold and split.gold_is_public, names_annotators=False)
        for split in Split.objects.of(bundle.competition).filter(slug__in=bundle.splits)
        if split.is_released()
    ]


def offered_bundles(
    viewer: Viewer, competition: Competition
) -> list[tuple[Bundle, list[SplitView], bool]]:
    """Return each bundle that holds any data, with that data and whether the viewer may get it."""
    return [
        (bundle, views, permissions.can_get_bundle(viewer, bundle))
        for bundle in competition.bundles.all()
        if (views := views_in_bundle(bundle))
    ]
