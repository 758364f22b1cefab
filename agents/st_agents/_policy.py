"""A network as an agent."""

import numpy as np

from st_env import Rules

from ._agent import Agent, Ratings
from ._encoding import Encoder
from ._network import Network

_CHUNK = 256  # Views in one forward pass: its activations then stay in the processor's cache.


class Policy(Agent):
    """Plays the move that the network likes best."""

    def __init__(self, name: str, rules: Rules, seed: int, network: Network) -> None:
        super().__init__(name, rules, seed)
        self._network, self._encode = network, Encoder(rules)

    def _evaluate(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Actions [N], logits [N] and values [B]."""
        parts = []
        for start in range(0, len(views), _CHUNK):
            batch = self._encode(views[start : start + _CHUNK])
            parts.append((batch.actions, *self._network.infer(batch)))
        actions, logits, values = (np.concatenate(column) for column in zip(*parts, strict=True))
        return actions, logits, values

    def _rate(self, views: np.ndarray, seeds: np.ndarray) -> Ratings:
        actions, logits, values = self._evaluate(views)
        return Ratings(actions, logits, (values + 1) / 2)
