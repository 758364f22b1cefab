"""The processes that train one network together: started here, or by torchrun.

They talk over Gloo, with tensors on the CPU, whatever each one's device. A gradient is small, so that costs
little, and it lets several processes share a GPU.
"""

import contextlib
import importlib
import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from st_agents._outside import python_child
from st_env import SchottenError

from .._jobs import cores
from .config import ConfigError

MOST_DEFAULT_WORKERS = 8
_LOOPBACK = {"linux": "lo", "darwin": "lo0"}


def launched_size() -> int:
    """How many processes torchrun has started, or 0 without it."""
    return int(os.environ.get("WORLD_SIZE", 0)) if "RANK" in os.environ else 0


def is_leader() -> bool:
    return not launched_size() or os.environ["RANK"] == "0"


def default_workers(device: str) -> int:
    reliable = sys.platform in _LOOPBACK and dist.is_available() and dist.is_gloo_available()
    return min(cores(), MOST_DEFAULT_WORKERS) if reliable and device == "cpu" else 1


def keep_to_loopback() -> None:
    """Have Gloo, here and in processes started later, listen on this machine alone."""
    if sys.platform in _LOOPBACK:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", _LOOPBACK[sys.platform])


class WorkerLost(SchottenError):
    """Another process of the run has ended, or cannot be reached."""


def _together(collective: Callable[..., Any], *arguments: Any) -> None:
    try:
        collective(*arguments)
    except RuntimeError as error:
        raise WorkerLost(
            "another worker of this run has ended or cannot be reached. The last checkpoint is kept: "
            "start all the workers again with --resume"
        ) from error


class ProcessGroup:
    """Rank 0 leads: it alone reads and writes the run's folder, so workers need no shared disk."""

    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size = rank, size

    def total(self, *numbers: float) -> list[float]:
        """Each number summed over the workers."""
        if self.size == 1:
            return list(numbers)
        tensor = torch.tensor(numbers, dtype=torch.float64)
        _together(dist.all_reduce, tensor)
        return tensor.tolist()

    def average_gradients(self, weights: list[torch.nn.Parameter]) -> None:
        gradients = [
            torch.zeros_like(each) if each.grad is None else each.grad.to_dense() for each in weights
        ]
        if self.size > 1:
            flat = torch.cat([gradient.flatten() for gradient in gradients]).cpu()
            _together(dist.all_reduce, flat)
            mean = (flat / self.size).to(weights[0].device)
            gradients = list(mean.split([weight.numel() for weight in weights]))
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.grad = gradient.view_as(weight).to(weight.dtype)

    def share(self, data: Any) -> Any:
        """The leader's tensors and plain values, on every worker."""
        if self.size == 1:
            return data
        buffer = io.BytesIO()
        torch.save(data, buffer)
        length = int(self.total(buffer.tell() if self.rank == 0 else 0)[0])
        payload = bytearray(buffer.getvalue()) if self.rank == 0 else bytearray(length)
        _together(dist.broadcast, torch.frombuffer(payload, dtype=torch.uint8), 0)
        return torch.load(io.BytesIO(payload), map_location="cpu", weights_only=True)

    def weights_agree(self, network: torch.nn.Module) -> bool:
        weights = torch.nn.utils.parameters_to_vector(network.parameters()).detach().cpu()
        return not self.total(not torch.equal(weights, self.share(weights)))[0]


@contextlib.contextmanager
def joined(rank: int, size: int, meeting: str | None) -> Iterator[ProcessGroup]:
    """`meeting` is a file that they all can reach. Without one, torchrun's variables say where to meet."""
    # The optimisers import this module, whose default arguments would then keep the group alive for good.
    # Its threads would run on into the interpreter's exit, and now and then abort the process there.
    importlib.import_module("torch.distributed.nn")
    store = dist.FileStore(meeting, size) if meeting else None
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size)
    try:
        yield ProcessGroup(rank, size)
    finally:
        dist.destroy_process_group()


@contextlib.contextmanager
def assembled(workers: int, cast: Any = None) -> Iterator[ProcessGroup]:
    """The group that torchrun started, or else this process and `workers - 1` new ones.

    Those get `cast` through a private pipe.
    """
    if workers == 1:
        yield ProcessGroup()
        return
    if not (dist.is_available() and dist.is_gloo_available()):
        raise ConfigError("this build of torch has no Gloo, so it trains with --workers 1 only")
    if launched_size():
        if os.environ.get("LOCAL_WORLD_SIZE") == os.environ["WORLD_SIZE"]:
            keep_to_loopback()
        with joined(int(os.environ["RANK"]), workers, None) as group:
            yield group
        return
    keep_to_loopback()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        meeting, children = str(Path(folder, "meeting")), []
        for rank in range(1, workers):
            children.append(python_child(f"{__package__}.worker", LOCAL_RANK=str(rank)))
            stack.callback(children[-1].close)
            children[-1].send((rank, workers, meeting, cast))
        for child in children:  # One that cannot start would keep the others waiting for half an hour.
            if child.answer() is None:
                raise ConfigError(f"a training worker {child.ending()}: try --workers 1")
        yield stack.enter_context(joined(0, workers, meeting))
