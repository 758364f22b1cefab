"""How cards and moves are spelled, and which action number each move has."""

import re
from typing import Any, NamedTuple

import numpy as np

from .._core import layout as L
from .._support import brief
from .options import Options
from .tactics import TACTICS

COLOUR_LETTERS = "RGBYPO"
MAX_MOVE_LENGTH = 100

_MAIN_CARD = re.compile(r"([a-z]) ?(\d{1,3})|(\d{1,3}) ?([a-z])", re.ASCII)
_WITH_LANE = re.compile(r"(retreat|oil|claim|to) ?(\d{1,3})", re.ASCII)
_WITH_CARD = re.compile(r"(pick|discard) (.+)")
_ON_LANE = re.compile(r"(.+?) ?@ ?(\d{1,3})", re.ASCII)


class Move(NamedTuple):
    text: str
    verb: int
    card: int = L.NONE
    lane: int = L.NONE


def card_names(options: Options) -> dict[int, str]:
    """The name of every card in use, by its number, main cards first."""
    values = range(options.min_value, options.max_value + 1)
    main = [f"{colour}{value}" for colour in COLOUR_LETTERS[: options.colours] for value in values]
    return dict(enumerate(main)) | {TACTICS[name].number: name for name in options.tactics}


def list_moves(options: Options) -> list[Move]:
    """Every move that these rules can ever ask for, in the order of their action numbers."""
    cards = card_names(options)
    lanes = range(options.lanes)
    asks = {TACTICS[name].number: TACTICS[name].asks for name in options.tactics}
    by_name = {card for card in asks if asks[card] != L.ASKS_LANE}

    def on_lanes(verb: int, spelling: str) -> list[Move]:
        return [Move(f"{spelling} {lane + 1}", verb, lane=lane) for lane in lanes]

    moves = [
        Move(f"{name}@{lane + 1}", L.PLACE, card, lane)
        for card, name in cards.items()
        if card not in by_name
        for lane in lanes
    ]
    moves += [Move(name, L.ACT, card) for card, name in cards.items() if card in by_name]
    if options.game == "st2":
        moves += on_lanes(L.RETREAT, "retreat") + on_lanes(L.OIL, "oil")
    moves.append(Move("pass", L.PASS))
    if options.blocked_defender == "discard":
        moves += [
            Move(f"discard {name}", L.DISCARD, card) for card, name in cards.items() if card < L.FIRST_TACTIC
        ]
    if options.claims == "manual":
        moves += [*on_lanes(L.CLAIM, "claim"), Move("end", L.END)]
    if asks and not options.shared_deck:
        moves += [Move("draw main", L.DRAW, lane=L.MAIN), Move("draw tactic", L.DRAW, lane=L.TACTIC)]
    if set(asks.values()) - {L.ASKS_LANE, L.ASKS_NOTHING}:
        moves += [Move(f"pick {name}", L.PICK, card) for card, name in cards.items()]
    if L.ASKS_CARD_AND_LANE in asks.values():
        moves += [*on_lanes(L.TO, "to"), Move("to discard", L.TO, lane=options.lanes)]
    return moves


def spell_card(text: str) -> str:
    """A card's name as it is written on output; text that names no card comes back in lower case."""
    text = " ".join(text.lower().split())
    if match := _MAIN_CARD.fullmatch(text):
        return f"{(match[1] or match[4]).upper()}{int(match[2] or match[3])}"
    return re.sub(r"^joker (?=\d$)", "joker", text)


def spell_move(text: Any) -> str:
    """A move as it is written on output, whether or not it exists. Raises ValueError if it is no text."""
    if isinstance(text, int | np.integer) and not isinstance(text, bool):
        raise ValueError(
            f"a move is a text such as 'R7@3'; for an action number, write rules.move({brief(int(text))})"
        )
    if not isinstance(text, str):
        raise ValueError(f"a move is a text such as 'R7@3', not {brief(text)}")
    if len(text) > MAX_MOVE_LENGTH:
        raise ValueError(f"a move is a text of at most {MAX_MOVE_LENGTH} characters, not {brief(text)}")
    text = " ".join(text.lower().split())
    if match := _ON_LANE.fullmatch(text):
        return f"{spell_card(match[1])}@{int(match[2])}"
    if match := _WITH_LANE.fullmatch(text):
        return f"{match[1]} {int(match[2])}"
    if match := _WITH_CARD.fullmatch(text):
        return f"{match[1]} {spell_card(match[2])}"
    return spell_card(text)
