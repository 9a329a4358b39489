"""How many decimals of a score a viewer gets. Exact scores can tell a split's hidden gold."""

from collections.abc import Iterable

from shroom_platform.access import permissions
from shroom_platform.access.permissions import Viewer
from shroom_platform.common.precision import EXACT, Precision
from shroom_platform.competitions.models import Phase
from shroom_platform.datasets.models import Split


def precision_for(viewer: Viewer, phase: Phase, splits: Iterable[Split]) -> Precision:
    """Return the precision of a number that is worked out from the phase's scores on the splits.

    It is the phase's `decimals` for all but organizers, until the gold of every split is public.
    """
    if phase.decimals is None or all(split.gold_is_public for split in splits):
        return EXACT
    if permissions.can_organize(viewer, phase.competition):
        return EXACT
    return Precision(phase.decimals)
