"""Users' agents of every form: classes, batched ones, subclasses and programs."""

import io
import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

import st_agents
import st_env
import st_train
from contests import schotten
from st_train._play.engine import serve_moves
from st_train._play.open_game import OpenGame

EXAMPLES = Path(__file__).parents[3] / "examples"
FORMS = """
import st_agents

class Plain:
    def choose(self, view, legal):
        return legal[-1]

class Recalling:
    def choose(self, view, legal, history):
        assert history[0][0] == view["viewer"] and history[0][1].startswith("got ")
        return legal[-1]

class Batched:
    def act(self, views):
        assert views.history(0)[0][1].startswith("got ")
        return views.mask.shape[1] - 1 - views.mask[:, ::-1].argmax(1)

class PlainAgent(Plain, st_agents.Agent): ...

class RecallingAgent(Recalling, st_agents.Agent):
    def __init__(self, depth=1):
        self.depth = depth

class BatchedAgent(Batched, st_agents.Agent):
    def __init__(self, name, rules, seed):
        super().__init__(name, rules, seed)
        assert self.rules.num_actions

class OneSeat(Plain):
    def choose(self, view, legal):
        assert vars(self).setdefault("seat", view["viewer"]) == view["viewer"]
        return legal[0]
"""
PROGRAM = """
import json, os, sys
with open(f"seen-{os.getpid()}", "w") as log:
    for line in sys.stdin:
        print(line, end="", file=log, flush=True)
        print(json.dumps({"move": json.loads(line)["legal"][-1].lower(), "thought": 1}), flush=True)
    print('"closed"', file=log)
"""
PYTHON = f"cmd:{shlex.quote(sys.executable)}"
SPELLINGS = [
    *(
        f"forms.py:{name}"
        for name in ("Recalling", "Batched", "PlainAgent", "RecallingAgent", "BatchedAgent")
    ),
    f"{PYTHON} program.py",
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("forms.py").write_text(FORMS)
    Path("program.py").write_text(PROGRAM)


@pytest.mark.parametrize("spelling", SPELLINGS, ids=range(6))
def test_every_form_plays_the_same_everywhere(spelling):
    def results(each):
        game, agent = st_env.Game("st2-tactics-v0", 0), st_agents.load(each, "st2-tactics-v0")
        return (
            st_train.evaluate(each, "random", "st2-tactics-v0", 12, workers=1).pairs,
            st_train.balance(rules="st1", agents=each, games=6, workers=1)["turns"],
            agent.act(st_env.Batch(game.rules, 3, 0, history=True).views()).tolist(),
            agent.choose(game.view(0), game.legal_moves()),
            agent.analyse(game.view(0), game.history(0)),
            OpenGame(game, 1, agent).think(),
        )

    assert results(spelling) == results("forms.py:Plain")


@pytest.mark.parametrize("spelling", [SPELLINGS[1], SPELLINGS[-1]], ids=["batched", "program"])
def test_they_can_be_trained_against_and_exploited(spelling):
    tiny = {"games": 2, "network": "odds", "lane_width": 8, "trunk_width": 8, "move_width": 8}
    assert st_train.exploit(spelling, "st1", 4, steps=1, settings=tiny, search=30, workers=1).games == 4
    agent = st_agents.load(spelling, "st1")
    assert st_train.train(tiny, out="run", opponent=agent, steps=1, workers=1, monitor_games=0).finished


def test_a_subclass_gets_the_method_that_it_lacks():
    class Chooses(st_agents.Agent):
        def choose(self, view, legal):
            return legal[0]

    class Acts(st_agents.Agent):
        def act(self, views):
            return views.mask.argmax(1)

    batch = st_env.Batch("st2", 3, seed=0)
    game = batch.game(0)
    np.testing.assert_array_equal(Chooses().act(batch.views()), Acts().act(batch.views()))
    assert Acts().choose(game.view(0), game.legal_moves()) == game.legal_moves()[0]
    with pytest.raises(st_agents.AgentError, match="no method choose"):
        st_agents.load(st_agents.Agent, "st2")


@pytest.mark.parametrize("name", ["random", "odds", "ppo"])
def test_wrapping_a_built_in_agent_changes_no_game(name):
    class Wrapper:
        def act(self, views):
            return st_agents.load(name, views.rules).act(views)

    wrapped, bare = (st_train.evaluate(each, "greedy", "st2", 20, workers=1) for each in (Wrapper, name))
    assert wrapped.pairs == bare.pairs


def test_act_refuses_what_is_not_its_own():
    agent = st_agents.load("odds", "st1")
    with pytest.raises(st_env.SchottenError, match="loaded for st1"):
        agent.act(st_env.Batch("st2", 1).views())
    with pytest.raises(st_env.SchottenError, match=r"batch\.views\(\)"):
        agent.act(st_env.Batch("st1", 1))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda views: views.mask.argmin(1), r"played action \d+ \(\w+@\d\), which is not a legal"),
        (lambda views: np.full(len(views), 10**9), "played action 1000000000, which"),
        (lambda views: views.mask.argmax(1)[:, None], r"must return 2 action numbers.*\(2, 1\)"),
        (lambda views: views.mask.argmax(1) / 1, "of float64"),
        (lambda views: 1 / 0, r"raised ZeroDivisionError.*, line \d+"),
    ],
)
def test_a_batched_bots_fault_is_named(answer, cause):
    class Bot:
        def act(self, views):
            return answer(views)

    with pytest.raises(st_train.Unfinished, match=cause):
        st_train.evaluate(Bot, "random", games=4, workers=1)


def test_no_instance_holds_both_hands_in_a_study():
    assert st_train.balance(rules="st2", agents="forms.py:OneSeat", games=4, workers=1)["games"] == 4


def test_a_program_is_started_once_for_each_seat_and_its_input_is_closed():
    st_train.evaluate(SPELLINGS[-1], "random", st_env.rules("st2", cauldrons=1), 8, match=True, workers=1)
    logs = [[json.loads(line) for line in path.read_text().splitlines()] for path in Path().glob("seen-*")]
    assert [log.pop() for log in logs] == ["closed"] * 2
    assert sorted([*{request["view"]["viewer"] for request in log}] for log in logs) == [[0], [1]]
    assert not [child for child in psutil.Process().children() if "program.py" in child.cmdline()]
    games = {}
    for request in logs[0] + logs[1]:
        assert list(request) == ["game", "view", "legal", "history", "options"]
        earlier = games.get(request["game"], [])
        assert request["history"][: len(earlier)] == earlier and request["game"] < 2**53
        games[request["game"]] = request["history"]
    assert len(games) >= 16
    assert (request["options"]["cauldrons"], request["options"]["hand_size"]) == (1, 6)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("exit(3)", "ended with exit code 3"),
        ("print('ready'); input()", "wrote 'ready', but an answer is one line"),
        ("input(); print('[1]')", "wrote '[1]'"),
        ("input(); print('x' * 10**6)", "but an answer is one line"),
        ("input(); print('{\"move\": 95}')", "played 95, which is not a legal"),
    ],
)
def test_a_programs_fault_is_named_with_its_game(code, cause, capfd):
    status, _, errors = schotten(
        capfd, "eval", f"{PYTHON} -uc {shlex.quote(code)}", "random", "--workers", "1"
    )
    assert status == 2 and cause in errors and Path("failed-game.json").exists()


def test_a_file_that_is_no_checkpoint_gets_advice():
    Path("bot.js").write_text("")
    for spelling, advice in (("bot.js", "'cmd:node bot.js'"), ("forms.py", "forms.py:Bot")):
        with pytest.raises(st_agents.AgentError, match=advice):
            st_agents.load(spelling, "st1")


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize("preset", st_env.PRESETS)
def test_the_javascript_bot_beats_random(preset):
    spelling = f"cmd:node {shlex.quote(str(EXAMPLES / 'bot.js'))}"
    assert st_train.evaluate(spelling, "random", preset, 30, workers=1).score > 0.6


def test_the_engine_is_a_program_that_plays_as_its_agent():
    engine = f"{PYTHON} -m st_train engine forms.py:Batched"
    results = [
        st_train.evaluate(each, "random", "st2", 6, workers=1).pairs for each in (engine, SPELLINGS[1])
    ]
    assert results[0] == results[1]


def test_the_engine_takes_the_rules_from_each_view():
    games, answers = [st_env.Game(preset, 0) for preset in st_env.PRESETS], io.StringIO()
    lines = "\r\n\r\n".join(json.dumps({"view": game.view(0), "new": 1}) for game in games)
    serve_moves("odds", 0, io.BytesIO(lines.encode("utf-8-sig")), answers)
    expected = [st_agents.load("odds", game.rules).choose(game.view(0), game.legal_moves()) for game in games]
    assert [json.loads(line) for line in answers.getvalue().splitlines()] == [{"move": x} for x in expected]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"view": None}, 'an object with a "view"'),
        ({"legal": ["pass"]}, "none of the moves"),
        ({"legal": 1}, "a list of moves"),
        ({"history": [[0, "got Z9"]]}, r"history\[1\]"),
    ],
)
def test_the_engine_names_a_bad_line(more, cause):
    line = json.dumps({"view": st_env.Game("st1", 0).view(0)} | more).encode()
    with pytest.raises(st_env.SchottenError, match=f"line 2: .*{cause}"):
        serve_moves("forms.py:Batched", 0, io.BytesIO(b"\n" + line), io.StringIO())
