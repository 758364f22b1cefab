"""Pickles name the module of each class, so a class that moves stays reachable where it was released."""

import functools
import importlib
import sys
from types import ModuleType
from typing import Any


def _find(home: str, names: dict[str, str], name: str) -> Any:
    if name not in names:
        raise AttributeError(name)
    return getattr(importlib.import_module(home), names[name])


def moved(old: str, new: str, *names: str, **renamed: str) -> None:
    """Make `old` a module that has these names of the module `new`, which is imported on first use."""
    sys.modules[old] = ModuleType(old)
    vars(sys.modules[old])["__getattr__"] = functools.partial(_find, new, {x: x for x in names} | renamed)
