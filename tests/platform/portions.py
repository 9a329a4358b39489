"""A hidden split that is large enough to divide, and ways to see how it was divided."""

import random

from shroom_platform.access.gold import public_keys
from shroom_platform.access.permissions import OPERATOR
from shroom_platform.competitions.models import Competition
from shroom_platform.datasets import portions
from shroom_platform.datasets.boards import boards_of
from tests.examples import NO, YES, datapoints, predictions

IDS = list(range(100))
TRACKS = ("model-aware", "model-agnostic")
_VOTES = random.Random(1).choices(range(6), k=len(IDS))


def rows(flipped=(), votes=5):
    found = datapoints(IDS, [5 - _VOTES[n] if n in flipped else _VOTES[n] for n in IDS])
    order = {YES: 0, NO: 1}
    trim = (5 - votes) // 2
    return [
        row | {"labels": sorted(row["labels"], key=order.get)[trim : 5 - trim]} for row in found
    ]


def files(flipped=(), votes=5):
    """Both tracks have the same texts, in another order and under other ids."""
    own = rows(flipped, votes)
    twins = [row | {"id": 1099 - row["id"]} for row in reversed(own)]
    return {f"test.{TRACKS[0]}.json": own, f"test.{TRACKS[1]}.json": twins}


def run(seed, right=()):
    """Random predictions, but for those of some datapoints, which are the gold."""
    chance = random.Random(seed)
    return predictions(IDS, [_VOTES[n] / 5 if n in right else chance.random() for n in IDS])


def seed_draws(monkeypatch, seed=0):
    monkeypatch.setattr(portions, "chance", random.Random(seed))


def board_of(phase="test", track=TRACKS[0], slug="task"):
    boards = boards_of(Competition.objects.get(slug=slug))
    return next(each for each in boards if (each.phase.slug, each.track.slug) == (phase, track))


def public_ids(*place, **named):
    return set(map(int, public_keys(OPERATOR, board_of(*place, **named))))
