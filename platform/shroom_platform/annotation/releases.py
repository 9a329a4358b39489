"""Releasing annotated items as splits, and exporting a release as one archive.

A release is first a plan to preview, and then exactly that plan.
"""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace

from django.utils import timezone

from shroom_platform.access.gold import SplitView, dataset_for
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.accounts.models import User
from shroom_platform.annotation import release_checks
from shroom_platform.annotation.card import dataset_card, licence_notice
from shroom_platform.annotation.models import Project, Release
from shroom_platform.annotation.release_checks import corrections_of
from shroom_platform.annotation.release_options import SPLITTING_OPTIONS, ReleaseOptions
from shroom_platform.annotation.selections import check_none_unfinished
from shroom_platform.annotation.votes import Tally, tallies_of, votes_digest
from shroom_platform.audit.log import record
from shroom_platform.common.compression import NamedFile, pack, pack_json, unpack_json
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.common.tables import Table
from shroom_platform.datasets.models import Split, SplitVersion
from shroom_platform.datasets.store import inputs_of
from shroom_platform.organizing.imports.plans import plan_import
from shroom_platform.organizing.imports.preview import Import
from shroom_platform.organizing.imports.reader import import_of
from shroom_platform.organizing.imports.splits import ImportChoices
from shroom_platform.organizing.leaks import labelled_splits
from shroom_scoring.annotation.releases import (
    DEV,
    TEST,
    Output,
    SplitOptions,
    Splits,
    all_targets,
    make_splits,
    relabelled,
    whole_identity,
    without_duplicates_of,
)
from shroom_scoring.files.cells import to_id
from shroom_scoring.kinds.datapoints import Fields
from shroom_scoring.problems import refusal

CARD, LICENCE, TARGETS = "dataset-card.md", "dataset-licence.txt", "targets.jsonl"


@dataclass(frozen=True)
class ReleaseContents:
    """The splits and files that a release would make."""

    options: ReleaseOptions
    splits: Splits
    importing: Import
    left_out: dict[str, int]
    """How many items aren't released with all their votes, by the reason."""
    corrected: list[str]
    """The names of the items that keep the gold of an imported correction."""
    files: dict[str, str]
    """The texts of the files that participants get, by name."""
    cautions: list[str]
    mended: list[Release]
    """Unsaved records of the splits of earlier divisions, whose gold it updates too."""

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


def proposed_options(project: Project) -> ReleaseOptions:
    """Return the options to start from: the last release's, or else the usual ones."""
    if last := project.last_release:
        earlier = ReleaseOptions(**last.choices)
        return replace(earlier, keeps_splits=True, undoes_corrections=False, opens_test=False)
    return ReleaseOptions().with_names(release_checks.taken_names(project))


def release_contents(project: Project, options: ReleaseOptions) -> ReleaseContents:
    """Work out the splits and files that a release would make, and change nothing."""
    check_none_unfinished(project)
    last, pools = project.last_release, _pools(project)
    pool = [
        Output(
            f"{version.split}/{item.key}", version.split.track.slug, item.inputs, extra=item.extra
        )
        for version in pools
        for item in dataset_for(OPERATOR, version.split, version).items
    ]
    cautions = release_checks.hold_cautions(project)
    corrections = corrections_of(last) if last else {}
    if corrections and options.undoes_corrections:
        cautions.append(f"This undoes your imported correction. Items: {len(corrections):,}.")
        corrections = {}
    if options.keeps_splits and last:
        earlier = ReleaseOptions(**last.choices)
        options = replace(options, **{name: getattr(earlier, name) for name in SPLITTING_OPTIONS})
        tallies = _corrected(tallies_of(project, options.seed), corrections)
        splits, left_out = _relabel(last, last.splits(), tallies)
        importing = _import_of_splits(project, splits, options)
        warnings = (*release_checks.changed_rows(importing), *importing.warnings)
        importing = replace(importing, warnings=warnings)
    else:
        tallies = _corrected(tallies_of(project, options.seed), corrections)
        splits, left_out = _divide(project, pool, tallies, options)
        importing = _import_of_splits(project, splits, options)
        release_checks.check_gold_stays_hidden(importing, options)
        cautions += release_checks.division_cautions(project, pools, importing, options)
    mended = []
    for record_of_mending, more in _earlier_splits_mended(project, splits, options):
        mended.append(record_of_mending)
        warnings = (*importing.warnings, *release_checks.changed_rows(more))
        importing = replace(importing, splits=importing.splits + more.splits, warnings=warnings)
    released = {name: tallies[name] for name in splits.origins.values()}
    targets = all_targets(project.kind, (each.inputs for each in pool))
    files = {
        CARD: dataset_card(project, options, splits, released.values(), has_targets=bool(targets)),
        LICENCE: licence_notice(project, options),
        TARGETS: "".join(json.dumps(row) + "\n" for row in targets),
    }
    return ReleaseContents(
        options=options,
        splits=splits,
        importing=importing,
        left_out={why: count for why, count in left_out.items() if count > 0},
        corrected=sorted(corrections.keys() & released.keys()),
        files={name: text for name, text in files.items() if text},
        cautions=cautions,
        mended=mended,
    )


def _earlier_splits_mended(
    project: Project, new: Splits, options: ReleaseOptions
) -> Iterator[tuple[Release, Import]]:
    """Yield the imports that give today's gold to the splits that earlier divisions left behind."""
    for release in project.releases.order_by("pk"):
        left = [
            split
            for split in release.splits()
            if split.version.has_gold and (split.slug, split.track.slug) not in new.datasets
        ]
        if not left:
            continue
        earlier = replace(ReleaseOptions(**release.choices), opens_test=False)
        corrections = {} if options.undoes_corrections else corrections_of(release)
        tallies = _corrected(tallies_of(project, earlier.seed), corrections)
        splits, _ = _relabel(release, left, tallies)
        importing = _import_of_splits(project, splits, earlier)
        if any(plan.outcome == "updated" for plan in importing.splits):
            again = Release(
                project=project,
                choices=release.choices,
                places=sorted(splits.datasets),
                origins=splits.origins,
                corrected=sorted(corrections),
                packed_files=release.packed_files,
            )
            yield again, importing


def _corrected(tallies: dict[str, Tally], corrections: Mapping[str, Fields]) -> dict[str, Tally]:
    """Return the tallies, in which an item that an import corrected has that corrected gold."""
    return tallies | {
        name: replace(tally, output=replace(tally.output, gold=corrections[name]))
        for name, tally in tallies.items()
        if name in corrections
    }


def _divide(
    project: Project, pool: list[Output], tallies: Mapping[str, Tally], options: ReleaseOptions
) -> tuple[Splits, dict[str, int]]:
    """Divide the items into new splits, and count those left out, by the reason."""
    if len(set(options.names.values())) < len(options.names):
        raise refusal("same-name", "Give the three splits three different names.")
    finished = [tally for tally in tallies.values() if tally.is_finished]
    extras = {each.name: each.extra for each in pool}
    kept = [
        replace(tally.output, extra=extras.get(tally.output.name))
        for tally in finished
        if options.takes(tally, project.scheme)
    ]
    left_out = {
        "Left out, as you dropped them": project.items.count() - len(tallies),
        "Left out, as they still need votes": len(tallies) - len(finished),
        "Left out, as they were voted non-fluent": len(finished) - len(kept),
    }
    selected = project.items.values_list("inputs", flat=True)
    rest = without_duplicates_of(project.kind, pool, selected.iterator())
    secret = _hidden_outputs(project, options)
    hidden = {each.name for each in kept if whole_identity(project.kind, each.inputs) in secret}
    left_out[f"Kept out of {options.dev_name}, as a split with hidden gold has them"] = len(hidden)
    shares = options.dev_percent / 100, options.overlap_percent / 100
    division = SplitOptions(*shares, options.seed, hidden)
    splits = make_splits(project.kind, kept, rest, division)
    if not {DEV, TEST} <= {split for split, _ in splits.datasets}:
        causes = "".join(f" {why}: {count:,}." for why, count in left_out.items() if count)
        text = f"Too few items are ready for both a dev and a test split: {len(kept):,}."
        raise refusal("too-few", text + causes)
    splits = splits.renamed(options.names)
    release_checks.check_uploads(project, splits)
    return splits, left_out


def _hidden_outputs(project: Project, options: ReleaseOptions) -> set[bytes]:
    """Return the `whole_identity` of each datapoint whose gold is hidden, and has to stay so.

    A pool, or a split that this release replaces, counts only once participants have had it.
    """
    spare = {*options.names.values(), *(pool.split.slug for pool in _pools(project))}
    return {
        whole_identity(project.kind, item.inputs)
        for split in labelled_splits(project.competition)
        if not split.gold_is_public and (split.is_released() or split.slug not in spare)
        for item in inputs_of(split).items
        if project.kind.schema.output_field in item.inputs
    }


def _relabel(
    release: Release, own: list[Split], tallies: Mapping[str, Tally]
) -> tuple[Splits, dict[str, int]]:
    """Give the released splits the gold of today's votes, and count the items that fall short."""
    stored = {(s.slug, s.track.slug): dataset_for(OPERATOR, s) for s in own}
    keys = {item.key for dataset in stored.values() for item in dataset.items}
    origins = {to_id(n) or n: name for n, name in release.origins.items() if n in keys}
    splits = Splits(stored, origins)
    released = [tallies[name] for name in set(splits.origins.values()) if name in tallies]
    if undecided := sum(tally.output.gold is None for tally in released):
        text = f"Released items whose votes are now tied or all gone: {undecided:,}."
        raise refusal("undecided", f"{text} Get them another vote, or drop them under Unfinished.")
    finished = sum(tally.is_finished for tally in tallies.values())
    short = sum(not tally.is_finished for tally in released)
    return relabelled(splits, [tally.output for tally in released]), {
        "Labelled from fewer votes than you ask for": short,
        "Left out, as they weren't in the release": finished - (len(released) - short),
    }


def _pools(project: Project) -> list[SplitVersion]:
    """Return the last version that was selected from, of each split that served as a pool."""
    used = SplitVersion.objects.filter(pk__in=project.selections.values("pools"))
    versions = used.select_related("split__track__competition", "split__current").order_by("pk")
    return list({version.split_id: version for version in versions}.values())


def _import_of_splits(project: Project, splits: Splits, options: ReleaseOptions) -> Import:
    """Return the import of the splits. Whatever their names, they act as train, val and test."""
    plans = []
    for (slug, track), dataset in splits.datasets.items():
        is_open = options.opens_test or slug == options.train_name
        choices = ImportChoices(project.competition.slug, slug, track, is_open, replace=True)
        plan = import_of([("the annotation", dataset)], choices)
        plan.splits[0].has_public_gold = slug == options.dev_name
        plans.append(plan)
    warnings = tuple(warning for each in plans for warning in each.warnings)
    choices = replace(plans[0].choices, open=options.opens_test)
    planned = [split for each in plans for split in each.splits]
    return replace(plans[0], choices=choices, splits=planned, warnings=warnings)


def plan_release(project: Project, contents: ReleaseContents, by: User) -> Plan[Release]:
    """Plan to import the splits and close annotation, as later votes would change nothing."""
    importing = plan_import(contents.importing, by)
    cautions = [consequence("caution", text) for text in contents.cautions]

    def read() -> Effects:
        if not contents.options.keeps_splits:
            release_checks.check_uploads(project, contents.splits)
        effects = importing.read()
        facts = {**effects.facts, "files": contents.files, "votes": votes_digest(project)}
        return replace(effects, consequences=[*effects.consequences, *cautions], facts=facts)

    def lock() -> None:
        project.competition.lock()
        project.lock()

    def act() -> Release:
        importing.act()
        return _save_release(project, contents, by)

    return Plan(
        title="Release the dataset",
        read=read,
        preparation=importing.preparation,
        lock=lock,
        act=act,
    )


def _save_release(project: Project, contents: ReleaseContents, by: User) -> Release:
    competition = project.competition
    for name, text in contents.files.items():
        competition.attachments.update_or_create(
            name=name, defaults={"packed": pack(text.encode())}
        )
    project.is_open = False
    project.save(update_fields=["is_open"])
    items = len(set(contents.splits.origins.values()))
    record(competition, by, "gold", f"Released {items:,} annotated items.")
    for mended in contents.mended:
        mended.created_at = timezone.now()
        mended.save()
    return project.releases.create(
        choices=asdict(contents.options),
        places=sorted(contents.splits.datasets),
        origins=contents.splits.origins,
        corrected=contents.corrected,
        packed_files=pack_json(contents.files),
    )


_USUAL_NAMES = {CARD: "README.md", LICENCE: "LICENSE.txt"}


def archive(release: Release, spelling: str, by: User, *, with_hidden_gold: bool) -> NamedFile:
    """Return a zip of the release's splits, card and licence, and log the download."""
    competition = release.project.competition
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in unpack_json(release.packed_files).items():
            zipped.writestr(_USUAL_NAMES.get(name, name), text)
        for split in release.splits():
            view = SplitView.for_viewer(
                by, split, want_gold=split.gold_is_public or with_hidden_gold
            )
            zipped.writestr(f"{split}.json", b"".join(view.export(spelling)))
    if with_hidden_gold:
        name, text = f"{competition.slug}.hidden-gold.zip", "Exported the dataset with hidden gold."
    else:
        name, text = f"{competition.slug}.zip", "Exported the dataset without hidden gold."
    record(competition, by, "download", text)
    return NamedFile(name, buffer.getvalue())


def origins_table(release: Release, by: User) -> Table:
    """Return the item that each released id stands for, and log the download.

    The table shows which items the test sets share, so it is in no archive.
    """
    record(release.project.competition, by, "download", "Downloaded the table of released ids.")
    names = sorted((to_id(n) or n, name.partition("/")) for n, name in release.origins.items())
    return Table(["id", "item", "track"], [(n, key, pool) for n, (pool, _, key) in names])
