"""From a view back to the arrays that a model was trained on."""

from typing import Any

import numpy as np

from st_env import Game
from st_env._games import masks, observations
from st_env._support import tidy_keys


def observe(view: dict[str, Any]) -> dict[str, np.ndarray]:
    """The `"observation"` and `"action_mask"` that the environments give the player who has this view."""
    game = Game.from_view(view, seed=0)
    viewer = int(tidy_keys(view)["viewer"])
    observation, mask = observations(game.rules, game._states, viewer), masks(game.rules, game._states)
    return {"observation": observation[0], "action_mask": mask[0] * (viewer == game.player)}
