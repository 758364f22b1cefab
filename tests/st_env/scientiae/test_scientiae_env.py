import copy
import functools
import importlib
import pickle
import random
import re
from pathlib import Path

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test

from st_agents.scientiae import GreedyPlayer, RandomPlayer
from st_env import IllegalMove, SchottenError, scientiae_v0

ROOT = Path(__file__).parents[3]
every_game = pytest.mark.parametrize(
    "options", [{"players": n, "simplified": mode} for n in range(2, 6) for mode in (False, True)], ids=str
)


def dealt(seed=0, **options):
    env = scientiae_v0.env(**options)
    env.reset(seed=seed)
    return env


def moves(env):
    """Play at random to the end, yielding before each move."""
    rng = random.Random(0)
    while actions := env.game.legal_actions():
        yield env.agent_selection
        env.step(rng.choice(actions))


def known(env, agent):
    return [part.tobytes() for part in env.observe(agent).values()]


def history(env):
    return [known(env, agent) for agent in moves(env)]


def results(env):
    found = {}
    for agent in env.agent_iter():
        observation, *found[agent] = env.last()
        assert not observation["action_mask"].any()
        env.step(None)
    return [tuple(found[agent]) for agent in env.possible_agents]


@every_game
@pytest.mark.filterwarnings("ignore:Observation")
def test_pettingzoos_checks(options):
    api_test(pettingzoo.make("aec", "scientiae_v0", **options), num_cycles=200)
    seed_test(functools.partial(scientiae_v0.env, **options), num_cycles=100)


@every_game
def test_nothing_shown_to_a_player_depends_on_hidden_cards(options):
    env, rng = dealt(**options, render_mode="ansi", viewer="player_1"), random.Random(1)
    for _ in moves(env):
        for viewer, agent in enumerate(env.agents):
            twin, game = copy.copy(env), copy.copy(env.game)
            twin.game = game
            hidden = [
                card for hand in game.hands if hand is not game.hands[viewer] for card in hand
            ] + game.deck
            rng.shuffle(hidden)
            game.hands = [h if i == viewer else [hidden.pop() for _ in h] for i, h in enumerate(game.hands)]
            game.deck = hidden
            assert known(twin, agent) == known(env, agent)
            assert viewer != 1 or twin.render() == env.render()


def test_the_mask_is_exactly_what_step_accepts_and_a_refusal_changes_nothing():
    env = dealt(max_rounds=6)
    for agent in moves(env):
        before = pickle.dumps(env)
        masks = {name: env.observe(name)["action_mask"] for name in env.agents}
        assert [name for name in masks if masks[name].any()] == [agent]
        assert set(np.flatnonzero(masks[agent])) == set(env.game.legal_actions())
        for action in np.flatnonzero(masks[agent] == 0):
            with pytest.raises(IllegalMove, match=f'{agent} cannot .*illegal="forfeit"'):
                env.step(action)
        assert pickle.dumps(env) == before


def test_everyone_gets_the_result_once():
    env = dealt(players=4)
    assert not any(env.last()[1] for _ in moves(env))
    assert results(env) == [(1 if i == env.game.winner else -1, True, False, {}) for i in range(4)]
    with pytest.raises(IllegalMove, match="call reset"):
        env.step(None)


@pytest.mark.parametrize("row", ["Net,tool,life,0", "S,scientist,life,99,own strength add 99"])
def test_a_game_that_nobody_can_win_is_truncated(tmp_path, row):
    (deck := tmp_path / "deck.csv").write_text(
        "name,kind,domain,strength,power,difficulty,points" + f"\n{row}" * 10
    )
    env = dealt(players=2, deck=deck)
    assert all(env.observation_space(agent).contains(env.observe(agent)) for agent in moves(env))
    assert env.game.round == 100 and results(env) == [(0, False, True, {})] * 2


def test_a_forfeit_ends_the_episode_and_the_next_is_normal():
    env = dealt(illegal="forfeit")
    for action in (-1, env.rules.num_actions, None, True, 1.0, "end"):
        with pytest.raises(IllegalMove, match="an action must be"):
            env.step(action)
    offender = env.game.player
    env.step(env.rules.action("end"))
    assert results(env) == [(-1 if i == offender else 1, True, False, {"forfeit": 1}) for i in range(3)]
    env.reset(seed=0, options={"unknown": 1})
    assert history(env) == history(dealt())


def test_seeds_and_copies():
    env = dealt(players=5)
    first = env.observe(env.agent_selection)
    kept = copy.deepcopy(first)
    env.step(env.game.legal_actions()[0])
    games = []
    for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        played = history(each)
        each.reset()
        games.append((played, history(each)))
    assert games[0] == games[1] == games[2]
    assert games[0][1] != history(dealt(players=5)) != history(dealt(1, players=5))
    np.testing.assert_equal(first, kept)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"players": 6}, "from 2 to 5"),
        ({"simplified": "no"}, "True or False"),
        ({"max_rounds": 0}, "max_rounds"),
        ({"deck": 0}, "path of a CSV file"),
        ({"deck": "absent.csv"}, "cannot read"),
        ({"viewer": "player_3"}, "unknown agent"),
        ({"illegal": "ignore"}, "illegal"),
        ({"render_mode": "rgb_array"}, "render_mode"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(SchottenError, match=cause):
        scientiae_v0.env(**options)


def test_calls_out_of_order():
    for call in (lambda env: env.step(0), lambda env: env.last(), lambda env: env.observe("player_0")):
        with pytest.raises(SchottenError, match="call reset"):
            call(scientiae_v0.env())
    env = dealt()
    with pytest.raises(SchottenError, match="not to move"):
        RandomPlayer(env.rules).act(env.observe(env.agents[env.game.player - 1]))


def test_human_rendering_follows_the_game(capsys):
    env = dealt(render_mode="human")
    count = len(list(moves(env)))
    out = capsys.readouterr().out
    assert out.count("Scientiae | round") == count + 1 and out.endswith(f"player_{env.game.winner} wins.\n\n")


def test_the_figures_tool_and_greedy_beats_random(monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "tools")
    tool = importlib.import_module("scientiae_figures")
    won = tool.play(scientiae_v0.env(), [RandomPlayer, GreedyPlayer, RandomPlayer], 40)
    assert sum(winner == 1 for winner, _ in won) >= 30
    tool.main(["seats", "--games", "10", "--players", "3"])
    *by_seat, _ = map(float, re.findall(r"([\d.]+) \(", capsys.readouterr().out))
    assert len(by_seat) == 3 and sum(by_seat) == 100
    tool.main(["speed", "--seconds", "0.01", "--players", "2"])
    assert re.search(r"2 players: .* connect_four_v3 .* ratio [\d.]+", capsys.readouterr().out)


def test_maskable_ppo_learns_to_beat_random_players(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    example = importlib.import_module("scientiae_sb3")
    example.torch.set_num_threads(1)
    # A network that has learned nothing already wins more than a third, so it is the one to beat.
    before, after = (example.wins(example.train(steps), 192, players=3) / 192 for steps in (0, 12_000))
    assert after > max(0.65, before + 0.08)
