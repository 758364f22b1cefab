"""Training as a job: settings go to a worker, and a network comes back."""

import dataclasses
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from st_agents._code import Code, sha256
from st_agents._load import Spec
from st_agents._networks import CHECKPOINT_NAME
from st_env import Rules
from st_env._support import require

from .defaults import DEFAULTS, Defaults
from .stored import CONFIG_FILE
from .training import merged_settings

STATE_FILES = (CONFIG_FILE, CHECKPOINT_NAME)


@dataclasses.dataclass(frozen=True)
class TrainJob:
    """`settings` are those of a training config, with a budget."""

    rules: Rules
    settings: Mapping[str, Any]
    init: Spec | None = None
    opponent: Spec | None = None
    name: str = "trained"
    with_snapshots: bool = False
    code: Code | None = None  # Packed: the class that the setting `network` names.
    # To train in stages: the `state` that the last one gave, and for the first an empty one.
    state: Mapping[str, bytes] | None = None
    device: str = "cpu"  # Unless the settings name one.
    defaults: Defaults = dataclasses.field(default_factory=lambda: DEFAULTS)


class TrainedNetwork(NamedTuple):
    """`agent` can play in further jobs, and `agent.weights` is its checkpoint file."""

    agent: Spec
    steps: int
    seconds: float
    snapshots: dict[str, bytes]  # Files by name, if the job asked for them.
    state: dict[str, bytes]  # Likewise.


def train_network(job: TrainJob) -> TrainedNetwork:
    """Train in one process, in a folder that is then removed: `runner.map(train_network, jobs)`."""
    require("train", "training", "torch", "tensorboard")
    from .run import run

    with tempfile.TemporaryDirectory(prefix="schotten-") as folder:
        for name, content in (job.state or {}).items():
            Path(folder, name).write_bytes(content)
        settings = {"device": job.device, **job.settings, "workers": 1, "monitor_games": 0}
        settings |= {"network": job.code} if job.code else {}
        settings |= {"rules": job.rules, "init": job.init, "opponent": job.opponent}
        result = run(*merged_settings(None, settings), Path(folder), bool(job.state), defaults=job.defaults)
        assert result is not None
        if not result.finished:
            raise KeyboardInterrupt  # The run caught the signal. A half-trained network is no result.
        paths = Path(folder).glob("snapshots/*.pt") if job.with_snapshots else ()
        network = Spec(
            job.name,
            "network",
            str(result.checkpoint),
            code=job.code or (job.init.code if job.init else None),
        ).packed(job.rules)
        own = (CHECKPOINT_NAME, sha256(network.weights))
        network = dataclasses.replace(network, hashes=(*network.hashes[:-1], own))  # Not the passing file's.
        snapshots = {path.name: path.read_bytes() for path in paths}
        state = {name: Path(folder, name).read_bytes() for name in STATE_FILES if job.state is not None}
        return TrainedNetwork(network, result.steps, result.seconds, snapshots, state)
