"""The processes that train one network together: started here, or by torchrun."""

import contextlib
import importlib
import io
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from .._jobs import cores
from .config import ConfigError

MOST_DEFAULT_WORKERS = 8


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise ConfigError("the device 'cuda' was asked for, but torch finds no CUDA device here")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


def launched_size() -> int:
    """How many processes torchrun has started, or 0 without it."""
    return int(os.environ.get("WORLD_SIZE", 0)) if "RANK" in os.environ else 0


def is_leader() -> bool:
    return not launched_size() or os.environ["RANK"] == "0"


def default_workers(device: torch.device) -> int:
    return launched_size() or (1 if device.type == "cuda" else min(cores(), MOST_DEFAULT_WORKERS))


def keep_to_loopback() -> None:
    """Have Gloo, here and in processes started later, listen on this machine alone."""
    loopback = next((name for _, name in socket.if_nameindex() if name.startswith("lo")), None)
    if loopback:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)


class Team:
    """Rank 0 leads: it alone reads and writes the run's folder, so workers need no shared disk."""

    def __init__(self, device: torch.device, rank: int = 0, size: int = 1) -> None:
        self.device, self.rank, self.size = device, rank, size

    def total(self, *numbers: float) -> list[float]:
        """Each number summed over the workers."""
        if self.size == 1:
            return list(numbers)
        tensor = torch.tensor(numbers, dtype=torch.float64)
        dist.all_reduce(tensor)
        return tensor.tolist()

    def average_gradients(self, weights: list[torch.nn.Parameter]) -> None:
        gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
        if self.size > 1:
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            dist.all_reduce(flat)
            gradients = list((flat / self.size).split([weight.numel() for weight in weights]))
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.grad = gradient.view_as(weight)

    def share(self, data: Any) -> Any:
        """The leader's tensors and plain values, on every worker."""
        if self.size == 1:
            return data
        buffer = io.BytesIO()
        torch.save(data, buffer)
        length = int(self.total(buffer.tell() if self.rank == 0 else 0)[0])
        payload = bytearray(buffer.getvalue()) if self.rank == 0 else bytearray(length)
        dist.broadcast(torch.frombuffer(payload, dtype=torch.uint8), 0)
        return torch.load(io.BytesIO(payload), map_location="cpu", weights_only=True)

    def weights_agree(self, network: torch.nn.Module) -> bool:
        weights = torch.nn.utils.parameters_to_vector(network.parameters()).detach().cpu()
        return not self.total(not torch.equal(weights, self.share(weights)))[0]


@contextlib.contextmanager
def joined(device: torch.device, rank: int, size: int, meeting: str) -> Iterator[Team]:
    if device.type == "cuda":
        torch.cuda.set_device(device)
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    # The optimisers import this module, whose default arguments would then keep the group alive for good.
    # Its threads would run on into the interpreter's exit, and now and then abort the process there.
    importlib.import_module("torch.distributed.nn")
    dist.init_process_group(backend, init_method=meeting, rank=rank, world_size=size)
    try:
        yield Team(device, rank, size)
    finally:
        dist.destroy_process_group()


@contextlib.contextmanager
def assembled(device: torch.device, workers: int) -> Iterator[Team]:
    """The team that torchrun started, or else this process and `workers - 1` new ones."""
    if launched_size() > 1:
        with joined(device, int(os.environ["RANK"]), launched_size(), "env://") as team:
            yield team
        return
    if workers == 1:
        yield Team(device)
        return
    if device.type == "cuda" and workers > torch.cuda.device_count():
        raise ConfigError(f"{workers} workers need as many GPUs; there are {torch.cuda.device_count()}")
    keep_to_loopback()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as children:
        meeting = Path(folder, "meeting").as_uri()
        for rank in range(1, workers):
            # A worker leaves when its input closes. In a session of its own it gets no Ctrl-C:
            # the leader tells it when to stop.
            command = [
                sys.executable,
                "-m",
                f"{__package__}.worker",
                device.type,
                str(rank),
                str(workers),
                meeting,
            ]
            environment = os.environ | {"LOCAL_RANK": str(rank)}
            children.enter_context(
                subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    env=environment,
                    start_new_session=True,
                )
            )
        with joined(device, 0, workers, meeting) as team:
            yield team
