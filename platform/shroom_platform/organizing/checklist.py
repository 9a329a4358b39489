"""What is missing before a competition is launched."""

from dataclasses import dataclass

from django.urls import reverse

from shroom_platform.competitions.models import Competition, Results
from shroom_platform.datasets.models import Split
from shroom_platform.organizing.phases import PROBING_RISK, gives_gold_away


@dataclass(frozen=True)
class Check:
    title: str
    is_done: bool
    advice: str
    url: str


def checklist(competition: Competition) -> list[Check]:
    def check(title: str, is_done: object, advice: str, route: str) -> Check:
        return Check(title, bool(is_done), advice, reverse(route, args=[competition.slug]))

    splits, phases = list(Split.objects.of(competition)), list(competition.phases.all())
    importing = f"{reverse('import')}?competition={competition.slug}"
    checks = [
        check("A description", competition.description, "Say what the task is about.", "settings"),
        check("Terms", competition.terms, "Say how the data and results may be used.", "settings"),
        Check("Data", bool(splits), "Import a split.", importing),
        check(
            "A phase that opens", any(not p.is_draft for p in phases), "Give one a time.", "phases"
        ),
    ]
    for phase in phases:
        own = [split for split in splits if split.slug == phase.split_slug]
        advice = (
            f"Import the gold of {phase.split_slug}. Until then, uploads wait for their scores."
        )
        has_gold = bool(own) and all(split.version.has_gold for split in own)
        checks.append(Check(f"Gold for {phase}", has_gold, advice, importing))
        if phase.results == Results.BLIND:
            is_secret = phase.is_published or not any(split.gold_is_public for split in own)
            advice = "Its gold can be downloaded, so teams can score themselves."
            checks += [
                check(f"A deadline for {phase}", phase.closes_at, "Say when it closes.", "phases"),
                check(f"Hidden gold for {phase}", is_secret, advice, "phases"),
            ]
        elif any(not split.gold_is_public for split in own):
            checks.append(
                check(f"A quota for {phase}", not gives_gold_away(phase), PROBING_RISK, "phases")
            )
    has_baseline = competition.submissions.filter(baseline__is_removed=False).exists()
    return [
        *checks,
        check("A baseline", has_baseline, "Give teams a score to beat.", "baselines"),
        check("Launched", competition.is_launched, "Only organizers can see it.", "settings"),
    ]
