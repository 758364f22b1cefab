"""Self-play PPO, one iteration after another: collect, estimate, update.

An iteration depends only on the state here, the seed and its own number. So a run can be stopped, resumed or
extended without a trace.
"""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_map_only

from st_agents import Agent, AgentError
from st_agents._networks import USERS
from st_agents._networks._torch import Network, depends_on_mode, out_of_memory_means, seeded
from st_env import Rules

from .._arena import TRAINING
from .._jobs import seeded_globals
from .collect import Rollout, collect
from .config import ConfigError, TrainConfig
from .estimate import estimate
from .hardware import ONE_CORE, Hardware
from .objectives import FORK_LOSSES, Objective, anchored_objective, clipped_objective
from .process_group import ProcessGroup
from .sampling import Forking
from .schedule import pool_interval, schedule_at
from .update import optimisers_for, update


def frozen(network: Network) -> Network:
    return network.copy().requires_grad_(False)


class Learner:
    def __init__(
        self,
        config: TrainConfig,
        network: Network,
        group: ProcessGroup,
        opponent: Agent | None = None,
        hardware: Hardware = ONE_CORE,
    ) -> None:
        self.config, self.group, self.opponent, self.hardware = config, group, opponent, hardware
        self.network = network.to(hardware.device)
        self.optimisers = optimisers_for(self.network, config.muon)
        self.average = frozen(self.network)  # A moving average of the weights, which is saved to play.
        self.pool: list[Network] = []
        self.anchor = None if config.fork_deck is None else frozen(self.network)
        self.updates = self.steps = 0
        self.stop_requests: Sequence[int] = ()  # The signals that this process has had.
        self._is_users, self._depends_on_mode = network.kind == USERS, False

    def warm_up(self) -> None:
        """Compile or load the kernels, so that a budget in minutes goes to training."""
        rules = self.config.rules
        collect(rules, self.network, np.random.default_rng(0), np.zeros(1, np.int64))
        self._depends_on_mode = self.config.train_mode and depends_on_mode(self.network, rules)

    def iterate(self) -> dict[str, float] | None:
        """Play one batch of games and learn from it. Returns the metrics to log.

        The signal that stops a whole job may kill the opponent. Then nothing is learned, and it returns None.
        """
        config, network, group = self.config, self.network, self.group
        rng = np.random.default_rng(
            np.random.SeedSequence(config.seed, spawn_key=(TRAINING, self.updates, group.rank))
        )
        schedule = schedule_at(config, self.updates, self.steps)
        rules = (config.rules, *config.also)[self.updates % (1 + len(config.also))]
        opponent = self._choose_opponent(rules, rng)

        with self._if_memory_runs_out("games"):
            rollout = self._collect(rules, opponent, rng)
        if rollout is None:
            return None
        with self._seeded_generators(rng):
            with self._if_memory_runs_out("games"):
                samples = (
                    estimate(rollout, network, config, rng, self.hardware.threads) if rollout.steps else None
                )
            with self._if_memory_runs_out("minibatch", "games"):
                metrics = update(
                    network,
                    self.optimisers,
                    samples,
                    self._objective(rollout),
                    config,
                    schedule,
                    group,
                    self._depends_on_mode,
                )

        self.steps += int(group.total(rollout.decisions)[0])
        self.updates += 1
        if self._is_users and group.size > 1:  # As in torch's DDP, all take the leader's buffers.
            network.load_weights(group.share(network.weights()))
        self._update_average()
        self._refresh_pool()

        metrics["schedule/learning_rate"] = schedule.learning_rate
        metrics["schedule/entropy_bonus"] = schedule.entropy_bonus
        if samples:
            metrics["value/explained_variance"] = samples.explained_variance
        if opponent and opponent._forfeits:
            metrics["opponent/fault_rate"] = rollout.faults / config.games
        if opponent is None and rules == config.rules:
            label = "attacker_win_rate" if config.rules.game == "st2" else "first_player_score"
            metrics[f"self_play/{label}"] = float(rollout.rewards[:, 0].mean() + 1) / 2
        return metrics

    def _collect(self, rules: Rules, opponent: Agent | None, rng: np.random.Generator) -> Rollout | None:
        """None if a stop has spoiled the games of any worker."""
        config, games, rollout = self.config, self.config.games, None
        seats = (np.arange(games) + self.updates) % 2 if config.seat is None else np.full(games, config.seat)
        forking = Forking(config.fork_chance, config.fork_temperature, config.fork_moves, config.fork_deck)
        try:
            rollout = collect(
                rules,
                self.network,
                rng,
                seats,
                opponent,
                prune=config.prune,
                forking=forking if config.fork_turns and opponent is None else None,
                hardware=self.hardware,
            )
            is_spoiled = bool(rollout.faults and self.stop_requests)
        except AgentError:
            if not (is_spoiled := bool(self.opponent and self.stop_requests)):
                raise
        return None if self.opponent and self.group.total(is_spoiled)[0] else rollout

    def _objective(self, rollout: Rollout) -> Objective:
        if rollout.numbers is None:
            return clipped_objective
        if self.anchor is None:
            return FORK_LOSSES[self.config.fork_loss]
        return functools.partial(anchored_objective, self.anchor)

    def _if_memory_runs_out(self, *keys: str) -> contextlib.AbstractContextManager[None]:
        sizes = " or ".join(f"{key} ({getattr(self.config, key)})" for key in keys)
        half = max(1, getattr(self.config, keys[0]) // 2)
        advice = f"lower {sizes}, as in --with {keys[0]}={half}. Any checkpoint is kept, for --resume"
        return out_of_memory_means(advice, ConfigError)

    def _seeded_generators(self, rng: np.random.Generator) -> contextlib.ExitStack:
        """Seeds the generators that a user's dropout or noise draws from, and leaves `rng` as it is."""
        stack = contextlib.ExitStack()
        if self._is_users:
            seed = int(rng.spawn(1)[0].integers(1 << 62))
            stack.enter_context(seeded(seed, self.network.device))
            stack.enter_context(seeded_globals(seed))
        return stack

    @torch.no_grad()
    def _update_average(self) -> None:
        """Weights are averaged. Buffers and other state are the latest, as in torch's `AveragedModel`."""
        share = 1 / max(1, self.config.average * self.updates)
        pairs = zip(self.average.parameters(), self.network.parameters(), strict=True)
        means = [(mean, mean.lerp(latest, share)) for mean, latest in pairs if latest.requires_grad]
        self.average.load_weights(self.network.weights())
        for weight, mean in means:
            weight.copy_(mean)

    def _choose_opponent(self, rules: Rules, rng: np.random.Generator) -> Agent | None:
        """The fixed opponent, or now and then a past self. All workers meet the pool in the same update."""
        share = self.config.pool_share
        if (
            self.opponent is None
            and self.pool
            and int(share * (self.updates + 1)) > int(share * self.updates)
        ):
            return self.pool[rng.integers(len(self.pool))].policy("pool", rules, self.hardware.threads)
        return self.opponent

    def _refresh_pool(self) -> None:
        size = self.config.pool_size
        if (
            self.config.pool_share
            and self.opponent is None
            and self.updates % pool_interval(self.updates, size) == 0
        ):
            self.pool = [*self.pool, frozen(self.average)][-size:]

    def state(self) -> dict[str, Any]:
        """What a resume needs beside the averaged weights and the number of steps, all on the CPU."""
        state = {
            "updates": self.updates,
            "latest": self.network.weights(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "pool": [member.weights() for member in self.pool],
        }
        if self.anchor is not None:
            state["anchor"] = self.anchor.weights()
        return tree_map_only(torch.Tensor, torch.Tensor.cpu, state)

    def restore(self, checkpoint: dict[str, Any]) -> None:
        state = checkpoint["training"]
        self.steps, self.updates = checkpoint["steps"], state["updates"]
        self.average.load_weights(checkpoint["weights"])
        self.network.load_weights(state["latest"])
        if self.anchor is not None:
            self.anchor.load_weights(state["anchor"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.pool = [frozen(self.average) for _ in state["pool"]]
        for member, saved in zip(self.pool, state["pool"], strict=True):
            member.load_weights(saved)
