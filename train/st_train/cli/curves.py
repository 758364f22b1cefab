from pathlib import Path
from typing import Annotated

import typer

from st_env._support import printable

from .._ppo import plot_curves
from ._common import JsonOption, keeping_the_earlier, print_json


def curves(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="The folders of training runs.")],
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="The picture: PNG, SVG or PDF.")] = Path(
        "curves.png"
    ),
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric", help="A column of metrics.csv; repeatable. Default: the scores against the bots."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Plot learning curves. Runs that differ only by their seed become one band.

    Example: schotten curves runs/mlp-0 runs/mlp-1 runs/mine --out curves.png
    """
    with keeping_the_earlier(out):
        groups = plot_curves(runs, out, metrics or ())
    if as_json:
        print_json({"file": str(out), "groups": groups})
    else:
        print(printable(f"{out} shows {', '.join(group['label'] for group in groups)}."))
