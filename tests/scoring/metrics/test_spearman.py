import numpy as np
import pytest

from shroom_scoring.metrics.characters import runs
from shroom_scoring.metrics.spearman import spearman, spearman_of_runs


@pytest.mark.parametrize("size", [0, 1, 2, 7, 300])
def test_runs_of_characters_give_the_same_correlation_to_the_last_bit(size):
    chance = np.random.default_rng(size)
    for _ in range(30):
        sides = [np.repeat(chance.integers(4, size=size) / 3, width)[:size] for width in (2, 5)]
        assert spearman_of_runs(*runs(*sides)) == spearman(*sides)
