"""How near a player is to claiming one lane, if the other side stays as it is.

A proof counts the cards in his own hand as unseen. So a plan may need cards that are only shown, by playing
them anywhere, as well as those that complete his side.
"""

from st_env._core.bits import bit, lowest, popcount, without_lowest
from st_env._core.formations import best, would_win
from st_env._core.jit import inner
from st_env._core.layout import MAIN, NONE, Rules, State
from st_env._core.legal import may_retreat

from ..arrays import Integers

LONGEST, NEVER = 3, 4  # Plays of a plan.
# A threat: the fewest plays from the hand that claim the lane, and then three sets of unseen cards. Each of
# OUTS claims it in one play, each of HELPERS together with the hand, and each of GIFTS lets the hand claim it
# if the opponent plays it there.
PLAYS, OUTS, HELPERS, GIFTS, THREAT_SIZE = range(5)


@inner
def _claims_with(r: Rules, s: State, lane: int, p: int, cards: int) -> bool:
    """Whether he could claim the lane once he has played all these cards, here or elsewhere."""
    mine = s.strength[lane, p] if s.count[lane, p] == s.capacity[lane] else best(r, s, lane, p, cards, 0)
    return mine != NONE and would_win(r, s, lane, p, mine, r.cards[MAIN] & ~(s.seen[MAIN] | cards))


@inner
def _fewest_plays(r: Rules, s: State, lane: int, p: int, hand: int, most: int) -> int:
    need, fewest, cards = s.capacity[lane] - s.count[lane, p], most + 1, 0
    if need > most or not _claims_with(r, s, lane, p, hand):
        return NEVER
    while fewest > need:
        if need <= popcount(cards) < fewest and _claims_with(r, s, lane, p, cards):
            fewest = popcount(cards)
        if cards == hand:
            break
        cards = (cards - hand) & hand  # The next subset.
    return fewest if fewest <= most else NEVER


@inner
def _gifts(r: Rules, s: State, lane: int, p: int, hand: int, cards: int) -> int:
    mine, count, found = best(r, s, lane, p, hand, 0), s.count[lane, 1 - p] + 0, 0
    pool, rest = r.cards[MAIN] & ~(s.seen[MAIN] | hand), 0 if mine == NONE else cards
    s.count[lane, 1 - p] = count + 1
    while rest:
        card = lowest(rest)
        s.side[lane, 1 - p, count] = card
        found |= bit(card) if best(r, s, lane, 1 - p, pool & ~bit(card), mine) <= mine else 0
        rest = without_lowest(rest)
    s.count[lane, 1 - p] = count
    return found


@inner
def find_threat(r: Rules, s: State, lane: int, p: int, unseen: int, turns: int, out: Integers) -> None:
    """Overwrite `out`, for a player with so many turns left. `s` is a view, and is left as it was.

    Only the cards that `out` lists as helpers and gifts are tried as such.
    """
    hand, count, most = s.hand[p, MAIN], s.count[lane, p] + 0, min(turns, LONGEST)
    if p != s.viewer and s.deck_size[MAIN] == 0:
        hand |= unseen
    need, helpers, gifts = s.capacity[lane] - count, out[HELPERS], out[GIFTS]
    out[PLAYS], out[OUTS], out[HELPERS], out[GIFTS] = _fewest_plays(r, s, lane, p, hand, most), 0, 0, 0
    hand_suffices = out[PLAYS] != NEVER
    if may_retreat(r, s, p) and count and s.capacity[lane] < out[PLAYS]:
        s.count[lane, p] = 0
        out[PLAYS] = min(out[PLAYS], _fewest_plays(r, s, lane, p, hand, most))
        s.count[lane, p] = count
    if need > min(most, popcount(hand) + 1) or most == 0 or out[PLAYS] == 0:
        return

    is_closed = s.complete[1 - p] & bit(lane)
    if is_closed and helpers and not hand_suffices and not _claims_with(r, s, lane, p, hand | helpers):
        return
    while helpers:
        card, helpers = bit(lowest(helpers)), without_lowest(helpers)
        if hand_suffices or _claims_with(r, s, lane, p, hand | card):
            out[HELPERS] |= card
            out[OUTS] |= card if need <= 1 and (not hand or _claims_with(r, s, lane, p, card)) else 0
    if gifts and p == s.viewer and need <= 2 and not is_closed:
        out[GIFTS] = _gifts(r, s, lane, p, hand, gifts)
