"""A view as a flat row of small integers. `_rules.observation` names the parts."""

from typing import Annotated

from numba import int8

from .bits import bit, highest, lowest, natural, popcount, without_lowest
from .jit import inner
from .layout import FIRST_TACTIC, MAIN, MAX_SIDE, NONE, OBSERVATION_PARTS, OVER, TACTIC, Array, Rules, State
from .spreading import spread_8, spread_16, spread_64

type Row = Annotated[Array, int8[::1]]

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
_PLACES = int.from_bytes(range(1, MAX_SIDE + 1), "little")  # A byte for each.


@inner
def _mark(r: Rules, out: Row, start: int, main: int, tactic: int) -> None:
    while main:
        out[start + lowest(main)] = 1
        main = without_lowest(main)
    while tactic:
        out[start + r.slot[FIRST_TACTIC + lowest(tactic)]] = 1
        tactic = without_lowest(tactic)


@inner
def _mark_onwards(r: Rules, out: Row, start: int, main: int, tactic: int) -> None:
    """As `_mark`, but faster, where every entry from `start` on is still 0."""
    if start + 64 <= len(out):
        spread_64(out, start, main)
        main = 0
    _mark(r, out, start, main, tactic)


@inner
def _write_sides(r: Rules, view: State, out: Row) -> None:
    """Each card's place on its side, from 1.

    A processor cannot foresee how many cards a side has, so all its places are written. The empty ones come
    first, and write a 0 for whichever card lay there last.
    """
    start, cards, has_tactics = r.part[_SIDES], r.card_count, r.cards[TACTIC] != 0
    for row in range(2):
        p = (view.viewer ^ row) & 1
        for lane in range(r.lanes):
            places = _PLACES & (bit(8 * view.count[lane, p]) - 1)
            for i in range(MAX_SIDE - 1, -1, -1):
                card = view.side[lane, p, i] & 0xFF
                slot = r.slot[card] & 0xFF if has_tactics else card
                out[natural(start) + slot] = (places >> 8 * i) & 0xFF
            start += cards


@inner
def _write_lanes(r: Rules, view: State, out: Row) -> None:
    me = view.viewer & 1
    start, mine, theirs, damaged = r.part[_LANES], view.owned[me], view.owned[1 - me], view.damaged
    for lane in range(r.lanes):
        at = natural(start + lane * _LANE_WIDTH)
        first = view.first[lane]
        out[at] = view.capacity[lane]
        out[at + 1] = view.count[lane, me]
        out[at + 2] = view.count[lane, 1 - me]
        out[at + 3 + ((first ^ me) & 1)] = first != NONE
        if mine | theirs:
            out[at + 5] = (mine >> lane) & 1
            out[at + 6] = (theirs >> lane) & 1
        out[at + 7] = (damaged >> lane) & 1
        out[at + 8 + natural(view.face[lane])] = 1


@inner
def write_observation(r: Rules, view: State, out: Row) -> None:
    """out: int8 [observation size], overwritten."""
    for i in range(len(out)):
        out[i] = 0
    me = view.viewer
    them = 1 - me
    _mark_onwards(r, out, r.part[_HAND], view.hand[me, MAIN], view.hand[me, TACTIC])
    _mark_onwards(r, out, r.part[_DISCARD], view.discard[MAIN], view.discard[TACTIC])
    _write_sides(r, view, out)
    _write_lanes(r, view, out)
    at = natural(r.part[_TABLE])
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
    clear = 0  # Every entry from here on is still 0.
    for group in range(s.groups):
        start, members = s.group_start[group], s.group_bits[group] + 0
        end = start + highest(members) + 1
        if clear <= start <= len(out) - 16:
            spread_16(out, start, members)
        elif clear <= start <= len(out) - 8 and members < 256:  # In ST2 the last actions are common ones.
            spread_8(out, start, members)
        else:
            while members:
                out[start + lowest(members)] = 1
                members = without_lowest(members)
        clear = max(clear, end)
