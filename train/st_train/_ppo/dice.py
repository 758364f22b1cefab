"""Sampling moves so that a game and its forks choose alike wherever they can, and drawing rivals."""

import copy
from typing import Self

import numpy as np

from st_agents._kernels import best_rows

_NOISES = 1 << 18
_PER_TURN, _PER_DECISION = 40_503, 9_973  # Strides through the noise, each more than there are actions.

RIVALS = 3
HEAT = 2.5  # The temperature at which rivals are drawn: many of a policy's costly errors are confident ones.


def draw_rivals(
    rng: np.random.Generator, counts: np.ndarray, logits: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """[B, RIVALS]: different moves other than `chosen`, counted among each view's own, or -1."""
    starts = np.cumsum(counts) - counts
    scores, rows = (logits / HEAT + rng.gumbel(size=len(logits))).astype(np.float32), [starts + chosen]
    for _ in range(RIVALS):
        scores[rows[-1]] = -np.inf
        rows.append(best_rows(counts, scores))
    return np.where(np.arange(1, RIVALS + 1) < counts[:, None], np.stack(rows[1:], 1) - starts[:, None], -1)


class Dice:
    """A move is the best by its logit plus Gumbel noise, which draws it with its probability.

    The noise belongs to the game, the turn, the decision within that turn and the action, and not to the
    position. So it is the same in a fork, which goes on with a copy of its game's dice.
    """

    def __init__(self, rng: np.random.Generator, games: int) -> None:
        self._noise = rng.gumbel(size=_NOISES).astype(np.float32)
        self.clocks = np.zeros(games, [(name, np.int64) for name in ("start", "turn", "decision", "player")])
        self.clocks["start"], self.clocks["turn"] = rng.integers(_NOISES, size=games), -1
        self.clocks["player"] = -1

    def from_clocks(self, clocks: np.ndarray) -> Self:
        """Dice for games that go on from these entries of `clocks`."""
        dice = copy.copy(self)
        dice.clocks = clocks.copy()
        return dice

    def advance(self, games: np.ndarray, players: np.ndarray) -> np.ndarray:
        """Count a decision by these players in these games, and return their clocks."""
        clocks = self.clocks[games]
        begins = clocks["player"] != players
        clocks["turn"] += begins
        clocks["decision"], clocks["player"] = np.where(begins, 0, clocks["decision"] + 1), players
        self.clocks[games] = clocks
        return clocks

    def rows(
        self, clocks: np.ndarray, counts: np.ndarray, actions: np.ndarray, logits: np.ndarray
    ) -> np.ndarray:
        """The row of each view's move."""
        places = clocks["start"] + _PER_TURN * clocks["turn"] + _PER_DECISION * clocks["decision"]
        return best_rows(counts, logits + self._noise[(np.repeat(places, counts) + actions) % _NOISES])
