"""Networks on the environments' observation: `mlp`, and those of users."""

import contextlib
import copy
import functools
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

import torch
from pydantic import Field, JsonValue
from torch import Tensor, nn

import st_env
from st_env import Rules
from st_env._support import Int, Model
from st_env.pickles import pickled_in

from ..._agent import AgentError, parameter_names
from ..._code import NO_IMPORTS, Code, Imports, fingerprint, told
from ..._migrations import pickled_users_shape
from ...networks.mlp import Mlp
from .._checkpoints import USERS
from .._encodings import ENCODINGS, HAVE_FEATURES
from .._layers import NetworkOutput
from .device_batch import DeviceBatch
from .inputs import call_forward, encoding_for, has_critic
from .network import Network, seeded

_PREFIX = "module."


@pickled_in("st_agents._networks._torch")
class MlpShape(Model):
    width: Annotated[Int, Field(ge=8, le=2048)] = 128

    @property
    def args(self) -> dict[str, Any]:
        return self.model_dump()


@pickled_in("st_agents._networks._torch")
class UsersShape(Model):
    code: Annotated[str, Field(max_length=4096)]  # Only ever shown, as advice.
    args: dict[str, JsonValue] = Field(default_factory=dict)  # For its class, after the rules.

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(pickled_users_shape(state))


@pickled_in("st_agents._networks._torch")
class ObservingNetwork(Network):
    """Wraps a module whose `forward(observation, mask)` gives a logit for every action, a value, and
    perhaps a forecast for each lane."""

    _imports = NO_IMPORTS

    def __init__(
        self, kind: str, shape: Model, module: nn.Module, rules: Rules, encoding: int | None = None
    ) -> None:
        super().__init__()
        self.kind, self.shape, self.module, self._lanes = kind, shape, module, rules.lanes
        self.encoding = encoding_for(self._forward_parameters, encoding)
        self._evaluation_mode()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_modules": {"module": self._imports.carried(self.module)}}

    @functools.cached_property
    def _forward_parameters(self) -> set[str]:
        return parameter_names(self.module.forward)

    def _evaluation_mode(self) -> None:
        self.module.eval()
        for layer in self.module.modules():
            if isinstance(layer, nn.RNNBase) and not layer.dropout:
                layer.train()  # It changes no result, and cuDNN gives no gradients otherwise.

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            with self._imports.active():
                yield
        except (AgentError, torch.OutOfMemoryError):
            raise
        except Exception as error:
            raise AgentError(f"the network {self.name} raised {told(error)}") from error

    def forward(self, batch: DeviceBatch) -> NetworkOutput:
        views = len(batch.counts)
        with self.blamed():
            answer = call_forward(self.module, self._forward_parameters, self.encoding, batch)
        parts = answer if isinstance(answer, tuple | list) else ()
        if len(parts) not in (2, 3) or not all(isinstance(part, Tensor) for part in parts):
            raise AgentError(f"the network {self.name} must return two tensors, logits and value")
        logits, actions = parts[0], batch.by_view[1].shape[1]
        by_move = self.encoding in HAVE_FEATURES and logits.ndim == 1
        self._check_shape("logits", logits, views, batch.actions.shape if by_move else (views, actions))
        self._check_shape("value", parts[1], views, (views,))
        for lanes in parts[2:]:
            self._check_shape("lanes", lanes, views, (views, self._lanes))
        if not by_move:
            logits = logits.flatten().index_select(0, batch.owners * actions + batch.actions)
        return NetworkOutput(logits.float(), *(part.float() for part in parts[1:]))

    def _check_shape(self, what: str, part: Tensor, views: int, wanted: tuple[int, ...]) -> None:
        if part.shape != wanted:
            raise AgentError(
                f"the network {self.name} gave {what} of shape {list(part.shape)} for {views} views, "
                f"but must give {list(wanted)}"
            )

    @property
    def has_critic(self) -> bool:
        return has_critic(self.module)

    def critic_values(self, batch: DeviceBatch, states: Tensor) -> Tensor:
        views = len(states)
        module: Any = self.module
        with self.blamed():
            values = module.critic(batch.by_view[0][:views].float(), states.float())
        if not isinstance(values, Tensor):
            raise AgentError(f"the critic of the network {self.name} must return one tensor, the values")
        self._check_shape("a critic's value", values, views, (views,))
        return values.float()


@pickled_in("st_agents._networks._torch")
class UsersNetwork(ObservingNetwork):
    """We know nothing of the module but its class `make` and its `state_dict`, so those are all we use."""

    shape: UsersShape

    def __init__(
        self, shape: UsersShape, make: Any, imports: Imports, rules: Rules, seed: int, encoding: int | None
    ) -> None:
        name = shape.code
        if isinstance(make, nn.Module):
            raise AgentError(
                f"give the class {type(make).__name__}, not an instance: every worker makes its own"
            )
        with seeded(seed):
            try:
                with imports.watched():
                    module = make(rules, **copy.deepcopy(shape.args))
            except Exception as error:
                given = "the rules and its network_args" if shape.args else "the rules"
                raise AgentError(f"cannot make the network {name} from {given}: {told(error)}") from error
            if not isinstance(module, nn.Module):
                raise AgentError(f"{name} is no torch.nn.Module")
            super().__init__(USERS, shape, module, rules, encoding)
            self._make, self._imports, self._rules = make, imports, rules
            if any(map(nn.parameter.is_lazy, (*module.parameters(), *module.buffers()))):
                self.infer(ENCODINGS[self.encoding](st_env.Batch(rules, 2, 0, history=True).views()))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_make": self._imports.carried(self._make)}

    def weights(self) -> dict[str, Any]:
        with self.blamed():
            return {f"{_PREFIX}{name}": each for name, each in self.module.state_dict().items()}

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        own = {name.removeprefix(_PREFIX): each for name, each in weights.items()}
        with self._imports.active():  # Tensors are copied by torch, and any other state would be shared.
            self.module.load_state_dict(
                {
                    name: each if isinstance(each, Tensor) else copy.deepcopy(each)
                    for name, each in own.items()
                }
            )

    def copy(self) -> Self:
        twin = type(self)(self.shape, self._make, self._imports, self._rules, 0, self.encoding)
        twin.fingerprint = self.fingerprint
        with self.blamed():
            twin.load_weights(self.weights())
        return twin.to(self.device)

    @contextlib.contextmanager
    def learning(self, train_mode: bool = True) -> Iterator[None]:
        try:
            with self.blamed():  # Its backward passes and hooks are its own code too.
                if train_mode:
                    self.module.train()
                yield
        finally:
            self._evaluation_mode()

    def playing(self) -> contextlib.AbstractContextManager[Any]:
        return torch.no_grad()  # A tensor that it keeps from inference mode could not be used in learning.


def mlp_network(shape: MlpShape, rules: Rules, seed: int = 0) -> Network:
    with seeded(seed):
        return ObservingNetwork("mlp", shape, Mlp(rules, shape.width), rules)


def users_network(
    code: Code, rules: Rules, args: dict[str, Any], seed: int = 0, encoding: int | None = None
) -> Network:
    """`encoding` is that of the weights that it is to get, if any."""
    make, imports = code.get()
    with imports.active():
        before = fingerprint(make)
    network = UsersNetwork(UsersShape(code=code.text, args=args), make, imports, rules, seed, encoding)
    network.fingerprint = before
    return network
