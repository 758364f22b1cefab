"""A view as a flat row of small integers. `_rules.observation` names the parts."""

from typing import Annotated, TypeAlias

from numba import int8

from .bits import bit, lowest, popcount, without_lowest
from .jit import inner
from .layout import FIRST_TACTIC, MAIN, NONE, OBSERVATION_PARTS, OVER, TACTIC, Array, Rules, State

Row: TypeAlias = Annotated[Array, int8[::1]]

_HAND, _DISCARD, _SIDES, _LANES, _TABLE, _KNOWN_HAND, _KNOWN_DECK, _EFFECT, _PICKED, _RETREATS = range(
    len(OBSERVATION_PARTS)
)
LANE_COLUMNS = (
    *("capacity", "my_cards", "their_cards", "my_priority", "their_priority"),
    *("mine", "theirs", "damaged"),
    *("any", "high", "low", "same", "colour", "run"),
)
TABLE_COLUMNS = (
    *("seat", "my_turn", "deck", "tactic_deck", "their_hand", "their_tactics"),
    *("cauldrons", "poured", "passes", "last_turn", "closing_draw", "draws", "returns"),
    *("my_tactics_played", "their_tactics_played", "my_jokers_played", "their_jokers_played"),
    *("play", "claim", "draw", "recruit", "put_back", "pick", "target", "over"),
)
_LANE_WIDTH = len(LANE_COLUMNS)


@inner
def _mark(r: Rules, out: Row, start: int, main: int, tactic: int) -> None:
    while main:
        out[start + lowest(main)] = 1
        main = without_lowest(main)
    while tactic:
        out[start + r.slot[FIRST_TACTIC + lowest(tactic)]] = 1
        tactic = without_lowest(tactic)


@inner
def write_observation(r: Rules, view: State, out: Row) -> None:
    """out: int8 [observation size], overwritten."""
    for i in range(len(out)):
        out[i] = 0
    me = view.viewer
    them = 1 - me
    _mark(r, out, r.part[_HAND], view.hand[me, MAIN], view.hand[me, TACTIC])
    _mark(r, out, r.part[_DISCARD], view.discard[MAIN], view.discard[TACTIC])
    for lane in range(r.lanes):
        at = r.part[_LANES] + lane * _LANE_WIDTH
        out[at] = view.capacity[lane]
        for row in range(2):
            p = me ^ row
            start = r.part[_SIDES] + (row * r.lanes + lane) * r.card_count
            for i in range(view.count[lane, p]):
                out[start + r.slot[view.side[lane, p, i]]] = i + 1
            out[at + 1 + row] = view.count[lane, p]
            out[at + 3 + row] = view.first[lane] == p
            out[at + 5 + row] = (view.owned[p] >> lane) & 1
        out[at + 7] = (view.damaged >> lane) & 1
        out[at + 8 + view.face[lane]] = 1
    at = r.part[_TABLE]
    their_tactics = popcount(view.hand[them, TACTIC]) + view.hidden[TACTIC]
    out[at] = me
    out[at + 1] = view.player == me and view.phase != OVER
    out[at + 2] = view.deck_size[MAIN]
    out[at + 3] = view.deck_size[TACTIC]
    out[at + 4] = popcount(view.hand[them, MAIN]) + view.hidden[MAIN] + their_tactics
    out[at + 5] = their_tactics
    out[at + 6] = view.cauldrons
    out[at + 7] = view.poured
    out[at + 8] = view.passes
    out[at + 9] = view.last_turn
    out[at + 10] = view.closing_draw
    out[at + 11] = view.draws
    out[at + 12] = view.returns
    for row in range(2):
        out[at + 13 + row] = view.tactics_played[me ^ row]
        out[at + 15 + row] = view.jokers_played[me ^ row]
    out[at + 17 + view.phase] = 1
    if r.cards[TACTIC]:
        _mark(r, out, r.part[_KNOWN_HAND], view.hand[them, MAIN], view.hand[them, TACTIC])
        for deck in range(2):
            for i in range(view.deck_size[deck]):
                if view.deck[deck, i] != NONE:
                    out[r.part[_KNOWN_DECK] + r.slot[view.deck[deck, i]]] = view.deck_size[deck] - i
        if view.effect != NONE:
            _mark(r, out, r.part[_EFFECT] - r.main_cards, 0, bit(view.effect))
        if view.picked != NONE:
            out[r.part[_PICKED] + r.slot[view.picked]] = 1
        _mark(r, out, r.part[_PICKED], view.offered, 0)
    if r.max_retreats != NONE:
        out[r.part[_RETREATS]] = view.retreats


@inner
def write_mask(s: State, out: Row) -> None:
    """out: int8 [num_actions], overwritten with 1 at each legal action."""
    for i in range(len(out)):
        out[i] = 0
    for group in range(s.groups):
        start, members = s.group_start[group], s.group_bits[group] + 0
        while members:
            out[start + lowest(members)] = 1
            members = without_lowest(members)
