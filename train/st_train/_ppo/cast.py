"""What a checkpoint cannot hold, and how it reaches the processes that torchrun started.

Those are reached over a network, so they get plain data and unpickle nothing. Each runs only code that its
own command names: from its own object or file, or from the leader's copy of a file that it lacks.
"""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from st_agents._code import Code
from st_agents._load import Spec

from .config import ConfigError

Named = Sequence[str | Code | Spec]  # A process's own `network`, `init` and `opponent`.


def _unnamed(text: str) -> ConfigError:
    return ConfigError(
        f"rank 0 trains with {text}, which this process's own command does not name: name it on every machine"
    )


def _code_as_data(code: Code | None) -> dict[str, Any] | None:
    if code is None:
        return None
    data: dict[str, Any] = {"text": code.text, "folder": code.folder, "digest": code.digest}
    data["sources"] = [(name, source.hex()) for name, source in code.sources]  # torch reads no empty bytes.
    return data | {"beside": [(str(path), digest) for path, digest in code.beside]}


def _own_code(sent: dict[str, Any] | None, named: Named) -> Code | None:
    if sent is None:
        return None
    text = sent["text"]
    for each in named:
        if isinstance(own := each.code if isinstance(each, Spec) else each, Code) and own.text == text:
            return own.packed()
    if ":" not in text or not any(isinstance(each, str) and each.strip().startswith(text) for each in named):
        raise _unnamed(text)
    origin = text.rpartition(":")[0]
    if not origin.lower().endswith(".py"):
        origin = origin.replace(".", os.sep) + ".py"
    sources = tuple((name, bytes.fromhex(source)) for name, source in sent["sources"])
    if sources and not os.path.exists(origin):
        beside = tuple((Path(path), digest) for path, digest in sent["beside"])
        return Code(text, folder=sent["folder"], sources=sources, digest=sent["digest"], beside=beside)
    if (own := Code(text).packed()).sources != sources:
        raise ConfigError(f"this machine's {text}, or a module beside it, differs from that of rank 0")
    return own


class Cast(NamedTuple):
    code: Code | None  # The class of a user's network.
    opponent: Spec | None

    def as_data(self) -> dict[str, Any]:
        opponent = self.opponent and vars(self.opponent) | {
            "code": _code_as_data(self.opponent.code),
            "weights": self.opponent.weights.hex(),
        }
        return {"code": _code_as_data(self.code), "opponent": opponent}

    @classmethod
    def from_data(cls, data: dict[str, Any], named: Named) -> Self:
        opponent = None
        if sent := data["opponent"]:
            code, weights = _own_code(sent["code"], named), bytes.fromhex(sent["weights"])
            opponent = dataclasses.replace(Spec(**sent), code=code, weights=weights)
            spellings = [each if isinstance(each, str) else getattr(each, "name", "") for each in named]
            commands = [each.strip().partition(":")[2] for each in spellings]
            if opponent.kind == "program" and not any(
                opponent.source in (each, each.rpartition("~")[0].rstrip()) for each in commands
            ):
                raise _unnamed(opponent.name)
        return cls(_own_code(data["code"], named), opponent)
