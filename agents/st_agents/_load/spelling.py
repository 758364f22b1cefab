"""Reading the spelling of an agent. Nothing else looks into one."""

import os
import re
from pathlib import Path
from typing import Any

import st_env
from st_env._rules import RulesLike
from st_env._support import brief, nearest, whole_number, word

from .._agent import Agent
from .._outside import AgentError, Code, UserBot
from .spec import BOTS, SHIPPED_NAMES, Spec

MAX_BUDGET = 10_000_000
_NAMES = (*BOTS, "ismcts", "ppo", "ppo+search")
_SEARCH = re.compile(r"(.+?)\s*\+\s*search(?:\s*:\s*(.*))?", re.IGNORECASE)
_CODE = re.compile(r"(.+\.py|[\w.]+):\w+", re.IGNORECASE)


def _budget(text: str | None, spelling: str) -> int | None:
    if text is None:
        return None
    number = int(text) if re.fullmatch(r"\s*\d{1,12}", text, re.ASCII) else text
    return whole_number(number, f"the budget of {brief(spelling)}", 1, MAX_BUDGET)


def _as_it_is(agent: Agent) -> Spec:
    return Spec(agent.name, "bot", searches=agent._searches, code=Code(agent.name, agent))


def _of_object(thing: Any) -> Spec:
    if isinstance(thing, UserBot):
        return parse(thing.name) if ":" in thing.name else _of_object(thing._bot)
    if isinstance(thing, Agent):
        return _as_it_is(thing)
    return Spec(type(thing).__name__, "user", code=Code(type(thing).__name__, thing))


def parse(spelling: Any) -> Spec:
    """From whatever `load` takes. No file is read and no code is run."""
    if not isinstance(spelling, str | os.PathLike):
        return spelling if isinstance(spelling, Spec) else _of_object(spelling)
    text = os.fspath(spelling).strip()
    name, colon, budget = word(text).partition(":")
    if name in BOTS and not colon:
        return Spec(name, "bot", name)
    if name.strip() == "ismcts":
        return Spec(word(text), "bot", "ismcts", True, _budget(budget if colon else None, text))
    search = _SEARCH.fullmatch(text)
    source = search[1] if search else text
    built_in = word(source).partition(":")[0].strip() in _NAMES
    if word(source) in SHIPPED_NAMES or (not built_in and os.path.exists(source)):
        source = word(source) if built_in else source
        return Spec(text, "network", source, search is not None, _budget(search[2], text) if search else None)
    if _CODE.fullmatch(text):
        return Spec(text, "user", code=Code(text))
    if Path(text).suffix.lower() == ".py":
        raise AgentError(f"name the class too, as in {text}:Bot")
    if search and built_in:
        raise AgentError(f"only a network can take +search, and {search[1]} is none")
    if "/" in text or Path(text).suffix:
        raise AgentError(f"there is no run or checkpoint at {text}")
    raise AgentError(
        f"unknown agent {brief(text)}: {nearest(word(text), _NAMES)} "
        "(a run's folder, a checkpoint and my_bot.py:Bot are agents too)"
    )


def load(spelling: str | os.PathLike[str] | Any, rules: RulesLike, seed: int = 0) -> Agent:
    """The agent that a spelling names, such as `odds`, `ismcts:5000`, `runs/a+search` or `my_bot.py:Bot`.

    An object that has `choose(view, legal)` serves as a spelling too.
    """
    rules = st_env.rules(rules)
    spec = _as_it_is(spelling) if isinstance(spelling, Agent) else parse(spelling)
    return spec.load(rules, seed)
