"""What tactic cards are worth to `odds`: it meets a copy of itself that does without them.

python tools/tactic_worth.py st1-tactics
"""

import argparse

import st_env
from st_agents._bots.heuristics import OddsBot
from st_train._arena import EVALUATION, scores_by_seat
from st_train._stats.scores import Pairs


def measure(preset: str, games: int) -> None:
    rules = st_env.rules(preset)
    user, abstainer = OddsBot("odds", rules), OddsBot("odds", rules)
    abstainer._tuned["tactic"], abstainer._tuned["tactic_hand"] = 1000, -1000
    pairs = Pairs.of(scores_by_seat(rules, user, abstainer, games // 2, 0, EVALUATION))
    low, high = pairs.interval()
    print(f"{preset}: with tactic cards {pairs.score():.1%} ({low:.1%} to {high:.1%}) over {games:,} games")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=st_env.PRESETS)
    parser.add_argument("--games", type=int, default=4000)
    measure(**vars(parser.parse_args()))
