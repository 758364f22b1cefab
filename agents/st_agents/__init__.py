"""Whatever picks moves: bots, search, networks and users' own code."""

from ._agent import Agent, Analysis
from ._load import load
from ._user import AgentError

__all__ = ["Agent", "AgentError", "Analysis", "load"]
