"""A row of features for each legal move, from trying it on a copy of the view, and the odds bot's score."""

import numpy as np

from st_env._core.bits import bit, lowest, mix, popcount, without_lowest
from st_env._core.copying import copy_state
from st_env._core.effects import owner_of_pick, partners, picks, play_on_lane, resolve, targets
from st_env._core.formations import claimable
from st_env._core.hidden import fingerprint
from st_env._core.jit import inner, kernel
from st_env._core.layout import (
    ACT,
    ASKS_CARD,
    ASKS_TWO_CARDS,
    ATTACKER,
    CLAIM,
    COLOUR_RUN,
    DISCARD,
    DISCARDED,
    DRAW,
    FIRST_TACTIC,
    MAIN,
    NONE,
    OIL,
    PICK,
    PICKING,
    PLACE,
    PUTTING_BACK,
    RETREAT,
    RUN,
    SAME,
    STATE,
    TACTIC,
    TARGETING,
    TROOP,
    Array,
    Rules,
    State,
)
from st_env._core.piles import clear_side, find, open_lanes, pour, release, room
from st_env._core.turn import make_claim

from ..arrays import MAX_MOVES, Rows, float32
from .outlook import HALF, ONE, ZERO, assess, lane_chance, look, proved
from .work import (
    BEST_FIT,
    BEST_GAIN,
    COMPLETE,
    EMPTY,
    HELD,
    NEED,
    NEEDS_ONE,
    NEXT_FIT,
    NEXT_GAIN,
    OPENED,
    REACH,
    SIDE,
    SIDE_WIDTH,
    TRIED,
    USES,
    WIDTH,
    WITH_HAND,
    WORK,
    Tuned,
    Work,
)

# A move's row starts with the features of the mover's side after it.
AFTER, CHANGE, GAIN, PROVED, THEIR_NEED, THEIR_BEST, CANCELS = range(SIDE_WIDTH, SIDE_WIDTH + 7)
VALUE, EXTREME, ELSEWHERE, WANTED, SYNERGY, REVEALS, BETRAYS, SCORE = range(CANCELS + 1, CANCELS + 9)
VERB = SCORE + 1
# The verbs and tactic cards of the first release have a column each; later ones have none.
KNOWN_VERBS, KNOWN_TACTICS = 11, 14
TACTIC_CARD = VERB + KNOWN_VERBS  # The jokers share the second column.
DRAWS_TACTIC = TACTIC_CARD
GAIN_TOWARDS = TACTIC_CARD + KNOWN_TACTICS  # What the move adds to the chance of each kind.
OPINIONS = (
    *(AFTER, CHANGE, GAIN, THEIR_BEST, ELSEWHERE, WANTED, SYNERGY, SCORE),
    *range(GAIN_TOWARDS, GAIN_TOWARDS + COLOUR_RUN),
)
SCALE = float32(4)  # Of small differences, so that a network sees them.
_WINNING = float32(6)  # The further gain of a move that wins the game.
_FIRST, _LAST = float32(50), float32(-50)
assert GAIN_TOWARDS + COLOUR_RUN <= WIDTH


@inner
def _look_again(r: Rules, view: State, s: State, t: Tuned, w: Work, lane: int) -> tuple[int, int]:
    """The outlooks of the mover's side and the other on a lane of `s`, a changed copy of the view."""
    me = view.player
    mine, theirs = TRIED, 2 * lane + 1
    if view.count[lane, me] == 0 and s.count[lane, me] == 1 and s.hand[me, MAIN] != view.hand[me, MAIN]:
        mine = OPENED
        key = (s.side[lane, me, 0] * 8 + s.capacity[lane]) * 8 + s.face[lane]
        if w.opened != key:
            look(r, s, t, w, lane, 0, mine)
            w.opened = key
    else:
        look(r, s, t, w, lane, 0, mine)
    same_lane = s.capacity[lane] == view.capacity[lane] and s.face[lane] == view.face[lane]
    if not same_lane or s.count[lane, 1 - me] != view.count[lane, 1 - me]:
        theirs = TRIED + 1
        look(r, s, t, w, lane, 1, theirs)
    return mine, theirs


@inner
def _describe(r: Rules, view: State, s: State, t: Tuned, w: Work, lane: int, rows: Rows, n: int) -> None:
    """Write what became of one lane into row n, and add its gain. A lane that is won gets claimed in `s`."""
    mine, theirs = _look_again(r, view, s, t, w, lane)
    after = lane_chance(r, s, t, w, lane, mine, theirs) if open_lanes(r, s) & bit(lane) else w.chance[lane]
    w.lane[n] = lane
    for i in range(SIDE_WIDTH):
        rows[n, i] = w.outlook[mine, SIDE + i]
    for kind in range(RUN, COLOUR_RUN + 1):
        change = w.outlook[mine, SIDE + REACH + kind] - w.outlook[2 * lane, SIDE + REACH + kind]
        rows[n, GAIN_TOWARDS + kind - RUN] = change
    rows[n, AFTER] = after + after - ONE
    rows[n, CHANGE] = SCALE * (after - w.chance[lane])
    rows[n, GAIN] += SCALE * (after - w.chance[lane]) * w.worth[lane]
    rows[n, PROVED] = after == ONE and proved(r, s, lane, view.player)
    rows[n, THEIR_NEED] = w.outlook[theirs, SIDE + NEED]
    rows[n, THEIR_BEST] = (
        w.outlook[theirs, SIDE + REACH + COLOUR_RUN] + w.outlook[theirs, SIDE + REACH + SAME]
    )
    rows[n, CANCELS] = s.cancelled
    if rows[n, PROVED] and open_lanes(r, s) & bit(lane) and (not r.siege or view.player == ATTACKER):
        make_claim(r, s, lane, view.player)
        rows[n, GAIN] += _WINNING if s.winner == view.player else ZERO


@inner
def _try(scratch: State, view: State) -> None:
    copy_state(scratch, view)
    scratch.cancelled = 0


@inner
def _source(r: Rules, view: State, effect: int, card: int) -> int:
    return (
        NONE
        if r.source[effect] == DISCARDED
        else find(r, view, owner_of_pick(r, view, effect, card), card)[0]
    )


@inner
def _try_effect(
    r: Rules,
    view: State,
    scratch: State,
    t: Tuned,
    w: Work,
    effect: int,
    card: int,
    choice: int,
    rows: Rows,
    n: int,
) -> None:
    """Describe a finished effect in row n: the gain of both its lanes, and all else of the later one."""
    _try(scratch, view)
    resolve(r, scratch, effect, card, choice)
    source = _source(r, view, effect, card)
    target = _source(r, view, effect, choice) if r.asks[effect] == ASKS_TWO_CARDS else choice
    rows[n, GAIN] = 0
    if source != NONE:
        _describe(r, view, scratch, t, w, source, rows, n)
    if target != source and 0 <= target < r.lanes:
        _describe(r, view, scratch, t, w, target, rows, n)


@inner
def _best_effect(
    r: Rules,
    view: State,
    scratch: State,
    t: Tuned,
    w: Work,
    effect: int,
    main: int,
    wild: int,
    rows: Rows,
    n: int,
) -> None:
    """Describe in row n the best way to finish an effect by picking one of these cards."""
    most, best_card, best_choice = float32(-1e9), NONE, NONE
    for kind, rest in ((MAIN, main), (TACTIC, wild)):
        while rest:
            card = kind * FIRST_TACTIC + lowest(rest)
            rest = without_lowest(rest)
            low, high = 1, 0
            if r.asks[effect] == ASKS_TWO_CARDS:
                low, high = partners(r, view, effect, card)
                if popcount(main) > 1 and kind == MAIN:
                    low &= rest  # The other order was tried already.
            elif r.asks[effect] != ASKS_CARD:
                low = targets(r, view, effect, card)
            while low | high:
                choice = lowest(low) if low else FIRST_TACTIC + lowest(high)
                low, high = (without_lowest(low), high) if low else (0, without_lowest(high))
                choice = NONE if r.asks[effect] == ASKS_CARD else choice
                _try_effect(r, view, scratch, t, w, effect, card, choice, rows, n)
                if rows[n, GAIN] > most:
                    most, best_card, best_choice = rows[n, GAIN], card, choice
    _try_effect(r, view, scratch, t, w, effect, best_card, best_choice, rows, n)


@inner
def _note_use(view: State, w: Work, card: int, lane: int, rows: Rows, n: int) -> None:
    fit = (
        rows[n, REACH + COLOUR_RUN] + HALF * rows[n, REACH + SAME] if view.count[lane, view.player] else ZERO
    )
    for column, use in ((BEST_GAIN, rows[n, GAIN]), (BEST_FIT, fit)):
        w.uses[card, column + 1] = max(w.uses[card, column + 1], min(w.uses[card, column], use))
        w.uses[card, column] = max(w.uses[card, column], use)
    if not view.count[lane, view.player]:
        w.uses[card, WITH_HAND] = max(
            w.uses[card, WITH_HAND], rows[n, HELD + COLOUR_RUN] + HALF * rows[n, HELD + SAME]
        )


@inner
def _try_card(
    r: Rules, view: State, scratch: State, t: Tuned, w: Work, card: int, lane: int, rows: Rows, n: int
) -> None:
    _try(scratch, view)
    release(scratch, view.player, card)
    play_on_lane(r, scratch, card, lane)
    rows[n, GAIN] = 0
    _describe(r, view, scratch, t, w, lane, rows, n)
    _note_use(view, w, card, lane, rows, n)


@inner
def _try_move(r: Rules, view: State, scratch: State, t: Tuned, w: Work, rows: Rows, n: int) -> None:
    action = w.action[n]
    verb, card, lane = r.verb[action], r.card[action], r.lane[action]
    if verb == PLACE:
        _try_card(r, view, scratch, t, w, card, lane, rows, n)
    elif verb == RETREAT or verb == OIL or verb == CLAIM:
        _try(scratch, view)
        if verb == RETREAT:
            clear_side(r, scratch, lane, ATTACKER)
        elif verb == OIL:
            pour(r, scratch, lane)
        _describe(r, view, scratch, t, w, lane, rows, n)
    elif view.phase == TARGETING:
        _try_effect(r, view, scratch, t, w, view.effect, view.picked, card if verb == PICK else lane, rows, n)
    elif view.phase == PICKING or (verb == ACT and ASKS_CARD <= r.asks[card] <= ASKS_TWO_CARDS):
        main, wild = (bit(card), 0) if card < FIRST_TACTIC else (0, bit(card))
        if verb == ACT:
            main, wild = picks(r, view, card)
        _best_effect(r, view, scratch, t, w, card if verb == ACT else view.effect, main, wild, rows, n)
    elif (verb == DISCARD or view.phase == PUTTING_BACK) and r.kind[card] == TROOP:
        rest = room(r, view, view.player)
        while rest:
            _try_card(r, view, scratch, t, w, card, lowest(rest), rows, n)
            rest = without_lowest(rest)
        for i in range(WIDTH):
            rows[n, i] = 0
        w.lane[n] = NONE


@inner
def _score(r: Rules, view: State, t: Tuned, w: Work, rows: Rows, n: int) -> float:
    """What the odds bot thinks of a move. A move that costs no turn comes first if it pays, else last."""
    action, me, gain = w.action[n], view.player, rows[n, GAIN]
    verb, card, lane = r.verb[action], r.card[action], w.lane[n]
    if verb == PLACE or verb == ACT:
        score = gain + t.proved * rows[n, PROVED]
        if card >= FIRST_TACTIC:
            score -= t.tactic + t.tactic_early * w.early
            return score + (HALF * t.tactic if verb == ACT and lane == NONE else ZERO)
        return (
            score
            - t.elsewhere * rows[n, ELSEWHERE]
            - t.wanted * rows[n, WANTED]
            - t.synergy * rows[n, SYNERGY] * (ONE - w.outlook[2 * lane, SIDE + EMPTY])
            + t.opens * w.outlook[2 * lane, SIDE + EMPTY]
            + t.completes * rows[n, COMPLETE]
            + t.leaves_one * rows[n, NEEDS_ONE]
            + t.value * rows[n, VALUE]
            + t.unopposed * w.outlook[2 * lane + 1, SIDE + EMPTY]
            + t.dump * (HALF - w.chance[lane])
            + t.reveals * (rows[n, REVEALS] - rows[n, BETRAYS])
            + t.support * (rows[n, HELD + COLOUR_RUN] + rows[n, HELD + SAME])
        )
    if verb == RETREAT or verb == OIL:
        cards = float32(view.count[lane, ATTACKER])
        if verb == RETREAT:
            gain -= t.retreat + t.retreat_early * w.early + t.retreat_card * cards
        else:
            gain -= t.oil + t.oil_early * w.early * 3 / float32(view.cauldrons)
            gain -= t.oil_unfinished * (float32(view.capacity[lane]) - cards)
        return gain + (_FIRST if gain > 0 else _LAST)
    if verb == CLAIM:
        return 4 * _FIRST
    if verb == DRAW:
        lead = view.tactics_played[me] - view.tactics_played[1 - me] if r.lead_limit else 0
        wants = popcount(view.hand[me, TACTIC]) + max(lead, 0) < t.tactic_hand
        return ONE if wants == (r.lane[action] == TACTIC) else ZERO
    if verb == DISCARD or view.phase == PUTTING_BACK:
        if card >= FIRST_TACTIC:
            return -2 * ONE if r.kind[card] == TROOP else -ONE
        return -(rows[n, ELSEWHERE] + rows[n, WANTED] + HALF * rows[n, SYNERGY]) - rows[n, VALUE] / 16
    return gain


@inner
def _write_scores(w: Work, rows: Rows) -> None:
    """Each score as a lead over the best move that takes the turn, squeezed so that a network
    which starts from these still tries the moves that the bot would never make."""
    best = _LAST
    for n in range(w.moves):
        if w.score[n] < _FIRST:
            best = max(best, w.score[n])
    for n in range(w.moves):
        score = w.score[n]
        lead = HALF * (
            score - _FIRST if score >= _FIRST else score - _LAST if score <= _LAST else 2 * (score - best)
        )
        rows[n, SCORE] = ONE + lead / (ONE + abs(lead) * float32(0.6))


@inner
def rate_moves(r: Rules, view: State, scratch: State, t: Tuned, w: Work, rows: Rows) -> None:
    """After `assess`: list the legal moves in `w`, with a row and a score for each."""
    me = view.player
    n = 0
    for group in range(view.groups):
        members = view.group_bits[group] + 0
        while members:
            action = view.group_start[group] + lowest(members)
            w.action[n], w.lane[n] = action, NONE
            if r.card[action] != NONE and (n == 0 or r.card[w.action[n - 1]] != r.card[action]):
                for i in range(USES):
                    w.uses[r.card[action], i] = 0
            for i in range(WIDTH):
                rows[n, i] = 0
            _try_move(r, view, scratch, t, w, rows, n)
            n += 1
            members = without_lowest(members)
    w.moves = n
    claims = claimable(r, view, me), claimable(r, view, 1 - me)
    shown, reveals, betrays = NONE, 0, 0
    for n in range(w.moves):
        action = w.action[n]
        verb, card, lane = r.verb[action], r.card[action], w.lane[n]
        if verb < KNOWN_VERBS:
            rows[n, VERB + verb] = 1
        if verb == DRAW:
            rows[n, DRAWS_TACTIC] = r.lane[action]
        elif FIRST_TACTIC <= card < FIRST_TACTIC + KNOWN_TACTICS:
            rows[n, TACTIC_CARD + max(card - FIRST_TACTIC, 1)] = 1
        elif NONE < card < FIRST_TACTIC:
            rows[n, VALUE] = float32(2 * r.value_of[card]) / float32(r.values - 1) - ONE
            rows[n, EXTREME] = r.value_of[card] == 0 or r.value_of[card] == r.values - 1
        if card != NONE:
            started = lane != NONE and view.count[lane, me] > 0
            fit = rows[n, REACH + COLOUR_RUN] + HALF * rows[n, REACH + SAME] if started else ZERO
            gains_most = lane != NONE and rows[n, GAIN] >= w.uses[card, BEST_GAIN]
            fits_best = started and fit >= w.uses[card, BEST_FIT] - float32(1e-5)
            rows[n, ELSEWHERE] = w.uses[card, NEXT_GAIN if gains_most else BEST_GAIN]
            rows[n, WANTED] = w.uses[card, NEXT_FIT if fits_best else BEST_FIT]
            rows[n, SYNERGY] = w.uses[card, WITH_HAND]
        if verb == PLACE and card < FIRST_TACTIC:
            if shown != card and view.complete[0] | view.complete[1]:
                # Showing a card can complete a proof on another lane, for either player.
                _try(scratch, view)
                scratch.seen[MAIN] |= bit(card)
                reveals = claimable(r, scratch, me) & ~claims[0]
                betrays = claimable(r, scratch, 1 - me) & ~claims[1]
                shown = card
            rows[n, REVEALS] = popcount(reveals & ~bit(lane))
            rows[n, BETRAYS] = popcount(betrays & ~bit(lane))
        w.score[n] = _score(r, view, t, w, rows, n)
    _write_scores(w, rows)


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
