"""`mlp`: the plain baseline, and the example to copy for a network of your own."""

import numpy as np
import torch
from torch import Tensor, nn

import st_env


def _perceptron(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU()
    )


class Mlp(nn.Module):
    """Sees the environments' observation, and is told nothing about colours, values or formations.

    One perceptron reads each lane's part of it. Another reads the rest, with the sum of the lanes.
    A move on a lane is scored from that lane and the whole; any other move from the whole alone.
    """

    def __init__(self, rules: st_env.Rules, width: int = 128) -> None:
        super().__init__()
        places = np.arange(sum(np.prod(shape) for shape in rules.observation_parts().values()))
        parts, lanes = rules.split_observation(places), rules.lanes
        by_lane = np.hstack([*parts["sides"], parts["lanes"]])
        self.by_lane = nn.Buffer(torch.tensor(by_lane), persistent=False)
        self.rest = nn.Buffer(torch.tensor(np.setdiff1d(places, by_lane)), persistent=False)

        # Where each action's logit lies: among those of its lane, by the rest of its spelling, or after them.
        moves = [rules.move(action).replace("@", " ").rpartition(" ") for action in range(rules.num_actions)]
        kinds = list(dict.fromkeys(kind for kind, _, lane in moves if lane.isdigit()))
        others = iter(range(lanes * len(kinds), rules.num_actions + lanes * len(kinds)))
        order = [
            (int(lane) - 1) * len(kinds) + kinds.index(kind) if lane.isdigit() else next(others)
            for kind, _, lane in moves
        ]
        self.order = nn.Buffer(torch.tensor(order), persistent=False)

        self.lane = _perceptron(by_lane.shape[1], width)
        self.place = nn.Parameter(torch.zeros(lanes, width))
        self.whole = _perceptron(len(self.rest) + width, 2 * width)
        self.back = nn.Linear(2 * width, width)
        self.lane_moves = nn.Sequential(
            nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, len(kinds))
        )
        self.other_moves = nn.Linear(2 * width, rules.num_actions - lanes * len(kinds))
        self.value = nn.Linear(2 * width, 1)

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """From float32 [B, entries] and bool [B, actions] to logits [B, actions] and a value [B]."""
        lanes = self.lane(observation[:, self.by_lane].clamp(max=1)) + self.place
        whole = self.whole(torch.cat([observation[:, self.rest].log1p(), lanes.mean(1)], 1))
        on_lanes = self.lane_moves(lanes + self.back(whole)[:, None])
        logits = torch.cat([on_lanes.flatten(1), self.other_moves(whole)], 1)
        return logits[:, self.order], (self.value(whole)[:, 0] / 8).tanh()
