import numpy as np
import pytest

from shroom_scoring.uncertainty.resamples import interval


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_interval_has_numpys_quantiles_to_the_last_bit(dtype):
    chance = np.random.default_rng(0)
    for size in [*range(1, 60), *range(940, 1001)]:
        values = chance.normal(size=size).astype(dtype)
        with_gaps = np.insert(values, 0, np.nan)
        assert interval(with_gaps) == tuple(np.quantile(values, [0.025, 0.975]))
        assert np.array_equal(with_gaps[1:], values)
