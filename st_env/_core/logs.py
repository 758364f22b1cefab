"""What each player has seen happen, kept beside a game's record so that search copies no more for it.

A game's log is int16 [2, capacity], by viewer, with int64 [2] lengths. An entry is 2 * event + player.
Events are numbered: the actions, `got` each card, `saw` each card, `pick ?`, and `under` each deck.
"""

from typing import Annotated

import numba

from .bits import bit, lowest, without_lowest
from .jit import inner, kernel
from .layout import FIRST_TACTIC, MAIN, MAX_HAND, NONE, PUTTING_BACK, SWAP, TACTIC, Array, Rules, State
from .piles import deck_of
from .turn import apply, deal, settle_rewards, shuffle

type Log = Annotated[Array, numba.int16[:, ::1]]
type Lengths = Annotated[Array, numba.int64[::1]]

MOST_AT_ONCE = 2 * (MAX_HAND + 3)  # Entries that one move, or the start of a game, adds to a log.


@inner
def _add(log: Log, lengths: Lengths, viewer: int, p: int, event: int) -> None:
    log[viewer, lengths[viewer]] = 2 * event + p
    lengths[viewer] += 1


@inner
def _add_cards(r: Rules, log: Log, lengths: Lengths, viewer: int, first: int, main: int, tactic: int) -> None:
    while main:
        _add(log, lengths, viewer, viewer, first + lowest(main))
        main = without_lowest(main)
    while tactic:
        _add(log, lengths, viewer, viewer, first + r.slot[FIRST_TACTIC + lowest(tactic)])
        tactic = without_lowest(tactic)


@inner
def _begin(r: Rules, s: State, log: Log, lengths: Lengths) -> None:
    for p in range(2):
        lengths[p] = 0
        _add_cards(r, log, lengths, p, r.num_actions, s.hand[p, MAIN], s.hand[p, TACTIC])
        main, tactic = s.known[p, MAIN] & s.hand[1 - p, MAIN], s.known[p, TACTIC] & s.hand[1 - p, TACTIC]
        _add_cards(r, log, lengths, p, r.num_actions + r.card_count, main, tactic)


@inner
def _swap_noting(r: Rules, s: State, action: int, log: Log, lengths: Lengths) -> None:
    """The cards that change hands come before the draw that may follow at once."""
    held, offered = (s.hand[0, MAIN], s.hand[1, MAIN]), s.offered | bit(r.card[action])
    tactics = s.hand[0, TACTIC] | s.hand[1, TACTIC]
    apply(r, s, action)
    for p in range(2):
        new = s.hand[p, MAIN] & ~held[p]
        _add_cards(r, log, lengths, p, r.num_actions, new & offered, 0)
        _add_cards(r, log, lengths, p, r.num_actions, new & ~offered, s.hand[p, TACTIC] & ~tactics)


@inner
def _apply_noting(r: Rules, s: State, action: int, log: Log, lengths: Lengths) -> None:
    p = s.player + 0
    main, tactic, known_main, known_tactic = (
        s.hand[p, MAIN],
        s.hand[p, TACTIC],
        s.known[p, MAIN],
        s.known[p, TACTIC],
    )
    _add(log, lengths, p, p, action)
    if s.phase == PUTTING_BACK:
        hidden_pick = r.num_actions + 2 * r.card_count
        _add(log, lengths, 1 - p, p, hidden_pick)
        if not r.shared_deck and s.effect != SWAP:
            _add(log, lengths, 1 - p, p, hidden_pick + 1 + deck_of(r, r.card[action]))
    else:
        _add(log, lengths, 1 - p, p, action)
    if s.effect == SWAP:
        _swap_noting(r, s, action, log, lengths)
        return
    apply(r, s, action)
    _add_cards(r, log, lengths, p, r.num_actions, s.hand[p, MAIN] & ~main, s.hand[p, TACTIC] & ~tactic)
    main = s.known[p, MAIN] & ~known_main & s.hand[1 - p, MAIN]
    tactic = s.known[p, TACTIC] & ~known_tactic & s.hand[1 - p, TACTIC]
    if main | tactic:
        _add_cards(r, log, lengths, p, r.num_actions + r.card_count, main, tactic)


@kernel
def begin_logs(rules: Array, states: Array, games: Array, logs: Array, lengths: Array) -> None:
    """Here and below, logs[games[i]] belongs to states[i]."""
    for i in range(len(states)):
        _begin(rules[0], states[i], logs[games[i]], lengths[games[i]])


@kernel
def step_noting(
    rules: Array,
    states: Array,
    actions: Array,
    games: Array,
    logs: Array,
    lengths: Array,
    rewards: Array,
    done: Array,
    deals: Array,
) -> int:
    """As `loops.step_games`. Returns the longest of these logs.

    deals: int64, empty unless finished games are to be dealt anew; their generator states are put there.
    """
    r, longest = rules[0], 0
    for i in range(len(states)):
        s, log, length = states[i], logs[games[i]], lengths[games[i]]
        _apply_noting(r, s, actions[i], log, length)
        done[i] = settle_rewards(s, rewards[i])
        if done[i] and len(deals):
            deals[games[i]] = s.rng
            shuffle(r, s)
            deal(r, s)
            _begin(r, s, log, length)
        longest = max(longest, length[0], length[1])
    return longest


@kernel
def replay_noting(rules: Array, states: Array, actions: Array, logs: Array, lengths: Array) -> None:
    """Make all these moves in the first game."""
    for action in actions:
        _apply_noting(rules[0], states[0], action, logs[0], lengths[0])


@kernel
def copy_logs(logs: Array, lengths: Array, games: Array, viewers: Array, out: Array) -> None:
    """out: int16 [B, T], overwritten with one viewer's log of each of these games, and then NONE."""
    for i in range(len(games)):
        log, length = logs[games[i], viewers[i]], lengths[games[i], viewers[i]]
        for n in range(out.shape[1]):
            out[i, n] = log[n] if n < length else NONE
