"""What a network is shown: a row for each lane, each legal move and the table, all from the mover's view."""

import numpy as np

from st_env._core.bits import bit, mix, popcount
from st_env._core.hidden import fingerprint
from st_env._core.jit import inner, kernel
from st_env._core.layout import (
    CARD_IDS,
    FIRST_TACTIC,
    MAIN,
    MAX_LANES,
    PLACE,
    STATE,
    TACTIC,
    Array,
    Rules,
    State,
)
from st_env._core.legal import may_play_tactic

from .moves import CHANGE, rate_moves
from .outlook import HALF, ONE, ZERO, assess, proved
from .work import MAX_MOVES, SIDE, SIDE_WIDTH, WIDTH, WORK, Floats, Rows, Work, float32

_LANE = 2 * SIDE_WIDTH
_TACTICS = CARD_IDS - FIRST_TACTIC


@inner
def _write_lanes(r: Rules, view: State, w: Work, moves: Rows, rows: Rows) -> None:
    me = view.player
    for lane in range(r.lanes):
        for i in range(WIDTH):
            rows[lane, i] = 0
        owned = (view.owned[0] | view.owned[1]) & bit(lane)
        for who in range(2):
            rows[lane, _LANE + who] = (view.owned[me ^ who] >> lane) & 1
            if not owned:
                for i in range(SIDE_WIDTH):
                    rows[lane, who * SIDE_WIDTH + i] = w.outlook[2 * lane + who, SIDE + i]
                rows[lane, _LANE + 2 + who] = proved(r, view, lane, me ^ who)
                rows[lane, _LANE + 4 + who] = view.first[lane] == me ^ who
        rows[lane, _LANE + 6] = 2 * w.chance[lane] - ONE
        rows[lane, _LANE + 7] = HALF * w.worth[lane]
        rows[lane, _LANE + 8] = (view.damaged >> lane) & 1
        rows[lane, _LANE + 9] = view.capacity[lane] == 2
        rows[lane, _LANE + 10] = view.capacity[lane] == 4
        rows[lane, _LANE + 11 + view.face[lane]] = 1
        rows[lane, _LANE + 17] = -ONE
        if r.siege:
            rows[lane, _LANE + 18] = r.wall_size[lane, 1] - 3
            rows[lane, _LANE + 19 + r.wall_face[lane, 1]] = 1
        elif r.early_win:
            for column, step in enumerate((-2, -1, 1, 2)):
                if 0 <= lane + step < r.lanes:
                    rows[lane, _LANE + 18 + column] = 2 * w.chance[lane + step] - ONE
                    rows[lane, _LANE + 22 + column] = ((view.owned[0] | view.owned[1]) >> (lane + step)) & 1
                else:
                    rows[lane, _LANE + 26 + column] = 1
    for n in range(w.moves):
        if r.verb[w.action[n]] == PLACE:
            rows[w.lane[n], _LANE + 17] = max(rows[w.lane[n], _LANE + 17], moves[n, CHANGE])


@inner
def _write_table(r: Rules, view: State, w: Work, row: Floats) -> None:
    me = view.player
    deck = view.deck_size[MAIN]
    for i in range(WIDTH):
        row[i] = 0
    expected = ZERO
    for lane in range(r.lanes):
        expected += w.chance[lane] - HALF
    row[0] = 2 * me - 1
    row[1] = 4 * w.early - ONE
    row[2] = float32(min(deck, 12)) / 6 - ONE
    row[3] = float32(min(deck, 4)) / 2 - ONE
    row[4] = deck & 1
    row[5] = view.deck_size[TACTIC] / 8
    row[6] = float32(min(view.cauldrons, 6)) / 2
    row[7] = view.cauldrons > 0
    row[8] = view.poured
    row[9] = view.passes / 2
    row[10] = view.last_turn
    row[11] = expected
    row[12] = view.draws + view.returns / 2
    row[13] = (view.hidden[TACTIC] + popcount(view.hand[1 - me, TACTIC])) / 2
    row[14] = r.cards[TACTIC] != 0 and may_play_tactic(r, view)
    row[15] = max(-2, min(2, view.tactics_played[me] - view.tactics_played[1 - me]))
    row[16] = popcount(view.hand[me, MAIN]) / r.hand_size - 1
    row[17] = (view.hidden[MAIN] + popcount(view.hand[1 - me, MAIN])) / r.hand_size - 1
    if r.siege:
        missing = r.damaged_to_win - popcount(view.damaged)
        row[18], row[19] = missing / 2 - 1, missing == 1
    for who in range(2):
        p = me ^ who
        free = 0
        for lane in range(r.lanes):
            if not (view.owned[0] | view.owned[1]) & bit(lane):
                free += view.capacity[lane] - view.count[lane, p]
        row[20 + who] = free / 12 - 1
        row[22 + who] = min(free, 6) / 3 - 1
        row[24 + who] = popcount(view.owned[p]) / 2
        row[26 + who] = view.jokers_played[p] > 0
    row[28 + view.phase] = 1
    gone = view.seen[TACTIC] | view.hand[me, TACTIC]
    for i in range(_TACTICS):
        row[36 + i] = (view.hand[me, TACTIC] >> i) & 1
        row[36 + _TACTICS + i] = (((r.cards[TACTIC] & ~gone) >> i) & 1) + (
            (view.hand[1 - me, TACTIC] >> i) & 1
        )


@kernel
def encode(
    rules: Array,
    tuned: Array,
    views: Array,
    tables: Array,
    lanes: Array,
    moves: Array,
    actions: Array,
    homes: Array,
) -> None:
    """Features of B views with N legal moves in all, as the bits of bfloat16 numbers. All are overwritten.

    tuned: TUNED [2], by seat.  tables: int16 [B, WIDTH].  lanes: int16 [B, L, WIDTH].
    moves: int16 [N, WIDTH], view after view.  actions: int64 [N].  homes: int64 [N], a move's lane or NONE.
    """
    r, w = rules[0], np.zeros(1, WORK)
    scratch = np.empty(1, STATE)
    rows = np.zeros((MAX_MOVES + MAX_LANES + 1, WIDTH), np.float32)
    words = rows.view(np.int32)
    move_rows, lane_rows, table_row = rows[:MAX_MOVES], rows[MAX_MOVES:-1], rows[-1]
    at = 0
    for i in range(len(views)):
        view, t = views[i], tuned[views[i].player]
        assess(r, view, t, w[0])
        rate_moves(r, view, scratch[0], t, w[0], move_rows)
        _write_lanes(r, view, w[0], move_rows, lane_rows)
        _write_table(r, view, w[0], table_row)
        for j in range(WIDTH):
            tables[i, j] = (words[MAX_MOVES + MAX_LANES, j] + 0x8000) >> 16
        for lane in range(r.lanes):
            for j in range(WIDTH):
                lanes[i, lane, j] = (words[MAX_MOVES + lane, j] + 0x8000) >> 16
        for n in range(w[0].moves):
            actions[at], homes[at] = w[0].action[n], w[0].lane[n]
            for j in range(WIDTH):
                moves[at, j] = (words[n, j] + 0x8000) >> 16
            at += 1


@kernel
def odds_scores(
    rules: Array, tuned: Array, views: Array, seeds: Array, actions: Array, scores: Array
) -> None:
    """The odds bot's score of every legal move; a trace of noise breaks ties.

    actions: int64 [N] and scores: float32 [N], view after view, overwritten.
    """
    r, w = rules[0], np.zeros(1, WORK)
    scratch = np.empty(1, STATE)
    rows = np.zeros((MAX_MOVES, WIDTH), np.float32)
    at = 0
    for i in range(len(views)):
        view, t = views[i], tuned[views[i].player]
        assess(r, view, t, w[0])
        rate_moves(r, view, scratch[0], t, w[0], rows)
        noise = fingerprint(r, view, seeds[i])
        for n in range(w[0].moves):
            actions[at] = w[0].action[n]
            scores[at] = w[0].score[n] + (mix(noise ^ actions[at]) & 0xFF) * 1e-6
            at += 1


assert _LANE + 30 <= WIDTH and 36 + 2 * _TACTICS <= WIDTH
