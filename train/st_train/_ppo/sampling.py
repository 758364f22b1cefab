"""Sampling moves so that a game and its forks choose alike wherever they can, and drawing alternatives."""

import copy
from typing import NamedTuple, Self

import numpy as np

from st_agents._kernels import best_rows

_NOISES = 1 << 18
_PER_TURN, _PER_DECISION = 40_503, 9_973  # Strides through the noise, each more than there are actions.
_FIRST_TEMPERATURE = 2.5  # Of the first alternative, unless `fork_temperature` is lower.


class Forking(NamedTuple):
    """The settings `fork_chance`, `fork_temperature`, `fork_moves` and `fork_deck`."""

    chance: float
    temperature: float
    moves: int
    deck: int | None


def draw_alternatives(
    rng: np.random.Generator, counts: np.ndarray, logits: np.ndarray, chosen: np.ndarray, forking: Forking
) -> np.ndarray:
    """[B, forking.moves]: different moves other than `chosen`, counted among each view's own, or -1.

    The temperature rises from one to the next, so that some are close rivals and some are disliked.
    """
    starts, number = np.cumsum(counts) - counts, forking.moves
    noise, rows = rng.gumbel(size=len(logits)), [starts + chosen]
    lowest = min(forking.temperature, _FIRST_TEMPERATURE)
    for temperature in np.geomspace(forking.temperature, lowest, number)[::-1]:
        noise[rows[-1]] = -np.inf
        rows.append(best_rows(counts, (logits / float(temperature) + noise).astype(np.float32)))
    exists = np.arange(1, number + 1) < counts[:, None]
    return np.where(exists, np.stack(rows[1:], 1) - starts[:, None], -1)


class CommonRandomNumbers:
    """A move is the best by its logit plus Gumbel noise, which draws it with its probability.

    The noise belongs to the game, the turn, the decision within that turn and the action, and not to the
    position. So it is the same in a fork, which goes on with a copy of its game's clock.
    """

    def __init__(self, rng: np.random.Generator, games: int) -> None:
        self._noise = rng.gumbel(size=_NOISES).astype(np.float32)
        self.clocks = np.zeros(games, [(name, np.int64) for name in ("start", "turn", "decision", "owner")])
        self.clocks["start"], self.clocks["turn"] = rng.integers(_NOISES, size=games), -1
        self.clocks["owner"] = -1

    def from_clocks(self, clocks: np.ndarray) -> Self:
        """The same numbers, for games that go on from these entries of `clocks`."""
        numbers = copy.copy(self)
        numbers.clocks = clocks.copy()
        return numbers

    def advance(self, games: np.ndarray, turn_owners: np.ndarray) -> np.ndarray:
        """Count a decision in each of these games, and return their clocks."""
        clocks = self.clocks[games]
        begins = clocks["owner"] != turn_owners
        clocks["turn"] += begins
        clocks["decision"], clocks["owner"] = np.where(begins, 0, clocks["decision"] + 1), turn_owners
        self.clocks[games] = clocks
        return clocks

    def gumbel(self, clocks: np.ndarray, views: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """[N]: the noise of N moves, each given by its view's place in `clocks` and its action."""
        places = clocks["start"] + _PER_TURN * clocks["turn"] + _PER_DECISION * clocks["decision"]
        return self._noise[(places[views] + actions) % _NOISES]
