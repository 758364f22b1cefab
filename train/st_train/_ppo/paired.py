"""Paired rollouts: judging a move against others that the policy might have played, on the same cards.

Most of what follows a move is the luck of the draws and of the other hand. A fork has the same luck as its
game, so the difference between their values has about a seventh of the variance of two separate games'.
This is the vine method of TRPO (Schulman and others, 2015).
"""

import numpy as np

import st_agents
from st_agents import Evaluator
from st_env import Views
from st_env._games import batch_of, join

from .collect import Rollout
from .sampling import CommonRandomNumbers


class _Sampler:
    """An evaluator whose best move is a sample of the policy, drawn with its game's own random numbers."""

    def __init__(self, policy: Evaluator, numbers: CommonRandomNumbers) -> None:
        self._policy, self._numbers = policy, numbers

    def evaluate(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        logits, values = self._policy.evaluate(views)
        legal = np.divmod(np.flatnonzero(views.mask.view(np.bool_)), logits.shape[1])
        logits[legal] += self._numbers.gumbel(self._numbers.advance(views.game, views.turn_owner), *legal)
        return logits, values


def lambda_weights(decay: float, turns: int) -> np.ndarray:
    """[turns]: each turn's share of a lambda-return. The last has all that is left."""
    return np.append((1 - decay) * decay ** np.arange(turns - 1), decay ** (turns - 1))


def _values_by_turn(rollout: Rollout, spare: int) -> np.ndarray:
    """[games, turns + spare, 2]: a player's value as his turn begins, and his reward after the end."""
    assert rollout.numbers
    values = np.repeat(rollout.rewards[:, None], rollout.numbers.clocks["turn"].max() + 1 + spare, 1)
    for step in reversed(rollout.steps):
        assert step.branches
        values[step.games, step.branches.clocks["turn"], step.players] = step.values
    return values


def paired_advantages(
    rollout: Rollout, policy: Evaluator, turns: int, decay: float
) -> tuple[np.ndarray, np.ndarray]:
    """[decisions, fork_moves] twice: the alternatives, and how much better each did than the move played.

    Both are judged by the lambda-return over the mover's next `turns` turns.
    """
    assert rollout.numbers
    branches = [step.branches for step in rollout.steps if step.branches]
    alternatives = np.concatenate([each.alternatives for each in branches])
    rows = np.nonzero(alternatives >= 0)[0]  # The decision of each fork.
    games = np.concatenate([step.games for step in rollout.steps])[rows]
    movers = np.concatenate([step.players for step in rollout.steps])[rows]
    clocks = np.concatenate([each.clocks for each in branches])[rows]
    actions = np.concatenate([each.actions for each in branches])

    sampler = _Sampler(policy, rollout.numbers.from_clocks(clocks))
    forks = batch_of(rollout.rules, join(each.games for each in branches))
    of_forks = st_agents.rollout(sampler, forks, actions, turns, decay=decay)
    next_turns = clocks["turn"] + np.where(movers == clocks["owner"], 2, 1)
    later = next_turns[:, None] + 2 * np.arange(turns)
    of_games = _values_by_turn(rollout, 2 * turns)[games[:, None], later, movers[:, None]]

    advantages = np.zeros(alternatives.shape, np.float32)
    advantages[alternatives >= 0] = of_forks - of_games @ lambda_weights(decay, turns)
    return alternatives, advantages
