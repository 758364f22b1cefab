"""A stand-in for a GPU, on torch's `meta` device, that computes on the CPU and counts the transfers.

As on a real one, its tensors cannot meet the host's, or become numpy arrays. Whatever would make the host
wait for a result counts as a download.
"""

import contextlib
import sys
from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten, DEVICE = torch.ops.aten, torch.device("meta")
_WAITING = {
    aten._local_scalar_dense,
    aten.nonzero,
    aten.masked_select,
    aten.equal,
    aten._unique2,
    aten.bincount,
}
_INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        with torch.inference_mode(False):  # A view must be of the same kind as its base.
            tensor = cls._make_wrapper_subclass(
                cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=DEVICE
            )
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"OnDevice({self.held})"

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return Transfers().__torch_dispatch__(operation, types, args, kwargs)


def _waits(operation, args, kwargs):
    if operation is aten.repeat_interleave.Tensor:
        return kwargs.get("output_size") is None
    if operation.overloadpacket in _INDEXING:
        return any(each is not None and each.dtype == torch.bool for each in args[1])
    return operation.overloadpacket in _WAITING


class Transfers(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        there = [each for each in tensors if isinstance(each, OnDevice)]
        target = kwargs.get("device") or (DEVICE if there else None)
        if not there and target != DEVICE:
            return operation(*args, **kwargs)
        if operation.overloadpacket is aten.to:  # In inference mode it comes whole.
            with self:
                return operation.decompose(*args, **kwargs)
        if operation is aten.copy_.default and len(there) == 1:
            self.counts["up" if there[0] is args[0] else "down"] += 1
        elif operation is aten._to_copy.default and (target == DEVICE) != bool(there):
            self.counts["down" if there else "up"] += 1
        elif there and any(each.dim() and not isinstance(each, OnDevice) for each in tensors):
            raise RuntimeError(f"{operation} got tensors of the host and of the device")
        elif _waits(operation, args, kwargs):
            self.counts["down"] += 1
        if "device" in kwargs:
            kwargs["device"] = torch.device("cpu")
        own_args, own_kwargs = tree_map_only(OnDevice, lambda each: each.held, (args, kwargs))
        result = operation(*own_args, **own_kwargs)
        given = {
            id(getattr(each, "held", each)): each for each in tensors
        }  # What works in place gives these.
        if target != DEVICE:
            return result
        return tree_map_only(
            torch.Tensor, lambda each: given[id(each)] if id(each) in given else OnDevice(each), result
        )


@contextlib.contextmanager
def simulated_gpu(monkeypatch, memory=80 << 30):
    """Meanwhile `cuda` and `auto` mean this device. It gives the counts of transfers `up` and `down`."""
    for module in ("st_agents._networks._torch", "st_train._ppo.placement", "st_train._ppo.run"):
        monkeypatch.setattr(
            f"{module}.choose_device", lambda name, *_: torch.device("cpu") if name == "cpu" else DEVICE
        )
    monkeypatch.setattr("torch.cuda.mem_get_info", lambda _: (memory, memory))
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    monkeypatch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", lambda *_: None)
    monkeypatch.setattr("torch.nn.utils.clip_grad._device_has_foreach_support", lambda *_: True)
    with Transfers() as mode:
        yield mode.counts
