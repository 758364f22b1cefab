"""A match of Schotten Totten as a PettingZoo AEC environment. Importing it adds it to the registry."""

from typing import Any

import pettingzoo

from ._adapters import MatchEnv, metadata

__all__ = ["env", "raw_env"]


class raw_env(MatchEnv):
    __doc__ = MatchEnv.__doc__
    metadata = metadata("schotten_totten_match_v0")
    base = "st1"


def env(**keywords: Any) -> raw_env:
    """The environment, with the keywords of `raw_env`. It needs no wrappers."""
    return raw_env(**keywords)


pettingzoo.register("aec", raw_env.metadata["name"], f"{__name__}:env")
