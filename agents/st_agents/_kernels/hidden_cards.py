"""Putting chosen cards in the hidden places of a game, and finding again what the opponent once faced."""

import numpy as np

from st_env._core.bits import bit, lowest, without_lowest
from st_env._core.copying import copy_state
from st_env._core.hidden import determinise
from st_env._core.jit import inner, kernel
from st_env._core.layout import FIRST_TACTIC, MAIN, NONE, STATE, SWAP, Array, State
from st_env._core.legal import is_legal, list_actions
from st_env._core.turn import apply, deal, shuffle


@inner
def exchange(s: State, a: int, b: int) -> None:
    """Two cards of different hands, or of a hand and the deck, change places."""
    both = bit(a) | bit(b)
    for p in range(2):
        if s.hand[p, MAIN] & both:
            s.hand[p, MAIN] ^= both
    for i in range(s.deck_size[MAIN]):
        if bit(s.deck[MAIN, i]) & both:
            s.deck[MAIN, i] ^= a ^ b


@kernel
def deal_in_order(rules: Array, views: Array, seeds: Array, orders: Array, games: Array) -> None:
    """Determinise each view into `games`, with its hidden main cards in a given order.

    orders: int8 [B, cards]: first the other hand, and then the deck from its top. Tactic cards fall where
    `seeds` puts them, and so do all cards in the middle of a `swap`.
    """
    for i in range(len(views)):
        view, s, at = views[i], games[i], 0
        copy_state(s, view)
        determinise(rules[0], s, seeds[i])
        if s.effect == SWAP:
            continue
        other = 1 - view.viewer
        rest, s.hand[other, MAIN] = s.hand[other, MAIN] & ~view.hand[other, MAIN], view.hand[other, MAIN]
        while rest:
            s.hand[other, MAIN] |= bit(orders[i, at])
            rest, at = without_lowest(rest), at + 1
        for place in range(s.deck_size[MAIN] - 1, -1, -1):
            if view.deck[MAIN, place] == NONE and s.deck[MAIN, place] < FIRST_TACTIC:
                s.deck[MAIN, place], at = orders[i, at], at + 1


@inner
def _shows_the_same(s: State, view: State) -> bool:
    same = s.seen[MAIN] == view.seen[MAIN] and s.deck_size[MAIN] == view.deck_size[MAIN]
    return same and s.player == view.player and s.discard[MAIN] == view.discard[MAIN]


@kernel
def retrace(rules: Array, views: Array, actions: Array, games: Array) -> bool:
    """Replay the `actions` of a game without tactic cards, on a deal that is made to fit them.

    games: STATE [len(actions)], overwritten with the game before each. Only its open cards are the true ones.
    Returns whether that arrives at the first view, which a game that began from a position does not.
    """
    r, scratch = rules[0], np.zeros(1, STATE)
    s = scratch[0]
    shuffle(r, s)
    deal(r, s)
    for n in range(len(actions)):
        card, hand = r.card[actions[n]], s.hand[s.player, MAIN]
        if card != NONE and hand and not (hand | s.seen[MAIN]) & bit(card):
            exchange(s, card, lowest(hand))
            list_actions(r, s)
        if not is_legal(s, actions[n]):
            return False
        copy_state(games[n], s)
        apply(r, scratch[0], actions[n])
    return _shows_the_same(scratch[0], views[0])
