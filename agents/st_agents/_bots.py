"""The built-in bots: random, greedy and odds."""

import numpy as np

from st_env import Rules

from ._agent import Agent, Ratings, blank_ratings
from ._kernels import choice, features, greedy
from ._tuned import tuned_for

# Scores are multiplied by this, so that their softmax ranks moves with sensible shares.
_SHARPNESS = 8


class RandomBot(Agent):
    """Every legal move is equally likely."""

    def _rate(self, views: np.ndarray, seeds: np.ndarray) -> Ratings:
        ratings = blank_ratings(views)
        choice.list_actions(views, ratings.actions)
        return ratings

    def _act(self, views: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        choice.uniform_actions(views, self._noise(views, seeds), actions)
        return actions


class GreedyBot(Agent):
    """Builds the best formation that it can on its own sides, and counts no cards."""

    def _rate(self, views: np.ndarray, seeds: np.ndarray) -> Ratings:
        actions, scores, _ = blank_ratings(views)
        greedy.greedy_scores(self._record, views, seeds, actions, scores)
        return Ratings(actions, scores * _SHARPNESS)


class OddsBot(Agent):
    """Counts the unseen cards and plays for the chance of winning each lane, weighted by its worth."""

    def __init__(self, name: str, rules: Rules, seed: int = 0) -> None:
        super().__init__(name, rules, seed)
        self._tuned = tuned_for(rules)

    def _rate(self, views: np.ndarray, seeds: np.ndarray) -> Ratings:
        actions, scores, _ = blank_ratings(views)
        features.odds_scores(self._record, self._tuned, views, seeds, actions, scores)
        return Ratings(actions, scores * _SHARPNESS)
