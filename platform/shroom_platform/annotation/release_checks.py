"""What stands in the way of a release, and what an organizer must know before it."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

from shroom_platform.access.gold import gold_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.annotation.models import Project
from shroom_platform.annotation.sampling import published_outputs
from shroom_platform.annotation.stalls import holds
from shroom_platform.annotation.terms import Terms
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.organizing.imports.planning import Import
from shroom_scoring.annotation.releasing import DEV, TEST, TRAIN, Splits, same_label, whole_identity
from shroom_scoring.datasets.merging import same_gold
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


def check_gold_stays_hidden(importing: Import, terms: Terms) -> None:
    """Refuse to put the test items into a split whose labels are public."""
    if any(plan.slug == terms.test_name and plan.gold_is_public for plan in importing.splits):
        text = f"The labels of {terms.test_name} are public. Give the test split another name."
        raise refusal("public-gold", text)


def division_cautions(
    project: Project, pools: Sequence[SplitVersion], importing: Import, terms: Terms
) -> list[str]:
    """Return warnings about what a new division of the items would leak, replace or lack."""
    cautions = [
        f"Participants could get the pool {pool.split}, and with it the test inputs."
        for pool in pools
        if pool.split.is_released()
    ]
    tests = [plan for plan in importing.splits if plan.slug == terms.test_name]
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
        for split in (terms.dev_name, terms.test_name)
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
