"""What the trainer, the checkpoints and the evaluators need of any network."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from st_env import Rules
from st_env._support import Model

from .._encodings import Encoded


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
    return torch.bfloat16 if native else torch.float32


class Network(nn.Module):
    """`forward` takes what its `encoding` gives for B views with N legal moves. It returns float32 logits
    [N], values [B] from -1 to 1 for the mover, and None or a forecast [B, L] of who takes each lane."""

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

    def infer(self, batch: Encoded) -> tuple[np.ndarray, np.ndarray]:
        with torch.inference_mode():
            logits, values, _ = self(batch)
        return logits.cpu().numpy(), values.cpu().numpy()


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For first weights. torch's own generator is left as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
