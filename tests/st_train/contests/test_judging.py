"""Scores without luck, and adaptive ratings."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import st_agents
import st_env
import st_train
from contests import schotten
from st_agents._load import parse
from st_train._contests import adaptive, ladder
from st_train._engine import judging_for
from st_train._judge import Judge, Trace, luck, luck_in
from st_train._stats import Interval, Rating, mean_with_interval, placed_without_luck, without_luck

MINI = st_env.rules(Path(__file__).parents[3] / "configs" / "mini-st2.toml")
TINY = st_env.rules(
    "st2", colours=2, max_value=2, hand_size=1, wall=["2 high/2 low", "2 low/2 high"], damaged_to_win=1
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Deluded(st_agents.Agent):
    """Its values mean nothing, and it plays whatever a search on them likes best."""

    def __init__(self, rules):
        super().__init__("deluded", rules)
        self.weights = np.random.default_rng(0).normal(size=st_env.Batch(rules, 1).observe().shape[1])

    def evaluate(self, views):
        logits = np.where(views.mask, np.sin(np.arange(views.rules.num_actions)), -np.inf)
        return np.float32(logits), np.float32(np.sin(views.observation @ self.weights))

    def act(self, views):
        return self.evaluate(views)[0].argmax(1)


def played_out(game, agents):
    start = game.copy()
    while not game.outcome:
        views = st_env.Batch.from_games([game]).views()
        game.play(game.rules.move(agents[game.player].act(views)[0]))
    return Trace.of(start, np.array(game._actions))


def test_the_luck_of_the_draws_adds_up_to_nothing_over_all_decks():
    deluded, found = Deluded(TINY), []
    for deck in itertools.permutations(TINY.cards):
        trace = played_out(st_env.Game(TINY, deck=list(deck)), [deluded] * 2)
        found.append(luck._draw_luck(trace, len(trace.actions), deluded, np.random.default_rng(0)))
    assert np.mean(found) == pytest.approx(0, abs=1e-6) and np.std(found) > 0.1


def test_other_hands_are_those_with_which_the_opponent_would_have_played_so():
    agent, rng, counts = Deluded(MINI), np.random.default_rng(0), []
    for seed in range(6):
        trace = played_out(st_env.Game(MINI, seed), [agent] * 2)
        move = int(np.flatnonzero(trace.deck_sizes[:-1] >= 4)[-1])
        other, seen = 1 - trace.movers[move], trace.batch(trace.copies(move, 1), rng).views().view(0)
        asked, unasked = (trace.other_hands(move, each, 300, rng) for each in (agent, None))
        assert all(trace.batch(asked, rng).views().view(i) == seen for i in range(len(asked)))
        last = np.flatnonzero(trace.movers[:move] == other)[-1]
        kept = trace.states["hand"][last, other, 0] & trace.states["hand"][move, other, 0]
        assert (unasked["hand"][:, other, 0] & kept == kept).all()
        counts.append(
            (len(asked), len(set(asked["hand"][:, other, 0])), len(set(unasked["hand"][:, other, 0])))
        )
    tried, hands, free = np.sum(counts, axis=0)
    assert tried < 6 * 300 and hands > free > 6


@pytest.mark.parametrize(("moves", "seat"), [(300, 1), (9000, None)])
def test_the_luck_is_unbiased_for_a_search_on_the_judges_own_values(moves, seat, monkeypatch):
    monkeypatch.setattr(luck, "_ENDING", 2)
    monkeypatch.setattr(luck, "_MOST_ROLLOUTS", 24)
    monkeypatch.setattr("st_agents._search.effort._EARLY_CUT", 0)  # So that it searches every move,
    monkeypatch.setattr(st_agents.Search, "_prove", lambda *_: None)  # and goes by the values alone.
    deluded, found = Deluded(TINY), []
    agents = st_agents.Search(deluded, TINY, 60, turns=1), deluded
    for seed, deck in enumerate(itertools.permutations(TINY.cards)):
        trace = played_out(st_env.Game(TINY, deck=list(deck)), agents)
        found.append(luck_in(trace, Judge(deluded, deluded, seat, moves), seed, seed))
    assert abs(np.mean(found)) < 0.015 and np.std(found) > 0.15


@pytest.mark.parametrize("rules", [MINI, st_env.rules(MINI, tactics=["recruit", "restock", "swap"])], ids=str)
def test_a_judged_score_is_narrower_and_holds_the_truth(rules):
    truth = st_train.evaluate("greedy~0.1", "greedy", rules, 20_000, 1, workers=1)
    result = st_train.evaluate("greedy~0.1", "greedy", rules, 60, judge_seconds=0.1, workers=1)
    judged = result.without_luck
    assert judged.interval.low < truth.score < judged.interval.high and judged.reference == "greedy"
    assert judged.player0_interval.low < truth.player0_score < judged.player0_interval.high
    assert np.ptp(judged.interval) < 0.85 * np.ptp(result.interval)


def test_only_slow_games_are_judged_by_default_and_by_the_quick_player():
    search, odds = parse("ppo+search"), parse("odds")
    assert [getattr(judging_for([search, odds], each), "seconds", 0) for each in (0.4, 0.6, 7, 99)] == [
        0,
        0.5,
        2,
        8,
    ]
    assert judging_for([odds, search], 1).reference == odds
    assert judging_for([search, parse("ismcts")], 1).reference.name == "ppo-v2"
    assert st_train.evaluate("odds", "greedy", games=8).without_luck is None


def test_a_slow_bots_scores_are_shown_side_by_side(capfd, monkeypatch):
    monkeypatch.setattr("st_train._engine.judging._DEFAULT_SECONDS", (0.001,))
    words = ("--rules", Path(__file__).parents[3] / "configs" / "mini-st2.toml", "--games", 8, "--workers", 1)
    assert "as played" in schotten(capfd, "eval", "ismcts:300", "greedy", *words)[1]
    assert (
        "With the luck of the cards taken out"
        in schotten(capfd, "balance", "--agent", "ismcts:300", *words)[1]
    )


def test_taking_out_luck_that_means_nothing_does_little_harm_and_intervals_cover():
    rng, covered, spreads = np.random.default_rng(0), 0, []
    for _ in range(400):
        cards = rng.normal(0, 0.3, 24)
        low, high = mean_with_interval(without_luck(0.4 + cards + 0.4 * (rng.random(24) < 0.1), cards))[1]
        covered += low < 0.44 < high
        spreads.append(without_luck(np.zeros(200), rng.normal(0, 0.3, 200)).std())
    assert covered > 360 and np.mean(spreads) < 0.02


def test_a_rating_without_luck_covers_the_truth():
    rng, covered, known = np.random.default_rng(0), 0, (-300, 0, 600)
    anchors = [Rating(elo, Interval(elo, elo)) for elo in known]
    for _ in range(300):
        scores = [
            rng.normal(1 / (1 + 10 ** ((elo + 100) / 400)), 0.17, count)
            for elo, count in zip(known, (8, 14, 2), strict=True)
        ]
        low, high = placed_without_luck(scores, anchors).interval
        covered += low < -100 < high
    assert 279 <= covered < 300


def test_an_adaptive_rating_moves_to_its_level_and_can_be_extended(capfd):
    words = (
        "rate",
        "greedy~0.7",
        "--rules",
        "st2",
        "--adaptive",
        "--judge-seconds",
        0.01,
        "--out",
        "out",
        "--json",
    )
    first = json.loads(schotten(capfd, *words, "--games", 8, "--workers", 1)[1])
    jobs = set(Path("out/jobs").iterdir())
    result = json.loads(schotten(capfd, *words, "--games", 24, "--workers", 1)[1])
    assert (first["games"], result["games"], result["protocol"]) == (8, 24, "adaptive-1")
    assert (
        jobs < set(Path("out/jobs").iterdir())
        and "greedy~1" in result["scores"].keys() - first["scores"].keys()
    )
    assert result["elo"] == result["without_luck"]["elo"] != result["as_played"]["elo"]
    assert -850 < result["elo"] < -487  # It is weaker than greedy, and far from the first guess.


def test_the_rounds_and_their_shares():
    assert [*adaptive.rounds(24)] == [4, 8, 12] and [*adaptive.rounds(5)] == [4, 1]
    anchors = [*ladder.anchors(st_env.rules("st2")).values()]
    assert adaptive.shares(12, anchors, [0] * 6, Rating(-590, Interval(0, 0))) == [0, 0, 0, 6, 6, 0]


def test_another_seed_plays_other_deals_and_bears_no_protocol(monkeypatch):
    monkeypatch.setattr(ladder, "GAMES", 10)
    fixed, other = (st_train.rate("greedy", seed=seed, workers=1) for seed in (0, 1))
    assert (fixed.protocol, other.protocol) == ("ladder-1", None) and fixed.scores != other.scores


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("eval odds random --judge-seconds -1", "from 0 to 600"),
        ("eval odds random --judge-seconds nan", "from 0 to 600"),
        ("eval odds random --judge-seconds 1 --match", "are not judged"),
        ("rate odds --adaptive --games 4", "the games in all"),
        ("rate odds --adaptive --judge-seconds 0", "cannot be 0"),
        ("eval odds random --concurrency 4", "none is playing"),
        ("eval odds random --concurrency 0", "the concurrency"),
        ("eval odds random --device tpu", "cpu, cuda or auto"),
    ],
)
def test_bad_input_is_refused(words, cause, capfd):
    code, out, err = schotten(capfd, *words.split(), "--out", "out")
    assert (code, out) == (2, "") and cause in err and not Path("out").exists()
