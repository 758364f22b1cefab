"""The agents that a table uses unless told otherwise, and making them ready to answer at once."""

import importlib.util
import sys

from st_env import Game, Rules

from .._agent import Agent
from .._load import load, network_source
from .._user import UserBot

WITHOUT_TORCH = "Using odds: the trained network ppo needs torch, from the 'train' extra."


def has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None


def default_agent() -> str:
    return "ppo" if has_torch() else "odds"


def built_in_agents() -> list[str]:
    return [*(["ppo", "ppo+search"] if has_torch() else []), "ismcts", "odds", "greedy", "random"]


def judge_for(adviser: str) -> str:
    """Who reviews a game. That takes thousands of decisions, so it is never a search."""
    return network_source(adviser) or default_agent()


def seated(spelling: str, rules: Rules, seed: int = 0) -> Agent:
    """An agent of one table's own. Networks get one thread, which is the quickest for one view."""
    agent = load(spelling, rules, seed)
    if network_source(spelling):
        sys.modules["torch"].set_num_threads(1)
    return agent


def warm_up(spelling: str, rules: Rules) -> None:
    """Pay now for what a first move costs: imports, and loading or compiling the kernels."""
    source = network_source(spelling)
    if source is not None:
        spelling = source if source == spelling else f"{source}+search:2"
    elif spelling.partition(":")[0].strip().lower() == "ismcts":
        spelling = "ismcts:2"
    agent = seated(spelling, rules)
    if not isinstance(agent, UserBot):
        game = Game(rules, 0)
        agent.choose(game.view(game.player), game.legal_moves())
