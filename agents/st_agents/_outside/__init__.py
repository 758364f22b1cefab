"""Users' own code as agents."""

from .bot import UserBot
from .code import Code
from .program import Program, command_words
