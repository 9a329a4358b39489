"""What has changed since a release: the votes, or the gold, by an imported correction."""

from collections import Counter
from collections.abc import Iterator

from shroom_platform.access.gold import gold_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.annotation.models import Project, Release
from shroom_platform.annotation.terms import Terms
from shroom_platform.annotation.votes import Tally, tallies_of
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.store import inputs_of_version
from shroom_scoring.annotation.releasing import same_label, same_votes
from shroom_scoring.datasets.merging import same_gold
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Fields


def _labelled_splits(release: Release) -> Iterator[tuple[Split, SplitVersion]]:
    """Yield each split that has gold, with the version that the release left it at."""
    for split in release.splits():
        earlier = split.versions.filter(created_at__lte=release.created_at)
        if (released := earlier.order_by("number").last()) and released.has_gold:
            yield split, released


def _outputs(version: SplitVersion, kind: Kind) -> dict[str, object]:
    items = inputs_of_version(version, kind).items
    return {item.key: item.inputs.get(kind.schema.output_field) for item in items}


def corrections_of(release: Release) -> dict[str, Fields]:
    """Return the gold that imports have given released items in place of the votes', by item."""
    kind = release.project.kind
    earlier, recent = {}, {}
    for split, released in _labelled_splits(release):
        before, then, now = (
            gold_for(OPERATOR, split, released),
            _outputs(released, kind),
            _outputs(split.version, kind),
        )
        for key, gold in gold_for(OPERATOR, split).items():
            if gold is None or key not in release.origins or then.get(key) != now[key]:
                continue
            name = release.origins[key]
            if not same_gold(kind, gold, before[key]):
                recent[name] = gold
            elif name in release.corrected:
                earlier[name] = gold
    return earlier | recent


def changes_since_release(project: Project) -> list[str]:
    """Say in sentences how the last release differs from today's votes. Empty if it doesn't."""
    release = project.last_release
    if release is None:
        return []
    tallies, corrected = tallies_of(project), corrections_of(release)
    released = {
        release.origins[key]: gold
        for split, version in _labelled_splits(release)
        for key, gold in gold_for(OPERATOR, split, version).items()
        if key in release.origins
    }
    changes = Counter(
        _change_of(project.kind, gold, tallies.get(name))
        for name, gold in released.items()
        if name not in corrected
    )
    sentences = [
        f"{change}: {count:,} of {len(released):,}." for change, count in changes.items() if change
    ]
    terms = Terms(**release.choices)
    unreleased = [
        name
        for name, tally in tallies.items()
        if name not in released and terms.takes(tally, project.scheme)
    ]
    if unreleased:
        text = f"Items that are finished now, and in no split: {len(unreleased):,}."
        sentences.append(f"{text} Only dividing anew takes them in.")
    return sentences


def _change_of(kind: Kind, released: Fields, tally: Tally | None) -> str:
    """Name the way in which a released item has changed, or return "" if it hasn't."""
    if tally is None:
        return "Released items that are now dropped"
    inputs, gold = tally.output.inputs, tally.output.gold
    if gold is None:
        return "Released items whose votes are now tied or all gone"
    if not same_label(kind, inputs, released, gold):
        return "Released labels that now contradict the votes"
    if not same_votes(kind, inputs, released, gold):
        return "Released items with other votes, but the same label"
    return ""
