"""Training as a job: settings go to a worker, and a network comes back."""

import contextlib
import dataclasses
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from st_env import Rules

from .._training import train
from .agent_ref import AgentRef, seated


@dataclasses.dataclass(frozen=True)
class TrainJob:
    """`settings` are those of a training config, with a budget. `init` comes from `AgentRef.network`."""

    rules: Rules
    settings: Mapping[str, Any]
    init: AgentRef | None = None
    opponent: AgentRef | None = None
    name: str = "trained"
    with_snapshots: bool = False


class TrainedNetwork(NamedTuple):
    """`agent` can play in further jobs, and `agent.data` is its checkpoint file."""

    agent: AgentRef
    steps: int
    seconds: float
    snapshots: dict[str, bytes]  # Files by name, if the job asked for them.


def train_network(job: TrainJob) -> TrainedNetwork:
    """Train on one core, in a folder that is then removed: `runner.map(train_network, jobs)`."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="schotten-"))
        agents = {"init": job.init, "opponent": job.opponent}
        spellings = {key: stack.enter_context(agent.spelled()) for key, agent in agents.items() if agent}
        settings = {"device": "cpu", **job.settings, **spellings, "workers": 1, "monitor_games": 0}
        if job.opponent and job.opponent.is_users:
            stack.enter_context(seated([job.opponent], job.rules, job.settings.get("seed", 0)))
        result = train(settings, out=folder, rules=job.rules)
        assert result is not None
        if not result.finished:
            raise KeyboardInterrupt  # The run caught the signal. A half-trained network is no result.
        paths = Path(folder).glob("snapshots/*.pt") if job.with_snapshots else ()
        network = AgentRef.network(result.checkpoint, job.name)
        return TrainedNetwork(
            network, result.steps, result.seconds, {path.name: path.read_bytes() for path in paths}
        )
