"""What a gradient step descends: an objective for the policy, and the losses of the value heads.

A minibatch has B views with N legal moves. Illegal moves have no rows, so no mask can be forgotten.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from st_agents._networks._layers import NetworkOutput
from st_agents._networks._torch import DeviceBatch, Network

from .config import TrainConfig
from .estimate import Targets

_MOVE_FORECAST_WEIGHT = 1 / 6  # Against that of all the lanes' forecasts.
_RANKING_TEMPERATURE = 8  # With it, the logits keep about the scale that the other objectives give them.
_ANCHOR_WEIGHT, _ANCHOR_TEMPERATURE = 0.15, 2  # Above 1, it keeps the order of the unlikely moves too.


class Choices(NamedTuple):
    """The policy on a minibatch, as it is now."""

    logits: Tensor  # [N]
    entropies: Tensor  # [B]
    log_ratios: Tensor  # [B]: of the chosen move's probability now to that when it was played.
    weights: Tensor  # [B], which sum to 1.

    @property
    def ratios(self) -> Tensor:
        return self.log_ratios.clamp(max=10).exp()


# Each gives the policy's gain, and the entropy that earns the bonus.
Objective = Callable[[DeviceBatch, Choices, Targets, TrainConfig], tuple[Tensor, Tensor]]


def clipped_objective(
    batch: DeviceBatch, choices: Choices, targets: Targets, config: TrainConfig
) -> tuple[Tensor, Tensor]:
    """PPO's clipped surrogate (Schulman and others, 2017). Entropy counts for more among few moves."""
    ratios = choices.ratios
    clipped = ratios.clamp(1 - config.clip, 1 + config.clip)
    gains = torch.minimum(ratios * targets.advantages, clipped * targets.advantages)
    boosts = (math.log(config.entropy_moves) / batch.counts.clamp(min=2).log()).clamp(min=1)
    return choices.weights @ gains, choices.weights @ (boosts * choices.entropies)


def _tried_moves(batch: DeviceBatch, choices: Choices, targets: Targets) -> tuple[Tensor, Tensor, Tensor]:
    """[B, 1 + A], for the move played and its alternatives: whether it exists, its logit and its result."""
    tried = torch.cat([targets.chosen[:, None], targets.alternatives], 1)
    logits = choices.logits.gather(0, (batch.starts[:, None] + tried.clamp(min=0)).flatten()).view_as(tried)
    return tried >= 0, logits, functional.pad(targets.paired_advantages, (1, 0))


def paired_objective(
    batch: DeviceBatch, choices: Choices, targets: Targets, config: TrainConfig
) -> tuple[Tensor, Tensor]:
    """The mean result of a choice among the moves that paired rollouts tried, at their temperature.

    Every one of them has its own result, so there is nothing to correct or clip. The entropy is scaled so
    that a bonus leads to the same probabilities as it does in the clipped objective.
    """
    exists, logits, results = _tried_moves(batch, choices, targets)
    temperature = config.fork_temperature
    log_shares = (logits / temperature).masked_fill(~exists, -1e9).log_softmax(1)
    has_alternatives = targets.alternatives[:, :1] >= 0
    shares = log_shares.exp() * has_alternatives * (temperature / has_alternatives.sum().clamp(min=1))
    return (shares * results).sum(), -temperature * (shares * log_shares).sum()


def ranking_objective(
    batch: DeviceBatch, choices: Choices, targets: Targets, config: TrainConfig
) -> tuple[Tensor, Tensor]:
    """For each two moves that were tried, the log-likelihood of their order, weighted by what it was worth.

    This is the loss of RankNet (Burges and others, 2005). Unlike that of the mean result, its gradient does
    not vanish for a move that the policy rules out. So it learns the rare move that wins a lost ending.
    """
    exists, logits, results = _tried_moves(batch, choices, targets)
    both_tried = exists[:, :, None] & exists[:, None]
    leads = (results[:, :, None] - results[:, None]).relu() * both_tried
    likelihoods = functional.logsigmoid((logits[:, :, None] - logits[:, None]) / _RANKING_TEMPERATURE)
    forked = (targets.alternatives[:, 0] >= 0).sum().clamp(min=1)
    gain = _RANKING_TEMPERATURE * (leads * likelihoods).sum() / (forked * 2 * exists.shape[1] ** 2)
    return gain, torch.zeros_like(gain)


FORK_LOSSES: dict[str, Objective] = {"mean": paired_objective, "ranking": ranking_objective}


def anchored_objective(
    anchor: Network, batch: DeviceBatch, choices: Choices, targets: Targets, config: TrainConfig
) -> tuple[Tensor, Tensor]:
    """The objective of the forks in the ending, less the divergence from a frozen network before it.

    Without that pull, the noise of the ending's gradients spoils the rest of the game.
    """
    gain, entropy = FORK_LOSSES[config.fork_loss](batch, choices, targets, config)
    with torch.no_grad():
        frozen_logits = anchor(batch).logits
    wanted, own = (
        log_softmax(each / _ANCHOR_TEMPERATURE, batch.owners, len(batch.counts))
        for each in (frozen_logits, choices.logits)
    )
    weights = (choices.weights * targets.is_anchored).index_select(0, batch.owners)
    divergence = _ANCHOR_TEMPERATURE**2 * weights @ (wanted.exp() * (wanted - own))
    return gain - _ANCHOR_WEIGHT * divergence, entropy


def log_softmax(logits: Tensor, owners: Tensor, views: int) -> Tensor:
    """Log-probabilities [N] of moves, each among the moves with the same owner."""
    most = logits.new_zeros(views).scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
    shifted = logits - most.index_select(0, owners)
    return shifted - logits.new_zeros(views).index_add(0, owners, shifted.exp()).log().index_select(0, owners)


def _choices(batch: DeviceBatch, logits: Tensor, targets: Targets, as_played: Tensor | None) -> Choices:
    views, played = len(batch.counts), batch.starts + targets.chosen
    log_probabilities = log_softmax(logits, batch.owners, views)
    log_chosen = log_probabilities.index_select(0, played)
    if as_played is not None:
        in_play = log_softmax(as_played, batch.owners, views).index_select(0, played)
        log_chosen = log_chosen + (in_play - log_chosen.detach())
    surprises = -log_probabilities.exp() * log_probabilities
    entropies = logits.new_zeros(views).index_add(0, batch.owners, surprises)
    log_ratios = log_chosen - targets.probabilities.log()
    return Choices(logits, entropies, log_ratios, targets.weights / targets.weights.sum())


def _lane_errors(batch: DeviceBatch, output: NetworkOutput, targets: Targets) -> Tensor:
    """[B]: the squared errors of the forecasts for all lanes, and for the chosen move's lane after it."""
    if output.lanes is None:
        return torch.zeros_like(targets.returns)
    errors = (output.lanes - targets.lanes).square().mean(1)
    if output.after is None:
        return errors
    played = batch.starts + targets.chosen
    lanes = batch.by_move[1].index_select(0, played)
    misses = output.after.index_select(0, played) - targets.lanes.gather(1, lanes.clamp(min=0)[:, None])[:, 0]
    return errors + _MOVE_FORECAST_WEIGHT * misses.square() * (lanes >= 0)


def total_loss(
    network: Network,
    batch: DeviceBatch,
    targets: Targets,
    objective: Objective,
    config: TrainConfig,
    entropy_bonus: float,
    as_played: Tensor | None = None,
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and the metrics that are logged.

    `as_played` has the logits in evaluation mode, if they differ. The ratio then takes its value from those,
    so that it measures how far the policy has moved and not the noise of dropout.
    """
    output = network(batch)
    choices = _choices(batch, output.logits, targets, as_played)
    gain, entropy = objective(batch, choices, targets, config)
    value_loss = choices.weights @ (output.values - targets.returns).square()
    lane_loss = choices.weights @ _lane_errors(batch, output, targets)
    loss = -gain - entropy_bonus * entropy + config.value_weight * value_loss + config.lane_weight * lane_loss
    metrics = {"loss/policy": -gain, "loss/value": value_loss, "loss/lanes": lane_loss}
    if targets.states.shape[1]:
        errors = network.critic_values(batch, targets.states) - targets.returns
        metrics["loss/critic"] = choices.weights @ errors.square()
        loss = loss + config.value_weight * metrics["loss/critic"]
    with torch.no_grad():
        ratios = choices.ratios
        metrics["policy/entropy"] = choices.weights @ choices.entropies
        metrics["policy/kl"] = choices.weights @ (ratios - 1 - choices.log_ratios)
        metrics["policy/clip_fraction"] = choices.weights @ ((ratios - 1).abs() > config.clip).float()
    return loss, {name: metric.detach() for name, metric in metrics.items()}
