"""What every agent is: something that picks moves from views, one at a time or by the batch."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from st_env import Game, PositionError, Rules, SchottenError
from st_env._input import generators, tidy_keys
from st_env._position import views_of
from st_env._rules import tables

from ._kernels import choice


class Analysis(NamedTuple):
    """An agent's opinion of a view.

    `moves`: each legal move with its probability, the agent's choice first. `win`: the mover's
    expected score from 0 to 1 (a draw is half), or None if the agent has no estimate.
    """

    moves: dict[str, float]
    win: float | None


class Ratings(NamedTuple):
    """The legal moves of B views, N in all, one view after another."""

    actions: np.ndarray  # int64 [N]
    scores: np.ndarray  # float32 [N]: the agent plays the highest, and their softmax ranks the rest.
    wins: np.ndarray | None = None  # float32 [B]


def move_counts(views: np.ndarray) -> np.ndarray:
    return views["moves"].astype(np.int64)


def blank_ratings(views: np.ndarray) -> Ratings:
    total = int(views["moves"].sum())
    return Ratings(np.empty(total, np.int64), np.zeros(total, np.float32))


def best_rows(counts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    rows = np.empty(len(counts), np.int64)
    choice.best_rows(counts, scores, rows)
    return rows


def softmax_rows(counts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    probabilities = np.empty(len(scores), np.float32)
    choice.softmax_rows(counts, scores, probabilities)
    return probabilities


class Agent(ABC):
    """A player under one set of rules. Equal views and equal seeds give equal moves.

    Inside the project, views are STATE records from which the core has removed the hidden cards,
    each the view of the player to move in a live game; `seeds` is int64, one for each view.
    """

    def __init__(self, name: str, rules: Rules, seed: int = 0) -> None:
        self.name, self.rules = name, rules
        self._seed = generators(seed, 1, 2)
        self._record = tables(rules).record

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.rules}>"

    @abstractmethod
    def _rate(self, views: np.ndarray, seeds: np.ndarray) -> Ratings: ...

    def _act(self, views: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """int64 [B]: a legal action for each view."""
        ratings = self._rate(views, seeds)
        return ratings.actions[best_rows(move_counts(views), ratings.scores)]

    def _noise(self, views: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        noise = np.empty(len(views), np.int64)
        choice.view_noise(self._record, views, seeds, noise)
        return noise

    def _read(self, view: dict[str, Any]) -> np.ndarray:
        game = Game.from_view(view, seed=0)
        if game.rules != self.rules:
            raise PositionError(f"view: it is of {game.rules}, but {self.name} was loaded for {self.rules}")
        if game.outcome is not None:
            raise PositionError("view: the game is over, so there is no move to choose")
        if int(tidy_keys(view)["viewer"]) != game.player:
            raise PositionError(f"view: player {game.player} is to move, but it is the other player's view")
        return views_of(self.rules, game._states)

    def choose(self, view: dict[str, Any], legal: list[str]) -> str:
        """The move to make, among `legal`, from the view of the player to move."""
        views = self._read(view)
        allowed = {self.rules.action(move) for move in legal}
        action = int(self._act(views, self._seed)[0])
        if action not in allowed:
            ratings = self._rate(views, self._seed)
            ranked = [
                each for each in ratings.actions[np.argsort(-ratings.scores)].tolist() if each in allowed
            ]
            if not ranked:
                raise SchottenError("none of the moves offered is legal in this view")
            action = ranked[0]
        return self.rules.move(action)

    def analyse(self, view: dict[str, Any]) -> Analysis:
        """Rank the legal moves of the view of the player to move."""
        views = self._read(view)
        ratings = self._rate(views, self._seed)
        probabilities = softmax_rows(move_counts(views), ratings.scores)
        order = np.argsort(-ratings.scores, kind="stable")
        moves = {self.rules.move(ratings.actions[row]): float(probabilities[row]) for row in order}
        return Analysis(moves, None if ratings.wins is None else float(ratings.wins[0]))
