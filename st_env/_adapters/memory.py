"""What follows from a player's memory, the text that `Dealer` builds of all that he has seen."""

import itertools
import random
import re
from collections.abc import Iterator

from .._rules import Rules, codebook, hand_sizes
from .dealer import CHANCE, Dealer

_PIECE = re.compile(r" ([01]:|[+!])(.+?)(?= [01]:| [+!]|$)")
_WORDS = {"+": "got ", "!": "saw "}
_BACKS = {"pick main": "under main", "pick tactic": "under tactic"}
_FREE_TRIES = 50


def remembered(rules: Rules, memory: str, viewer: int) -> Iterator[tuple[int, int]]:
    """Each event's player, and its place in `rules.events`."""
    numbers = codebook(rules).event_numbers
    for mark, text in _PIECE.findall(memory):
        yield (
            viewer if mark in _WORDS else int(mark[0]),
            numbers[_WORDS.get(mark, "") + _BACKS.get(text, text)],
        )


def _is_possible(dealer: Dealer, actions: list[int]) -> bool:
    node = dealer.root
    for action in actions:
        if action not in dealer.choices(node):
            return False
        node = dealer.step(node, action).node
    return True


def redealt(dealer: Dealer, steps: list[tuple[int, int]], memory: str, rng: random.Random) -> list[int]:
    """The actions of `steps` (player, action), after a shuffle of the cards that `memory` never names."""
    rules, named = dealer.rules, set(re.findall(r"\w+", memory))
    book, (first, second) = codebook(rules), hand_sizes(rules)
    unseen = [card for card in rules.cards if card not in named]
    by_kind = [[card for card in unseen if (card in rules.tactics) == tactic] for tactic in (False, True)]
    for tries in itertools.count():
        # With one back for all, a pass can prove that a hand has no main card. Few shuffles may then fit.
        renamed: dict[str, str] = {}
        for cards in [unseen] if rules.shared_deck and tries < _FREE_TRIES else by_kind:
            renamed |= dict(zip(cards, rng.sample(cards, len(cards)), strict=True))
        picks = {
            book.actions.get(f"pick {old}"): book.actions.get(f"pick {new}") for old, new in renamed.items()
        }
        outcomes = {rules.cards.index(old): rules.cards.index(new) for old, new in renamed.items()}
        actions = [outcomes.get(a, a) if player == CHANCE else picks.get(a) or a for player, a in steps]
        for hand in (slice(first), slice(first, first + second)):  # A hand is dealt in rising order.
            actions[hand] = sorted(actions[hand])
        if _is_possible(dealer, actions):
            break
    return actions
