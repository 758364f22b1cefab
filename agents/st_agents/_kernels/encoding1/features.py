"""A row for each lane, each legal move and the whole game, all from the mover's view."""

import numpy as np

from st_env._core.bits import bit, popcount
from st_env._core.jit import inner, kernel
from st_env._core.layout import MAIN, MAX_LANES, PLACE, STATE, TACTIC, Array, Rules, State
from st_env._core.legal import may_play_tactic

from ..arrays import MAX_MOVES, Floats, Rows, float32
from ..odds import (
    CHANGE,
    HALF,
    KNOWN_TACTICS,
    ONE,
    SIDE,
    SIDE_WIDTH,
    WIDTH,
    WORK,
    ZERO,
    Work,
    assess,
    proved,
    rate_moves,
)

# A lane's row starts with the features of its two sides. Pairs of columns are the mover's and the other's.
_OWNED, _PROVED, _PRIORITY = range(2 * SIDE_WIDTH, 2 * SIDE_WIDTH + 6, 2)
CHANCE, WORTH, _DAMAGED, _TAKES_TWO, _TAKES_FOUR, _FACE = range(_PRIORITY + 2, _PRIORITY + 8)
BEST_CHANGE = _FACE + 6
_DAMAGED_SIZE, _DAMAGED_FACE = BEST_CHANGE + 1, BEST_CHANGE + 2  # In ST2.
_NEAR_CHANCE, _NEAR_OWNED, _NEAR_EDGE = range(BEST_CHANGE + 1, BEST_CHANGE + 13, 4)  # In ST1, four each.

# The row of the game as a whole.
_SEAT, _EARLY, _LATE_DECK, _LAST_DECK, _ODD_DECK, _TACTIC_DECK, _CAULDRONS, _ANY_CAULDRON = range(8)
_POURED, _PASSES, _LAST_TURN, _LEAD, _RECRUITING, _THEIR_TACTICS, _MAY_PLAY_TACTIC = range(8, 15)
_TACTIC_LEAD, _MY_HAND, _THEIR_HAND, _TILES_MISSING, _ONE_TILE_MISSING = range(15, 20)
_FREE, _LAST_FREE, _STONES, _JOKER_PLAYED, _PHASE = range(20, 30, 2)
_KNOWN_PHASES = 8
_TACTIC_HELD = _PHASE + _KNOWN_PHASES
_TACTIC_UNSEEN = _TACTIC_HELD + KNOWN_TACTICS
assert _NEAR_EDGE + 4 <= WIDTH and _TACTIC_UNSEEN + KNOWN_TACTICS <= WIDTH


@inner
def _write_lanes(r: Rules, view: State, w: Work, moves: Rows, rows: Rows) -> None:
    me = view.player
    for lane in range(r.lanes):
        for i in range(WIDTH):
            rows[lane, i] = 0
        owned = (view.owned[0] | view.owned[1]) & bit(lane)
        for who in range(2):
            rows[lane, _OWNED + who] = (view.owned[me ^ who] >> lane) & 1
            if not owned:
                for i in range(SIDE_WIDTH):
                    rows[lane, who * SIDE_WIDTH + i] = w.outlook[2 * lane + who, SIDE + i]
                rows[lane, _PROVED + who] = proved(r, view, lane, me ^ who)
                rows[lane, _PRIORITY + who] = view.first[lane] == me ^ who
        rows[lane, CHANCE] = 2 * w.chance[lane] - ONE
        rows[lane, WORTH] = HALF * w.worth[lane]
        rows[lane, _DAMAGED] = (view.damaged >> lane) & 1
        rows[lane, _TAKES_TWO] = view.capacity[lane] == 2
        rows[lane, _TAKES_FOUR] = view.capacity[lane] == 4
        rows[lane, _FACE + view.face[lane]] = 1
        rows[lane, BEST_CHANGE] = -ONE
        if r.siege:
            rows[lane, _DAMAGED_SIZE] = r.wall_size[lane, 1] - 3
            rows[lane, _DAMAGED_FACE + r.wall_face[lane, 1]] = 1
        elif r.early_win:
            for column, step in enumerate((-2, -1, 1, 2)):
                if 0 <= lane + step < r.lanes:
                    rows[lane, _NEAR_CHANCE + column] = 2 * w.chance[lane + step] - ONE
                    rows[lane, _NEAR_OWNED + column] = ((view.owned[0] | view.owned[1]) >> (lane + step)) & 1
                else:
                    rows[lane, _NEAR_EDGE + column] = 1
    for n in range(w.moves):
        if r.verb[w.action[n]] == PLACE:
            rows[w.lane[n], BEST_CHANGE] = max(rows[w.lane[n], BEST_CHANGE], moves[n, CHANGE])


@inner
def _write_summary(r: Rules, view: State, w: Work, row: Floats) -> None:
    me = view.player
    deck = view.deck_size[MAIN]
    for i in range(WIDTH):
        row[i] = 0
    expected = ZERO
    for lane in range(r.lanes):
        expected += w.chance[lane] - HALF
    row[_SEAT] = 2 * me - 1
    row[_EARLY] = 4 * w.early - ONE
    row[_LATE_DECK] = float32(min(deck, 12)) / 6 - ONE
    row[_LAST_DECK] = float32(min(deck, 4)) / 2 - ONE
    row[_ODD_DECK] = deck & 1
    row[_TACTIC_DECK] = view.deck_size[TACTIC] / 8
    row[_CAULDRONS] = float32(min(view.cauldrons, 6)) / 2
    row[_ANY_CAULDRON] = view.cauldrons > 0
    row[_POURED] = view.poured
    row[_PASSES] = view.passes / 2
    row[_LAST_TURN] = view.last_turn
    row[_LEAD] = expected
    row[_RECRUITING] = view.draws + view.returns / 2
    row[_THEIR_TACTICS] = (view.hidden[TACTIC] + popcount(view.hand[1 - me, TACTIC])) / 2
    row[_MAY_PLAY_TACTIC] = r.cards[TACTIC] != 0 and may_play_tactic(r, view)
    row[_TACTIC_LEAD] = max(-2, min(2, view.tactics_played[me] - view.tactics_played[1 - me]))
    row[_MY_HAND] = popcount(view.hand[me, MAIN]) / r.hand_size - 1
    row[_THEIR_HAND] = (view.hidden[MAIN] + popcount(view.hand[1 - me, MAIN])) / r.hand_size - 1
    if r.siege:
        missing = r.damaged_to_win - popcount(view.damaged)
        row[_TILES_MISSING], row[_ONE_TILE_MISSING] = missing / 2 - 1, missing == 1
    for who in range(2):
        p = me ^ who
        free = 0
        for lane in range(r.lanes):
            if not (view.owned[0] | view.owned[1]) & bit(lane):
                free += view.capacity[lane] - view.count[lane, p]
        row[_FREE + who] = free / 12 - 1
        row[_LAST_FREE + who] = min(free, 6) / 3 - 1
        row[_STONES + who] = popcount(view.owned[p]) / 2
        row[_JOKER_PLAYED + who] = view.jokers_played[p] > 0
    if view.phase < _KNOWN_PHASES:
        row[_PHASE + view.phase] = 1
    gone = view.seen[TACTIC] | view.hand[me, TACTIC]
    for i in range(KNOWN_TACTICS):
        row[_TACTIC_HELD + i] = (view.hand[me, TACTIC] >> i) & 1
        row[_TACTIC_UNSEEN + i] = (((r.cards[TACTIC] & ~gone) >> i) & 1) + (
            (view.hand[1 - me, TACTIC] >> i) & 1
        )


@kernel
def write_features(
    rules: Array,
    tuned: Array,
    views: Array,
    summaries: Array,
    lanes: Array,
    moves: Array,
    actions: Array,
    homes: Array,
) -> None:
    """Features of B views with N legal moves in all, as the bits of bfloat16 numbers. All are overwritten.

    tuned: TUNED [2], by seat.  summaries: int16 [B, WIDTH].  lanes: int16 [B, L, WIDTH].
    moves: int16 [N, WIDTH], view after view.  actions: int64 [N].  homes: int64 [N], a move's lane or NONE.
    """
    r, w = rules[0], np.zeros(1, WORK)
    scratch = np.empty(1, STATE)
    rows = np.zeros((MAX_MOVES + MAX_LANES + 1, WIDTH), np.float32)
    words = rows.view(np.int32)
    move_rows, lane_rows, summary_row = rows[:MAX_MOVES], rows[MAX_MOVES:-1], rows[-1]
    at = 0
    for i in range(len(views)):
        view, t = views[i], tuned[views[i].player]
        assess(r, view, t, w[0])
        rate_moves(r, view, scratch[0], t, w[0], move_rows)
        _write_lanes(r, view, w[0], move_rows, lane_rows)
        _write_summary(r, view, w[0], summary_row)
        for j in range(WIDTH):
            summaries[i, j] = (words[MAX_MOVES + MAX_LANES, j] + 0x8000) >> 16
        for lane in range(r.lanes):
            for j in range(WIDTH):
                lanes[i, lane, j] = (words[MAX_MOVES + lane, j] + 0x8000) >> 16
        for n in range(w[0].moves):
            actions[at], homes[at] = w[0].action[n], w[0].lane[n]
            for j in range(WIDTH):
                moves[at, j] = (words[n, j] + 0x8000) >> 16
            at += 1
