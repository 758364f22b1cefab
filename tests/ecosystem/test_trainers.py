"""The examples, and what each library needs of an environment."""

import functools
import importlib
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch

import st_env
from st_env import IllegalMove, schotten_totten_2_v0, schotten_totten_v0
from st_train.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
ST2 = "st_agents:SchottenTotten2-v0"


@pytest.fixture
def example(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)
    return lambda library: importlib.import_module(f"train_{library}")


@pytest.mark.parametrize("library", ["sb3", "tianshou", "torchrl"])
def test_an_example_trains_and_its_model_enters_eval(library, example, monkeypatch, capsys):
    step, moved = torch.optim.Adam.step, []

    def watched(optimiser, *arguments, **keywords):
        weight = optimiser.param_groups[0]["params"][0]
        before = weight.detach().clone()
        step(optimiser, *arguments, **keywords)
        moved.append(bool(weight.isfinite().all() and (weight != before).any()))

    monkeypatch.setattr(torch.optim.Adam, "step", watched)
    example(library).train(2048)
    assert moved == [True] * 16  # Two rollouts, each twice through its four minibatches.
    capsys.readouterr()
    bot = f"{EXAMPLES}/train_{library}.py:Bot"
    with pytest.raises(SystemExit) as stop:
        main(["eval", bot, "random", "--rules", "st2", "--games", "4", "--workers", "1", "--json"])
    assert (stop.value.code, json.loads(capsys.readouterr().out)["games"]) == (0, 4)


def test_sb3s_checker_passes_in_forfeit_mode():
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make(ST2, seat="random", illegal="forfeit"))


def test_sb3_reads_masks_from_subprocess_workers_and_only_its_maskable_evaluation_uses_them(example):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
    from stable_baselines3.common.callbacks import EvalCallback
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env import SubprocVecEnv

    workers = SubprocVecEnv([functools.partial(gymnasium.make, ST2, seat=seat) for seat in range(2)])
    try:
        model = MaskablePPO("MlpPolicy", workers, n_steps=64, n_epochs=1, seed=0)
        tests = MaskableEvalCallback(judged := Monitor(gymnasium.make(ST2)), n_eval_episodes=2, eval_freq=64)
        model.learn(128, callback=tests)
        assert model.num_timesteps == 128 and len(judged.get_episode_lengths()) == 2
        assert (
            min(judged.get_episode_lengths()) > 5
        )  # Whole games, in which an illegal move would have raised.
        with pytest.raises(IllegalMove, match='illegal="forfeit"'):
            model.learn(128, callback=EvalCallback(Monitor(gymnasium.make(ST2)), eval_freq=1))
    finally:
        workers.close()


def test_tianshous_example_stores_each_result_with_the_learners_last_step(example, monkeypatch):
    tianshou, results = example("tianshou"), []

    class Noted(gymnasium.Wrapper):
        def step(self, action):
            stepped, env = self.env.step(action), self.env.unwrapped
            if outcome := env.game.outcome:
                results.append((1 if outcome.winner == env.seat else -1, env.game.player != env.seat))
            return stepped

    make = tianshou.make_env
    monkeypatch.setattr(tianshou, "make_env", lambda: Noted(make()))
    _, collector = tianshou.build()
    collector.collect(n_step=1024, reset_before_collect=True)
    stored, _ = collector.buffer.sample(0)
    assert (-1, True) in results  # A loss on the opponent's move.
    assert sorted(stored.rew[stored.done]) == sorted(reward for reward, _ in results)
    assert not stored.rew[~stored.done].any() and stored.obs.mask.any(1).all()


@pytest.mark.parametrize("module", [schotten_totten_v0, schotten_totten_2_v0])
def test_tianshous_pettingzoo_wrapper_accepts_the_spaces_and_reports_both_results(module):
    from tianshou.env import PettingZooEnv

    table, rng = module.env(), np.random.default_rng(0)
    env = PettingZooEnv(table)
    (seen, _), over = env.reset(seed=0), False
    while not over:
        seen, rewards, over, _, _ = env.step(rng.choice(np.flatnonzero(seen["mask"])))
    assert rewards == [[1, -1], [-1, 1]][table.game.outcome.winner]


def test_torchrls_example_sees_each_new_deal_with_its_own_mask(example):
    from tensordict.nn import TensorDictModule

    env = example("torchrl").make_env()
    env.set_seed(0)
    first_legal = TensorDictModule(lambda mask: mask.argmax(-1), ["action_mask"], ["action"])
    rollout = env.rollout(40, first_legal, break_when_any_done=False)
    done, rewards = rollout["next", "done"][..., 0], rollout["next", "reward"][..., 0]
    assert done.sum() > 32 and torch.equal(rewards != 0, done)
    parts = st_env.rules("st2").split_observation(rollout["observation"].numpy())
    fresh = parts["table"][:, 1:, 2] >= 47  # The deck as dealt, or after the Attacker's first draw.
    assert np.array_equal(fresh, done[:, :-1])
    playable = rollout["action_mask"][..., :420].reshape(*done.shape, 60, 7).any(-1).numpy()
    assert rollout["action_mask"].any(-1).all() and (playable <= parts["hand"]).all()
