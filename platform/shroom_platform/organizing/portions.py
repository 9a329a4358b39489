"""How much of a split its phases show: their default rules, and the share that follows."""

from collections.abc import Mapping, Sequence

from shroom_platform.boards.scores import score_afresh
from shroom_platform.common.declarations import Settings
from shroom_platform.common.plans import consequence
from shroom_platform.competitions.models import (
    POST_EVALUATION,
    USUAL_DAILY_QUOTA,
    USUAL_DECIMALS,
    USUAL_SHARE,
    Competition,
    Counts,
    Phase,
    Results,
)
from shroom_platform.datasets.models import PUBLIC_GOLD, Split
from shroom_platform.datasets.portions import expected_sizes
from shroom_scoring.datasets.dataset import Dataset
from shroom_scoring.problems import Problem, refusal

FEWEST_TO_SCORE = 30
"""A part with fewer datapoints than this gives scores that are mostly chance."""


def phases_on(competition: Competition, split_slug: str) -> list[Phase]:
    return list(Phase.objects.filter(competition=competition.pk, split_slug=split_slug))


def has_uploads(phase: Phase) -> bool:
    return phase.pk is not None and phase.entries.exclude(submission__team=None).exists()


def has_hidden_gold(competition: Competition, split_slug: str) -> bool:
    """Whether the split's gold is hidden on any track, or will be once it is imported."""
    splits = Split.objects.filter(track__competition=competition.pk, slug=split_slug)
    found = list(splits.values_list("gold_is_public", flat=True))
    return not all(found) if found else split_slug not in PUBLIC_GOLD


def default_rules(results: str = "", *, is_hidden: bool, is_published: bool = False) -> Settings:
    """Return the rules of a new phase of which at most its `results` were said.

    `is_hidden` is said of the split's gold, and `is_published` of any phase on the split.
    """
    rules: Settings = {"results": results or Results.PUBLIC.value, "counts": Counts.BEST.value}
    if not is_hidden:
        return rules | {"public_share": 1.0}
    if not results and not is_published:
        rules["results"] = Results.BLIND.value
    rules["public_share"] = 1.0 if is_published else USUAL_SHARE
    if rules["results"] == Results.BLIND:
        return rules | {"counts": Counts.LAST.value}
    return rules | {"daily_quota": USUAL_DAILY_QUOTA, "decimals": USUAL_DECIMALS}


def default_rules_on(
    competition: Competition, split_slug: str, slug: str, results: str
) -> Settings:
    """Return the `default_rules` of a new phase on one of the competition's splits.

    A post-evaluation phase that is drafted in advance gets those that hold after publishing.
    """
    is_published = any(phase.is_published for phase in phases_on(competition, split_slug))
    return default_rules(
        results,
        is_hidden=has_hidden_gold(competition, split_slug),
        is_published=is_published or slug == POST_EVALUATION,
    )


def describe_defaults(filled: Mapping[str, object]) -> str:
    """Name the defaults that were filled in, in a sentence, or return "" if there are none."""
    named = ", ".join(f"{key} = {value}" for key, value in filled.items())
    return f"By default: {named}." if filled else ""


def _is_showing(phase: Phase) -> bool:
    """Whether the phase shows scores or is due to. A draft does if it once took uploads."""
    return phase.shows_scores and (not phase.is_draft or has_uploads(phase))


def share_shown_by(phases: Sequence[Phase]) -> float:
    """Return the share of a split that its phases show, have shown or are due to show."""
    shares = [phase.shown_share for phase in phases]
    shares += [each.public_share for each in phases if _is_showing(each)]
    return max(shares, default=0)


def with_changes(
    competition: Competition, split_slug: str, changed: Sequence[Phase]
) -> list[Phase]:
    """Return a split's phases as they would be if the changed and new ones were saved."""
    kept = [phase for phase in phases_on(competition, split_slug) if phase not in changed]
    return kept + [phase for phase in changed if phase.split_slug == split_slug]


def note_shown(phase: Phase) -> None:
    """Make a stored phase remember what its teams have been shown, before any rule changes."""
    if phase.shows_scores and phase.shown_share < phase.effective_share and has_uploads(phase):
        phase.shown_share = phase.effective_share
        phase.save(update_fields=["shown_share"])


def settle_shares(competition: Competition) -> None:
    """Give each unpublished phase its `effective_share`, and score it afresh if its parts move.

    Call it under the competition's lock, after any change to its phases.
    """
    phases = list(Phase.objects.filter(competition=competition))
    for phase in phases:
        note_shown(phase)
    for phase in phases:
        share = share_shown_by([each for each in phases if each.split_slug == phase.split_slug])
        share = max(share, phase.public_share) if phase.shows_scores else share
        if share != phase.effective_share and not phase.is_published:
            was_divided, phase.effective_share = phase.is_divided, share
            phase.save(update_fields=["effective_share"])
            if was_divided or phase.is_divided:
                score_afresh(phase)


def more_shown_by(competition: Competition, changed: Sequence[Phase]) -> list[Problem]:
    """Say where saving the phases would show more of a split that teams are competing on."""
    found = []
    for slug in dict.fromkeys(phase.split_slug for phase in changed):
        stored = phases_on(competition, slug)
        before = share_shown_by(stored)
        after = share_shown_by(with_changes(competition, slug, changed))
        running = [phase for phase in stored if not phase.is_published]
        if after > before and any(map(has_uploads, running)) and has_hidden_gold(competition, slug):
            left = "No private part is left." if after == 1 else "The private part shrinks."
            text = (
                f"Teams have uploaded to {slug}, and will see their scores on {after:.0%} of it, "
                f"in place of {before:.0%}. {left} This can't be undone."
            )
            found.append(consequence("shows-more", text))
    return found


def awaiting_results(phase: Phase) -> list[Phase]:
    """Return the other phases on the split whose results rest on gold that is yet to be shown."""
    others = [each for each in phases_on(phase.competition, phase.split_slug) if each != phase]
    is_all_shown = any(each.shown_share == 1 for each in (phase, *others))
    return [
        other
        for other in others
        if not other.is_published
        and (
            not other.shows_scores
            or (_is_showing(other) and other.public_share < 1 and not is_all_shown)
        )
    ]


def refuse_if_it_unblinds(phase: Phase) -> None:
    """Refuse a phase whose scores would tell of the gold that decides another, pending phase."""
    if not _is_showing(phase):
        return
    for other in awaiting_results(phase):
        if other.shows_scores and phase.public_share == 1:
            cause = f"the private part that decides {other}"
            advice = f"Publish that first, or give {phase} a public_share below 1."
        elif not other.shows_scores and not _leads_up_to(phase, other):
            cause = f"its gold, while the blind phase {other} isn't published"
            advice = f"Publish that first; until then, keep {phase} a draft."
        else:
            continue
        text = f"The phase {phase} would show scores on {phase.split_slug}, and so tell of {cause}."
        raise refusal("unblinds", f"{text} {advice}")


def _leads_up_to(phase: Phase, blind: Phase) -> bool:
    """Whether the phase is practice on a public part, which leaves the rest to the blind one."""
    is_earlier = blind.opens_at is None or not blind.has_opened(phase.opens_at or blind.opens_at)
    takes_from_it = phase.public_share > blind.effective_share and has_uploads(blind)
    return phase.public_share < 1 and is_earlier and not takes_from_it


def small_parts(name: str, dataset: Dataset, share: float) -> list[Problem]:
    """Warn if a part of the split would be too small to score. `name` is the split's."""
    public, private = expected_sizes(dataset, share)
    if not 0 < share < 1 or min(public, private) >= FEWEST_TO_SCORE:
        return []
    text = (
        f"{name} would have about {public:,} public and {private:,} private datapoints, and under "
        f"{FEWEST_TO_SCORE} are too few to score. Use a blind phase, or another public_share."
    )
    return [Problem(code="small-part", text=text)]
