"""The balance lab from end to end."""

import base64
import csv
import html.parser
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
import tracemalloc
import xml.etree.ElementTree as ET
from pathlib import Path

import distributed
import filelock
import pytest

import st_agents
import st_env
import st_train
from contests import schotten
from st_agents._networks._torch.checkpoint import read_checkpoint
from st_train._engine import engine
from st_train.cli import main

SAMPLES = Path(__file__).parents[2] / "samples"
BOTS = {"rules": "st2", "agents": "random", "games": 60, "training": False, "strength": False}
NAMES = ["=1+1", "<script>alert(1)</script>", '_$x^$ & "城", é', "@SUM(A1)"]
BOT = "class Bot:\n    def choose(self, view, legal):\n        print('noise')\n        return legal[{}]\n"
TRAINED = """
seed = 3
games = 240
agents = ["random"]
exploiters = { steps = 2000, games = 50 }
along_training = { games = 40 }
strength = { against = "random", games = 200 }
base.training.steps = 40000

[rules]
preset = "st2"
colours = 3
max_value = 5
hand_size = 3
wall = ["2 high/2 run", "2 any/2 low", "2 low/2 colour"]
damaged_to_win = 2

[training]
init = "scratch"
steps = 2000
seeds = 2
settings = { network = "odds", lane_width = 16, trunk_width = 16, move_width = 16, games = 256, muon = false }

[[variants]]
name = "One tile is enough"
rules = { damaged_to_win = 1, cauldrons = 0, retreat = false }
"""


def rows_in(folder):
    with (folder / "games.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def outputs(folder):
    return {name: (folder / name).read_bytes() for name in ("report.json", "report.html", "games.csv")}


@pytest.fixture
def played(monkeypatch):
    """The sizes of the jobs that are played in this process."""
    sizes, play = [], engine.play_chunk

    def counting(agents, job):
        sizes.append(job[0].size)
        return play(agents, job)

    monkeypatch.setattr(engine, "play_chunk", counting)
    return sizes


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    (folder / "study.toml").write_text(TRAINED)
    return folder, st_train.balance(folder / "study.toml", out=folder / "out", workers=1)


def test_the_quick_answer_agrees_with_its_rows(tmp_path, capfd):
    arguments = f"balance --rules st2 --set cauldrons=1 --agent greedy --games 2100 --out {tmp_path} --json"
    with pytest.raises(SystemExit, match="0"):
        main(arguments.split())
    report, rows = json.loads(capfd.readouterr().out), rows_in(tmp_path)
    assert report == json.loads((tmp_path / "report.json").read_text())
    assert report["games"] == 2100 and [int(row["deal"]) for row in rows] == list(range(2100))
    assert report["player0_score"] == pytest.approx(sum(row["winner"] == "0" for row in rows) / 2100)
    assert report["interval"][0] < report["player0_score"] < report["interval"][1]
    assert report["turns"]["mean"] == pytest.approx(sum(int(row["turns"]) for row in rows) / 2100)
    for ending in report["endings"]:
        assert ending["games"] == sum(row["reason"] == ending["reason"] for row in rows)
    found = report["base"]["results"][0]["mechanisms"]
    assert found["lanes"][3]["claimed"]["games"] == sum(bool(row["lane4_turn"]) for row in rows)
    assert found["lanes"][3]["breached"]["games"] == sum(row["breached"] == "4" for row in rows)
    assert found["uses"]["blocked1"]["games"] == sum(row["blocked1"] != "0" for row in rows)
    assert json.loads(rows[0]["rules"]) == report["rules"] == {"preset": "st2", "cauldrons": 1}
    assert (rows[0]["version"], rows[0]["seed"], rows[0]["player1"]) == (st_env.__version__, "0", "greedy")


def test_draws_count_half_and_stones_have_their_owners(tmp_path):
    rules = st_env.rules("st1-2004", lanes=4, tactics=[])
    report = st_train.balance(rules=rules, agents="random", games=200, out=tmp_path)
    rows = rows_in(tmp_path)
    for row in rows:
        owners = [row[f"lane{lane}_owner"] for lane in range(1, 5)]
        assert float(row["player0_score"]) == {4: 1, 3: 1, 2: 0.5}.get(owners.count("0"), 0)
    assert report["player0_score"] == pytest.approx(sum(float(row["player0_score"]) for row in rows) / 200)
    assert report["endings"][-1]["winner"] is None


def test_one_game_makes_a_report(tmp_path):
    report = st_train.balance(
        BOTS | {"agents": ["random", "greedy"], "grid": {"cauldrons": [0]}}, games=1, out=tmp_path
    )
    assert report["variants"][0]["results"][0]["effect"]["verdict"] == "not resolved"
    assert report["deal"][0]["correlation"] is None


def test_lopsided_rules_are_found_out():
    report = st_train.balance(
        BOTS | {"agents": "greedy", "games": 300, "grid": {"damaged_to_win": [1], "cauldrons": [3, 99]}}
    )
    easy = report["variants"][0]["results"][0]
    assert easy["effect"]["verdict"] == "favours player 0" and easy["effect"]["interval"][0] > 0.1
    wall = {"rules": {"wall": ["4 any/4 any"] * 9, "damaged_to_win": 9}}
    hard = st_train.balance(BOTS | {"agents": "greedy", "games": 300, "variants": [wall]})["variants"][0]
    assert hard["results"][0]["effect"]["verdict"] == "favours player 1"


def test_copies_of_the_same_rules_differ_no_more_often_than_stated():
    """Each study is independent. Its copies share their deals, but not the players' random choices."""
    copies = [{"name": f"copy {i}", "rules": {}} for i in range(3)]
    study = BOTS | {
        "rules": {"preset": "st1", "lanes": 3, "stones_to_win": 2},
        "games": 200,
        "variants": copies,
    }
    reports = [st_train.balance(study, seed=seed) for seed in range(60)]
    effects = [[arm["results"][0]["effect"] for arm in report["variants"]] for report in reports]
    assert 0.01 < sum(each["p"] < 0.05 for found in effects for each in found) / 180 < 0.1
    assert sum(any(each["verdict"] != "not resolved" for each in found) for found in effects) <= 6


def test_the_stored_sample_still_repeats():
    stored = json.loads((SAMPLES / "balance-report.json").read_text())
    for study in (SAMPLES / "study.toml", stored["study"]):
        report = st_train.balance(study)
        assert (
            report.keys() >= stored.keys() and report["endings"][0]["games"] == stored["endings"][0]["games"]
        )
        for arm, old in zip(report["variants"], stored["variants"], strict=True):
            assert arm["results"][0]["effect"]["interval"] == pytest.approx(
                old["results"][0]["effect"]["interval"]
            )


def test_unpublished_rules_are_named_with_the_variants_that_rest_on_them():
    variants = [
        {"rules": rules} for rules in ("st2-tactics-v0", {"blocked_defender": "wins"}, {"cauldrons": 0})
    ]
    report = st_train.balance(BOTS | {"variants": variants})
    own = [" ".join(r["rule"] for r in arm["readings"] if not r["shared"]) for arm in report["variants"]]
    assert (
        "name alone: explode, recruit, support, exchange" in own[0]
        and "wins at once" in own[1]
        and not own[2]
    )
    assert {reading["mark"] for reading in report["base"]["readings"]} == {"impl", "house"}


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "srcset", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_and_the_page_needs_no_other_file(tmp_path):
    variants = [{"name": name, "rules": {"cauldrons": i}} for i, name in enumerate(NAMES)]
    st_train.balance(BOTS | {"name": "</title><script>", "variants": variants}, out=tmp_path)
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert "script" not in page.tags and {*NAMES, "</title><script>"} <= {*page.texts}
    assert all(link.startswith("data:image/svg+xml;base64,") for link in page.links)
    plots = [ET.fromstring(base64.b64decode(link.partition(",")[2])) for link in page.links]
    narrow, wide = plots[::2], plots[1::2]
    assert {*NAMES} <= {text for plot in wide for text in plot.itertext()}
    unwrapped = "".join(text.strip() for plot in narrow for text in plot.itertext())
    assert all(name in unwrapped for name in NAMES)
    assert {row["variant"] for row in rows_in(tmp_path)} == {"base", "'=1+1", *NAMES[1:3], "'@SUM(A1)"}


def test_each_plot_has_a_version_that_a_phone_shows_whole(tmp_path):
    st_train.balance(BOTS | {"variants": [{"rules": {"cauldrons": 1}}]}, out=tmp_path)
    links = Page((tmp_path / "report.html").read_text("utf-8")).links
    plots = [ET.fromstring(base64.b64decode(link.partition(",")[2])) for link in links]
    assert len(plots) == 2 * len(list((tmp_path / "plots").iterdir()))
    for narrow in plots[::2]:
        # A 390 px screen leaves 358 for the plot, whose letters are 10 units high.
        assert 10 * 358 / float(narrow.get("viewBox").split()[2]) >= 11


def test_a_changed_study_is_refused_and_an_update_loses_nothing(tmp_path, played):
    st_train.balance(BOTS, out=tmp_path)
    first, more = outputs(tmp_path), BOTS | {"grid": {"cauldrons": [0]}}
    with pytest.raises(st_train.ConfigError, match="differs in its key 'grid'"):
        st_train.balance(more, out=tmp_path)
    assert outputs(tmp_path) == first
    assert st_train.balance(more, out=tmp_path, update=True)["variants"]
    assert played == [60, 60] and outputs(tmp_path / "earlier" / "1") == first


def test_a_damaged_job_is_played_again_and_an_edited_sheet_is_kept(tmp_path, played):
    st_train.balance(BOTS, games=2010, out=tmp_path)
    first, job = outputs(tmp_path), min((tmp_path / "jobs").iterdir(), key=os.path.getsize)
    job.write_bytes(job.read_bytes()[:-1] + b"\x55")
    (tmp_path / "games.csv").write_text("my notes")
    with pytest.warns(match=f"{job.name} is damaged, and is passed over"):
        st_train.balance(BOTS, games=2010, out=tmp_path)
    assert played == [2000, 10, 10] and outputs(tmp_path) == first
    assert [path.read_text() for path in (tmp_path / "earlier" / "1").iterdir()] == ["my notes"]


def test_a_changed_bot_never_gets_the_old_results(tmp_path, played):
    (bot := tmp_path / "bot.py").write_text(BOT.format(0))
    arguments = {"rules": "st1", "agents": [f"{bot}:Bot"], "games": 5, "out": tmp_path / "out"}
    st_train.balance(**arguments)
    bot.write_text(BOT.format(-1))
    with pytest.raises(st_train.ConfigError, match=r"differs in the file of .*bot\.py"):
        st_train.balance(**arguments)
    st_train.balance(**arguments, update=True)
    assert played == [5, 5]


@pytest.mark.parametrize("name", ["report.html", "study.json", ".notes"])
def test_a_folder_with_other_files_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(st_train.ConfigError, match="holds no study"):
        st_train.balance(BOTS, out=tmp_path, update=True)
    with pytest.raises(st_env.FileError, match="cannot write"):
        st_train.balance(BOTS, out=tmp_path / name)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_two_studies_cannot_run_in_one_folder(tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(st_train.ConfigError, match="is running"):
        st_train.balance(BOTS, out=tmp_path)


def test_memory_does_not_grow_with_the_games():
    def peak(count):
        study = BOTS | {"rules": {"preset": "st2", "colours": 2}, "grid": {"cauldrons": [0]}}
        tracemalloc.start()
        st_train.balance(study, games=count, workers=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert peak(24_000) - peak(4000) < 200_000  # Keeping the rows of 40,000 more games would take 2 MB.


def test_a_study_with_training_reports_every_part(trained):
    folder, report = trained
    _, control, longer = report["base"]["results"]
    assert report["players"] == longer["players"] == "trained from scratch for 40,000 steps"
    training = longer["training"]
    spread = statistics.stdev(training["seed_scores"])  # In so few games, two seeds can tie.
    assert report["seed_spread"] == training["seed_spread"] == pytest.approx(spread)
    first, second = (read_checkpoint(folder / "out" / name)["weights"] for name in training["networks"])
    assert any((first[name] != second[name]).any() for name in first)
    assert report["interval"][1] - report["interval"][0] >= 2 * report["sampling_error"] - 1e-12
    assert longer["strength"]["score"] > 0.55
    effect = report["variants"][0]["results"][-1]["effect"]
    assert effect["base_score"] == pytest.approx(control["player0_score"]) and effect["size"] > 0.1
    assert [len(run["points"]) for run in report["along_training"]] == [2, 2]
    assert report["deal"][-1]["deals"] == 60

    rows = rows_in(folder / "out")
    assert len(rows) == report["total_games"]
    for seat, found in enumerate(report["exploiters"]["by_seat"]):
        scores = [float(row["player0_score"]) for row in rows if row[f"player{seat}"].startswith("exploiter")]
        assert found["player0_score"] == pytest.approx(sum(scores) / 50)
    pairing = [
        float(row["player0_score"])
        for row in rows
        if row["player0"].startswith("seed 1 (40000") and row["player1"].startswith("seed 2 (40000")
    ]
    assert longer["training"]["cross_play"][0][1] == pytest.approx(sum(pairing) / 60)
    assert "an estimate, not a proof" in (folder / "out" / "report.html").read_text("utf-8")
    assert len(list((folder / "out" / "plots").iterdir())) == 6
    assert st_agents.load(folder / "out" / longer["training"]["networks"][0], report["rules"])


def test_every_section_fits_a_phone(trained, browser, tmp_path):
    long_name = "A variant whose name goes on and on, far_past_the_width_of_any_phone_screen"
    study = BOTS | {"agents": ["random", "greedy"], "strength": {"games": 20}, "name": long_name}
    study |= {"variants": [{"name": long_name, "rules": "st2-tactics"}], "pairings": [["greedy", "random"]]}
    study |= {"families": {name: "greedy" for name in "abcd"}, "fairest": {"wall.2": ["2 low/4 colour"]}}
    st_train.balance(study, out=tmp_path, workers=1)
    page, sections = browser.new_page(viewport={"width": 390, "height": 720}), set()
    for folder in (trained[0] / "out", tmp_path):
        page.goto((folder / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        sections |= set(page.locator("h2").all_inner_texts())
        cut_off = """all => all.filter(each => each.getBoundingClientRect().right > 390
            || (each.clientWidth && each.scrollWidth > each.clientWidth + 1)).map(each => each.textContent)"""
        assert page.locator("html, body *").evaluate_all(cut_off) == []
        assert page.locator("td[data-heading=Correlation]").first.is_visible()
    template = (Path(st_train.__file__).parent / "_balance" / "report.html").read_text()
    assert sections == set(re.findall("<h2>(.*)</h2>", template))


def test_an_existing_run_is_followed_along_its_snapshots(trained, tmp_path):
    folder, report = trained
    network = folder / "out" / report["base"]["results"][-1]["training"]["networks"][0]
    shutil.copytree(network.with_suffix(""), tmp_path / "snapshots")
    shutil.copy(network, tmp_path / "checkpoint.pt")
    study = BOTS | {"rules": report["rules"], "along_training": {"runs": [tmp_path], "games": 40}}
    (run,), own = st_train.balance(study)["along_training"], report["along_training"][0]
    assert run["run"] == str(tmp_path) and len(run["points"]) == 2
    assert run["points"][0]["steps"] == own["points"][0]["steps"]
    with pytest.raises(st_train.ConfigError, match=r"along_training.runs\[1\]: .* was trained for"):
        st_train.balance(study, rules="st2")


def test_a_changed_starting_network_is_trained_from_again(trained, tmp_path):
    folder, report = trained
    first, second = (folder / "out" / name for name in report["base"]["results"][-1]["training"]["networks"])
    training = {"init": shutil.copy(first, tmp_path / "mine.pt"), "steps": 1, "seeds": 2}
    study = BOTS | {"rules": report["rules"], "training": training, "exploiters": False}
    assert st_train.balance(study, out=tmp_path / "out", workers=1)["players"].startswith("retrained from")
    shutil.copy(second, tmp_path / "mine.pt")
    with pytest.raises(st_train.ConfigError, match=r"differs in the file of .*mine\.pt"):
        st_train.balance(study, out=tmp_path / "out", workers=1)
    st_train.balance(study, out=tmp_path / "out", workers=1, update=True)
    assert len(list(tmp_path.glob("out/networks/*.pt"))) == 4


def test_a_study_killed_while_training_and_while_playing_gives_the_same_result(trained, tmp_path, played):
    folder, _ = trained
    command = [sys.executable, "-m", "st_train", "balance", folder / "study.toml", "--out", tmp_path]
    for sign in ("networks/*.pt", "jobs/[!.]*"):
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        with subprocess.Popen(
            [*command, "--workers", "1"], stderr=subprocess.DEVNULL, env=environment
        ) as process:
            while process.poll() is None and not any(tmp_path.glob(sign)):
                time.sleep(0.01)
            process.kill()
        assert process.returncode == -signal.SIGKILL and not (tmp_path / "report.json").exists()
    networks = {path: path.stat().st_mtime_ns for path in tmp_path.glob("networks/*.pt")}
    report = st_train.balance(folder / "study.toml", out=tmp_path, workers=1)
    assert outputs(tmp_path) == outputs(folder / "out")
    assert sum(played) < report["total_games"]
    assert networks == {path: path.stat().st_mtime_ns for path in tmp_path.glob("networks/*.pt")}


def test_dask_workers_without_the_folder_give_the_local_result(trained, tmp_path, monkeypatch):
    """The folder's path is relative, and the worker runs elsewhere. It does the games and an exploiter."""
    folder, _ = trained
    shutil.copytree(folder / "out" / "networks", tmp_path / "out" / "networks")
    shutil.copy(folder / "out" / "study.json", tmp_path / "out")
    next(tmp_path.glob("out/networks/*exploiter*.pt")).unlink()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        monkeypatch.chdir(tmp_path)
        st_train.balance(folder / "study.toml", out="out", scheduler=cluster.scheduler_address)
        monkeypatch.undo()
    assert outputs(tmp_path / "out") == outputs(folder / "out")


def test_the_command_shows_its_plan_and_findings(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["balance", str(SAMPLES / "study.toml"), "--set", "cauldrons=1"]
    with pytest.raises(SystemExit, match="0"):
        main([*command, "--plan"])
    assert "Plan for st2 (cauldrons=1)" in capfd.readouterr().err and not any(tmp_path.iterdir())
    with pytest.raises(SystemExit, match="0"):
        main(command)
    shown = capfd.readouterr()
    assert "Games: 700 of 700" in shown.err and "helps the Attacker" in shown.out
    assert (tmp_path / "runs" / "balance-study" / "report.html").exists()
    with pytest.raises(SystemExit, match="2"):
        main([*command, "--games", "0"])


def test_the_findings_name_the_favourite_and_every_agent_of_a_variant(tmp_path, capfd):
    study = 'rules = "st2"\ngames = 200\nagents = ["greedy", "random"]\nstrength = false\ntraining = false\n'
    study += "[grid]\ncauldrons = [1]\n"
    (tmp_path / "study.toml").write_text(study)
    out = schotten(capfd, "balance", tmp_path / "study.toml", "--out", tmp_path / "out", "--workers", 1)[1]
    assert "the Attacker is favoured" in out and "Players: greedy." in out
    assert "the favourite is the Attacker with greedy, and the Defender with random" in out
    assert all(name in out.partition("verdict")[2] for name in ("greedy", "random"))
    assert "training seeds" not in (tmp_path / "out/report.html").read_text()
    assert "even: 50%" in (tmp_path / "out/plots/skill.svg").read_text()


def test_no_control_character_of_a_name_reaches_the_terminal(tmp_path, capfd):
    (bot := tmp_path / "a\x1b[2Jb.py").write_text(BOT.format(0))
    _, out, err = schotten(
        capfd, "balance", "--agent", f"{bot}:Bot", "--agent", "random", "--games", 2, "--workers", 1
    )
    assert "a?[2Jb.py" in out and "\x1b" not in out + err
