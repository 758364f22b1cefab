"""The lab's statistics keep their stated error rates, on simulated studies whose truth is known."""

import numpy as np
import pytest

from st_train._balance import intervals
from st_train._balance.tally import joint
from st_train._stats import with_seeds

TRIALS = 1000


def simulated(rng, seeds, mean, spread, each=200):
    """Each seed has a skill, which cancels out, and a leaning towards one seat, which does not."""
    skill, leaning = rng.normal(0, 0.04, seeds), rng.normal(0, spread, seeds)
    chances = mean + (leaning / 2 + skill)[:, None] + (leaning / 2 - skill)[None]
    matrix = rng.binomial(each, chances) / each
    score = matrix.mean()
    return intervals.Sample(score, score * (1 - score), each * seeds**2, intervals.seed_figures(matrix))


def unrelated(first, second):
    return np.outer([1 - first.mean, 0, first.mean], [1 - second.mean, 0, second.mean]) * first.games


@pytest.mark.parametrize("seeds, spread", [(2, 0.03), (3, 0), (3, 0.015), (3, 0.06), (6, 0.04)])
def test_the_interval_over_seeds_covers_the_truth(seeds, spread):
    rng, covered, by_games_alone = np.random.default_rng(0), 0, 0
    for _ in range(TRIALS):
        sample = simulated(rng, seeds, 0.5, spread)
        sampling = intervals.share_interval(sample.mean * sample.games, sample.games)
        low, high = with_seeds(sampling, sample.seeds)
        covered += low <= 0.5 <= high
        by_games_alone += sampling[0] <= 0.5 <= sampling[1]
    assert covered >= 0.935 * TRIALS
    assert (by_games_alone < 0.8 * TRIALS) == (spread >= 0.03)


@pytest.mark.parametrize("spread", [0, 0.015, 0.05])
def test_equal_rules_give_a_false_effect_no_more_often_than_stated(spread):
    rng, false = np.random.default_rng(1), 0
    for _ in range(TRIALS):
        variant, base = simulated(rng, 3, 0.5, spread), simulated(rng, 4, 0.5, spread)
        found = intervals.effect(variant, base, unrelated(variant, base))
        assert (found.p < 0.05) == (not found.interval[0] <= 0 <= found.interval[1])
        false += found.p < 0.05
    assert false <= 0.065 * TRIALS


def test_a_real_effect_is_found():
    rng = np.random.default_rng(2)
    pairs = [(simulated(rng, 4, 0.57, 0.01), simulated(rng, 4, 0.5, 0.01)) for _ in range(200)]
    assert np.mean([intervals.effect(a, b, unrelated(a, b)).p < 0.05 for a, b in pairs]) > 0.85


def test_a_seed_that_is_only_stronger_adds_no_spread():
    matrix = np.array([[0.55, 0.65], [0.45, 0.55]])
    assert intervals.seed_figures(matrix) == pytest.approx([0.55, 0.55])


def test_common_deals_narrow_an_effect_to_the_error_of_the_differences():
    base = np.arange(10_000) % 2.0
    variant = np.where(np.arange(10_000) < 200, 1.0, base)
    samples = [intervals.Sample(each.mean(), each.var(), len(each)) for each in (variant, base)]
    found = intervals.effect(*samples, joint([variant], [base]))
    assert found.size == pytest.approx(0.01)
    assert found.sampling_error == pytest.approx(1.96 * (variant - base).std() / 100, rel=0.03)


def test_a_sweep_of_three_games_resolves_nothing():
    sweep = joint([np.ones(3)], [np.zeros(3)])
    assert intervals.effect(intervals.Sample(1, 0, 3), intervals.Sample(0, 0, 3), sweep).p > 0.05


def test_holm_by_hand():
    assert intervals.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_correlation_is_pearsons():
    rng = np.random.default_rng(3)
    first = rng.integers(0, 3, 500) / 2
    second = np.where(rng.random(500) < 0.4, first, rng.integers(0, 3, 500) / 2)
    r, (low, high) = intervals.correlation(joint([first], [second]))
    assert r == pytest.approx(np.corrcoef(first, second)[0, 1]) and low < 0.4 < high
    assert intervals.correlation(joint([first], [np.ones(500)])) is None


@pytest.mark.parametrize(("rate", "deals"), [(0.14, 2000), (0.14, 200), (0.5, 2000)])
def test_the_correlations_interval_covers_it_however_lopsided_the_game(rate, deals):
    rng, truth, covered = np.random.default_rng(0), 0.4, 0
    shares = (
        np.outer([1 - rate, 0, rate], [1 - rate, 0, rate]) * (1 - truth)
        + np.diag([1 - rate, 0, rate]) * truth
    )
    for counts in rng.multinomial(deals, shares.ravel(), 1000):
        low, high = intervals.correlation(counts.reshape(3, 3))[1]
        covered += low < truth < high
    assert 930 <= covered <= 975
