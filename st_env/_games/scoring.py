"""How finished games add up to a match. Every function takes one match or whole arrays of them.

The two participants keep their numbers for the whole match and change seats after every game.
`finals` are STATE records of finished games, [..., games], in the order that they were played.
"""

from typing import Any

import numpy as np

from .._core import layout as L
from .._rules import Rules
from .._support import whole_number
from ..errors import SchottenError

POINTS_FOR_A_ROUND = 5
DEFAULT_ROUNDS = 2
MAX_ROUNDS = 100
# Some rules and players leave every ST2 match level. After this many replays it is a draw.
MAX_REPLAYS = 20


def match_length(rules: Rules, rounds: int | None) -> int:
    """The number of games in a match, replays aside."""
    length = DEFAULT_ROUNDS if rounds is None else whole_number(rounds, "rounds", 1, MAX_ROUNDS)
    if rules.game == "st2" and length != 2:
        raise SchottenError(f"a match of {rules} is always two games, so rounds cannot be {length}")
    return length


def seat_of(participant: Any, game: Any) -> Any:
    """A participant's seat in a game, counted from 0. Given a seat, it also says who sits there."""
    return participant ^ game % 2


def game_scores(rules: Rules, finals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points and tie-break of each game: int64 [..., games, 2], by seat.

    In ST2 a win is one point, and its tie-break is what the winner had to spare.
    """
    won = finals["winner"][..., None] == np.arange(2)
    if rules.game == "st1":
        points = np.where(won, POINTS_FOR_A_ROUND, _count(finals["owned"]))
        return points, np.zeros_like(points)
    cards_left = finals["deck_size"][..., L.MAIN]
    defences_left = rules.lanes - _count(finals["damaged"]) + finals["cauldrons"]
    return won.astype(np.int64), won * np.stack([cards_left, defences_left], axis=-1)


def match_scores(rules: Rules, finals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points and tie-break over the games so far: int64 [..., 2], by participant."""
    games = np.arange(finals.shape[-1])[:, None]
    seats = seat_of(np.arange(2), games)
    points, tie_break = (each[..., games, seats].sum(axis=-2) for each in game_scores(rules, finals))
    return points, tie_break


def match_winner(rules: Rules, finals: np.ndarray) -> np.ndarray:
    """int64 [...]: the participant who wins a match of these games, or NONE if it is level."""
    points, tie_break = (each[..., 0] - each[..., 1] for each in match_scores(rules, finals))
    lead = np.where(points != 0, points, tie_break)
    return np.where(lead == 0, L.NONE, lead < 0)


def score_bounds(rules: Rules, rounds: int) -> tuple[int, int]:
    """Numbers that no participant's points and tie-break exceed."""
    return rounds * max(POINTS_FOR_A_ROUND, rules.lanes), len(rules.cards) + rules.lanes + rules.cauldrons


def is_replayed(rules: Rules, winner: Any, replays: Any) -> Any:
    """Whether a match with this `match_winner`, already replayed so many times, is played again."""
    return (rules.game == "st2") & (winner == L.NONE) & (replays < MAX_REPLAYS)


def _count(lanes: np.ndarray) -> np.ndarray:
    return np.bitwise_count(lanes).astype(np.int64)
