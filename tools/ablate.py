"""What each part of the learner is worth: train with one setting changed, for equal processor time.

    python tools/ablate.py st2 --seconds 100 default muon=false keep=1 lane_weight=0

Prints the score against `odds` of the averaged weights, and with `--latest` of the last weights too.
"""

import argparse
import time

import torch

import st_agents
from st_agents._policy import Policy
from st_train._arena import MONITORING, scores_by_seat
from st_train._config import TrainConfig
from st_train._ppo.learner import Learner
from st_train._ppo.rollout import warm_up
from st_train._ppo.run import first_network
from st_train._ppo.team import Team
from st_train._stats import Pairs
from st_train.cli._common import assignments


def ablate(preset: str, trials: list[str], seconds: float, games: int, latest: bool) -> None:
    torch.set_num_threads(1)
    for trial in trials:
        changes = {} if trial == "default" else assignments(trial.split(","), "a trial")
        config = TrainConfig.model_validate({"rules": preset} | changes)
        learner = Learner(config, first_network(config), Team(torch.device("cpu")))
        warm_up(config.rules, learner.network)
        end = time.process_time() + seconds
        while time.process_time() < end:
            learner.update()
        networks = {"averaged": learner.average} | ({"latest": learner.network} if latest else {})
        for name, network in networks.items():
            agents = Policy(name, config.rules, 0, network), st_agents.load("odds", config.rules)
            pairs = Pairs.of(scores_by_seat(config.rules, *agents, games // 2, 0, MONITORING))
            low, high = pairs.interval()
            score = f"{pairs.score():.1%} ({low:.1%} to {high:.1%})"
            print(f"{trial}: {learner.steps:,} steps, {name} {score}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset")
    parser.add_argument("trials", nargs="+", help="'default', or settings such as keep=1,entropy=0.05")
    parser.add_argument("--seconds", type=float, default=100)
    parser.add_argument("--games", type=int, default=6000)
    parser.add_argument("--latest", action="store_true")
    ablate(**vars(parser.parse_args()))
