import functools
import itertools
from collections import defaultdict

import numpy as np
import pytest
import torch

import st_agents
import st_env
import st_train
from learning import on_cpu, one_target, whole
from st_agents._kernels import softmax_rows
from st_agents._networks import Encoded, Policy
from st_agents._networks._layers import CardsShape, NetworkOutput
from st_agents._networks._torch import DesignedNetwork, read_checkpoint
from st_env._games import batch_of, join
from st_train._jobs.processor import one_thread
from st_train._ppo.collect import collect
from st_train._ppo.config import TrainConfig
from st_train._ppo.estimate import estimate
from st_train._ppo.hardware import ONE_CORE
from st_train._ppo.learner import Learner
from st_train._ppo.objectives import anchored_objective, paired_objective, ranking_objective, total_loss
from st_train._ppo.paired import paired_advantages
from st_train._ppo.process_group import ProcessGroup
from st_train._ppo.sampling import CommonRandomNumbers, Forking, draw_alternatives

SMALL = CardsShape(lane=16, trunk=16, move=16, head=8)


@pytest.fixture(autouse=True)
def _in_float32(monkeypatch):
    """Rounding to bfloat16 depends on the size of a batch, which would part a fork from its game."""
    for module in ("designed", "network"):
        monkeypatch.setattr(f"st_agents._networks._torch.{module}.fast_dtype", lambda _: torch.float32)
    with one_thread():
        yield


def forked_games(preset, games=4, arenas=1, chance=0.7, temperature=2.5, moves=3, deck=None):
    rules, network = st_env.rules(preset), DesignedNetwork("hybrid", SMALL)
    rollout = collect(
        rules,
        network,
        np.random.default_rng(0),
        np.zeros(games, int),
        forking=Forking(chance, temperature, moves, deck),
        hardware=ONE_CORE._replace(arenas=arenas),
    )
    return rules, rollout, Policy("", rules, network.player())


def test_common_random_numbers_draw_each_move_with_its_probability_at_every_decision():
    games, logits = 20_000, np.float32([0, 1, -2, 0.5])
    numbers, counts = CommonRandomNumbers(np.random.default_rng(0), games), np.full(games, 4)
    drawn = []
    for player in (0, 0, 1):
        clocks = numbers.advance(np.arange(games), np.full(games, player))
        noise = numbers.gumbel(clocks, np.arange(games).repeat(4), np.tile([3, 4, 5, 90], games))
        drawn.append((logits + noise.reshape(games, 4)).argmax(1))
    chances = softmax_rows(counts[:1], logits)
    for first, second in (drawn[:2], drawn[1:]):
        together = np.bincount(4 * first + second, minlength=16) / games
        assert together == pytest.approx(np.outer(chances, chances).ravel(), abs=0.01)
    assert (clocks["turn"][0], clocks["decision"][0]) == (1, 0)


def test_alternatives_are_other_moves_and_the_first_is_drawn_with_its_probability():
    games, logits = 20_000, np.float32([9, 0, -3, 2, -9, 5, 1])
    counts, chosen = np.tile([5, 2], games), np.tile([0, 1], games)
    alternatives = draw_alternatives(
        np.random.default_rng(0), counts, np.tile(logits, games), chosen, Forking(1, 1, 3, None)
    )
    many, two = alternatives[0::2], alternatives[1::2]
    assert (np.diff(np.sort(many), prepend=0) > 0).all() and many.max() == 4
    chances = softmax_rows(np.array([4]), logits[1:5])
    assert np.bincount(many[:, 0], minlength=5)[1:] / games == pytest.approx(chances, abs=0.01)
    assert (two[:, 0] == 0).all() and (two[:, 1:] == -1).all()


def test_the_settings_decide_how_often_it_forks_and_how_far_from_its_own_choice():
    def forks(**settings):
        rules, network = st_env.rules("st2"), st_agents.networks.load("zero", "st2").network
        steps = collect(rules, network, np.random.default_rng(0), np.zeros(8, int), **settings).steps
        gaps = []
        for step in steps:
            logits = network(step.inputs.batch).logits.detach().split(step.inputs.moves.tolist())
            lasts = step.branches.alternatives[:, -1]
            gaps += [own.max() - own[last] for own, last in zip(logits, lasts, strict=True) if last >= 0]
        return len(gaps) / sum(len(step.games) for step in steps), np.mean(gaps)

    (few, near), (many, far) = (
        forks(forking=Forking(0.7, 2.5, 3, None)),
        forks(forking=Forking(2, 30, 3, None)),
    )
    assert 0.15 < few < 0.35 and 0.45 < many < 0.75
    assert far > 2 * near


def line(rules, rollout, evaluate, game, fork_at, turns):
    """The mover's values over his next turns, with the game played again alone from its deal."""
    deals = np.random.default_rng(0).bit_generator.random_raw((2, len(rollout.rewards))).view(np.int64)[0]
    batch, clocks = st_env.Batch.from_deals(rules, deals[[game]]), rollout.numbers.clocks[[game]]
    clocks["turn"] = clocks["owner"] = -1
    numbers, me, found, last = rollout.numbers.from_clocks(clocks), None, [], None
    for step in range(1000):
        views = batch.views()
        (actions, logits, values), owner = evaluate._infer(views), int(views.turn_owner[0])
        found += [values[0]] * (owner == me != last)
        clock = numbers.advance(np.zeros(1, int), views.turn_owner)
        move = actions[[(logits + numbers.gumbel(clock, np.zeros(len(actions), int), actions)).argmax()]]
        if step == fork_at[0]:
            me, move = int(views.player[0]), actions[[fork_at[1]]]
        rewards, done = batch.step(move)
        if done[0] or len(found) == turns:
            return np.array([*found, *[rewards[0, me]] * turns][:turns])
        last = owner


@pytest.mark.parametrize(
    ("preset", "arenas"),
    [("st1", 2), ("st2-tactics-v1", 1), ({"preset": "st2", "tactics": ["swap"]}, 1)],
    ids=str,
)
def test_a_paired_advantage_is_what_two_replays_of_the_deal_give(preset, arenas):
    rules, rollout, evaluate = forked_games(preset, arenas=arenas)
    found = iter(paired_advantages(rollout, evaluate, 3, 0.5)[1].ravel())
    moves_made = defaultdict(itertools.count)  # Each decision is listed with three alternatives.
    decisions = [
        (game, next(moves_made[game]) // 3, own, alternative, next(found))
        for step in rollout.steps
        for game, own, alternatives in zip(step.games, step.chosen, step.branches.alternatives, strict=True)
        for alternative in alternatives
    ]
    assert all(lead == 0 for *_, alternative, lead in decisions if alternative < 0)
    forks = [each for each in decisions if each[3] >= 0]
    for game, at, own, alternative, lead in forks[:-8:12] + forks[-8:]:  # The last ones meet the game's end.
        ours, theirs = (line(rules, rollout, evaluate, game, (at, move), 3) for move in (own, alternative))
        assert lead == pytest.approx((theirs - ours) @ [0.5, 0.25, 0.25], abs=1e-5)
    assert max(abs(each[-1]) for each in forks) > 0.01


def test_a_gradient_step_moves_the_policy_towards_the_moves_that_did_better():
    config = TrainConfig(rules="st2", fork_turns=2, prune=0, keep=0.1, value_weight=0, lane_weight=0)
    network, (_, rollout, _) = DesignedNetwork("hybrid", SMALL), forked_games("st2")
    batch, targets = whole(estimate(rollout, network, config, np.random.default_rng(0)))
    assert (targets.alternatives >= 0).sum() == sum(len(step.branches.games) for step in rollout.steps)
    assert (targets.weights[targets.alternatives[:, 0] >= 0] == 1).all()

    def agreement():
        logits, starts = network(batch).logits.detach(), batch.starts[:, None]
        ahead = logits[starts + targets.alternatives] - logits[starts + targets.chosen[:, None]]
        return (ahead * targets.paired_advantages).sum()

    before = agreement()
    loss, figures = total_loss(network, batch, targets, paired_objective, config, 0)
    assert figures["policy/kl"] == pytest.approx(0, abs=1e-6)
    loss.backward()
    for weight in network.parameters():
        weight.data -= 0.1 * weight.grad
    assert agreement() > before


def test_the_bonus_leaves_each_move_as_likely_as_it_does_without_forks():
    """The loss is flat where each logit is its move's result over the bonus. One alternative is missing."""
    logits, bonus = torch.tensor([1.0, -2.0, 7.0, 0.5], requires_grad=True), 0.04
    batch = on_cpu(Encoded((), (), np.array([4]), np.arange(4)))
    targets = one_target(1, [3, 1, -1], [-0.5 * bonus, -3 * bonus, 0])

    def slope(bonus):
        loss, _ = total_loss(
            lambda _: NetworkOutput(logits, torch.ones(1)),
            batch,
            targets,
            paired_objective,
            TrainConfig(),
            bonus,
        )
        return torch.autograd.grad(loss, logits)[0].numpy()

    assert slope(bonus) == pytest.approx(0, abs=1e-7)
    assert np.sign(slope(0))[:3].tolist() == [-1, 1, 0]


def test_the_ranking_lifts_a_winning_move_however_far_it_trails_and_rests_at_the_odds_of_each_order():
    batch = on_cpu(Encoded((), (), np.array([3]), np.arange(3)))

    def slope(objective, gap, lead):
        logits = torch.tensor([0.0, -gap, 5.0], requires_grad=True)
        output, targets = NetworkOutput(logits, torch.ones(1)), one_target(1, [1, -1], [lead, 0])
        loss, _ = total_loss(lambda _: output, batch, targets, objective, TrainConfig(), 0)
        return -torch.autograd.grad(loss, logits)[0].numpy()

    assert slope(paired_objective, 80, 1)[1] < 1e-9
    near, far = slope(ranking_objective, 0, 1), slope(ranking_objective, 80, 1)
    assert far[1] > near[1] > 0 and far[0] == -far[1] and far[2] == 0
    gap = 8 * float(np.log(3))  # For a move that loses three times what it gains.
    assert slope(ranking_objective, gap, 1) + slope(ranking_objective, gap, -3) == pytest.approx(0, abs=1e-6)


def test_only_the_ending_forks_and_each_decision_tries_as_many_moves_as_asked():
    rules, rollout, _ = forked_games("st2", chance=5, moves=5, deck=10)
    forks = batch_of(rules, join(step.branches.games for step in rollout.steps))
    assert forks.views().deck_size.max() == 10
    assert max((step.branches.alternatives >= 0).sum(1).max() for step in rollout.steps) == 5


def test_before_the_ending_the_policy_is_pulled_to_the_anchor_and_in_the_ending_it_is_free():
    config = TrainConfig(rules="st2", fork_turns=1, prune=0, keep=1, value_weight=0, lane_weight=0)
    network, anchor = DesignedNetwork("hybrid", SMALL), DesignedNetwork("hybrid", SMALL, seed=1)
    rollout = forked_games("st2", deck=10)[1]
    batch, targets = whole(estimate(rollout, network, config, np.random.default_rng(0)))
    assert 0.6 < targets.is_anchored.float().mean() < 0.95
    assert (targets.alternatives[targets.is_anchored] < 0).all()

    def pull(logits):
        logits = logits.detach().requires_grad_()
        output = NetworkOutput(logits, targets.returns)
        anchored, free = (
            total_loss(lambda _: output, batch, targets, objective, config, 0)[0]
            for objective in (functools.partial(anchored_objective, anchor), paired_objective)
        )
        return -torch.autograd.grad(anchored - free, logits)[0]

    own, wanted = network(batch).logits, anchor(batch).logits
    assert pull(own) @ (wanted - own) > 1e-5
    assert pull(own)[~targets.is_anchored[batch.owners]].abs().max() < 1e-8
    assert pull(wanted).abs().max() < 1e-8


def test_a_run_on_the_ending_needs_a_start_and_resumes_with_that_as_its_anchor(tmp_path):
    settings = {"fork_turns": 1, "fork_deck": 4, "games": 2, "workers": 1, "monitor_games": 0}
    with pytest.raises(st_train.ConfigError, match="fork_deck teaches only the ending, so it needs an init"):
        st_train.train(settings, out=tmp_path / "new", steps=100)
    settings |= {"init": "zero", "fork_loss": "ranking"}
    st_train.train(settings, out=tmp_path / "whole", steps=300)
    st_train.train(settings, out=tmp_path / "parts", steps=50)
    st_train.train(out=tmp_path / "parts", steps=300, resume=True)
    whole, parts = (read_checkpoint(tmp_path / name) for name in ("whole", "parts"))
    assert all(weight.equal(parts["weights"][name]) for name, weight in whole["weights"].items())
    start = st_agents.networks.load("zero", "st1").network.weights()
    assert all(weight.equal(start[name]) for name, weight in parts["training"]["anchor"].items())


def test_forks_refuse_pruning(tmp_path):
    with pytest.raises(st_train.ConfigError, match="prune must be 0 with fork_turns"):
        st_train.train(out=tmp_path, network="odds", fork_turns=1)


def test_a_position_without_a_choice_is_never_forked():
    rules = st_env.rules("st1", lanes=1, stones_to_win=1, adjacent_to_win=1, hand_size=1)
    config = TrainConfig(rules=rules, fork_turns=1, prune=0, games=2)
    assert Learner(config, DesignedNetwork("cards", SMALL), ProcessGroup()).iterate()["loss/policy"] == 0


def test_a_run_with_forks_resumes_without_a_trace(tmp_path):
    settings = {"network": "cards", "lane_width": 8, "trunk_width": 8, "move_width": 8, "head_width": 8}
    settings |= {"fork_turns": 1, "games": 2, "workers": 1, "monitor_games": 0, "pool_share": 0.3}
    settings |= {"depth": 1, "fork_temperature": 7}
    st_train.train(settings, out=tmp_path / "whole", steps=500)
    st_train.train(settings, out=tmp_path / "parts", steps=100)
    st_train.train(out=tmp_path / "parts", steps=500, resume=True)
    whole, parts = (read_checkpoint(tmp_path / name) for name in ("whole", "parts"))
    assert whole["shape"] == {"lane": 8, "trunk": 8, "move": 8, "head": 8, "neighbours": 32, "depth": 1}
    assert all(weight.equal(parts["weights"][name]) for name, weight in whole["weights"].items())
