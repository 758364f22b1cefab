"""`evaluate` and `schotten eval`."""

import json
import random
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import st_agents
import st_env
from contests import CHANCY_BOT, FAILING_BOT, as_released, outline, sample, schotten, untrained
from st_env import Game, Match, SchottenError
from st_train import Sprt, Unfinished, evaluate
from st_train._arena import EVALUATION, scores_by_seat
from st_train._contests import pairings
from st_train._engine import engine
from st_train.cli._contest import percent


@pytest.fixture(autouse=True)
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chancy.py").write_text(CHANCY_BOT)
    (tmp_path / "failing.py").write_text(FAILING_BOT)


def saved(folder):
    """Each saved record by deal and seat, with the score that its name states."""
    names = {tuple(path.stem.split("-")): json.loads(path.read_text()) for path in folder.glob("deal*")}
    return {
        (int(deal[4:]), int(seat[4:])): (record, ["loss", "draw", "win"].index(result) / 2)
        for (deal, seat, result), record in names.items()
    }


def score_of(outcome, player):
    return 0.5 if outcome.winner is None else float(outcome.winner == player)


@pytest.mark.parametrize("preset", st_env.PRESETS)
def test_the_saved_games_are_paired_and_add_up_to_the_scores(preset, tmp_path):
    result = evaluate("random", "random", preset, 19, seed=3, save_games="games")
    games = saved(tmp_path / "games")
    assert result.games == len(games) == 20
    for (deal, seat), (record, score) in games.items():
        assert score == score_of(Game.from_record(record).outcome, seat)
        other = games[deal, 1 - seat][0]
        assert other["deck"] == record["deck"] and other["moves"] != record["moves"]
    assert len({tuple(record["deck"]) for record, _ in games.values()}) == 10
    first, second = (np.mean([games[deal, seat][1] for deal in range(1, 11)]) for seat in range(2))
    assert result.score_by_seat == pytest.approx((first, second))
    assert (result.score, result.player0_score) == pytest.approx(
        ((first + second) / 2, (first + 1 - second) / 2)
    )


def test_deals_come_from_the_evaluation_stream_however_they_are_cut(monkeypatch):
    rules, whole = st_env.rules("st2"), evaluate("random", "random", "st2", 600, seed=5)
    direct = scores_by_seat(rules, *(st_agents.load("random", rules) for _ in "ab"), 300, 5, EVALUATION)
    assert whole.score_by_seat == pytest.approx(direct.mean(axis=1))
    monkeypatch.setattr(pairings, "BATCHED_DEALS", 37)
    assert (
        evaluate("random", "random", "st2", 600, seed=5) == whole != evaluate("random", "random", "st2", 600)
    )
    assert evaluate("random", "random", "st2", 600, seed=6).pairs != whole.pairs


def test_workers_change_nothing_for_a_network_and_a_bot_that_uses_chance(tmp_path):
    network = untrained(tmp_path / "net.pt", "st1")
    for name, workers in (("here", 1), ("pool", 2)):
        evaluate(network, "chancy.py:Bot", games=30, workers=workers, save_games=name)
    assert saved(tmp_path / "here") == saved(tmp_path / "pool") != {}


@pytest.mark.parametrize("preset, rounds", [("st1", 3), ("st1-tactics", None), ("st2", None)])
def test_matches_are_scored_as_match_scores_them(preset, rounds, tmp_path):
    result = evaluate("random", "random", preset, 60, match=True, rounds=rounds, save_games="games")
    records = saved(tmp_path / "games")
    matches = {key: Match.from_record(record) for key, (record, _) in records.items()}
    scores = [score_of(match.outcome, seat) for (_, seat), match in matches.items()]
    assert scores == [score for _, score in records.values()]
    assert (result.games, result.rounds, result.score) == (60, rounds or 2, pytest.approx(np.mean(scores)))
    if preset == "st2":
        assert any(match.replays for match in matches.values())


def test_the_participants_of_a_match_change_seats():
    seats = []

    class Spy:
        unpicklable = threading.Lock()

        def choose(self, view, legal):
            if not any(lane["sides"][view["viewer"]] for lane in view["lanes"]):
                seats.append(view["viewer"])
            return legal[0]

    evaluate(Spy(), "random", games=2, match=True, rounds=3)
    assert seats == [0, 1, 0, 1, 0, 1]
    with pytest.raises(SchottenError, match="Spy cannot be pickled"):
        evaluate(Spy(), "random", workers=2)


def test_a_bot_is_not_shown_a_deal_from_both_seats():
    class Remembers:
        seat = None

        def choose(self, view, legal):
            assert self.seat in (None, view["viewer"])
            self.seat = view["viewer"]
            return legal[0]

    assert evaluate(Remembers(), Remembers(), games=6).games == 6


def test_the_sequential_test_stops_as_soon_as_it_is_settled(tmp_path):
    won = evaluate("odds", "greedy", sprt=Sprt(), save_games="games")
    assert won.verdict == "high" and won.games == len(saved(tmp_path / "games")) < 500
    assert evaluate("odds", "greedy", games=won.games - 2, sprt=Sprt()).verdict is None
    assert evaluate("random", "greedy", games=200, sprt=Sprt()).verdict == "low"


def test_memory_does_not_grow_with_the_games():
    def peak(games):
        tracemalloc.start()
        evaluate("random", "random", games=games, workers=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    assert peak(40_000) < 1.1 * peak(4000)


@pytest.mark.parametrize(
    "bot, message",
    [("Raises", "raised KeyError: 'oops' (failing.py, line 10)"), ("Cheats", "played 'R1@99', which is not")],
)
def test_a_failing_bot_is_reported_with_its_game_and_the_results_so_far(bot, message, capfd, tmp_path):
    (tmp_path / "failed-game.json").write_text("mine")
    code, out, err = schotten(capfd, "eval", "random", f"failing.py:{bot}", "--json", "--seed", 2)
    data = json.loads(out)
    assert code == 2 and message in err and "failed-game-2.json" in err
    assert all(line.startswith("  ") for line in err.splitlines()[1:])  # Only the bot's own frames follow.
    assert (tmp_path / "failed-game.json").read_text() == "mine"
    game = Game.from_record(json.loads((tmp_path / "failed-game-2.json").read_text()))
    assert game.view(game.player)["hands"][game.player][0] == "G1"
    assert not data["finished"] and 0 < data["games"] < 2000
    assert data["pairs"] == list(evaluate("random", f"failing.py:{bot}", games=data["games"], seed=2).pairs)


def test_a_bot_that_fails_at_once_leaves_no_results():
    with pytest.raises(Unfinished, match="played None") as caught:
        evaluate("failing.py:Hopeless", "random")
    assert caught.value.results is None and caught.value.failures[0].record["moves"] == []


def test_ctrl_c_prints_the_results_so_far(capfd, monkeypatch):
    def until_the_second(agents, job, play=engine.play_chunk):
        if job[0].start:
            raise KeyboardInterrupt
        return play(agents, job)

    monkeypatch.setattr(engine, "play_chunk", until_the_second)
    code, out, _ = schotten(capfd, "eval", "random", "random")
    assert code == 130 and "1,024 games" in out and "Stopped early" in out


def test_json_is_one_object_whatever_a_bot_prints(capfd):
    code, out, err = schotten(capfd, "eval", "chancy.py:Noisy", "random", "--games", 4, "--json")
    assert code == 0 and "more noise" in err
    assert outline(as_released(json.loads(out))) == outline(sample("evaluation.json"))
    assert json.loads(out)["format"] == sample("evaluation.json")["format"]


def test_the_table_names_the_seats(capfd):
    code, out, _ = schotten(capfd, "eval", "greedy", "random", "--rules", "st2", "--match", "--sprt")
    assert code == 0 and "matches" in out and "starting as Defender" in out and "more than 50.0%" in out


def test_a_narrow_interval_gets_more_digits():
    assert percent(0.5, (0.48, 0.52)) == "50.0% (48.0 to 52.0)"
    assert percent(0.0011, (0.0009, 0.0013)) == "0.11% (0.09 to 0.13)"


def test_ppo_is_the_shipped_network_of_the_rules(tmp_path, monkeypatch):
    network = untrained(tmp_path / "weights/ppo-v3/st2.pt", "st2")
    monkeypatch.setattr("st_agents._networks._shipped.SHIPPED", tmp_path / "weights")
    monkeypatch.setattr("st_train._jobs.agents._here", threading.local())
    shipped, own = (evaluate(each, "odds", "st2", games=60, workers=1) for each in (" PPO", network))
    assert (shipped.pairs, shipped.score_by_seat) == (own.pairs, own.score_by_seat)


def test_saving_overwrites_nothing(tmp_path):
    evaluate("random", "random", games=2, save_games="games")
    before = saved(tmp_path / "games")
    with pytest.raises(SchottenError, match="already exists"):
        evaluate("odds", "random", games=2, seed=1, save_games="games")
    assert saved(tmp_path / "games") == before


@pytest.mark.parametrize(
    "words, cause",
    [
        ("odd random", "did you mean 'odds'"),
        ("odds missing.py:Bot", "cannot load missing.py:Bot"),
        ("odds random --games 0", "games must be"),
        ("odds random --games 99999999999", "games must be"),
        ("odds random --rounds 3", "add --match"),
        ("odds random --match --rounds 3 --rules st2", "always two games"),
        ("odds random --sprt-bounds 0.6 0.5", "low < high"),
        ("odds random --sprt-error 0", "error rates"),
        ("odds random --workers 0", "workers must be"),
        ("odds random --save-games chancy.py", "cannot make the folder"),
        ("odds random --save-games out --games 200000", "can be saved"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(words, cause, capfd, tmp_path):
    code, out, err = schotten(capfd, "eval", *words.split(), "--json")
    assert (code, out, len(err.splitlines())) == (2, "", 1) and cause in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chancy.py", "failing.py"]


def test_another_thread_that_draws_on_random_changes_no_game():
    class Chancy:
        def __init__(self, disturbed):
            self.disturbed = disturbed

        def choose(self, view, legal):
            if self.disturbed:  # As a Dask worker's timers do.
                thread = threading.Thread(target=lambda: random.random())
                thread.start()
                thread.join()
            return random.choice(legal)

    plain = random.choice
    for folder, disturbed in (("calm", False), ("disturbed", True)):
        evaluate(Chancy(disturbed), "random", games=2, workers=1, save_games=folder)
    calm, disturbed = (
        sorted(path.read_text() for path in Path(name).iterdir()) for name in ("calm", "disturbed")
    )
    assert calm == disturbed
    assert len(calm) == 2
    assert random.choice is plain
