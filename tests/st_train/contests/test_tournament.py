"""`tournament` and `schotten tournament`."""

import dataclasses
import io
import json

import pytest
from PIL import Image

from contests import FAILING_BOT, as_released, outline, sample, schotten, untrained
from st_env import Game, SchottenError
from st_train import Unfinished, tournament


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_bots_are_ranked_and_the_files_are_written_once(capfd, tmp_path):
    words = [
        "tournament",
        "greedy",
        "random",
        "odds",
        "--rules",
        "st2",
        "--games",
        "200",
        "--self-play",
        "--anchor",
        "greedy",
        "--out",
        "ladder",
        "--json",
    ]
    code, out, _ = schotten(capfd, *words)
    data = json.loads(out)
    assert code == 0 and data == json.loads((tmp_path / "ladder/tournament.json").read_text())
    assert outline(as_released(data)) == outline(sample("tournament.json"))
    assert data["format"] == sample("tournament.json")["format"]
    odds, greedy, random = (data["ratings"][name] for name in ("odds", "greedy", "random"))
    assert random["interval"][1] < greedy["elo"] == 0 < odds["interval"][0]
    assert list(data["ratings"]) == ["odds", "greedy", "random"]
    table = data["cross_table"]
    assert (
        table["odds"]["greedy"] == pytest.approx(1 - table["greedy"]["odds"])
        and table["odds"]["greedy"] > 0.7
    )
    attacker, defender = data["seat_ratings"]["random"]  # A random Attacker seldom wins.
    assert attacker["elo"] < defender["elo"] - 150
    assert Image.open(tmp_path / "ladder/tournament.png").width > 1000
    (tmp_path / "ladder/contest.json").unlink()  # As an earlier version left it.
    code, out, err = schotten(capfd, *words)
    assert (code, out) == (2, "") and "already exists" in err


def test_two_agents_get_seat_ratings_in_st2_only(capfd):
    code, out, _ = schotten(
        capfd, "tournament", "random", "greedy", "--rules", "st2", "--games", 20, "--self-play"
    )
    assert code == 0 and "as Attacker" in out
    assert [each.games for each in tournament(["random", "greedy"], "st2", 20).pairings] == [20]
    assert len(tournament(["random", "greedy", "odds"], "st2", 20).seat_ratings) == 3
    assert tournament(["random", "greedy"], games=20).seat_ratings == {}


def test_an_agent_does_not_repeat_its_games_against_itself():
    itself = tournament(["greedy", "random"], "st2", 200, self_play=True).pairings[1]
    assert itself.agents == ("greedy", "greedy") and itself.pairs[0] > 0 and itself.pairs[4] > 0


def test_a_folder_of_snapshots_is_a_cross_play_matrix(tmp_path):
    names = [f"run/snapshots/{steps:012}.pt" for steps in (1, 2, 4)]
    for seed, name in enumerate(names):
        untrained(tmp_path / name, "st1", seed)
    result = tournament(["run/snapshots"], games=8)
    assert sorted(result.ratings) == names and result.games == 24


def test_pairings_with_search_may_be_shorter():
    result = tournament(["random", "greedy", "ismcts:5"], games=20, search_games=2, workers=1)
    assert [pairing.games for pairing in result.pairings] == [20, 2, 2]


def test_a_failing_bot_stops_only_its_own_pairings(capfd, tmp_path):
    (tmp_path / "failing.py").write_text(FAILING_BOT)
    agents = ["random", "failing.py:Raises", "greedy", "failing.py:Hopeless"]
    code, out, err = schotten(capfd, "tournament", *agents, "--games", 400, "--out", "out", "--workers", 1)
    data = json.loads((tmp_path / "out/tournament.json").read_text())
    games = {tuple(each["agents"]): each["games"] for each in data["pairings"]}
    assert code == 2 and "Stopped early" in out and "KeyError" in err and not data["finished"]
    assert games.pop(("random", "greedy")) == 400 and games and max(games.values()) < 400
    assert sorted(data["ratings"]) == sorted(agents[:3])
    records = list((tmp_path / "out").glob("failed-game*.json"))
    assert len(records) == 5 and all(
        Game.from_record(json.loads(each.read_text())).legal_moves() for each in records
    )
    with pytest.raises(Unfinished) as caught:
        tournament(["random", "failing.py:Hopeless"], "st2", games=2)
    assert caught.value.results is None


def test_a_cycle_is_printed(capfd, monkeypatch):
    result = tournament({"rock": "random", "paper": "random", "shears": "random"}, games=2)
    result = dataclasses.replace(result, cycles=[("rock", "shears", "paper")])
    monkeypatch.setattr("st_train.cli.tournament.play_tournament", lambda *args, **options: result)
    assert "rock beats shears beats paper beats rock" in schotten(capfd, "tournament", "a")[1]


def test_names_stay_text_in_the_plot():
    result = tournament({r"$\oops$": "random", "_" + "long" * 30: "greedy"}, games=2, anchor=r"$\oops$")
    assert any(label.get_text().startswith(r"$\oops$") for label in result.plot().axes[0].get_yticklabels())
    assert Image.open(io.BytesIO(result.plot()._repr_png_())).format == "PNG"


@pytest.mark.parametrize(
    "agents, options, cause",
    [
        (["odds"], {}, "from 2 to 64"),
        (["odds"] * 65, {}, "from 2 to 64"),
        (["odds", " Odds"], {}, "entered twice"),
        (["odds", "random"], {"anchor": "rando"}, "did you mean 'random'"),
        (["odds", "random"], {"search_games": 0}, "search games must be"),
    ],
)
def test_bad_input_is_refused(agents, options, cause, tmp_path):
    with pytest.raises(SchottenError, match=cause):
        tournament(agents, out="out", **options)
    assert not (tmp_path / "out").exists()
