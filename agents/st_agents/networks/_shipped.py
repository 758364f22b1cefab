"""The networks that come with the package."""

from pathlib import Path

from st_env import Rules

SHIPPED = Path(__file__).with_name("weights")
NETWORK_KINDS, USERS = ("odds", "mlp"), "user"  # What a checkpoint can name as its network.
CHECKPOINT_NAME = "checkpoint.pt"


def shipped_preset(rules: Rules) -> str:
    """The preset whose shipped network plays these rules. With no tactic cards it is the base game's."""
    if not rules.tactics:
        return rules.game
    return "st1-2004" if rules.preset == "st1-2004" else f"{rules.game}-tactics"


def network_file(source: str, rules: Rules) -> Path:
    """The file of `ppo`, of a run's last checkpoint, or of any other."""
    if source == "ppo":
        return SHIPPED / f"{shipped_preset(rules)}.pt"
    return Path(source, CHECKPOINT_NAME) if Path(source).is_dir() else Path(source)
