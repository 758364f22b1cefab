"""A game as a tree with chance nodes: a card has no identity until it is dealt or drawn.

The core draws from decks that are already in order. So a move is first tried on a copy, to learn how
many cards it draws. Chance then names them, they are put where the core will find them, and the move
is made. A deck's cards are open to chance except for those that have been put under it.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .._core import layout as L
from .._core import loops
from .._games import legal_actions, refusal, views_of
from .._rules import Rules, codebook, hand_sizes, unpack
from ..errors import IllegalMove

CHANCE, TERMINAL = -1, -4  # OpenSpiel's numbers for these two.
_DEAL = -1  # In place of an action.
_CACHED_NODES = 1 << 15


class Node(NamedTuple):
    """A point of a game. At a chance node `record` is as it was before the move that `waits`."""

    record: bytes  # One STATE.
    player: int
    under: tuple[int, ...] = (0, 0)  # By deck: how many cards at its bottom were put there.
    waits: int = _DEAL  # At a chance node, the action or the deal whose cards are being named.
    places: tuple[tuple[int, int], ...] = ()  # The deck and the place in it of each card still to name.

    def states(self) -> np.ndarray:
        """STATE [1], a new copy. A record from an older pickle is shorter."""
        return np.frombuffer(bytearray(self.record.ljust(L.STATE.itemsize, b"\0")), L.STATE)


class Step(NamedTuple):
    node: Node
    news: tuple[str, str]  # What each player has learnt, in words.


def _put_under(before: np.ndarray, after: np.ndarray) -> list[int]:
    """By deck, how many cards a move has put under it."""
    old, new = (
        [set(each["deck"][0, deck, :size].tolist()) for deck, size in enumerate(each["deck_size"][0])]
        for each in (before, after)
    )
    return [len(new[deck] - old[deck]) for deck in range(2)]


class Dealer:
    """The tree of one set of rules. Chance outcomes number the cards as `rules.cards` lists them."""

    def __init__(self, rules: Rules) -> None:
        self.rules, self._book = rules, codebook(rules)
        self._cards = list(self._book.names)
        # Many histories lead to one node, so a walk of the tree asks the same questions again and again.
        self.step = functools.lru_cache(_CACHED_NODES)(self._step)
        self.choices = functools.lru_cache(_CACHED_NODES)(self._choices)
        self.returns = functools.lru_cache(_CACHED_NODES)(self._returns)

        states = np.zeros(1, L.STATE)
        loops.start_games(self._book.record, states, False)
        dealt, left = sum(hand_sizes(rules)), int(states["deck_size"][0, L.MAIN])
        states["hand"] = states["groups"] = states["moves"] = 0
        states["deck_size"][0, L.MAIN] += dealt
        places = tuple((L.MAIN, left + i) for i in reversed(range(dealt)))
        self.root = Node(states.tobytes(), CHANCE, places=places)

    def __reduce__(self) -> Any:
        return dealer_for, (self.rules,)

    def _returns(self, node: Node) -> tuple[float, float]:
        state = node.states()[0]
        if state["phase"] != L.OVER or state["winner"] == L.NONE:
            return 0.0, 0.0
        return (1.0, -1.0) if state["winner"] == 0 else (-1.0, 1.0)

    def _choices(self, node: Node) -> dict[int, float]:
        """The legal actions in rising order; at a chance node, each with its probability."""
        state = node.states()[0]
        if node.player != CHANCE:
            return dict.fromkeys(legal_actions(state), 1.0)
        deck, place = node.places[0]
        cards = sorted(state["deck"][deck, node.under[deck] : place + 1].tolist())
        wanted = 1
        if node.waits == _DEAL:
            # A hand is dealt in rising order, so that it has one history and not one for each order.
            first, second = hand_sizes(self.rules)
            left = len(node.places)
            wanted, size = (left - second, first) if left > second else (left, second)
            if wanted < size:
                cards = [card for card in cards if card > state["deck"][deck, place + 1]]
        hands = math.comb(len(cards), wanted)
        return {
            self._cards.index(card): math.comb(len(cards) - 1 - i, wanted - 1) / hands
            for i, card in enumerate(cards[: len(cards) - wanted + 1])
        }

    def _step(self, node: Node, action: int) -> Step:
        if action not in self.choices(node):
            raise IllegalMove(self._refusal(node, action))
        return self._name(node, self._cards[action]) if node.player == CHANCE else self._move(node, action)

    def _refusal(self, node: Node, action: int) -> str:
        if node.player == CHANCE:
            return f"chance cannot give outcome {action} here; see chance_outcomes()"
        self.rules.move(action)
        return refusal(self.rules, node.states()[0], action)

    def _move(self, node: Node, action: int) -> Step:
        before, after = node.states(), node.states()
        loops.try_move(self._book.record, after, action)
        sizes, left = before["deck_size"][0].tolist(), after["deck_size"][0].tolist()
        added = _put_under(before, after)
        places = tuple(
            (deck, place)
            for deck in range(2)
            for place in reversed(range(max(left[deck] - added[deck], node.under[deck]), sizes[deck]))
        )
        text = self._book.texts[action]
        words = [f" {node.player}:{text}"] * 2
        if before["phase"][0] == L.PUTTING_BACK:
            back = "tactic" if added[L.TACTIC] else "main" if added[L.MAIN] else "?"
            words[1 - node.player] = f" {node.player}:pick {back}"
        step = self._proceed(node._replace(player=CHANCE, waits=action, places=places))
        return Step(step.node, (words[0] + step.news[0], words[1] + step.news[1]))

    def _name(self, node: Node, card: int) -> Step:
        states = node.states()
        deck, place = node.places[0]
        cards = states["deck"][0, deck]
        source = cards[: place + 1].tolist().index(card)
        cards[source], cards[place] = cards[place], card
        cards[node.under[deck] : place].sort()  # So that equal points of the game are equal nodes.
        return self._proceed(node._replace(record=states.tobytes(), places=node.places[1:]))

    def _proceed(self, node: Node) -> Step:
        """Make the move that waits, unless chance has yet to choose a card for it."""
        if any(place > node.under[deck] for deck, place in node.places):
            return Step(node, ("", ""))
        before, after = node.states(), node.states()
        if node.waits == _DEAL:
            loops.start_games(self._book.record, after, True)
        else:
            loops.try_move(self._book.record, after, node.waits)
        under = []
        for deck, (added, left) in enumerate(
            zip(_put_under(before, after), after["deck_size"][0], strict=True)
        ):
            under.append(int(min(node.under[deck] + added, left)))
            after["deck"][0, deck, left:] = 0
        player = TERMINAL if after["phase"][0] == L.OVER else int(after["player"][0])
        news = self._sight(before, after, 0), self._sight(before, after, 1)
        return Step(Node(after.tobytes(), player, tuple(under)), news)

    def _sight(self, before: np.ndarray, after: np.ndarray, viewer: int) -> str:
        """The cards that have come into the viewer's sight in either hand; a swap's before a draw's."""
        held = unpack(before["hand"][0, 1 - viewer])
        old, new = (views_of(self.rules, each, viewer=viewer)["hand"][0] for each in (before, after))
        return "".join(
            f" {'+' if holder == viewer else '!'}{self._book.names[card]}"
            for holder, cards in enumerate((new & ~old).tolist())
            for card in sorted(unpack(cards), key=lambda card: holder == viewer and card not in held)
        )

    def view(self, node: Node, viewer: int) -> Any:
        """STATE [1], without the cards that are hidden from the viewer."""
        return views_of(self.rules, node.states(), viewer=viewer)


@functools.lru_cache(maxsize=4)
def dealer_for(rules: Rules) -> Dealer:
    return Dealer(rules)
