"""Whatever picks moves: bots, search, networks and users' own code."""

from st_env._support import moved

from . import _registration
from ._agent import Agent, AgentError, Analysis
from ._load import load
from ._observe import observe

__all__ = ["Agent", "AgentError", "Analysis", "load", "observe"]

_registration.register()

moved("st_agents._gym_vector", "st_agents._gym.vector", "SeatVectorEnv")
moved("st_agents._ismcts", "st_agents._bots.ismcts", "Ismcts")
moved("st_agents._user", "st_agents._outside", "UserBot", "AgentError")
moved("st_agents._policy", "st_agents.networks._policy", "Policy")
moved(
    "st_agents._network", "st_agents.networks._torch.designed", Network="DesignedNetwork", Shape="OddsShape"
)
moved("st_agents._encoding", "types", Encoder="SimpleNamespace")  # It is read and dropped.
