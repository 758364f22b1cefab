"""The agents that a table uses unless told otherwise, and making them ready to answer at once."""

import dataclasses
import functools
import json
from importlib import resources

from st_agents._load import parse
from st_env import Game, Rules, SchottenError

from .._jobs import own_agent

DEFAULT_AGENT = "ppo"
# From a beginner's opponent to the strongest.
BUILT_IN_AGENTS = ("random", "greedy~0.5", "greedy", "ismcts", "odds", "zero", "ppo", "ppo+search")


@functools.cache
def ratings() -> dict[str, dict[str, int]]:
    """By game and agent, the Elo that tools/leaderboard.py measured."""
    found = json.loads(resources.files(__package__).joinpath("ratings.json").read_bytes())
    return {game: {name: row["elo"] for name, row in rows.items()} for game, rows in found.items()}


def is_built_in(spelling: str) -> bool:
    """Whether it can be loaded without opening a file or running code of anybody else's."""
    try:
        spec = parse(spelling)
    except SchottenError:
        return False
    return spec.code is None and (spec.kind == "bot" or spec.is_shipped)


def judge_for(adviser: str) -> str:
    """Who reviews a game. That takes thousands of decisions, so it is never a search."""
    spec = parse(adviser)
    return spec.without_search().name if spec.kind == "network" else DEFAULT_AGENT


def warm_up(spelling: str, rules: Rules) -> None:
    """Pay now for what a first move costs: imports, and loading or compiling the kernels."""
    if (spec := parse(spelling)).kind not in ("user", "program"):
        game = Game(rules, 0)
        own_agent(dataclasses.replace(spec, budget=2), rules).choose(
            game.view(game.player), game.legal_moves()
        )
