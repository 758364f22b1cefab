"""Whatever picks moves: bots, search, networks and users' own code."""

from . import _registration
from ._agent import Agent, Analysis
from ._load import load
from ._observe import observe
from ._user import AgentError

__all__ = ["Agent", "AgentError", "Analysis", "load", "observe"]

_registration.register()
