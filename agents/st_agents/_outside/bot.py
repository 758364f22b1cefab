"""Users' own bots: any class with `choose(view, legal)`."""

from typing import Any

import numpy as np

from st_env import IllegalMove, Rules
from st_env._games import describe, legal_actions
from st_env._support import brief

from .._agent import Agent
from .code import AgentError, told


class UserBot(Agent):
    """Hands a user's bot each view as plain data, and checks its answer."""

    def __init__(self, name: str, rules: Rules, bot: Any) -> None:
        super().__init__(name, rules)
        if not callable(getattr(bot, "choose", None)):
            raise AgentError(f"{name} has no method choose(view, legal)")
        self._bot = bot

    def choose(self, view: dict[str, Any], legal: list[str]) -> str:
        try:
            answer = self._bot.choose(view, list(legal))
        except (Exception, SystemExit) as error:
            raise AgentError(f"{self.name} raised {told(error)}") from error
        try:
            move = self.rules.move(self.rules.action(answer))
        except IllegalMove:
            move = None
        if move is None or move not in legal:
            raise AgentError(f"{self.name} played {brief(answer)}, which is not a legal move there")
        return move

    def _act(self, views: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        actions = np.empty(len(views), np.int64)
        for i, view in enumerate(views):
            legal = [self.rules.move(action) for action in legal_actions(view)]
            try:
                actions[i] = self.rules.action(self.choose(describe(self.rules, view), legal))
            except AgentError as error:
                error.index = i
                raise
        return actions
