"""Any agent as a program: it reads a line of JSON for each move, and answers with one."""

import functools
import json
from collections.abc import Callable
from typing import IO, Any

from st_agents import Agent
from st_agents._load import parse
from st_env import Game, Rules, SchottenError
from st_env._support import MAX_BYTES, brief, decode, parse_json, whole_number


def _answer(request: Any, agent_for: Callable[[Rules], Agent]) -> str:
    if not isinstance(request, dict) or not isinstance(view := request.get("view"), dict):
        raise SchottenError('a request is an object with a "view"')
    game = Game.from_view(view, seed=0)
    legal, number = request.get("legal", game.legal_moves()), request.get("game")
    if not isinstance(legal, list):
        raise SchottenError(f'"legal" is a list of moves, not {brief(legal)}')
    number = None if number is None else whole_number(number, '"game"', -(1 << 63), (1 << 63) - 1)
    agent = agent_for(game.rules)
    return agent._choose(agent._read(view, request.get("history"), number), legal)


def serve_moves(spelling: str, seed: int, requests: IO[bytes], answers: IO[str]) -> None:
    """Until the requests end. The rules are those of each view."""
    spec = parse(spelling)
    agent_for = functools.lru_cache(16)(lambda rules: spec.load(rules, seed))
    for number, line in enumerate(iter(lambda: requests.readline(MAX_BYTES + 1), b""), 1):
        name = f"line {number}"
        if text := decode(line, name).strip():
            request = parse_json(text, name)
            try:
                print(json.dumps({"move": _answer(request, agent_for)}), file=answers, flush=True)
            except SchottenError as error:
                raise SchottenError(f"{name}: {error}") from None
