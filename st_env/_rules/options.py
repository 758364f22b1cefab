"""The rule options, the presets, and the checks that a mix of options makes a game."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from .._core.layout import FACE_NAMES, MAX_COLOURS, MAX_HAND, MAX_LANES
from .._migrations import pickled_options
from .._support import Bool, Int, Model, Word, brief, nearest, tidy_keys, unversioned, versions_now, word
from .tactics import SHIELD_VALUES, SPY_VALUE, TACTICS

MAX_MAIN_CARDS = 64

_SHARED_TACTICS = ("joker1", "joker2", "spy", "shield", "redeploy", "desert", "betray")
_COMMON = {
    **{"hand_size": 6, "second_hand_size": None, "claims": "auto", "early_claims": True},
    **{"tactics": (), "lead_limit": True},
}
_ST1 = {
    **{"colours": 6, "min_value": 1, "max_value": 9, **_COMMON},
    **{"lanes": 9, "stones_to_win": 5, "adjacent_to_win": 3, "claim_timing": "after_play"},
    **{"shared_deck": False, "award_at_once": False, "early_win": True},
    **{"redeploy_discards": True, "desert_awarded": False, "betray_any": False},
}
_ST2 = {
    **{"colours": 5, "min_value": 0, "max_value": 11, **_COMMON},
    "wall": (
        *("3 high/3 run", "4 any/2 same", "3 any/3 colour", "2 any/4 low"),
        *("3 any/3 colour", "4 any/2 same", "3 low/3 run"),
    ),
    **{"damaged_to_win": 4, "cauldrons": 3, "retreat": True, "max_retreats": None},
    **{"zero_eleven": True, "colour_runs_lead": False, "blocked_defender": "pass"},
}
PRESET_OPTIONS: dict[str, dict[str, Any]] = {
    "st1": _ST1,
    "st1-tactics": {**_ST1, "hand_size": 7, "tactics": (*_SHARED_TACTICS, "recruit", "fog", "mud")},
    "st1-2004": {
        **_ST1,
        "tactics": (*_SHARED_TACTICS, "scout", "fog", "mud"),
        **{"shared_deck": True, "lead_limit": False, "early_claims": False, "award_at_once": True},
        **{"early_win": False, "redeploy_discards": False, "desert_awarded": True, "betray_any": True},
    },
    "st2": _ST2,
    "st2-tactics-v0": {
        **_ST2,
        "hand_size": 7,
        "tactics": (*_SHARED_TACTICS, "recruit", "explode", "support", "exchange"),
    },
    "st2-tactics-v1": {
        **_ST2,
        "hand_size": 7,
        "tactics": (*_SHARED_TACTICS, "enlist", "blast", "restock", "swap"),
    },
}
# What menus and messages offer: each preset's latest version, by its plain name.
OFFERED_PRESETS = tuple(dict.fromkeys(map(unversioned, PRESET_OPTIONS)))


def versioned_preset(name: Any) -> Any:
    return versions_now(PRESET_OPTIONS).get(word(name), word(name)) if isinstance(name, str) else name


_TILE = "wall."  # With a number, the option for one tile.


def _items(value: Any) -> list[str]:
    """A list of words, also from one text with commas, as typed on a command line."""
    if isinstance(value, str):
        value = [item for item in value.split(",") if item.strip()]
    if not isinstance(value, list | tuple | set | frozenset) or not all(isinstance(x, str) for x in value):
        raise ValueError(f"expected a list of texts, not {brief(value)}")
    return [word(item) for item in value]


def _tactics(value: Any) -> tuple[str, ...]:
    names = _items(value)
    for i, name in enumerate(names):
        if name not in TACTICS:
            raise ValueError(f"unknown tactic card {brief(name)}: {nearest(name, TACTICS)}")
        if name in names[:i]:
            raise ValueError(f"{name} is listed twice")
    return tuple(sorted(names, key=list(TACTICS).index))


def tile_faces(tile: str) -> list[tuple[int, str]]:
    """The number of cards and the face of a tile, intact and then damaged."""
    face = rf"([234]) ?({'|'.join(FACE_NAMES)})"
    match = re.fullmatch(rf"{face} ?/ ?{face}", tile)
    if match is None:
        raise ValueError(
            f"cannot read the tile {brief(tile)}: write its two faces like '3 high/3 run', "
            f"each with 2 to 4 cards and one of {', '.join(FACE_NAMES)}"
        )
    return [(int(match[1]), match[2]), (int(match[3]), match[4])]


def _wall(value: Any) -> tuple[str, ...]:
    tiles = _items(value)
    if not 1 <= len(tiles) <= MAX_LANES:
        raise ValueError(f"a wall has 1 to {MAX_LANES} tiles, not {len(tiles)}")
    return tuple("/".join(f"{size} {face}" for size, face in tile_faces(tile)) for tile in tiles)


_Optional = BeforeValidator(
    lambda value: None if word(value) in ("none", "null") else value
)  # TOML has none.


class Options(Model):
    """A preset with every option filled in. The other game's options hold values that switch them off."""

    preset: str
    colours: Annotated[Int, Field(ge=2, le=MAX_COLOURS)]
    min_value: Annotated[Int, Field(ge=0, le=99)]
    max_value: Annotated[Int, Field(ge=0, le=99)]
    hand_size: Annotated[Int, Field(ge=1, le=MAX_HAND)]
    second_hand_size: Annotated[Annotated[Int, Field(ge=1, le=MAX_HAND)] | None, _Optional] = None
    claims: Annotated[Literal["auto", "manual"], Word]
    early_claims: Bool
    tactics: Annotated[tuple[str, ...], BeforeValidator(_tactics)]
    lead_limit: Bool

    lanes: Annotated[Int, Field(ge=1, le=MAX_LANES)]
    stones_to_win: Annotated[Int, Field(ge=1, le=MAX_LANES)] = 0
    adjacent_to_win: Annotated[Int, Field(ge=1, le=MAX_LANES)] = 0
    claim_timing: Annotated[Literal["after_play", "turn_start"], Word] = "after_play"
    shared_deck: Bool = False
    award_at_once: Bool = False
    early_win: Bool = True
    redeploy_discards: Bool = True
    desert_awarded: Bool = False
    betray_any: Bool = False

    wall: Annotated[tuple[str, ...], BeforeValidator(_wall)] = ()
    damaged_to_win: Annotated[Int, Field(ge=1, le=MAX_LANES)] = 0
    cauldrons: Annotated[Int, Field(ge=0, le=99)] = 0
    retreat: Bool = False
    max_retreats: Annotated[Annotated[Int, Field(ge=0, le=99)] | None, _Optional] = None
    zero_eleven: Bool = False
    colour_runs_lead: Bool = False
    blocked_defender: Annotated[Literal["pass", "discard", "wins"], Word] = "pass"

    @property
    def game(self) -> str:
        """`st1` or `st2`."""
        return self.preset[:3]

    def __setstate__(self, state: dict[Any, Any]) -> None:
        defaults = {name: field.default for name, field in type(self).model_fields.items()}
        super().__setstate__(state | {"__dict__": pickled_options(state["__dict__"], defaults)})

    @model_validator(mode="after")
    def _makes_a_game(self) -> Self:
        values = range(self.min_value, self.max_value + 1)
        cards = self.colours * len(values)
        if len(values) < 2:
            raise ValueError(f"max_value ({self.max_value}) must be above min_value ({self.min_value})")
        if cards > MAX_MAIN_CARDS:
            raise ValueError(
                f"{self.colours} colours of {len(values)} values make {cards} main cards; "
                f"the limit is {MAX_MAIN_CARDS}"
            )
        if cards < sum(hand_sizes(self)):
            second = f" and second_hand_size {self.second_hand_size}" if self.second_hand_size else ""
            raise ValueError(
                f"{cards} main cards are too few for two hands of hand_size {self.hand_size}{second}"
            )
        smallest = min((tile_faces(tile)[0][0] for tile in self.wall), default=3)
        if cards < 2 * smallest:
            raise ValueError(f"{cards} main cards are too few to complete both sides of any lane")
        goals = ("stones_to_win", "adjacent_to_win", "damaged_to_win") if self.early_win else ()
        for goal in goals:
            if getattr(self, goal) > self.lanes:
                raise ValueError(f"{goal} is {getattr(self, goal)}, but there are only {self.lanes} lanes")
        if self.award_at_once and self.claims == "manual":
            raise ValueError("award_at_once leaves nothing to claim by hand, so claims cannot be 'manual'")
        for name in self.tactics:
            if self.game not in TACTICS[name].games:
                raise ValueError(f"{name} is a tactic card of the other game, not of {self.game}")
        for name, needed in (("spy", (SPY_VALUE[self.game],)), ("shield", SHIELD_VALUES)):
            if name in self.tactics and not all(value in values for value in needed):
                raise ValueError(
                    f"{name} stands for {', '.join(map(str, needed))}, "
                    f"but the values run from {self.min_value} to {self.max_value}"
                )
        return self


def hand_sizes(options: Options) -> tuple[int, int]:
    return options.hand_size, options.second_hand_size or options.hand_size


def is_tile(key: Any) -> bool:
    return isinstance(key, str) and key.startswith(_TILE)


def flat_options(options: Mapping[Any, Any]) -> dict[Any, Any]:
    """With tidy keys. TOML reads `wall.3 = ...` as a table, which becomes that one key again."""
    options = tidy_keys(options)
    if not isinstance(tiles := options.get("wall"), Mapping):
        return options
    flat = [(key, value) for key, value in options.items() if key != "wall"]
    flat += [(word(f"{_TILE}{number}"), tile) for number, tile in tiles.items()]
    for key, count in Counter(key for key, _ in flat).items():
        if count > 1:
            raise ValueError(f"the key {brief(key)} is given twice")
    return dict(flat)


def overridden(options: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Both are flat. A whole wall replaces single tiles too."""
    return {key: each for key, each in options.items() if not (is_tile(key) and "wall" in changes)} | changes


def _with_tiles(wall: tuple[str, ...], tiles: dict[str, Any]) -> tuple[str, ...]:
    changed, places = list(wall), {f"{_TILE}{place + 1}": place for place in range(len(wall))}
    for key, tile in tiles.items():
        if key not in places:
            raise ValueError(f"there is no {brief(key)}: the tiles are {_TILE}1 to {_TILE}{len(wall)}")
        if not isinstance(tile, str):
            raise ValueError(f"{key} is one tile, like '3 high/3 run', not {brief(tile)}")
        changed[places[key]] = tile
    return _wall(changed)


def with_preset(preset: Any, options: dict[str, Any]) -> dict[str, Any]:
    """A preset's options with some overridden, not yet checked. Raises ValueError for an unknown name."""
    preset = versioned_preset(preset)
    if not isinstance(preset, str) or preset not in PRESET_OPTIONS:
        raise ValueError(f"unknown preset {brief(preset)}: {nearest(preset, OFFERED_PRESETS)}")
    base = PRESET_OPTIONS[preset]
    tiles = {key: tile for key, tile in options.items() if is_tile(key)}
    options = {key: each for key, each in options.items() if key not in tiles}
    for name in (*options, *["wall"] * bool(tiles)):
        if name not in base:
            if name in _ST1 or name in _ST2:
                raise ValueError(f"{name} is an option of the other game, not of {preset}")
            raise ValueError(f"unknown option {brief(name)}: {nearest(name, base)}")
    merged = {"preset": preset, **base, **options}
    if "wall" in merged:
        merged["wall"] = _with_tiles(_wall(merged["wall"]), tiles)
        merged["lanes"] = len(merged["wall"])
    return merged
