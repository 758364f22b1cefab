"""`+search`: one more step of policy improvement, at the table.

The hidden cards are dealt many times. On every deal each promising move is followed by a few turns
of the network's own play, each side seeing only its view, and the position reached is valued by
the network. The rollouts of many games are played together.

Deals are uniform. The table does say a little about the other hand, but weighting the deals by it
made no measurable difference to how the moves compare.
"""

from collections import deque
from typing import Any

import numpy as np

from st_env import Rules, Views
from st_env._games import Running

from .._agent import Agent
from .._kernels import UNSOLVED, Scores, best_rows, interruptibly, move_counts, solve_moves
from ..networks import Evaluator, restore_evaluating
from .race import Race, race

DEFAULT_BUDGET = 6000  # Positions that the network may evaluate for one move: about half a second's worth.
_DEEPER = (4000, 30_000)  # A rollout lasts two of the searcher's turns, and one more from each such budget.
_SOLVER_SHARE = 100  # Positions that the solver may visit in the time of one evaluation.
_MOST_ROLLOUTS = 4096  # No more join those that are played at once.
_LEAST_SHARE, _LEAST_BUDGET = 0.15, 1500  # For a game that looks decided.
_LONE_DEALS = 16
_PROVEN = 100  # What a proven result adds to a logit.


class Search(Agent):
    __setstate__ = restore_evaluating
    _searches = True

    def __init__(self, name: str, rules: Rules, seed: int, evaluator: Evaluator, budget: int | None) -> None:
        super().__init__(name, rules, seed)
        self._evaluate, self._budget = evaluator, budget or DEFAULT_BUDGET
        self._recalls = evaluator.recalls

    @property
    def _turns(self) -> int:
        return 2 + sum(self._budget >= each for each in _DEEPER)

    def _act(self, views: Views) -> np.ndarray:
        return self._score(views, lone_deals=0).best(views._records)

    def _score(self, views: Views, lone_deals: int = _LONE_DEALS) -> Scores:
        actions, logits, values = self._evaluate(views)
        counts, races = move_counts(views._records), {}
        starts, cost = np.cumsum(counts) - counts, self._turns * (4 if self.rules.tactics else 2)
        for i, noise in enumerate(self._noise(views)):
            rows = slice(starts[i], starts[i] + counts[i])
            if (value := self._solve(views._records[i : i + 1], actions[rows], logits[rows])) is None:
                rng = np.random.default_rng(int(noise) % (1 << 64))
                races[i] = actions[rows], race(logits[rows], self._worth(values[i]) // cost, lone_deals, rng)
            else:
                values[i] = value
        self._run(views, races, values)
        return Scores(actions, logits, (values + 1) / 2)

    def _worth(self, value: float) -> int:
        """The budget for a position of this value: less when the result is in less doubt."""
        share = min(1, max(_LEAST_SHARE, 2 * (1 - value**2)))
        return max(int(share * self._budget), min(self._budget, _LEAST_BUDGET))

    def _solve(self, view: np.ndarray, actions: np.ndarray, logits: np.ndarray) -> float | None:
        """Where nothing is hidden, add exact results to the logits. Returns the value, if proven."""
        if self.rules.game != "st1" or self.rules.tactics or view["deck_size"].any():
            return None
        order, results = np.argsort(-logits, kind="stable"), np.empty(len(actions), np.int64)
        given = (self._record, view, actions[order], _SOLVER_SHARE * self._budget, results)
        interruptibly(lambda _: solve_moves(*given), self._budget > DEFAULT_BUDGET)
        unsolved = results == UNSOLVED
        logits[order] += _PROVEN * np.where(unsolved, 0, results)
        return float(results.max()) if results.max() == 1 or not unsolved.any() else None

    def _run(self, views: Views, races: dict[int, tuple[np.ndarray, Race]], values: np.ndarray) -> None:
        """Play what the race of each numbered view asks for, and put its result among the values."""
        waiting: deque[tuple[int, Any]] = deque((i, None) for i in races)
        while waiting:
            asked: dict[int, tuple[np.ndarray, ...]] = {}  # The view, move and seed of each rollout.
            size = 0
            while waiting and size < _MOST_ROLLOUTS:
                i, results = waiting.popleft()
                actions, running = races[i]
                try:
                    rows, seeds = running.send(results)
                except StopIteration as end:
                    values[i] = values[i] if end.value is None else end.value
                    continue
                asked[i] = np.broadcast_arrays(i, actions[rows, None], seeds)
                size += len(rows) * len(seeds)
            if asked:
                owners, moves, seeds = (
                    np.concatenate(each, None) for each in zip(*asked.values(), strict=True)
                )
                results = self._roll_out(views._take(owners), moves, seeds)
                for i, (grid, *_) in asked.items():
                    waiting.appendleft((i, results[owners == i].reshape(grid.shape)))

    def _roll_out(self, views: Views, moves: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """For each view, its player's value after that move on the deal of that seed."""
        games, searchers = Running.imagined(views, seeds), views.player
        results, turns = np.empty(len(moves)), np.zeros(len(moves), np.int64)
        while len(games.live):
            me = searchers[games.live]
            waiting = games.states["player"] != me
            rewards, done = games.step(moves)
            turns[games.live] += waiting & (games.states["player"] == me)
            results[games.live[done]] = rewards[done, me[done]]
            games.drop(done)
            if not len(games.live):
                break
            legal, logits, values = self._evaluate(games.views())
            done = turns[games.live] >= self._turns  # Only ever as his turn begins, so the value is his.
            results[games.live[done]] = values[done]
            moves = legal[best_rows(move_counts(games.states), logits)[~done]]
            games.drop(done)
        return results
