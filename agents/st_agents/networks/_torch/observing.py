"""Networks on the environments' observation: `mlp`, and those of users."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn

import st_env
from st_env import Rules
from st_env._support import Int, Model

from ..._agent import AgentError, takes_history
from .._checkpoints import USERS
from .._encodings import ENCODINGS, OBSERVATIONS, WITH_HISTORIES, Encoded
from .._layers import Opinion
from ..mlp import Mlp
from .network import Network, seeded

_TRIAL_GAMES, _TRIAL_STEPS = 7, 30


class MlpShape(Model):
    width: Annotated[Int, Field(ge=8, le=2048)] = 128


class UsersShape(Model):
    code: Annotated[str, Field(max_length=4096)]  # Only ever shown, as advice.


class ObservingNetwork(Network):
    """Wraps a module whose `forward(observation, mask)` gives a logit for every action, a value, and
    perhaps a forecast for each lane.

    The module is always in evaluation mode: PPO needs the same answer in playing and in learning.
    """

    def __init__(self, kind: str, shape: Model, module: nn.Module, rules: Rules) -> None:
        super().__init__()
        self.kind, self.shape, self.module, self._lanes = kind, shape, module.eval(), rules.lanes
        self.settings = {
            "learning_rate": 0.006,
            "entropy": 0.025,
            "games": 128,
            "minibatch": 768,
            "keep": 0.5,
            "pool_share": 0.0,
            "advantage_lambda": 0.6,
            "prune": 0.0,
            "lane_lambda": 0.7,
            "lane_weight": 12.0,
        }
        self.encoding = WITH_HISTORIES if takes_history(module.forward) else OBSERVATIONS
        for layer in module.modules():
            if isinstance(layer, nn.RNNBase) and not layer.dropout:
                layer.train()  # It changes no result, and cuDNN gives no gradients otherwise.

    @property
    def _name(self) -> str:
        return getattr(self.shape, "code", self.kind)

    @contextlib.contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise AgentError(f"the network {self._name} raised {type(error).__name__}: {error}") from error

    def forward(self, batch: Encoded) -> Opinion:
        device, views = next(self.parameters()).device, len(batch.counts)
        observation, mask, *history = (torch.from_numpy(each[:views]).to(device) for each in batch.by_view)
        more = {"history": history[0].long()} if history else {}
        with self._blamed():
            answer = self.module(observation.float(), mask.bool(), **more)
        parts = answer if isinstance(answer, tuple | list) else ()
        if len(parts) not in (2, 3) or not all(isinstance(part, Tensor) for part in parts):
            raise AgentError(f"the network {self._name} must return two tensors, logits and value")
        shapes = {"logits": mask.shape, "value": (views,), "lanes": (views, self._lanes)}
        for part, (what, wanted) in zip(parts, shapes.items(), strict=False):
            if part.shape != wanted:
                raise AgentError(
                    f"the network {self._name} gave {what} of shape {list(part.shape)} for {views} views, "
                    f"but must give {list(wanted)}"
                )
        legal = torch.from_numpy(batch.owners * mask.shape[1] + batch.actions).to(device)
        return Opinion(
            parts[0].flatten().index_select(0, legal).float(), *(part.float() for part in parts[1:])
        )

    def check(self, rules: Rules) -> None:
        if not any(weight.requires_grad for weight in self.parameters()):
            raise AgentError(f"the network {self._name} has no weights to train")
        games = st_env.Batch(rules, _TRIAL_GAMES, seed=0, history=True)
        for step in range(_TRIAL_STEPS + 1):
            if step % 10 == 0:
                logits, values, lanes, _ = self(ENCODINGS[self.encoding](games.views()))
                with self._blamed():
                    (logits.sum() + values.sum() + (0 if lanes is None else lanes.sum())).backward()
                gradients = [weight.grad for weight in self.parameters() if weight.grad is not None]
                for what, found in (("logits", [logits]), ("value", [values]), ("gradients", gradients)):
                    if not all(each.isfinite().all() for each in found):
                        raise AgentError(f"the network {self._name} gives NaN or infinity in its {what}")
                self.zero_grad()
            games.step(games.random_actions())


def mlp_network(shape: MlpShape, rules: Rules, seed: int = 0) -> Network:
    with seeded(seed):
        return ObservingNetwork("mlp", shape, Mlp(rules, shape.width), rules)


def users_network(name: str, make: Any, rules: Rules, seed: int = 0) -> Network:
    """`make` is his class, which takes the rules."""
    if isinstance(make, nn.Module):
        raise AgentError(f"give the class {type(make).__name__}, not an instance: every worker makes its own")
    try:
        with seeded(seed):
            module = make(rules)
    except Exception as error:
        raise AgentError(
            f"cannot make the network {name} from the rules: {type(error).__name__}: {error}"
        ) from error
    if not isinstance(module, nn.Module):
        raise AgentError(f"{name} is no torch.nn.Module")
    return ObservingNetwork(USERS, UsersShape(code=name), module, rules)
