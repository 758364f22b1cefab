"""What agents are given: many views at once."""

import functools
from typing import Any, Self

import numpy as np

from .._core import layout as L
from .._core import loops
from .._rules import Rules, codebook
from .._support import brief, whole_number
from ..errors import SchottenError
from ..pickles import pickled_in
from .histories import History, spelled
from .position import describe, turn_owner
from .rows import chosen_rows
from .states import join, masks, take

GAME_BITS = 52  # A game's number survives any JSON reader.


@pickled_in("st_env")
class Views:
    """For each of B games, what its player to move may know. It holds no hidden card, and never changes.

    Get one from `Batch.views()`; an agent's `act` is handed one. `len(views)` is B, and `rules` are the
    rules. `game`, int64 [B], is the same for all decisions of one game, and no other game of that batch,
    environment or command has it.

    `views[rows]` is a copy of some of them: `rows` is a list of indices, a bool mask or a slice.

    `history` and `events` need a batch with `history=True`. Our commands keep history for every agent that
    asks.
    """

    def __init__(
        self,
        rules: Rules,
        records: np.ndarray,
        game: np.ndarray,
        seeds: np.ndarray | None = None,
        entries: np.ndarray | None = None,
    ) -> None:
        self.rules, self.game = rules, game
        self._records = records  # STATE [B], concealed.
        self._seeds = seeds  # int64 [B] for the agent's own chance, where whoever runs the games decides it.
        self._entries = entries  # int16 [B, T], from `Logs`.

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, rows: Any) -> Self:
        rows, _ = chosen_rows(rows, len(self))
        seeds, entries = (None if each is None else each[rows] for each in (self._seeds, self._entries))
        return type(self)(self.rules, take(self._records, rows), self.game[rows], seeds, entries)

    __iter__ = None

    def __repr__(self) -> str:
        return f"<Views of {len(self)} games of {self.rules}>"

    @property
    def player(self) -> np.ndarray:
        """int8 [B]: whose view each one is."""
        return self._records["player"].astype(np.int8)

    @property
    def turn_owner(self) -> np.ndarray:
        """int8 [B]: whose turn it is. That is `player`, except while he picks for the other's `swap`."""
        return turn_owner(self._records).astype(np.int8)

    @property
    def deck_size(self) -> np.ndarray:
        """int64 [B]: the cards left in the main deck."""
        return self._records["deck_size"][:, L.MAIN].astype(np.int64)

    @functools.cached_property
    def observation(self) -> np.ndarray:
        """int8 [B, entries], as in the environments."""
        out = np.empty((len(self), codebook(self.rules).observation_size), np.int8)
        loops.observe_views(codebook(self.rules).record, self._records, out)
        return out

    @functools.cached_property
    def mask(self) -> np.ndarray:
        """int8 [B, num_actions]: 1 at each legal action."""
        return masks(self.rules, self._records)

    @functools.cached_property
    def events(self) -> np.ndarray:
        """int16 [B, T, 2]: each history as players and places in `rules.events`, filled up with -1."""
        entries = self._history()
        return np.stack([np.where(entries == L.NONE, entries, entries & 1), entries >> 1], axis=-1)

    def view(self, index: int) -> dict[str, Any]:
        """One view as plain data, as `Game.view` gives it."""
        return describe(self.rules, self._records[self._index(index)])

    def history(self, index: int) -> History:
        """One game so far, as `Game.history` gives it for the player to move."""
        return spelled(self.rules, self._history()[self._index(index)])

    def _index(self, index: int) -> int:
        return whole_number(index, "a view's index", 0, len(self) - 1)

    def _history(self) -> np.ndarray:
        if self._entries is None:
            raise SchottenError("these views have no history: make their batch with history=True")
        return self._entries


def checked_views(views: Any, taker: str) -> Views:
    if not isinstance(views, Views):
        raise SchottenError(f"{taker} takes a Views, as batch.views() gives, not {brief(views)}")
    return views


def joined_views(first: Views, second: Views) -> Views:
    entries = None
    if first._entries is not None and second._entries is not None:
        entries = np.full(
            (len(first) + len(second), max(x._history().shape[1] for x in (first, second))), L.NONE, np.int16
        )
        entries[: len(first), : first._entries.shape[1]] = first._entries
        entries[len(first) :, : second._entries.shape[1]] = second._entries
    records, games = join([first._records, second._records]), np.concatenate([first.game, second.game])
    return Views(first.rules, records, games, entries=entries)
