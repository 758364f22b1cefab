"""The settings whose defaults depend on the network, and the sizes that suit a GPU."""

from collections.abc import Mapping
from typing import Any

Defaults = Mapping[str, Mapping[str, Any]]  # By column, and then by setting.

DEFAULT_NETWORK = "hybrid"
NEW_CARDS = "new cards"  # The column `cards` is for one that starts from `init`. `mlp` serves users' too.

# fmt: off
_COLUMNS =              ("hybrid", NEW_CARDS, "cards", "odds", "mlp")
_ROWS: dict[str, tuple[float | None, ...]] = {
    "lane_width":       (96,       64,        None,    96,     None),
    "trunk_width":      (192,      96,        None,    192,    None),
    "move_width":       (64,       32,        None,    64,     None),
    "head_width":       (32,       32,        None,    None,   None),
    "games":            (128,      64,        128,     256,    128),
    "minibatch":        (512,      256,       512,     1024,   768),
    "keep":             (0.5,      0.5,       0.5,     0.7,    0.5),
    "prune":            (0.0,      0.0,       0.0,     0.005,  0.0),
    "learning_rate":    (0.008,    0.014,     0.008,   0.012,  0.006),
    "anneal_steps":     (2e6,      2e5,       2e6,     2e6,    2e6),
    "entropy":          (0.04,     0.05,      0.04,    0.04,   0.025),
    "entropy_moves":    (24,       2,         2,       2,      2),
    "advantage_lambda": (0.55,     0.55,      0.55,    0.55,   0.6),
    "value_lambda":     (0.7,      0.7,       0.8,     0.8,    0.8),
    "lane_lambda":      (0.7,      0.7,       1.0,     1.0,    0.7),
    "value_weight":     (4.0,      4.0,       2.0,     2.0,    2.0),
    "lane_weight":      (12.0,     12.0,      2.0,     2.0,    12.0),
    "pool_share":       (0.05,     0.05,      0.05,    0.05,   0.0),
}
# fmt: on
DEFAULTS: Defaults = {
    column: {key: row[place] for key, row in _ROWS.items()} for place, column in enumerate(_COLUMNS)
}

# For exploiters and studies. A trained network is disturbed less by small steps, and by no more exploring
# than it ended with.
FINE_TUNING = {"learning_rate": 0.003, "entropy": 0.02}


def column_of(kind: str, is_new: bool) -> str:
    kind = "hybrid" if kind == "lookahead" else kind
    return NEW_CARDS if (kind, is_new) == ("cards", True) else kind if kind in DEFAULTS else "mlp"
