"""A training run from start to finish: its folder, its budget, its checkpoints and its signals."""

import contextlib
import pickle
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from st_agents._load import Spec
from st_agents.networks._torch import (
    Network,
    OddsNetwork,
    OddsShape,
    described,
    network_from,
    save_checkpoint,
)
from st_env import FileError

from .._jobs import entered, one_thread
from .config import ConfigError, TrainConfig, Trained, starting_network
from .folder import Folder
from .learner import Learner
from .monitor import Monitor, progress_bar
from .rollout import warm_up
from .team import Team, assembled, choose_device, default_workers, is_leader, launched_size

FIRST_SNAPSHOT = 1 << 15  # Steps. Another is kept at each doubling.


@contextlib.contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Turn the first Ctrl-C or SIGTERM into an entry of a list, so that the update can end and be saved."""
    received: list[int] = []
    main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
    before = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def first_network(config: TrainConfig, init: Spec | None = None) -> Network:
    if config.init is not None:
        return starting_network(init or config.init, config.rules).network(config.rules, any_variant=True)
    shape = OddsShape(lane=config.lane_width, trunk=config.trunk_width, move=config.move_width)
    return OddsNetwork(shape, config.seed)


def _learner(start: dict[str, Any], team: Team) -> Learner:
    """From what the leader shares: a checkpoint, or a first network, the config and the opponent."""
    config, opponent = TrainConfig.model_validate(start["config"]), pickle.loads(start["opponent"])
    learner = Learner(
        config, network_from(start, "the checkpoint"), team, opponent and opponent.load(config.rules)
    )
    if "training" in start:
        try:
            learner.restore(start)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise FileError(f"the checkpoint's training state is damaged: {error}") from None
    warm_up(learner.config.rules, learner.network)
    return learner


def _progress(config: TrainConfig, steps: int, seconds: float) -> float:
    return max(
        steps / config.steps if config.steps else 0, seconds / 60 / config.minutes if config.minutes else 0
    )


def _check_agreement(learner: Learner) -> None:
    if not learner.team.weights_agree(learner.network):
        raise ConfigError("the workers' weights have drifted apart: train on machines of one kind")


def follow(team: Team) -> None:
    """The part of every worker but the leader."""
    with one_thread(), _stop_requests() as requests:
        learner = _learner(team.share(None), team)
        while not team.total(len(requests))[0]:
            learner.update()
        _check_agreement(learner)


def _lead(team: Team, start: dict[str, Any], folder: Folder, shown: bool) -> Trained:
    learner = _learner(team.share(start), team)
    config, seconds = learner.config, float(start.get("seconds", 0))
    saved, saved_steps = seconds, learner.steps

    def save(path: Path, **more: Any) -> None:
        save_checkpoint(path, config.rules, learner.average, learner.steps, seconds, **more)

    with _stop_requests() as requests, progress_bar(shown) as bar:
        monitor = Monitor(learner, folder.path, seconds, bar)
        origin = time.monotonic() - seconds
        progress = _progress(config, learner.steps, seconds)
        while not team.total(len(requests) + (progress >= 1))[0]:
            before = learner.steps
            figures = learner.update()
            seconds = time.monotonic() - origin
            progress = _progress(config, learner.steps, seconds)
            if learner.steps >= FIRST_SNAPSHOT and learner.steps.bit_length() > before.bit_length():
                save(folder.snapshot(learner.steps))
            if seconds - saved >= config.save_seconds or progress >= 1:
                save(folder.checkpoint, training=learner.state())
                saved, saved_steps = seconds, learner.steps
            monitor.note(figures, seconds, progress, last=progress >= 1)
        if saved_steps != learner.steps or not folder.checkpoint.exists():
            save(folder.checkpoint, training=learner.state())
        _check_agreement(learner)
    return Trained(learner.steps, seconds, folder.checkpoint, finished=progress >= 1)


def run(
    settings: dict[str, Any], out: Path, resume: bool, shown: bool, specs: dict[str, Spec]
) -> Trained | None:
    """Train as the leader, or under torchrun as one of its followers, which return None."""
    if not is_leader():
        with assembled(choose_device(settings.get("device", "auto")), launched_size()) as team:
            follow(team)
        return None
    folder = Folder(out)
    config = folder.settle(settings, resume)
    device = choose_device(config.device)
    config = config.model_copy(
        update={"workers": launched_size() or config.workers or default_workers(device)}
    )
    # All that can be refused is tried before the folder is touched.
    opponent = (
        None if config.opponent is None else entered(specs.get("opponent", config.opponent), config.rules)
    )
    network = None if resume and folder.checkpoint.exists() else first_network(config, specs.get("init"))
    with folder.locked(resume), one_thread():
        start = folder.saved() if network is None else described(network)
        start |= {"config": config.model_dump(), "opponent": pickle.dumps(opponent)}
        folder.write_config(config)
        with assembled(device, config.workers or 1) as team:
            return _lead(team, start, folder, shown)
