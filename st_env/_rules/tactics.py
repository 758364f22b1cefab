"""Every tactic card, declared once. What it does to a game is in `_core.effects`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .._core import layout as L

SPY_VALUE = {"st1": 7, "st2": 10}
SHIELD_VALUES = (1, 2, 3)


class Tactic(NamedTuple):
    """In its texts {lane} is a stone or tile, {open} one that is in play, and {spy} the spy's value."""

    number: int
    games: str
    kind: int
    asks: int
    glyph: str  # Drawn on the card.
    words: str | Callable[[Any], str]  # What it does; a function of the options, if they matter.
    source: int = L.OWN
    told: str = ""  # Once it is played on a lane, with that {lane} and the cards {removed}.
    guessed: bool = False  # From its name alone. Our one source gives that card another effect.


def _joker(options: Any) -> str:
    return "Stands for any colour and value." + " One joker a game for each player." * (options.game == "st1")


def _redeploy(options: Any) -> str:
    return (
        "Move one of your cards from {open} to another" + ", or discard it" * options.redeploy_discards + "."
    )


def _desert(options: Any) -> str:
    if options.desert_awarded:
        return "Take an opposing card from an awarded stone into your hand."
    return "Discard an opposing card from {open}."


def _betray(options: Any) -> str:
    if options.betray_any:
        return "Move any opposing card to your side of an open stone."
    return "Move an opposing main card from {open} to your side of any {lane} with room."


# fmt: off
TACTICS = {
    "joker1": Tactic(L.JOKER1, "st1 st2", L.TROOP, L.ASKS_LANE, "?", _joker),
    "joker2": Tactic(L.JOKER2, "st1 st2", L.TROOP, L.ASKS_LANE, "?", _joker),
    "spy": Tactic(L.SPY, "st1 st2", L.TROOP, L.ASKS_LANE, "{spy}", "Stands for a {spy} of any colour."),
    "shield": Tactic(L.SHIELD, "st1 st2", L.TROOP, L.ASKS_LANE, "1-3",
        "Stands for a 1, 2 or 3 of any colour."),
    "fog": Tactic(L.FOG, "st1", L.MODE, L.ASKS_LANE, "≈",
        "On its stone only the total counts.", told="Only the total counts on {lane} now."),
    "mud": Tactic(L.MUD, "st1", L.MODE, L.ASKS_LANE, "4",
        "Its stone takes four cards a side.", told="Each side of {lane} now takes 4 cards."),
    "explode": Tactic(L.EXPLODE, "st2", L.ACTION, L.ASKS_LANE, "✳",
        "Discard both sides of a tile.", told="The explosion discards {removed}.", guessed=True),
    "recruit": Tactic(L.RECRUIT, "st1 st2", L.ACTION, L.ASKS_DRAWS, "+3",
        "Draw three cards, then put two from your hand under their decks."),
    "scout": Tactic(L.SCOUT, "st1", L.ACTION, L.ASKS_NOTHING, "◉", "See your opponent's hand."),
    "redeploy": Tactic(L.REDEPLOY, "st1 st2", L.ACTION, L.ASKS_CARD_AND_LANE, "→", _redeploy),
    "desert": Tactic(L.DESERT, "st1 st2", L.ACTION, L.ASKS_CARD, "\N{MULTIPLICATION SIGN}",
        _desert, L.OPPOSING),
    "betray": Tactic(L.BETRAY, "st1 st2", L.ACTION, L.ASKS_CARD_AND_LANE, "↓", _betray, L.OPPOSING),
    "support": Tactic(L.SUPPORT, "st2", L.ACTION, L.ASKS_CARD_AND_LANE, "↑",
        "Put a main card from the discard pile on your side of a tile.", L.DISCARDED, guessed=True),
    "exchange": Tactic(L.EXCHANGE, "st2", L.ACTION, L.ASKS_TWO_CARDS, "↔",
        "Swap two of your cards on different tiles.", guessed=True),
    "enlist": Tactic(L.ENLIST, "st2", L.ACTION, L.ASKS_CARD_AND_LANE, "↑",
        "Put a main card from the discard pile on your side of a tile.", L.DISCARDED),
    "blast": Tactic(L.BLAST, "st2", L.ACTION, L.ASKS_CARD, "✳",
        "Discard one whole side, yours or your opponent's: pick its oldest card.", L.EITHER),
    "restock": Tactic(L.RESTOCK, "st2", L.ACTION, L.ASKS_TWO_CARDS, "+2",
        "Put two main cards from the discard pile under the deck, if it still holds two.", L.DISCARDED),
    "swap": Tactic(L.SWAP, "st2", L.ACTION, L.ASKS_HANDS, "⇄",
        "Each player picks three main cards of his hand in secret, and they change hands."),
}
# fmt: on
MODES = tuple(name for name, card in TACTICS.items() if card.kind == L.MODE)


def tactic_cards(options: Any, text: str = "words") -> dict[str, str]:
    """The `words` or the `glyph` of each tactic card in use, for these options."""
    lane, in_play = ("tile", "a tile") if options.game == "st2" else ("stone", "an open stone")
    found = {}
    for name in options.tactics:
        words = getattr(TACTICS[name], text)
        words = words(options) if callable(words) else words
        guess = " (A house rule, guessed from the card's name.)" * (TACTICS[name].guessed and text == "words")
        found[name] = words.format(lane=lane, open=in_play, spy=SPY_VALUE[options.game]) + guess
    return found
