"""A game of Schotten Totten 2 as a PettingZoo AEC environment. Importing it adds it to the registry."""

from typing import Any

import pettingzoo

from ._adapters import GameEnv, metadata

__all__ = ["env", "raw_env"]


class raw_env(GameEnv):
    __doc__ = GameEnv.__doc__
    metadata = metadata("schotten_totten_2_v0")
    base = "st2"
    names = ("attacker_0", "defender_0")


def env(**keywords: Any) -> raw_env:
    """The environment, with the keywords of `raw_env`. It needs no wrappers."""
    return raw_env(**keywords)


pettingzoo.register("aec", raw_env.metadata["name"], f"{__name__}:env")
