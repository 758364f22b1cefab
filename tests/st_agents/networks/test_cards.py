"""The `cards` network: its facts, its symmetries, and its layers on torch and on numpy."""

import itertools
import random
import re

import numpy as np
import pytest
import torch

import st_agents
import st_env
import st_train
from compose import compose
from st_agents._kernels import aligned, product
from st_agents._kernels.cards import rows, sides
from st_agents._kernels.hybrid import OF_MOVES
from st_agents._networks._encodings import CARDS, ENCODINGS
from st_agents._networks._layers.arrays import DESIGNS, ArrayNetwork
from st_agents._networks._layers.cards import CardsShape
from st_agents._networks._policy import Policy
from st_agents._networks._torch import DeviceBatch
from st_agents._networks._torch.designed import DesignedNetwork, TorchOps
from st_agents._networks._torch.network import fast_dtype, seeded
from st_env._games.running import views_in

RULES = [
    *st_env.PRESETS,
    {
        "preset": "st1-tactics",
        "claims": "manual",
        "lanes": 12,
        "hand_size": 12,
        "colours": 4,
        "max_value": 16,
    },
    {
        "preset": "st2-tactics-v0",
        "wall": ["4 any/4 same"] * 12,
        "hand_size": 12,
        "colours": 2,
        "max_value": 31,
    },
    {"preset": "st2-tactics-v0", "claims": "manual", "blocked_defender": "discard", "cauldrons": 99},
    {
        "preset": "st2",
        "wall": ["2 run/2 low"],
        "damaged_to_win": 1,
        "colours": 2,
        "max_value": 1,
        "hand_size": 1,
    },
]
NETWORK = DesignedNetwork("cards", CardsShape(lane=16, trunk=16, move=16, head=8, neighbours=8, depth=1))
with seeded(0):
    for _name, _layer in NETWORK.named_children():
        if _name.endswith("_out"):  # A new block would have no say.
            _layer.reset_parameters()


def games(rules, count):
    """Positions of games in which tactic cards are played often."""
    rng = random.Random(0)
    for seed in range(count):
        game = st_env.Game(rules, seed)
        while not game.outcome:
            yield game.copy()
            moves = game.legal_moves()
            game.play(
                rng.choices(moves, [1 if move[0].isupper() or "retr" in move else 8 for move in moves])[0]
            )


def encoded(positions):
    return ENCODINGS[CARDS](views_in(positions, 0, False))


def opinion(view):
    return Policy("", st_env.rules(view["rules"]), NETWORK.player()).analyse(view)


def renamed(data, names):
    if isinstance(data, dict):
        return {key: each if key == "rules" else renamed(each, names) for key, each in data.items()}
    if isinstance(data, list):
        return [renamed(each, names) for each in data]
    return re.sub(r"[A-Z](?=\d)", lambda colour: names[colour[0]], data) if isinstance(data, str) else data


@pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))
def test_renaming_the_colours_changes_no_opinion(rules):
    colours = "RGBYPO"[: st_env.rules(rules).colours]
    names = dict(zip(colours, colours[1:] + colours[0], strict=True))
    for game in itertools.islice(games(rules, 2), 0, None, 3):
        view = game.view(game.player)
        before, after = opinion(view), opinion(renamed(view, names))
        assert {renamed(move, names): x for move, x in before.moves.items()} == pytest.approx(
            after.moves, rel=0.02
        )
        features = [encoded([st_env.Game.from_view(each, 0)]) for each in (view, renamed(view, names))]
        np.testing.assert_equal(*(each.by_view for each in features))
        assert len({tuple(sorted(row.tobytes() for row in each.by_move[0])) for each in features}) == 1


def test_a_mirrored_table_gets_mirrored_opinions():
    for game in itertools.islice(games("st1", 1), 0, None, 5):
        view = game.view(game.player)
        before, after = opinion(view), opinion(view | {"lanes": view["lanes"][::-1]})
        mirrored = {
            re.sub(r"(?<=@)\d", lambda n: str(10 - int(n[0])), move): x for move, x in before.moves.items()
        }
        assert mirrored == pytest.approx(after.moves, rel=0.02)


def kinds_of(cards):
    values, one_colour = sorted(int(card[1:]) for card in cards), len({card[0] for card in cards}) == 1
    run = values == list(range(values[0], values[0] + len(cards)))
    return run, one_colour, len(set(values)) == 1, run and one_colour


@pytest.mark.parametrize(
    "rules", [{"preset": "st1", "colours": 3}, {"preset": "st2", "colours": 2, "max_value": 8}]
)
def test_completions_are_counted_as_by_trying_them_all(rules):
    compared = 0
    for game in itertools.islice(games(rules, 3), 0, None, 4):
        view, me = game.view(game.player), game.player
        placed = [
            *view["hands"][me],
            *view["discard"],
            *(x for lane in view["lanes"] for y in lane["sides"] for x in y),
        ]
        unseen = [card for card in game.rules.cards if card not in placed] if view["deck"] else []
        for i, lane in enumerate(view["lanes"]):
            size, face = (game.rules.wall or ["3 any"] * 9)[i].split("/")[lane["damaged"]].split()
            if face != "any" or lane["owner"] is not None:
                continue
            ways = np.zeros((4, 4))
            for more in itertools.combinations(
                view["hands"][me] + unseen, int(size) - len(lane["sides"][me])
            ):
                ways[:, min(3, len(set(more) & set(unseen)))] += kinds_of([*lane["sides"][me], *more])
            found = encoded([game]).by_view[1][0, i, :16] / rows.UNIT
            np.testing.assert_allclose(found, (2 * ways / (ways + 3 ** np.arange(4))).ravel(), atol=0.02)
            compared += 1
    assert compared > 20


def test_a_move_shows_its_proof_and_that_it_wins():
    lanes = {1: "B7 B8 B9 / owner=0", 2: "Y7 Y8 Y9 / owner=0", 3: "R7 R8 / G1", 5: "P7 P8 / G2"}
    game = compose("st1", hands="R9 P9 / O1", lanes=lanes)
    batch = encoded([game])
    moves = dict(zip(map(game.rules.move, batch.actions), batch.by_move[0] // rows.UNIT, strict=False))
    assert {move for move, row in moves.items() if row[sides.SIDE_WIDTH + sides.PROVED]} == {"R9@3", "P9@5"}
    assert {move for move, row in moves.items() if row[rows._WINS]} == {"R9@3"}


@pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))
@pytest.mark.parametrize("kind", DESIGNS)
def test_numpy_and_torch_agree_and_no_view_disturbs_another(kind, rules):
    network, positions = DesignedNetwork(kind, DESIGNS[kind].shape()), list(games(rules, 3))
    network = NETWORK if kind == "cards" else network
    arrays = ArrayNetwork(kind, network.shape, network.state_dict())
    views, exact = views_in(positions, 0, False), fast_dtype(torch.device("cpu")) == torch.float32
    whole = Policy("", views.rules, arrays)._infer(views)
    for found, expected in zip(Policy("", views.rules, network)._infer(views), whole, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4 if exact else 0.1)
    alone = Policy("", views.rules, arrays)._infer(views[[len(views) - 1]])
    np.testing.assert_allclose(alone[1], whole[1][-len(alone[1]) :], atol=1e-4)


@pytest.mark.parametrize("width", [1, 32, 40, 64, 96, 128, 160, 192])
def test_the_product_that_skips_zeros_equals_numpys(width):
    rng = np.random.default_rng(width)
    for count, inputs in itertools.product((0, 1, 5), (8, 63, 64, 65, 120, 256)):
        x = np.float32(rng.normal(size=(count, inputs)) * (rng.random((count, inputs)) < 0.6))
        matrix, bias = aligned(rng.normal(size=(inputs, width))), np.float32(rng.normal(size=width))
        assert matrix.ctypes.data % 64 == 0
        x[2:3, 0] = np.nan  # It must reach its own row, and no other.
        np.testing.assert_allclose(product(x, matrix, bias), x @ matrix + bias, atol=1e-4)


def test_our_kernels_give_the_gradients_of_torch(monkeypatch):
    monkeypatch.setattr("st_agents._networks._torch.designed.fast_dtype", lambda device: torch.float32)
    batch, gradients = DeviceBatch.of(encoded(list(games("st1-tactics", 1))), NETWORK.device), []
    for compiled in (True, False):
        outputs = DESIGNS["cards"].forward(TorchOps(NETWORK, compiled), NETWORK.shape, batch)
        gradients.append(
            torch.autograd.grad(sum(each.sin().sum() for each in outputs), list(NETWORK.parameters()))
        )
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


def test_our_kernels_work_in_bfloat16_as_they_do_in_float32_up_to_rounding():
    generator, index = torch.Generator().manual_seed(0), torch.arange(40) % 7
    given = [torch.randn(count, 16, generator=generator).bfloat16() for count in (40, 7)]
    ops, results = TorchOps(NETWORK), []
    for dtype in (torch.bfloat16, torch.float32):
        x, added = (each.to(dtype, copy=True).requires_grad_() for each in given)
        summed = ops.add_rows(x.clone(), added, index)
        pooled = ops.pool(summed, (index, 8), (index // 2, 4))
        gradients = torch.autograd.grad(sum(each.sum() for each in pooled), (x, added))
        assert {each.dtype for each in (summed, *pooled, *gradients)} == {dtype}
        results.append([each.float() for each in (summed, *pooled, *gradients)])
    torch.testing.assert_close(*results, rtol=0.02, atol=1e-4)


@pytest.mark.parametrize("preset", ["st1", "st2"])
def test_it_learns_from_nothing_to_beat_random_in_both_seats(preset, tmp_path):
    settings = {"network": "cards", "games": 16, "minibatch": 128, "workers": 1, "monitor_games": 0}
    st_train.train(settings, out=tmp_path, rules=preset, steps=30_000)
    assert min(st_train.evaluate(tmp_path, "random", preset, 200, workers=1).score_by_seat) > 0.85


def test_its_moves_cannot_be_pruned(tmp_path):
    with pytest.raises(st_train.ConfigError, match="prune must be 0"):
        st_train.train(out=tmp_path, network="cards", prune=0.1)


@pytest.mark.parametrize("preset", ["st1", "st2-tactics-v1"])
def test_a_hybrid_starts_as_the_cards_network_that_it_grew_from_and_gets_the_odds_models_columns(preset):
    batch = st_env.Batch(preset, 20, seed=0)
    for _ in range(15):
        batch.step(batch.random_actions())
    cards, views = DesignedNetwork("cards", CardsShape(), 1), batch.views()
    plain, both = ENCODINGS[4](views), ENCODINGS[5](views)
    for grown in (cards.as_kind("hybrid"), cards.as_kind("hybrid").as_kind("lookahead")):
        outputs = grown.player().infer(ENCODINGS[grown.encoding](views))
        for found, expected in zip(outputs[:3], cards.player().infer(plain), strict=False):
            np.testing.assert_allclose(found, expected, atol=0.02)
    odds = (ENCODINGS[1](views).by_move[0].astype(np.int32) << 16).view(np.float32)[:, OF_MOVES]
    np.testing.assert_allclose(both.by_move[0][:, 64:85] / 32, odds.clip(-127 / 32, 127 / 32), atol=1 / 60)


@pytest.mark.parametrize(("kind", "preset"), [("cards", "st1"), ("hybrid", "st2-tactics-v1")])
def test_a_wider_and_deeper_network_keeps_its_opinions(kind, preset):
    batch = st_env.Batch(preset, 20, seed=0)
    for _ in range(15):
        batch.step(batch.random_actions())
    narrow = DesignedNetwork(kind, CardsShape(lane=16, trunk=24, move=20, head=8, neighbours=8), 1)
    wide = narrow.at_least({"lane": 25, "trunk": 48, "move": 27, "head": 11, "depth": 2})
    shape = CardsShape(lane=25, trunk=48, move=27, head=11, neighbours=8, depth=2)
    assert wide.at_least({"lane": 8, "depth": 0}).shape == shape
    encoded = ENCODINGS[narrow.encoding](batch.views())
    before, after = (ArrayNetwork(kind, net.shape, net.state_dict()).infer(encoded) for net in (narrow, wide))
    for found, expected in zip(after[:3], before[:3], strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_run_can_widen_the_network_that_it_starts_from(tmp_path):
    st_train.train(out=tmp_path, init="zero", head_width=400, steps=1, games=2, workers=1, monitor_games=0)
    shape, start = (st_agents.load(each, "st1")._network.shape for each in (tmp_path, "zero"))
    assert shape == start.model_copy(update={"head": 400})
