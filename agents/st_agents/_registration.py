"""The names under which Gymnasium finds our environments. Their code is imported when one is made."""

import gymnasium

GYM_IDS = {"st1": "SchottenTotten-v0", "st2": "SchottenTotten2-v0"}


def register() -> None:
    for game, name in GYM_IDS.items():
        gymnasium.register(
            name,
            entry_point="st_agents._gym:SeatEnv",
            vector_entry_point="st_agents._gym:SeatVectorEnv",
            kwargs={"game": game},
            # The environments check calls themselves. With no wrapper, `action_masks` is within reach.
            order_enforce=False,
            disable_env_checker=True,
        )
