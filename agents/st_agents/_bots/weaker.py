"""`AGENT~0.3`: an agent that now and then misses its best move."""

import numpy as np

from st_env import Views
from st_env._games import records_of
from st_env.pickles import pickled_in

from .._agent import Agent
from .._kernels import Scores, move_counts, promote_next_best

NEXT_BEST = 3


@pickled_in("st_agents")
class Weaker(Agent):
    """With the chance `epsilon` it plays one of the agent's next best moves, each as often. Equals are
    ranked at random, so an agent that only names its move strays to any other."""

    def __init__(self, name: str, seed: int, agent: Agent, epsilon: float) -> None:
        super().__init__(name, agent.rules, seed)
        self._agent, self._epsilon = agent, epsilon
        self._searches, self.needs_history = agent._searches, agent.needs_history

    def _score(self, views: Views) -> Scores:
        scored, counts = self._agent._score(views), move_counts(records_of(views))
        scores, epsilons = scored.scores.astype(np.float32), np.array([self._epsilon], np.float64)
        promote_next_best(counts, scored.actions, self._noise(views), epsilons, NEXT_BEST, scores)
        return scored._replace(scores=scores)
