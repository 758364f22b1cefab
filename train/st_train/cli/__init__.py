"""The `schotten` program. Each command is a function of its own name in a module of that name.

Those modules import what is heavy inside the function, so that `--help` and errors come quickly.
"""

import importlib
import io
import sys
import warnings

import typer

from st_env import SchottenError, __version__
from st_env._support import printable

from .._jobs import stopping_in_order

COMMANDS = [
    "train",
    "curves",
    "eval",
    "rate",
    "tournament",
    "exploit",
    "puzzles",
    "review",
    "balance",
    "play",
    "analyse",
    "replay",
    "engine",
    "bench",
]

app = typer.Typer(
    help="Train, measure and play agents for Schotten Totten and Schotten Totten 2.",
    epilog="Example: schotten eval ppo odds --rules st2 --games 2000",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for _name in COMMANDS:
    app.command(_name)(getattr(importlib.import_module(f"{__name__}.{_name}"), _name))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    pass


def _warn(message: Warning | str, *_: object, **__: object) -> None:
    print(printable(f"warning: {message}"), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may have letters that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with stopping_in_order(), warnings.catch_warnings():
            warnings.showwarning = _warn
            app(arguments, prog_name="schotten")
    except SchottenError as error:
        trace = f"\n{getattr(error, '_trace', '')}".rstrip()
        print(printable(f"error: {error}{trace}"), file=sys.stderr)
        sys.exit(2)
