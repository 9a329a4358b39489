"""The plans for changing a competition's settings, and for removing it."""

from copy import copy

from shroom_platform.accounts.models import User
from shroom_platform.audit.log import describe_changes, record
from shroom_platform.common.declarations import describe
from shroom_platform.common.plans import Effects, Plan, consequence
from shroom_platform.competitions.models import REMOVED, Competition
from shroom_platform.datasets.images.store import remove_images
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.competitions import save_competition
from shroom_platform.organizing.phases import has_results
from shroom_platform.organizing.trials import boards_after, official_results_stay
from shroom_scoring.problems import Problem, listing, refusal


def consequences_of_changing(competition: Competition) -> list[Problem]:
    """Say what a competition's unsaved settings and task expose, and do to its results."""
    stored = Competition.objects.filter(pk=competition.pk).first()
    if stored is None:
        return []
    follows = []
    released = dict.fromkeys(each.slug for each in Split.objects.of(stored) if each.is_released())
    if released and competition.is_launched:
        who = "Participants" if competition.needs_registration else "Anyone with an account"
        if not stored.is_launched or stored.needs_registration > competition.needs_registration:
            text = f"{who} can then download {listing(released)}."
            follows.append(consequence("releases", text))
        if added := [name for name in competition.task.public if name not in stored.task.public]:
            text = f"{who} can then see the columns {listing(added)}."
            follows.append(consequence("shows-columns", text))
    phases = [phase for phase in stored.phases.all() if has_results(phase)]
    if phases and stored.ranking != competition.ranking:
        ranking = ", then ".join(metric.title for metric in competition.ranking)
        follows.append(consequence("reranks", f"The boards are then ranked by {ranking}."))
        follows += official_results_stay(phases)
    return follows


def plan_saving_competition(competition: Competition, by: User) -> Plan[None]:
    """Plan to save a new competition, or one whose settings were edited."""

    def read() -> Effects:
        stored = Competition.objects.filter(pk=competition.pk).first()
        return Effects(
            changes=[describe_changes(describe(stored) if stored else {}, describe(competition))],
            consequences=consequences_of_changing(competition),
            previews=lambda: boards_after(
                stored or competition, lambda: save_competition(copy(competition), by)
            ),
        )

    return Plan(
        title="Save the settings",
        read=read,
        act=lambda: save_competition(competition, by),
        lock=lambda: competition.lock() if competition.pk else None,
    )


def plan_removing_competition(competition: Competition, by: User | None) -> Plan[None]:
    """Plan to delete a competition that holds nobody's work, and to free its slug."""

    def read() -> Effects:
        has_votes = Competition.objects.filter(pk=competition.pk, annotation__votes_counted__gt=0)
        if has_votes.exists() or any(map(has_results, competition.phases.all())):
            text = f"{competition} holds uploads, results or votes, so it stays."
            raise refusal("has-entries", f"{text} To hide it, untick Launched.")
        counts = {
            "Splits": Split.objects.of(competition).count(),
            "Phases": competition.phases.count(),
            "Teams": competition.teams.count(),
            "Pages and files": competition.pages.count() + competition.attachments.count(),
        }
        text = f'It is deleted for good with all that it holds, and "{competition.slug}" is free.'
        return Effects(
            changes=[f"{name} deleted: {count:,}." for name, count in counts.items() if count],
            consequences=[consequence("deletes", text)],
        )

    title = f"Remove the competition {competition}"
    return Plan(title=title, read=read, act=lambda: _remove(competition, by), lock=competition.lock)


def _remove(competition: Competition, by: User | None) -> None:
    """Delete all but the audit log, which can't be deleted, and the row that its lines name."""
    record(competition, by, "rules", f"Removed the competition {competition.slug}.")
    remove_images(competition)
    competition.submissions.all().delete()
    for track in competition.tracks.all():
        track.runs.all().delete()
    relations = [each for each in Competition._meta.related_objects if each.name != "events"]
    # Tracks go last, since other rows protect their splits.
    for relation in sorted(relations, key=lambda each: each.name == "tracks"):
        relation.related_model._base_manager.filter(**{relation.field.name: competition}).delete()
    competition.organizers.clear()
    Competition.objects.filter(pk=competition.pk).update(slug=f"{REMOVED}{competition.pk}")
