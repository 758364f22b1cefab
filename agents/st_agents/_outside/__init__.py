"""Users' own code as agents."""

from .bot import UserBot
from .chance import private_random
from .child import SILENT_SECONDS, Child, python_child, start_limit
from .program import Program, command_words
