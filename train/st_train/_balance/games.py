"""The deals of a study, and noting what happens in each game."""

import numpy as np

from st_env import Rules
from st_env._core import layout as L
from st_env._games import breached_tiles, take, turn_owner
from st_env._rules import codebook

from .._engine import Stream

BLOCK = 2000  # Deals are drawn in blocks, so that any one can be had without all those before it.
_BALANCE = 20  # A stream of `generators`, apart from those of training and evaluation.

# Turns count from 1 and are those of both players. Pairs are by player.
ROW = np.dtype(
    [
        ("winner", np.int8),  # NONE for a draw.
        ("reason", np.int8),
        ("turns", np.int16),
        ("deck_left", np.int8),
        ("claimed", np.int16, (L.MAX_LANES,)),  # The turn in which a lane was first claimed, or 0.
        ("owned", np.int16, (2,)),  # Sets of stones.
        ("breached", np.int8),  # The tile, counted from 1, or 0.
        ("retreats", np.int16),
        ("cauldrons", np.int16),
        ("cancelled", np.int16),
        ("passes", np.int16),
        ("ended_by_passes", np.bool_),
        ("blocked", np.int16, (2,)),  # Turns begun without room.
        ("tactics", np.int8, (2,)),
    ]
)


def streams(seed: int, block: int, chance: int) -> tuple[Stream, Stream]:
    """The deals of a block, which all rules share, and the agents' own chance in them."""
    return Stream(seed, (_BALANCE, block, 0)), Stream(seed, (_BALANCE, block, 1, chance))


def scores(rows: np.ndarray) -> np.ndarray:
    """float64: player 0's score in each game."""
    return np.where(rows["winner"] == L.NONE, 0.5, rows["winner"] == 0)


def _claimed(states: np.ndarray) -> np.ndarray:
    return states["damaged"] | states["owned"][:, 0] | states["owned"][:, 1]


class Recorder:
    """A watcher that fills one ROW for each game."""

    dtype = ROW

    def __init__(self, rules: Rules, games: int) -> None:
        self._rules, self._record = rules, codebook(rules).record[0]
        self._rows = np.zeros(games, ROW)
        self._rows["turns"] = 1

    def __call__(self, live: np.ndarray, before: np.ndarray, actions: np.ndarray, after: np.ndarray) -> None:
        rows, verbs = self._rows, self._record["verb"][actions]
        for field, verb in (("retreats", L.RETREAT), ("cauldrons", L.OIL), ("passes", L.PASS)):
            rows[field][live[verbs == verb]] += 1
        rows["cancelled"][live] += after["cancelled"]
        by_hand = (verbs == L.CLAIM) & (after["reason"] == L.BREACH)
        rows["breached"][live[by_hand]] = self._record["lane"][actions[by_hand]] + 1

        handed_over = turn_owner(after) != turn_owner(before)
        self._note_claims(live, before, after, handed_over)
        rows["turns"][live[handed_over]] += 1

        begun = np.flatnonzero(handed_over & ((after["phase"] != L.OVER) | (after["reason"] == L.BLOCKED)))
        players, owned = after["player"][begun], after["owned"][begun]
        full = after["complete"][begun, players] | owned[:, 0] | owned[:, 1]
        rows["blocked"][live[begun], players] += full == self._record["all_lanes"]

    def _note_claims(
        self, live: np.ndarray, before: np.ndarray, after: np.ndarray, handed_over: np.ndarray
    ) -> None:
        """One step can hold the claims that close a turn and those that open the next."""
        fresh = _claimed(after) & ~_claimed(before)
        some = np.flatnonzero(fresh)
        games, lanes = np.nonzero(fresh[some, None] >> np.arange(self._rules.lanes) & 1)
        games = some[games]
        claimants = after["owned"][games, 1] >> lanes & 1
        opening = (
            handed_over[games] & (claimants != turn_owner(before)[games]) & (not self._rules.award_at_once)
        )
        self._rows["claimed"][live[games], lanes] = self._rows["turns"][live[games]] + opening

    def rows(self, last: np.ndarray) -> np.ndarray:
        """The finished rows, given each game's last state."""
        rows = self._rows
        for field in ("winner", "reason", "owned"):
            rows[field] = last[field]
        rows["deck_left"] = last["deck_size"][:, L.MAIN]
        rows["tactics"] = last["tactics_played"]
        rows["ended_by_passes"] = last["passes"] >= L.PASSES_TO_END
        unknown = np.flatnonzero((last["reason"] == L.BREACH) & (rows["breached"] == 0))
        if len(unknown):
            tiles = breached_tiles(self._rules, take(last, unknown))
            rows["breached"][unknown] = np.argmax(tiles[:, None] >> np.arange(L.MAX_LANES) & 1, axis=1) + 1
        return rows
