"""Games in progress between agents, who are handed their views and nothing else."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from .._core import layout as L
from .._core import loops
from .._rules import Rules, codebook
from .game import Game
from .histories import Logs
from .states import join, put, step, take, views_of
from .views import Views


class Running:
    """`states` holds the games that are still kept, and `live` says which of the first n each one is.

    `numbers` and `seeds`, int64 [n], go into the views. So do the `logs`, if an agent wants history.
    """

    def __init__(
        self,
        rules: Rules,
        states: np.ndarray,
        numbers: np.ndarray,
        seeds: np.ndarray | None,
        logs: Logs | None,
    ) -> None:
        self.rules, self.states, self.numbers, self.seeds, self.logs = rules, states, numbers, seeds, logs
        self.live = np.arange(len(states))

    @classmethod
    def imagined(cls, views: Views, seeds: np.ndarray) -> Self:
        """A game for each view, with its hidden cards dealt at random from its seed.

        The viewer keeps his history. The other player remembers his imagined hand, and then the moves.
        """
        rules, states, logs = views.rules, take(views._records), None
        loops.imagine_games(codebook(rules).record, states, seeds)
        if (entries := views._entries) is not None:
            logs, games, me = Logs(rules, states, entries.shape[1] + 128), np.arange(len(views)), views.player
            logs.entries[games, me, : entries.shape[1]] = entries
            logs.lengths[games, me] = (entries != L.NONE).sum(1)
            moves = (entries != L.NONE) & (entries >> 1 < rules.num_actions)
            rows, places = moves.nonzero()[0], logs.lengths[games, 1 - me, None] + moves.cumsum(1) - 1
            logs.entries[rows, 1 - me[rows], places[moves]] = entries[moves]
            logs.lengths[games, 1 - me] += moves.sum(1)
        return cls(rules, states, np.arange(len(states)), seeds, logs)

    def views(self, rows: np.ndarray | None = None) -> Views:
        records, games = (
            views_of(self.rules, self.states, rows),
            self.live if rows is None else self.live[rows],
        )
        entries = self.logs.seen_by(games, records["player"]) if self.logs else None
        seeds = None if self.seeds is None else self.seeds[games]
        return Views(self.rules, records, self.numbers[games], seeds, entries)

    def step(self, actions: np.ndarray, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Make a legal move in every game, or in some. Returns their rewards [B, 2] and done [B]."""
        part, games = (self.states, self.live) if rows is None else (take(self.states, rows), self.live[rows])
        if loops.first_illegal(part, actions) != L.NONE:
            raise RuntimeError("a built-in agent played an illegal move")
        result = self.logs.step(part, actions, games) if self.logs else step(self.rules, part, actions)
        if rows is not None:
            put(self.states, rows, part)
        return result

    def drop(self, done: np.ndarray) -> None:
        if done.any():
            self.states, self.live = take(self.states, ~done), self.live[~done]


def views_in(games: Sequence[Game], number: int, history: bool, seeds: np.ndarray | None = None) -> Views:
    """The mover's view of each of some positions of the one game that has this number."""
    rules, entries = games[0].rules, None
    records = views_of(rules, join(game._states for game in games))
    if history:
        each = [game._entries(game.player)[0] for game in games]
        entries = np.full((len(games), max(map(len, each))), L.NONE, np.int16)
        for row, own in zip(entries, each, strict=True):
            row[: len(own)] = own
    return Views(rules, records, np.full(len(games), number), seeds, entries)
