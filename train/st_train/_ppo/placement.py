"""Where a run trains: its device, its workers, and the sizes that suit them."""

import math
import time

import torch

from st_agents._networks import USERS
from st_agents._networks._torch import Network, choose_device

from .config import ConfigError, TrainConfig
from .hardware import Hardware
from .learner import Learner
from .process_group import ProcessGroup, default_workers, launched_size

# How many times the default games a GPU gets at most. Of a user's network we do not know the memory.
_MOST, _MOST_WITH_FORKS, _MOST_FOR_USERS = 64, 16, 8
_GAMES_TO_MINIBATCH = 8  # The minibatch grows by this much less.
_BYTES_FOR_A_GAME = 4 << 20  # Several times what its samples take.
# A budget must still hold this many updates, at these guesses.
_LEAST_UPDATES, _STEPS_IN_A_GAME, _STEPS_IN_A_MINUTE = 128, 50, 12_000_000


def sized_for_gpu(config: TrainConfig, is_users: bool, memory: int) -> TrainConfig:
    """A GPU needs large batches to be busy. Sizes that were given stay, and so do all against an opponent,
    who sets the pace. The choice rests on no timing, so that every seed gets the same."""
    if config.opponent is not None or "games" in config.model_fields_set:
        return config
    steps = min(config.last_step or math.inf, (config.minutes or math.inf) * _STEPS_IN_A_MINUTE)
    games = min(memory / _BYTES_FOR_A_GAME, steps / _LEAST_UPDATES / _STEPS_IN_A_GAME / (config.workers or 1))
    most = _MOST_FOR_USERS if is_users else _MOST_WITH_FORKS if config.fork_turns else _MOST
    factor = min(most, 1 << int(math.log2(max(1, games / config.games))))
    sizes = {"games": config.games * factor}
    if "minibatch" not in config.model_fields_set:
        sizes["minibatch"] = config.minibatch * max(1, factor // _GAMES_TO_MINIBATCH)
    return config.model_copy(update=sizes)


def hardware_for(config: TrainConfig) -> Hardware:
    return Hardware.around(choose_device(config.device, ConfigError), config.workers or 1)


def steps_per_second(config: TrainConfig, network: Network) -> float:
    """Of one worker in self-play, in its second update. It trains a copy."""
    learner = Learner(config, network.copy(), ProcessGroup(), None, hardware_for(config))
    learner.iterate()
    steps, started = learner.steps, time.perf_counter()
    learner.iterate()
    return (learner.steps - steps) / (time.perf_counter() - started)


def placed(config: TrainConfig, network: Network, may_resize: bool) -> TrainConfig:
    """The config with its `device` and `workers` settled."""

    def on(device: str) -> TrainConfig:
        workers = launched_size() or config.workers or default_workers(device)
        return config.model_copy(update={"device": device, "workers": workers})

    on_cpu, device = on("cpu"), choose_device(config.device, ConfigError)
    if device.type == "cpu":
        return on_cpu
    on_gpu = on("cuda")
    if may_resize:
        on_gpu = sized_for_gpu(on_gpu, network.kind == USERS, torch.cuda.mem_get_info(device)[1])
    if config.device == "cuda":
        return on_gpu
    gpus = min(on_gpu.workers or 1, torch.cuda.device_count())
    of_gpus = gpus * steps_per_second(on_gpu, network)
    return on_gpu if of_gpus > (on_cpu.workers or 1) * steps_per_second(on_cpu, network) else on_cpu
