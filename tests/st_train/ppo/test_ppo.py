import copy

import numpy as np
import pytest
import torch

import st_agents
import st_env
from compose import compose, play
from learning import on_cpu, one_target, whole
from st_agents._kernels import choice
from st_agents._kernels.choice import softmax_rows
from st_agents._networks import ENCODINGS
from st_agents._networks._layers.odds import OddsShape
from st_agents._networks._policy import Policy
from st_agents._networks._torch import DesignedNetwork, DeviceBatch
from st_train._arena import EVALUATION, scores_by_seat
from st_train._jobs.processor import one_thread
from st_train._ppo.collect import Decisions, Rollout, collect
from st_train._ppo.config import TrainConfig
from st_train._ppo.defaults import DEFAULTS
from st_train._ppo.estimate import estimate, keep_chances, lambda_returns, lane_returns
from st_train._ppo.learner import Learner
from st_train._ppo.muon import Muon
from st_train._ppo.objectives import clipped_objective, log_softmax, total_loss
from st_train._ppo.process_group import ProcessGroup
from st_train._ppo.schedule import schedule_at

LARGEST = st_env.rules(
    "st2-tactics-v0", wall=["4 any/4 any"] * 12, hand_size=12, claims="manual", blocked_defender="discard"
)


@pytest.fixture(autouse=True)
def _one_thread():
    with one_thread():
        yield


def learner(**settings):
    config = TrainConfig(**DEFAULTS["odds"] | {"games": 8, "minibatch": 128} | settings)
    opponent = config.opponent and st_agents.load(config.opponent, config.rules)
    return Learner(
        config,
        DesignedNetwork("odds", OddsShape(lane=16, trunk=16, move=16)),
        ProcessGroup(),
        opponent,
    )


def same_weights(a, b):
    return all(torch.equal(x, y) for x, y in zip(a.parameters(), b.parameters(), strict=True))


def test_a_lanes_return_is_its_next_claim_blended_with_the_later_forecasts():
    """The Attacker damages tile 1 between his two decisions, and then breaches tile 4."""
    game = play(compose("st2", hands="R3", lanes={1: "damaged", 4: "R0 G0 B0 / R9 G9 B9 Y9 damaged"}), "R3@4")
    assert game.outcome == (0, "breach")

    def step(player, damaged):
        one = np.zeros(1, int)
        return Decisions(one, one + player, None, np.full((1, 7), 0.5), one + damaged, *[None] * 4)

    rollout = Rollout(game.rules, [step(0, 0b1000), step(1, 0b1001), step(0, 0b1001)], None, game._states)
    first, defending, last = lane_returns(rollout, 0.6)
    assert last.tolist() == (-defending).tolist() == [-1, -1, -1, 1, -1, -1, -1]
    assert first == pytest.approx([1, -0.4, -0.4, 0.8, -0.4, -0.4, -0.4])


def test_returns_follow_each_seats_own_decisions():
    """Game 0: player 0 moves twice running, then player 1, then player 0 wins. Game 1 ends early."""

    def step(games, players, values):
        return Decisions(np.array(games), np.array(players), np.array(values), *[None] * 6)

    steps = [
        step([0, 1], [0, 0], [0.1, 0.3]),
        step([0, 1], [0, 1], [0.2, 0.5]),
        step([0], [1], [-0.4]),
        step([0], [0], [0.6]),
    ]
    rollout = Rollout(None, steps, np.array([[1.0, -1.0], [-1.0, 1.0]]), None)
    # Backwards for player 0 of game 0: 1; (1 + 0.6) / 2 = 0.8; (0.8 + 0.2) / 2 = 0.5.
    assert lambda_returns(rollout, 0.5) == pytest.approx([0.5, -1, 0.8, 1, -1, 1])
    assert lambda_returns(rollout, 1) == pytest.approx([1, -1, 1, 1, -1, 1])


@pytest.mark.parametrize("prune", [0, 0.02, 1])
@pytest.mark.parametrize("preset", ["st1", "st2-tactics-v0"])
def test_the_ratio_is_one_before_the_first_gradient_step(preset, prune):
    each, rng = learner(rules=preset), np.random.default_rng(0)
    each.iterate()
    rollout = collect(each.config.rules, each.network, rng, np.zeros(8, int), prune=prune)
    batch, targets = whole(estimate(rollout, each.network, each.config, rng))
    _, figures = total_loss(each.network, batch, targets, clipped_objective, each.config, 0.01)
    assert figures["policy/kl"] == pytest.approx(0, abs=1e-5)
    assert figures["policy/clip_fraction"] == 0


@pytest.mark.parametrize(("moves", "times"), [(2, 1), (36, 1), (324, np.log(324) / np.log(54))])
def test_a_position_with_few_moves_gets_a_larger_entropy_bonus(moves, times):
    each = learner(entropy_moves=moves)
    batch = on_cpu(ENCODINGS[1](st_env.Batch("st1", 1, seed=0).views()))  # An opening has 54 moves.
    (plain, figures), (with_bonus, _) = (
        total_loss(each.network, batch, one_target(9), clipped_objective, each.config, b) for b in (0, 1)
    )
    assert (plain - with_bonus).item() == pytest.approx(times * figures["policy/entropy"].item(), rel=1e-4)


def test_pruning_changes_no_game_and_keeps_the_move_played_and_the_likely_ones():
    rules, network = st_env.rules("st2-tactics-v0"), learner().network
    plain, pruned = (
        collect(rules, network, np.random.default_rng(0), np.zeros(8, int), prune=prune)
        for prune in (0, 0.05)
    )
    unlikely_played = 0
    for before, after in zip(plain.steps, pruned.steps, strict=True):
        batch = before.inputs.batch
        played = batch.starts.numpy() + before.chosen
        kept = softmax_rows(before.inputs.moves, network.start_inference(batch).wait()[0]) >= 0.05
        unlikely_played += (~kept[played]).sum()
        kept[played] = True
        left = after.inputs.batch.with_moves(
            *map(torch.from_numpy, (after.inputs.unpruned, after.inputs.moves))
        )
        assert left.actions.equal(batch.actions[kept])
        assert left.by_move[0].equal(batch.by_move[0][: len(kept)][kept])
        assert left.actions[left.starts + torch.from_numpy(after.chosen)].equal(batch.actions[played])
    assert unlikely_played


def test_the_rate_cools_over_the_last_two_fifths_and_never_reaches_zero():
    plain, cooled = TrainConfig(), TrainConfig(cool_until=1000)
    shares = [
        schedule_at(cooled, 9, steps)[0] / schedule_at(plain, 9, steps)[0]
        for steps in (0, 600, 800, 1000, 5000)
    ]
    assert shares == pytest.approx([1, 1, 0.5, 0.02, 0.02])


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_our_muon_takes_the_steps_of_torchs(shape):
    generator = torch.Generator().manual_seed(0)
    start = torch.randn(shape, generator=generator)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimisers = [Muon([ours])]
    optimisers.append(torch.optim.Muon([theirs], **optimisers[0].defaults))
    for _ in range(3):
        ours.grad = torch.randn(shape, generator=generator)
        theirs.grad = ours.grad.clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.5
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()  # torch's rounds to bfloat16.


def test_the_momentum_of_an_idle_unit_never_becomes_subnormal():
    weight = torch.nn.Parameter(torch.ones(2, 4))
    optimiser, weight.grad = Muon([weight]), torch.ones(2, 4)
    for _ in range(1000):
        optimiser.step()
        weight.grad[0] = 0
    assert optimiser.state[weight]["momentum_buffer"][:, 0].tolist() == [0, pytest.approx(1)]


def test_only_the_learners_own_moves_are_collected():
    rules, seats = st_env.rules("st2"), np.array([0, 1, 1, 0])
    rollout = collect(
        rules, learner().network, np.random.default_rng(0), seats, st_agents.load("random", rules)
    )
    for step in rollout.steps:
        np.testing.assert_array_equal(step.players, seats[step.games])
    np.testing.assert_array_equal(rollout.rewards[np.arange(4), seats], 1)


def test_pool_members_are_frozen_copies_and_few():
    each = learner(pool_share=0.5, pool_size=2, games=2)
    each.iterate()
    member = each.pool[0]
    before = copy.deepcopy(member)
    against_pool = ["self_play/first_player_score" not in each.iterate() for _ in range(12)]
    assert sum(against_pool) == 6
    assert same_weights(member, before)
    assert not same_weights(member, each.average)
    assert len(each.pool) == 2


def test_extreme_logits_stay_finite_and_impossible_moves_are_never_drawn():
    counts = np.array([1, 3, 2])
    logits = torch.tensor([5e4, -1e30, 1e30, -1e30, -1e4, -1e4], requires_grad=True)
    log_probabilities = log_softmax(logits, torch.tensor([0, 1, 1, 1, 2, 2]), 3)
    (log_probabilities.exp() * log_probabilities).sum().backward()
    assert logits.grad.isfinite().all()
    probabilities, rows = softmax_rows(counts, logits.detach().numpy()), np.empty(3, np.int64)
    assert probabilities == pytest.approx(log_probabilities.exp().tolist())
    for uniform, expected in ((0, [0, 2, 4]), (1 - 1e-16, [0, 2, 5])):
        choice.sample_rows(counts, probabilities, np.full(3, float(uniform)), rows)
        assert rows.tolist() == expected


def test_a_minibatch_of_one_forced_move_gives_finite_gradients():
    each, rules = learner(), st_env.rules("st1", lanes=1, stones_to_win=1, adjacent_to_win=1, hand_size=1)
    batch = on_cpu(ENCODINGS[1](st_env.Batch(rules, 1, seed=0).views()))
    loss, _ = total_loss(each.network, batch, one_target(1), clipped_objective, each.config, 0.01)
    loss.backward()
    assert batch.counts.tolist() == [1]
    assert all(weight.grad.isfinite().all() for weight in each.network.parameters())


@pytest.mark.parametrize(
    "settings",
    [
        {"rules": LARGEST, "games": 2},
        {"rules": "st1-2004", "games": 1, "minibatch": 1, "keep": 0.05},
        {"rules": "st2", "games": 1, "keep": 1e-9},
        {"rules": "st2", "opponent": "greedy", "seat": 1, "muon": False},
    ],
    ids=["largest", "minibatch of one", "no samples", "one seat"],
)
def test_odd_sizes_train_without_nan(settings):
    each = learner(**settings | {"rules": st_env.rules(settings["rules"]).to_dict()})
    for _ in range(2):
        assert np.isfinite(list(each.iterate().values())).all()
    assert each.steps > 0
    assert all(weight.isfinite().all() for weight in each.network.parameters())


def midgame(size):
    batch = st_env.Batch("st2-tactics-v0", size, seed=0, history=True)
    for _ in range(30):
        batch.step(batch.random_actions())
    return batch


@pytest.mark.parametrize("number", ENCODINGS)
def test_views_that_are_joined_and_taken_equal_those_encoded_directly(number):
    encode, games, chosen = ENCODINGS[number], midgame(12), np.array([7, 2, 11, 0])
    first = games.views()[:5]
    games.step(games.random_actions())  # So that the histories differ in length.
    joined = DeviceBatch.join([on_cpu(encode(first)), on_cpu(encode(games.views()))])
    direct = encode(games.views()[chosen])
    taken = joined.take(torch.from_numpy(5 + chosen), len(direct.actions), direct.grid_rows)
    assert direct.grid_rows == direct.grid_rows_by_view().sum()
    for found, wanted, rows in (
        (taken.by_view, direct.by_view, 4),
        (taken.by_move, direct.by_move, len(direct.actions)),
    ):
        np.testing.assert_equal([x[:rows].numpy() for x in found], [x[:rows] for x in wanted])
    np.testing.assert_equal((taken.owners.numpy(), taken.actions.numpy()), (direct.owners, direct.actions))


@pytest.mark.parametrize("number", ENCODINGS)
def test_threads_encode_as_one_does(number):
    views = midgame(131).views()
    np.testing.assert_equal(ENCODINGS[number](views, threads=4), ENCODINGS[number](views))


def test_every_sample_can_be_kept_and_large_advantages_more_often():
    chances = keep_chances(np.array([0, 0.5, -1, 2]), 0.4)
    assert (np.diff(chances) > 0).all()
    assert chances[0] > 0
    assert chances.mean() == pytest.approx(0.4)


@pytest.mark.parametrize("preset", ["st1", "st2"])
def test_self_play_learns_to_beat_random_in_both_seats(preset):
    """The odds model's score is turned against the network at first, so that only learning can pass."""
    each = learner(rules=preset, games=32, learning_rate=0.02)
    for network in (each.network, each.average):
        network.trust.data.fill_(-0.1)

    def scores():
        rules = each.config.rules
        return scores_by_seat(
            rules,
            Policy("", rules, each.average),
            st_agents.load("random", rules),
            100,
            0,
            EVALUATION,
        )

    assert scores().mean() < 0.5
    for _ in range(25):
        each.iterate()
    assert scores().mean(1).min() > 0.85
