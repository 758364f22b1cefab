"""What the trainer, the checkpoints and the evaluators need of any network."""

import contextlib
import functools
import multiprocessing
import os
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from st_env import Rules
from st_env._support import Model

from .._encodings import Encoded
from .._layers import Opinion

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
    """`forward` takes what its `encoding` gives, and returns an `Opinion` in float32."""

    kind: str
    encoding: int
    shape: Model  # With the rules, all that is needed to make it again.
    settings: Mapping[str, Any] = {}  # Those of a training config whose defaults differ for it.

    def player(self) -> Any:
        """What is quickest to `infer` with these weights, as they are now."""
        return self

    def check(self, rules: Rules) -> None:
        """Raise `AgentError` with the cause, unless it can be trained on these rules."""

    def matrices(self) -> list[Tensor]:
        """The weights that Muon may train."""
        linear = {id(each.weight) for each in self.modules() if isinstance(each, nn.Linear)}
        return [
            each for each in self.parameters() if id(each) in linear and len(each) > 1 and each.requires_grad
        ]

    def infer(self, batch: Encoded) -> Opinion:
        with torch.inference_mode():
            return Opinion(*(each.cpu().numpy() for each in self(batch) if each is not None))


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For first weights. torch's own generator is left as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
