"""A played game as the judge sees it, and other worlds in which it could have been played."""

import functools
from typing import Self

import numpy as np

from st_agents import Agent
from st_env import Batch, Game, Rules
from st_env._core import layout as L
from st_env._core import loops
from st_env._games import batch_of, join, take
from st_env._rules import codebook

_CARDS = np.arange(L.FIRST_TACTIC)
_MOVES_ASKED = 5  # Cards that a player has held for more of his moves stay: hardly any deal would fit.


def _members(cards: int) -> np.ndarray:
    return np.flatnonzero(np.int64(cards) >> _CARDS & 1)


def _as_sets(cards: np.ndarray) -> np.ndarray:
    """int64 [n], from main cards [n, k]."""
    return (1 << cards.astype(np.int64)).sum(1)


class Trace:
    """`states`, STATE [T + 1], before each of the `actions` [T] and after the last."""

    def __init__(self, rules: Rules, states: np.ndarray, actions: np.ndarray) -> None:
        self.rules, self.states, self.actions = rules, states, actions
        self.movers, self.deck_sizes = states["player"].astype(np.int64), states["deck_size"][:, L.MAIN]

    @classmethod
    def of(cls, start: Game, actions: np.ndarray) -> Self:
        game, states = start.copy(), [take(start._states)]
        for action in actions.tolist():
            game._step(action)
            states.append(take(game._states))
        return cls(game.rules, join(states), actions.astype(np.int64))

    def batch(self, states: np.ndarray, rng: np.random.Generator) -> Batch:
        """In which agents that decide by chance do so afresh in each game."""
        return batch_of(self.rules, states, rng.bit_generator.random_raw(len(states)).view(np.int64))

    def copies(self, move: int, count: int) -> np.ndarray:
        return take(self.states, np.full(count, move))

    @functools.cached_property
    def _touched(self) -> np.ndarray:
        """int64 [T + 1, 2]: the sets of cards that have so far been anywhere but unseen in a deck."""
        states = self.states
        return np.bitwise_or.accumulate(states["seen"] | states["hand"][:, 0] | states["hand"][:, 1])

    def shuffle_decks(self, move: int, worlds: np.ndarray, rng: np.random.Generator) -> None:
        """In copies of the state before this move, shuffle the cards that have never left a deck."""
        for deck in range(2):
            cards = self.states["deck"][move, deck, : self.states["deck_size"][move, deck]].astype(np.int64)
            places = np.flatnonzero(~self._touched[move, cards >> 6] >> (cards & 63) & 1)
            worlds["deck"][:, deck, places] = rng.permuted(worlds["deck"][:, deck, places], axis=1)

    def _with_cards(self, move: int, player: int, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Copies of a state, in each of which he holds a row of `new` in place of `old`. Decks stay."""
        states = self.copies(move, len(new))
        states["hand"][:, player, L.MAIN] ^= _as_sets(old[None]) ^ _as_sets(new)
        loops.resume_games(codebook(self.rules).record, states)
        return states

    def _redealt(self, move: int, player: int, held: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """Each row of `orders` has the cards that replace `held`, and then the deck."""
        states = self._with_cards(move, player, held, orders[:, : len(held)])
        states["deck"][:, L.MAIN, : orders.shape[1] - len(held)] = orders[:, len(held) :]
        return states

    def _deck(self, move: int) -> np.ndarray:
        return self.states["deck"][move, L.MAIN, : self.deck_sizes[move]]

    def other_draws(self, move: int, rng: np.random.Generator) -> np.ndarray:
        """If the mover has new cards: this state, and then others in which he drew others of the deck.

        His new cards and the deck form a ring in random order, and each state starts at another place in it.
        It is for games without tactic cards.
        """
        player, hands = self.movers[move], self.states["hand"][:, :, L.MAIN]
        earlier = np.flatnonzero(self.movers[:move] == player)
        new = rng.permutation(
            _members(hands[move, player] & ~(hands[earlier[-1], player] if len(earlier) else 0))
        )
        if not len(new):
            return self.copies(move, 0)
        ring = np.concatenate([new, self._deck(move)])
        return self._redealt(move, player, new, ring[np.add.outer(*[np.arange(len(ring))] * 2) % len(ring)])

    def other_hands(
        self, move: int, opponent: Agent | None, tries: int, rng: np.random.Generator
    ) -> np.ndarray:
        """The state before this move, and others that its mover could not have told from it.

        The waiting player's cards are dealt anew, and a deal is kept if `opponent` would have made all his
        moves with it. That is rejection sampling, so each state is as likely as the true one. Without an
        opponent to ask, only the cards that he has drawn since his last move change.
        """
        if self.rules.tactics or not self.deck_sizes[move]:
            return self.copies(move, 1)
        other = 1 - self.movers[move]
        hands, decisions = self.states["hand"][:, other, L.MAIN], np.flatnonzero(self.movers[:move] == other)
        held = _members(hands[move])
        since = (hands[: move + 1, None] >> held & 1).argmax(0)  # When each came into his hand.
        unasked = decisions[: max(0, len(decisions) - _MOVES_ASKED)] if opponent else decisions
        is_free = since > unasked.max(initial=-1)
        held, since = held[is_free], since[is_free]
        orders = rng.permuted(
            np.tile(np.concatenate([held, self._deck(move)]), (tries * bool(len(held)), 1)), axis=1
        )
        for decision in decisions[decisions >= since.min(initial=move)][::-1]:
            assert opponent
            slots = np.flatnonzero(since <= decision)
            views = self.batch(self._with_cards(decision, other, held[slots], orders[:, slots]), rng).views()
            orders = orders[opponent.act(views) == self.actions[decision]]
        return join([self.copies(move, 1), self._redealt(move, other, held, orders)])
