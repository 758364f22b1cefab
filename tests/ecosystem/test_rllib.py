"""RLlib pins an older Gymnasium, so .ci/rllib runs these in an environment of their own."""

import gymnasium
import numpy as np
import pytest
import torch

import st_env
from st_env import (
    IllegalMove,
    schotten_totten_2_match_v0,
    schotten_totten_2_v0,
    schotten_totten_match_v0,
    schotten_totten_v0,
)

ray = pytest.importorskip("ray", reason="run .ci/rllib")

from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv  # noqa: E402
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import (  # noqa: E402
    ActionMaskingTorchRLModule,
)
from ray.rllib.utils.pre_checks.env import check_multiagent_environments  # noqa: E402

every_env = pytest.mark.parametrize(
    "module, preset",
    [
        *((schotten_totten_v0 if name < "st2" else schotten_totten_2_v0, name) for name in st_env.PRESETS),
        (schotten_totten_match_v0, "st1"),
        (schotten_totten_2_match_v0, "st2"),
    ],
)


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("a cluster was about to start"))


@every_env
def test_the_wrapper_plays_whole_episodes_and_pays_each_agent_once(module, preset):
    table, rng = module.env(preset=preset), np.random.default_rng(0)
    env = PettingZooEnv(table)
    for seed in range(3):
        (observations, _), over, paid = env.reset(seed=seed), {"__all__": False}, []
        while not over["__all__"]:
            ((agent, seen),) = observations.items()
            assert seen in env.observation_space[agent]
            action = rng.choice(np.flatnonzero(seen["action_mask"]))
            observations, rewards, over, _, _ = env.step({agent: action})
            paid += [each for each in rewards.items() if each[1]]
        winner, names = getattr(table, "match", table.game).outcome.winner, table.possible_agents
        assert sorted(paid) == (
            [] if winner is None else sorted([(names[winner], 1), (names[1 - winner], -1)])
        )


@every_env
def test_its_checker_passes_in_forfeit_mode(module, preset):
    check_multiagent_environments(PettingZooEnv(module.env(preset=preset, illegal="forfeit")))


def test_without_forfeit_mode_its_checker_is_told_of_it():
    with pytest.raises(ValueError) as caught:
        for _ in range(20):  # An unmasked action is legal one time in ten.
            check_multiagent_environments(PettingZooEnv(schotten_totten_2_v0.env()))
    error = caught.value.__cause__ or caught.value
    assert isinstance(error, IllegalMove) and 'illegal="forfeit"' in str(error)


def test_its_masking_example_takes_the_keys_that_dict_keys_gives():
    def distribution(key):
        env = gymnasium.make("st_agents:SchottenTotten2-v0", dict_keys=(key, "action_mask"))
        module = ActionMaskingTorchRLModule(
            observation_space=env.observation_space, action_space=env.action_space, model_config={}
        )
        batch = {name: torch.as_tensor(part)[None].float() for name, part in env.reset(seed=0)[0].items()}
        return module.forward_inference({"obs": batch})["action_dist_inputs"][0].softmax(
            0
        ), env.action_masks()

    probabilities, mask = distribution("observations")
    assert np.array_equal(probabilities > 0, mask)
    with pytest.raises((KeyError, ValueError), match="observations"):
        distribution("observation")
