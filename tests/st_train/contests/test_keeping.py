"""Contests that keep their games in a folder, and go on from there."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import filelock
import numpy as np
import pytest

import st_agents
import st_env
import st_train
from contests import SAMPLES, schotten
from st_train import Unfinished, evaluate
from st_train._engine import Journal, Journaled, engine
from st_train._engine.journal import read_moves

MINI = st_env.rules(Path(__file__).parents[3] / "configs" / "mini-st2.toml")
# It notes each view that it is paid for, and hangs at the move that a file names.
PAID = """
import json, os, time

class Bot:
    def choose(self, view, legal):
        if os.path.exists("hang") and os.path.exists("paid") and len(open("paid").readlines()) >= 40:
            open("hanging", "w").close()
            time.sleep(600)
        with open("paid", "a") as file:
            file.write(json.dumps(view) + "\\n")
        return "nonsense" if os.path.exists("fussy") and len(legal) == 7 else legal[-1]
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def played(monkeypatch):
    """The sizes of the chunks that are played in this process."""
    sizes, play = [], engine.play_chunk

    def counting(agents, job):
        sizes.append(job[0].size)
        return play(agents, job)

    monkeypatch.setattr(engine, "play_chunk", counting)
    return sizes


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


CONTESTS = {
    "eval": lambda games, **more: evaluate("greedy", "random", "st2", games, **more),
    "match": lambda games, **more: evaluate("greedy", "random", "st2", games, match=True, **more),
    "rate": lambda games, **more: st_train.rate("greedy", games=games, **more),
    "tournament": lambda games, **more: st_train.tournament(
        ["greedy", "random", "odds"], games=games, **more
    ),
}


@pytest.mark.parametrize("name", CONTESTS)
def test_no_game_is_played_twice_however_many_are_asked_for(name, played):
    contest = CONTESTS[name]
    few, more = contest(6, workers=1), contest(20, workers=1)
    wanted = more.games
    played.clear()
    assert contest(6, out="out", workers=1) == few
    assert contest(20, out="out", workers=1) == more
    assert contest(6, out="out", workers=1) == few
    assert sum(played) == wanted
    stored = json.loads(Path("out", f"{name.replace('match', 'eval')}.json").read_text())
    assert (stored["games"], stored["finished"]) == (few.games, True)


@pytest.mark.parametrize("more", [[], ["--concurrency", "3"]], ids=["in turn", "concurrent"])
def test_a_kill_loses_only_the_moves_in_flight(more):
    Path("bot.py").write_text(PAID.replace('"paid"', '"PAID".lower()').replace('"hang"', '"HANG".lower()'))
    Path("hang").touch()
    words = ["eval", "bot.py:Bot", "random", "--games", "6", "--out", "out", "--workers", "1", "--json"]
    with subprocess.Popen([sys.executable, "-m", "st_train", *words, *more]) as command:
        while not Path("hanging").exists():
            assert command.poll() is None
            time.sleep(0.05)
        time.sleep(0.3)
        command.kill()
    Path("hang").unlink()
    result = evaluate("bot.py:Bot", "random", games=6, out="out", save_games="games", workers=1)
    paid = Path("paid").read_text().splitlines()
    assert len(paid) == len(set(paid)) > 100
    assert result == evaluate("bot.py:Bot", "random", games=6, save_games="again", workers=1)
    assert [*contents("games").values()] and sorted(contents("games").values()) == sorted(
        contents("again").values()
    )


def test_a_forfeit_gets_no_second_chance(monkeypatch):
    class Fussy:
        is_fussy = True

        def __reduce__(self):
            raise TypeError

        def choose(self, view, legal):
            return "nonsense" if self.is_fussy and len(view["deck"]) < 9 else legal[0]

    bot, arguments = Fussy(), {"games": 2, "on_fault": "forfeit", "out": "out", "judge_seconds": 0}
    with monkeypatch.context() as patch:  # As if it were killed before its chunks were stored.
        patch.setattr(engine.Engine, "_keep", lambda *_: False)
        first = evaluate(bot, "random", MINI, **arguments)
    bot.is_fussy = False
    assert first.faults == {"Fussy": 2} and evaluate(bot, "random", MINI, **arguments) == first


def test_a_damaged_or_foreign_file_is_named_and_passed_over(played):
    first = evaluate("greedy", "random", games=10, out="out")
    job = min(Path("out/jobs").iterdir())
    job.write_bytes(job.read_bytes()[:-9])
    Path("out/jobs/notes.txt").write_text("mine")
    Path(f"{job}.moves").write_text("1 2\n")
    with pytest.warns() as caught:
        assert evaluate("greedy", "random", games=10, out="out") == first
    told = sorted(str(each.message) for each in caught)
    assert [each.split()[0] for each in told] == [
        str(job),
        f"{job}.moves",
        os.path.join("out", "jobs", "notes.txt"),
    ]
    assert played == [5, 5, 5] and Path("out/jobs/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("eval greedy odds", "holds the games of greedy, random"),
        ("eval greedy random --seed 1", "seed = 0"),
        ("eval greedy random --rules st2", "rules = "),
        ("eval greedy random --match", "rounds = None"),
        ("rate greedy", "holds the games of 'schotten eval'"),
        ("tournament greedy random", "holds the games of 'schotten eval'"),
        ("exploit greedy --steps 1", "holds a contest"),
        ("balance", "holds no study"),
        ("train", "is not empty"),
    ],
)
def test_another_commands_folder_is_refused_and_left_as_it_is(words, cause, capfd):
    evaluate("greedy", "random", games=2, out="out")
    before = contents()
    code, out, err = schotten(capfd, *words.split(), "--out", "out")
    assert (code, out) == (2, "") and cause in err and contents() == before


def test_a_changed_bot_and_a_studys_folder_are_refused():
    Path("bot.py").write_text("class Bot:\n    def choose(self, view, legal):\n        return legal[0]\n")
    evaluate("bot.py:Bot", "random", MINI, 2, out="out")
    Path("bot.py").write_text(Path("bot.py").read_text().replace("0", "-1"))
    with pytest.raises(st_env.FileError, match=r"bot\.py:Bot before it was changed"):
        evaluate("bot.py:Bot", "random", MINI, 2, out="out")
    Path("study").mkdir()
    Path("study/study.json").write_text("{}")
    with pytest.raises(st_env.FileError, match="holds a study"):
        evaluate("odds", "random", out="study")
    assert os.listdir("study") == ["study.json"]


@pytest.mark.parametrize(
    "words", ["eval odds random", "rate odds", "tournament odds random", "exploit odds", "puzzles odds"]
)
def test_every_folder_is_locked(words, capfd):
    os.mkdir("out")
    with filelock.FileLock("out/.lock"):
        code, _, err = schotten(capfd, *words.split(), "--out", "out")
        assert code == 2 and "another command is writing" in err and os.listdir("out") == [".lock"]


def test_a_full_disk_loses_no_result(capfd, monkeypatch):
    wanted, sync, printed = evaluate("greedy", "random", games=20), os.fsync, []

    def full_once_begun(file):
        if Path("out/contest.json").exists():
            printed.append(capfd.readouterr().out)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(file)

    monkeypatch.setattr(os, "fsync", full_once_begun)
    code, _, err = schotten(capfd, "eval", "greedy", "random", "--games", 20, "--out", "out", "--json")
    shown = json.loads(printed[-1])  # Before the file of the results was begun.
    assert (
        code == 2 and "No space left" in err and (shown["score"], shown["finished"]) == (wanted.score, True)
    )
    with pytest.raises(Unfinished, match="No space left") as caught:
        evaluate("greedy", "random", games=20, out="out")
    assert caught.value.is_complete and caught.value.results == wanted


def test_a_stored_contest_goes_on_with_its_games_its_moves_and_its_judging(played, monkeypatch):
    shutil.copytree(SAMPLES / "contest", "out")
    before = json.loads(Path("out/eval.json").read_text())
    monkeypatch.setattr(engine, "judge_games", None)
    result = evaluate("ismcts:3", "greedy", MINI, 8, out="out", judge_seconds=0.01, workers=1).to_dict()
    assert result["without_luck"] == before["without_luck"] is not None and not played
    assert result["pairs"] == before["pairs"]
    monkeypatch.setattr("st_agents._bots.Ismcts._score", None)
    assert evaluate("ismcts:3", "greedy", MINI, 10, out="out", judge_seconds=0, workers=1).games == 10


def test_eval_shows_each_agents_time_and_against_itself_only_the_seats(capfd):
    lines = schotten(capfd, "eval", "greedy", "greedy", "--rules", "st2", "--games", 50)[1].splitlines()
    scores = [float(line.split()[2].rstrip("%")) for line in lines[1:3]]
    assert [line.split()[1] for line in lines[1:3]] == ["Attacker", "Defender"] and sum(scores) == 100
    assert len(lines) == 4 and lines[3].startswith("A move takes greedy")
    fast, slow = evaluate("random", "ismcts:200", games=2, workers=1).seconds_per_move
    assert 0 < fast < slow


def test_saved_records_name_their_players():
    evaluate("greedy", "random", games=2, match=True, save_games="games")
    for seat, path in enumerate(sorted(Path("games").iterdir())):
        match, names = (
            st_env.Match.from_record(json.loads(path.read_text())),
            ("greedy", "random")[:: 1 - 2 * seat],
        )
        assert [match.players, *(game.players for game in match.games)] == [names, names, names[::-1]]
        assert st_env.Game.from_record(match.games[1].record()).players == names[::-1]


def test_a_journal_asks_again_when_the_cards_in_view_are_as_they_were():
    """Such as after `mud`, or after a claim by the other player."""
    views, answers = st_env.Batch("st1", 1, seed=0).views(), iter(range(9))

    class Counting(st_agents.Agent):
        def _act(self, views):
            return np.flatnonzero(views.mask)[[next(answers)]]

    def three_moves():
        known = read_moves(Path("moves"))[0] if Path("moves").exists() else {}
        agent = Journaled(Counting("counting", views.rules), Journal(known, Path("moves")), batched=True)
        return [agent.act(views)[0] for _ in range(3)]

    assert three_moves() == three_moves() == list(np.flatnonzero(views.mask)[:3])
    assert next(answers) == 3
