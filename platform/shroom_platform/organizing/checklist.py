"""What is missing before a competition is launched."""

from dataclasses import dataclass

from django.urls import reverse

from shroom_platform.competitions.models import Competition, Phase, Results
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.phases import PROBING_RISK, gives_gold_away


@dataclass(frozen=True)
class Check:
    """One step of setting up a competition, with the address of the page where it is done."""

    title: str
    is_done: bool
    advice: str
    url: str


def checklist(competition: Competition) -> list[Check]:
    """Return the steps of setting up the competition, whether they are done or not."""
    splits = list(Split.objects.of(competition))
    phases = list(competition.phases.all())
    settings_url = reverse("settings", args=[competition.slug])
    phases_url = reverse("phases", args=[competition.slug])
    baselines_url = reverse("baselines", args=[competition.slug])
    import_url = f"{reverse('import')}?competition={competition.slug}"

    has_description, has_terms = bool(competition.description), bool(competition.terms)
    a_phase_opens = any(not phase.is_draft for phase in phases)
    checks = [
        Check("A description", has_description, "Say what the task is about.", settings_url),
        Check("A contact", bool(competition.contact), "Say how to reach you.", settings_url),
        Check("Terms", has_terms, "Say how the data and results may be used.", settings_url),
        Check("Data", bool(splits), "Import a split.", import_url),
        Check("A phase that opens", a_phase_opens, "Give one a time.", phases_url),
    ]
    for phase in phases:
        its_splits = [split for split in splits if split.slug == phase.split_slug]
        checks.append(_gold_check(phase, its_splits, import_url))
        checks += _fairness_checks(phase, its_splits, phases_url)
    has_baseline = competition.submissions.filter(baseline__is_removed=False).exists()
    return [
        *checks,
        Check("A baseline", has_baseline, "Give teams a score to beat.", baselines_url),
        Check("Launched", competition.is_launched, "Only organizers can see it.", settings_url),
    ]


def _gold_check(phase: Phase, splits: list[Split], url: str) -> Check:
    has_gold = bool(splits) and all(split.version.has_gold for split in splits)
    advice = f"Import the gold of {phase.split_slug}. Until then, uploads wait for their scores."
    return Check(f"Gold for {phase}", has_gold, advice, url)


def _fairness_checks(phase: Phase, splits: list[Split], url: str) -> list[Check]:
    """Return the checks that a blind phase is truly blind, or that hidden gold has a quota."""
    if phase.results == Results.BLIND:
        is_hidden = phase.is_published or not any(split.gold_is_public for split in splits)
        advice = "Its gold can be downloaded, so teams can score themselves."
        return [
            Check(f"A deadline for {phase}", bool(phase.closes_at), "Say when it closes.", url),
            Check(f"Hidden gold for {phase}", is_hidden, advice, url),
        ]
    if any(not split.gold_is_public for split in splits):
        return [Check(f"A quota for {phase}", not gives_gold_away(phase), PROBING_RISK, url)]
    return []
