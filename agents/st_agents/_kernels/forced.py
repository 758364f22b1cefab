"""Proving forced wins, in games without tactic cards: against every deal and every defence.

The hidden cards are dealt as late as they can be. The opponent may play any card that the prover has not
seen, and then chooses which of those the prover has drawn. Every such line is a real game on some deal, and
every deal gives such lines. So the search is exact, and its player never acts on a card before he sees it.
"""

import numpy as np

from st_env._core.bits import bit, lowest, without_lowest
from st_env._core.copying import copy_state
from st_env._core.formations import wins_lane
from st_env._core.hidden import determinise
from st_env._core.jit import inner, kernel
from st_env._core.layout import (
    ATTACKER,
    DEFENDER,
    DISCARD,
    FIRST_TACTIC,
    MAIN,
    MAX_LANES,
    NONE,
    OVER,
    PLACE,
    PLAYING,
    RETREAT,
    STATE,
    Array,
    Rules,
    State,
)
from st_env._core.legal import is_legal, list_actions
from st_env._core.piles import room
from st_env._core.turn import apply

from .arrays import Integers
from .endings import UNSOLVED
from .hidden_cards import exchange

_STEPS_IN_A_ROUND = 4 * MAX_LANES + 8  # Of both players: retreats, claims, oil, cards, ends and a draw.
_MOST_OPTIONS = (FIRST_TACTIC + 2) * (2 * MAX_LANES + 1)
# An option is twice an action, plus 1 if the Attacker first retreats from its lane. At a draw it is a card.
_NOT_LISTED = -1


@inner
def _unseen(r: Rules, s: State, sure: int) -> int:
    """`sure` are the cards that the prover has held and looked at."""
    return r.cards[MAIN] & ~s.seen[MAIN] & ~sure


@inner
def _playable(r: Rules, s: State, me: int, sure: int) -> int:
    if s.phase != PLAYING or not s.hand[s.player, MAIN]:
        return 0
    return s.hand[me, MAIN] & sure if s.player == me else _unseen(r, s, sure)


@inner
def _can_cancel(r: Rules, s: State, card: int) -> bool:
    value = r.value_of[card]
    return r.zero_eleven != 0 and (value == 0 or value == r.values - 1)


@inner
def _can_wait(r: Rules, s: State, lane: int) -> bool:
    """Whether a retreat from this tile is as good a turn later, unless the Attacker plays there now.

    It is, if retreats are unlimited and the side can meanwhile be neither claimed with nor cancelled.
    """
    if r.max_retreats != NONE:
        return False
    if s.complete[DEFENDER] & bit(lane):
        return not (s.complete[ATTACKER] & bit(lane) and wins_lane(r, s, lane, ATTACKER))
    for i in range(s.count[lane, ATTACKER]):
        card = s.side[lane, ATTACKER, i]
        if _can_cancel(r, s, card) and not s.seen[MAIN] & bit(card + r.values - 1 - 2 * r.value_of[card]):
            return False
    return not s.complete[ATTACKER] & bit(lane)


@inner
def _out_of_reach(r: Rules, s: State, turns: int) -> tuple[int, int]:
    """The tiles on which the Attacker cannot complete a side in so many turns: as it is, and from empty."""
    as_it_is = from_empty = 0
    for lane in range(r.lanes if r.siege and s.player == ATTACKER else 0):
        as_it_is |= bit(lane) if s.capacity[lane] - s.count[lane, ATTACKER] > turns else 0
        from_empty |= bit(lane) if s.capacity[lane] > turns else 0
    return as_it_is, from_empty


@inner
def _list_options(r: Rules, s: State, cards: int, least_retreat: int, turns: int, out: Integers) -> int:
    """Returns how many. The mover has `turns` within the search, this one included.

    Options that are no better than others are left out. Retreats in one turn commute, so they are made in
    rising order. To get rid of a card, one tile that is out of reach is as good as any.
    """
    count, postponed, discards = 0, 0, False
    for group in range(s.groups):
        members = s.group_bits[group] + 0
        while members:
            action = s.group_start[group] + lowest(members)
            members = without_lowest(members)
            verb, lane = r.verb[action], r.lane[action]
            if verb == PLACE or verb == DISCARD:
                discards = verb == DISCARD
                members = 0
            elif verb == RETREAT and (turns == 1 or _can_wait(r, s, lane)):
                postponed |= bit(lane)
            elif verb != RETREAT or lane >= least_retreat:
                out[count] = 2 * action
                count += 1
    dumps, too_long = _out_of_reach(r, s, turns)
    for retreats in range(2):
        lanes, rest = postponed if retreats else room(r, s, s.player), cards
        needless = 0 if not dumps else too_long if retreats else without_lowest(dumps)
        while rest:
            card = lowest(rest)
            left = lanes if _can_cancel(r, s, card) else lanes & ~needless
            while left:
                out[count] = 2 * (r.card_action[card] + lowest(left)) + retreats
                count, left = count + 1, without_lowest(left)
            if discards and not retreats:
                out[count] = 2 * (r.first_action[DISCARD] + card)
                count += 1
            rest = without_lowest(rest)
    return count


@inner
def _list_cards(cards: int, out: Integers) -> int:
    count = 0
    while cards:
        out[count] = lowest(cards)
        count, cards = count + 1, without_lowest(cards)
    return count


@inner
def _make(r: Rules, s: State, cards: int, option: int) -> bool:
    """False if the option is none here, as one that did well in another position may be."""
    action, hand = option >> 1, s.hand[s.player, MAIN]
    card = r.card[action]
    if card != NONE:
        if not cards & bit(card):
            return False
        if not hand & bit(card):
            exchange(s, card, lowest(hand))
            list_actions(r, s)
    if option & 1:
        retreat = r.first_action[RETREAT] + r.lane[action]
        if not is_legal(s, retreat):
            return False
        apply(r, s, retreat)
    if not is_legal(s, action):
        return False
    apply(r, s, action)
    return True


@kernel
def prove_moves(
    rules: Array, views: Array, moves: Array, turns: int, uses_draws: bool, limit: int, results: Array
) -> None:
    """Whether each of `moves` forces a win for the mover of the first view, in at most `turns` of his own.

    The game must be won before his next turn would begin. Without `uses_draws` he plays only the cards that
    he holds now, which is far quicker to prove, but misses a few wins.
    results: int64, one for each move, overwritten with 1, 0, or UNSOLVED after `limit` positions for it.
    """
    r, me, deepest = rules[0], views[0].player, (turns + 1) * _STEPS_IN_A_ROUND
    stack, options = np.empty(deepest, STATE), np.empty((deepest, _MOST_OPTIONS), np.int64)
    sure, turns_left = np.empty(deepest, np.int64), np.empty(deepest, np.int64)
    least_retreat, tried = np.empty(deepest, np.int64), np.empty(deepest, np.int64)
    counts, cursors = np.empty(deepest, np.int64), np.empty(deepest, np.int64)
    killers = np.full(2 * turns, NONE)  # By turn and player, the option that last settled a position.
    copy_state(stack[0], views[0])
    determinise(r, stack[0], 0)
    sure[0], turns_left[0] = stack[0].hand[me, MAIN], turns - 1
    for m in range(len(moves)):
        # The root has this one option. `answer` is what the last child of stack[depth] gave, or NONE.
        options[0, 0], counts[0], cursors[0] = 2 * moves[m], 1, 0
        depth, answer, left = 0, NONE, limit
        while depth >= 0 and left > 0:
            s = stack[depth]
            drawn = s.hand[me, MAIN] & ~sure[depth] if uses_draws and s.player == me else 0
            is_mine, killer = s.player == me and not drawn, 2 * turns_left[depth] + s.player
            if answer != NONE and answer == is_mine:
                killers[killer] = killers[killer] if drawn else tried[depth]
                depth -= 1
                continue
            answer, cards = NONE, _playable(r, s, me, sure[depth])
            if cursors[depth] == _NOT_LISTED and not drawn and killers[killer] != NONE:
                option, cursors[depth] = killers[killer], 0
            else:
                if counts[depth] == _NOT_LISTED:
                    if drawn:
                        counts[depth] = _list_cards(_unseen(r, s, sure[depth]), options[depth])
                    else:
                        counts[depth] = _list_options(
                            r, s, cards, least_retreat[depth], turns_left[depth] + 1, options[depth]
                        )
                    cursors[depth] = 0
                if cursors[depth] == counts[depth]:
                    depth, answer = depth - 1, 0 if is_mine else 1
                    continue
                option = options[depth, cursors[depth]]
                cursors[depth] += 1

            child, left, tried[depth] = stack[depth + 1], left - 1, option
            copy_state(child, s)
            sure[depth + 1], turns_left[depth + 1] = sure[depth], turns_left[depth]
            least_retreat[depth + 1] = 0
            if drawn:
                if not drawn & bit(option):
                    exchange(child, option, lowest(drawn))
                    list_actions(r, child)
                sure[depth + 1] |= bit(option)
            elif not _make(r, child, cards, option):
                continue
            elif child.player == me and s.player != me and turns_left[depth] == 0:
                answer = 0
                continue
            elif child.phase == OVER:
                answer = 1 if child.winner == me else 0
                continue
            elif child.player == me and s.player != me:
                turns_left[depth + 1] -= 1
            elif depth and r.verb[option >> 1] == RETREAT:
                least_retreat[depth + 1] = r.lane[option >> 1]
            depth += 1
            counts[depth] = cursors[depth] = _NOT_LISTED
        results[m] = UNSOLVED if depth >= 0 else answer
