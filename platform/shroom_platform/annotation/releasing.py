"""Releasing annotated items as splits: first a plan to preview, then exactly that plan."""

import hashlib
import json
from collections import defaultdict
from dataclasses import asdict, dataclass, replace

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.annotation.card import SPLITTING_TERMS, Terms, dataset_card, licence_notice
from shroom_platform.annotation.models import Project, Release
from shroom_platform.annotation.selecting import check_none_unfinished
from shroom_platform.annotation.settling import counted_votes
from shroom_platform.audit.log import record
from shroom_platform.common.packing import pack, pack_json
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.store import dataset_with_gold, inputs_of_version
from shroom_platform.organizing.imports.applying import apply_import
from shroom_platform.organizing.imports.planning import ImportChoices, Plan, plan_datasets
from shroom_scoring.annotation.releasing import (
    DEV,
    TEST,
    Output,
    SplitOptions,
    Splits,
    all_targets,
    make_splits,
    relabelled,
    without_duplicates_of,
)
from shroom_scoring.annotation.shuffling import shuffle_key
from shroom_scoring.kinds.annotating import Vote
from shroom_scoring.problems import refusal

CARD, LICENCE, TARGETS = "dataset-card.md", "dataset-licence.txt", "targets.jsonl"


@dataclass(frozen=True)
class ReleasePlan:
    terms: Terms
    splits: Splits
    importing: Plan
    left_out: dict[str, int]
    """How many items aren't released with their votes, by the reason."""
    files: dict[str, str]
    """The texts of the files that participants get, by name."""
    cautions: list[str]

    @property
    def card(self) -> str:
        return self.files[CARD]

    @property
    def shared_items(self) -> int:
        """The number of items that are in both tracks' test sets."""
        return len(self.splits.origins) - len(set(self.splits.origins.values()))

    @property
    def access(self) -> dict[str, str]:
        """What participants will have of each split, which is the same on every track."""
        return {plan.slug: plan.access for plan in self.importing.splits}

    @property
    def fingerprint(self) -> str:
        """A hash of the plan, by which `release` knows that it is the one previewed."""
        return hashlib.sha256(repr((self.importing.fingerprint, self.files)).encode()).hexdigest()


def labelled_outputs(project: Project, seed: int = 0) -> list[Output]:
    """Return the finished items with their gold, in which annotators get random numbers."""
    voters = sorted(
        project.voters.all(), key=lambda v: shuffle_key(seed, project.pk, v.pk, v.name_key)
    )
    numbers = {voter.pk: number for number, voter in enumerate(voters)}
    votes: dict[int, dict[int, Vote]] = defaultdict(dict)
    for item, voter, vote in counted_votes(project).values_list("item", "voter", "vote"):
        votes[item][numbers[voter]] = vote
    finished = project.items.filter(votes_missing=0).order_by("pk")
    outputs = []
    for pk, split, track, key, inputs, size in finished.values_list(
        "pk", "pool__split__slug", "pool__split__track__slug", "key", "inputs", "size"
    ):
        if pk in votes:
            anonymous = {f"annotator_{n}": vote for n, vote in sorted(votes[pk].items())}
            gold = project.scheme.gold(anonymous, size)
            outputs.append(Output(f"{split}.{track}/{key}", track, inputs, gold))
    return outputs


def plan_release(project: Project, terms: Terms) -> ReleasePlan:
    """Work out the splits and files that a release would make, and change nothing."""
    check_none_unfinished(project)
    pools = _pools(project)
    pool = [
        Output(f"{version.split}/{item.key}", version.split.track.slug, item.inputs)
        for version in pools
        for item in inputs_of_version(version, project.kind).items
    ]
    if terms.keeps_splits and (last := project.last_release):
        terms = replace(terms, **{name: last.choices[name] for name in SPLITTING_TERMS})
        splits, left_out = _relabel(project, last, terms.seed)
    else:
        splits, left_out = _divide(project, pool, terms)
    importing = _plan_import(project, splits, terms)
    targets = all_targets(project.kind, (each.inputs for each in pool))
    files = {
        CARD: dataset_card(project, terms, splits, has_targets=bool(targets)),
        LICENCE: licence_notice(project, terms),
        TARGETS: "".join(json.dumps(row) + "\n" for row in targets),
    }
    files = {name: text for name, text in files.items() if text}
    cautions = [] if terms.keeps_splits else _cautions(pools, importing, splits)
    left_out = {why: count for why, count in left_out.items() if count > 0}
    return ReleasePlan(terms, splits, importing, left_out, files, cautions)


def _divide(project: Project, pool: list[Output], terms: Terms) -> tuple[Splits, dict[str, int]]:
    """Divide the items into new splits, and count those left out, by the reason."""
    finished = labelled_outputs(project, terms.seed)
    is_fluent = project.scheme.is_fluent
    kept = [each for each in finished if terms.keeps_disfluent or is_fluent(each.gold or {})]
    left_out = {
        "Left out, as they still need votes": project.items.count() - len(finished),
        "Left out, as they were voted non-fluent": len(finished) - len(kept),
    }
    selected = project.items.values_list("inputs", flat=True)
    rest = without_duplicates_of(project.kind, pool, selected.iterator())
    division = SplitOptions(terms.dev_percent / 100, terms.overlap_percent / 100, terms.seed)
    splits = make_splits(project.kind, kept, rest, division)
    if not {DEV, TEST} <= {split for split, _ in splits.datasets}:
        causes = "".join(f" {why}: {count:,}." for why, count in left_out.items() if count)
        text = f"Too few items are ready for both a dev and a test split: {len(kept):,}."
        raise refusal("too-few", text + causes)
    _check_uploads(project, splits)
    return splits, left_out


def _relabel(project: Project, last: Release, seed: int) -> tuple[Splits, dict[str, int]]:
    """Give the released splits the gold of today's votes, and count the items left as they are."""
    stored = {(s.slug, s.track.slug): dataset_with_gold(s) for s in last.splits()}
    splits = Splits(stored, {int(number): name for number, name in last.origins.items()})
    finished = labelled_outputs(project, seed)
    names, released = {each.name for each in finished}, set(splits.origins.values())
    return relabelled(splits, finished), {
        "Their gold stays, as they need votes again": len(released - names),
        "Left out, as they weren't in the release": len(names - released),
    }


def _pools(project: Project) -> list[SplitVersion]:
    """Return the last version that was selected from, of each split that served as a pool."""
    used = SplitVersion.objects.filter(pk__in=project.selections.values("pools"))
    versions = used.select_related("split__track__competition", "split__current").order_by("pk")
    return list({version.split_id: version for version in versions}.values())


def _plan_import(project: Project, splits: Splits, terms: Terms) -> Plan:
    slug = project.competition.slug
    plans = [
        plan_datasets(
            [("the annotation", dataset)],
            ImportChoices(slug, *place, terms.opens_test, replace=True),
        )
        for place, dataset in splits.datasets.items()
    ]
    warnings = tuple(warning for each in plans for warning in each.warnings)
    return replace(plans[0], splits=[s for each in plans for s in each.splits], warnings=warnings)


def _check_uploads(project: Project, splits: Splits) -> None:
    """Refuse to change the items of a split for which there are uploads."""
    for stored in Split.objects.of(project.competition):
        new = splits.datasets.get((stored.slug, stored.track.slug))
        if new and new.content_hash != stored.version.content_hash and stored.entries.exists():
            text = f"{stored} has uploads, so it can't be replaced."
            if project.releases.exists():
                text += " You can keep the splits, and update their gold."
            raise refusal("has-entries", text)


def _cautions(pools: list[SplitVersion], importing: Plan, splits: Splits) -> list[str]:
    """Return warnings about what a release would leak, replace or lack."""
    cautions = [
        f"Participants could get the pool {pool.split}, and with it the test inputs."
        for pool in pools
        if pool.split.is_released()
    ]
    for plan in importing.splits:
        if plan.stored and plan.outcome == "updated":
            text = f"This replaces {plan.stored}."
            if plan.stored.is_released() and plan.gold_is_public:
                text += " Its labels were public, and some of its items may now be in test."
            cautions.append(text)
    tracks = {track for _, track in splits.datasets}
    cautions += [
        f"{track} gets no {split} split, as there are too few items for it."
        for track in sorted(tracks)
        for split in (DEV, TEST)
        if (split, track) not in splits.datasets
    ]
    return cautions


def release(project: Project, terms: Terms, fingerprint: str, by: User) -> Release:
    """Carry out the previewed plan, and close annotation, as later votes would change nothing."""
    plan = plan_release(project, terms)
    if plan.fingerprint != fingerprint:
        text = "Votes or data changed after the preview. Preview the release again."
        raise refusal("changed", text)
    competition = project.competition
    with transaction.atomic():
        competition.lock()
        if not terms.keeps_splits:
            _check_uploads(project, plan.splits)  # again, now that none can arrive
        apply_import(plan.importing, by)
        for name, text in plan.files.items():
            competition.attachments.update_or_create(
                name=name, defaults={"packed": pack(text.encode())}
            )
        project.is_open = False
        project.save(update_fields=["is_open"])
        items = len(set(plan.splits.origins.values()))
        record(competition, by, "gold", f"Released {items:,} annotated items.")
        return project.releases.create(
            choices=asdict(plan.terms),
            places=sorted(plan.splits.datasets),
            origins=plan.splits.origins,
            packed_files=pack_json(plan.files),
        )
