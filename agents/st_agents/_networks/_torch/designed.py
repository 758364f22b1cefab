"""The built-in networks on torch, which is how they learn."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from st_env._support import Model
from st_env.pickles import pickled_in

from ..._kernels import FLOOR, add_rows, add_rows_gradient, pool_gradient, pool_rows
from ..._migrations import pickled_network
from .._layers import DESIGNS, ArrayNetwork, CardsShape, NetworkOutput, widened
from .device_batch import DeviceBatch
from .network import Network, fast_dtype, seeded


def _array(x: Tensor) -> np.ndarray:
    x = x.detach().contiguous()
    return (x.view(torch.uint16) if x.dtype == torch.bfloat16 else x).numpy()


class _AddRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: Tensor, index: np.ndarray) -> Tensor:
        add_rows(_array(x), _array(rows), index)
        ctx.mark_dirty(x)
        ctx.save_for_backward(x)
        ctx.index, ctx.shape = index, rows.shape
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:  # type: ignore[override]
        of_x, of_rows = gradient.new_empty(gradient.shape), torch.zeros(ctx.shape)
        add_rows_gradient(
            _array(*ctx.saved_tensors), _array(gradient), ctx.index, _array(of_x), of_rows.numpy()
        )
        return of_x, of_rows, None


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, groupings: tuple[tuple[np.ndarray, int], ...]) -> tuple[Tensor, ...]:
        pooled = tuple(torch.empty(groups, x.shape[1]) for _, groups in groupings)
        for (index, _), out in zip(groupings, pooled, strict=True):
            pool_rows(_array(x), index, out.numpy())
        ctx.save_for_backward(x, *pooled)
        ctx.groupings = groupings
        return pooled

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        x, *pooled = ctx.saved_tensors
        of_x = x.new_zeros(x.shape)
        for (index, _), each, gradient in zip(ctx.groupings, pooled, gradients, strict=True):
            pool_gradient(_array(x), index, _array(gradient / each), _array(of_x))
        return of_x, None


class TorchOps:
    """Layers work in the precision of their input; the weights themselves stay float32.

    Our own kernels gather and scatter on a CPU, where torch needs several passes for each.
    """

    def __init__(self, network: nn.Module, compiled: bool = True, in_float32: bool = False) -> None:
        self._network, self._device, self.learning = (
            network,
            next(network.parameters()).device,
            torch.is_grad_enabled(),
        )
        self._dtype = torch.float32 if in_float32 else fast_dtype(self._device)
        self._compiled = compiled and self._device.type == "cpu"

    def index(self, size: int, entry: int) -> Tensor:
        return torch.full((size,), entry, device=self._device)

    def where(self, condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return torch.where(condition, x, y)

    def features(self, stored: Tensor) -> Tensor:
        return (stored if stored.dtype == torch.int8 else stored.view(torch.bfloat16)).to(self._dtype)

    def exact(self, x: Tensor) -> Tensor:
        return x.float()

    def weight(self, name: str) -> Tensor:
        return getattr(self._network, name)

    def linear(self, name: str, x: Tensor, scale: float = 1) -> Tensor:
        def scaled(weight: Tensor) -> Tensor:
            return (weight if scale == 1 else weight * scale).to(x.dtype)

        layer = getattr(self._network, name)
        return functional.linear(x, scaled(layer.weight), None if layer.bias is None else scaled(layer.bias))

    def relu(self, x: Tensor) -> Tensor:
        return x.relu_() if x._base is None else x.relu()  # Overwriting a view costs copies in the gradient.

    def tanh(self, x: Tensor) -> Tensor:
        return x.tanh()

    def normal(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:])

    def join(self, parts: list[Any], axis: int) -> Tensor:
        return torch.cat(parts, axis)

    def rows(self, x: Tensor, index: Tensor) -> Tensor:
        return x.index_select(0, index)

    def add_rows(self, x: Tensor, rows: Tensor, index: Tensor) -> Tensor:
        if self._compiled:
            return _AddRows.apply(x, rows, index.numpy())
        return x.add_(self.rows(rows, index)).relu_()

    def pool(self, x: Tensor, *groupings: tuple[Tensor, int]) -> tuple[Tensor, ...]:
        if self._compiled:
            pooled = _Pool.apply(x, tuple((index.numpy(), groups) for index, groups in groupings))
            return tuple(each.to(x.dtype) for each in pooled)
        squares = x.float().square()
        sums = (
            squares.new_full((groups, x.shape[1]), FLOOR).index_add(0, index, squares)
            for index, groups in groupings
        )
        return tuple(each.sqrt().to(x.dtype) for each in sums)


@pickled_in("st_agents._networks._torch")
class DesignedNetwork(Network):
    def __init__(self, kind: str, shape: Model, seed: int = 0) -> None:
        super().__init__()
        design = DESIGNS[kind]
        self.kind, self.shape, self.encoding = kind, shape, design.encoding
        shapes = design.weights(shape)
        with seeded(seed):
            for name, size in shapes.items():
                layer, _, part = name.partition(".")
                if part == "weight":
                    self.add_module(layer, nn.Linear(size[1], size[0], bias=f"{layer}.bias" in shapes))
                elif not part:
                    self.register_parameter(
                        name, nn.Parameter(0.1 * torch.randn(size) if size else torch.ones(()))
                    )
            for layer, each in self.named_children():
                assert isinstance(each, nn.Linear)
                gain = 0.0 if layer.endswith("_out") else 0.1 if each.out_features == 1 else 1.0
                nn.init.normal_(each.weight, std=gain / each.in_features**0.5)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(pickled_network(state))

    def forward(self, batch: DeviceBatch) -> NetworkOutput:
        return DESIGNS[self.kind].forward(TorchOps(self, in_float32=self.in_float32), self.shape, batch)

    def as_kind(self, kind: str) -> "DesignedNetwork":
        """This network as a later one of `SEE_CARDS`, with further inputs that as yet it ignores."""
        sizes, own = DESIGNS[kind].weights(self.shape), self.state_dict()
        weights = {name: np.zeros(size, np.float32) for name, size in sizes.items()}
        for name, each in own.items():
            weights[name][tuple(map(slice, each.shape))] = each.numpy()
        return DesignedNetwork(kind, self.shape)._with(weights)

    def at_least(self, sizes: dict[str, int]) -> "DesignedNetwork":
        """This network, one of `SEE_CARDS`, with units and blocks added up to these sizes."""
        assert isinstance(self.shape, CardsShape)
        larger = {key: max(size, getattr(self.shape, key)) for key, size in sizes.items()}
        shape, own = self.shape.model_copy(update=larger), self.state_dict()
        grown = DesignedNetwork(self.kind, shape)
        weights = {name: each.numpy() for name, each in grown.state_dict().items()}
        kept = {name: each.shape for name, each in weights.items() if name in own}
        return grown._with(weights | widened(own, self.shape, shape, kept))

    def _with(self, weights: dict[str, np.ndarray]) -> "DesignedNetwork":
        self.load_state_dict({name: torch.from_numpy(x) for name, x in weights.items()})
        return self

    def player(self) -> Any:
        if self.device.type != "cpu" or (fast_dtype(self.device) != torch.float32 and not self.in_float32):
            return self
        return ArrayNetwork(
            self.kind, self.shape, {name: _array(each) for name, each in self.named_parameters()}
        )
