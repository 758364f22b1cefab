"""A row for each lane, each legal move and the whole game, all from the mover's view."""

import numpy as np

from st_env._core.bits import bit, lowest, popcount, without_lowest
from st_env._core.copying import copy_state
from st_env._core.effects import owner_of_pick, play_on_lane, resolve
from st_env._core.formations import claimable
from st_env._core.hidden import unplaced
from st_env._core.jit import inner, kernel
from st_env._core.layout import (
    ASKS_CARD,
    ATTACKER,
    CLAIM,
    DISCARDED,
    DRAW,
    FIRST_TACTIC,
    MAIN,
    MAX_LANES,
    NONE,
    OIL,
    PICK,
    PICKING,
    PLACE,
    RETREAT,
    STATE,
    TACTIC,
    TARGETING,
    Array,
    Rules,
    State,
)
from st_env._core.legal import may_play_tactic
from st_env._core.piles import clear_side, find, lift, open_lanes, pour, release
from st_env._core.turn import make_claim

from ..arrays import Bytes, Floats, Rows, float32
from .sides import DUEL_WIDTH, NOTES, PROVED, SIDE_WIDTH, compare, describe_side

UNIT = 32  # Features are stored as int8, in these parts of 1.
LANE_WIDTH, MOVE_WIDTH, SUMMARY_WIDTH = 96, 64, 96
_TACTIC_COLUMNS = 20  # Room for cards that are still to come.

# A lane: the mover's side, the other, and their duel. Pairs of columns are the mover's and the other's.
_OWNED, _PRIORITY, _DECISIVE, _DAMAGED = range(
    2 * SIDE_WIDTH + DUEL_WIDTH, 2 * SIDE_WIDTH + DUEL_WIDTH + 8, 2
)
_TAKES_TWO, _TAKES_FOUR, _FACE = range(_DAMAGED + 1, _DAMAGED + 4)
_NEXT_SIZE, _NEXT_FACE = _FACE + 6, _FACE + 7  # In ST2, of an intact tile.
_OPEN_ROWS, _BEST_ROW = _FACE + 6, _FACE + 8  # In ST1.

# A move: the side that it changes, as it will be, and the duel on that lane.
_THEIR_SIDE, _CANCELS, _WINS, _REVEALS, _BETRAYS = range(SIDE_WIDTH + DUEL_WIDTH, SIDE_WIDTH + DUEL_WIDTH + 5)
_VALUE, _EXTREME, _HELD_SAME, _HELD_COLOUR, _HELD_NEXT, _HELD_NEAR = range(_BETRAYS + 1, _BETRAYS + 7)
_UNSEEN_SAME, _UNSEEN_NEAR, _RETREATS, _POURS, _VERB_BITS = range(_HELD_NEAR + 1, _HELD_NEAR + 6)
_TACTIC_BITS = _VERB_BITS + 4

_SEAT, _DECK, _LATE_DECK, _LAST_DECK, _ODD_DECK, _TACTIC_DECK, _CAULDRONS, _ANY_CAULDRON = range(8)
_POURED, _PASSES, _LAST_TURN, _DRAWS, _THEIR_TACTICS, _MAY_PLAY_TACTIC, _TACTIC_LEAD = range(8, 15)
_HAND, _FREE, _LAST_FREE, _MISSING, _JOKER_PLAYED, _VALUES_HELD = range(15, 27, 2)
_VALUES_UNSEEN, _PHASE = _VALUES_HELD + 4, _VALUES_HELD + 8
_EFFECT_BITS = _PHASE + 12
_TACTIC_HELD = _EFFECT_BITS + 5
_TACTIC_UNSEEN = _TACTIC_HELD + _TACTIC_COLUMNS
_FEW_RETREATS = _TACTIC_UNSEEN + _TACTIC_COLUMNS
assert _NEXT_FACE + 6 <= LANE_WIDTH and _TACTIC_BITS + 5 <= MOVE_WIDTH
assert _FEW_RETREATS < SUMMARY_WIDTH

# Sides 2 * lane and 2 * lane + 1 are the mover's and the other, as they stand. Then come two after a
# move, and the last card that was tried on an empty side.
_TRIED = 2 * MAX_LANES
_OPENED = _TRIED + 2


@inner
def _write_bits(row: Floats, at: int, number: int, bits: int) -> None:
    for i in range(bits):
        row[at + i] = (number >> i) & 1


@inner
def _is_decisive(r: Rules, s: State, lane: int, p: int) -> bool:
    """Whether a claim on this lane would win the game, as the core finds on a copy."""
    make_claim(r, s, lane, p)
    return s.winner == p


@inner
def _describe_sides(r: Rules, view: State, unseen: int, sides: Rows) -> None:
    for who in range(2):
        p, last = view.player ^ who, NONE  # An empty side serves for every other of its size and face.
        for lane in range(r.lanes):
            empty = view.count[lane, p] == 0
            if (
                empty
                and last != NONE
                and view.capacity[last] == view.capacity[lane]
                and view.face[last] == view.face[lane]
            ):
                for i in range(NOTES):
                    sides[2 * lane + who, i] = sides[2 * last + who, i]
            else:
                describe_side(r, view, lane, p, unseen, sides[2 * lane + who])
                last = lane if empty else last


@inner
def _write_lane(r: Rules, view: State, scratch: State, lane: int, sides: Rows, row: Floats) -> None:
    is_open = open_lanes(r, view) & bit(lane)
    if is_open:
        compare(r, view, lane, sides[2 * lane], sides[2 * lane + 1], row, 2 * SIDE_WIDTH)
        row[_TAKES_TWO], row[_TAKES_FOUR] = view.capacity[lane] == 2, view.capacity[lane] == 4
        row[_FACE + view.face[lane]] = 1
    for who in range(2):
        p = view.player ^ who
        row[_OWNED + who] = (view.owned[p] >> lane) & 1
        if not is_open:
            continue
        for i in range(SIDE_WIDTH):
            row[who * SIDE_WIDTH + i] = sides[2 * lane + who, i]
        row[_PRIORITY + who] = view.first[lane] == p
        if not r.siege or p == ATTACKER:
            copy_state(scratch, view)
            row[_DECISIVE + who] = _is_decisive(r, scratch, lane, p)
        length = r.adjacent_to_win if r.early_win else 0
        for start in range(max(0, lane - length + 1), min(lane, r.lanes - length) + 1):
            stones = (bit(length) - 1) << start
            if not stones & view.owned[1 - p]:
                row[_OPEN_ROWS + who] += float32(0.5)
                row[_BEST_ROW + who] = max(row[_BEST_ROW + who], popcount(stones & view.owned[p]))
    if view.damaged & bit(lane):
        row[_DAMAGED] = 1
    elif r.siege:
        row[_NEXT_SIZE], row[_NEXT_FACE + r.wall_face[lane, 1]] = r.wall_size[lane, 1] - 3, 1


@inner
def _write_summary(r: Rules, view: State, unseen: int, row: Floats) -> None:
    me, deck = view.player, view.deck_size[MAIN]
    row[_SEAT], row[_DECK], row[_ODD_DECK] = 2 * me - 1, 2 * deck / r.main_cards - 1, deck & 1
    row[_LATE_DECK], row[_LAST_DECK] = 1 - min(deck, 16) / 16, 1 - min(deck, 4) / 4
    row[_TACTIC_DECK], row[_DRAWS] = view.deck_size[TACTIC] / 8, view.draws / 2 + view.returns / 2
    row[_CAULDRONS], row[_ANY_CAULDRON] = min(view.cauldrons, 6) / 2, view.cauldrons > 0
    row[_POURED], row[_PASSES], row[_LAST_TURN] = view.poured, view.passes / 2, view.last_turn
    row[_THEIR_TACTICS] = (view.hidden[TACTIC] + popcount(view.hand[1 - me, TACTIC])) / 4
    row[_MAY_PLAY_TACTIC] = r.cards[TACTIC] != 0 and may_play_tactic(r, view)
    row[_TACTIC_LEAD] = max(-2, min(2, view.tactics_played[me] - view.tactics_played[1 - me]))
    for who in range(2):
        p, free = me ^ who, 0
        for lane in range(r.lanes):
            free += view.capacity[lane] - view.count[lane, p] if open_lanes(r, view) & bit(lane) else 0
        row[_HAND + who] = (popcount(view.hand[p, MAIN]) + who * view.hidden[MAIN]) / r.hand_size - 1
        row[_FREE + who], row[_LAST_FREE + who] = free / 12 - 1, 1 - min(free, 6) / 6
        missing = (
            r.damaged_to_win - popcount(view.damaged)
            if r.siege
            else r.stones_to_win - popcount(view.owned[p])
        )
        row[_MISSING + who], row[_JOKER_PLAYED + who] = missing / 2 - 1, view.jokers_played[p] > 0
    for value in range(r.values):
        quarter = 4 * value // r.values
        row[_VALUES_HELD + quarter] += popcount(view.hand[me, MAIN] & r.column[value]) / 4
        row[_VALUES_UNSEEN + quarter] += 2 * popcount(unseen & r.column[value]) / max(popcount(unseen), 1)
    if r.siege and (r.max_retreats != NONE or not r.retreat):
        row[_FEW_RETREATS] = 2 / (1 + view.retreats * r.retreat)
    row[_PHASE + view.phase] = 1
    _write_bits(row, _EFFECT_BITS, max(view.effect - FIRST_TACTIC + 1, 0), 5)
    _write_bits(row, _TACTIC_HELD, view.hand[me, TACTIC], _TACTIC_COLUMNS)
    _write_bits(row, _TACTIC_UNSEEN, unplaced(r, view, TACTIC), _TACTIC_COLUMNS)
    for i in range(_TACTIC_COLUMNS):
        row[_TACTIC_UNSEEN + i] += 2 * ((view.hand[1 - me, TACTIC] >> i) & 1)


@inner
def try_move(r: Rules, view: State, s: State, action: int) -> tuple[int, int]:
    """Make in `s`, a copy, what a move does to a side. Returns its lane, or NONE, and its player."""
    verb, card, lane, me = r.verb[action], r.card[action], r.lane[action] + 0, view.player + 0
    if verb == PLACE:
        release(s, me, card)
        play_on_lane(r, s, card, lane)
    elif verb == RETREAT:
        clear_side(r, s, lane, ATTACKER)
    elif verb == OIL:
        pour(r, s, lane)
        return lane, ATTACKER
    elif view.phase == PICKING and r.source[view.effect] != DISCARDED:
        owner = owner_of_pick(r, view, view.effect, card)
        lane, place = find(r, view, owner, card)
        if r.asks[view.effect] == ASKS_CARD:
            resolve(r, s, view.effect, card, NONE)
        else:
            lift(r, s, lane, owner, place)
        return lane, owner
    elif view.phase == TARGETING:
        resolve(r, s, view.effect, view.picked, card if verb == PICK else lane)
        if verb == PICK or lane == r.lanes:
            lane = find(r, view, me, card if verb == PICK else view.picked)[0]
    elif verb != CLAIM:
        lane = NONE
    return lane, me


@inner
def _write_change(
    r: Rules, view: State, s: State, lane: int, p: int, unseen: int, opened: int, sides: Rows, row: Floats
) -> int:
    """Describe a lane of `s`, after a move. `opened` says what _OPENED holds; returns what it holds then."""
    me, mine, theirs = view.player, _TRIED, 2 * lane + 1
    is_opening = view.count[lane, me] == 0 and s.count[lane, me] == 1 and view.effect == NONE
    key = (s.side[lane, me, 0] * 8 + s.capacity[lane]) * 8 + s.face[lane] if is_opening else NONE
    mine = _OPENED if is_opening else mine
    if not is_opening or key != opened:
        describe_side(r, s, lane, me, unseen, sides[mine])
    if s.count[lane, 1 - me] != view.count[lane, 1 - me] or s.fog != view.fog or s.mud != view.mud:
        theirs = _TRIED + 1
        describe_side(r, s, lane, 1 - me, unseen, sides[theirs])
    for i in range(SIDE_WIDTH):
        row[i] = sides[mine if p == me else theirs, i]
    row[_THEIR_SIDE], row[_CANCELS] = p != me, s.cancelled
    if open_lanes(r, s) & bit(lane):
        compare(r, s, lane, sides[mine], sides[theirs], row, SIDE_WIDTH)
        if row[SIDE_WIDTH + PROVED] and (not r.siege or me == ATTACKER):
            row[_WINS] = _is_decisive(r, s, lane, me)
    return key if is_opening else opened


@inner
def _write_card(r: Rules, view: State, card: int, unseen: int, row: Floats) -> None:
    """A main card, and the cards that go with it."""
    value, hand = r.value_of[card], view.hand[view.player, MAIN] & ~bit(card)
    colour = r.all_values << (card - value)
    next_to = (bit(card - 1) if value else 0) | (bit(card + 1) if value < r.values - 1 else 0)
    near = (bit(card - 2) if value > 1 else 0) | (bit(card + 2) if value < r.values - 2 else 0)
    row[_VALUE], row[_EXTREME] = 2 * value / (r.values - 1) - 1, value == 0 or value == r.values - 1
    row[_HELD_SAME], row[_HELD_COLOUR] = popcount(hand & r.column[value]) / 2, popcount(hand & colour) / 4
    row[_HELD_NEXT], row[_HELD_NEAR] = popcount(hand & next_to), popcount(hand & near)
    row[_UNSEEN_SAME], row[_UNSEEN_NEAR] = (
        popcount(unseen & r.column[value]) / 4,
        popcount(unseen & (next_to | near)) / 4,
    )


@inner
def _newly_proved(r: Rules, view: State, scratch: State, card: int) -> tuple[int, int]:
    """The lanes whose proof is completed by showing a card, for the mover and for the other player."""
    if not view.complete[0] ^ view.complete[1]:
        return 0, 0
    copy_state(scratch, view)
    scratch.seen[MAIN] |= bit(card)
    me = view.player
    return claimable(r, scratch, me) & ~claimable(r, view, me), claimable(r, scratch, 1 - me) & ~claimable(
        r, view, 1 - me
    )


@inner
def as_stored(feature: float) -> int:
    return int(max(float32(1), min(float32(255), feature * float32(UNIT) + float32(128.5)))) - 128


@inner
def _store(row: Floats, out: Bytes) -> None:
    """Round a row into `out`, and clear it."""
    for i in range(len(out)):
        out[i] = as_stored(row[i])
        row[i] = 0


@kernel
def write_cards(
    rules: Array,
    views: Array,
    summaries: Array,
    lanes: Array,
    moves: Array,
    homes: Array,
    firsts: Array,
    actions: Array,
) -> None:
    """Features of B views with N legal moves in all. Every array after `views` is overwritten.

    summaries: int8 [B, SUMMARY_WIDTH].  lanes: int8 [B, L, LANE_WIDTH].  moves: int8 [N, MOVE_WIDTH].
    Any further columns of those two become 0.
    homes: int64 [N], a move's lane or NONE.  firsts: bool [N], whether a move is the first with its card,
    or for one without a card the first of its verb.  actions: int64 [N].
    """
    r, scratch = rules[0], np.empty(1, STATE)
    sides, row = (
        np.zeros((_OPENED + 1, NOTES), np.float32),
        np.zeros(max(lanes.shape[2], moves.shape[1], SUMMARY_WIDTH), np.float32),
    )
    at = 0
    for i in range(len(views)):
        view, s = views[i], scratch[0]
        unseen = unplaced(r, view, MAIN)
        _write_summary(r, view, unseen, row)
        _store(row, summaries[i])
        _describe_sides(r, view, unseen, sides)
        for lane in range(r.lanes):
            _write_lane(r, view, s, lane, sides, row)
            _store(row, lanes[i, lane])
        last, opened, reveals, betrays = NONE, NONE, 0, 0
        for group in range(view.groups):
            members = view.group_bits[group] + 0
            while members:
                action = view.group_start[group] + lowest(members)
                members = without_lowest(members)
                verb, card = r.verb[action], r.card[action]
                firsts[at] = last == NONE or verb != r.verb[last] or card != r.card[last]
                if firsts[at]:
                    shown = verb == PLACE and card < FIRST_TACTIC
                    reveals, betrays = _newly_proved(r, view, s, card) if shown else (0, 0)
                copy_state(s, view)
                s.cancelled = 0
                lane, p = try_move(r, view, s, action)
                if lane != NONE:
                    opened = _write_change(r, view, s, lane, p, unseen, opened, sides, row)
                    row[_REVEALS], row[_BETRAYS] = (
                        popcount(reveals & ~bit(lane)),
                        popcount(betrays & ~bit(lane)),
                    )
                if NONE < card < FIRST_TACTIC:
                    _write_card(r, view, card, unseen, row)
                if verb != PLACE or card >= FIRST_TACTIC:
                    row[_RETREATS], row[_POURS] = verb == RETREAT, verb == OIL
                    row[_VALUE] += (verb == DRAW and r.lane[action] == TACTIC) or r.lane[action] == r.lanes
                    _write_bits(row, _VERB_BITS, verb, 4)
                    _write_bits(row, _TACTIC_BITS, max(card - FIRST_TACTIC + 1, 0), 5)
                _store(row, moves[at])
                homes[at], actions[at], last, at = lane, action, action, at + 1
