"""What users build their own searches and learners from."""

import copy
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import st_agents
import st_env
import st_train
from compose import compose
from st_agents import Search, networks, rollout
from st_env import Batch

ROOT = Path(__file__).parents[3]
TINY = {"rules": "st2", "steps": 1, "games": 2, "workers": 1, "monitor_games": 0}


def advanced(rules, size=12, steps=20):
    batch = Batch(rules, size, seed=0, history=True)
    for _ in range(steps):
        batch.step(batch.random_actions())
    return batch


class Counter:
    """It plays the lowest action. Its value tells how many cards are left, and whose view it was."""

    def evaluate(self, views):
        logits = np.tile(-np.arange(views.rules.num_actions), (len(views), 1))
        return logits, (views.deck_size + 1) / 100 * np.where(views.player, -1, 1)


@pytest.mark.parametrize("preset", st_env.PRESETS)
@pytest.mark.parametrize("name", ["ppo", "ppo-v1", "zero"])
def test_evaluate_and_the_module_give_the_agents_own_opinion(preset, name):
    agent, module, views = st_agents.load(name, preset), networks.load(name, preset), advanced(preset).views()
    logits, values = agent.evaluate(views)
    assert (logits.dtype, values.dtype, values.shape) == (np.float32, np.float32, (12,))
    assert (np.isfinite(logits) == views.mask).all() and (logits[views.mask == 0] == -np.inf).all()
    assert (logits.argmax(1) == agent.act(views)).all()
    assert (values[0] + 1) / 2 == pytest.approx(agent.analyse(views.view(0)).win, abs=1e-5)
    for found in ([each.detach() for each in module(views)], module.evaluate(views)):
        np.testing.assert_allclose(found[0], logits, atol=1e-3)
        np.testing.assert_allclose(found[1], values, atol=1e-4)
    for each in (agent.evaluate, module, Search(agent, preset, 9).evaluate):
        assert [tuple(part.shape) for part in each(views[:0])] == [(0, logits.shape[1]), (0,)]


def by_hand(game, action, turns):
    """The values as each of the mover's turns begins, then the result, with `Counter` on both sides."""

    def owner():
        turn = game.position()["turn"]
        return game.player ^ (turn["effect"] == "swap" and turn["returns"] <= 3)

    me, values, move = game.player, [], game.rules.move(action)
    while len(values) != turns:
        before = owner()
        game.play(move)
        if game.outcome:
            return [*values, {me: 1, None: 0, 1 - me: -1}[game.outcome.winner]]
        if owner() == me != before:
            values.append((len(game.position()["deck"]) + 1) / 100 * (1 - 2 * me))
        move = game.legal_moves()[0]
    return values


@pytest.mark.parametrize("rules", [*st_env.PRESETS, {"preset": "st2", "claims": "manual"}], ids=str)
@pytest.mark.parametrize(("turns", "decay"), [(None, 1), (1, 1), (3, 1), (3, 0.5)])
def test_a_rollout_is_what_playing_each_game_by_hand_gives(rules, turns, decay):
    for steps in (7, 44):
        worlds = advanced(rules, steps=steps)
        before, actions = worlds.state(), worlds.random_actions()
        results = rollout(Counter(), worlds, actions, turns, decay=decay)
        assert results.dtype == np.float32 and (worlds.state() == before).all()
        for i, result in enumerate(results):
            *earlier, expected = by_hand(worlds.game(i), actions[i], turns)
            for value in reversed(earlier):
                expected = decay * expected + (1 - decay) * value
            assert result == pytest.approx(expected, abs=1e-6)


def test_the_picks_of_a_swap_are_no_turn():
    game = compose("st2-tactics", hands="swap R1 R2 R3 / G1 G2 G3")
    for move in ("swap", "pick R1", "pick R2", "pick R3", "pick G1"):
        batch, action = Batch.from_games([game]), game.rules.action(move)
        assert rollout(Counter(), batch, [action], 1) == pytest.approx(by_hand(game.copy(), action, 1))
        game.play(move)
    assert (batch.views().player.tolist(), batch.views().turn_owner.tolist()) == ([1], [0])


def test_an_agent_without_values_plays_to_the_end():
    agent, worlds = st_agents.load("odds", "st1"), advanced("st1")
    actions, movers = worlds.random_actions(), worlds.player
    results, games = rollout(agent, worlds, actions), [worlds.game(i) for i in range(12)]
    for game, action in zip(games, actions, strict=True):
        game.play(game.rules.move(action))
        while not game.outcome:
            game.play(agent.choose(game.view(game.player), game.legal_moves()))
    assert results.tolist() == [
        1 if game.outcome.winner == me else -1 for game, me in zip(games, movers, strict=True)
    ]
    assert rollout(agent, worlds[:0], []).shape == (0,)


class Answering:
    def __init__(self, answer):
        self.evaluate = lambda views: answer(*Counter().evaluate(views))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"agent": st_agents.load("odds", "st2")}, "has no evaluate"),
        ({"agent": "ppo"}, "needs an agent"),
        ({"agent": st_agents.load("zero", "st1")}, "loaded for st1"),
        (
            {"agent": Answering(lambda logits, values: (logits[:, 1:], values))},
            r"must give logits \(3, 435\)",
        ),
        ({"agent": Answering(lambda logits, values: (logits, values * np.nan))}, "NaN"),
        ({"worlds": Batch("st2", 3).views()}, "must be a Batch"),
        ({"actions": [0]}, "3 integers"),
        ({"actions": [434] * 3}, "cannot play pass"),
        ({"turns": 0}, "turns"),
        ({"decay": 2}, "decay"),
    ],
)
def test_a_bad_rollout_is_refused(changes, cause):
    worlds = Batch("st2", 3, seed=0)
    given = {"agent": Counter(), "worlds": worlds, "actions": worlds.random_actions(), "turns": 1}
    with pytest.raises(st_env.SchottenError, match=cause):
        rollout(**given | changes)


def test_search_around_any_evaluator_is_the_search_that_a_spelling_names():
    class Wrapper:
        def evaluate(self, views):
            return [torch.tensor(each) for each in st_agents.load("zero", "st2").evaluate(views)]

    views, named = advanced("st2", 3).views(), st_agents.load("zero+search:200", "st2", seed=4)
    for evaluator in (Wrapper(), networks.load("zero", "st2")):
        found = Search(evaluator, "st2", 200, seed=4).evaluate(views)
        np.testing.assert_allclose(found[0], named.evaluate(views)[0], atol=0.01)
    assert (found[0].argmax(1) == named.act(views)).all()
    assert st_train.evaluate(Search(Counter(), "st2", 30), "random", "st2", 2, workers=1).games == 2


def test_search_finds_the_win_that_its_evaluator_dislikes():
    """With tactic cards nothing is proved, so it takes the rollouts."""
    game = compose("st2-tactics", hands="R1 B11 / G1", lanes={3: "B9 B10 / Y1 Y2 Y4 damaged"}, deck="")
    heedless = {"max_logit_gap": 1000, "logit_value": 1e-5}
    moves = [
        Search(Counter(), game.rules, 2000, **settings).choose(game.view(0), game.legal_moves())
        for settings in (heedless, heedless | {"max_moves": 2}, heedless | {"max_logit_gap": 30})
    ]
    assert [move == "B11@3" for move in moves] == [True, False, False]


@pytest.mark.parametrize(
    "bad",
    [
        {"evaluator": st_agents.load("odds", "st2")},
        {"evaluator": st_agents.load("zero", "st1")},
        {"budget": 0},
        {"prior_deals": float("nan")},
        {"min_share": 2},
    ],
    ids=lambda bad: str(*bad),
)
def test_a_bad_search_is_refused(bad):
    with pytest.raises(st_env.SchottenError, match=rf"{next(iter(bad))}|evaluate|loaded for"):
        Search(**{"evaluator": Counter(), "rules": "st2"} | bad)


@pytest.mark.parametrize("network", ["zero", "mlp", str(ROOT / "examples" / "my_net.py:Net")], ids=range(3))
def test_a_module_learns_in_a_loop_of_your_own_and_becomes_an_agent(network, tmp_path):
    rules, own = st_env.rules("st2", cauldrons=1), f"{network}@" * (":" in network)
    if network != "zero":
        st_train.train(TINY, out=tmp_path / "run", network=network)
    module = networks.load(network if network == "zero" else f"{own}{tmp_path / 'run'}", rules)
    views, frozen = advanced(rules).views(), copy.deepcopy(module)
    wanted, optimiser = torch.tensor(views.mask.argmax(1)), torch.optim.Adam(module.parameters(), 0.01)
    module.train()
    for _ in range(40):
        logits, values = module(views)
        optimiser.zero_grad()
        (torch.nn.functional.cross_entropy(logits, wanted) + (values - 0.5).square().mean()).backward()
        optimiser.step()
    networks.save(module, tmp_path / "tuned.pt")
    logits, values = st_agents.load(f"{own}{tmp_path / 'tuned.pt'}", rules).evaluate(views)
    np.testing.assert_allclose(logits, module.evaluate(views)[0], atol=1e-3)
    assert (
        (logits.argmax(1) == wanted.numpy()).mean()
        > 0.7
        > (frozen(views)[0].argmax(1) == wanted).float().mean()
    )
    assert module.training and module.state_dict().keys() == frozen.state_dict().keys()
    assert len(st_agents.load(f"{own}{tmp_path / 'tuned.pt'}+search:20", rules).act(views[:1])) == 1


def test_what_cannot_be_loaded_or_saved_is_refused_and_nothing_is_lost(tmp_path):
    st_train.train(TINY, out=tmp_path)
    module, before = networks.load(tmp_path, "st2"), (tmp_path / "checkpoint.pt").read_bytes()
    for use, cause in (
        (lambda: networks.load("odds", "st2"), "spelling of a network"),
        (lambda: networks.load(tmp_path, "st1"), "trained for st2"),
        (lambda: module(Batch("st1", 1).views()), "loaded for st2"),
        (
            lambda: networks.save(torch.nn.Linear(1, 1), tmp_path / "a.pt"),
            "that st_agents.networks.load gave",
        ),
        (lambda: networks.save(module, tmp_path / "checkpoint.pt"), "holds a run"),
    ):
        with pytest.raises(st_env.SchottenError, match=cause):
            use()
    next(module.parameters()).data.fill_(torch.nan)
    with pytest.raises(st_env.SchottenError, match="not finite"):
        networks.save(module, tmp_path / "a.pt")
    assert (tmp_path / "checkpoint.pt").read_bytes() == before and not (tmp_path / "a.pt").exists()


def documented_columns():
    """By heading of docs/features.md, each name's columns."""
    found = {}
    for section in (ROOT / "docs" / "features.md").read_text().split("\n## ")[1:]:
        columns = found[section.partition("\n")[0].split()[-1]] = {}
        for first, last, names in re.findall(r"^\| (\d+)(?: to (\d+))? \| (.*?) \|", section, re.MULTILINE):
            span, names = np.arange(int(first), int(last or first) + 1), names.replace("`", "").split(", ")
            for name, part in zip(names, np.split(span, len(names)), strict=True):
                columns.setdefault(name, []).extend(part.tolist())
    return found


@pytest.mark.parametrize("preset", st_env.PRESETS)
def test_the_features_have_a_row_for_each_legal_move_and_a_name_for_each_column(preset):
    views, columns = advanced(preset, 50, 31).views(), documented_columns()
    found = st_agents.features(views)
    assert sorted(zip(found.view, found.action, strict=True)) == list(zip(*views.mask.nonzero(), strict=True))
    for action, lane in zip(found.action, found.lane, strict=True):
        if "@" in (move := views.rules.move(action)):
            assert move.endswith(f"@{lane + 1}")
    for heading, array in (("table", found.table), ("lane", found.lanes), ("move", found.moves)):
        assert sorted(np.concatenate([*columns[heading].values()])) == list(range(array.shape[-1]))
        assert not array[..., columns[heading].get("unused", [])].any()
    assert [len(each) for each in st_agents.features(views[:0])] == [0] * 6


def test_the_features_are_what_the_docs_say():
    game = compose(
        "st2", hands="R7 R8 G7 / B1", lanes={3: "R5 R6 / Y1 Y2 Y11 damaged"}, cauldrons=1, deck="P1 P2 P3"
    )
    found, columns = st_agents.features(Batch.from_games([game]).views()), documented_columns()
    row = found.action.tolist().index(game.rules.action("R7@3"))
    table, lane, move = found.table[0] / 32, found.lanes[0, 2] / 32, found.moves[row] / 32
    for heading, entries, expected in (
        ("table", table, {"seat": [-1], "cauldrons": [0.5], "last_deck": [0.25], "missing": [0.5, 0.5]}),
        ("lane", lane, {"damaged": [1], "face": [0, 0, 0, 0, 1, 0], "decisive": [1, 0], "priority": [0, 1]}),
        ("side", lane, {"need": [0.25], "needs_one": [1], "has_sure": [1], "sure_kind": [0.5]}),
        ("duel", lane[64:], {"proved": [0], "unbeatable": [1], "sure_lead": [5 / 8]}),
        ("move", move, {"wins": [1], "held_same": [0.5], "held_next": [1], "verb": [0, 0, 0, 0]}),
    ):
        assert {name: entries[columns[heading][name]].tolist() for name in expected} == expected
