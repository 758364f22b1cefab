"""What the releases played and stored, in samples/release-1 and -2. None of it may ever be written anew."""

import gzip
import hashlib
import io
import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import st_agents
import st_env
import st_train
from contests import schotten
from released import carried_on
from st_agents._kernels.choice import best_rows, move_counts
from st_agents._networks._checkpoints import open_checkpoint
from st_agents._networks._encodings import ENCODINGS
from st_agents._networks._shipped import SHIPPED
from st_env._games import records_of
from st_env._games.states import views_of
from st_train._migrations import VERSIONS_OF_0_2
from st_train._play import Seating

RELEASE = Path(__file__).with_name("samples") / "release-1"
PLAY = {key.replace("st2-tactics", "st2-tactics-v0"): x for key, x in np.load(RELEASE / "play.npz").items()}
SECOND = RELEASE.with_name("release-2")
COURSES = {
    (release, name): course
    for release in (RELEASE, SECOND)
    for name, course in json.loads((release / "pickles.json").read_text()).items()
}
FROZEN = {
    "odds": "52e8ef8541a7",
    "ppo-v1": "c2c0f7c0ae77",
    "ppo-v2": "a3ac96d5f066",
    "ppo-v3": "1e60438b1170",
    "zero-v1": "42c148828fee",
}
GUESSED = st_env.rules("st2-tactics-v0")
# The scores of ppo against odds were 57%, 62%, 76%, 71% and 77%. An untrained network's are near 50%.
FLOORS = {"st1": 0.54, "st1-tactics": 0.58, "st1-2004": 0.72, "st2": 0.67, "st2-tactics-v0": 0.73}


def positions(preset):
    batch, views = st_env.Batch(preset, 40, seed=1), []
    for step in range(60):
        if step % 12 == 5:
            views.append(views_of(batch.rules, batch._states))
        batch.step(batch.random_actions())
    records = np.concatenate(views).astype(views[0].dtype)
    return st_env.Views(batch.rules, records, np.arange(len(records)))


@pytest.mark.parametrize("preset", FLOORS)
def test_encoding_1_gives_the_same_features(preset):
    """For each view: the row of the whole table, the mean of the lanes' rows and that of the moves'."""
    batch = ENCODINGS[1](positions(preset))
    table, lanes, moves = (
        (bits.astype(np.int32) << 16).view(np.float32) for bits in (*batch.by_view, batch.by_move[0])
    )
    views, moves = len(batch.counts), np.add.reduceat(moves[: len(batch.actions)], batch.starts)
    found = np.stack([table[:views], lanes[:views].mean(1), moves / batch.counts[:, None]], 1)
    wrong = ~np.isclose(found, PLAY[f"{preset}/features"], rtol=0.01, atol=0.004)
    assert wrong.any(axis=(1, 2)).sum() <= 1  # Rounding can tip a tie between two ways to finish an effect.


@pytest.mark.parametrize("preset", FLOORS)
@pytest.mark.parametrize(
    ("spelling", "agreement", "rounding"),
    [
        ("greedy", 0.99, 1e-3),
        ("odds", 0.98, 1e-2),
        ("ismcts:100", 0.95, None),
        ("ppo-v1", 0.9, 0.3),  # Some processors compute it in bfloat16.
    ],
)
def test_agents_choose_the_same_moves(preset, spelling, agreement, rounding):
    name = spelling.replace("-v1", "")
    views, agent = positions(preset), st_agents.load(spelling, preset)
    actions, scores, wins = agent._score(views)
    best = best_rows(move_counts(records_of(views)), scores)
    assert (actions[best] == PLAY[f"{preset}/{name}/moves"]).mean() >= agreement
    if rounding:
        np.testing.assert_allclose(scores[best], PLAY[f"{preset}/{name}/scores"], 0.02, rounding)
    if name == "ppo":
        np.testing.assert_allclose(wins, PLAY[f"{preset}/ppo/wins"], atol=0.02)


@pytest.mark.parametrize("preset", FLOORS)
def test_ppo_keeps_its_lead_over_odds(preset):
    assert st_train.evaluate("ppo", "odds", preset, 1000, workers=1).score > FLOORS[preset]


@pytest.mark.parametrize(("release", "name"), COURSES, ids=[f"{each.name} {name}" for each, name in COURSES])
def test_a_pickle_goes_on_as_it_would_have(release, name):
    thing = pickle.loads(pickle.loads(gzip.decompress((release / "pickles.gz").read_bytes()))[name])
    if release == SECOND:
        holder = thing.get_game() if "openspiel" in name else thing
        assert getattr(holder, "rules", holder).preset == GUESSED.preset
    assert carried_on(thing) == COURSES[release, name]


def test_a_run_resumes(tmp_path):
    run = shutil.copytree(RELEASE / "run", tmp_path / "run")
    before = st_agents.load(run, "st1").analyse(st_env.Game("st1", 0).view(0))
    assert 1500 <= st_train.train(out=run, resume=True, steps=1500).steps < 1800
    after = st_agents.load(run, "st1").analyse(st_env.Game("st1", 0).view(0))
    assert after != before
    assert after.moves == pytest.approx(before.moves, abs=0.02)


def stored(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize(("release", "ppo"), [(RELEASE, "ppo-v1"), (SECOND, "ppo-v2")], ids=["0.1", "0.2"])
def test_a_study_keeps_its_finished_jobs_and_its_versions(release, ppo, tmp_path, monkeypatch):
    folder = shutil.copytree(release / "study", tmp_path / "study")
    before = stored(folder / "report.json")
    monkeypatch.setattr(
        "st_train._jobs.Runner.map", lambda self, work, jobs, **_: [pytest.fail() for _ in jobs]
    )
    report = st_train.balance(release / "study.toml", out=folder)
    assert st_train.balance(release / "study.toml", out=folder) == report  # From the migrated folder too.
    assert (report["player0_score"], report["total_games"]) == (
        before["player0_score"],
        before["total_games"],
    )
    assert [*report["agent_files"].values()] == [*before["agent_files"].values()]
    assert report["rules"]["preset"] == ("st2" if release == RELEASE else GUESSED.preset)
    assert report["study"]["agents"][1] == {"agent": ppo}
    arms = zip([report["base"], *report["variants"]], [before["base"], *before["variants"]], strict=True)
    for arm, old in arms:
        for found, expected in zip(arm["results"], old["results"], strict=True):
            assert found["players"] == re.sub("^ppo(?!-)", ppo, expected["players"])
            assert found["player0_score"] == expected["player0_score"]


@pytest.mark.parametrize("release", [RELEASE, SECOND], ids=["0.1", "0.2"])
def test_a_study_goes_on_training_the_network_with_which_it_began(release, tmp_path, monkeypatch):
    monkeypatch.setattr("st_train._balance.run._write_report", lambda *_: {})
    old = shutil.copytree(release / "study", tmp_path / "old")
    next(old.glob("networks/*.pt")).unlink()
    for folder, kind in ((old, "odds"), (tmp_path / "new", "hybrid")):
        st_train.balance(release / "study.toml", out=folder, workers=1)
        assert [open_checkpoint(path)["network"] for path in folder.glob("networks/*.pt")] == [kind] * 2


@pytest.mark.parametrize(
    ("changes", "default", "is_kept"),
    [
        (
            {"training": {"steps": 1, "seeds": 2, "settings": {"games": 2, "lane_width": 128}}},
            "hybrid",
            False,
        ),
        ({"training": {"steps": 1, "seeds": 2, "settings": {"games": 2}}}, "hybrid", True),
    ],
    ids=["ppo-v1 in place of a wider ppo", "ppo"],
)
def test_jobs_that_a_release_did_otherwise_are_done_again(changes, default, is_kept, tmp_path, monkeypatch):
    monkeypatch.setattr("st_train._balance.run._write_report", lambda *_: {})
    study = {"rules": "st2", "agents": [], "games": 2, "training": False, "strength": False}
    study |= {"exploiters": False, "along_training": False} | changes
    with monkeypatch.context() as released:
        released.setattr("st_train._balance.begun.versions_in_use", lambda: dict(VERSIONS_OF_0_2))
        st_train.balance(study, out=tmp_path, workers=1)
    marker, jobs = stored(tmp_path / "study.json"), set(tmp_path.glob("jobs/*"))
    old = {key: marker[key] for key in ("format", "study", "agent_files")} | {"default_network": default}
    (tmp_path / "study.json").write_text(json.dumps(old).replace("ppo-v2", "ppo"))
    st_train.balance(study, out=tmp_path, workers=1)
    assert (set(tmp_path.glob("jobs/*")) == jobs) == is_kept


def test_games_of_an_earlier_search_are_never_pooled_with_todays(tmp_path, monkeypatch):
    monkeypatch.setattr("st_train._balance.run._write_report", lambda *_: {})
    study = {"rules": "st2", "agents": ["greedy", "zero+search:20"], "games": 2, "training": False}
    study |= {"exploiters": False, "along_training": False, "strength": False}
    with monkeypatch.context() as released:
        released.setattr("st_agents._load.spec.EDITION", None)  # Releases wrote none.
        st_train.balance(study, out=tmp_path / "study", workers=1)
        st_train.evaluate("zero+search:20", "greedy", "st2", 2, out=tmp_path / "eval", workers=1)
    jobs = set(tmp_path.glob("study/jobs/*"))
    st_train.balance(study, out=tmp_path / "study", workers=1)
    assert len(set(tmp_path.glob("study/jobs/*")) - jobs) == 1 < len(jobs)
    with pytest.raises(st_env.FileError, match="before it was changed"):
        st_train.evaluate("zero+search:20", "greedy", "st2", 2, out=tmp_path / "eval", workers=1)


def test_games_with_the_guessed_cards_open_whole():
    def renamed(name):
        return json.loads((SECOND / name).read_text().replace("st2-tactics", GUESSED.preset))

    assert st_env.Game.from_record(stored(SECOND / "record.json")).record() == renamed("record.json")
    assert st_env.Match.from_record(stored(SECOND / "match.json")).record() == renamed("match.json")
    assert st_env.Game.from_position(stored(SECOND / "position.json")).position() == renamed("position.json")
    assert st_env.Game.from_view(stored(SECOND / "view.json")).view(0) == renamed("view.json")


def test_a_saved_game_keeps_its_cards_seat_and_opponent(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(shutil.copytree(SECOND, tmp_path / "all"))
    monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))
    code, out, _ = schotten(capfd, "play", "--resume", "saved.json", "--rules", "st2-tactics")
    assert code == 0 and "--against ppo-v2" in out
    seating = Seating.read(Path("saved.json"), st_env.Game.from_record(stored("saved.json")))
    assert (seating.opponent, seating.seat) == ("ppo-v2", stored(".saved.json.seating")["seat"])


def test_a_run_with_the_guessed_cards_resumes_by_the_command_that_began_it(tmp_path, capfd):
    run = shutil.copytree(SECOND / "run", tmp_path / "run")
    words = ("train", "--out", run, "--resume", "--with", "opponent=ppo", "--with", "lane_width=8")
    for steps in (200, 300):
        assert schotten(capfd, *words, "--rules", "st2-tactics", "--steps", steps)[0] == 0
    config = stored(run / "config.json")
    assert (config["rules"], config["opponent"]) == (GUESSED.to_dict(), "ppo-v2")
    assert open_checkpoint(run)["steps"] >= 300
    assert st_train.evaluate(run, "random", GUESSED, 2).games == 2
    assert "cannot change to st2-tactics-v1" in schotten(capfd, *words, "--rules", "st2-tactics-v1")[2]


def test_a_users_network_that_learned_in_evaluation_mode_goes_on_so(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SECOND, tmp_path / "all"))
    assert st_train.train(out="own", resume=True, steps=300).steps >= 300
    assert not open_checkpoint("own")["weights"]["module.body.1.running_mean"].any()
    assert st_train.evaluate("net.py:Net@own", "random", "st2", 2).games == 2


def test_an_unfinished_exploit_goes_on_with_its_versions(tmp_path, capfd):
    folder = shutil.copytree(SECOND / "exploit", tmp_path / "exploit")
    settings = [f"--with={each}" for each in ("games=2", "lane_width=8", "trunk_width=8", "move_width=8")]
    words = ("exploit", "ppo", "--rules", "st2-tactics", "--steps", 100, "--games", 2, "--workers", 1)
    result = json.loads(schotten(capfd, *words, *settings, "--out", folder, "--resume", "--json")[1])
    assert (result["agent"], result["rules"]) == ("ppo-v2", GUESSED.to_dict())
    assert open_checkpoint(folder / "seat0.pt")["network"] == "odds"


def test_the_frozen_files_never_change():
    files = sorted([*SHIPPED.rglob("*.pt"), SHIPPED.parent / "_kernels" / "odds" / "odds.json"])
    digests = {}
    for path in files:
        digests.setdefault(path.parent.name, hashlib.sha256()).update(path.read_bytes())
    assert {name: digest.hexdigest()[:12] for name, digest in digests.items()} == FROZEN
