"""The native vector environment against Gymnasium's SyncVectorEnv over the single one, in one run.

    python tools/vector_speed.py

Both play the same games, with the same recorded random moves for the learner, and deal anew in the same
step. Only `step` is timed; it returns observations and masks. The two take turns, and medians are shown.
"""

import argparse
import copy
import statistics
import time
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

import st_env
from st_agents._registration import GYM_IDS

ROUNDS = 5


def rates(rules: st_env.Rules, games: int, steps: int, opponent: str) -> list[float]:
    """The learner's steps per second: native, then SyncVectorEnv."""
    same_step = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": AutoresetMode.SAME_STEP}}
    modes: list[dict[str, Any]] = [{"autoreset_mode": "SameStep"}, same_step]
    envs: list[Any] = [
        gymnasium.make_vec(GYM_IDS[rules.game], games, rules=rules, opponent=opponent, **mode)
        for mode in modes
    ]
    rng = np.random.default_rng(0)
    samples: list[list[float]] = [[], []]
    _, (_, info) = (env.reset(seed=list(range(games))) for env in envs)
    for _ in range(1 + ROUNDS):  # The first round warms up, and takes the games out of step.
        scout, moves = copy.deepcopy(envs[0]), []
        for _ in range(steps):
            moves.append((rng.random(info["action_mask"].shape) * info["action_mask"]).argmax(1))
            info = scout.step(moves[-1])[-1]
        for env, rate in zip(envs, samples, strict=True):
            started = time.perf_counter()
            for actions in moves:
                env.step(actions)
            rate.append(games * steps / (time.perf_counter() - started))
    return [statistics.median(rate[1:]) for rate in samples]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rules", nargs="+", default=["st1", "st2"])
    parser.add_argument("--games", type=int, default=1024)
    parser.add_argument("--steps", type=int, default=30, help="In each round.")
    parser.add_argument("--opponent", default="random")
    given = parser.parse_args(arguments)
    for name in given.rules:
        native, sync = rates(st_env.rules(name), given.games, given.steps, given.opponent)
        print(f"{name}: native {native:,.0f} steps/s, SyncVectorEnv {sync:,.0f}, ratio {native / sync:.1f}")


if __name__ == "__main__":
    main()
