"""What the trainer, the checkpoints and the evaluators need of any network."""

import contextlib
import copy
import functools
import multiprocessing
import os
from collections.abc import Iterator, Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from st_env import Rules
from st_env._support import Model

from .._encodings import Encoded
from .._layers import NetworkOutput
from .._policy import VIEWS_IN_A_GPU_PASS, Policy
from .device_batch import DeviceBatch
from .transfers import Download

# torch's threads do not survive a fork: the child would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
if multiprocessing.parent_process():  # It may have been forked before this import.
    torch.set_num_threads(1)


@functools.cache
def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; elsewhere it is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    native = (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
    )
    if native:  # torch would keep its own copy of what oneDNN caches anyway: over 100 MB in training.
        os.environ.setdefault("LRU_CACHE_CAPACITY", "1")
    return torch.bfloat16 if native else torch.float32


class Network(nn.Module):
    """`forward` takes what its `encoding` gives, and returns a `NetworkOutput` in float32."""

    kind: str
    encoding: int
    shape: Model  # With the rules, all that is needed to make it again.
    in_float32 = False  # Else a built-in design works in the fastest precision of its device.
    fingerprint = ""  # Of its class, if that is a user's.

    @property
    def name(self) -> str:
        return getattr(self.shape, "code", self.kind)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def has_critic(self) -> bool:
        """Whether it can value a game with all of its cards shown, which only training asks."""
        return False

    def critic_values(self, batch: DeviceBatch, states: Tensor) -> Tensor:
        """[B], for the player to move. `states` is as `Batch.state` gives it."""
        raise NotImplementedError

    def player(self) -> Any:
        """What is quickest to `infer` with these weights, as they are now."""
        return self

    def policy(self, name: str, rules: Rules, threads: int = 1) -> Policy:
        """The agent that plays its best moves. For a GPU, its views are encoded on `threads`."""
        if self.device.type == "cpu":
            return Policy(name, rules, self.player())
        return Policy(name, rules, self, VIEWS_IN_A_GPU_PASS, threads)

    def weights(self) -> dict[str, Any]:
        """All of its state, as a checkpoint holds it."""
        return self.state_dict()

    def load_weights(self, weights: Mapping[str, Any]) -> None:
        self.load_state_dict(weights)

    def copy(self) -> Self:
        """One that shares nothing with this."""
        return copy.deepcopy(self)

    def learning(self, train_mode: bool = True) -> contextlib.AbstractContextManager[None]:
        """Around a forward and backward pass that it learns from. It always plays in evaluation mode."""
        return contextlib.nullcontext()

    def matrices(self) -> list[Tensor]:
        """The weights that Muon may train."""
        linear = {id(each.weight) for each in self.modules() if isinstance(each, nn.Linear)}
        return [
            each for each in self.parameters() if id(each) in linear and len(each) > 1 and each.requires_grad
        ]

    def playing(self) -> contextlib.AbstractContextManager[Any]:
        """Around a forward pass that it does not learn from."""
        return torch.inference_mode()

    def start_inference(self, batch: DeviceBatch) -> Download:
        """The fields of a `NetworkOutput`, on their way."""
        with self.playing():
            return Download([each for each in self(batch) if each is not None])

    def infer(self, batch: Encoded) -> NetworkOutput:
        return NetworkOutput(*self.start_inference(DeviceBatch.of(batch, self.device)).wait())


@contextlib.contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Meanwhile torch draws from this seed, also on `device`. Its generators are left as they were."""
    gpus = [device.index or 0] if device and device.type == "cuda" else []
    with torch.random.fork_rng(devices=gpus):
        for generator in (torch.default_generator, *(torch.cuda.default_generators[each] for each in gpus)):
            generator.manual_seed(seed)
        yield
