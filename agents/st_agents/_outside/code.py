"""A user's class or object, in a form that can be sent to a worker which has none of his files."""

import contextlib
import dataclasses
import hashlib
import importlib
import inspect
import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import cloudpickle

from .._agent import Agent, AgentError


class LoadError(AgentError):
    """A bot that could not even start, which no forfeit mends."""


def told(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _executed(path: Path, source: bytes) -> ModuleType:
    name = f"_schotten_bot_{sha256(bytes(path) + source)[:16]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # As for a script, the modules beside it can be imported.
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@dataclasses.dataclass(frozen=True)
class Code:
    """What `file.py:Class` or `package.module:Class` names, or else the object `bound`."""

    text: str
    bound: Any = dataclasses.field(default=None, compare=False, repr=False)
    # Once it is packed:
    path: str = ""  # Of its file, unless that is part of a package, which workers must have installed.
    source: bytes = dataclasses.field(default=b"", repr=False)
    pickled: bytes = dataclasses.field(default=b"", repr=False)

    @property
    def hashes(self) -> dict[str, str]:
        """Once it is packed: its name, with the SHA-256 of its source or its pickle."""
        return {self.text: sha256(content)} if (content := self.source or self.pickled) else {}

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise AgentError(
                f"cannot {'copy' if self.pickled else 'load'} {self.text}: {told(error)}"
            ) from error

    def _module(self) -> ModuleType:
        origin = self.text.rpartition(":")[0]
        if self.path:
            return _executed(Path(self.path), self.source)
        if origin.lower().endswith(".py"):
            return _executed(path := Path(origin).resolve(strict=True), path.read_bytes())
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        return importlib.import_module(origin)

    def get(self) -> Any:
        """The class or object; once it is packed, a copy of the object."""
        with self.blamed():
            if self.pickled:
                return pickle.loads(self.pickled)
            return getattr(self._module(), self.text.rpartition(":")[2]) if self.bound is None else self.bound

    def make(self, **offered: Any) -> Any:
        """The object, or a new instance of the class, which gets what it takes of `offered` if an `Agent`."""
        found = self.get()
        if not isinstance(found, type) and (self.pickled or self.bound is not None):
            return found
        if (
            isinstance(found, type)
            and hasattr(found, "forward")
            and not (hasattr(found, "choose") or hasattr(found, "act"))
        ):
            raise AgentError(f"{self.text} is a network: name its run too, as in {self.text}@runs/a")
        with self.blamed():
            takes = (
                inspect.signature(found).parameters
                if isinstance(found, type) and issubclass(found, Agent)
                else {}
            )
            anything = any(each.kind == each.VAR_KEYWORD for each in takes.values())
            return found(**{key: value for key, value in offered.items() if anything or key in takes})

    def packed(self) -> Self:
        """With its source or its pickle inside. An object that cannot be pickled stays bound."""
        if self.bound is not None:
            with contextlib.suppress(Exception):
                return type(self)(self.text, pickled=cloudpickle.dumps(self.bound))
        if self.bound is not None or self.pickled or self.source:
            return self
        with self.blamed():
            module = self._module()
        file = Path(getattr(module, "__file__", None) or "").resolve()
        alone = file.name == f"{module.__name__}.py" or module.__name__.startswith("_schotten_bot_")
        return dataclasses.replace(
            self, path=str(file) * alone, source=file.read_bytes() if file.is_file() else b""
        )
