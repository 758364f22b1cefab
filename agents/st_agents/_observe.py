"""From a view back to the arrays that a model was trained on."""

from typing import Any

import numpy as np

from st_env import Game
from st_env._core import loops
from st_env._input import tidy_keys
from st_env._rules import tables


def observe(view: dict[str, Any]) -> dict[str, np.ndarray]:
    """The `"observation"` and `"action_mask"` that the environments give the player who has this view."""
    game = Game.from_view(view, seed=0)
    viewer = int(tidy_keys(view)["viewer"])
    observation = np.empty((1, tables(game.rules).observation_size), np.int8)
    loops.write_observations(game._record, game._states, viewer, observation)
    mask = np.zeros((1, game.rules.num_actions), np.int8)
    if viewer == game.player:
        loops.write_masks(game._states, mask)
    return {"observation": observation[0], "action_mask": mask[0]}
