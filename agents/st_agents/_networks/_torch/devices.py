"""Choosing where a network works."""

import contextlib
import os
from collections.abc import Iterator

import torch

from st_env import SchottenError

from .._encodings import Encoded
from .._layers import NetworkOutput
from .network import Network

_WORTH_A_GPU = 128  # Views. One core is done with fewer before a GPU has answered.


def choose_device(name: str, error: type[SchottenError] = SchottenError) -> torch.device:
    """`cpu`, `cuda`, or `auto` for CUDA where present. torchrun's processes take the GPUs in turn."""
    if name == "cuda" and not torch.cuda.is_available():
        raise error("the device is 'cuda', but torch finds no CUDA device here. Try --device cpu")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
    try:
        torch.zeros(1, device=device)
        torch.cuda.set_device(device)
    except (RuntimeError, AssertionError) as cause:
        raise error(f"cannot use {device}: {str(cause).splitlines()[0]}. Try --device cpu") from None
    return device


@contextlib.contextmanager
def out_of_memory_means(advice: str, error: type[SchottenError] = SchottenError) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise error(f"the GPU ran out of memory: {advice}") from None


class SplitPlayer:
    """A network that plays large batches on a GPU and small ones on the CPU, both in float32."""

    def __init__(self, network: Network, device: torch.device) -> None:
        network.in_float32 = True
        self.encoding, self._for_few = network.encoding, network.player()
        self._for_many = network.copy().to(device)

    def infer(self, batch: Encoded) -> NetworkOutput:
        with out_of_memory_means("lower --workers, each of which uses it"):
            return (self._for_few if len(batch.counts) < _WORTH_A_GPU else self._for_many).infer(batch)
