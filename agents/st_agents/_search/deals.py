"""The deals of the hidden cards on which the moves of one view are compared.

They are stratified by Latin squares (McKay, Beckman and Conover, 1979): of as many deals as there are hidden
cards, each card lies once in each place. That halves the variance of a difference between two moves.
"""

import numpy as np

from st_env import Batch, Views
from st_env._core import layout as L
from st_env._games import records_of, worlds_of
from st_env._rules import codebook

from .._kernels import deal_in_order

_GOLDEN = (5**0.5 - 1) / 2  # Its multiples cover 0 to 1 evenly, however many are taken.


def hidden_main_cards(view: Views) -> np.ndarray:
    record, me = records_of(view)[0], view.player[0]
    placed = record["seen"][L.MAIN] | record["hand"][me, L.MAIN] | record["known"][me, L.MAIN]
    hidden = codebook(view.rules).record["cards"][0, L.MAIN] & ~placed
    return np.flatnonzero(hidden >> np.arange(L.FIRST_TACTIC) & 1).astype(np.int8)


class Deals:
    """An endless sequence of orders of some cards: first the other hand, and then the deck from its top."""

    def __init__(self, cards: np.ndarray, rng: np.random.Generator) -> None:
        self._cards, self.rng = cards, rng
        self._waiting = np.empty((0, len(cards)), np.int8)

    def _latin_square(self) -> np.ndarray:
        rows, columns = (self.rng.permutation(len(self._cards)) for _ in range(2))
        return self.rng.permutation(self._cards)[np.add.outer(rows, columns) % len(self._cards)]

    def take(self, count: int) -> np.ndarray:
        """int8 [count, cards]."""
        if not len(self._cards):
            return np.empty((count, 0), np.int8)
        while len(self._waiting) < count:
            self._waiting = np.vstack([self._waiting, self._latin_square()])
        orders, self._waiting = self._waiting[:count], self._waiting[count:]
        return orders


class WeightedDeals(Deals):
    """Draws the hand of each from some candidates, by their weights, and shuffles the rest."""

    def __init__(
        self, orders: np.ndarray, weights: np.ndarray, hand_size: int, rng: np.random.Generator
    ) -> None:
        self._orders, self._hand_size, self.rng = orders, hand_size, rng
        self._bounds, self._point = np.cumsum(weights / weights.sum())[:-1], rng.random()

    def take(self, count: int) -> np.ndarray:
        points = (self._point + _GOLDEN * np.arange(1, count + 1)) % 1
        orders, self._point = self._orders[np.searchsorted(self._bounds, points)], points[-1]
        orders[:, self._hand_size :] = self.rng.permuted(orders[:, self._hand_size :], axis=1)
        return orders


def dealt(views: Views, seeds: np.ndarray, orders: np.ndarray) -> Batch:
    """A game for each view, with its hidden main cards in that order. `seeds` place any tactic cards."""
    games = np.empty(len(views), L.STATE)
    deal_in_order(codebook(views.rules).record, records_of(views), seeds, orders, games)
    return worlds_of(views, games)
