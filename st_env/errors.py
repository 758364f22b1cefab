"""Every error that bad input can cause."""


class SchottenError(ValueError):
    """Bad input. The message names the cause, and nothing has been changed."""


class RulesError(SchottenError):
    """An unknown preset or option, or a mix of options that makes no game."""


class IllegalMove(SchottenError):
    """A move that cannot be read, or cannot be made now."""


class PositionError(SchottenError):
    """A position, view, deck or record that cannot be read or contradicts itself."""


class FileError(SchottenError):
    """A file that is missing, damaged, past a limit, or cannot be written."""


class MissingExtra(SchottenError):
    """A feature whose optional libraries are not installed."""
