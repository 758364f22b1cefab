"""Reading the spelling of an agent. Nothing else looks into one."""

import dataclasses
import os
import re
import zipfile
from pathlib import Path
from typing import Any, TypeGuard

import st_env
from st_env._rules import RulesLike
from st_env._support import brief, nearest, whole_number, word

from .._agent import Agent, AgentError
from .._bots import Weaker
from .._outside import Code, Program, UserBot
from ..networks import SHIPPED_NAMES
from .spec import BOTS, Spec

MAX_BUDGET = 10_000_000
_NAMES = (*BOTS, "ismcts", *SHIPPED_NAMES, "ppo+search")
_SEARCH = re.compile(r"(.+?)\s*\+\s*search(?:\s*:\s*(.*))?", re.IGNORECASE)
CODE = re.compile(r"(.+\.py|[\w.]+):\w+", re.IGNORECASE)
_OWN_NETWORK = re.compile(rf"({CODE.pattern})\s*@\s*(.+)", re.IGNORECASE)
_WEAKER = re.compile(r"(.*\S)\s*~\s*([-+]?[\d.,]+\s*%?)")
_CHECKPOINTS = (".pt", ".pth", ".ckpt")
_RUNNERS = {
    ".js": "node ",
    ".mjs": "node ",
    ".py": "python ",
    ".rb": "ruby ",
    ".sh": "sh ",
    ".jar": "java -jar ",
}


def _budget(text: str | None, spelling: str) -> int | None:
    if text is None:
        return None
    number = int(text) if re.fullmatch(r"\s*\d{1,12}", text, re.ASCII) else text
    return whole_number(number, f"the budget of {brief(spelling)}", 1, MAX_BUDGET)


def _weakened(spec: Spec, chance: str, spelling: str) -> Spec:
    if spec.slip or not re.fullmatch(r"0?\.\d+|0\.?|1(\.0*)?", chance, re.ASCII):
        raise AgentError(f"{brief(spelling)}: after ~ comes one chance from 0 to 1, as in odds~0.3")
    return dataclasses.replace(spec, name=spelling, slip=float(chance))


def _as_it_is(agent: Agent) -> Spec:
    return Spec(agent.name, "bot", searches=agent._searches, code=Code(agent.name, agent))


def _is_built_in(thing: Any) -> TypeGuard[Agent]:
    return isinstance(thing, Agent) and (thing._has("_score") or thing._has("_act"))


def _of_object(thing: Any) -> Spec:
    if isinstance(thing, Program):
        return parse(thing.name)
    if isinstance(thing, UserBot):
        return parse(thing.name) if ":" in thing.name else _of_object(thing._bot)
    if isinstance(thing, Weaker) and isinstance(thing._agent, Program | UserBot):
        return dataclasses.replace(_of_object(thing._agent), name=thing.name, slip=thing._slip)
    if _is_built_in(thing):
        return _as_it_is(thing)
    name = thing.__name__ if isinstance(thing, type) else type(thing).__name__
    name = getattr(thing, "name", name) if isinstance(thing, Agent) else name
    return Spec(name, "user", code=Code(name, thing), batched=False)


def _network(source: str) -> tuple[str, Code | None] | None:
    """A shipped network's name or a checkpoint's path, and the class that is named before it."""
    if word(source) in SHIPPED_NAMES:
        return word(source), None
    if _is_a_name(source):
        return None
    if os.path.exists(source):
        is_checkpoint = os.path.isdir(source) or Path(source).suffix.lower() in _CHECKPOINTS
        return (
            (source, None)
            if is_checkpoint or (zipfile.is_zipfile(source) and not source.endswith(".jar"))
            else None
        )
    if own := _OWN_NETWORK.fullmatch(source):
        return own[3], Code(own[1])
    return None


def _is_a_name(text: str) -> bool:
    return word(text).partition(":")[0].strip() in _NAMES


def _refusal(text: str, searcher: str | None) -> str:
    suffix = Path(text).suffix.lower()
    if searcher and _WEAKER.fullmatch(searcher):
        return "the chance after ~ comes last, as in ppo+search~0.3"
    if searcher and (_is_a_name(searcher) or CODE.fullmatch(searcher)):
        own = "" if _is_a_name(searcher) else f". If it is a trained network, write {searcher}@runs/a+search"
        return f"only a network can take +search, and {searcher} is none{own}"
    if suffix == ".py" and len(text.split()) == 1:
        return f"name the class too, as in {text}:Bot"
    if suffix in _RUNNERS or (os.path.isfile(text) and suffix not in _CHECKPOINTS):
        runner = "" if len(text.split()) > 1 else _RUNNERS.get(suffix, "" if os.sep in text else "./")
        return f"{text} is no checkpoint. To run it as a program, write 'cmd:{runner}{text}'"
    if "/" in text or suffix:
        return f"there is no run or checkpoint at {text}"
    return (
        f"unknown agent {brief(text)}: {nearest(word(text), _NAMES)} "
        "(a run's folder, a checkpoint, my_bot.py:Bot and 'cmd:node bot.js' are agents too)"
    )


def parse(spelling: Any) -> Spec:
    """From whatever `load` takes. No code is run."""
    if not isinstance(spelling, str | os.PathLike):
        return spelling if isinstance(spelling, Spec) else _of_object(spelling)
    text = os.fspath(spelling).strip()
    if (weaker := _WEAKER.fullmatch(text)) and not os.path.exists(text):
        return _weakened(parse(weaker[1]), weaker[2], text)
    name, colon, budget = word(text).partition(":")
    if name in BOTS and not colon:
        return Spec(name, "bot", name)
    if name.strip() == "ismcts":
        return Spec(word(text), "bot", "ismcts", True, _budget(budget if colon else None, text))
    if name == "cmd" and colon:
        return Spec(text, "program", text.partition(":")[2], batched=False)
    search = _SEARCH.fullmatch(text)
    if network := _network(search[1] if search else text):
        limit = _budget(search[2], text) if search else None
        return Spec(text, "network", network[0], search is not None, limit, network[1])
    if CODE.fullmatch(text):
        return Spec(text, "user", code=Code(text), batched=False)
    raise AgentError(_refusal(text, search[1] if search else None))


def load(spelling: str | os.PathLike[str] | Any, rules: RulesLike, seed: int = 0) -> Agent:
    """The agent that a spelling names, such as `odds`, `ismcts:5000`, `runs/a+search` or `my_bot.py:Bot`.

    A class or object that has `choose(view, legal)` or `act(views)` serves as a spelling too.
    """
    rules = st_env.rules(rules)
    return (_as_it_is(spelling) if _is_built_in(spelling) else parse(spelling)).load(rules, seed)
