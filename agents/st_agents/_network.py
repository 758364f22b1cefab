"""The network: one encoder shared by all lanes, a trunk for the whole table, and a score for each move."""

import functools
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from st_env._core.layout import MAX_LANES
from st_env._input import Int, Model

from ._encoding import Encoded
from ._kernels.moves import SCORE
from ._kernels.work import WIDTH

# The layers learn a correction to the odds model's score of a move, times this and a learned `trust`.
_PRIOR = 6

Width = Annotated[Int, Field(ge=8, le=2048)]


class Shape(Model):
    """The widths of the layers. No weight depends on the rules, so a network can move to a variant."""

    lane: Width = 96
    trunk: Width = 192
    move: Width = 64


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


def _apply(layer: nn.Linear, x: Tensor) -> Tensor:
    """A layer in the precision of its input; the weights themselves stay float32."""
    return functional.linear(
        x, layer.weight.to(x.dtype), None if layer.bias is None else layer.bias.to(x.dtype)
    )


def _normal(x: Tensor) -> Tensor:
    """Without this, most units of the trunk die early in training."""
    return functional.layer_norm(x, x.shape[-1:])


class Network(nn.Module):
    def __init__(self, shape: Shape, seed: int = 0) -> None:
        super().__init__()
        self.shape = shape
        lane, trunk, move = shape.lane, shape.trunk, shape.move
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.place = nn.Parameter(0.1 * torch.randn(MAX_LANES, lane))
            self.trust = nn.Parameter(torch.ones(()))
            self.lane_in = nn.Linear(WIDTH, lane, bias=False)
            self.table_to_lane = nn.Linear(WIDTH, lane)
            self.lane_hidden = nn.Linear(lane, lane)
            self.trunk_in = nn.Linear(lane + WIDTH, trunk)
            self.trunk_hidden = nn.Linear(trunk, trunk)
            self.trunk_to_lane = nn.Linear(trunk, lane)
            self.lane_to_move = nn.Linear(lane, move)
            self.trunk_to_move = nn.Linear(trunk, move)
            self.move_in = nn.Linear(WIDTH, move, bias=False)
            self.move_hidden = nn.Linear(move, move // 2)
            self.logit = nn.Linear(move // 2, 1, bias=False)
            self.value = nn.Linear(trunk, 1)
            self.lane_value = nn.Linear(lane, 1)
            for layer in self.modules():
                if isinstance(layer, nn.Linear):
                    gain = 0.1 if layer.out_features == 1 else 1.0
                    nn.init.normal_(layer.weight, std=gain / layer.in_features**0.5)

    def forward(self, batch: Encoded) -> tuple[Tensor, Tensor, Tensor]:
        """float32 logits [N] of the legal moves, values [B] from -1 to 1 for the player to move,
        and the lanes' codes [B, L, lane], from which `lane_values` foretells who takes each."""
        device = self.place.device
        tables, lanes, moves = (
            torch.from_numpy(bits).to(device).view(torch.bfloat16).to(fast_dtype(device))
            for bits in batch[:3]
        )
        rows, count = lanes.shape[:2]
        x = _apply(self.lane_in, lanes)
        x += _apply(self.table_to_lane, tables)[:, None]
        x += self.place[:count].to(x.dtype)
        x = _apply(self.lane_hidden, x.relu_().flatten(0, 1)).relu_().unflatten(0, (rows, count))
        trunk = _normal(_apply(self.trunk_in, torch.cat([x.sum(1) / 3, tables], 1))).relu()
        trunk = trunk + _normal(_apply(self.trunk_hidden, trunk)).relu()
        x = (x + _apply(self.trunk_to_lane, trunk)[:, None] / 4).relu_()

        # A move is scored in the light of its lane, or of the trunk if it has none.
        settings = torch.cat([_apply(self.lane_to_move, x.flatten(0, 1)), _apply(self.trunk_to_move, trunk)])
        owners = batch.owners
        setting = np.zeros(len(moves), np.int64)
        setting[: len(owners)] = np.where(
            batch.homes < 0, rows * count + owners, owners * count + batch.homes
        )
        y = _apply(self.move_in, moves)
        y += settings.index_select(0, torch.from_numpy(setting).to(device))
        y = _apply(self.move_hidden, y.relu_()).relu_()
        logits = y.float() @ self.logit.weight[0] + _PRIOR * self.trust * moves[:, SCORE].float()
        values = (self.value(trunk.float())[:, 0] / 8).tanh()
        return logits[: len(owners)], values[: len(batch.counts)], x[: len(batch.counts)]

    def lane_values(self, codes: Tensor) -> Tensor:
        return self.lane_value(codes.float())[..., 0].tanh()

    def infer(self, batch: Encoded) -> tuple[np.ndarray, np.ndarray]:
        with torch.inference_mode():
            logits, values, _ = self(batch)
        return logits.cpu().numpy(), values.cpu().numpy()
