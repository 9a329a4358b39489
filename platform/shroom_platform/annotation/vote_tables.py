"""Votes as tables: the items to judge elsewhere, the votes that come back, and all votes."""

from dataclasses import dataclass

from django.conf import settings
from django.db import transaction

from shroom_platform.accounts.models import User
from shroom_platform.annotation.models import VOTED, Assignment, Project, Stage
from shroom_platform.annotation.projects import voter_named
from shroom_platform.annotation.votes import BATCH, settle
from shroom_platform.audit.log import record
from shroom_platform.common.capped.pool import refuse_if_too_costly
from shroom_platform.common.compression import NamedFile
from shroom_platform.common.tables import Table
from shroom_platform.datasets.models import SplitVersion
from shroom_scoring.annotation.votes import Ballot, VotableItem, read_votes
from shroom_scoring.problems import Findings, Problem, quote, refusal, shorten


@dataclass(frozen=True)
class Imported:
    """What an import did, in numbers of votes and of annotators."""

    new: int
    changed: int
    unchanged: int
    annotators: int
    warnings: tuple[Problem, ...]


def votables(project: Project) -> list[VotableItem]:
    """Return the project's items, in the order in which they are annotated."""
    pools = SplitVersion.objects.filter(split__track__competition=project.competition)
    names = {pool.pk: str(pool.split) for pool in pools.select_related("split__track")}
    rows = project.items.order_by("pk").values_list("pk", "key", "pool", "inputs")
    return [VotableItem(pk, key, names[pool], inputs) for pk, key, pool, inputs in rows]


def items_table(project: Project, by: User) -> Table:
    """Return the items as annotators see them, with columns to fill in, and log the download."""
    record(project.competition, by, "download", "Downloaded the items to annotate.")
    sheets = {
        item.number: (item, project.scheme.sheet(item.inputs, sides=project.asks_sides))
        for item in votables(project)
    }
    titles = sorted({title for _, sheet in sheets.values() for title in sheet.texts})
    blank = ["annotator", *project.scheme.vote_fields]
    rows = [
        [item.key, item.split, *(sheet.texts.get(title) for title in titles), sheet.judged]
        + [None] * len(blank)
        for item, sheet in sheets.values()
    ]
    return Table(["item", "track", *map(str.lower, titles), "output", *blank], rows)


def votes_table(project: Project, by: User) -> Table:
    """Return all votes with the annotators' names, for organizers only, and log the download."""
    record(project.competition, by, "download", "Downloaded the annotators' votes.")
    items = {item.number: item for item in votables(project)}
    votes = project.assignments.filter(stage__in=VOTED).order_by("item", "pk")
    rows = []
    for pk, size, name, vote, stage, is_excluded in votes.values_list(
        "item", "item__size", "voter__name", "vote", "stage", "voter__is_excluded"
    ):
        cells = project.scheme.vote_cells(vote, size)
        status = "excluded" if is_excluded else stage
        rows.append([items[pk].key, items[pk].split, name, *cells, status])
    return Table(["item", "track", "annotator", *project.scheme.vote_fields, "status"], rows)


def import_votes(project: Project, file: NamedFile, by: User, *, replace: bool = False) -> Imported:
    """Store all of a file's votes, or none. Each counts, even beyond the number wanted."""
    items, findings = votables(project), Findings()
    if not items:
        raise refusal("no-items", "Select items first, so that the votes have something to name.")
    refuse_if_too_costly(file.content, settings.LIMITS)
    ballots = read_votes(file.content, file.name, project.scheme, items, settings.LIMITS, findings)
    findings.refuse_if_faulty()
    with transaction.atomic():
        project.lock()
        if {each.item.number for each in ballots} - set(project.items.values_list("pk", flat=True)):
            raise refusal("changed", "Someone discarded the selection meanwhile.")
        imported = _store(project, ballots, replace, findings.about(file.name))
        if imported.new or imported.changed:
            text = f"Imported {imported.new:,} new and {imported.changed:,} changed votes"
            record(project.competition, by, "gold", f"{text} from {file.name}.")
    return imported


def _store(project: Project, ballots: list[Ballot], replace: bool, findings: Findings) -> Imported:
    annotators = dict.fromkeys(ballot.annotator for ballot in ballots)
    voters = {name: voter_named(project, name) for name in annotators}
    stored = {
        (a.item_id, a.voter_id): a for a in project.assignments.filter(voter__in=voters.values())
    }
    fresh, outdated, changed = [], [], 0
    for ballot in ballots:
        voter = voters[ballot.annotator]
        if voter.is_excluded:
            findings.warn(
                "excluded", "Votes by excluded annotators, which don't count", ballot.place
            )
        if old := stored.get((ballot.item.number, voter.pk)):
            if old.stage in VOTED and old.vote | ballot.vote == old.vote:
                continue  # the stored vote already says all that this one does
            if old.stage in VOTED and not replace:
                example = f"{ballot.place} ({quote(voter.name)} on {shorten(ballot.item.key)})"
                text = "Rows that would change a stored vote, which takes the option to replace"
                findings.fault("other-vote", text, example)
            if old.stage in VOTED:
                changed += 1
            old.stage, old.vote, old.held_until = Stage.COUNTED, ballot.vote, None
            outdated.append(old)
        else:
            names = {"project": project, "item_id": ballot.item.number, "voter": voter}
            fresh.append(Assignment(**names, stage=Stage.COUNTED, vote=ballot.vote))
    findings.refuse_if_faulty()
    Assignment.objects.bulk_create(fresh, BATCH)
    Assignment.objects.bulk_update(outdated, ["stage", "vote", "held_until"], BATCH)
    settle(project, (each.item_id for each in (*fresh, *outdated)))
    touched, people = len(fresh) + len(outdated), len(set(voters.values()))
    return Imported(touched - changed, changed, len(ballots) - touched, people, findings.warnings)
