"""Both players' threats as columns: for each lane as it stands, and for the whole table after each move."""

import numpy as np

from st_env._core.bits import bit, lowest, popcount, without_lowest
from st_env._core.copying import copy_state
from st_env._core.hidden import unplaced
from st_env._core.jit import inner, kernel
from st_env._core.layout import (
    ATTACKER,
    FIRST_TACTIC,
    MAIN,
    MAX_LANES,
    NONE,
    OIL,
    OVER,
    PLACE,
    RETREAT,
    STATE,
    Array,
    Rules,
    State,
)
from st_env._core.piles import open_lanes, release, room
from st_env._core.turn import make_claim

from ..arrays import Bytes, Integers, float32
from ..cards import as_stored, try_move
from .threats import GIFTS, HELPERS, LONGEST, NEVER, OUTS, PLAYS, THREAT_SIZE, find_threat

MOST_UNSEEN = 16  # With more, every column is 0: plans are seldom sure so early, and take long to find.
_AMPLITUDE = 3  # The columns are rarely other than 0, and would be learned slowly at the others' scale.

# A row has two halves, the mover's and then the other player's. Each begins with a column for each number of
# plays, from 0 to LONGEST. A lane's goes on with the share of the unseen cards in each set of its threat.
_LANE_OUTS, _LANE_GIFTS = NEVER, NEVER + 2
# A move's goes on with whether one play, or two, could win on either of two lanes; how many lanes no play,
# one and two would claim; and whether lanes that do not win alone would win together, in one play or two.
_DOUBLE, _CLAIMS, _COMBINED = NEVER, NEVER + 2, NEVER + 5
# Then come shares of the unseen cards. The last two are of gifts: on every open side, and on average.
_WINNING_OUTS, _WINNING_HELPERS, _ANY_OUTS, _TRAPPED, _RISKY = range(_COMBINED + 2, _COMBINED + 7)
LANE_THREATS, MOVE_THREATS = 16, 32
_LANE_HALF, _MOVE_HALF = LANE_THREATS // 2, MOVE_THREATS // 2
assert _LANE_GIFTS < _LANE_HALF and _RISKY < _MOVE_HALF


@inner
def _put(row: Bytes, column: int, share: float) -> None:
    row[column] = as_stored(float32(_AMPLITUDE * share))


@inner
def _threat_at(p: int, lane: int) -> int:
    """Where a player's threat on a lane begins, in a table of all threats."""
    return (p * MAX_LANES + lane) * THREAT_SIZE


@inner
def _turns_left(r: Rules, view: State, has_played: bool) -> int:
    """The cards that a claiming player can still play towards a claim, as far as any plan needs them."""
    if not r.siege:
        return LONGEST
    deck = view.deck_size[MAIN]
    return 1 + deck // 2 if view.player != ATTACKER else (deck + 1) // 2 + (0 if has_played else 1)


@inner
def _claiming_lanes(r: Rules, s: State, p: int) -> int:
    return open_lanes(r, s) if not r.siege or p == ATTACKER else 0


@inner
def _find_threats(
    r: Rules, s: State, lanes: int, unseen: int, has_played: bool, before: Integers, threats: Integers
) -> None:
    """Into `threats`, by player and lane. A card that the mover plays brings him no new helpers or gifts.

    So if `before` is not empty, only those that it lists for him are tried.
    """
    for p in range(2):
        rest, turns = lanes & _claiming_lanes(r, s, p), _turns_left(r, s, has_played)
        while rest:
            lane, rest = lowest(rest), without_lowest(rest)
            at = _threat_at(p, lane)
            for cards in (at + HELPERS, at + GIFTS):
                threats[cards] = before[cards] if len(before) and p == s.player else unseen
            find_threat(r, s, lane, p, unseen, turns, threats[at : at + THREAT_SIZE])


@inner
def _wins_by(r: Rules, s: State, scratch: State, p: int, lanes: int) -> bool:
    """Whether claims on all these lanes would win the game."""
    if not lanes:
        return False
    copy_state(scratch, s)
    while lanes and scratch.phase != OVER:
        make_claim(r, scratch, lowest(lanes), p)
        lanes = without_lowest(lanes)
    return scratch.winner == p


@inner
def _write_lane(threat: Integers, unseen: int, row: Bytes) -> None:
    if threat[PLAYS] != NEVER:
        _put(row, threat[PLAYS], 1)
    for cards in range(OUTS, THREAT_SIZE):
        _put(row, _LANE_OUTS + cards - OUTS, popcount(threat[cards]) / max(1, popcount(unseen)))


@inner
def _write_move(
    r: Rules, s: State, scratch: State, p: int, threats: Integers, unseen: int, row: Bytes
) -> None:
    """One player's threats on all lanes together. Most columns count only those that would win the game."""
    lanes, size = _claiming_lanes(r, s, p), max(1, popcount(unseen))
    by_plays, rest = 0, lanes  # MAX_LANES bits for each number of plays: the lanes that take so many.
    while rest:
        lane, rest = lowest(rest), without_lowest(rest)
        by_plays |= bit(lane + MAX_LANES * threats[_threat_at(p, lane) + PLAYS])
    now = by_plays & lanes
    if _wins_by(r, s, scratch, p, now):
        _put(row, 0, 1)
        return
    winning = outs = helpers = any_outs = gifts = 0
    rest, places = lanes & ~now, room(r, s, 1 - p)
    trapped = unseen if places else 0  # The cards that lose wherever the opponent plays them.
    while rest:
        lane, rest = lowest(rest), without_lowest(rest)
        threat = threats[_threat_at(p, lane) :]
        any_outs |= threat[OUTS]
        matters = threat[PLAYS] != NEVER or threat[HELPERS] | threat[GIFTS]
        if matters and _wins_by(r, s, scratch, p, now | bit(lane)):
            winning, outs, helpers = winning | bit(lane), outs | threat[OUTS], helpers | threat[HELPERS]
            gifts += popcount(threat[GIFTS])
        if places & bit(lane):
            trapped &= threat[GIFTS] if winning & bit(lane) else 0

    sooner = 0
    for plays in range(LONGEST + 1):
        claimed = sooner | (by_plays >> MAX_LANES * plays) & lanes
        _put(row, plays, 1 if claimed & winning and not sooner & winning else 0)
        if plays < LONGEST:
            _put(row, _CLAIMS + plays, popcount(claimed & ~sooner) / 2)
        if 0 < plays < LONGEST:
            _put(row, _DOUBLE + plays - 1, 1 if popcount(claimed & winning) > 1 else 0)
            _put(row, _COMBINED + plays - 1, 1 if _wins_by(r, s, scratch, p, claimed & ~winning) else 0)
        sooner = claimed
    _put(row, _WINNING_OUTS, popcount(outs) / size)
    _put(row, _WINNING_HELPERS, popcount(helpers) / size)
    _put(row, _ANY_OUTS, popcount(any_outs) / size)
    _put(row, _TRAPPED, 0 if places & now else popcount(trapped) / size)
    _put(row, _RISKY, gifts / (size * max(1, popcount(places))))


@kernel
def write_threats(rules: Array, views: Array, actions: Array, lanes: Array, moves: Array) -> None:
    """Into the last columns of int8 [B, L, any] and int8 [N, any], which must be 0. actions: int64 [N]."""
    r, states, end = rules[0], np.empty(2, STATE), 0
    tables = np.zeros((3, 2 * MAX_LANES * THREAT_SIZE), np.int64)
    standing, shown, after = tables[0], tables[1], tables[2]  # Before a move, with its card shown, and after.
    for i in range(len(views)):
        view, s, scratch = views[i], states[0], states[1]
        me, unseen, start, end = view.player + 0, unplaced(r, view, MAIN), end, end + view.moves
        if popcount(unseen) > MOST_UNSEEN:
            continue
        copy_state(s, view)
        _find_threats(r, s, r.all_lanes, unseen, False, standing[:0], standing)
        for who in range(2):
            rest, first = _claiming_lanes(r, view, me ^ who), lanes.shape[2] - LANE_THREATS + who * _LANE_HALF
            while rest:
                lane, rest = lowest(rest), without_lowest(rest)
                threat = standing[_threat_at(me ^ who, lane) :]
                _write_lane(threat, unseen, lanes[i, lane, first:])

        last = NONE
        for n in range(start, end):
            verb, card = r.verb[actions[n]], r.card[actions[n]]
            shows = verb == PLACE and card < FIRST_TACTIC
            if shows and card != last:
                copy_state(s, view)
                release(s, me, card)
                s.seen[MAIN] |= bit(card)
                _find_threats(r, s, r.all_lanes, unseen, True, standing, shown)
                last = card + 0
            for j in range(len(after)):
                after[j] = shown[j] if shows else standing[j]
            copy_state(s, view)
            s.cancelled = 0
            lane = try_move(r, view, s, actions[n])[0]
            if lane != NONE:
                is_planned = shows and not s.cancelled and s.capacity[lane] - s.count[lane, me] <= 1
                before, has_played = standing if is_planned else standing[:0], verb != RETREAT and verb != OIL
                _find_threats(r, s, bit(lane), unseen, has_played, before, after)
            for who in range(2):
                if _claiming_lanes(r, s, me ^ who):
                    row = moves[n, moves.shape[1] - MOVE_THREATS + who * _MOVE_HALF :]
                    _write_move(r, s, scratch, me ^ who, after, unseen, row)
