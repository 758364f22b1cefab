"""What every agent is: something that picks moves from views, one at a time or by the batch."""

from typing import Any, NamedTuple

import numpy as np

from st_env import Game, PositionError, Rules, SchottenError
from st_env._games import views_of
from st_env._rules import codebook
from st_env._support import generators, tidy_keys

from ._kernels import Scores, blank_scores, list_actions, move_counts, softmax_rows, view_noise


class Analysis(NamedTuple):
    """An agent's opinion of a view.

    `moves`: each legal move with its probability, the agent's choice first. `win`: the mover's
    expected score from 0 to 1 (a draw is half), or None if the agent has no estimate.
    """

    moves: dict[str, float]
    win: float | None


class Agent:
    """A player under one set of rules. Equal views and equal seeds give equal moves.

    Inside the project, views are STATE records from which the core has removed the hidden cards,
    each the view of the player to move in a live game; `seeds` is int64, one for each view.
    """

    _searches = False  # Whether a move takes long.

    def __init__(self, name: str, rules: Rules, seed: int = 0) -> None:
        self.name, self.rules = name, rules
        self._seed = generators(seed, 1, 2)

    @property
    def _record(self) -> np.ndarray:
        return codebook(self.rules).record

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.rules}>"

    def _score(self, views: np.ndarray, seeds: np.ndarray) -> Scores:
        """An agent has this or `_act` of its own. One that only acts gives its other moves no chance."""
        actions, scores, _ = blank_scores(views)
        list_actions(views, actions)
        scores[actions != np.repeat(self._act(views, seeds), move_counts(views))] = -1000
        return Scores(actions, scores)

    def _act(self, views: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """int64 [B]: a legal action for each view."""
        return self._score(views, seeds).best(views)

    def _noise(self, views: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        noise = np.empty(len(views), np.int64)
        view_noise(self._record, views, seeds, noise)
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
            scored = self._score(views, self._seed)
            ranked = [each for each in scored.actions[np.argsort(-scored.scores)].tolist() if each in allowed]
            if not ranked:
                raise SchottenError("none of the moves offered is legal in this view")
            action = ranked[0]
        return self.rules.move(action)

    def analyse(self, view: dict[str, Any]) -> Analysis:
        """Rank the legal moves of the view of the player to move."""
        views = self._read(view)
        scored = self._score(views, self._seed)
        probabilities = softmax_rows(move_counts(views), scored.scores)
        order = np.argsort(-scored.scores, kind="stable")
        moves = {self.rules.move(scored.actions[row]): float(probabilities[row]) for row in order}
        return Analysis(moves, None if scored.wins is None else float(scored.wins[0]))
