"""Rate our own agents on the ladder, keep the ratings for the table, and print the rows for docs/results.md.

python tools/leaderboard.py ppo zero
"""

import argparse
import json
from pathlib import Path

import st_train

RATINGS = Path(st_train.__file__).with_name("_stats") / "ratings.json"


def measure(agents: list[str], presets: list[str], games: int | None) -> None:
    for agent in agents:
        for preset in presets:
            placing, known = st_train.rate(agent, preset, games=games), json.loads(RATINGS.read_text())
            known[preset][agent] = {
                "elo": round(placing.elo),
                "interval": [round(end) for end in placing.interval],
                "games": placing.games,
                "ms": float(f"{1000 * placing.seconds_per_move:.2g}"),
            }
            RATINGS.write_text(json.dumps(known, indent=1) + "\n")


def rows() -> list[str]:
    known = json.loads(RATINGS.read_text())

    def cells(row: dict) -> str:
        return f"{row['elo']} ({row['interval'][0]} to {row['interval'][1]}) | {row['ms']:g}"

    return [
        f"| `{agent}` | {row['games']:,} | {cells(row)} | {cells(known['st2'][agent])} |"
        for agent, row in sorted(known["st1"].items(), key=lambda each: -each[1]["elo"])
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("agents", nargs="*")
    parser.add_argument("--presets", nargs="+", default=["st1", "st2"])
    parser.add_argument("--games", type=int, help="against each rung")
    measure(**vars(parser.parse_args()))
    print(*rows(), sep="\n")
