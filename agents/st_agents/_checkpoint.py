"""Checkpoint files: tensors and plain values only, so that loading one never runs code from it.

Every checkpoint has `format`, `encoding`, `rules`, `shape`, `weights`, `steps` and `seconds`.
The last one of a run also has `training`, which holds all that a resume needs.
"""

import io
import os
import zipfile
from pathlib import Path
from typing import Any

import torch

from st_env import FileError, Rules, SchottenError
from st_env._files import write_atomically
from st_env._input import brief, checked
from st_env._rules import rules_from_data

from ._encoding import ENCODING
from ._network import Network, Shape

CHECKPOINT_FORMAT = 1
CHECKPOINT_NAME = "checkpoint.pt"
MAX_CHECKPOINT_BYTES = 1 << 30
SHIPPED = Path(__file__).with_name("weights")


def save_checkpoint(
    path: Path, rules: Rules, network: Network, steps: int, seconds: float, **more: Any
) -> None:
    data = {
        "format": CHECKPOINT_FORMAT,
        "encoding": ENCODING,
        "rules": rules.to_dict(),
        "shape": network.shape.model_dump(),
        "weights": {name: tensor.cpu() for name, tensor in network.state_dict().items()},
        "steps": steps,
        "seconds": seconds,
    }
    buffer = io.BytesIO()
    torch.save(data | more, buffer)
    write_atomically(path, buffer.getvalue())


def _unpickle(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_CHECKPOINT_BYTES:
            raise FileError(f"{path} is larger than the limit of {MAX_CHECKPOINT_BYTES >> 30} GiB")
        if archive.testzip() is not None:  # torch itself reads flipped bits without a word.
            raise zipfile.BadZipFile
    return torch.load(path, map_location="cpu", weights_only=True)


def read_checkpoint(source: str | os.PathLike[str]) -> dict[str, Any]:
    """The contents of a checkpoint file, or of the last checkpoint in a run's folder."""
    path = Path(source) / CHECKPOINT_NAME if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise FileError(f"there is no checkpoint at {path}")
    try:
        data = _unpickle(path)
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
        known = {"format": CHECKPOINT_FORMAT, "encoding": ENCODING}.get(key)
        if known is not None and data[key] != known:
            raise FileError(f"{path} has {key} {brief(data[key])}, but this version reads {key} {known}")
    return data


def network_from(data: dict[str, Any], name: str) -> Network:
    network = Network(checked(Shape, data["shape"], FileError, f"{name}: shape"))
    try:
        network.load_state_dict(data["weights"])
    except (RuntimeError, TypeError, AttributeError):
        raise FileError(
            f"{name} is damaged: its weights do not fit the network shape that it records"
        ) from None
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise FileError(f"{name} is damaged: some of its weights are not finite")
    return network


def shipped_preset(rules: Rules) -> str:
    """The preset whose shipped network plays these rules. With no tactic cards it is the base game's."""
    if not rules.tactics:
        return rules.game
    return "st1-2004" if rules.preset == "st1-2004" else f"{rules.game}-tactics"


def load_network(source: str, rules: Rules, *, any_variant: bool = False) -> Network:
    """The network at a path, or for `ppo` the shipped one. A user's must be of these very rules,
    unless `any_variant` admits every variant of the same game, as for further training."""
    if source == "ppo":
        source, any_variant = str(SHIPPED / f"{shipped_preset(rules)}.pt"), True
    data = read_checkpoint(source)
    try:
        trained = rules_from_data(data["rules"])
    except SchottenError as error:
        raise FileError(f"{source}: {error}") from None
    if trained != rules and not (any_variant and trained.game == rules.game):
        raise FileError(f"{source} was trained for {trained}, not for {rules}")
    return network_from(data, source)
