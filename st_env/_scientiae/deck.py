"""Reading a deck from a CSV file, as typed or as a spreadsheet saves it."""

import os
import re
import unicodedata
from pathlib import Path

from .._support import brief, is_format, nearest, read_sheet, word
from ..errors import FileError
from .cards import DISCOVERY, DOMAINS, KINDS, SCIENTIST, TOOL, Card, Power

DECK = Path(__file__).with_name("deck.csv")
DECK_FORMAT = 1
# Together these keep every strength and every play's points within the observation's int16.
MAX_CARDS = 200
MAX_NUMBER = 99
MAX_NAME = 60

_COLUMNS = ("name", "kind", "domain", "strength", "power", "difficulty", "points")
_OPTIONAL = ("sourced", "format")
_NUMBERS_OF = {SCIENTIST: ("strength",), TOOL: ("strength",), DISCOVERY: ("difficulty", "points")}
_NOTHING = ("", "-", "\N{EN DASH}", "\N{EM DASH}", "none", "n/a", "na", "null")
_POWER = re.compile(r"(self|own|opposing) (strength|points) (?:halve|add ([+-]?) ?(\S+))")


def read_deck(path: str | os.PathLike[str]) -> tuple[Card, ...]:
    """The cards in the file's order."""
    cards: list[Card] = []
    read_sheet(path, _COLUMNS, _OPTIONAL, lambda cells: cards.append(_card(cells, cards)))
    if not cards:
        raise FileError(f"{path} has no cards below its header")
    return tuple(cards)


def _card(cells: dict[str, str], earlier: list[Card]) -> Card:
    if len(earlier) == MAX_CARDS:
        raise ValueError(f"a deck holds at most {MAX_CARDS} cards")
    given = dict.fromkeys(_COLUMNS + _OPTIONAL, "") | cells
    if given["format"] and not is_format(_whole(given["format"], "format"), DECK_FORMAT):
        raise ValueError(f"format {given['format']} is unknown; this version reads format {DECK_FORMAT}")
    kind, domain = _choice(given["kind"], "kind", KINDS), _choice(given["domain"], "domain", DOMAINS)
    numbers = {column: _whole(given[column], column) for column in _NUMBERS_OF[kind]}
    for column in ("strength", "power", "difficulty", "points"):
        used = column in numbers or (column, kind) == ("power", SCIENTIST)
        if not used and word(given[column]) not in (*_NOTHING, "0"):
            raise ValueError(f"a {kind} has no {column}, so leave out {brief(given[column])}")
    return Card(
        number=len(earlier),
        name=_name(given["name"], earlier),
        kind=kind,
        domain=domain,
        strength=numbers.get("strength", 0),
        power=_power(word(given["power"])) if kind == SCIENTIST else None,
        difficulty=numbers.get("difficulty", 0),
        points=numbers.get("points", 0),
        sourced=given["sourced"],
    )


def _name(text: str, earlier: list[Card]) -> str:
    """Moves name their card, so a second copy becomes "NAME #2"."""
    if not 0 < len(text) <= MAX_NAME or not text.replace("\N{ZERO WIDTH JOINER}", "").isprintable():
        raise ValueError(f"a name must have 1 to {MAX_NAME} printable characters, not {brief(text)}")
    name = text = unicodedata.normalize("NFC", text)
    taken, copy = {word(card.name) for card in earlier}, 1
    while word(name) in taken:
        copy += 1
        name = f"{text} #{copy}"
    return name


def _choice(text: str, column: str, known: tuple[str, ...]) -> str:
    if word(text) not in known:
        fault = f"unknown {column} {brief(text)}" if text else f"the {column} is missing"
        raise ValueError(f"{fault}: {nearest(word(text), known)}")
    return str(word(text))


def _whole(text: str, column: str) -> int:
    # At most two decimal places, since "1,000" may be a thousand.
    plain = re.fullmatch(r"\+?[0-9]+([.,][0-9]{1,2})?([eE]\+?[0-9]+)?", text)
    number = float(text.replace(",", ".")) if plain else None
    if number is None or number > MAX_NUMBER or not number.is_integer():
        given = brief(text) if text else "empty"
        raise ValueError(f"{column} must be a whole number from 0 to {MAX_NUMBER}, not {given}")
    return int(number)


def _power(text: str) -> Power | None:
    if text in _NOTHING:
        return None
    match = _POWER.fullmatch(text.replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-"))
    if not match:
        raise ValueError(
            f"unknown power {brief(text)}: write self, own or opposing, then strength or points, "
            "then halve or add N, as in 'opposing strength add -2'"
        )
    target, changes, sign, digits = match.groups()
    amount = None if digits is None else _whole(digits, "a power's amount") * (-1 if sign == "-" else 1)
    return Power(target, changes, amount)
