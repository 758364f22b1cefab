"""A change of the rules, as players would say it to each other."""

from collections.abc import Sequence
from typing import Any

from st_env import Rules
from st_env._rules import hand_sizes

from .study import spell_options

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_HANDS = ("hand_size", "second_hand_size")


def _counted(count: int, thing: str) -> str:
    return f"{_NUMBERS[count] if count < len(_NUMBERS) else count} {thing}{'s' * (count != 1)}"


def _said(key: str, value: Any, base: Rules) -> str:
    if key == "cauldrons":
        more = "more" if value > base.cauldrons else "fewer"
        return f"the Defender takes {_counted(abs(value - base.cauldrons), 'cauldron')} {more}"
    if key == "damaged_to_win":
        return f"the Attacker wins with {_counted(value, 'damaged tile')}"
    if key == "max_retreats" and value is not None:
        return f"the Attacker has {_counted(value, 'retreat')}"
    if key == "retreat" and not value:
        return "the Attacker may not retreat"
    return f"set {spell_options({key: value})}"


def advice(changes: dict[str, Any], rules: Rules, base: Rules, seats: Sequence[str]) -> str:
    hands = zip(seats, hand_sizes(rules), hand_sizes(base), strict=True)
    parts = [f"the {seat} holds {_counted(size, 'card')}" for seat, size, usual in hands if size != usual]
    parts += [_said(key, value, base) for key, value in changes.items() if key not in _HANDS]
    *others, last = parts or ["play by the rules as they are"]
    return f"{', '.join(others)} and {last}" if others else last
