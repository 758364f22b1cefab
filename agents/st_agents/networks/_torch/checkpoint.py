"""Writing checkpoints, and making torch networks from them."""

import io
import os
from pathlib import Path
from typing import Any, Protocol

import torch

from st_env import FileError, Rules
from st_env._support import checked, write_atomically

from .._checkpoints import CHECKPOINT_FORMAT, USERS, array_network, kind_of, open_checkpoint
from .._layers import DESIGNS
from .designed import DesignedNetwork
from .network import Network
from .observing import MlpShape, UsersShape, mlp_network, users_network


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


def read_checkpoint(source: str | os.PathLike[str], content: bytes = b"") -> dict[str, Any]:
    """The contents of a checkpoint file, or of the last one in a run's folder; `content` is a copy."""
    return open_checkpoint(
        source, content, lambda file: torch.load(file, map_location="cpu", weights_only=True)
    )


def network_from(data: dict[str, Any], name: str, rules: Rules, code: UsersClass | None = None) -> Network:
    """A checkpoint never chooses the `code` that is imported."""
    kind = kind_of(data, name)
    if code and kind != USERS:
        raise FileError(f"{name} holds the built-in network {kind}, not {code.text}: write just {name}")
    if code:
        network = users_network(code.text, code.get(), rules)
    elif kind == USERS:
        advice = checked(UsersShape, data["shape"], FileError, f"{name}: shape").code
        raise FileError(
            f"{name} holds a network of your own, and a checkpoint never imports code: write {advice}@{name}"
        )
    elif kind in DESIGNS:
        network = DesignedNetwork(kind, array_network(data, name).shape)
    else:
        network = mlp_network(checked(MlpShape, data["shape"], FileError, f"{name}: shape"), rules)
    if data["encoding"] != network.encoding:
        raise FileError(
            f"{name} has encoding {data['encoding']}, but its network reads encoding {network.encoding}"
        )
    try:
        network.load_state_dict(data["weights"])
    except (RuntimeError, TypeError, AttributeError) as error:
        cause = str(error).splitlines()[:2][-1].strip()[:300]
        raise FileError(
            f"the weights in {name} do not fit {code.text if code else kind} for {rules}: {cause}"
        ) from None
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise FileError(f"{name} is damaged: some of its weights are not finite")
    return network
