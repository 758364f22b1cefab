"""A training run from start to finish: its folder, its budget, its checkpoints and its signals."""

import contextlib
import dataclasses
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from st_agents._load import as_stored
from st_agents._networks._torch import (
    choose_device,
    described,
    network_from,
    out_of_memory_means,
    save_checkpoint,
    warn_if_changed,
)
from st_env import FileError

from .._jobs import (
    STOP_SIGNALS,
    dismiss_bots,
    entered,
    ignore_echoes,
    one_thread,
    own_agent,
    provenance,
    stopping_in_order,
)
from .cast import Cast
from .config import ConfigError, TrainConfig, Trained
from .defaults import DEFAULTS, Defaults
from .folder import Folder
from .learner import Learner
from .monitor import Callback, Monitor, progress_bar
from .placement import hardware_for, placed
from .process_group import ProcessGroup, assembled, is_leader, launched_size
from .start import first_network, network_code
from .stored import read_config

FIRST_SNAPSHOT = 1 << 15  # Steps. Another is kept at each doubling.


@contextlib.contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Turn the first Ctrl-C or SIGTERM into an entry of a list, so that the update can end and be saved.
    A further Ctrl-C does not wait."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)
        ignore_echoes()

    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in (STOP_SIGNALS if main else ())}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _learner(start: dict[str, Any], cast: Cast, group: ProcessGroup) -> Learner:
    """`start` is a checkpoint or a first network, with the config."""
    config = TrainConfig.model_validate(start["config"])
    network = network_from(start, "the checkpoint", config.rules, cast.code)
    seed = np.random.SeedSequence([config.seed, group.rank, start.get("steps", 0)]).generate_state(1)
    spec = cast.opponent and dataclasses.replace(cast.opponent, device=config.device)
    opponent = own_agent(spec, config.rules, seed=int(seed[0])) if spec else None
    learner = Learner(config, network, group, opponent, hardware_for(config))
    if "training" in start:
        try:
            learner.restore(start)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise FileError(f"the checkpoint's training state is damaged: {error}") from None
    return learner


def _progress(config: TrainConfig, steps: int, seconds: float) -> float:
    return max(
        steps / config.last_step if config.last_step else 0,
        seconds / 60 / config.minutes if config.minutes else 0,
    )


def _check_agreement(learner: Learner) -> None:
    if not learner.group.weights_agree(learner.network):
        raise ConfigError("the workers' weights have drifted apart: train on machines of one kind")


def follow(group: ProcessGroup, cast_from: Callable[[dict[str, Any]], Cast]) -> None:
    """The part of every worker but the leader."""
    with one_thread(), _stop_requests() as requests:
        start = group.share(None)
        learner = _learner(start, cast_from(start["cast"]), group)
        learner.stop_requests = requests
        learner.warm_up()
        while not group.total(len(requests))[0]:
            learner.iterate()
        _check_agreement(learner)


def _lead(
    group: ProcessGroup,
    start: dict[str, Any],
    cast: Cast,
    folder: Folder,
    shown: bool,
    callback: Callback | None,
) -> Trained:
    if group.size > 1:
        group.share(start | {"cast": cast.as_data()})
    learner = _learner(start, cast, group)
    config, seconds = learner.config, float(start.get("seconds", 0))
    saved, saved_steps = seconds, learner.steps

    def save(path: Path, **more: Any) -> None:
        save_checkpoint(path, config.rules, learner.average, learner.steps, seconds, **more)

    def save_run() -> None:
        save(folder.checkpoint, training=learner.state())
        folder.note_saved()

    try:
        with stopping_in_order():
            learner.warm_up()
    except KeyboardInterrupt:
        save_run()
        return Trained(learner.steps, seconds, folder.checkpoint, finished=False)
    with (
        _stop_requests() as requests,
        progress_bar(shown) as bar,
        contextlib.closing(Monitor(learner, folder.path, seconds, bar, callback)) as monitor,
    ):
        learner.stop_requests = requests
        origin = time.monotonic() - seconds
        progress = _progress(config, learner.steps, seconds)
        while not group.total(len(requests) + (progress >= 1))[0]:
            before = learner.steps
            if (metrics := learner.iterate()) is None:
                continue
            seconds = time.monotonic() - origin
            progress = _progress(config, learner.steps, seconds)
            if learner.steps >= FIRST_SNAPSHOT and learner.steps.bit_length() > before.bit_length():
                save(folder.snapshot(learner.steps))
            if seconds - saved >= config.save_seconds or progress >= 1:
                save_run()
                saved, saved_steps = seconds, learner.steps
            try:
                monitor.note(metrics, seconds, progress, last=progress >= 1)
            except Exception:  # A callback's fault, say, costs no training.
                with contextlib.suppress(FileError):
                    save_run()
                raise
        if saved_steps != learner.steps or not folder.checkpoint.exists():
            save_run()
        _check_agreement(learner)
    return Trained(learner.steps, seconds, folder.checkpoint, finished=progress >= 1)


def _follow_under_torchrun(folder: Folder, given: dict[str, Any], resume: bool) -> None:
    stored = dict(read_config(folder.path)) if resume and folder.config.exists() else {}
    named = [
        each[key] for each in (given, stored) for key in ("network", "init", "opponent") if each.get(key)
    ]
    with assembled(launched_size()) as group:
        follow(group, lambda data: Cast.from_data(data, named))


def run(
    settings: dict[str, Any],
    objects: dict[str, Any],
    out: Path,
    resume: bool,
    shown: bool = False,
    callback: Callback | None = None,
    defaults: Defaults | None = None,
) -> Trained | None:
    """Train as the leader, or under torchrun as one of its followers, which return None.

    A job gives its `defaults`, which then hold on any device.
    """
    folder = Folder(out)
    if not is_leader():
        _follow_under_torchrun(folder, settings | objects, resume)
        return None
    config = folder.settle(settings, resume)
    is_new = not (resume and folder.config.exists())
    choose_device(config.device, ConfigError)
    # All that can be refused is tried before the folder is touched.
    rules, network = config.rules, None
    opponent, hashes = None, {}
    if config.opponent is not None:
        with folder.as_at_first("opponent" not in settings):
            spelling = (
                config.opponent if "opponent" in settings and not resume else as_stored(config.opponent)
            )
            opponent = entered(objects.get("opponent", spelling), rules, config.move_seconds, config.on_fault)
        config = config.model_copy(update={"opponent": opponent.name})
        dismiss_bots()
    with folder.as_at_first("network" not in settings):
        if resume and folder.checkpoint.exists():
            code = network_code(objects.get("network", config.network))
        else:
            init = objects.get("init", as_stored(config.init) if resume and config.init else None)
            network, code, config, init = first_network(
                config, init, objects.get("network"), defaults or DEFAULTS
            )
            hashes = provenance([init] if init else [])["hashes"]
        cast = Cast(code and code.packed(), opponent)
    if cast.code and cast.code.hashes:
        hashes[cast.code.text] = cast.code.hashes
    hashes |= provenance([opponent] if opponent else [])["hashes"]
    bound = [each.text for each in (cast.code, opponent and opponent.code) if each and each.bound is not None]
    if bound:
        if (launched_size() or config.workers or 1) > 1:
            raise ConfigError(f"{bound[0]} cannot be pickled for other workers: name it as file.py:Class")
        config = config.model_copy(update={"workers": 1})
    too_little = out_of_memory_means("free some, or use --device cpu. Any checkpoint is kept", ConfigError)
    with folder.locked(resume), one_thread(), too_little:
        start = folder.saved() if network is None else described(network)
        if network is None:
            warn_if_changed(network := network_from(start, str(out), rules, cast.code), start, str(out))
        config = placed(config, network, may_resize=is_new and defaults is None)
        with assembled(config.workers or 1, cast) as group:
            folder.write_config(config)
            folder.note_provenance(start.get("steps", 0), hashes)
            return _lead(group, start | {"config": config.model_dump()}, cast, folder, shown, callback)
