"""The ratings of our own agents on the ladder, which tools/leaderboard.py measured."""

import functools
import json
from importlib import resources


@functools.cache
def known_ratings() -> dict[str, dict[str, int]]:
    """By game and agent, the Elo. A name without a version is the latest."""
    found = json.loads(resources.files(__package__).joinpath("ratings.json").read_bytes())
    return {game: {name: row["elo"] for name, row in rows.items()} for game, rows in found.items()}
