import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as property_settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.coverage import simulate
from benchmarks.simulated import TASKS, WORLDS, binary_gold, binary_system
from shroom_scoring.kinds.registry import kind_of
from shroom_scoring.metrics import Metric
from shroom_scoring.problems import Findings
from shroom_scoring.tasks import builtin_task
from shroom_scoring.uncertainty import resamples
from shroom_scoring.uncertainty.paired import all_pairs, difference, holm, mcnemar
from shroom_scoring.uncertainty.ranks import rank_uncertainties, resampled_ranks
from shroom_scoring.uncertainty.resamples import Resampled, draw_counts, resample

BINARY = kind_of(builtin_task("shroom-2024"))
ORDER = ["accuracy", "spearman"]


def label(answer, share):
    return {"criteria": {"label": {"answer": answer, "share": share}}}


def world(name, items, seed=0):
    chance, (make_gold, make_system) = np.random.default_rng(seed), WORLDS[name]
    gold = make_gold(chance, items)
    return kind_of(builtin_task(TASKS[name])), gold, make_system(chance, gold)


def plainly(kind, gold, predictions, places):
    metrics = kind.metrics.evaluate(
        [gold[i] for i in places], [predictions[i] for i in places], Findings()
    )
    return [math.nan if value is None else value for value in metrics.values()]


def assert_each_resample_is_plain(kind, gold, predictions, columns):
    fast = resample(kind.metrics, gold, predictions, "seed")
    assert list(fast.values) == list(fast.metrics)
    counts = draw_counts(len(gold), "seed")
    for column in columns:
        places = np.repeat(np.arange(len(gold)), counts[:, column])
        found = [values[column] for values in fast.values.values()]
        expected = plainly(kind, gold, predictions, places)
        assert found == pytest.approx(expected, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize(("name", "items"), [("binary", 1500), ("words", 150), ("spans", 12)])
def test_each_resample_equals_the_metric_computed_plainly(name, items):
    assert_each_resample_is_plain(*world(name, items), range(0, 1000, 3))


@pytest.mark.parametrize("decimals", [0, 1, 2, 15])
@pytest.mark.parametrize("items", [300, resamples.MOST_RESAMPLED])
def test_spearman_in_a_resample_is_scipys_with_ties_on_both_sides(items, decimals):
    chance = np.random.default_rng(decimals)
    shares = chance.random(items).round(decimals)
    guesses = (shares + chance.normal(0, 0.3, items)).round(decimals)
    gold = [label(True, share) for share in shares]
    counts = draw_counts(items, "seed")[:, :5]
    found = BINARY.metrics.resample(
        BINARY.metrics.paired(gold, [{"label": [1, guess]} for guess in guesses]), counts
    )["spearman"]
    expected = [stats.spearmanr(shares.repeat(c), guesses.repeat(c)).statistic for c in counts.T]
    assert found == pytest.approx(expected, abs=1e-12)


TIED = st.sampled_from([-0.5, 0.0, 0.2, 0.5, 1.0, 1.0000000000000002])
BIT = st.integers(0, 1)


@property_settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 5), BIT, TIED), min_size=1, max_size=8))
def test_tiny_binary_splits_are_undefined_in_the_same_resamples(rows):
    gold = [label(votes > 2, votes / 5) for votes, _, _ in rows]
    assert_each_resample_is_plain(BINARY, gold, [{"label": row[1:]} for row in rows], range(25))


@property_settings(max_examples=60)
@given(st.lists(st.lists(st.tuples(BIT, BIT, TIED), max_size=4), min_size=1, max_size=5))
def test_tiny_word_splits_are_undefined_in_the_same_resamples(items):
    gold = [{"intrinsic": [w[0] for w in i], "extrinsic": [w[1] for w in i]} for i in items]
    predictions = [{"word_probs": [word[2] for word in item]} for item in items]
    assert_each_resample_is_plain(kind_of(builtin_task("frank")), gold, predictions, range(15))


@pytest.mark.parametrize(("name", "items"), [("binary", 500), ("words", 80), ("spans", 25)])
def test_intervals_agree_with_scipys_bootstrap(name, items):
    kind, gold, predictions = world(name, items)
    theirs = stats.bootstrap(
        (np.arange(items),),
        lambda places: plainly(kind, gold, predictions, places),
        n_resamples=1000,
        method="percentile",
        rng=np.random.default_rng(1),
    )
    ours = np.array(list(resample(kind.metrics, gold, predictions, "seed").intervals.values()))
    # Two estimates of a 2.5% point from 1,000 draws differ by 0.12 standard errors, typically.
    assert (abs(ours.T - theirs.confidence_interval) < 0.45 * theirs.standard_error).all()


@pytest.mark.slow
def test_intervals_cover_the_truth_and_equal_systems_are_seldom_told_apart():
    rates = simulate("binary", 300, trials=600, population=50_000)
    assert set(rates) >= set(ORDER)
    for covered, rejected in rates.values():
        assert 0.925 < covered < 0.975
        assert 0.02 < rejected < 0.075


def test_resamples_depend_on_the_seed_alone_and_draw_every_item_alike():
    counts = draw_counts(501, "one")
    assert (counts.sum(axis=0) == 501).all()
    assert stats.chisquare(counts.sum(axis=1)).pvalue > 0.001
    assert counts.var() == pytest.approx(1, abs=0.01)
    assert (counts != draw_counts(501, "two")).any()
    assert (counts == draw_counts.__wrapped__(501, "one")).all()


def test_a_split_too_large_to_resample_gets_as_wide_an_interval(monkeypatch):
    kind, gold, predictions = world("binary", 8000)
    whole = resample(kind.metrics, gold, predictions, "seed")
    monkeypatch.setattr(resamples, "MOST_RESAMPLED", 2000)
    scaled = resample(kind.metrics, gold, predictions, "seed")
    for name in ORDER:
        assert scaled.intervals[name] != whole.intervals[name]
        assert scaled.intervals[name] == pytest.approx(whole.intervals[name], abs=0.002)


@given(st.integers(0, 900), st.integers(1, 900))
def test_mcnemars_test_is_the_exact_binomial_one(first, second):
    expected = stats.binomtest(first, first + second).pvalue
    assert mcnemar(first, second) == pytest.approx(expected, rel=1e-9, abs=1e-300)


def test_holms_correction_steps_down_and_never_falls():
    found = holm([0.01, 0.04, None, 0.03, 0.005, 0.6])
    assert found == pytest.approx([0.04, 0.09, None, 0.09, 0.025, 0.6])
    assert holm([0.7, 0.6]) == [1, 1]


def systems(*noises, items=1500):
    chance = np.random.default_rng(3)
    gold = binary_gold(chance, items)
    return [resample(BINARY.metrics, gold, binary_system(chance, gold, n), "seed") for n in noises]


def test_a_paired_difference_has_its_interval_and_the_test_that_suits_its_metric():
    better, worse = systems(0.25, 0.3)
    exact, normal = (difference(better, worse, name) for name in ORDER)
    ours, theirs = better.hits["accuracy"], worse.hits["accuracy"]
    assert exact.value == pytest.approx(ours.mean() - theirs.mean())
    assert exact.p_value == pytest.approx(
        stats.binomtest((ours & ~theirs).sum(), (ours ^ theirs).sum()).pvalue
    )
    gaps = better.values["spearman"] - worse.values["spearman"]
    assert normal.interval == pytest.approx(np.percentile(gaps, [2.5, 97.5]))
    assert normal.p_value == pytest.approx(2 * stats.norm.sf(normal.value / gaps.std(ddof=1)))
    assert difference(worse, better, "spearman").p_value == normal.p_value


def test_a_system_equals_itself_and_an_undefined_score_is_not_tested():
    [one] = systems(0.3, items=50)
    for name in ORDER:
        same = difference(one, one, name)
        assert (same.value, same.interval, same.p_value) == (0, (0, 0), 1)
    constant = resample(
        BINARY.metrics,
        binary_gold(np.random.default_rng(3), 50),
        [{"label": [1, 0.5]}] * 50,
        "seed",
    )
    assert constant.intervals["spearman"] is None
    assert [p.corrected for p in all_pairs([one, constant, one], "spearman")] == [None, 1, None]


def test_ranks_in_a_resample_follow_both_metrics_and_share_full_ties():
    chance = np.random.default_rng(0)
    values = chance.choice([-1, -0.25, -0.0, 0.0, 0.5, np.nan], size=(9, 2, 40))
    teams = [Resampled({}, dict(zip(ORDER, team, strict=True)), {}, 10) for team in values]
    keys = np.nan_to_num(values, nan=-9).transpose(2, 0, 1).tolist()
    expected = [[1 + sum(other > own for other in row) for own in row] for row in keys]
    assert resampled_ranks(teams, BINARY.metrics.ranking).T.tolist() == expected


def test_a_lower_is_better_metric_ranks_the_other_way_and_a_team_that_lacks_it_is_last():
    loss = Metric("loss", "Loss", "", "1", higher_is_better=False)
    teams = [
        Resampled({}, {name: np.array(values)}, {}, 10)
        for name, values in (("other", [0, 0]), ("loss", [0.1, 0.4]), ("loss", [0.2, 0.3]))
    ]
    assert resampled_ranks(teams, [loss]).tolist() == [[3, 3], [1, 2], [2, 1]]
    assert difference(teams[0], teams[1], "loss").value is None


def test_close_teams_share_a_range_and_a_distant_one_has_its_own():
    teams = sorted(systems(0.2, 0.2, 0.5, 2), key=lambda team: -team.metrics["accuracy"])
    found = [
        (each.rank_range, each.is_level)
        for each in rank_uncertainties(teams, [1, 2, 3, 4], BINARY.metrics.ranking)
    ]
    assert found == [((1, 2), True), ((1, 2), True), ((3, 3), False), ((4, 4), False)]
