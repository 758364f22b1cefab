"""Ratings on the fixed ladder, weaker players, and what a result says of its making."""

import hashlib
import json
import signal
from importlib import resources
from pathlib import Path

import numpy as np
import pytest

import st_agents
import st_env
import st_train
from contests import CHANCY_BOT, schotten, untrained
from st_train._contests import ladder
from st_train._engine import engine
from st_train._stats import Interval, Pairs, Rating, placed


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_published_ladder_never_changes():
    ladder = json.loads(resources.files("st_train._contests").joinpath("ladder-1.json").read_bytes())
    assert hashlib.sha256(json.dumps(ladder).encode()).hexdigest()[:16] == "9042ad577e93a8fe"
    assert st_train.rate("greedy", "st2", games=20).scores == {
        "ppo-v1": 0.05,
        "odds": 0.0,
        "odds~0.5": 0.05,
        "greedy": 0.75,
        "greedy~1": 0.7,
        "random": 1.0,
    }


def test_an_anchor_is_placed_where_it_stands(capfd):
    code, out, _ = schotten(capfd, "rate", "odds", "--rules", "st2", "--games", 200, "--workers", 1, "--json")
    result = json.loads(out)
    assert code == 0 and result["protocol"] is None and result["anchors"]["odds"] == 0
    assert (
        abs(result["elo"]) < 1.5 * (result["interval"][1] - result["elo"]) < 70
        and result["seconds_per_move"] > 0
    )
    assert result["scores"]["random"] > result["scores"]["odds"] > result["scores"]["ppo-v1"]
    text = schotten(capfd, "rate", "random", "--games", 2)[1]
    assert "Elo" in text and "ladder-1" not in text


def test_only_the_whole_protocol_bears_its_name(monkeypatch):
    monkeypatch.setattr(ladder, "GAMES", 4)
    assert [st_train.rate("greedy", games=each).protocol for each in (None, 2)] == ["ladder-1", None]
    play, jobs = engine.play_chunk, iter(range(10))
    monkeypatch.setattr(
        engine,
        "play_chunk",
        lambda *job: signal.raise_signal(signal.SIGINT) if next(jobs, None) is None else play(*job),
    )
    with pytest.raises(KeyboardInterrupt) as stop:
        st_train.rate("greedy", workers=1)
    assert (stop.value.results.games, stop.value.results.protocol) == (20, None)


def test_the_interval_covers_the_truth_with_anchors_that_are_off():
    rng, truth, covered = np.random.default_rng(0), np.array([-300, 0, 100]), {0: 0, 30: 0}
    for _ in range(200):
        known = truth + rng.normal(0, 30 / 1.96)
        results = [Pairs.of(rng.random((2, 500)) < 1 / (1 + 10 ** ((elo - 50) / 400))) for elo in truth]
        for margin in covered:
            low, high = placed(results, [Rating(x, Interval(x - margin, x + margin)) for x in known]).interval
            covered[margin] += low < 50 < high
    assert covered[0] < 160 and 182 <= covered[30] <= 198


@pytest.mark.parametrize("rules", ["st1-tactics", st_env.rules("st2", retreat=False)])
def test_other_rules_have_no_ladder(rules):
    with pytest.raises(st_env.SchottenError, match="a ladder for st1 and st2"):
        st_train.rate("odds", rules)


def test_a_result_has_the_version_and_each_agents_hash():
    Path("bot.py").write_text(CHANCY_BOT)
    result = st_train.evaluate(untrained(Path("net.pt"), "st1"), "bot.py:Bot", games=2).to_dict()
    assert result["version"] == st_env.__version__
    for name, file in (("net.pt", "net.pt"), ("bot.py:Bot", "bot.py")):
        assert result["hashes"][name] == {name: hashlib.sha256(Path(file).read_bytes()).hexdigest()}


@pytest.mark.parametrize("pair", [("ppo-v1", "ppo-v1"), ("net.pt", "./net.pt"), ("odds", "ODDS")])
def test_against_itself_an_agent_plays_no_game_twice(pair):
    untrained(Path("net.pt"), "st1")
    st_train.evaluate(*pair, games=30, save_games="games")
    assert len({path.read_text() for path in Path("games").iterdir()}) == 30


@pytest.mark.parametrize("name", ["greedy", "odds", "ppo-v1"])
def test_a_weaker_player_slips_at_its_rate_to_its_next_best_moves(name):
    views = st_env.Batch("st2", size=2000, seed=1).views()
    agent = st_agents.load(name, "st2")
    best, scored = agent.act(views), agent._score(views)
    assert (st_agents.load(f"{name}~0", "st2").act(views) == best).all()
    assert (st_agents.load(f"{name}~1", "st2").act(views) != best).all()
    played = st_agents.load(f"{name} ~ .3", "st2").act(views)
    assert 0.26 < (played != best).mean() < 0.34
    ends = np.cumsum(views.mask.sum(1))[:-1]
    for action, actions, scores in zip(played, *(np.split(each, ends) for each in scored[:2]), strict=True):
        assert (scores > scores[actions == action]).sum() <= 3


def test_a_users_bot_can_be_weakened_too():
    Path("bot.py").write_text("class Bot:\n    def choose(self, view, legal):\n        return legal[0]\n")
    game = st_env.Game("st1", 0)
    assert (
        st_agents.load("bot.py:Bot~1", "st1").choose(game.view(0), game.legal_moves())
        != game.legal_moves()[0]
    )
    assert st_train.evaluate("bot.py:Bot~0.5", "odds~0.5", games=2).agents == ("bot.py:Bot~0.5", "odds~0.5")


@pytest.mark.parametrize(
    "text", ["odds~30", "odds~30%", "odds~-0.1", "odds~0,3", "odds~.1~.1", "ppo~.3+search"]
)
def test_a_senseless_chance_says_what_to_write(text):
    with pytest.raises(st_agents.AgentError, match=r"~0\.3"):
        st_agents.load(text, "st1")
