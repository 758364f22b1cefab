"""Training as a job: settings go to a worker, and a network comes back."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from st_agents._load import Spec
from st_agents._outside import Code
from st_env import Rules

from .._jobs import seated
from .training import train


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


class TrainedNetwork(NamedTuple):
    """`agent` can play in further jobs, and `agent.weights` is its checkpoint file."""

    agent: Spec
    steps: int
    seconds: float
    snapshots: dict[str, bytes]  # Files by name, if the job asked for them.


def train_network(job: TrainJob) -> TrainedNetwork:
    """Train on one core, in a folder that is then removed: `runner.map(train_network, jobs)`."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="schotten-"))
        if job.opponent and job.opponent.kind == "user":
            stack.enter_context(seated([job.opponent], job.rules, job.settings.get("seed", 0)))
        settings = {"device": "cpu", **job.settings, "workers": 1, "monitor_games": 0}
        settings |= {"network": job.code} if job.code else {}
        result = train(out=folder, rules=job.rules, init=job.init, opponent=job.opponent, **settings)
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
        return TrainedNetwork(
            network, result.steps, result.seconds, {path.name: path.read_bytes() for path in paths}
        )
