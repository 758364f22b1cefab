"""Where everything goes in a picture of the table, as shapes that SVG and Pillow both can draw.

Lengths are pixels. The size depends on the rules alone, so that the frames of a game line up.
"""

import math
import textwrap
from typing import NamedTuple

from .._rules import TACTICS
from ._scene import HIDDEN_MAIN, HIDDEN_TACTIC, Lane, Scene

Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    outline: str | None = None
    radius: float = 5


class Polygon(NamedTuple):
    points: list[Point]
    fill: str


class Label(NamedTuple):
    x: float
    y: float  # Of the middle of the letters.
    words: str
    size: int
    fill: str
    anchor: str = "middle"  # Or "start" or "end".


Shape = Box | Polygon | Label
OUTLINE_WIDTH = 2

_FELT, _PANEL, _SLOT, _CHALK, _FAINT = "#1f4438", "#17342b", "#285344", "#f4f1e6", "#b4c9bf"
_PAPER, _INK, _TACTIC_PAPER, _MARK = "#fdfaf0", "#22252a", "#d9ecf2", "#ffd24a"
_STONE, _RUBBLE, _CRACK = "#cfcabd", "#e2a587", "#8a3c1c"
_PLAYERS = ("#f2c75c", "#8fc7f0")  # Near, far.
_BACKS = {HIDDEN_MAIN: ("#7c3a3a", "#a86060"), HIDDEN_TACTIC: ("#2f5b78", "#6ea3c4")}

_MARGIN, _LEAST_WIDTH, _ROW, _LANE_HEIGHT, _HAND_HEIGHT = 16, 736, 36, 66, 84
_CHIP_WIDTH, _CHIP_ROW, _LINE, _FOOTER_LINES = 43, 24, 18, 4


def _ring(corners: int, *radii: float) -> list[Point]:
    """A regular outline that points up, with its corners at each radius in turn."""
    angles = (2 * math.pi * i / corners for i in range(corners))
    return [
        (radii[i % len(radii)] * math.sin(a), -radii[i % len(radii)] * math.cos(a))
        for i, a in enumerate(angles)
    ]


_HALF_HEART = [
    (0, -0.5),
    (0.2, -0.82),
    (0.5, -0.92),
    (0.82, -0.8),
    (1, -0.48),
    (0.95, -0.1),
    (0.6, 0.38),
    (0, 1),
]
_ARROWS = [[(-1.0, -tip), (1.0, -tip), (0.0, tip)] for tip in (0.5, -0.5)]  # To near, to far.
_SUITS: dict[str, tuple[str, list[Point]]] = {
    "R": ("#c62828", _HALF_HEART + [(-x, y) for x, y in reversed(_HALF_HEART)]),
    "G": ("#217a3a", [(0, -1), (1, 0.85), (-1, 0.85)]),
    "B": ("#1a5fc4", _ring(24, 0.95)),
    "Y": ("#a07c00", _ring(10, 1.15, 0.5)),
    "P": ("#7b3aa8", _ring(4, 1.15, 0.85)),
    "O": ("#d95b00", [(-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8)]),
}


class Layout:
    """`shapes`, from back to front, on a canvas of `width` by `height`."""

    def __init__(self, scene: Scene, caption: str) -> None:
        self.scene = scene
        self.shapes: list[Shape] = []
        self.width = max(_LEAST_WIDTH, 2 * _MARGIN + len(scene.lanes) * (84 if scene.siege else 72))
        self.label(_MARGIN, 20, scene.title, 16, _CHALK, "start")
        self.label(self.width - _MARGIN, 20, "   |   ".join(scene.facts), 14, _CHALK, "end")
        self.player(1, 38)
        middle = 38 + _HAND_HEIGHT + 10 + scene.depth * _ROW
        pitch = (self.width - 2 * _MARGIN) / len(scene.lanes)
        for i, lane in enumerate(scene.lanes):
            self.lane(lane, _MARGIN + (i + 0.5) * pitch, middle, min(pitch - 6, 96))
        y: float = middle + _LANE_HEIGHT + scene.depth * _ROW + 10
        self.player(0, y)
        y = self.discard(y + _HAND_HEIGHT + 8)
        self.height = self.footer(y, [scene.status, caption, *scene.notes])
        self.shapes.insert(0, Box(0, 0, self.width, self.height, _FELT, radius=0))

    def label(self, x: float, y: float, words: str, size: int, fill: str, anchor: str = "middle") -> None:
        if words:
            self.shapes.append(Label(x, y, words, size, fill, anchor))

    def symbol(self, points: list[Point], x: float, y: float, radius: float, fill: str) -> None:
        self.shapes.append(Polygon([(x + dx * radius, y + dy * radius) for dx, dy in points], fill))

    def card(self, name: str, x: float, y: float, width: float, height: float) -> None:
        """Upright in a hand, and lying flat elsewhere."""
        cx, cy = x + width / 2, y + height / 2
        if name in _BACKS:
            back, trim = _BACKS[name]
            self.shapes.append(Box(x, y, width, height, back, trim))
            self.label(cx, cy, "T" if name == HIDDEN_TACTIC else "?", 22, trim)
            return
        if name in (self.scene.picked, *self.scene.offered):
            self.shapes.append(Box(x - 3, y - 3, width + 6, height + 6, _MARK, radius=7))
        self.shapes.append(Box(x, y, width, height, _TACTIC_PAPER if name in TACTICS else _PAPER))
        if name in TACTICS:
            self.label(cx, cy, name, min(15, int(1.7 * width / len(name))), _INK)
            return
        ink, points = _SUITS[name[0]]
        if height > width:
            self.label(cx, y + 0.28 * height, name, min(20, int(width / 2.4)), ink)
            self.symbol(points, cx, y + 0.68 * height, 12, ink)
        else:
            self.symbol(points, x + 0.2 * width, cy, 0.24 * height, ink)
            self.label(x + 0.66 * width, cy, name, int(0.58 * height), ink)

    def player(self, row: int, y: float) -> None:
        scene, left = self.scene, _MARGIN + 12
        outline = _PLAYERS[row] if scene.mover == row else None
        self.shapes.append(Box(_MARGIN, y, self.width - 2 * _MARGIN, _HAND_HEIGHT, _PANEL, outline, 8))
        self.label(left, y + 20, scene.names[row], 17, _PLAYERS[row], "start")
        for i, part in enumerate(scene.holdings[row].split(", ")):
            self.label(left, y + 44 + i * _LINE, part, 13, _FAINT, "start")
        start = left + 156
        pitch = min(60, (self.width - _MARGIN - 6 - start) / max(1, len(scene.hands[row])))
        for i, name in enumerate(scene.hands[row]):
            self.card(name, start + i * pitch, y + 8, pitch - 4, _HAND_HEIGHT - 16)

    def lane(self, lane: Lane, cx: float, y: float, width: float) -> None:
        fill = _PLAYERS[lane.owner] if lane.owner is not None else _RUBBLE if lane.damaged else _STONE
        self.shapes.append(
            Box(cx - width / 2, y, width, _LANE_HEIGHT, fill, radius=3 if self.scene.siege else 18)
        )
        face = f"{lane.capacity} {lane.face}" if self.scene.siege else "+".join(lane.modes)
        remark = "damaged" if lane.damaged else lane.next_face and f"then {lane.next_face}"
        if self.scene.siege:
            self.label(cx, y + 13, str(lane.number), 13, _INK)
            self.label(cx, y + 33, face, 18, _INK)
            self.label(cx, y + 54, remark, 12, _CRACK if lane.damaged else "#55524b")
        else:
            self.label(cx, y + (26 if face else 33), str(lane.number), 20, _INK)
            self.label(cx, y + 44, face, 13, _CRACK)
        # A large arrow points at a stone's owner, and a small one at the side that was completed first.
        if lane.owner is not None:
            self.symbol(_ARROWS[lane.owner], cx, y + (8 if lane.owner else _LANE_HEIGHT - 8), 9, _INK)
        if lane.first is not None:
            self.symbol(_ARROWS[lane.first], cx + width / 2 - 14, y + 13, 6, _INK)
        for row, side in enumerate(lane.sides):
            for i in range(lane.capacity):
                top = y - (i + 1) * _ROW if row else y + _LANE_HEIGHT + 4 + i * _ROW
                if i < len(side):
                    self.card(side[i], cx - 33, top, 66, _ROW - 4)
                elif lane.owner is None:
                    self.shapes.append(Box(cx - 33, top, 66, _ROW - 4, _SLOT))

    def discard(self, y: float) -> float:
        cards = self.scene.discard
        if cards is None:
            return y
        columns = (self.width - 2 * _MARGIN - 72) // (_CHIP_WIDTH + 2)
        height = math.ceil(max(len(cards), self.scene.discard_room) / columns) * _CHIP_ROW + 8
        self.shapes.append(Box(_MARGIN, y, self.width - 2 * _MARGIN, height, _PANEL, radius=8))
        self.label(_MARGIN + 12, y + 16, "Discard", 13, _FAINT, "start")
        for i, name in enumerate(cards):
            row, column = divmod(i, columns)
            self.card(
                name, _MARGIN + 68 + column * (_CHIP_WIDTH + 2), y + 6 + row * _CHIP_ROW, _CHIP_WIDTH, 20
            )
        return y + height + 8

    def footer(self, y: float, paragraphs: list[str]) -> int:
        """Write the last lines, cut short if there are too many. Returns the height of the picture."""
        per_line = (self.width - 2 * _MARGIN) // 7
        lines = [line for words in paragraphs for line in textwrap.wrap(words[: 10 * per_line], per_line)]
        if len(lines) > _FOOTER_LINES:
            lines[_FOOTER_LINES - 1 :] = [lines[_FOOTER_LINES - 1][: per_line - 4] + " ..."]
        for i, line in enumerate(lines):
            self.label(_MARGIN, y + 10 + i * _LINE, line, 13 if i else 15, _FAINT if i else _CHALK, "start")
        # Video encoders want multiples of 16.
        return 16 * math.ceil((y + _FOOTER_LINES * _LINE + 4) / 16)
