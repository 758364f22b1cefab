"""Prompts, concurrent moves, and the example bot against a mock endpoint on this machine."""

import http.server
import itertools
import json
import re
import runpy
import threading
import time
from pathlib import Path

import pytest

import st_env
import st_train
from st_env import render

ROOT = Path(__file__).parents[3]
MINI = st_env.rules(ROOT / "configs" / "mini-st2.toml")
BOTS = """
import os, threading, time
from helper import last

meeting, is_met = threading.Barrier(4, timeout=60), []

class Meets:
    def choose(self, view, legal):
        if not is_met:
            meeting.wait()
            is_met.append(True)
        assert vars(os).setdefault("seat", view["viewer"]) == view["viewer"]
        return last(legal)

class Plain:
    def choose(self, view, legal):
        return last(legal)

class Late(Plain):
    def choose(self, view, legal):
        time.sleep(600 * ("R0" in view["hands"][view["viewer"]]))
        return last(legal)

class Crashes:
    def choose(self, view, legal):
        os._exit(3)
"""


@pytest.fixture(autouse=True)
def _with_bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bots.py").write_text(BOTS)
    Path("helper.py").write_text("def last(moves):\n    return moves[-1]\n")


@pytest.mark.parametrize("preset", st_env.PRESETS)
def test_a_prompt_has_the_rules_the_position_and_the_moves_and_no_hidden_card(preset):
    batch = st_env.Batch(preset, 1, seed=0, autoreset=False)
    while not batch.done[0]:
        game = batch.game(0)
        text, view = render.prompt(game.view(game.player)), game.view(game.player)
        rules, rest = text.split("\nPOSITION\n")
        assert all(words in rules for words in render.primer(game.rules).values())
        assert rest.splitlines()[-3].split(", ") == game.legal_moves()
        assert set(re.findall(r"\b[RGBYPO]\d+\b", rest)) == set(
            re.findall(r"\b[RGBYPO]\d+\b", json.dumps(view))
        )
        batch.step(batch.random_actions())
    with pytest.raises(st_env.PositionError, match="for the player to move"):
        render.prompt(st_env.Game(preset, 0).view(1))


def test_concurrent_moves_are_under_way_at_once_and_change_no_game():
    together = st_train.evaluate("bots.py:Meets", "random", MINI, 8, concurrency=8, judge_seconds=0)
    in_turn = st_train.evaluate("bots.py:Plain", "random", MINI, 8, workers=1)
    assert (together.pairs, together.score_by_seat) == (in_turn.pairs, in_turn.score_by_seat)


def test_no_more_moves_than_the_concurrency_are_under_way():
    class Counts:
        lock, now, most = threading.Lock(), 0, 0

        def choose(self, view, legal):
            with self.lock:
                self.now += 1
                self.most = max(self.most, self.now)
            time.sleep(0.005)
            with self.lock:
                self.now -= 1
            return legal[0]

    (bot := Counts()).own_lock = threading.Lock()  # So that it stays in this process.
    st_train.tournament([bot, "random", "greedy"], MINI, 10, concurrency=3)
    assert bot.most == 3


def test_a_late_move_forfeits_its_own_game_alone_and_a_crash_is_named():
    arguments = {"concurrency": 8, "judge_seconds": 0, "save_games": "games"}
    result = st_train.evaluate(
        "bots.py:Late", "random", MINI, 8, move_seconds=1, on_fault="forfeit", **arguments
    )
    games = [st_env.Game.from_record(json.loads(path.read_text())) for path in Path("games").iterdir()]
    cut = [game for game in games if not game.outcome]
    assert 0 < len(cut) == result.faults["bots.py:Late"] < 8
    assert all("R0" in game.view(game.player)["hands"][game.player] for game in cut)
    with pytest.raises(st_train.Unfinished, match="Crashes ended with exit code 3"):
        st_train.evaluate("bots.py:Crashes", "random", MINI, 8, concurrency=4)


@pytest.fixture
def endpoint(monkeypatch):
    """It is slow, fails in three ways, answers badly in three, and otherwise names the first legal move."""
    numbers, state = itertools.count(), {"is_hopeless": False, "keys": set()}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
            legal, number = messages[0]["content"].splitlines()[-3].split(", "), next(numbers) % 23
            state["keys"].add((self.path, self.headers["Authorization"]))
            time.sleep(0.01)
            if number == 0:
                return self.send_error(503)
            if number == 1:
                return None  # The connection is dropped.
            bad = {3: "I would play Z99@1.", 4: None, 5: " or ".join(legal * 2)} if len(messages) == 1 else {}
            content = (
                "Pass the salt" if state["is_hopeless"] else bad.get(number, f"Hmm.\n**{legal[0].lower()}**")
            )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                b"<html>"
                if number == 2
                else json.dumps({"choices": [{"message": {"content": content}}]}).encode()
            )

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {"OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1/", "LLM_MODEL": "mock"}
        for key, value in (settings | {"OPENAI_API_KEY": "key", "no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(key, value)
        Path("llm.py").write_text(
            (ROOT / "examples" / "llm_bot.py").read_text().replace("(0.25, 1, 2, 4, 8, 16)", "[0.01] * 6")
        )
        yield state
        server.shutdown()


def test_the_example_bot_plays_what_a_bad_service_means_and_goes_on_after_a_fault(endpoint):
    arguments = {"games": 6, "concurrency": 4, "out": "out", "judge_seconds": 0}
    endpoint["is_hopeless"] = True
    with pytest.raises(st_train.Unfinished, match="named no legal move in 3 answers"):
        st_train.evaluate("llm.py:Bot", "random", MINI, **arguments)
    endpoint["is_hopeless"] = False
    result = st_train.evaluate("llm.py:Bot", "random", MINI, save_games="llm", **arguments)
    Path("helper.py").write_text("def last(moves):\n    return moves[0]\n")
    st_train.evaluate("bots.py:Plain", "random", MINI, 6, save_games="first", workers=1)
    moves = [
        [json.loads(x.read_text())["moves"] for x in sorted(Path(each).iterdir())]
        for each in ("llm", "first")
    ]
    assert moves[0] == moves[1] and not result.faults
    assert endpoint["keys"] == {("/v1/chat/completions", "Bearer key")}


def test_an_answer_must_name_one_whole_move():
    move_in, legal = (
        runpy.run_path(str(ROOT / "examples" / "llm_bot.py"))["move_in"],
        ["R1@1", "R11@1", "oil 1"],
    )
    answers = ["R1@1?\n`r11@1`.", "```\nOil 1\n```", "R1@12", "R1@1 or oil 1", ""]
    assert [move_in(each, legal) for each in answers] == ["R11@1", "oil 1", None, None, None]
