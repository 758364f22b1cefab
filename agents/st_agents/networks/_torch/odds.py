"""The `odds` network: one encoder for all lanes, a trunk for the whole game, and a score for each move."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from st_env._core.layout import MAX_LANES
from st_env._support import Int, Model

from ..._kernels.odds import SCORE, WIDTH
from .._encodings import ODDS_FEATURES, Encoded
from .network import Network, fast_dtype, seeded

# The layers learn a correction to the odds model's score of a move, times this and a learned `trust`.
_PRIOR = 6

Width = Annotated[Int, Field(ge=8, le=2048)]


class OddsShape(Model):
    """The widths of the layers. No weight depends on the rules, so a network can move to a variant."""

    lane: Width = 96
    trunk: Width = 192
    move: Width = 64


def _apply(layer: nn.Linear, x: Tensor) -> Tensor:
    """A layer in the precision of its input; the weights themselves stay float32."""
    return functional.linear(
        x, layer.weight.to(x.dtype), None if layer.bias is None else layer.bias.to(x.dtype)
    )


def _normal(x: Tensor) -> Tensor:
    """Without this, most units of the trunk die early in training."""
    return functional.layer_norm(x, x.shape[-1:])


class OddsNetwork(Network):
    kind, encoding = "odds", ODDS_FEATURES

    def __init__(self, shape: OddsShape, seed: int = 0) -> None:
        super().__init__()
        self.shape = shape
        lane, trunk, move = shape.lane, shape.trunk, shape.move
        with seeded(seed):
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

    def forward(self, batch: Encoded) -> tuple[Tensor, Tensor, Tensor | None]:
        device = self.place.device
        summaries, lanes, moves = (
            torch.from_numpy(bits).to(device).view(torch.bfloat16).to(fast_dtype(device))
            for bits in (*batch.by_view, batch.by_move[0])
        )
        rows, count = lanes.shape[:2]
        x = _apply(self.lane_in, lanes)
        x += _apply(self.table_to_lane, summaries)[:, None]
        x += self.place[:count].to(x.dtype)
        x = _apply(self.lane_hidden, x.relu_().flatten(0, 1)).relu_().unflatten(0, (rows, count))
        trunk = _normal(_apply(self.trunk_in, torch.cat([x.sum(1) / 3, summaries], 1))).relu()
        trunk = trunk + _normal(_apply(self.trunk_hidden, trunk)).relu()
        x = (x + _apply(self.trunk_to_lane, trunk)[:, None] / 4).relu_()

        # A move is scored in the light of its lane, or of the trunk if it has none.
        settings = torch.cat([_apply(self.lane_to_move, x.flatten(0, 1)), _apply(self.trunk_to_move, trunk)])
        owners, homes = batch.owners, batch.by_move[1][: len(batch.actions)]
        setting = np.zeros(len(moves), np.int64)
        setting[: len(owners)] = np.where(homes < 0, rows * count + owners, owners * count + homes)
        y = _apply(self.move_in, moves)
        y += settings.index_select(0, torch.from_numpy(setting).to(device))
        y = _apply(self.move_hidden, y.relu_()).relu_()
        logits = y.float() @ self.logit.weight[0] + _PRIOR * self.trust * moves[:, SCORE].float()
        values = (self.value(trunk.float())[:, 0] / 8).tanh()
        views = len(batch.counts)
        taken = self.lane_value(x[:views].float())[..., 0].tanh() if torch.is_grad_enabled() else None
        return logits[: len(owners)], values[:views], taken
