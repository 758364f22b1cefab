"""A position or view as plain ASCII text, 80 columns wide at most."""

import re
import textwrap
from typing import Any

from .._rules import COLOUR_LETTERS, TACTICS
from ._scene import Lane, Scene, read_scene

WIDTH = 80

_ANSI = dict(zip(COLOUR_LETTERS, ("91", "92", "94", "93", "95", "38;5;208"), strict=True))
_TACTIC_ANSI = "96"
_CARD = re.compile(rf"\b(?:([{COLOUR_LETTERS}])\d+|{'|'.join(TACTICS)})\b")


def paint(words: str) -> str:
    """Any text with the cards that it names in their colours, as ANSI escapes."""
    return _CARD.sub(lambda card: f"\x1b[1;{_ANSI.get(card[1], _TACTIC_ANSI)}m{card[0]}\x1b[0m", words)


def text(position: dict[str, Any], *, colour: bool = False) -> str:
    """The table of a position or view, with the viewer (or else player 0) at the bottom.

    Each side's oldest card lies next to its lane. A dot is a free place, `??` a hidden card and `T?` a hidden
    tactic card. The face in brackets is the one that a tile shows once damaged. Arrows point to a stone's
    owner (`WON`), or, where both sides are complete, to the one that was completed `first`.
    """
    scene = read_scene(position)
    cell = 10 if scene.siege else 7
    bands = -(-len(scene.lanes) // ((WIDTH - 1) // (cell + 1)))
    per_band = -(-len(scene.lanes) // bands)
    lines = [*_wrap(" | ".join([scene.title, *scene.facts])), "", *_player(scene, 1), ""]
    for start in range(0, len(scene.lanes), per_band):
        lines += [*_band(scene, scene.lanes[start : start + per_band], cell), ""]
    lines += [*_player(scene, 0), ""]
    if scene.discard is not None:
        lines += _wrap(f"Discard: {' '.join(scene.discard) or 'empty'}")
    for note in (*scene.notes, scene.status):
        lines += _wrap(note)
    table = "\n".join(line.rstrip() for line in lines)
    return paint(table) if colour else table


def _wrap(line: str) -> list[str]:
    return textwrap.wrap(line, WIDTH, subsequent_indent="  ")


def _player(scene: Scene, row: int) -> list[str]:
    hand = " ".join(scene.hands[row]) or "empty"
    return [*_wrap(f"{scene.names[row]}: {scene.holdings[row]}"), *_wrap(f"  Hand: {hand}")]


def _band(scene: Scene, lanes: list[Lane], cell: int) -> list[str]:
    """Some lanes side by side. Each side grows away from the middle, and a dot is a free place."""

    def row(cells: list[str], border: str) -> str:
        return border + "".join(f"{each:^{cell}}{border}" for each in cells)

    def side(which: int) -> list[str]:
        columns = [
            lane.sides[which] + ["." if lane.owner is None else ""] * (lane.capacity - len(lane.sides[which]))
            for lane in lanes
        ]
        depth = max(map(len, columns))
        return [row([cards[i] if i < len(cards) else "" for cards in columns], " ") for i in range(depth)]

    labels = zip(*(_labels(scene, lane) for lane in lanes), strict=True)
    rule = row(["-" * cell] * len(lanes), "+")
    return [*reversed(side(1)), rule, *(row(list(x), "|") for x in labels if any(x)), rule, *side(0)]


def _labels(scene: Scene, lane: Lane) -> list[str]:
    """What is written on a lane, line by line. The arrows point at a player."""
    mark = ""
    if lane.owner is not None:
        mark = ("v WON v", "^ WON ^")[lane.owner]
    elif lane.first is not None:
        mark = f"{'v^'[lane.first]} first"
    return [
        str(lane.number),
        f"{lane.capacity} {lane.face}" if scene.siege or lane.modes else "",
        "DAMAGED" if lane.damaged else f"({lane.next_face})" if lane.next_face else "",
        "+".join(lane.modes),
        mark,
    ]
