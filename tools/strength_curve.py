"""Add a network's score against `ppo-v1` to the plot of strength by training time, and draw it again.

python tools/strength_curve.py zero st2 runs/zero-st2 --minutes 120
"""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

import st_train

POINTS = Path(__file__).parents[1] / "docs" / "images" / "strength.json"
LINES = {"zero": ("#0072B2", "o"), "ppo": ("#D55E00", "s")}
GAMES = ("st1", "st2")


def draw(points: list[dict]) -> None:
    figure = Figure((7, 3), layout="constrained")
    for axes, game in zip(figure.subplots(1, 2, sharey=True), GAMES, strict=True):
        for name, (colour, marker) in LINES.items():
            own = [each for each in points if (each["name"], each["game"]) == (name, game)]
            hours, scores = [each["minutes"] / 60 for each in own], [each["score"] for each in own]
            whiskers = [[abs(each["interval"][end] - each["score"]) for each in own] for end in (0, 1)]
            axes.errorbar(hours, scores, whiskers, color=colour, marker=marker, ms=4, label=name)
        axes.axhline(50, color="grey", lw=1)
        axes.set(title=game, xlabel="Core-hours of training", xlim=(0, None))
        axes.grid(alpha=0.25)
    figure.axes[0].set_ylabel("Score against ppo-v1 (%)")
    figure.axes[0].legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(POINTS.with_suffix(".svg"), metadata={"Date": None, "Creator": None})


def add(name: str, game: str, source: str, minutes: int, games: int, workers: int | None) -> None:
    result = st_train.evaluate(source, "ppo-v1", game, games, workers=workers)
    score, *interval = (round(100 * each, 1) for each in (result.score, *result.interval))
    point = {"name": name, "game": game, "minutes": minutes}
    known = json.loads(POINTS.read_text()) if POINTS.exists() else []
    points = [each for each in known if not point.items() <= each.items()]
    points.append(point | {"score": score, "interval": interval, "games": result.games})
    print(points[-1])
    points.sort(key=lambda each: (each["name"], each["game"], each["minutes"]))
    POINTS.write_text("[\n" + ",\n".join(map(json.dumps, points)) + "\n]\n")
    draw(points)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", choices=LINES)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("source", help="The agent to score.")
    parser.add_argument(
        "--minutes", type=int, required=True, help="Of a core, with all that it started from."
    )
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--workers", type=int)
    add(**vars(parser.parse_args()))
