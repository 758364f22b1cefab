"""Estimating: what each decision turned out to be worth, and which decisions to learn from.

An advantage is a lambda-return less the value, which is generalised advantage estimation (Schulman and
others, 2016) without discounting. Values are always for the player who decides.
"""

from typing import Any, NamedTuple

import numpy as np
import torch

from st_agents._networks._torch import DeviceBatch, Download, Network, upload
from st_env._games import breached_tiles

from .collect import Rollout
from .config import TrainConfig
from .paired import paired_advantages


class Targets(NamedTuple):
    """One entry for each of B decisions, as arrays or as tensors."""

    chosen: Any  # The move played, counted among the view's own.
    probabilities: Any  # Its probability then.
    weights: Any  # The inverse of the chance with which the decision was kept.
    returns: Any
    lanes: Any  # [B, L]: from 1 where the mover is to claim the lane to -1 where the other is.
    advantages: Any  # With mean 0 and variance 1 over the update.
    alternatives: Any  # [B, A]: moves like `chosen`, or -1. A is 0 without paired rollouts.
    paired_advantages: Any  # [B, A]: by how much each beat `chosen`, on the scale of the advantages.
    is_anchored: Any  # Whether it is too early for forks, so that the policy stays as it began.
    states: Any  # [B, entries], for a critic. Else no entries.


class Samples(NamedTuple):
    """The decisions to learn from, in random order."""

    batch: DeviceBatch  # Of all decisions.
    rows: np.ndarray  # [B], in the batch.
    moves: np.ndarray  # [B]
    grid_rows: np.ndarray  # [B]
    targets: Targets
    explained_variance: float  # The share of the returns' variance that the values explain.


def lambda_returns(rollout: Rollout, decay: float) -> np.ndarray:
    """The return of every decision, in the order played, for the player who made it.

    It follows that player's own later decisions, however many moves the other makes in between,
    and his last decision gets the game's result.
    """
    ahead = rollout.rewards.copy()
    returns = []
    for decisions in reversed(rollout.steps):
        returns.append(ahead[decisions.games, decisions.players])
        ahead[decisions.games, decisions.players] = decay * returns[-1] + (1 - decay) * decisions.values
    return np.concatenate(returns[::-1])


def lane_returns(rollout: Rollout, decay: float) -> np.ndarray:
    """[decisions, L]: the same for who makes the next claim on each lane, with 0 for nobody.

    In ST2 a tile that the Attacker does not claim again counts for the Defender.
    """
    rules, finals = rollout.rules, rollout.finals

    def members(sets: np.ndarray) -> np.ndarray:
        return (sets[..., None] >> np.arange(rules.lanes) & 1).astype(np.float32)

    if rules.game == "st1":
        ending = members(finals["owned"][:, 0]) - members(finals["owned"][:, 1])
    else:
        ending = 2 * members(breached_tiles(rules, finals)) - 1
    ahead, damaged, returns = np.stack([ending, -ending], 1), np.stack([finals["damaged"]] * 2, 1), []
    for decisions in reversed(rollout.steps):
        own = decisions.games, decisions.players
        fallen = members(damaged[own] & ~decisions.damaged)
        returns.append(np.where(fallen, 1 - 2 * decisions.players[:, None].astype(np.float32), ahead[own]))
        damaged[own] = decisions.damaged
        forecasts = returns[-1] if decisions.forecasts is None else decisions.forecasts
        ahead[own] = decay * returns[-1] + (1 - decay) * forecasts
    return np.concatenate(returns[::-1])


@torch.no_grad()
def with_critic_values(rollout: Rollout, network: Network) -> Rollout:
    """With the values of the network's critic, which sees the hidden cards, in place of the policy's own.

    This is the asymmetric actor-critic of Pinto and others (2018).
    """
    inputs = [step.inputs for step in rollout.steps]
    states = upload([each.states for each in inputs], network.device)
    values = [
        network.critic_values(each.batch, own).clone() for each, own in zip(inputs, states, strict=True)
    ]
    steps = zip(rollout.steps, Download(values).wait(), strict=True)
    return rollout._replace(steps=[step._replace(values=own) for step, own in steps])


def keep_chances(advantages: np.ndarray, share: float) -> np.ndarray:
    """The chance of training on each sample: about `share` on average, and more for a large advantage."""
    if share == 1:
        return np.ones_like(advantages)
    size = np.abs(advantages) + 0.25 * np.abs(advantages).mean() + 1e-8
    return np.minimum(1, size * (share / size.mean()))


def _joined_inputs(rollout: Rollout, device: torch.device) -> DeviceBatch:
    inputs = [step.inputs for step in rollout.steps]
    parts = [each.batch for each in inputs]
    if pruning := [x for each in inputs if each.unpruned is not None for x in (each.unpruned, each.moves)]:
        sent = upload(pruning, device)
        parts = list(map(DeviceBatch.with_moves, parts, sent[0::2], sent[1::2]))
    return DeviceBatch.join(parts)


def estimate(
    rollout: Rollout, network: Network, config: TrainConfig, rng: np.random.Generator, threads: int = 1
) -> Samples:
    """The rollout must hold a decision."""
    valued = with_critic_values(rollout, network) if network.has_critic else rollout
    values = np.concatenate([step.values for step in valued.steps])
    returns = lambda_returns(valued, config.value_lambda)
    advantages = lambda_returns(valued, config.advantage_lambda) - values
    spread = advantages.std() + 1e-6
    advantages = (advantages - advantages.mean()) / spread
    chances = keep_chances(advantages, config.keep)

    alternatives, paired = np.empty((len(values), 0), np.int64), np.empty((len(values), 0), np.float32)
    is_anchored = np.zeros(len(values), np.bool_)
    if rollout.numbers:
        is_anchored = np.concatenate([step.branches.is_early for step in rollout.steps if step.branches])
        policy = network.policy("the learner", rollout.rules, threads)
        alternatives, paired = paired_advantages(rollout, policy, config.fork_turns, config.advantage_lambda)
        chances[alternatives[:, 0] >= 0] = 1

    steps = rollout.steps
    targets = Targets(
        chosen=np.concatenate([step.chosen for step in steps]),
        probabilities=np.concatenate([step.probabilities for step in steps]),
        weights=1 / chances,
        returns=returns,
        lanes=lane_returns(rollout, config.lane_lambda),
        advantages=advantages,
        alternatives=alternatives,
        paired_advantages=paired / spread,
        is_anchored=is_anchored,
        states=np.concatenate([step.inputs.states for step in steps]),
    )
    rows = rng.permutation(np.flatnonzero(rng.random(len(chances)) < chances))
    return Samples(
        batch=_joined_inputs(rollout, network.device),
        rows=rows,
        moves=np.concatenate([step.inputs.moves for step in steps])[rows],
        grid_rows=np.concatenate([step.inputs.grid_rows for step in steps])[rows],
        targets=Targets(*(each[rows] for each in targets)),
        explained_variance=float(1 - (returns - values).var() / (returns.var() + 1e-8)),
    )
