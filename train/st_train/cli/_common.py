"""The options that commands share, and how results are printed."""

import contextlib
import filecmp
import itertools
import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import st_env
from st_env import Rules, RulesError
from st_env._rules import OFFERED_PRESETS, RulesLike
from st_env._support import brief, going_on_with, nearest, parse_toml, printable, unversioned, word

from .._ppo import ConfigError, TrainConfig

INTERRUPTED = 130  # The exit status after Ctrl-C.

RulesOption = Annotated[
    str | None,
    typer.Option(
        "--rules", metavar="PRESET_OR_TOML", help=f"One of {', '.join(OFFERED_PRESETS)}, or a TOML file."
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="OPTION=VALUE", help="Override a rule option; repeatable."),
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, help="Fixes every deal and choice.")]
NetworkOption = Annotated[
    str | None,
    typer.Option(
        "--network",
        help="hybrid (the default), lookahead, cards, odds, mlp, or your own, as in my_net.py:Net.",
    ),
]
MoveSecondsOption = Annotated[
    float | None, typer.Option("--move-seconds", metavar="S", help="The limit for a move of a user's bot.")
]
OnFaultOption = Annotated[
    str, typer.Option("--on-fault", help="When a user's bot fails: stop, or forfeit that game and go on.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def assignments(items: list[str] | None, flag: str) -> dict[str, Any]:
    """`name=value` arguments. A value is read as in TOML, or else as a text."""
    values: dict[str, Any] = {}
    for item in items or []:
        name, equals, text = item.partition("=")
        if not equals or not name.strip():
            raise RulesError(f"{flag} takes name=value, not {brief(item)}")
        try:
            value = parse_toml(f"value = {text}", flag)["value"]
        except st_env.FileError:
            value = text.strip()
        if values.setdefault(word(name), value) is not value and values[word(name)] != value:
            raise RulesError(f"{flag} gives {brief(word(name))} twice")
    return values


def chosen_settings(items: list[str] | None, **flags: Any) -> dict[str, Any]:
    """The settings of a training config that `--with` names, and those that have flags of their own."""
    settings = assignments(items, "--with")
    for key in settings:
        if key not in TrainConfig.model_fields:
            advice = f"write --{key}" if key in ("out", "resume") else nearest(key, TrainConfig.model_fields)
            raise ConfigError(f"--with: unknown key {brief(key)}: {advice}")
        if key in ("network", "init", "opponent") and type(settings[key]) is int:
            settings[key] = str(settings[key])  # A folder such as 2024.
        if flags.get(key) not in (None, settings[key]):
            raise ConfigError(f"{key} is given twice: by its own flag, and by --with")
    return settings | {key: flag for key, flag in flags.items() if flag is not None}


def chosen_rules(rules: str | None, changes: list[str] | None, default: RulesLike = "st1") -> Rules:
    """The rules that `--rules` and `--set` name."""
    if "preset" in (options := assignments(changes, "--set")):
        raise RulesError("--set takes rule options: name a preset with --rules")
    return st_env.rules(default if rules is None else rules, **options)


def agrees_with(stored: Rules, rules: str | None, changes: list[str] | None) -> bool:
    """Whether `--rules` and `--set` name the rules of a stored game, which goes on with its own version."""
    with going_on_with({unversioned(stored.preset): stored.preset}):
        return chosen_rules(rules, changes, stored) == stored


@contextlib.contextmanager
def keeping_the_earlier(path: Path) -> Iterator[None]:
    """If the block changes this file, what it held is kept under a numbered name, which is said."""
    if not path.is_file():
        yield
        return
    names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in itertools.count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    try:
        shutil.copy2(path, copy)
    except OSError as error:
        raise st_env.FileError(f"cannot keep the earlier {path}: {error.strerror}") from None
    try:
        yield
    finally:
        if filecmp.cmp(path, copy, shallow=False):
            copy.unlink()
        else:
            print(printable(f"The earlier {path} is now {copy}."), file=sys.stderr)


@contextlib.contextmanager
def output_kept_clean() -> Iterator[None]:
    """Send whatever a user's bot prints to standard error, so that `--json` stays one object.

    That includes what it writes past `sys.stdout`, as a child process or a compiled library does.
    """
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def print_json(data: dict[str, Any]) -> None:
    print(json.dumps(data, allow_nan=False))
