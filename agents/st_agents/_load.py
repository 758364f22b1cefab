"""From the spelling of an agent to the agent."""

import os
import re
from pathlib import Path
from typing import Any

import st_env
from st_env._input import brief, nearest, require, whole_number, word
from st_env._rules import RulesLike

from ._agent import Agent
from ._bots import GreedyBot, OddsBot, RandomBot
from ._user import AgentError, UserBot, make_bot

MAX_BUDGET = 10_000_000
_BOTS: dict[str, type[Agent]] = {"random": RandomBot, "greedy": GreedyBot, "odds": OddsBot}
_NAMES = (*_BOTS, "ismcts", "ppo", "ppo+search")
_SEARCH = re.compile(r"(.+?)\s*\+\s*search(?:\s*:\s*(.*))?", re.IGNORECASE)
_CODE = re.compile(r"(.+\.py|[\w.]+):\w+", re.IGNORECASE)


def _budget(text: str | None, spelling: str) -> int | None:
    if text is None:
        return None
    number = int(text) if re.fullmatch(r"\s*\d{1,12}", text, re.ASCII) else text
    return whole_number(number, f"the budget of {brief(spelling)}", 1, MAX_BUDGET)


def network_source(spelling: str) -> str | None:
    """`ppo`, or the path of a run or checkpoint, if the spelling names a network; else None."""
    match = _SEARCH.fullmatch(spelling)
    source = match[1] if match else spelling
    if word(source) == "ppo":
        return "ppo"
    built_in = word(source).partition(":")[0].strip() in _NAMES
    return source if not built_in and os.path.exists(source) else None


def load(spelling: str | os.PathLike[str] | Any, rules: RulesLike, seed: int = 0) -> Agent:
    """The agent that a spelling names, such as `odds`, `ismcts:5000`, `runs/a+search` or `my_bot.py:Bot`.

    An object that has `choose(view, legal)` serves as a spelling too.
    """
    rules = st_env.rules(rules)
    if isinstance(spelling, Agent):
        if spelling.rules != rules:
            raise AgentError(f"{spelling.name} was loaded for {spelling.rules}, not for {rules}")
        return spelling
    if not isinstance(spelling, str | os.PathLike):
        return UserBot(type(spelling).__name__, rules, spelling)
    text = os.fspath(spelling).strip()
    name, colon, budget = word(text).partition(":")
    if name in _BOTS and not colon:
        return _BOTS[name](name, rules, seed)
    if name.strip() == "ismcts":
        from ._ismcts import Ismcts

        return Ismcts(word(text), rules, seed, _budget(budget if colon else None, text))
    if source := network_source(text):
        require("train", f"the agent {text}", "torch")
        from ._checkpoint import load_network
        from ._policy import Policy
        from ._search import Search

        network = load_network(source, rules)
        if search := _SEARCH.fullmatch(text):
            return Search(text, rules, seed, network, _budget(search[2], text))
        return Policy(text, rules, seed, network)
    if _CODE.fullmatch(text):
        return UserBot(text, rules, make_bot(text))
    if Path(text).suffix.lower() == ".py":
        raise AgentError(f"name the class too, as in {text}:Bot")
    if (search := _SEARCH.fullmatch(text)) and word(search[1]).partition(":")[0] in _NAMES:
        raise AgentError(f"only a network can take +search, and {search[1]} is none")
    if "/" in text or Path(text).suffix:
        raise AgentError(f"there is no run or checkpoint at {text}")
    raise AgentError(
        f"unknown agent {brief(text)}: {nearest(word(text), _NAMES)} "
        "(a run's folder, a checkpoint and my_bot.py:Bot are agents too)"
    )
