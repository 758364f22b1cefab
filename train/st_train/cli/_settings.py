"""`--settings`: every key of a config or a study, from the same words as the manual's reference."""

import ast
import inspect
import itertools
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import typer

from st_env._support import Model


def _explained(model: type[Model]) -> dict[str, str]:
    """Each key with the text that follows it in the source."""
    found: dict[str, str] = {}
    for each in (each for each in reversed(model.__mro__) if issubclass(each, Model)):
        (definition,) = ast.parse(inspect.getsource(each)).body
        for key, after in itertools.pairwise(getattr(definition, "body", ())):
            if isinstance(key, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[ast.unparse(key.target)] = " ".join(ast.literal_eval(after.value).split())
    return found


def _print_keys(prefix: str, model: type[Model], varying: Mapping[str, Any]) -> None:
    for key, text in _explained(model).items():
        default = model.model_fields[key].default
        said = str(default).lower() if isinstance(default, str | int | float) else None
        said = "by network" if key in varying else said
        print(f"{prefix}{key}" + (f" (default: {said})" if said else ""))
        plain = re.sub(r"\[([^][]*)\]\([^)]*\)", r"\1", text).replace("`", "")
        print(textwrap.fill(plain, 100, initial_indent="    ", subsequent_indent="    "))


def settings_option(tables: Mapping[str, type[Model]], varying: Mapping[str, Any] = {}) -> Any:
    """`tables` are by the prefix of their keys. The defaults of those in `varying` go by network."""

    def show(wanted: bool) -> None:
        if wanted:
            for prefix, model in tables.items():
                _print_keys(prefix, model, varying)
            raise typer.Exit

    return typer.Option(
        "--settings", callback=show, is_eager=True, help="Explain every key of the file, and stop."
    )
