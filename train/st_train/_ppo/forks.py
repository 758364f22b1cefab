"""Judging a move against others that the policy might have played, on the same cards.

Most of what follows a move is the luck of the draws and of the other hand. A fork has the same luck as its
game, so the difference between their values has about a seventh of the variance of two separate games'.
"""

import numpy as np

from st_agents._kernels import move_counts
from st_agents.networks import Evaluator
from st_env import Rules
from st_env._games import Running, join

from .dice import Dice
from .rollout import Rollout


def _values_by_turn(rollout: Rollout, spare: int) -> np.ndarray:
    """[games, turns + spare, 2]: a player's value as his turn begins, and his reward after the end."""
    assert rollout.dice
    values = np.repeat(rollout.rewards[:, None], rollout.dice.clocks["turn"].max() + 1 + spare, 1)
    for step in reversed(rollout.steps):
        values[step.games, step.rivals.clocks["turn"], step.players] = step.values
    return values


def _play_forks(games: Running, moves: np.ndarray, dice: Dice, evaluate: Evaluator, turns: int) -> np.ndarray:
    """[forks, turns]: after each move, its player's value as each of his next turns begins."""
    players, first_turns = dice.clocks["player"].copy(), dice.clocks["turn"].copy()
    results = np.zeros((len(moves), turns), np.float32)
    while len(live := games.live):
        rewards, done = games.step(moves)
        later = np.arange(turns) >= (dice.clocks["turn"] - first_turns)[live[done], None] // 2
        results[live[done]] += later * rewards[done, players[live[done]], None]
        games.drop(done)
        if not len(live := games.live):
            break
        actions, logits, values = evaluate(games.views())
        clocks = dice.advance(live, games.states["player"])
        turn = (clocks["turn"] - first_turns[live]) // 2
        begins = (clocks["player"] == players[live]) & (clocks["decision"] == 0)
        results[live[begins], turn[begins] - 1] = values[begins]
        moves = actions[dice.rows(clocks, move_counts(games.states), actions, logits)[turn < turns]]
        games.drop(turn == turns)
    return results


def leads(
    rules: Rules, rollout: Rollout, evaluate: Evaluator, turns: int, decay: float
) -> tuple[np.ndarray, np.ndarray]:
    """[decisions, RIVALS] twice: the rivals, and by how much each did better than the move played, or 0.

    The values of the next `turns` own turns are mixed as in a return with this decay.
    """
    assert rollout.dice
    parts = []
    for step in rollout.steps:
        views, places = np.nonzero(step.rivals.chosen >= 0)
        moves = step.batch.actions[step.batch.starts[views] + step.rivals.chosen[views, places]]
        parts.append((step.games[views], step.rivals.clocks[views], moves))
    games, clocks, moves = map(np.concatenate, zip(*parts, strict=True))
    running = Running(rules, join(rollout.forks), np.arange(len(moves)), None, None)
    theirs = _play_forks(running, moves, rollout.dice.from_clocks(clocks), evaluate, turns)
    later = clocks["turn"][:, None] + 2 * np.arange(1, turns + 1)
    ours = _values_by_turn(rollout, 2 * turns)[games[:, None], later, clocks["player"][:, None]]
    rivals = np.concatenate([step.rivals.chosen for step in rollout.steps])
    found = np.zeros(rivals.shape, np.float32)
    found[rivals >= 0] = (theirs - ours) @ -np.diff(decay ** np.arange(turns), append=0)
    return rivals, found
