"""A view from what someone at a real table types: his hand and the lanes, his own side first."""

import re
from typing import Any

from st_env import PositionError, Rules
from st_env._core.layout import MAX_SIDE
from st_env._rules import MODES, codebook
from st_env._support import brief

_MARKS = ("won", "lost", "first", "second", "damaged", *MODES)


def _words(text: str) -> list[str]:
    return re.sub(r"(?i)\b(joker) +(?=[12]\b)", r"\1", text).replace(",", " ").split()


def _by_seat(mine: Any, theirs: Any, seat: int) -> list[Any]:
    return [theirs, mine] if seat else [mine, theirs]


def _lane(rules: Rules, seat: int, text: str) -> tuple[int, dict[str, Any]]:
    match = re.fullmatch(r"\s*(\d{1,3})\s*[:=]([^/]*)(?:/([^/]*))?", text, re.ASCII)
    if match is None:
        raise PositionError(f"cannot read the lane {brief(text)}: write it like '3: R5 R6 / G9', yours first")
    number, halves = int(match[1]), [_words(half or "") for half in match.groups()[1:]]
    if not 1 <= number <= rules.lanes:
        raise PositionError(f"there is no lane {number}: they are numbered 1 to {rules.lanes}")
    marks = {each.lower() for half in halves for each in half} & set(_MARKS)
    mine, theirs = ([each for each in half if each.lower() not in marks] for half in halves)
    lane: dict[str, Any] = {
        "sides": _by_seat(mine, theirs, seat),
        "damaged": "damaged" in marks,
        "modes": sorted(marks.intersection(MODES)),
    }
    for key, me, them in (("owner", "won", "lost"), ("first", "first", "second")):
        if {me, them} <= marks:
            raise PositionError(f"lane {number} cannot be both {me} and {them}")
        if {me, them} & marks:
            lane[key] = seat if me in marks else 1 - seat
    sizes = codebook(rules).record[0]["wall_size"][number - 1]
    size = MAX_SIDE if "mud" in marks else sizes[int(lane["damaged"])]
    if len(mine) == len(theirs) == size and "first" not in lane:
        if "owner" not in lane:
            raise PositionError(
                f"both sides of lane {number} are complete: add 'first' or 'second' for when yours was"
                + (", or 'won' or 'lost' if the stone is claimed" if rules.game == "st1" else "")
            )
        lane["first"] = lane["owner"]
    return number, lane


def typed_view(
    rules: Rules,
    seat: int,
    hand: str,
    lanes: list[str],
    discard: str = "",
    cauldrons: int | None = None,
    tactics_played: str | None = None,
    their_tactics: int | None = None,
    retreats: int | None = None,
) -> dict[str, Any]:
    """The view at the start of the turn of `seat`. Whoever loads it checks the cards."""
    given: dict[int, dict[str, Any]] = {}
    for text in lanes:
        number, lane = _lane(rules, seat, text)
        if given.setdefault(number, lane) is not lane:
            raise PositionError(f"lane {number} is given twice")
    view: dict[str, Any] = {
        "rules": rules.to_dict(),
        "viewer": seat,
        "player": seat,
        "hands": _by_seat(_words(hand), None, seat),
        "lanes": [given.get(number + 1, {}) for number in range(rules.lanes)],
        "discard": _words(discard),
        "cauldrons": cauldrons,
        "retreats": retreats,
    }
    if tactics_played is not None:
        counts = re.fullmatch(r"\s*(\d{1,2})\s*/\s*(\d{1,2})\s*", tactics_played, re.ASCII)
        if counts is None:
            raise PositionError(f"write the tactic cards played like 1/0, not {brief(tactics_played)}")
        view["tactics_played"] = _by_seat(int(counts[1]), int(counts[2]), seat)
    elif rules.lead_limit:
        face_up = [discard, *lanes]
        if any(each.lower() in rules.tactics for text in face_up for each in _words(text.replace("/", " "))):
            raise PositionError(
                "tactic cards are face up: say who played how many, as in --tactics-played 1/0"
            )
    if their_tactics is not None:
        mine = sum(card.lower() in rules.tactics for card in _words(hand))
        view["hand_tactics"] = _by_seat(mine, their_tactics, seat)
    return view
