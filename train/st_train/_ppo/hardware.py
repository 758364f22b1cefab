"""What a worker trains on."""

import os
from typing import NamedTuple, Self

import torch

from .._jobs import cores


class Hardware(NamedTuple):
    device: torch.device
    threads: int  # That encode views.
    arenas: int  # The parts into which the games are cut. One is encoded while the device is at the other.

    @classmethod
    def around(cls, device: torch.device, workers: int) -> Self:
        """A CPU's worker has one core. Those of GPUs share out all the cores of their machine."""
        if device.type == "cpu":
            return cls(device, 1, 1)
        return cls(device, max(1, cores() // int(os.environ.get("LOCAL_WORLD_SIZE", workers))), 2)


ONE_CORE = Hardware.around(torch.device("cpu"), 1)
