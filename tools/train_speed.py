"""How training scales from one process to two under torchrun, in steps a second.

    python tools/train_speed.py --rules st2 --seconds 20

Two unrelated runs side by side show what the machine allows: virtual cores often share a real one.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TORCHRUN = sys.executable, "-m", "st_train.torchrun"


def speed(sizes: list[int], rules: str, seconds: float) -> float:
    """The steps a second of runs that start together, with these numbers of processes."""
    train = ["-m", "st_train", "train", "--rules", rules, "--minutes", str(seconds / 60)]
    train += ["--json", "--with", "monitor_games=0"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            subprocess.Popen(
                [*TORCHRUN, f"--nproc-per-node={size}", *train, "--out", str(Path(folder, str(number)))],
                stdout=subprocess.PIPE,
                env=environment,
            )
            for number, size in enumerate(sizes)
        ]
        results = [json.loads(run.communicate()[0]) for run in runs]
    return sum(result["steps"] / result["seconds"] for result in results)


def measure(rules: str, seconds: float, repeats: int) -> None:
    ratios: dict[str, list[float]] = {"two processes": [], "two unrelated runs": []}
    for _ in range(repeats):
        one, *others = (speed(sizes, rules, seconds) for sizes in ([1], [2], [1, 1]))
        print(f"one process: {one:,.0f} steps/s", flush=True)
        for each, other in zip(ratios.values(), others, strict=True):
            each.append(other / one)
    for name, each in ratios.items():
        print(f"{name}: {statistics.median(each):.2f} times one ({min(each):.2f} to {max(each):.2f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rules", default="st2")
    parser.add_argument("--seconds", type=float, default=20, help="Of each run.")
    parser.add_argument("--repeats", type=int, default=3)
    measure(**vars(parser.parse_args()))
