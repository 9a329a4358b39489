"""What stands in the way of a release, and what has changed since the last one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from shroom_platform.access.gold import gold_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.annotation.models import Project, Release
from shroom_platform.annotation.release_options import ReleaseOptions
from shroom_platform.annotation.sampling import published_outputs
from shroom_platform.annotation.stalls import holds
from shroom_platform.annotation.votes import Tally, tallies_of
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.store import inputs_of_version
from shroom_platform.organizing.imports.preview import Import
from shroom_scoring.annotation.releases import (
    DEV,
    TEST,
    TRAIN,
    Splits,
    same_label,
    same_votes,
    whole_identity,
)
from shroom_scoring.datasets.splits import same_gold
from shroom_scoring.kinds.base import Kind
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import Findings, Problem, refusal


def taken_names(project: Project) -> dict[str, str]:
    """Return a free name for each of train, val and test that the first release can't replace."""
    if project.releases.exists():
        return {}
    splits = list(Split.objects.of(project.competition))
    in_use = {split.slug for split in splits}
    taken = {split.slug for split in splits if split.entries.exists()}
    taken |= {TEST for split in splits if split.slug == TEST and split.gold_is_public}
    return {
        usual: next(name for n in count(2) if (name := f"{usual}-{n}") not in in_use)
        for usual in (TRAIN, DEV, TEST)
        if usual in taken
    }


def check_uploads(project: Project, splits: Splits) -> None:
    """Refuse to change the items of a split for which there are uploads."""
    for stored in Split.objects.of(project.competition):
        new = splits.datasets.get((stored.slug, stored.track.slug))
        if new and new.content_hash != stored.version.content_hash and stored.entries.exists():
            text = f"{stored} has uploads, so it can't be replaced. Give the new split another name"
            if project.releases.exists():
                text += ", or keep the splits and update their gold"
            raise refusal("has-entries", f"{text}.")


def check_gold_stays_hidden(importing: Import, options: ReleaseOptions) -> None:
    """Refuse to put the test items into a split whose labels are public."""
    if any(plan.slug == options.test_name and plan.gold_is_public for plan in importing.splits):
        text = f"The labels of {options.test_name} are public. Give the test split another name."
        raise refusal("public-gold", text)


def division_cautions(
    project: Project, pools: Sequence[SplitVersion], importing: Import, options: ReleaseOptions
) -> list[str]:
    """Return warnings about what a new division of the items would leak, replace or lack."""
    cautions = [
        f"Participants could get the pool {pool.split}, and with it the test inputs."
        for pool in pools
        if pool.split.is_released()
    ]
    tests = [plan for plan in importing.splits if plan.slug == options.test_name]
    known = [*(pool.split for pool in pools), *(plan.stored for plan in tests if plan.stored)]
    published = published_outputs(project, apart_from=known)
    outputs = {whole_identity(project.kind, row.inputs) for p in tests for row in p.dataset.items}
    leaks = Counter(published[each] for each in outputs if each in published)
    cautions += [
        f"Test items that participants could already download in {slug}: {number:,}."
        for slug, number in sorted(leaks.items())
    ]
    for plan in importing.splits:
        if plan.stored and plan.outcome == "updated":
            text = f"This replaces {plan.stored}."
            if plan.stored.is_released() and plan.gold_is_public:
                text += " Its labels were public, and some of its items may now be in test."
            cautions.append(text)
    places = {(plan.slug, plan.track) for plan in importing.splits}
    cautions += [
        f"{track} gets no {split} split, as there are too few items for it."
        for track in sorted({track for _, track in places})
        for split in (options.dev_name, options.test_name)
        if (split, track) not in places
    ]
    return cautions


def hold_cautions(project: Project) -> list[str]:
    """Return a warning if annotators are at work, as their next votes would come too late."""
    if not (names := sorted({held.voter.name for held in holds(project)})):
        return []
    text = "Votes that they save after the release aren't in it."
    return [f"Annotators who hold an item now: {', '.join(names)}. {text}"]


def changed_rows(importing: Import) -> tuple[Problem, ...]:
    """Return warnings that name the rows that updating the gold would change or remove."""
    findings = Findings()
    for plan in importing.splits:
        if plan.stored is None or plan.outcome != "updated":
            continue
        warn, dataset = findings.about(str(plan.stored)).warn, plan.dataset
        for key, old in gold_for(OPERATOR, plan.stored).items():
            if key not in dataset.gold:
                warn("row-removed", "Rows that leave the split, as you dropped them", f"id {key}")
            elif not same_gold(dataset.kind, old, new := dataset.gold[key]):
                inputs = dataset.items[dataset.positions[key]].inputs
                if same_label(dataset.kind, inputs, old, new):
                    warn("votes-differ", "Rows whose votes change, but not the label", f"id {key}")
                else:
                    warn("gold-differs", "Rows whose label changes", f"id {key}")
    return findings.warnings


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


def _released_gold(release: Release) -> dict[str, Fields]:
    """Return the gold that the release gave the splits that are still its own, by item."""
    return {
        release.origins[key]: gold
        for split, version in _labelled_splits(release)
        for key, gold in gold_for(OPERATOR, split, version).items()
        if key in release.origins
    }


def undecided_items(project: Project) -> list[int]:
    """Return the ids of the released items that block releasing again, as they have no majority."""
    undecided = {
        name
        for release in project.releases.defer("packed_files")
        for name in _released_gold(release).keys() - corrections_of(release).keys()
    }
    tallies = tallies_of(project) if undecided else {}
    return [t.item_id for name, t in tallies.items() if name in undecided and t.output.gold is None]


def changes_since_release(project: Project) -> list[str]:
    """Say in sentences how the released splits differ from today's votes. Empty if they don't."""
    release = project.last_release
    if release is None:
        return []
    tallies, sentences = tallies_of(project), []
    for each in project.releases.order_by("-pk").defer("packed_files"):
        labels, corrected = _released_gold(each), corrections_of(each)
        changes = Counter(
            _change_of(project.kind, gold, tallies.get(name))
            for name, gold in labels.items()
            if name not in corrected
        )
        slugs = dict.fromkeys(split.slug for split, _ in _labelled_splits(each))
        place = "" if each == release else f", in the earlier {' and '.join(slugs)}"
        sentences += [
            f"{change}{place}: {count:,} of {len(labels):,}."
            for change, count in changes.items()
            if change
        ]
    released = _released_gold(release)
    options = ReleaseOptions(**release.choices)
    unreleased = [
        name
        for name, tally in tallies.items()
        if name not in released and options.takes(tally, project.scheme)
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
