"""Evaluators, and the agent that plays an evaluator's best move."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from st_env import Rules

from .._agent import Agent
from .._kernels import Scores
from ._encodings import ENCODINGS

_CHUNK = 256  # Views in one forward pass: its activations then stay in the processor's cache.

# From B views to their legal actions [N], a logit for each, and values [B] from -1 to 1 for the mover.
Evaluator = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


@dataclasses.dataclass(frozen=True)
class NetworkEvaluator:
    """`network` names its `encoding`, and can `infer` logits and values from what that gives."""

    rules: Rules
    network: Any

    def __call__(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        parts = []
        for start in range(0, len(views), _CHUNK):
            batch = ENCODINGS[self.network.encoding](self.rules, views[start : start + _CHUNK])
            parts.append((batch.actions, *self.network.infer(batch)))
        actions, logits, values = (np.concatenate(column) for column in zip(*parts, strict=True))
        return actions, logits, values


def restore_evaluating(agent: Agent, state: dict[str, Any]) -> None:
    """The first release pickled a network and its encoder, in place of an evaluator."""
    if state.pop("_encode", None):
        state["_evaluate"] = NetworkEvaluator(state["rules"], state.pop("_network"))
    vars(agent).update(state)


class Policy(Agent):
    """Plays the move that an evaluator likes best."""

    __setstate__ = restore_evaluating

    def __init__(self, name: str, rules: Rules, seed: int, evaluator: Evaluator) -> None:
        super().__init__(name, rules, seed)
        self._evaluate = evaluator

    def _score(self, views: np.ndarray, seeds: np.ndarray) -> Scores:
        actions, logits, values = self._evaluate(views)
        return Scores(actions, logits, (values + 1) / 2)
