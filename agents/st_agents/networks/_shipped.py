"""The networks that come with the package."""

from pathlib import Path

from st_env import Rules

from ._checkpoints import CHECKPOINT_NAME

# Those of the first release, `ppo-v1`, lie at the top for good. Later ones lie in a folder for each name.
SHIPPED = Path(__file__).parents[1] / "weights"
SHIPPED_NAMES = ("ppo", "ppo-v1", "zero")


def shipped_preset(rules: Rules) -> str:
    """The preset whose network of `ppo-v1` plays these rules. With no tactic cards it is the base game's."""
    if not rules.tactics:
        return rules.game
    return "st1-2004" if rules.preset == "st1-2004" else f"{rules.game}-tactics"


def network_file(source: str, rules: Rules) -> Path:
    """The file of a shipped network, of a run's last checkpoint, or of any other."""
    if source == "ppo-v1":
        return SHIPPED / f"{shipped_preset(rules)}.pt"
    if source in SHIPPED_NAMES:  # A game's network has learned all its presets, but one may have its own.
        own = SHIPPED / source / f"{rules.preset}.pt"
        return own if rules.tactics and own.exists() else SHIPPED / source / f"{rules.game}.pt"
    return Path(source, CHECKPOINT_NAME) if Path(source).is_dir() else Path(source)
