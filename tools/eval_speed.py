"""How fast an evaluation runs, as a share of the speed of the network's bare forward passes.

    python tools/eval_speed.py --rules st1 --games 10000

The forward passes are those of the very decisions that the evaluation makes, in the same batches, with
their features made beforehand, on one core. They are compared with `evaluate` on one core in a warm
process, and with the whole `schotten eval` command as a user runs it, start-up included.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import st_train
from st_agents.networks._layers.arrays import ArrayNetwork


def seconds_of(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def bare_passes(evaluate: Callable[[], Any]) -> tuple[int, float]:
    """The network's decisions in an evaluation, and the time of its forward passes alone."""
    infer, decisions, seconds = ArrayNetwork.infer, 0, 0.0

    def timed(network: ArrayNetwork, batch: Any) -> Any:
        nonlocal decisions, seconds
        result = infer(network, batch)
        # The same pass again, now that nothing has come between to empty the processor's caches.
        seconds += seconds_of(lambda: infer(network, batch))
        decisions += len(batch.counts)
        return result

    with mock.patch.object(ArrayNetwork, "infer", timed):
        evaluate()
    return decisions, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--agent", default="ppo")
    parser.add_argument("--opponent", default="odds")
    parser.add_argument("--rules", default="st1")
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3, help="The best time of these counts.")
    given = parser.parse_args()

    def evaluate(games: int = given.games) -> None:
        st_train.evaluate(given.agent, given.opponent, given.rules, games, workers=1)

    def command() -> None:
        words = ["eval", given.agent, given.opponent, "--rules", given.rules, "--games", str(given.games)]
        subprocess.run([sys.executable, "-m", "st_train", *words], check=True, stdout=subprocess.DEVNULL)

    evaluate(min(given.games, 1024))
    runs = [(bare_passes(evaluate), seconds_of(evaluate), seconds_of(command)) for _ in range(given.repeats)]
    (decisions, bare), warm, whole = (min(column) for column in zip(*runs, strict=True))
    print(f"{given.rules}: {given.games:,} games, {decisions:,} decisions of {given.agent}")
    for name, seconds in (
        ("bare forward passes", bare),
        ("evaluate, one core", warm),
        ("whole command", whole),
    ):
        print(
            f"{name:20}{seconds:7.2f} s {decisions / seconds:10,.0f} decisions/s, ratio {bare / seconds:.2f}"
        )


if __name__ == "__main__":
    main()
