"""Evaluators, and a network as one: the agent that plays its best move."""

from typing import Any, Protocol

import numpy as np

from st_env import Rules, Views
from st_env._games import records_of
from st_env.pickles import pickled_in

from .._agent import Agent, AgentError
from .._kernels import Scores, move_counts
from .._migrations import pickled_policy
from ._encodings import ENCODINGS, HAVE_HISTORIES

VIEWS_IN_A_PASS = 128  # The activations of so many stay in the processor's cache.
VIEWS_IN_A_GPU_PASS = 8192


class Evaluator(Protocol):
    """What `Search` and `rollout` need of a network, or of anything in its place."""

    def evaluate(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        """Logits, float32 [B, num_actions], with -inf at each illegal action, and values, float32 [B], from
        -1 to 1 for the player to move."""


def all_logits(views: Views, actions: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """float32 [B, num_actions], from the actions [N] and logits [N] of the legal moves, view after view."""
    found = np.full((len(views), views.rules.num_actions), -np.inf, np.float32)
    found[np.arange(len(views)).repeat(move_counts(records_of(views))), actions] = logits
    return found


@pickled_in("st_agents")
class Policy(Agent):
    """Plays a network's best move. The network names its `encoding`, and can `infer` from what that gives."""

    _views_in_a_pass, _threads = VIEWS_IN_A_PASS, 1

    def __init__(
        self, name: str, rules: Rules, network: Any, views_in_a_pass: int = VIEWS_IN_A_PASS, threads: int = 1
    ) -> None:
        super().__init__(name, rules)
        self._network, self._views_in_a_pass, self._threads = network, views_in_a_pass, threads
        self.needs_history = network.encoding in HAVE_HISTORIES

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(pickled_policy(state))

    def _infer(self, views: Views) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The legal actions [N], a logit for each, and the values [B]."""
        parts, step = [], self._views_in_a_pass
        for start in range(0, len(views), step):
            batch = ENCODINGS[self._network.encoding](
                views if len(views) <= step else views[start : start + step], self._threads
            )
            parts.append((batch.actions, *self._network.infer(batch)[:2]))
        actions, logits, values = (np.concatenate(column) for column in zip(*parts, strict=True))
        if not (np.isfinite(logits).all() and np.isfinite(values).all()):
            raise AgentError("a network gave NaN or infinity for a legal move or a value")
        return actions, logits, values.clip(-1, 1)

    def evaluate(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        """As for an `Evaluator`."""
        self._check_views(views, "evaluate")
        if not len(views):
            return np.empty((0, self.rules.num_actions), np.float32), np.empty(0, np.float32)
        actions, logits, values = self._infer(views)
        return all_logits(views, actions, logits), values

    def _score(self, views: Views) -> Scores:
        actions, logits, values = self._infer(views)
        return Scores(actions, logits, (values + 1) / 2)
