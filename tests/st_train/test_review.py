"""`schotten review`."""

import json
from pathlib import Path

import pytest

import st_agents
import st_env
import st_train
from compose import compose
from contests import schotten
from st_train._judge import review_game

MINI = st_env.rules(Path(__file__).parents[2] / "configs" / "mini-st2.toml")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def walked(game, *moves):
    games = [game]
    for move in moves:
        games.append(games[-1].copy())
        games[-1].play(move)
    return games


def test_the_points_lost_are_what_a_player_scores_below_the_judge(capfd):
    st_train.evaluate("greedy~0.5", "greedy", MINI, 200, save_games="games", workers=1)
    truth = 100 * (0.5 - st_train.evaluate("greedy~0.5", "greedy", MINI, 20_000, 1, workers=1).score)
    Path("games/notes.txt").write_text("mine")
    Path("games/cut.json").write_text('{"format": 1, "rul')
    code, out, err = schotten(capfd, "review", "games", "--judge", "greedy", "--workers", 1, "--json")
    result = json.loads(out)
    weak, judge = (result["players"][name] for name in ("greedy~0.5", "greedy"))
    assert code == 0 and "notes.txt" in err and "cut.json" in err and len(result["passed_over"]) == 2
    assert weak["games"] == 200 and 0 < weak["loss_interval"][0] < truth < weak["loss_interval"][1]
    assert weak["loss"] == pytest.approx(sum(each["loss"] for each in weak["by_phase"].values()))
    assert abs(judge["loss"]) < 3
    losses = [each["loss"] for each in result["mistakes"]]
    assert losses == sorted(losses, reverse=True) and losses[0] > 20
    for each in result["mistakes"]:
        moves = json.loads(Path(each["file"]).read_text())["moves"]
        assert moves[each["move"] - 1 :][: len(each["played"])] == each["played"]


def test_a_retreat_is_judged_with_the_card_that_follows():
    """Any retreat from tile 1 is harmless, and then R3 breaches tile 4."""
    game = compose("st2", hands="R3 P9", lanes={1: "B5 /", 4: "R0 G0 B0 / R9 G9 B9 Y9 damaged"}, deck=None)
    judge = st_agents.load("ppo", "st2")
    (kept,) = review_game(judge, walked(game, "retreat 1", "R3@4")).turns
    (lost,) = review_game(judge, walked(game, "retreat 4", "P9@2")).turns
    assert (kept.played, kept.loss) == (["retreat 1", "R3@4"], 0)
    assert (lost.played, lost.better[-1]) == (["retreat 4", "P9@2"], "R3@4") and lost.loss > 0.05
    assert review_game(judge, walked(game, "retreat 1")).turns == []


@pytest.mark.parametrize("preset", ["st1-tactics", "st2-tactics", "st1-2004"])
def test_every_move_of_a_game_with_tactic_cards_is_in_one_turn(preset):
    batch = st_env.Batch(preset, 1, seed=1, history=True, autoreset=False)
    start = batch.game(0)
    while not batch.done[0]:
        batch.step(batch.random_actions())
    moves = batch.game(0).record()["moves"]
    turns = review_game(st_agents.load("greedy", preset), walked(start, *moves)).turns
    assert [move for turn in turns for move in turn.played] == moves and len(turns) < len(moves)


def test_an_unfinished_game_keeps_the_other_hand_secret_and_unnamed_players_get_their_seats(capfd):
    game = st_env.Game(MINI, 0)
    for _ in range(3):
        game.play(game.legal_moves()[0])
    Path("game.json").write_text(json.dumps(game.record()))
    assert [*st_train.review("game.json").players] == ["Defender"]
    game.players = ("=x", "\x1b[31mred")
    Path("game.json").write_text(json.dumps(game.record()))
    assert "?[31mred" in schotten(capfd, "review", "game.json")[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.json"], "cannot read missing.json"),
        (["."], "there is no record"),
        (["view.json"], "view.json: this is a position"),
        (["view.json", "--judge", "ppo+search"], "too slow to judge"),
    ],
)
def test_bad_input_is_refused(words, cause, capfd):
    Path("view.json").write_text(json.dumps(st_env.Game("st1", 0).view(0)))
    code, out, err = schotten(capfd, "review", *words)
    assert (code, out) == (2, "") and cause in err
