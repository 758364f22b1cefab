"""Trying a network on the observation before it is trained, to refuse by name what would go wrong."""

import copy
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

import st_env
from st_env import FileError, Rules

from ..._agent import AgentError
from .._checkpoints import open_checkpoint
from .._encodings import ENCODINGS, Encoded
from .._layers import NetworkOutput
from .checkpoint import checkpoint_bytes, read_checkpoint
from .device_batch import DeviceBatch
from .network import Network, seeded
from .observing import ObservingNetwork, UsersNetwork

_GAMES, _STAGES, _STEPS_IN_A_STAGE = 7, 4, 10
_SAME_SUMS, _OTHER_SUMS = 1e-6, 0.02  # Shares of an answer's size. Another batch may round otherwise.


class _Stage(NamedTuple):
    batch: Encoded
    last_alone: Encoded
    states: Tensor  # For a critic.

    @property
    def tensors(self) -> DeviceBatch:
        return DeviceBatch.of(self.batch, self.states.device)


def _stages(network: Network, rules: Rules) -> list[_Stage]:
    games, encode, stages = st_env.Batch(rules, _GAMES, seed=0, history=True), ENCODINGS[network.encoding], []
    for _ in range(_STAGES):
        views = games.views()
        stages.append(_Stage(encode(views), encode(views[-1:]), torch.from_numpy(games.state())))
        for _ in range(_STEPS_IN_A_STAGE):
            games.step(games.random_actions())
    return stages


def _stand_in(network: Network) -> Any:
    """A copy with noise on its weights, since a last layer of zeros would hide what the others do."""
    twin = network.copy()
    with torch.no_grad():
        for weight in twin.parameters():
            if weight.requires_grad:
                weight.add_(torch.randn_like(weight), alpha=0.01)
    return twin


def _agree(first: NetworkOutput, second: NetworkOutput, rounding: float) -> bool:
    return all(
        np.allclose(a, b, 0, rounding * (np.abs(a).max() + 0.01))
        for a, b in zip(first[:2], second[:2], strict=True)
    )


def _changed(before: dict[str, Any], network: Network) -> list[str]:
    """The names of the tensors in its state that are no longer these."""
    return [
        name.partition(".")[2]
        for name, each in network.weights().items()
        if isinstance(each, Tensor)
        and not (name in before and each.to_dense().equal(before[name].to_dense()))
    ]


def _refusal(network: Network, cause: str) -> AgentError:
    return AgentError(f"the network {network.name} {cause}")


def _check_finite(network: Network, **found: list[Any]) -> None:
    for what, parts in found.items():
        if not all(torch.as_tensor(each).isfinite().all() for each in parts):
            raise _refusal(network, f"gives NaN or infinity in its {what}")


def _check_playing(network: Network, batch: Encoded, last_alone: Encoded) -> None:
    """PPO compares a move's chances in playing and in learning, so they must depend on the view alone."""
    first, state = network.infer(batch), copy.deepcopy(network.weights())
    _check_finite(network, logits=[first.logits], value=[first.values])
    second = network.infer(batch)
    for name in _changed(state, network):
        raise _refusal(network, f"changes {name} in evaluation mode: do that only if self.training")
    if not _agree(first, second, _SAME_SUMS):
        raise _refusal(
            network,
            "answers one input in two ways in evaluation mode. Use dropout and noise only if self.training, "
            "as nn.Dropout does, and keep no state between calls: a parameter named history gets the past",
        )
    try:
        alone = network.infer(last_alone)
    except AgentError as error:
        raise AgentError(f"with a batch of one, {error}") from error
    if not _agree(NetworkOutput(first.logits[batch.starts[-1] :], first.values[-1:]), alone, _OTHER_SUMS):
        raise _refusal(
            network,
            "answers a view otherwise in a batch of one than among others. The rows of a batch are different "
            "games, so in evaluation mode no layer may mix them",
        )


@torch.no_grad()
def _check_critic(network: Network, stage: _Stage) -> None:
    """What the critic is shown must not reach the policy, by an attribute or a buffer."""
    before = network.infer(stage.batch)
    _check_finite(network, critic=[network.critic_values(stage.tensors, stage.states)])
    if not _agree(before, network.infer(stage.batch), _SAME_SUMS):
        raise _refusal(
            network, "plays otherwise once its critic has seen the hidden cards: keep none of them"
        )


def _check_learning(network: ObservingNetwork, batch: DeviceBatch, states: Tensor) -> None:
    with network.learning():
        logits, values, lanes, _ = network(batch)
        if network.has_critic:
            values = values + network.critic_values(batch, states)
        with network.blamed():
            (logits.sum() + values.sum() + (0 if lanes is None else lanes.sum())).backward()
    gradients = [weight.grad.to_dense() for weight in network.parameters() if weight.grad is not None]
    _check_finite(network, logits=[logits], value=[values], gradients=gradients)
    with torch.no_grad():
        for weight in network.parameters():
            if weight.grad is not None:
                weight.sub_(weight.grad.to_dense().sign(), alpha=1e-3)
    network.zero_grad()


def _check_saving(network: ObservingNetwork, fresh: Network, batch: Encoded) -> None:
    try:
        content = checkpoint_bytes(st_env.rules(), network, 0, 0)
        open_checkpoint("", content)
        weights = read_checkpoint("", content)["weights"]
    except Exception as error:
        state = network.weights()
        others = ", ".join(name.partition(".")[2] for name in state if type(state[name]) is not Tensor)
        cause = "" if isinstance(error, FileError) else f" ({error})"
        raise _refusal(
            network, f"has more than tensors and plain Python values in its state_dict: {others}{cause}"
        ) from None
    with network.blamed():
        fresh.load_weights(weights)
    if not _agree(network.infer(batch), fresh.infer(batch), _SAME_SUMS):
        raise _refusal(
            network,
            "answers otherwise once it is saved and loaded: it keeps something outside its state_dict. "
            "Make that a parameter or a persistent buffer",
        )


def try_out(network: Network, rules: Rules) -> bool:
    """Raise `AgentError` with the cause, unless it can be trained. Returns whether it forecasts the lanes."""
    if not isinstance(network, ObservingNetwork):
        return True
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    if not trained:
        raise _refusal(network, "has no weights to train")
    if any(weight.is_complex() or weight.is_sparse for weight in trained):
        raise _refusal(network, "has complex or sparse weights, which our optimisers cannot train")
    with seeded(0):
        twin = _stand_in(network)
        for stage in _stages(network, rules):
            _check_playing(twin, stage.batch, stage.last_alone)
            if twin.has_critic:
                _check_critic(twin, stage)
            _check_learning(twin, stage.tensors, stage.states)
        _check_saving(twin, network.copy(), stage.batch)
        return twin.infer(stage.batch).lanes is not None


def depends_on_mode(network: Network, rules: Rules) -> bool:
    """Whether it answers otherwise in learning than in playing, as with dropout or batch normalisation."""
    if not isinstance(network, UsersNetwork):
        return False
    with seeded(0):
        twin, stage = _stand_in(network.copy().cpu()), _stages(network, rules)[-1]
        playing, state, chance = twin.infer(stage.batch), copy.deepcopy(twin.weights()), torch.get_rng_state()
        with twin.learning():
            learning = NetworkOutput(*(each.detach().numpy() for each in twin(stage.tensors)[:2]))
        draws = not torch.equal(chance, torch.get_rng_state())
    return draws or bool(_changed(state, twin)) or not _agree(playing, learning, 1e-4)
