import os
import sys
from typing import Annotated

import typer

from ._common import SeedOption, output_kept_clean


def engine(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Who picks the moves.")], seed: SeedOption = 0
) -> None:
    """Run an agent as a program: a line of JSON in for each move, and one out.

    It reads {"view": {...}, "legal": ["R7@3", ...]}, and answers {"move": "R7@3"}.

    Example: schotten engine ppo < requests.jsonl
    """
    from .._play import serve_moves

    with os.fdopen(os.dup(1), "w") as answers, output_kept_clean():
        serve_moves(agent, seed, sys.stdin.buffer, answers)
