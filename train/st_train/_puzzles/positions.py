"""The positions that tools/make_puzzles.py found. Any change to them needs a new PROTOCOL."""

import json
from importlib import resources
from typing import Any, NamedTuple

import st_env
from st_env import SchottenError
from st_env._rules import RulesLike
from st_env.pickles import pickled_in

PROTOCOL = "puzzles-1"
_PRESETS = ("st1", "st2")


@pickled_in("st_train")
class Puzzle(NamedTuple):
    """The `winning` moves force a win in this many of the mover's `turns`, whatever the hidden cards and the
    defence. No other move forces one within three turns."""

    view: dict[str, Any]
    turns: int
    winning: list[str]


def load_puzzles(rules: RulesLike = "st1") -> list[Puzzle]:
    """The 600 positions of `puzzles-1` for `st1` or `st2`, the shortest wins first."""
    rules = st_env.rules(rules)
    if rules.preset not in _PRESETS or rules != st_env.rules(rules.preset):
        raise SchottenError(f"there are puzzles for {' and '.join(_PRESETS)}, not for {rules}")
    lines = (
        resources.files(__package__).joinpath(f"{PROTOCOL}-{rules.preset}.jsonl").read_bytes().splitlines()
    )
    return [Puzzle(**json.loads(line)) for line in lines]
