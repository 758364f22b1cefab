"""The agents that a table uses unless told otherwise, and making them ready to answer at once."""

import dataclasses

from st_agents._load import parse
from st_env import Game, Rules

from .._jobs import own_agent

DEFAULT_AGENT = "ppo"
BUILT_IN_AGENTS = ("ppo", "ppo+search", "ismcts", "odds", "greedy", "random")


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
