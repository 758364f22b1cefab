"""Compare constants for `ismcts`: exploration, the weight of the greedy bias, and widening.

    python tools/tune_ismcts.py st2 0.25,0.03,0.5 0.2,0.03,0.12 --against ppo --games 500

Every trial plays the same deals against a third agent. Games between two trials would mislead, since
the search expects greedy replies and so favours an opponent whose constants make it more like `greedy`.
"""

import argparse

import st_agents
import st_env
from st_agents._bots.ismcts import Ismcts
from st_env import Rules
from st_train._arena import MONITORING, scores_by_seat
from st_train._stats.scores import Pairs


def compare(rules: Rules, trials: list[str], against: str, games: int) -> None:
    opponent = st_agents.load(against, rules)
    for trial in trials:
        agent = Ismcts("ismcts", rules, 0, None)
        exploration, bias, widening = map(float, trial.split(","))
        agent._settings = exploration, bias, widening
        pairs = Pairs.of(scores_by_seat(rules, agent, opponent, games // 2, 0, MONITORING))
        low, high = pairs.interval()
        print(f"{trial}: {pairs.score():.1%} ({low:.1%} to {high:.1%}) over {games:,} games", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=st_env.PRESETS)
    parser.add_argument("trials", nargs="+", help="three numbers, such as 0.5,0.03,0.5")
    parser.add_argument("--against", default="ppo")
    parser.add_argument("--games", type=int, default=500)
    args = parser.parse_args()
    compare(st_env.rules(args.preset), args.trials, args.against, args.games)
