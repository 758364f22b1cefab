"""The networks that come with the package. A version never changes once it is released."""

from pathlib import Path

from st_env import Rules
from st_env._support import unversioned, versions_now

from ._checkpoints import CHECKPOINT_NAME

SHIPPED = Path(__file__).parents[1] / "weights"  # A folder for each version.
SHIPPED_VERSIONS = ("ppo-v1", "ppo-v2", "ppo-v3", "zero-v1")
SHIPPED_NAMES = (*dict.fromkeys(map(unversioned, SHIPPED_VERSIONS)), *SHIPPED_VERSIONS)


def shipped_version(name: str) -> str:
    return versions_now(SHIPPED_VERSIONS).get(name, name)


def written_name(name: str) -> str:
    """A shipped network's name as results give it: with its version, if there is more than one."""
    versions = [each for each in SHIPPED_VERSIONS if unversioned(each) == name]
    return shipped_version(name) if len(versions) > 1 else name


def network_file(source: str, rules: Rules) -> Path:
    """The file of a shipped version, of a run's last checkpoint, or of any other."""
    if source not in SHIPPED_VERSIONS:
        return Path(source, CHECKPOINT_NAME) if Path(source).is_dir() else Path(source)
    # A game's network plays all its presets, unless the preset or the tactic cards have their own.
    own = [name for name in (rules.preset, f"{rules.game}-tactics") if rules.tactics and name != rules.game]
    files = (SHIPPED / source / f"{name}.pt" for name in own)
    return next(filter(Path.exists, files), SHIPPED / source / f"{rules.game}.pt")
