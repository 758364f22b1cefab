"""`ismcts`: the tree search that the literature would pick as a baseline."""

import numpy as np

from st_env import Rules

from ._agent import Agent, Ratings, blank_ratings
from ._kernels import choice, trees

DEFAULT_SIMULATIONS = 1000


class Ismcts(Agent):
    """Plays its most visited move. It knows nothing but the rules and the greedy policy."""

    # Exploration, the weight of the greedy bias, and widening.
    _settings = (0.25, 0.03, 0.5)

    def __init__(self, name: str, rules: Rules, seed: int, simulations: int | None) -> None:
        super().__init__(name, rules, seed)
        self._simulations = simulations or DEFAULT_SIMULATIONS

    def _rate(self, views: np.ndarray, seeds: np.ndarray) -> Ratings:
        actions, visits, _ = blank_ratings(views)
        wins = np.empty(len(views), np.float32)
        choice.list_actions(views, actions)
        noise = self._noise(views, seeds)
        trees.search_trees(
            self._record, views, noise, self._simulations, self._settings, actions, visits, wins
        )
        return Ratings(actions, np.log(visits + 1e-6), wins)
