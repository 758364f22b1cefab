"""Train a network from nothing for each game, and measure it against the bots. `make demo` runs this."""

import argparse
import time
from pathlib import Path

from rich.console import Console
from rich.table import Table

import st_train
from st_train import cli


def main(minutes: float, games: int, device: str, out: Path) -> None:
    folder = out / time.strftime("%Y%m%d-%H%M%S")
    table = Table(title=f"Scores after {minutes:g} min of self-play ({games:,} games each, seats swapped)")
    for heading in ("game", "against", "score", "95% interval", "as player 0", "as player 1"):
        table.add_column(heading, justify="right")
    print("The first start compiles the kernels, which takes a minute or two.")
    for preset in ("st1", "st2"):
        run = st_train.train(
            out=folder / preset,
            rules=preset,
            minutes=minutes,
            progress=True,
            network="cards",
            device=device,
            monitor_steps=100_000,
        )
        if not run.finished:
            raise SystemExit(130)
        for bot in ("random", "greedy", "odds"):
            result = st_train.evaluate(str(run.checkpoint), bot, preset, games=games)
            interval = f"{result.interval.low:.1%} to {result.interval.high:.1%}"
            seats = (f"{score:.1%}" for score in result.score_by_seat)
            table.add_row(preset, bot, f"{result.score:.1%}", interval, *seats)
    Console().print(table)
    print("The networks began with random weights and no heuristic. In st2, player 0 is the Attacker.")
    cli.main(["curves", str(folder / "st1"), str(folder / "st2"), "--out", str(folder / "curves.png")])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=1, help="of training, for each game")
    parser.add_argument("--games", type=int, default=2000, help="against each bot")
    parser.add_argument("--device", default="auto", help="cpu, cuda, or auto for CUDA where present")
    parser.add_argument("--out", type=Path, default=Path("runs/demo"))
    main(**vars(parser.parse_args()))
