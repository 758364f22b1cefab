"""The statistics against simulations whose truth is known."""

import itertools
import math

import numpy as np
import pytest

from st_env import SchottenError
from st_train import Sprt
from st_train._stats.elo import ELO, cycles, elo_ratings, seat_ratings
from st_train._stats.scores import Pairs, difference_interval, interval


def chances(first, second, luck=0.0, draws=0.0):
    """[3, 3] for mean scores `first` and `second`. With chance `luck`, the deal decides both games of a
    pair for one seat, as far as the means allow; a negative `luck` decides them for one agent."""
    wins = [(mean - draws / 2) / (1 - draws) for mean in (first, second)]
    extreme = max(0, sum(wins) - 1) if luck > 0 else min(wins)
    both = abs(luck) * extreme + (1 - abs(luck)) * wins[0] * wins[1]
    table = np.array([[1 - sum(wins) + both, 0, wins[1] - both], [0, 0, 0], [wins[0] - both, 0, both]])
    table = np.maximum(table, 0) * (1 - draws)
    table[1, 1] = draws
    return table / table.sum()


def sample(rng, table, pairs):
    return Pairs(rng.multinomial(pairs, table.ravel()).reshape(3, 3))


def test_pairs_by_hand():
    pairs = Pairs.of(np.array([[1, 1, 1, 0.5], [1, 0, 0, 0]]))
    assert (len(pairs), pairs.score(), pairs.score(0), pairs.score(1)) == (4, 4.5 / 8, 3.5 / 4, 1 / 4)
    assert pairs.totals.tolist() == [0, 1, 2, 0, 1]
    assert pairs.player0().score() == 6.5 / 8
    assert (pairs.swapped().score(0), pairs.swapped().score(1)) == (3 / 4, 0.5 / 4)
    assert (pairs + pairs).totals.tolist() == [0, 2, 4, 0, 2]


def test_wins_and_losses_give_the_agresti_coull_interval():
    # 81 of 100: the centre is 82.92 / 103.84 = 0.7985, and the margin 1.96 * sqrt(0.7985 * 0.2015 / 103.84).
    assert interval([1, 0], [81, 19]) == pytest.approx((0.7214, 0.8757), abs=1e-4)


@pytest.mark.parametrize("pairs", [1, 5, 1000])
def test_a_sweep_has_an_interval_with_width(pairs):
    won = Pairs.of(np.ones((2, pairs)))
    low, high = won.interval()
    assert high == 1 and 0 < low < 0.05 ** (1 / pairs) + 0.12 / pairs
    assert won.swapped().interval() == pytest.approx((0, 1 - low))


@pytest.mark.parametrize(
    "first, second, luck, draws",
    [(0.5, 0.5, 0, 0), (0.5, 0.5, 0.8, 0), (0.5, 0.5, -0.8, 0), (0.9, 0.3, 0.3, 0.1), (0.9, 0.85, 0, 0)],
)
def test_intervals_cover_the_truth_95_times_in_100(first, second, luck, draws):
    rng, table = np.random.default_rng(0), chances(first, second, luck, draws)
    samples = [sample(rng, table, 1000) for _ in range(2000)]
    for seat, truth in ((None, (first + second) / 2), (0, first)):
        low, high = np.array([pairs.interval(seat) for pairs in samples]).T
        assert 0.935 < np.mean((low <= truth) & (truth <= high)) < 0.97


@pytest.mark.parametrize("pairs, truth", list(itertools.product([3, 10, 50], [0.5, 0.8, 0.97, 0.999])))
def test_few_games_and_lopsided_scores_err_on_the_safe_side(pairs, truth):
    rng, table = np.random.default_rng(1), chances(truth, truth, -0.5)
    low, high = np.array([sample(rng, table, pairs).interval() for _ in range(500)]).T
    assert np.mean((low <= truth) & (truth <= high)) > 0.93


def test_differences_on_the_same_deals_are_covered():
    counts = np.random.default_rng(2).multinomial(1000, [0.1, 0.75, 0.15], size=2000)
    low, high = np.array([difference_interval([-1, 0, 1], each) for each in counts]).T
    assert 0.935 < np.mean((low <= 0.05) & (high >= 0.05)) < 0.97


def run_tests(test, table, runs, rng):
    """The verdicts (+1 for high) and lengths of many sequential tests, looked at after every pair."""
    totals, sides, lengths = np.zeros((runs, 5), np.int64), np.zeros(runs, int), np.zeros(runs, int)
    odds = np.bincount(np.add.outer(range(3), range(3)).ravel(), table.ravel())
    while (live := sides == 0).any():
        totals[live] += rng.multinomial(1, odds, size=live.sum())
        lengths += live
        sides[live] = test._sides(totals[live])
    return sides, lengths


@pytest.mark.parametrize("luck", [0, 0.7, -0.7])
def test_the_sequential_test_keeps_its_error_rates(luck):
    rng, test, runs = np.random.default_rng(3), Sprt(0.5, 0.6, alpha=0.05, beta=0.1), 1200
    for truth, wrong, rate in ((test.low, 1, test.alpha), (test.high, -1, test.beta)):
        sides, lengths = run_tests(test, chances(truth, truth, luck), runs, rng)
        assert rate / 4 < np.mean(sides == wrong) < rate + 2 * math.sqrt(rate * (1 - rate) / runs)
        assert lengths.mean() < 150


def test_the_sequential_test_stops_at_the_first_pair_that_settles_it():
    # Each pair won multiplies the ratio by 0.55 / 0.5, and 19 is reached with the 31st.
    test, won = Sprt(), np.ones((2, 100))
    assert test._needed(Pairs(), won) == 31
    assert test._needed(Pairs.of(won[:, :20]), won) == 11
    assert test._needed(Pairs(), won[:, :30]) is None
    assert [test._verdict(Pairs.of(each)) for each in (won[:, :30], won, 1 - won)] == [None, "high", "low"]


@pytest.mark.parametrize("values", [(0.6, 0.5), (0, 0.5), (0.5, math.nan), (0.5, 0.6, 0.5), ("a", 1)])
def test_a_senseless_sequential_test_is_refused(values):
    with pytest.raises(SchottenError):
        Sprt(*values)


def expected(lead):
    return 1 / (1 + 10 ** (-lead / 400))


def test_three_wins_in_four_are_191_elo():
    table = {(0, 1): Pairs(np.array([[0, 0, 0], [0, 0, 0], [500_000, 0, 500_000]]))}
    assert [each.elo for each in elo_ratings(table, 2)] == pytest.approx([95.42, -95.42], abs=0.01)
    first, second = elo_ratings(table, 2, anchor=1)
    assert first.elo == pytest.approx(190.85, abs=0.01) and second == (0, (0, 0))


@pytest.mark.parametrize("luck, pairs", [(0, 200), (0.8, 200), (-0.8, 200), (0, 10)])
def test_rating_intervals_cover_the_truth(luck, pairs):
    rng, truth = np.random.default_rng(4), np.array([-300, -50, 100, 250])
    odds = {
        (i, j): chances(*[expected(truth[i] - truth[j])] * 2, luck)
        for i, j in itertools.combinations(range(4), 2)
    }
    fits = [elo_ratings({key: sample(rng, each, pairs) for key, each in odds.items()}, 4) for _ in range(300)]
    low, high = np.array([[each.interval for each in fit] for fit in fits]).transpose(2, 0, 1)
    assert 0.93 < np.mean((low <= truth) & (truth <= high)) < 0.98


@pytest.mark.parametrize("keys", [[(0, 1), (0, 2), (1, 2)], [(0, 0), (0, 1), (1, 1)]])
def test_seat_rating_intervals_cover_the_truth(keys):
    agents = np.max(keys) + 1
    rng, truth = np.random.default_rng(5), np.array([[-200.0, 50], [100, 0], [250, 150]])[:agents]
    truth -= truth.mean()
    odds = {
        (i, j): chances(expected(truth[i, 0] - truth[j, 1]), expected(truth[i, 1] - truth[j, 0]), 0.5)
        for i, j in keys
    }
    fits = [
        seat_ratings({key: sample(rng, each, 300) for key, each in odds.items()}, agents) for _ in range(400)
    ]
    low, high = np.moveaxis([[[each.interval for each in seats] for seats in fit] for fit in fits], -1, 0)
    assert 0.93 < np.mean((low <= truth) & (truth <= high)) < 0.975


@pytest.mark.parametrize("pairs, agents", [(1, 2), (1000, 2), (10**7, 30)])
def test_ratings_are_finite_and_in_order_when_every_pairing_is_a_sweep(pairs, agents):
    sweep = Pairs(np.diag([0, 0, pairs]))
    fit = elo_ratings(dict.fromkeys(itertools.combinations(range(agents), 2), sweep), agents)
    assert np.isfinite([each.interval for each in fit]).all()
    assert all(better.elo > worse.elo for better, worse in itertools.pairwise(fit))
    if agents == 2:
        assert fit[0].elo - fit[1].elo == pytest.approx(ELO * math.log(4 * pairs + 1))


def test_cycles_are_reported_only_when_every_win_is_significant():
    rng = np.random.default_rng(6)
    win, level = sample(rng, chances(0.7, 0.7), 500), Pairs(np.diag([240, 0, 260]))
    ladder = dict.fromkeys(itertools.combinations(range(4), 2), win)
    assert cycles(ladder, 4) == []
    assert cycles(ladder | {(1, 3): win.swapped()}, 4) == [(1, 2, 3)]
    assert cycles(ladder | {(1, 3): level.swapped()}, 4) == []
    assert cycles(ladder | {(0, 3): win.swapped(), (0, 2): level, (1, 3): level}, 4) == [(0, 1, 2, 3)]
