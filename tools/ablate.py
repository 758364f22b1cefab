"""What each part of the learner is worth: train with one setting changed, for equal processor time.

    python tools/ablate.py st2 --seconds 60 --seeds 3 default muon=false keep=1 lane_weight=0

Prints the score against `odds` of the averaged weights, and with `--latest` of the last weights too.
"""

import argparse
import time

import numpy as np
import torch

import st_agents
from st_agents._networks._torch.network import Network
from st_env import Rules
from st_train._arena import MONITORING, scores_by_seat
from st_train._ppo.config import TrainConfig
from st_train._ppo.learner import Learner
from st_train._ppo.process_group import ProcessGroup
from st_train._ppo.start import first_network
from st_train._stats.scores import Pairs, with_seeds
from st_train.cli._common import assignments


def trained(config: TrainConfig, seconds: float) -> Learner:
    network, _, config, _ = first_network(config)
    learner = Learner(config, network, ProcessGroup())
    learner.warm_up()
    end = time.process_time() + seconds
    while time.process_time() < end:
        learner.iterate()
    return learner


def summary(rules: Rules, networks: list[Network], games: int) -> str:
    """Each network plays `games` on deals of its own. The interval holds the spread between them too."""
    odds = st_agents.load("odds", rules)
    results = [
        Pairs.of(scores_by_seat(rules, network.policy("", rules), odds, games // 2, seed, MONITORING))
        for seed, network in enumerate(networks)
    ]
    scores, total = np.array([each.score() for each in results]), sum(results, Pairs())
    low, high = with_seeds(total.interval(), scores) if len(scores) > 1 else total.interval()
    return f"{total.score():.1%} ({low:.1%} to {high:.1%}), by seed {' '.join(f'{x:.1%}' for x in scores)}"


def ablate(preset: str, trials: list[str], seconds: float, seeds: int, games: int, latest: bool) -> None:
    torch.set_num_threads(1)
    for trial in trials:
        changes = {} if trial == "default" else assignments(trial.split(","), "a trial")
        configs = [TrainConfig.model_validate({"rules": preset, "seed": n} | changes) for n in range(seeds)]
        learners, rules = [trained(config, seconds) for config in configs], configs[0].rules
        steps = sum(each.steps for each in learners) // seeds
        print(f"{trial}: {steps:,} steps, {summary(rules, [x.average for x in learners], games)}", flush=True)
        if latest:
            print(f"  the last weights: {summary(rules, [x.network for x in learners], games)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset")
    parser.add_argument("trials", nargs="+", help="'default', or settings such as keep=1,entropy=0.05")
    parser.add_argument("--seconds", type=float, default=100)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--games", type=int, default=6000)
    parser.add_argument("--latest", action="store_true")
    ablate(**vars(parser.parse_args()))
