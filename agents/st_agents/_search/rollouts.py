"""`+search`: one more step of policy improvement, at the table.

The hidden cards are dealt many times. On every deal each promising move is followed by a few turns
of the network's own play, each side seeing only its view, and the position reached is valued by
the network. The policy then moves toward the moves that did better, the further the clearer the evidence.
"""

import numpy as np

from st_env import Rules, Views
from st_env._core import layout as L
from st_env._games import Running
from st_env._rules import hand_sizes

from .._agent import Agent
from .._kernels import UNSOLVED, Scores, best_rows, interruptibly, move_counts, softmax_rows, solve_moves
from ..networks import Evaluator, restore_evaluating

DEFAULT_BUDGET = 6000  # Positions that the network may evaluate for one move.
_SOLVER_SHARE = 100  # Positions that the solver may visit in the time of one evaluation.
_MOST_DEALS = 512  # At once, which bounds the memory whatever the budget.
_LEAST_SHARE = 0.15  # Of the budget, for a game that looks decided.
_LONE_DEALS = 16  # For a move without a rival: they only serve the win estimate.
_PROVEN = 100  # What a proven result adds to a logit.


class Search(Agent):
    __setstate__ = restore_evaluating
    _searches = True
    _candidates = 6
    _least_probability = 0.002
    _turns = 2  # Of the searcher's, that a rollout lasts.
    _last_deck = 8  # With no more cards than this in the deck, rollouts go to the end of the game.
    _logit_worth = 0.02  # The value that the network's preference by one logit stands for.
    _clear = 2.0  # A lead of this many standard errors ends the search early.
    _doubt = 0.05  # How far a move's true value is expected to stray from that.

    def __init__(self, name: str, rules: Rules, seed: int, evaluator: Evaluator, budget: int | None) -> None:
        super().__init__(name, rules, seed)
        self._evaluate, self._budget = evaluator, budget or DEFAULT_BUDGET
        self._recalls = evaluator.recalls

    def _score(self, views: Views) -> Scores:
        actions, logits, values = self._evaluate(views)
        counts = move_counts(views._records)
        for i, (end, noise) in enumerate(zip(np.cumsum(counts), self._noise(views), strict=True)):
            view, rows = views._take([i]), slice(end - counts[i], end)
            value = self._solve(view._records, actions[rows], logits[rows])
            if value is None:
                rng = np.random.default_rng(int(noise) % (1 << 64))
                value = self._improve(view, actions[rows], logits[rows], self._worth(values[i]), rng)
            values[i] = values[i] if value is None else value
        return Scores(actions, logits, (values + 1) / 2)

    def _worth(self, value: float) -> int:
        """The budget for a position of this value: less when the result is in less doubt."""
        share = min(1, max(_LEAST_SHARE, 2 * (1 - value**2)))
        return max(int(share * self._budget), min(self._budget, int(_LEAST_SHARE * DEFAULT_BUDGET)))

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

    def _improve(
        self, view: Views, actions: np.ndarray, logits: np.ndarray, budget: int, rng: np.random.Generator
    ) -> float | None:
        """Adjust the logits by rollouts, dropping half of the candidates after each third of the budget."""
        probabilities = softmax_rows(np.array([len(logits)]), logits)
        alive = np.argsort(-logits, kind="stable")[: self._candidates]
        alive = alive[probabilities[alive] >= min(self._least_probability, probabilities.max())]
        deck = int(view._records["deck_size"][0, L.MAIN])
        to_the_end = deck <= self._last_deck
        cost = (
            deck + (sum(hand_sizes(self.rules)) if self.rules.game == "st1" else 3)
            if to_the_end
            else 2 * self._turns
        )
        cost = cost * 2 if self.rules.tactics else cost
        if len(alive) == 1 and (deals := min(_LONE_DEALS, budget // cost)):
            seeds = rng.bit_generator.random_raw(deals).view(np.int64)
            return float(self._roll_out(view, actions[alive], seeds, to_the_end).mean())
        results, value = np.empty((len(alive), 0)), None
        prior = logits.copy()
        for rounds_left in (3, 2, 1):
            deals = budget // 3 // cost // len(alive)
            if len(alive) < 2 or deals < 2:
                break
            for start in range(0, deals, _MOST_DEALS):
                seeds = rng.bit_generator.random_raw(min(_MOST_DEALS, deals - start)).view(np.int64)
                results = np.hstack([results, self._roll_out(view, actions[alive], seeds, to_the_end)])
            # The moves meet the same deals, so only their differences on each deal are noise.
            leads = results - results.mean(0)
            noise = leads.var(1, ddof=1).sum() / (len(alive) - 1) / leads.shape[1]
            trust = self._doubt**2 / (self._doubt**2 + noise)
            preference = prior[alive] - prior[alive].mean()
            improved = (1 - trust) * preference + trust * leads.mean(1) / self._logit_worth
            # Moves that were dropped or never tried keep their order, below those still in the running.
            logits[alive] = improved - improved.min() + logits[alive].min()
            order = np.argsort(-improved, kind="stable")[
                : max(2, -(-len(alive) // 2)) if rounds_left > 1 else 1
            ]
            alive, results = alive[order], results[order]
            value, (first, second) = float(results[0].mean()), np.sort(improved)[:-3:-1]
            if (first - second) * self._logit_worth >= self._clear * np.sqrt(2 * trust * noise):
                break
        return value

    def _roll_out(self, view: Views, actions: np.ndarray, seeds: np.ndarray, to_the_end: bool) -> np.ndarray:
        """[moves, deals]: the searcher's value after each move on each deal."""
        me, moves = int(view.player[0]), np.repeat(actions, len(seeds))
        games = Running.imagined(view._take(np.zeros(len(moves), np.int64)), np.tile(seeds, len(actions)))
        results, turns = np.empty(len(moves)), np.zeros(len(moves), np.int64)
        while len(games.live):
            waiting = games.states["player"] != me
            rewards, done = games.step(moves)
            turns[games.live] += waiting & (games.states["player"] == me)
            results[games.live[done]] = rewards[done, me]
            games.drop(done)
            if not len(games.live):
                break
            legal, logits, values = self._evaluate(games.views())
            moves = legal[best_rows(move_counts(games.states), logits)]
            if not to_the_end:
                done = turns[games.live] >= self._turns  # Only ever as his turn begins, so the value is his.
                results[games.live[done]], moves = values[done], moves[~done]
                games.drop(done)
        return results.reshape(len(actions), len(seeds))
