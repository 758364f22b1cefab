"""study.json, which marks a folder as a study's and says how that study began."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from st_env import FileError, __version__
from st_env._support import brief, going_on_with, is_format, parse_json

from .._jobs import versions_in_use
from .._migrations import stored_study
from .._ppo import DEFAULTS

MARKER, FOLDER_FORMAT = "study.json", 1


def settings_key(settings: Mapping[str, Any]) -> str:
    return json.dumps(dict(settings), sort_keys=True)


@dataclasses.dataclass
class Begun:
    """A study goes on with the `versions`, the default agents and networks, and the training `defaults` that
    it began with."""

    versions: dict[str, str]
    study: dict[str, Any] | None = None  # None if no study has begun there.
    agent_files: dict[str, str] = dataclasses.field(default_factory=dict)
    files_beside: dict[str, str] = dataclasses.field(default_factory=dict)
    default_networks: dict[str, str] = dataclasses.field(default_factory=dict)  # By `settings_key`.
    default_agents: list[str] = dataclasses.field(default_factory=list)  # Unless they are today's.
    defaults: dict[str, Any] = dataclasses.field(default_factory=lambda: dict(DEFAULTS))

    @classmethod
    def read(cls, folder: Path | None) -> Self:
        with going_on_with({}):
            new = cls(versions_in_use())
        try:
            data = folder and parse_json((folder / MARKER).read_text("utf-8"), str(folder / MARKER))
        except (OSError, ValueError):
            return new
        if not isinstance(data, dict) or not all(
            isinstance(data.get(x), dict) for x in ("study", "agent_files")
        ):
            return new
        if not is_format(data.get("format"), FOLDER_FORMAT):
            raise FileError(f"{folder}/{MARKER} has format {brief(data.get('format'))}, not {FOLDER_FORMAT}")
        data = stored_study(data)
        kinds = {name: type(value) for name, value in vars(new).items()} | {"study": dict}
        for name, kind in kinds.items():
            if not isinstance(data.get(name), kind):
                raise FileError(f"{folder}/{MARKER} is damaged: it has no '{name}'")
        return cls(**{name: data[name] for name in kinds} | {"defaults": new.defaults | data["defaults"]})

    def as_text(self) -> str:
        return json.dumps({"format": FOLDER_FORMAT, "version": __version__, **vars(self)}, indent=1) + "\n"
