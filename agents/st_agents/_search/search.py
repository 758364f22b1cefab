"""`+search`: one step of policy improvement by rollouts, at the table (Tesauro and Galperin, 1996)."""

import math
from collections import deque
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

import st_env
from st_env import SchottenError, Views
from st_env._core import layout as L
from st_env._games import records_of
from st_env._rules import RulesLike
from st_env._support import brief, whole_number
from st_env.pickles import pickled_in

from .._agent import Agent, AgentError
from .._kernels import UNSOLVED, Scores
from .._migrations import pickled_search
from .._networks import Evaluator, Policy
from . import effort
from .deals import Deals, dealt, hidden_main_cards
from .halving import Settings, SuccessiveHalving
from .inference import MOVES_WEIGHED, inferred_deals
from .proofs import exact_results, quickest_wins
from .rollout_loop import evaluated, has_method, rollout
from .turns import LEAST_LOGIT, Turns, likeliest_turns

EDITION = 3  # In the keys of stored games. Raise it whenever the same search would move otherwise.
DEFAULT_BUDGET, MAX_BUDGET = 4000, 10_000_000
LARGE_BUDGET = 3000  # From here on, better rollouts and deals are worth more than further ones.
_SOLVER_POSITIONS = 100  # For each evaluation of the budget.
# By the turns of a proof: the positions that it may visit for each move, for each evaluation of the budget.
_PROOF_POSITIONS = {2: 5, 3: 8}
_INFERRED_DECK, _INFERENCE_SHARE = 14, 0.15
_MOST_CANDIDATES = 2048
_MOST_ROLLOUTS = 4096  # No more join those that are played at once.
_LONE_DEALS = 16  # For the value of a move without a competitor, where a value is asked for.
_PROVEN, _TIE_BREAK = 100, 1e-3  # What a proven result adds to a logit, and what the winner's lead does.


def _number(value: Any, name: str, above: float, most: float = math.inf) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not above < value <= most
        or value == math.inf
    ):
        limit = f" and at most {most:g}" if most < math.inf else ""
        raise SchottenError(f"{name} must be a number above {above:g}{limit}, not {brief(value)}")
    return value


def _checked(evaluator: Any, rules: st_env.Rules, taker: str) -> Evaluator:
    if not has_method(evaluator, "evaluate"):
        raise AgentError(
            f"{taker} needs an object with evaluate(views), as a network has; got {brief(evaluator)}"
        )
    if isinstance(own := getattr(evaluator, "rules", None), st_env.Rules) and own != rules:
        raise AgentError(f"{_name_of(evaluator)} was loaded for {own}, not for {rules}")
    return evaluator


def _name_of(evaluator: Any) -> str:
    return getattr(evaluator, "name", type(evaluator).__name__)


def _needs_history(evaluator: Any) -> bool:
    return getattr(evaluator, "needs_history", True)


class _Position(NamedTuple):
    """The search of one view."""

    turns: Turns
    deals: Deals
    halving: SuccessiveHalving


@pickled_in("st_agents")
class Search(Agent):
    """An agent that improves on an evaluator by determinised rollouts. `ppo+search` is this, around `ppo`.

    The hidden cards are dealt many times. On each deal the evaluator's likeliest turns are followed for some
    more, with the evaluator on both sides, and it values the positions on the way. Successive halving shares
    the deals out among the turns. Without tactic cards, a forced win or an exact result comes first.

    Args:
        evaluator: Any object with `evaluate(views)`, such as a loaded network.
        budget: About the most positions that it evaluates for one move. Early moves get less.
        seed: With the view, it fixes the deals.
        rollout_evaluator: A quicker one, to play the rollouts. `evaluator` then only proposes the turns.
        turns: How many of the searcher's turns a rollout lasts. The default is three, four from a budget of
            4,000, and five from 16,000.
        max_moves: The most turns that are tried. A small budget tries fewer.
        max_logit_gap: A turn that trails the best by more logits is not tried.
        rounds: Of halving.
        prior_deals: The evaluator's preference counts as so many deals already played.
        logit_value: The value by which a turn is expected to do worse, for each of the first few logits
            that it trails.
        min_improvement: A turn is dropped if its expected improvement is less than this, over the root of
            the number of rollouts.
        min_share: The share of the budget that a game which looks decided still gets.

    `prior_deals` and `logit_value` were estimated from paired rollouts of `ppo`. An evaluator with logits on
    another scale may want others.
    """

    _searches = True

    def __init__(
        self,
        evaluator: Evaluator,
        rules: RulesLike,
        budget: int = DEFAULT_BUDGET,
        *,
        seed: int = 0,
        name: str | None = None,
        rollout_evaluator: Evaluator | None = None,
        turns: int | None = None,
        max_moves: int = 48,
        max_logit_gap: float = 1000,
        rounds: int = 4,
        prior_deals: float = 10,
        logit_value: float = 0.005,
        min_improvement: float = 0.025,
        min_share: float = 0.15,
    ) -> None:
        rules = st_env.rules(rules)
        self._evaluator = self._player = _checked(evaluator, rules, "Search")
        if rollout_evaluator is not None:
            self._player = _checked(rollout_evaluator, rules, "rollout_evaluator")
        self._budget = whole_number(budget, "the budget", 1, MAX_BUDGET)
        own_name = f"{_name_of(evaluator)}+search" + f":{budget}" * (budget != DEFAULT_BUDGET)
        super().__init__(name or own_name, rules, seed)
        self.needs_history = self._infers or _needs_history(evaluator) or _needs_history(self._player)
        self._settings = Settings(
            None if turns is None else whole_number(turns, "turns", 1),
            whole_number(max_moves, "max_moves", 1),
            _number(max_logit_gap, "max_logit_gap", 0),
            whole_number(rounds, "rounds", 1),
            _number(prior_deals, "prior_deals", 0),
            _number(logit_value, "logit_value", 0),
            _number(min_improvement, "min_improvement", 0),
            _number(min_share, "min_share", 0, 1),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(
            pickled_search(state, lambda network: Policy(state["name"], state["rules"], network), Settings)
        )

    @property
    def _turns(self) -> int:
        return self._settings.turns or effort.default_turns(self._budget)

    @property
    def _infers(self) -> bool:
        """Whether it weights late deals by the opponent's play. That gained nothing in ST1."""
        is_base_st2 = self.rules.game == "st2" and not self.rules.tactics
        return is_base_st2 and self._budget >= LARGE_BUDGET and not _needs_history(self._player)

    def evaluate(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        """The logits and values as the search has improved them. So it can teach a network."""
        self._check_views(views, "evaluate")
        return self._search(views, _LONE_DEALS)

    def _score(self, views: Views) -> Scores:
        (logits, values), legal = self._search(views, _LONE_DEALS), np.nonzero(views.mask)
        return Scores(legal[1], logits[legal], (values + 1) / 2)

    def _act(self, views: Views) -> np.ndarray:
        return self._search(views, lone_deals=0)[0].argmax(1)

    def _search(self, views: Views, lone_deals: int) -> tuple[np.ndarray, np.ndarray]:
        """Logits [B, num_actions] and values [B]."""
        settings, (prior, values) = self._settings, evaluated(self._evaluator, views)
        logits = np.where(views.mask, (prior - prior.max(1, keepdims=True)).clip(LEAST_LOGIT), prior)
        evaluations = effort.evaluations_for(views, values, self._budget, settings.min_share)
        is_open = np.ones(len(views), np.bool_)
        for i in range(0 if self.rules.tactics else len(views)):
            if (proven := self._prove(views[[i]], logits[i])) is not None:
                values[i], is_open[i] = proven, False

        rollouts = (evaluations // effort.rollout_lengths(views, self._turns)).astype(np.int64)
        counts = is_open * np.array([settings.starters(each) for each in rollouts], np.int64)
        within, turns = likeliest_turns(self._evaluator, views, logits, counts)
        positions, noise = {}, self._noise(views).view(np.uint64)
        for i in np.flatnonzero(is_open).tolist():
            own = turns.part((turns.roots == i) & (turns.gaps <= settings.max_logit_gap))
            deals = Deals(hidden_main_cards(views[[i]]), np.random.default_rng(noise[i]))
            if len(own.gaps) > 1:
                deals = self._weighted(views[[i]], deals, evaluations[i])
            positions[i] = _Position(
                own, deals, SuccessiveHalving(own.gaps, rollouts[i], lone_deals, settings)
            )
        self._play_out(within, positions)

        for i, (own, _, halving) in positions.items():
            logits[i, own.firsts] = LEAST_LOGIT
            np.maximum.at(logits[i], own.firsts, -halving.deficits / settings.logit_value)
            logits[i, own.firsts[halving.best]] = _TIE_BREAK
            values[i] = values[i] if halving.value is None else halving.value
        return logits, values

    def _prove(self, view: Views, logits: np.ndarray) -> float | None:
        """Add to the logits what can be proved. Returns the value, if that is known then."""
        actions = np.argsort(-logits, kind="stable")[: view.mask.sum()]
        turns = 3 if self._budget >= LARGE_BUDGET else 2
        wins = quickest_wins(view, actions, turns, _PROOF_POSITIONS[turns] * self._budget)
        results = np.where(wins, 1, UNSOLVED)
        if results.max() < 1:
            results = exact_results(view, actions, _SOLVER_POSITIONS * self._budget)
        if results.max() < 1 and (results == UNSOLVED).any():
            logits[actions[results == -1]] = LEAST_LOGIT
            return None
        best, others = actions[results == results.max()], actions[results < results.max()]
        logits[best] -= logits[best].max()
        logits[others] -= _PROVEN
        return float(results.max())

    def _weighted(self, view: Views, deals: Deals, evaluations: int) -> Deals:
        is_late = 0 < view.deck_size[0] <= _INFERRED_DECK
        if not (self._infers and is_late and evaluations >= LARGE_BUDGET and view._entries is not None):
            return deals
        candidates = min(_MOST_CANDIDATES, int(_INFERENCE_SHARE * evaluations / MOVES_WEIGHED))
        return inferred_deals(self._player, view, deals, candidates)

    def _play_out(self, views: Views, positions: dict[int, _Position]) -> None:
        """Play what the search of each position asks for. The rollouts of many run together."""
        waiting = deque(each for each in positions.values() if not each.halving.is_done)
        player: Any = self._player
        if not isinstance(player, Policy):  # The budget counts evaluations, so its own `act` does not play.
            player = SimpleNamespace(evaluate=player.evaluate, name=_name_of(player))
        if not _needs_history(self._player):
            views = Views(views.rules, records_of(views), views.game)
        while waiting:
            asking, parts, ends = [], [], [0]
            while waiting and ends[-1] < _MOST_ROLLOUTS:
                asking.append(waiting.popleft())
                parts.append(_rollouts_for(asking[-1]))
                ends.append(ends[-1] + len(parts[-1][0]))
            rows, actions, seeds, orders = map(np.concatenate, zip(*parts, strict=True))
            worlds, decay = dealt(views[rows], seeds, orders), effort.decay_for(self._budget)
            results = rollout(player, worlds, actions, self._turns, decay=decay)
            for position, own in zip(asking, np.split(results, ends[1:-1]), strict=True):
                position.halving.tell(own.reshape(len(position.halving.ask()[0]), -1))
                if not position.halving.is_done:
                    waiting.appendleft(position)


def _rollouts_for(position: _Position) -> tuple[np.ndarray, ...]:
    """Each turn that is still in, on each of the next deals: a view's row, an action, a seed and an order."""
    (turns, count), deals = position.halving.ask(), position.deals
    seeds, orders = deals.rng.bit_generator.random_raw(count).view(np.int64), deals.take(count)
    orders = np.pad(orders, [(0, 0), (0, L.FIRST_TACTIC - orders.shape[1])])
    rows, actions = position.turns.rows[turns], position.turns.actions[turns]
    return (
        rows.repeat(count),
        actions.repeat(count),
        np.tile(seeds, len(turns)),
        np.tile(orders, (len(turns), 1)),
    )
