"""Checkpoint files: tensors and plain values only, so that loading one never runs code from it.

Every checkpoint has `format`, `encoding`, `rules`, `shape`, `weights`, `steps` and `seconds`, and names
its `network`, or else is of the kind `odds`. The last one of a run also has `training`,
which holds all that a resume needs.
"""

import io
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import torch

from st_env import FileError, Rules, SchottenError
from st_env._rules import rules_from_data
from st_env._support import Model, brief, checked, write_atomically

from .._shipped import CHECKPOINT_NAME, USERS
from .network import Network
from .observing import MlpShape, UsersShape, mlp_network, users_network
from .odds import OddsNetwork, OddsShape

CHECKPOINT_FORMAT = 1
MAX_CHECKPOINT_BYTES = 1 << 30
# Each built-in kind: what makes it from a shape, the rules and a seed, and the model of that shape.
NETWORKS: dict[str, tuple[Callable[[Any, Rules, int], Network], type[Model]]] = {
    "odds": (lambda shape, rules, seed: OddsNetwork(shape, seed), OddsShape),
    "mlp": (mlp_network, MlpShape),
}


class UsersClass(Protocol):
    @property
    def text(self) -> str: ...

    def get(self) -> Any: ...


def described(network: Network) -> dict[str, Any]:
    """The part of a checkpoint that `network_from` reads."""
    return {
        "network": network.kind,
        "encoding": network.encoding,
        "shape": network.shape.model_dump(),
        "weights": {name: tensor.cpu() for name, tensor in network.state_dict().items()},
    }


def as_bytes(data: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    torch.save(data, buffer)
    return buffer.getvalue()


def save_checkpoint(
    path: Path, rules: Rules, network: Network, steps: int, seconds: float, **more: Any
) -> None:
    data = {"format": CHECKPOINT_FORMAT, "rules": rules.to_dict(), "steps": steps, "seconds": seconds}
    write_atomically(path, as_bytes(data | described(network) | more))


def _unpickle(path: Path, content: bytes) -> Any:
    with zipfile.ZipFile(io.BytesIO(content) if content else path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_CHECKPOINT_BYTES:
            raise FileError(f"{path} is larger than the limit of {MAX_CHECKPOINT_BYTES >> 30} GiB")
        if archive.testzip() is not None:  # torch itself reads flipped bits without a word.
            raise zipfile.BadZipFile
    return torch.load(io.BytesIO(content) if content else path, map_location="cpu", weights_only=True)


def read_checkpoint(source: str | os.PathLike[str], content: bytes = b"") -> dict[str, Any]:
    """The contents of a checkpoint file, or of the last checkpoint in a run's folder; `content` is a copy."""
    path = Path(source) / CHECKPOINT_NAME if Path(source).is_dir() else Path(source)
    if not content and not path.is_file():
        raise FileError(f"there is no checkpoint at {path}")
    try:
        data = _unpickle(path, content)
    except FileError:
        raise
    except PermissionError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None
    except Exception:  # A damaged pickle can raise nearly anything.
        raise FileError(f"{path} is damaged, or is not a checkpoint of tensors and plain values") from None
    keys = {"format": int, "encoding": int, "rules": dict, "shape": dict, "weights": dict, "steps": int}
    for key, kind in keys.items():
        if not isinstance(data, dict) or not isinstance(data.get(key), kind):
            raise FileError(f"{path} is not a checkpoint of this project: it has no '{key}'")
        if key == "format" and data[key] != CHECKPOINT_FORMAT:
            raise FileError(
                f"{path} has format {data[key]}, but this version reads format {CHECKPOINT_FORMAT}"
            )
    return data


def network_from(data: dict[str, Any], name: str, rules: Rules, code: UsersClass | None = None) -> Network:
    """A checkpoint never chooses the `code` that is imported."""
    kind = data.get("network", "odds")
    if not isinstance(kind, str) or kind not in (*NETWORKS, USERS):
        raise FileError(f"{name} has the network {brief(kind)}, which this version does not know")
    if code and kind != USERS:
        raise FileError(f"{name} holds the built-in network {kind}, not {code.text}: write just {name}")
    if code:
        network = users_network(code.text, code.get(), rules)
    elif kind == USERS:
        advice = checked(UsersShape, data["shape"], FileError, f"{name}: shape").code
        raise FileError(
            f"{name} holds a network of your own, and a checkpoint never imports code: write {advice}@{name}"
        )
    else:
        make, shape = NETWORKS[kind]
        network = make(checked(shape, data["shape"], FileError, f"{name}: shape"), rules, 0)
    if data["encoding"] != network.encoding:
        raise FileError(
            f"{name} has encoding {data['encoding']}, but its network reads encoding {network.encoding}"
        )
    try:
        network.load_state_dict(data["weights"])
    except (RuntimeError, TypeError, AttributeError) as error:
        if kind == "odds":
            raise FileError(
                f"{name} is damaged: its weights do not fit the network shape that it records"
            ) from None
        cause = str(error).splitlines()[:2][-1].strip()[:300]
        raise FileError(
            f"the weights in {name} do not fit {code.text if code else kind} for {rules}: {cause}"
        ) from None
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise FileError(f"{name} is damaged: some of its weights are not finite")
    return network


def network_for(
    rules: Rules, data: dict[str, Any], name: str, any_variant: bool, code: UsersClass | None
) -> Network:
    """A checkpoint's network. It must be of these very rules, or with `any_variant` of the same game."""
    try:
        trained = rules_from_data(data["rules"])
    except SchottenError as error:
        raise FileError(f"{name}: {error}") from None
    if trained != rules and not (any_variant and trained.game == rules.game):
        raise FileError(f"{name} was trained for {trained}, not for {rules}")
    return network_from(data, name, rules, code)
