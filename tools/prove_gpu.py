"""Proves a machine with a GPU in about five minutes, and takes its figures.

    python tools/prove_gpu.py --out gpu-proof [--baseline ../an-older-checkout]

It runs the CUDA tests, which compare gradients with the CPU's, trains briefly on both devices and compares
the scores, profiles one update, and measures the speeds and the time to match `ppo-v1`. The folder gets
`figures.json` and `profile.txt`. It exits with 1 if a check fails; a missed target is only reported.
`--device cpu --scale 0.1` rehearses it without a GPU.
"""

import argparse
import cProfile
import io
import json
import os
import pstats
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

import st_train
from st_agents._networks import open_checkpoint
from st_train._jobs import cores, one_thread
from st_train._ppo.config import TrainConfig
from st_train._ppo.learner import Learner
from st_train._ppo.placement import hardware_for, placed
from st_train._ppo.process_group import ProcessGroup
from st_train._ppo.start import first_network

ROOT = Path(__file__).parents[1]
RULES = "st2"
TARGETS = {"cards": 300_000, "mlp": 2_000_000}  # Steps a second, on an H100 with 16 cores.
SEED_SPREAD = 0.08  # By which two short runs' scores may differ beyond their intervals.


def tests_pass(device: str) -> bool:
    command = [sys.executable, "-m", "pytest", "-q", "tests/st_train/ppo/test_cuda.py"]
    return subprocess.run(command + ["--cuda"] * (device == "cuda"), cwd=ROOT).returncode == 0


def agreement(device: str, folder: Path, scale: float) -> dict[str, Any]:
    """One recipe on both devices. They round differently, so they are as far apart as two seeds."""
    recipe = {"rules": RULES, "network": "cards", "steps": round(150_000 * scale), "games": 128, "workers": 1}
    results = []
    for number, each in enumerate(("cpu", device)):
        st_train.train(recipe, out=folder / f"agreement-{number}", device=each, monitor_games=0)
        results.append(st_train.evaluate(folder / f"agreement-{number}", "greedy", RULES, 1000, workers=1))
    gap = max(each.interval.low for each in results) - min(each.interval.high for each in results)
    return {"scores_against_greedy": [each.score for each in results], "agree": gap < SEED_SPREAD}


def full_size(network: str, device: str) -> Learner:
    """With the sizes of a long run."""
    given = TrainConfig(rules=RULES, network=network, device=device, minutes=60, workers=1)
    start = first_network(given)
    config = placed(start.config, start.network, may_resize=True)
    learner = Learner(config, start.network, ProcessGroup(), None, hardware_for(config))
    learner.iterate()
    return learner


def speed(learner: Learner, seconds: float) -> float:
    steps, started = learner.steps, time.perf_counter()
    while time.perf_counter() - started < seconds:
        learner.iterate()
    return (learner.steps - steps) / (time.perf_counter() - started)


def profile(learner: Learner) -> str:
    """One update as the host sees it, and one as the device does."""
    with cProfile.Profile() as host:
        learner.iterate()
    pstats.Stats(host, stream=(text := io.StringIO())).sort_stats("cumulative").print_stats(40)
    with torch.profiler.profile() as device:
        learner.iterate()
    order = "self_device_time_total" if learner.config.device == "cuda" else "self_cpu_time_total"
    return text.getvalue() + device.key_averages().table(order, row_limit=25)


def baseline_speed(checkout: Path, network: str, device: str, folder: Path, seconds: float) -> float:
    """Of another checkout's trainer, with its own defaults."""
    paths = os.pathsep.join(str(checkout.resolve() / each) for each in ("", "agents", "train"))
    command = [sys.executable, "-m", "st_train", "train", "--rules", RULES, "--network", network, "--json"]
    command += ["--device", device, "--minutes", str(seconds / 60), "--with", "monitor_games=0"]
    command += ["--out", f"baseline-{network}"]
    environment = os.environ | {"PYTHONPATH": paths}
    result = json.loads(subprocess.check_output(command, cwd=folder, env=environment))
    return result["steps"] / result["seconds"]


def learning(device: str, folder: Path, minutes: float) -> list[dict[str, Any]]:
    """From nothing, with the defaults: the last two snapshots and the end, each against `ppo-v1`."""
    run = folder / "learning"
    st_train.train(rules=RULES, network="cards", device=device, minutes=minutes, out=run, monitor_games=0)
    points = []
    for path in [*sorted(run.glob("snapshots/*.pt"))[-2:], run / "checkpoint.pt"]:
        stored, result = open_checkpoint(path), st_train.evaluate(path, "ppo-v1", RULES, 2000, device=device)
        point = {key: stored[key] for key in ("seconds", "steps")}
        points.append(point | {"games": result.games, "score": result.score, "interval": result.interval})
    return points


def prove(out: Path, device: str, scale: float, baseline: Path | None) -> bool:
    out.mkdir(parents=True, exist_ok=True)
    figures: dict[str, Any] = {}

    def note(key: str, value: Any) -> None:
        """Written at once, so that a later failure loses nothing."""
        figures[key] = value
        (out / "figures.json").write_text(json.dumps(figures, indent=1) + "\n")
        print(f"{key}: {json.dumps(value)}", flush=True)

    name = torch.cuda.get_device_name() if device == "cuda" else "cpu"
    note("machine", {"device": name, "cores": cores(), "torch": torch.__version__})
    note("tests_pass", tests_pass(device))
    with tempfile.TemporaryDirectory() as temporary:
        folder, profiles = Path(temporary), ""
        note("agreement", agreement(device, folder, scale))
        for network, target in TARGETS.items():
            with one_thread():
                learner = full_size(network, device)
                found = {"steps_per_second": round(speed(learner, 8 * scale)), "target": target}
                profiles += f"{network}\n{profile(learner)}\n"
            (out / "profile.txt").write_text(profiles)
            if baseline:
                found["baseline"] = round(baseline_speed(baseline, network, device, folder, 8 * scale))
            note(network, found | {"games": learner.config.games, "minibatch": learner.config.minibatch})
        note("against_ppo_v1", learning(device, folder, 2 * scale))
    return figures["tests_pass"] and figures["agreement"]["agree"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("runs", "gpu-proof"))
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--scale", type=float, default=1, help="Of every budget.")
    parser.add_argument("--baseline", type=Path, help="A checkout whose trainer is timed too.")
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no CUDA device here; --device cpu --scale 0.1 is a rehearsal")
    sys.exit(not prove(**vars(arguments)))
