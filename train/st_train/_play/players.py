"""The agents that a table uses unless told otherwise, and making them ready to answer at once."""

import dataclasses
import sys

from st_agents import Agent
from st_agents._load import Spec, parse
from st_agents._outside import Program, UserBot
from st_env import Game, Rules

DEFAULT_AGENT = "ppo"
BUILT_IN_AGENTS = ("ppo", "ppo+search", "ismcts", "odds", "greedy", "random")


def judge_for(adviser: str) -> str:
    """Who reviews a game. That takes thousands of decisions, so it is never a search."""
    spec = parse(adviser)
    return spec.without_search().name if spec.kind == "network" else DEFAULT_AGENT


def own_agent(spelling: str | Spec, rules: Rules, seed: int = 0) -> Agent:
    """An agent of one table's own. Networks get one thread, which is the quickest for one view."""
    spec = parse(spelling)
    agent = spec.load(rules, seed)
    if spec.kind == "network" and "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    return agent


def warm_up(spelling: str, rules: Rules) -> None:
    """Pay now for what a first move costs: imports, and loading or compiling the kernels."""
    agent = own_agent(dataclasses.replace(parse(spelling), budget=2), rules)
    if not isinstance(agent, UserBot | Program):
        game = Game(rules, 0)
        agent.choose(game.view(game.player), game.legal_moves())
