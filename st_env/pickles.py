"""How our objects are pickled: by a format and a class's name, so that the class can move to another file.

Stored pickles call `restore`, so it keeps its name and its place. Programs have no need of this module.
"""

import copyreg
import importlib
from collections.abc import Callable
from typing import Any

from .errors import FileError

PICKLE_FORMAT = 1

_classes: dict[tuple[str, str], Any] = {}


def pickled_in[C: type](package: str) -> Callable[[C], C]:
    """Decorate a class that importing `package` defines. Its subclasses are pickled in the usual way."""

    def register(cls: C) -> C:
        def reduce(thing: Any) -> Any:
            _, (_, *arguments), *state = thing.__reduce_ex__(2)
            return restore, (PICKLE_FORMAT, package, cls.__name__, *arguments), *state

        _classes[package, cls.__name__] = cls
        copyreg.pickle(cls, reduce)
        return cls

    return register


def restore(version: int, package: str, name: str, *arguments: Any) -> Any:
    """A new object of that class, which pickle then gives its state."""
    if version != PICKLE_FORMAT:
        raise FileError(f"a pickled {name} has format {version}; this version reads format {PICKLE_FORMAT}")
    if (package, name) not in _classes:
        importlib.import_module(package)
    cls = _classes[package, name]
    return cls.__new__(cls, *arguments)
