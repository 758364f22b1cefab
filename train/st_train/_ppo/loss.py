"""The PPO loss over legal moves. Illegal moves have no rows, so no mask can be forgotten."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from st_agents.networks import Encoded
from st_agents.networks._torch import Network

from .config import TrainConfig


class Targets(NamedTuple):
    """One entry for each view of a minibatch. With forks the first three are [B, 2]: a move and its rival."""

    chosen: np.ndarray
    probabilities: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray
    lanes: np.ndarray  # [B, L]: from 1 where the mover is to claim the lane to -1 where the other is.
    weights: np.ndarray  # The inverse of the chance with which the sample was kept.


def log_softmax(logits: Tensor, owners: Tensor, views: int) -> Tensor:
    """Log-probabilities [N] of moves, each among the moves with the same owner."""
    most = logits.new_zeros(views).scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
    shifted = logits - most.index_select(0, owners)
    return shifted - logits.new_zeros(views).index_add(0, owners, shifted.exp()).log().index_select(0, owners)


def ppo_loss(
    network: Network, batch: Encoded, targets: Targets, config: TrainConfig, entropy_bonus: float
) -> tuple[Tensor, dict[str, float]]:
    """The loss, and the figures that are logged."""
    logits, values, taken, after = network(batch)

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(logits.device)

    views = len(batch.counts)
    owners = tensor(batch.owners)
    weights = tensor(targets.weights / targets.weights.sum())
    chosen, probabilities, advantages = (each.reshape(views, -1) for each in targets[:3])
    log_probabilities = log_softmax(logits, owners, views)
    tried = batch.starts[:, None] + chosen
    played, log_ratio = tried[:, 0].copy(), log_probabilities[tensor(tried)] - tensor(probabilities).log()
    ratio = log_ratio.clamp(max=10).exp()
    clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
    policy = -weights @ torch.minimum(ratio * tensor(advantages), clipped * tensor(advantages)).mean(1)
    value = weights @ (values - tensor(targets.returns)).square()
    lanes = (
        value.new_zeros(()) if taken is None else weights @ (taken - tensor(targets.lanes)).square().mean(1)
    )
    if after is not None:  # A move counts for a sixth as much as all the lanes.
        homes = batch.by_move[1][played]
        errors = after.index_select(0, tensor(played)) - tensor(targets.lanes[np.arange(views), homes])
        lanes = lanes + weights @ (errors.square() * tensor(homes >= 0)) / 6
    surprises = -log_probabilities.exp() * log_probabilities
    boosts = np.maximum(1, np.log(config.entropy_moves) / np.log(batch.counts.clip(2)), dtype=np.float32)
    explored = (weights * tensor(boosts)).index_select(0, owners) @ surprises
    with torch.no_grad():
        figures = {
            "loss/policy": policy,
            "loss/value": value,
            "loss/lanes": lanes,
            "policy/entropy": weights.index_select(0, owners) @ surprises,
            "policy/kl": weights @ (ratio - 1 - log_ratio).mean(1),
            "policy/clip_fraction": weights @ (ratio != clipped).float().mean(1),
        }
    loss = policy + config.value_weight * value + config.lane_weight * lanes - entropy_bonus * explored
    return loss, {name: figure.item() for name, figure in figures.items()}
