import copy
import itertools
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import st_agents
import st_env
from st_agents import AgentError
from st_env import Game, IllegalMove, SchottenError, schotten_totten_2_v0, schotten_totten_v0

IDS = {"st1": "st_agents:SchottenTotten-v0", "st2": "st_agents:SchottenTotten2-v0"}
every_preset = pytest.mark.parametrize("preset", st_env.PRESETS)


def single(preset="st2", **keywords):
    return gymnasium.make(IDS[preset[:3]], preset=preset, **keywords)


def vector(preset="st2", size=4, **keywords):
    mode = {} if "vectorization_mode" in keywords else {"autoreset_mode": "SameStep"}
    return gymnasium.make_vec(IDS[preset[:3]], size, preset=preset, **mode | keywords)


def pick(masks, rng):
    return (rng.random(masks.shape) * masks).argmax(-1)


def episode(env, seed=0):
    """Each step's results, with random play from where the environment stands."""
    rng, steps = np.random.default_rng(seed), []
    while not steps or not steps[-1][2]:
        steps.append(env.step(pick(env.action_masks(), rng)))
    return steps


class Spy:
    def __init__(self, patience=10**9):
        self.views, self.patience = [], patience

    def choose(self, view, legal):
        self.views.append(view)
        return legal[0] if len(self.views) <= self.patience else "nonsense"


@every_preset
@pytest.mark.parametrize("keywords", [{"seat": 0}, {"seat": "random", "dict_keys": ("obs", "mask")}])
@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes_in_forfeit_mode(preset, keywords):
    check_env(single(preset, illegal="forfeit", **keywords), skip_render_check=preset != "st2")


def test_without_forfeit_mode_the_checker_is_told_of_it():
    env = single()
    env.action_space.seed(0)
    with pytest.raises(IllegalMove, match='illegal="forfeit"'):
        check_env(env, skip_render_check=True)


@every_preset
@pytest.mark.parametrize("seat", [0, 1])
def test_the_observation_mask_and_reward_are_the_learners(preset, seat):
    env, rng = single(preset, seat=seat), np.random.default_rng(0)
    for seed in range(3):
        (observation, info), reward, over = env.reset(seed=seed), 0, False
        while True:
            expected = st_agents.observe(env.game.view(seat))
            assert (
                np.array_equal(observation, expected["observation"]) and observation in env.observation_space
            )
            assert np.array_equal(info["action_mask"], expected["action_mask"])
            assert [env.rules.move(a) for a in np.flatnonzero(env.action_masks())] == env.game.legal_moves()
            if over:
                break
            assert (env.game.player, reward) == (seat, 0)
            observation, reward, over, truncated, info = env.step(pick(info["action_mask"], rng))
        assert reward == {seat: 1, 1 - seat: -1, None: 0}[env.game.outcome.winner]
        assert over is True and truncated is False
        with pytest.raises(IllegalMove, match="call reset"):
            env.step(0)


@pytest.mark.parametrize("seat", [0, 1])
def test_a_loss_on_the_opponents_move_is_paid(seat):
    env = single("st1", opponent="odds", seat=seat)
    env.reset(seed=0)
    rewards = [step[1] for step in episode(env)]
    assert env.game.player == env.game.outcome.winner == 1 - seat
    assert rewards == [0] * (len(rewards) - 1) + [-1]


def test_a_win_on_the_opponents_move_is_paid():
    env = single("st2", opponent=Spy(), seat=1, early_claims=False, damaged_to_win=7)
    env.reset(seed=0)
    assert episode(env)[-1][1] == 1
    assert (env.game.player, env.game.outcome) == (0, (1, "held"))


@pytest.mark.parametrize(
    "module, preset", [(schotten_totten_v0, "st1-2004"), (schotten_totten_2_v0, "st2-tactics-v0")]
)
def test_observe_gives_what_pettingzoo_gives_to_both_players(module, preset):
    env, rng = module.env(preset=preset), random.Random(0)
    env.reset(seed=0)
    while not env.game.outcome:
        env.step(env.rules.action(rng.choice(env.game.legal_moves())))
        for seat, name in enumerate(env.possible_agents):
            assert data_equivalence(st_agents.observe(env.game.view(seat)), env.observe(name), exact=True)
    with pytest.raises(SchottenError, match="viewer"):
        st_agents.observe(env.game.position())


@pytest.mark.parametrize("make", [single, vector])
def test_the_opponent_sees_only_its_own_cards(make):
    spy = Spy()
    make(opponent=spy, seat=1).reset(seed=0)
    assert spy.views
    assert all(view["viewer"] == 0 and {*view["hands"][1], *view["deck"]} == {None} for view in spy.views)


def test_seeds_fix_deal_seat_and_opponent_and_the_stream_goes_on():
    def records(seed):
        env = single(seat="random", cauldrons=2)
        for number in range(12):
            env.reset(seed=None if number else seed)
            episode(env)
            yield env.seat, env.game.record()

    first = list(records(0))
    assert first == list(records(0)) != list(records(1))
    assert first[0][1]["deck"] == Game("st2", seed=0).record()["deck"]
    assert first[0][1]["rules"] == {"preset": "st2", "cauldrons": 2}
    assert {seat for seat, _ in first} == {0, 1} and len({tuple(r["deck"]) for _, r in first}) == 12


def test_the_random_opponent_does_not_repeat_itself_from_an_equal_view():
    env = single("st1", seat=1, colours=2, max_value=3, hand_size=3)
    env.reset(seed=0)
    openings = set()
    for _ in range(100):
        env.reset()
        openings.add(env.game.record()["moves"][0])
    assert len(openings) > 20  # There are only 20 hands.


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("make", [single, vector])
def test_a_copy_plays_on_alike_and_alone(make, clone):
    def trace(env):
        rng = np.random.default_rng(0)
        for _ in range(60):
            observation, reward, over, *_ = env.step(pick(env.action_masks(), rng))
            yield observation.tobytes(), np.asarray(reward).tobytes()
            if over is True:
                env.reset()

    env = make(seat="random")
    env.reset(seed=3)
    env.step(env.action_masks().argmax(-1))
    twin = clone(env)
    assert list(trace(env)) == list(trace(twin))


@pytest.mark.parametrize("make", [single, vector])
def test_what_comes_out_is_never_altered(make):
    env, rng = make(dict_keys=("obs", "mask")), np.random.default_rng(0)
    first = env.reset(seed=0)
    kept = copy.deepcopy(first)
    env.step(pick(env.action_masks(), rng))[-1]["action_mask"][:] = 0
    assert env.action_masks().any() and data_equivalence(first, kept)
    assert not np.shares_memory(first[0]["mask"], first[1]["action_mask"])


@pytest.mark.parametrize("make", [single, vector])
def test_an_illegal_action_changes_nothing_and_names_the_way_through(make):
    env, twin = make(), make()
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(IllegalMove, match='illegal="forfeit"'):
        env.step(env.action_masks().argmin(-1))
    actions = env.action_masks().argmax(-1)
    assert data_equivalence(env.step(actions), twin.step(actions))


def test_a_forfeit_loses_and_the_next_game_is_normal():
    env = single(seat=1, illegal="forfeit")
    env.reset(seed=0)
    _, reward, over, _, info = env.step(env.action_masks().argmin())
    assert (reward, over, info["forfeit"]) == (-1, True, 1)
    env.reset()
    assert "forfeit" not in episode(env)[-1][-1] and env.game.outcome


@pytest.mark.parametrize("actions", [[0, 1], [0, 0, 0, -1], [0, 0, 0, 435], [0.0] * 4, [[0], 0, 0, 0], None])
def test_actions_outside_the_space_raise_even_in_forfeit_mode(actions):
    env = vector(illegal="forfeit")
    env.reset(seed=0)
    with pytest.raises(IllegalMove):
        env.step(actions)


@pytest.mark.parametrize(
    "preset, keywords",
    [
        *((preset, {"seat": "random"}) for preset in st_env.PRESETS),
        ("st2", {"seat": 0, "opponent": "odds", "claims": "manual", "dict_keys": ("obs", "mask")}),
        ("st1", {"seat": 1, "opponent": "greedy", "illegal": "forfeit"}),
    ],
)
def test_the_vector_environment_equals_gymnasiums_own_over_the_single_one(preset, keywords):
    same_step = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": AutoresetMode.SAME_STEP}}
    ours, theirs = vector(preset, 5, **keywords), vector(preset, 5, **keywords, **same_step)
    assert ours.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    rng, games = np.random.default_rng(0), 0
    for seeds in ([4, 3, 2, 1, 0], None):
        assert data_equivalence(ours.reset(seed=seeds), theirs.reset(seed=seeds), exact=True)
        for _ in range(70):
            masks = ours.action_masks()
            assert masks.any(1).all()
            actions = pick(masks, rng)
            if "illegal" in keywords:
                actions = np.where(rng.random(5) < 0.05, masks.argmin(1), actions)
            (*got, info), (*wanted, their_info) = ours.step(actions), theirs.step(actions)
            assert data_equivalence(got[0], wanted[0], exact=True)
            assert np.array_equal(got[1:], wanted[1:]) and not got[1][~got[2]].any()
            assert data_equivalence(list(info.pop("final_obs", [])), list(their_info.pop("final_obs", [])))
            assert data_equivalence(info, their_info, exact=True)
            games += got[2].sum()
    assert games >= 10


def test_one_seed_deals_as_the_batch_does():
    observations, _ = vector("st1", 8).reset(seed=5)
    assert np.array_equal(observations, st_env.Batch("st1", 8, seed=5).observe())
    assert len(np.unique(observations, axis=0)) == 8


@pytest.mark.parametrize("opponent", ["ismcts:20", "ppo"])
def test_searchers_and_networks_are_opponents_too(opponent):
    env, rng = vector("st1", 2, opponent=opponent, seat=1), np.random.default_rng(0)
    env.reset(seed=0)
    assert sum(env.step(pick(env.action_masks(), rng))[2].sum() for _ in range(30)) >= 2


@pytest.mark.parametrize("make", [single, vector])
def test_after_an_opponent_fails_the_learner_never_moves_for_it(make):
    spy = Spy(patience=0)
    env = make(opponent=spy)
    env.reset(seed=0)
    with pytest.raises(AgentError, match="nonsense"):
        env.step(env.action_masks().argmax(-1))
    with pytest.raises(SchottenError, match="call reset"):
        env.step(np.zeros(env.action_space.shape, int))
    spy.patience = 10**9
    env.reset()
    env.step(env.action_masks().argmax(-1))


def test_a_rendering_hides_the_opponents_hand():
    env = single(seat=1, render_mode="ansi")
    env.reset(seed=0)
    theirs, mine = env.game.position()["hands"]
    assert set(mine) <= set(env.render().split()) and not set(theirs) & set(env.render().split())


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize(
    "keywords, words",
    [
        ({"seat": 2}, '0, 1 or "random"'),
        ({"seat": True}, '0, 1 or "random"'),
        ({"opponent": "ods"}, "did you mean 'odds'"),
        ({"preset": "st1"}, "use SchottenTotten-v0"),
        ({"cauldron": 1}, "did you mean 'cauldrons'"),
        ({"illegal": "ignore"}, "forfeit"),
        ({"dict_keys": "ab"}, "dict_keys"),
        ({"dict_keys": ("a", "a")}, "dict_keys"),
        ({"viewer": "attacker_0"}, "what the learner may know"),
        ({"seat": 1, "colours": 2, "max_value": 2, "hand_size": 3}, "before seat 1 has a move"),
    ],
)
def test_bad_keywords(make, keywords, words):
    with pytest.raises(SchottenError, match=words):
        make(IDS["st2"], **keywords).reset(seed=0)


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: single().step(0), "call reset"),
        (lambda: single().action_masks(), "call reset"),
        (lambda: single().reset(seed=-1), "a seed"),
        (lambda: vector().step([0] * 4), "call reset"),
        (lambda: vector().reset(seed=[1, 2]), "one seed or 4"),
        (lambda: vector().reset(options={"reset_mask": np.ones(4, bool)}), "reset_mask"),
        (lambda: vector(size=0), "num_envs"),
        (lambda: vector(size=10**6), "num_envs"),
        (lambda: vector(render_mode="ansi"), "sync"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(SchottenError, match=words):
        call()


class Noting:
    """A batched opponent that notes the games in which it is asked."""

    def __init__(self):
        self.asked = {}

    def act(self, views):
        for i in range(len(views)):
            self.asked.setdefault(int(views.game[i]), []).append(views.history(i))
        return views.mask.argmax(1)


def test_an_opponent_and_a_seat_take_over_at_the_next_reset():
    env, other = gymnasium.make("st_agents:SchottenTotten2-v0", opponent="greedy"), Noting()
    env.reset(seed=0)
    env.opponent, env.seat = other, 1
    env.step(np.array([env.action_masks().argmax()]))
    assert (env.seat, other.asked) == (0, {})
    env.reset()
    assert (env.seat, len(other.asked)) == (1, 1)
    env.opponent = "odds"
    env.reset()
    assert (env.opponent.name, len(other.asked)) == ("odds", 1)
    env.opponent = Noting
    env.reset()
    assert env.opponent.name == "Noting" and len(env.game.record()["moves"]) == 1
    for name, value in (("opponent", "ods"), ("seat", 2)):
        with pytest.raises(st_env.SchottenError):
            setattr(env, name, value)


def test_in_a_vector_each_game_changes_its_opponent_when_it_is_dealt_anew():
    envs, other = (
        gymnasium.make_vec("st_agents:SchottenTotten2-v0", 4, opponent="greedy", autoreset_mode="SameStep"),
        Noting(),
    )
    envs.reset(seed=0)
    envs.opponent, envs.seat, ended = other, 1, np.zeros(4, int)
    while ended.min() < 2:
        ended += envs.step(envs.action_masks().argmax(1)[:, None])[2]
        assert (len(other.asked), envs.seat.tolist()) == (ended.sum(), (ended > 0).tolist())
    for histories in other.asked.values():
        assert len(histories[0]) == 6
        assert all(later[: len(earlier)] == earlier for earlier, later in itertools.pairwise(histories))


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
def test_next_step_autoreset_equals_gymnasiums_own(illegal):
    options = {"id": "st_agents:SchottenTotten2-v0", "num_envs": 3, "seat": "random", "illegal": illegal}
    ours = gymnasium.make_vec(**options, autoreset_mode=gymnasium.vector.AutoresetMode.NEXT_STEP)
    theirs = gymnasium.make_vec(**options, vectorization_mode="sync")
    results, ended = [each.reset(seed=[1, 2, 3]) for each in (ours, theirs)], 0
    for step in range(120):
        masks = results[0][-1]["action_mask"]
        np.testing.assert_equal((results[0][:-1], masks), (results[1][:-1], results[1][-1]["action_mask"]))
        actions = masks.argmin(1) if illegal == "forfeit" and step % 25 == 9 else masks.argmax(1)
        results = [each.step(actions) for each in (ours, theirs)]
        ended += results[0][2].sum()
    assert ended > 6


def test_vector_wrappers_take_next_step_autoreset():
    envs = gymnasium.make_vec("st_agents:SchottenTotten2-v0", 2, autoreset_mode="next_step")
    wrappers = gymnasium.wrappers.vector
    wrapped = wrappers.RecordEpisodeStatistics(wrappers.DtypeObservation(envs, np.float32))
    (_, info), steps = wrapped.reset(seed=0), 0
    while "episode" not in info:
        observations, *_, info = wrapped.step(info["action_mask"].argmax(1))
        steps += 1
    assert (observations.dtype, info["episode"]["l"].max()) == (np.float32, steps)


def test_episode_statistics_are_right_by_default_on_this_version_of_gymnasium():
    envs = gymnasium.make_vec("st_agents:SchottenTotten2-v0", 1)
    wrapped = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    info, moves, lengths = wrapped.reset(seed=0)[1], [0], []
    while len(lengths) < 3:
        moves[-1] += bool(info["action_mask"].any())
        info = wrapped.step(info["action_mask"].argmax(1))[-1]
        if "episode" in info:
            lengths.append(info["episode"]["l"][0])
            moves.append(0)
    assert lengths == moves[:3]
