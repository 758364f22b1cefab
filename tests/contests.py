"""What the tests of evaluations, tournaments and exploits share."""

import json
from pathlib import Path

import st_env
from st_agents._networks._layers.odds import OddsShape
from st_agents._networks._torch.designed import DesignedNetwork
from st_train import cli

SAMPLES = Path(__file__).with_name("samples")

CHANCY_BOT = """
import os, random

class Bot:
    def choose(self, view, legal):
        return random.choice(legal)

class Noisy(Bot):
    def __init__(self):
        print("noise")
        os.write(1, b"more noise")
"""

# It fails on a few deals in a hundred, always at its first move.
FAILING_BOT = """
class Raises:
    def choose(self, view, legal):
        fresh = not any(lane["sides"][view["viewer"]] for lane in view["lanes"])
        if fresh and "G1" == view["hands"][view["viewer"]][0]:
            return self.fail()
        return legal[0]

    def fail(self):
        raise KeyError("oops")

class Cheats(Raises):
    def fail(self):
        return "R1@99"

class Hopeless:
    def choose(self, view, legal):
        return None
"""


def untrained(path, rules, seed=0):
    from st_agents._networks._torch.checkpoint import save_checkpoint

    save_checkpoint(path, st_env.rules(rules), DesignedNetwork("odds", OddsShape(), seed), 0, 0.0)
    return str(path)


def schotten(capfd, *words):
    """The exit code, standard output and standard error of a command."""
    code = 0
    try:
        cli.main([str(word) for word in words])
    except SystemExit as ending:
        code = ending.code
    return code, *capfd.readouterr()


def as_released(data):
    """A result without the keys that were added to format 1."""
    added = ("version", "hashes", "faults", "without_luck", "seconds_per_move", "search")
    if isinstance(data, list):
        return [as_released(each) for each in data]
    if isinstance(data, dict):
        return {key: as_released(x) for key, x in data.items() if key not in added}
    return data


def outline(data):
    """The keys and nesting of JSON data, without its values."""
    if isinstance(data, dict):
        return {key: outline(value) for key, value in data.items()}
    return [outline(each) for each in data] if isinstance(data, list) else None


def sample(name):
    return json.loads((SAMPLES / name).read_text())
