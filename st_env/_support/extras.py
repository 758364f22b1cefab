"""Optional libraries."""

import importlib.util

from ..errors import MissingExtra


def require(extra: str, purpose: str, *modules: str) -> None:
    """Raise `MissingExtra` unless the modules that an extra brings can be imported."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtra(
                f"{purpose} needs {module}, from the '{extra}' extra: "
                f'run pip install ".[{extra}]" in a clone of the project'
            )
