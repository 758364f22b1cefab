"""The agents that a table uses unless told otherwise, and making them ready to answer at once."""

import dataclasses

from st_agents._load import Spec, as_stored, parse
from st_env import Game, Rules

from .._jobs import own_agent

DEFAULT_AGENT, DEFAULT_ADVISER = "ppo", "ppo+search:1000"
# From a beginner's opponent to the strongest.
BUILT_IN_AGENTS = (
    "random",
    "greedy~0.5",
    "greedy",
    "ismcts",
    "odds",
    "zero",
    "ppo",
    DEFAULT_ADVISER,
    "ppo+search",
)


def is_built_in(spelling: str) -> bool:
    """Whether it can be loaded without opening a file or running code of anybody else's."""
    return isinstance(as_stored(spelling), Spec)


def judge_for(adviser: str) -> str:
    """Who reviews a game. That takes thousands of decisions, so only the review itself searches."""
    spec = parse(as_stored(adviser))
    return spec.network_alone().name if spec.kind == "network" else DEFAULT_AGENT


def warm_up(spelling: str, rules: Rules) -> None:
    """Pay now for what a first move costs: imports, and loading or compiling the kernels."""
    if (spec := parse(as_stored(spelling))).kind not in ("user", "program"):
        game = Game(rules, 0)
        own_agent(dataclasses.replace(spec, budget=2), rules).choose(
            game.view(game.player), game.legal_moves()
        )
