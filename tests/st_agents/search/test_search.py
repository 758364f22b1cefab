import random

import numba
import numpy as np
import pytest

import st_agents
import st_env
import st_train
from compose import compose
from st_agents._kernels import endings
from st_agents._kernels.odds import vectors
from st_agents._kernels.odds.work import OUTCOMES, OUTLOOK_WIDTH
from st_agents._search.halving import SuccessiveHalving
from st_env._games import records_of
from st_env._games.states import views_of
from st_env._rules.ruleset import codebook
from st_train._arena import EVALUATION, scores_by_seat

SMALL = {"colours": 3, "max_value": 6, "hand_size": 3, "lanes": 3, "stones_to_win": 2, "adjacent_to_win": 2}


def minimax(game, me):
    if game.outcome:
        return {me: 1, None: 0, 1 - me: -1}[game.outcome.winner]
    sign, best = 1 if game.player == me else -1, -1
    for move in game.legal_moves():
        if (best := max(best, sign * after(game, move, me))) == 1:
            break
    return sign * best


def after(game, move, me):
    child = game.copy()
    child.play(move)
    return minimax(child, me)


def small_endings(rules, count):
    rng = random.Random(0)
    while count:
        game = st_env.Game(rules, seed=rng.randrange(10**6))
        while not game.outcome and game.position()["deck"]:
            game.play(rng.choice(game.legal_moves()))
        if not game.outcome:
            count -= 1
            yield game


def solve(game, move, limit=10**6):
    result = np.empty(1, np.int64)
    view = views_of(game.rules, game._states)
    endings.solve_moves(codebook(game.rules).record, view, np.array([game.rules.action(move)]), limit, result)
    return result[0]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"claim_timing": "turn_start"},
        {"claims": "manual"},
        {"lanes": 4, "stones_to_win": 3, "adjacent_to_win": 3},
    ],
)
def test_the_solver_agrees_with_plain_minimax(options):
    results = set()
    for game in small_endings(st_env.rules("st1", **SMALL | options), 4 if "lanes" in options else 15):
        for move in game.legal_moves():
            results.add(expected := after(game, move, game.player))
            assert solve(game, move) == expected
    assert len(results) > 1


def test_the_solver_says_when_it_ran_out():
    game = next(small_endings(st_env.rules("st1"), 1))
    assert solve(game, game.legal_moves()[0], limit=0) == endings.UNSOLVED


def test_search_plays_endings_perfectly():
    rules = st_env.rules("st1", **SMALL)
    agent = st_agents.load("ppo+search", rules)
    for game in small_endings(rules, 15):
        moves, win = agent.analyse(game.view(game.player))
        best = minimax(game, game.player)
        assert after(game, next(iter(moves)), game.player) == best
        assert win == (best + 1) / 2


@pytest.mark.parametrize("spelling", ["ismcts:2000", "ppo+search:3000"])
def test_values_follow_the_player_through_a_turn_of_several_moves(spelling):
    """The Defender must pour oil and then still play; otherwise the Attacker breaches tile 3."""
    lanes = {3: "R9 R10 R11 / Y11 G10 B8 damaged first=0"}
    game = compose("st2", hands="B1 G5 / P4 G7", lanes=lanes, player=1, deck="")
    moves, win = st_agents.load(spelling, "st2").analyse(game.view(1))
    assert next(iter(moves)) == "oil 3"
    assert win > 0.9


def test_search_sees_that_its_only_candidate_loses():
    """After the oil, either of the Attacker's cards takes tile 3 on the sum."""
    lanes = {3: "R9 R10 R11 / Y1 G2 B4 damaged first=0"}
    game = compose("st2", hands="B1 G5 / P4 G7", lanes=lanes, player=1, deck="")
    assert st_agents.load("ppo+search:3000", "st2").analyse(game.view(1))[1] == 0


@pytest.mark.parametrize("spelling", ["ismcts:100", "ppo+search:300"])
def test_a_forced_move_is_searched_for_its_win_estimate(spelling):
    """The Defender has neither a card nor oil, so the Attacker will breach tile 3."""
    lanes = {3: "R9 R10 R11 / Y1 G2 B4 damaged first=0"}
    game = compose("st2", hands="B1 G5 / ", lanes=lanes, player=1, deck="", cauldrons=0)
    assert st_agents.load(spelling, "st2").analyse(game.view(1)) == ({"pass": 1.0}, 0.0)


def test_ismcts_beats_its_own_playout_policy():
    rules = st_env.rules("st2")
    agents = (st_agents.load(name, rules) for name in ("ismcts:200", "greedy"))
    assert scores_by_seat(rules, *agents, 25, 0, EVALUATION).mean() > 0.6


def counting(agent, monkeypatch):
    """The sizes of the calls of its evaluator."""
    evaluate, calls = agent._evaluator.evaluate, []
    monkeypatch.setattr(
        agent._evaluator, "evaluate", lambda views: calls.append(len(views)) or evaluate(views)
    )
    return calls


@pytest.mark.parametrize("budget", [400, 2000])
def test_search_keeps_to_its_budget_and_spends_a_small_one_late(budget, monkeypatch):
    agent, game = st_agents.load(f"zero+search:{budget}", "st1"), st_env.Game("st1", seed=0)
    calls, spent = counting(agent, monkeypatch), []
    for _ in range(36):
        game.play(agent.choose(game.view(game.player), game.legal_moves()))
        spent.append(sum(calls) - sum(spent))
    assert 0.8 * budget <= max(spent) <= budget + 1
    assert max(spent[:4]) <= (1 if budget == 400 else budget / 3)


def test_only_a_small_search_of_the_base_games_borrows_a_quicker_network():
    def borrows(spelling, rules):
        agent = st_agents.load(spelling, rules)
        return agent._player is not agent._evaluator

    assert borrows("ppo+search:1000", "st2")
    assert not (borrows("ppo+search", "st2") or borrows("ppo+search:1000", "st1-2004"))
    assert not borrows("ppo-v1+search:1000", "st2")


def halved(gaps, worths, rollouts, noise):
    """The best move, its value, and how often each move was played, if a deal adds luck to every move."""
    rng, played = np.random.default_rng(0), np.zeros(len(gaps), int)
    halving = SuccessiveHalving(np.float64(gaps), rollouts, 0, st_agents.load("zero+search", "st2")._settings)
    while not halving.is_done:
        rows, deals = halving.ask()
        played[rows] += deals
        luck = rng.normal(0, noise, deals) + rng.normal(0, noise, (len(rows), deals))
        halving.tell(np.array(worths)[rows, None] + luck)
    return halving.best, halving.value, played


def test_halving_finds_a_good_move_that_the_network_never_plays():
    best, value, played = halved(4 * np.arange(20), [0.1] * 15 + [0.5] + [0.1] * 4, 800, 0.3)
    assert best == 15 and value == pytest.approx(0.5, abs=0.15)
    assert played.sum() <= 800 and played[15] == played.max()


def test_halving_trusts_the_network_over_a_few_deals_and_many_deals_over_the_network():
    assert halved([0, 10], [0, 0.02], 24, 0)[0] == 0
    assert halved([0, 10], [0, 0.02], 1600, 0)[0] == 1


def test_halving_ends_when_nothing_is_left_to_gain():
    assert halved([0, 5, 10], [1, 1, 1], 1200, 0)[2].sum() <= 400
    assert halved([0, 0, 1], [0, 0, 0], 1200, 1)[2].sum() > 400
    assert halved([0], [0], 1200, 0)[1:] == (None, pytest.approx([0]))


@pytest.mark.parametrize("game", ["st1", "st2"])
def test_search_takes_the_forced_wins_that_its_network_misses(game):
    network, search = (st_agents.load(each, game) for each in ("ppo", "ppo+search"))

    def solves(agent, puzzle):
        return agent.choose(puzzle.view, st_env.Game.from_view(puzzle.view).legal_moves()) in puzzle.winning

    missed = [each for each in st_train.load_puzzles(game)[::2] if not solves(network, each)]
    assert {each.turns for each in missed} >= {2, 3}
    assert all(solves(search, each) for each in missed)


@pytest.mark.parametrize("preset", ["st1", "st2-tactics-v1"])
def test_games_are_searched_together_as_each_would_be_alone(preset, monkeypatch):
    batch, agent = st_env.Batch(preset, 24, seed=0), st_agents.load("zero+search:600", preset)
    for _ in range(30):
        batch.step(batch.random_actions())
    views, calls = batch.views(), counting(agent, monkeypatch)
    alone = [agent._score(views[[i]]) for i in range(24)]
    calls_alone = len(calls)
    together = agent._score(views)
    assert len(calls) - calls_alone < calls_alone / 4
    np.testing.assert_allclose(together.scores, np.concatenate([each.scores for each in alone]), atol=0.01)
    np.testing.assert_allclose(together.wins, [each.wins[0] for each in alone], atol=1e-4)
    assert agent.act(views).tolist() == together.best(records_of(views)).tolist()
    monkeypatch.setattr("st_agents._search.search._MOST_ROLLOUTS", 100)
    np.testing.assert_allclose(agent._score(views).scores, together.scores, atol=0.01)


def test_the_vector_instructions_equal_their_plain_forms():
    settle, outrank = vectors.settle, vectors.outrank

    def both(mine, theirs):
        return settle(mine), settle(theirs), outrank(mine, theirs, 0.5, 0.25)

    rows = np.random.default_rng(0).random((2, OUTLOOK_WIDTH), np.float32)
    rows[:, OUTCOMES - 1] = rows[:, 2 * OUTCOMES - 1] = 0
    plain = rows.copy()
    expected = *map(vectors.plain_settle, plain), vectors.plain_outrank(*plain, 0.5, 0.25)
    assert numba.njit(both)(*rows) == pytest.approx(expected, rel=1e-4)
    np.testing.assert_allclose(rows, plain, rtol=1e-5)
