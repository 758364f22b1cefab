"""Users' own code as agents."""

from .bot import UserBot
from .chance import private_random
from .child import Child, start_limit
from .code import Code, LoadError
from .program import Program, command_words
