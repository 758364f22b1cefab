"""Users' own code as agents."""

from .bot import UserBot
from .code import AgentError, Code
