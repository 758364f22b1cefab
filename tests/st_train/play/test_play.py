"""`schotten play` in a terminal, `schotten analyse` and `schotten replay`."""

import io
import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from PIL import Image

import st_agents
import st_env
from compose import cards_in, compose, play, position
from seating import MAIN_CARD, played_out
from st_train._play.records import from_record
from st_train._play.saves import Saves
from st_train.cli import main

ROOT = Path(__file__).parents[3]
PLAY = "play --against greedy --hints odds"
PROGRAM = [sys.executable, "-m", "st_train"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder. Returns standard output, or the message of a refusal."""
    monkeypatch.chdir(tmp_path)

    def command(line, typed="", code=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        out, command.errors = capsys.readouterr()
        assert (stop.value.code or 0) == code, command.errors
        return command.errors if code else out

    return command


def write(name, data):
    Path(name).write_text(json.dumps(data if isinstance(data, dict) else data.record()))
    return name


def read(name):
    return from_record(json.loads(Path(name).read_text()))


def flat(text):
    return " ".join(text.split())


class Person(io.StringIO):
    """Reads the record that is kept before each prompt, and types a move for it."""

    def __init__(self, name):
        super().__init__()
        self.name, self.seen = name, set()

    def readline(self, limit):
        contest = read(self.name)
        view = contest.view(contest.player)
        self.seen |= set(cards_in(view))
        return st_agents.load("random", contest.rules).choose(view, contest.legal_moves()).lower() + "\r\n"


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("preset", st_env.PRESETS)
def test_a_whole_game_fits_80_columns_and_hides_what_is_hidden(run, preset, seat):
    person = Person("game.json")
    out = run(f"play --against random --rules {preset} --seat {seat} --seed 4 --save game.json", person)
    assert read("game.json").outcome and "schotten replay game.json" in out
    assert max(map(len, out.splitlines())) <= 80 and "\x1b" not in out and "\n! " not in out
    assert set(MAIN_CARD.findall(out.rpartition("\n> ")[0])) <= person.seen


@pytest.mark.parametrize("flags, games", [("--rules st2 --match --seat defender", 2), ("--rounds 3", 3)])
def test_a_match(run, flags, games):
    result = json.loads(run(f"play --against odds {flags} --seed 1 --save m.json --json", Person("m.json")))
    match = read("m.json")
    assert len(match.games) == games and "Your opponent wins the match" in run.errors
    assert (result["winner"], result["reason"]) == match.outcome and result["seat"] != result["winner"]


def test_it_says_what_the_opponent_did_and_why_a_claim_held(run):
    write("a.json", compose("st1", hands="R7 / G1", lanes={3: "R5 R6 / G9 B9 Y9"}))
    out = flat(run(f"{PLAY} --resume a.json", "r7 3\n"))
    assert "You claim stone 3: R5 R6 R7 (colour run totalling 18) beats G9 B9 Y9" in out
    assert "Your opponent plays G1 on stone" in out


def test_a_mistyped_move_gets_the_reason_and_another_try(run):
    write("a.json", compose("st1", hands="R7 / G1"))
    typed = "\ufeffG1@1\nR7@10\nR7\nhnit\nundo\n\x1b[2J\n" + "x" * 5000 + "\n\n7r @ 2\n"
    out = flat(run(f"{PLAY} --resume a.json --save b.json", typed))
    for reason in ("G1 is not in your hand", "numbered 1 to 9", "name a lane too", "did you mean 'hint'"):
        assert reason in out
    assert out.count("! ") == 7 and "\x1b" not in out
    assert read("b.json").record()["moves"][0] == "R7@2"


def test_the_commands(run):
    write("a.json", compose("st2-tactics-v0", hands="R7 R8 desert / G1", lanes={4: "R1 B2 / G9"}))
    out = run(f"{PLAY} --resume a.json", "help\nmoves\nhint\nrules\nunseen\ntable\nquit\nR7@1\n")
    assert "  R7 R8 @ 1 2 3 5 6 7\n  desert, retreat 4\n" in out
    assert "How odds ranks the moves" in out and "damaging 4 tiles" in flat(out)
    assert "  R0 .  R2 R3 R4 R5 R6 .  .  R9 R10 R11\n" in out
    assert max(map(len, out.splitlines())) <= 80
    assert os.listdir() == ["a.json"]


def test_the_default_opponent_is_ppo_with_a_win_estimate(run):
    out = run("play", "hint\n")
    assert "against ppo" in out and re.search(r"Win estimate: \d+%", out)


def test_the_default_opponent_and_adviser_are_ppo(run):
    out = run("play", "hint\n")
    assert "against ppo" in out and "How ppo-v3+search:1000 ranks" in out


def test_undo_takes_back_a_whole_turn_and_its_answer(run):
    write("a.json", compose("st1-tactics", hands="R7 R8 / G1 G2"))
    run(f"{PLAY} --resume a.json --save b.json", "R7@1\nmain\nundo\nR8@2\ntactic\n")
    assert read("b.json").record()["moves"][:2] == ["R8@2", "draw tactic"]


@pytest.mark.parametrize("flags", ["--seat 1", "--match --seat 1"])
def test_the_printed_command_resumes_in_the_same_seat(run, flags):
    first = run(f"{PLAY} {flags} --seed 2")
    before = Path("games/st1-1.json").read_bytes()
    move = read("games/st1-1.json").legal_moves()[0]
    second = run(first.splitlines()[-1].strip().removeprefix("schotten "), f"{move}\n")
    assert re.search(r"\(you\).*\n.*", first)[0] in second
    assert Path("games/st1-1.json").read_bytes() == before
    assert read("games/st1-2.json").player == 1 and "games/st1-2.json" in second


def test_a_resumed_game_keeps_its_opponent_unless_that_would_load_code(run):
    run("play --against greedy~0.5 --seed 2")
    assert "against greedy~0.5" in run("play --resume games/st1-1.json")
    Path("bot.py").write_text("class Bot:\n def choose(self, view, legal): return legal[0]")
    run("play --against bot.py:Bot --save mine.json")
    assert "add --against bot.py:Bot" in run("play --resume mine.json", code=2)


@pytest.mark.parametrize(
    "text", ["", '{"opponent": "greedy"', '{"opponent": "greedy", "seat": 2, "deal": ""}']
)
def test_a_damaged_seating_is_named_and_never_swaps_the_opponent(run, text):
    run(f"{PLAY} --save mine.json")
    Path(".mine.json.seating").write_text(text)
    for flags in ("", "--against odds", "--seat 0"):
        refusal = flat(run(f"play --resume mine.json {flags}", code=2))
        assert refusal.count(".mine.json.seating") == 1 and "give --against and --seat" in refusal
    assert "against odds" in run("play --resume mine.json --against odds --seat 0")


@pytest.mark.parametrize("name", ["a.json", "games/a.json"])
def test_the_same_web_command_goes_on_from_the_latest_move(run, monkeypatch, name):
    def one_move(lobby, *_):
        (table,) = lobby._tables.values()
        opponents.append(table.open_game.opponent.name)
        table.change(table.version, lambda open_game: open_game.play(open_game.legal_moves()[0]))
        while table.state()["thinking"]:
            pass

    monkeypatch.setattr("st_train._play.web.serve", one_move)
    monkeypatch.setattr("st_train._play.web.Lobby.warm_up", lambda self: None)
    Path("games").mkdir()
    before, opponents = Path(write(name, st_env.Game("st1", 0))).read_bytes(), []
    for flags in ("--against greedy", "", ""):
        run(f"play --web --port 0 --resume {name} {flags}")
    (kept,) = Path("games").glob("*.json")
    assert len(read(kept).record()["moves"]) == 6 and opponents == ["greedy"] * 3
    assert kept == Path(name) or Path(name).read_bytes() == before


def test_no_file_is_overwritten_unless_asked(run):
    before = Path(write("mine.json", st_env.Game("st1", 1))).read_bytes()
    move = st_env.Game("st1", 1).legal_moves()[0]
    assert "already exists" in run(f"{PLAY} --save mine.json", code=2)
    out = run(f"{PLAY} --resume mine.json", f"{move}\nsave mine.json\nsave my copy.json\nsave my copy.json\n")
    assert out.count("already exists") == 1 and Path("mine.json").read_bytes() == before
    run(f"{PLAY} --resume mine.json --save ./mine.json", f"{move}\n")
    assert read("mine.json").record()["moves"][0] == read("my copy.json").record()["moves"][0] == move


def test_a_file_that_someone_else_changed_is_left_alone(tmp_path):
    saves, record = Saves(folder=tmp_path), st_env.Game("st1", 1).record()
    path = saves.keep(record)
    assert Saves(folder=tmp_path).keep(record) != path
    path.write_text("notes")
    assert json.loads(saves.keep(record).read_text()) == record and path.read_text() == "notes"
    with pytest.raises(st_env.FileError, match="already exists"):
        saves.write(path, record)


def test_a_game_that_cannot_be_saved_goes_on_with_a_warning(run):
    Path("games").touch()
    moves = st_env.Game("st1", 1).legal_moves()
    out = run(f"{PLAY} --seed 1", f"{moves[0]}\nsave here.json\n{moves[-1]}\n")
    assert out.count("not being saved") == 1 and len(read("here.json").record()["moves"]) == 4
    assert "cannot write" in run(f"{PLAY} --save games/a.json", code=2)


@pytest.mark.parametrize("fault, code", [("KeyboardInterrupt", 0), ("ValueError(legal[0])", 2)])
def test_a_stop_in_the_opponents_turn_leaves_the_person_to_move(run, fault, code):
    Path("bot.py").write_text(f"class Bot:\n def choose(self, view, legal): raise {fault}")
    move = st_env.Game("st1", 1).legal_moves()[0]
    said = run("play --against bot.py:Bot --seed 1", f"{move}\n", code)
    assert ("raised ValueError: ??@1" if code else "before your last move") in said
    assert read("games/st1-1.json").player == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_and_ctrl_c_in_a_real_terminal(tmp_path, no_colour):
    ours, theirs = os.openpty()
    env = os.environ | {"NO_COLOR": no_colour, "TERM": "xterm"}
    command = [*PROGRAM, *PLAY.split(), "--seed", "1"]
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path, env=env
    ) as child:
        os.close(theirs)

        def until(end):
            shown = b""
            while end not in shown:
                shown += os.read(ours, 4096)
            return shown

        try:
            assert (b"\x1b[1;9" in until(b"> ")) == (not no_colour)
            os.write(ours, st_env.Game("st1", 1).legal_moves()[0].encode() + b"\n")
            until(b"> ")
            # Python's readline can miss a signal that comes just as the prompt appears.
            for _ in range(30):
                child.send_signal(signal.SIGINT)
                if select.select([ours], [], [], 2)[0]:
                    break
            assert b"Traceback" not in until(b"--resume games/st1-1.json")
            assert child.wait(60) == 0
        finally:
            child.kill()
            os.close(ours)
    assert len(read(tmp_path / "games/st1-1.json").record()["moves"]) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_web_table_resumes_a_record_and_stops_cleanly(tmp_path):
    write(tmp_path / "a.json", play(compose("st2", hands="R7 / G1"), "R7@1"))
    command = [*PROGRAM, "play", "--web", "--port", "0", "--resume", "a.json", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=tmp_path) as child:
        try:
            url, _, key = json.loads(child.stdout.readline())["url"].partition("#table=")
            assert url.startswith("http://127.0.0.1:")
            state = httpx.get(f"{url}api/tables/{key}", trust_env=False, timeout=60).json()
            assert state["opponent"] == "ppo-v3" and "oil 1" in state["legal"]
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60) == (b"", b"") and child.returncode == 0
        finally:
            child.kill()


@pytest.mark.parametrize(
    "line, cause",
    [
        ("play --against nobody", "unknown agent 'nobody'"),
        (f"{PLAY} --hints nobody", "unknown agent 'nobody'"),
        (f"{PLAY} --seat 2", "--seat is 0"),
        (f"{PLAY} --port 1", "go with --web"),
        (f"{PLAY} --rules st2 --rounds 3", "always two games"),
        (f"{PLAY} --resume missing.json", "cannot read missing.json"),
        (f"{PLAY} --resume over.json", "already finished"),
        (f"{PLAY} --resume open.json --rules st2", "is a record of st1"),
        (f"{PLAY} --resume open.json --match", "not such a match"),
        ("analyse", "name a file"),
        ("analyse table.json --hand R1", "not both"),
        ("analyse table.json --rules st2", "is of st1"),
        ("analyse table.json --move 1", "go with a record"),
        ("analyse waiting.json", "the other player's view"),
        ("analyse over.json", "with --move"),
        ("analyse open.json --move 1", "stays hidden"),
        ("analyse --hand 'R1 R1'", "more than once: R1"),
        ("analyse --hand R1 --lane R2", "write it like"),
        ("analyse --hand R1 --lane '10: R2'", "no lane 10"),
        ("analyse --hand R1 --lane '1: R2' --lane '1: R3'", "given twice"),
        ("analyse --hand R1 --lane '1: G1 G2 G3 / B1 B2 B3'", "add 'first' or 'second'"),
        ("analyse --rules st1-tactics --hand R1 --lane '1: spy/'", "--tactics-played"),
        ("replay table.json", "not a record"),
        ("replay wrong.json", "move 1: cannot play pass"),
        ("replay over.json --gif over.json", "ends in .gif"),
        ("replay over.json --move 999", "--move must be"),
        ("replay over.json --game 2", "from 1 to 1"),
        ("replay over.json --seconds nan", "--seconds must be"),
    ],
)
def test_bad_input_gets_one_message(run, line, cause):
    game = st_env.Game("st1", 1)
    write("table.json", game.position())
    write("waiting.json", game.view(1))
    write("wrong.json", game.record() | {"moves": ["pass"]})
    write("open.json", play(game, game.legal_moves()[0]))
    write("over.json", played_out(game))
    message = run(line, code=2)
    assert cause in message and message.count("\n") == 1


@pytest.mark.parametrize("agent", ["odds", "ppo"])
def test_a_position_its_view_and_the_typed_table_rank_alike(run, agent):
    lanes = {1: "G1 G2 G3 / owner=0", 3: "G9 B9 / R5 R6 mud", 5: "P1 P5 O9 / Y1 Y5 spy first=1"}
    hands = "B1 B2 B3 B4 B5 B6 fog / R7 joker1"
    data = position("st1-tactics", hands=hands, lanes=lanes, discard="O1", player=1, tactics_played=[1, 1])
    typed = (
        "--rules st1-tactics --seat 1 --hand '7r, Joker 1' --lane '1: / G1 G2 G3 lost' --discard O1"
        " --lane '3: R5 R6 / G9 B9 mud' --lane '5: Y1 Y5 spy first / P1 P5 O9'"
        " --tactics-played 1/1 --their-tactics 1"
    )
    view = st_env.Game.from_position(data).view(1)
    sources = (write("position.json", data), write("view.json", view), typed)
    results = [json.loads(run(f"analyse {source} --agent {agent} --json")) for source in sources]
    assert results[0] == results[1] == results[2]
    shares = [each["probability"] for each in results[0]["moves"]]
    assert {each["move"] for each in results[0]["moves"]} == set(st_env.Game.from_view(view).legal_moves())
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1, abs=1e-4)
    assert (results[0]["win"] is None) == (agent == "odds")


def test_a_move_of_a_record_is_analysed_from_before_it(run):
    game = played_out(st_env.Game("st2", 1))
    result = json.loads(run(f"analyse {write('a.json', game)} --move 3 --agent odds --json"))
    assert result["moves"][0]["move"] == result["played"] == game.record()["moves"][2]


def test_the_examples_of_analyse_in_the_manual_and_the_help(run):
    manual = (ROOT / "docs/playing.md").read_text().replace("\\\n", "")
    Path("view.json").write_text(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    lines = re.findall(r"^schotten (analyse (?:--|view).*)", manual, re.MULTILINE)
    lines += re.findall(r"Example: schotten (.*?) (?:Arguments|Options):", flat(run("analyse --help")))
    assert len(lines) >= 4
    for line in lines:
        assert "ranks the moves" in run(f"{line} --agent odds")


@pytest.mark.parametrize("kind", [st_env.Game, st_env.Match])
def test_replay_gives_the_result(run, kind):
    contest = played_out(kind("st2", 1))
    Path("a.json").write_text(json.dumps(contest.record(), indent=1), "utf-16")
    result = json.loads(run("replay a.json --json"))
    assert (result["winner"], result["reason"]) == contest.outcome and result["finished"]
    out = run("replay a.json")
    assert ("wins the match" in out) == (kind is st_env.Match) and "The Attacker damages tile" in flat(out)
    assert max(map(len, out.splitlines())) <= 80


def test_replay_keeps_the_secrets_of_an_unfinished_game(run):
    game = compose("st1-tactics", hands="recruit B1 / R1 R2", top="G1 G2 G3")
    write("a.json", play(game, "recruit, draw main, draw main, draw main, pick B1, pick G2"))
    assert set(MAIN_CARD.findall(run("replay a.json") + run("replay a.json --step", "\n" * 9))) == {
        "R1",
        "R2",
    }
    assert "pick B1" in run("replay a.json --reveal")
    result = json.loads(run("replay a.json --json"))
    assert (result["winner"], result["reason"], result["finished"]) == (None, None, False)


def test_replay_steps_both_ways(run):
    out = run(f"replay {write('a.json', played_out(st_env.Game('st1', 1)))} --step", "\n\nb\n999\n9\nq\n\n")
    assert re.findall(r"^Move (\d+) of", out, re.MULTILINE) == ["0", "1", "2", "1", "9"]


def test_a_gif_has_a_frame_for_each_move_of_a_match(run):
    Path("out").mkdir()
    Path("out/match.gif").write_text("mine")
    run(f"replay {shlex.quote(str(ROOT / 'tests/samples/match.json'))} --gif out/match.gif --seconds 0.5")
    assert Path("out/match-earlier-1.gif").read_text() == "mine"
    with Image.open("out/match.gif") as gif:
        assert gif.n_frames == 13 + 3 and gif.info["duration"] == 500
        gif.seek(12)
        assert gif.info["duration"] == 4000
