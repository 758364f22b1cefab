"""Moving many arrays to a device, or back, in one transfer that nothing waits for until it must."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .._encodings import Layout

_ALIGNMENT = 256  # Bytes: what CUDA's own allocator keeps to.


class Upload:
    """One block of host memory, which is cut into arrays, filled, and sent."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._is_cuda = device, device.type == "cuda"

    def allocate(self, layout: Layout) -> list[np.ndarray]:
        self._spans, end = [], 0
        for shape, dtype in layout:
            start = -(-end // _ALIGNMENT) * _ALIGNMENT
            end = start + math.prod(shape) * np.dtype(dtype).itemsize
            self._spans.append(slice(start, end))
        self._block = torch.empty(end, dtype=torch.uint8, pin_memory=self._is_cuda)
        block = self._block.numpy()
        self._arrays = [
            block[span].view(dtype).reshape(shape)
            for span, (shape, dtype) in zip(self._spans, layout, strict=True)
        ]
        return self._arrays

    def send(self) -> list[Tensor]:
        """The arrays on the device. On a CPU they share their memory with those that were filled."""
        tensors = [torch.from_numpy(array) for array in self._arrays]
        if self._device.type == "cpu":
            return tensors
        block = self._block.to(self._device, non_blocking=self._is_cuda)
        return [block[span].view(x.dtype).view(x.shape) for span, x in zip(self._spans, tensors, strict=True)]


def upload(arrays: Sequence[np.ndarray], device: torch.device) -> list[Tensor]:
    if device.type == "cpu":
        return [torch.from_numpy(array) for array in arrays]
    transfer = Upload(device)
    for room, array in zip(transfer.allocate([(x.shape, x.dtype) for x in arrays]), arrays, strict=True):
        room[...] = array
    return transfer.send()


class Download:
    """Copies of float32 tensors, which set out for the host as soon as the device has made them."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        flat = torch.cat([tensor.detach().flatten() for tensor in tensors])
        self._shapes = [tensor.shape for tensor in tensors]
        self._host = flat.to("cpu", non_blocking=flat.is_cuda)
        self._arrival = torch.cuda.current_stream(flat.device).record_event() if flat.is_cuda else None

    def wait(self) -> list[np.ndarray]:
        if self._arrival is not None:
            self._arrival.synchronize()
        parts = self._host.split([shape.numel() for shape in self._shapes])
        return [part.numpy().reshape(shape).copy() for part, shape in zip(parts, self._shapes, strict=True)]
