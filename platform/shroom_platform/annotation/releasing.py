"""A release: a plan to preview, then just what the preview showed."""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace

from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.annotation.card import Terms, card, licence_notice
from shroom_platform.annotation.models import Project, Release
from shroom_platform.annotation.selecting import check_none_unfinished
from shroom_platform.annotation.settling import counted_votes
from shroom_platform.audit.log import record
from shroom_platform.datasets.importing import apply_import
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.planning import Choices, Plan, plan_import
from shroom_platform.datasets.store import inputs_of_version
from shroom_platform.packing import NamedFile, pack, pack_json
from shroom_scoring.datasets import Dataset
from shroom_scoring.kinds.annotating import Vote
from shroom_scoring.problems import refusal
from shroom_scoring.releasing import (
    DEV,
    TEST,
    Division,
    Output,
    Splits,
    all_targets,
    make_splits,
    without_duplicates_of,
)
from shroom_scoring.seeded import lot

CARD, LICENCE, TARGETS = "dataset-card.md", "dataset-licence.txt", "targets.jsonl"


@dataclass(frozen=True)
class ReleasePlan:
    terms: Terms
    splits: Splits
    importing: Plan
    left_out: dict[str, int]
    files: dict[str, str]
    """For participants, by name."""
    cautions: list[str]

    @property
    def card(self) -> str:
        return self.files[CARD]

    @property
    def shared_items(self) -> int:
        """How many are in both test sets."""
        return len(self.splits.origins) - len(set(self.splits.origins.values()))

    @property
    def access(self) -> dict[str, str]:
        """What participants will have of each split, which is the same on every track."""
        return {plan.slug: plan.access for plan in self.importing.splits}

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr((self.importing.fingerprint, self.files)).encode()).hexdigest()


def labelled_outputs(project: Project, seed: int = 0) -> list[Output]:
    """The finished items with their gold. In it, annotators are numbered by lot."""
    voters = sorted(project.voters.all(), key=lambda v: lot(seed, project.pk, v.pk, v.name_key))
    numbers = {voter.pk: number for number, voter in enumerate(voters)}
    votes: dict[int, dict[int, Vote]] = defaultdict(dict)
    for item, voter, vote in counted_votes(project).values_list("item", "voter", "vote"):
        votes[item][numbers[voter]] = vote
    finished = project.items.filter(votes_missing=0).order_by("pk")
    return [
        Output(
            f"{split}.{track}/{key}",
            track,
            inputs,
            project.scheme.gold({f"annotator_{n}": v for n, v in sorted(votes[pk].items())}, size),
        )
        for pk, split, track, key, inputs, size in finished.values_list(
            "pk", "pool__split__slug", "pool__split__track__slug", "key", "inputs", "size"
        )
        if pk in votes
    ]


def plan_release(project: Project, terms: Terms) -> ReleasePlan:
    check_none_unfinished(project)
    finished = labelled_outputs(project, terms.seed)
    is_fluent = project.scheme.is_fluent
    kept = [each for each in finished if terms.keeps_disfluent or is_fluent(each.gold or {})]
    left_out = Counter(
        {
            "still need votes": project.items.count() - len(finished),
            "were voted non-fluent": len(finished) - len(kept),
        }
    )
    pools = _pools(project)
    pool = [
        Output(f"{version.split}/{item.key}", version.split.track.slug, item.inputs)
        for version in pools
        for item in inputs_of_version(version, project.kind).items
    ]
    selected = project.items.values_list("inputs", flat=True)
    rest = without_duplicates_of(project.kind, pool, selected.iterator())
    division = Division(terms.dev_percent / 100, terms.overlap_percent / 100, terms.seed)
    splits = make_splits(project.kind, kept, rest, division)
    if not {DEV, TEST} <= {split for split, _ in splits.datasets}:
        causes = "".join(f" {count:,} {why}." for why, count in (+left_out).items())
        text = f"{len(kept):,} items are ready, which is too few for both a dev and a test split."
        raise refusal("too-few", text + causes)
    importing = _plan_import(project, splits, terms)
    targets = all_targets(project.kind, (each.inputs for each in pool))
    files = {
        CARD: card(project, terms, splits, kept, has_targets=bool(targets)),
        LICENCE: licence_notice(project, terms),
        TARGETS: "".join(json.dumps(row) + "\n" for row in targets),
    }
    files = {name: text for name, text in files.items() if text}
    cautions = _cautions(pools, importing, splits)
    return ReleasePlan(terms, splits, importing, dict(+left_out), files, cautions)


def _pools(project: Project) -> list[SplitVersion]:
    """Of each split that was selected from, the last version that was."""
    used = SplitVersion.objects.filter(pk__in=project.selections.values("pools"))
    versions = used.select_related("split__track__competition", "split__current").order_by("pk")
    return list({version.split_id: version for version in versions}.values())


def _plan_import(project: Project, splits: Splits, terms: Terms) -> Plan:
    def plan(split: str, track: str, dataset: Dataset) -> Plan:
        choices = Choices(project.competition.slug, split, track, terms.opens_test, replace=True)
        rows = [dataset.kind.export(i.inputs, i.gold, "release") for i in dataset.items]
        return plan_import([NamedFile("the annotation", json.dumps(rows).encode())], choices)

    for (split, track), dataset in splits.datasets.items():
        _check_uploads(project, split, track, dataset)
    plans = [plan(*place, dataset) for place, dataset in splits.datasets.items()]
    warnings = tuple(warning for each in plans for warning in each.warnings)
    return replace(plans[0], splits=[s for each in plans for s in each.splits], warnings=warnings)


def _check_uploads(project: Project, split: str, track: str, dataset: Dataset) -> None:
    """A release draws new ids, so an upload would be scored against other items."""
    stored = Split.objects.of(project.competition).filter(slug=split, track__slug=track).first()
    if stored and stored.version.content_hash != dataset.content_hash and stored.entries.exists():
        text = (
            f"{stored} has uploads, which a release would no longer fit, as it draws new ids. "
            "To correct its labels, import a corrected file."
        )
        raise refusal("has-entries", text)


def _cautions(pools: list[SplitVersion], importing: Plan, splits: Splits) -> list[str]:
    cautions = [
        f"Participants could get the pool {pool.split}, and with it the test inputs."
        for pool in pools
        if pool.split.is_released()
    ]
    for plan in importing.splits:
        if plan.stored and plan.outcome == "updated":
            known = plan.stored.is_released() and plan.gold_is_public
            risk = " Its labels were public, and some of its items may now be in test." * known
            cautions.append(f"This replaces {plan.stored}.{risk}")
    tracks = {track for _, track in splits.datasets}
    cautions += [
        f"{track} gets no {split} split, as there are too few items for it."
        for track in sorted(tracks)
        for split in (DEV, TEST)
        if (split, track) not in splits.datasets
    ]
    return cautions


def release(project: Project, terms: Terms, fingerprint: str, by: User) -> Release:
    """It also closes the annotation, as later votes would change nothing."""
    plan = plan_release(project, terms)
    if plan.fingerprint != fingerprint:
        text = "Votes or data changed after the preview. Preview the release again."
        raise refusal("changed", text)
    competition = project.competition
    with transaction.atomic():
        competition.lock()
        for (split, track), dataset in plan.splits.datasets.items():
            _check_uploads(project, split, track, dataset)  # again, now that none can arrive
        apply_import(plan.importing, by)
        for name, text in plan.files.items():
            competition.attachments.update_or_create(
                name=name, defaults={"packed": pack(text.encode())}
            )
        project.is_open = False
        project.save(update_fields=["is_open"])
        items = len(set(plan.splits.origins.values()))
        record(competition, by, "gold", f"Released {items:,} annotated items")
        return project.releases.create(
            choices=asdict(terms),
            places=sorted(plan.splits.datasets),
            origins=plan.splits.origins,
            packed_files=pack_json(plan.files),
        )
