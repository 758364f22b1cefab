"""The requests of the browser table, without a browser."""

import json
import random
import threading
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

import st_agents
import st_env
from compose import cards_in, compose, play
from seating import MAIN_CARD, make_lobby, played_out, sit, thrown_away
from st_agents._bots.heuristics import OddsBot
from st_train._judge import review_game
from st_train._play.records import frames
from st_train._play.web import lobby as lobbies
from st_train._play.web.guard import objection
from st_train._play.web.server import listen, make_app

ADDRESS = "http://127.0.0.1:8642"
OFFERED = [name for name in st_env.PRESETS if name != "st2-tactics-v0"]
NEW = {"game": "st1", "opponent": "greedy"}


@pytest.fixture
def lobby(tmp_path):
    return make_lobby(tmp_path)


@pytest.fixture
def client(lobby):
    with TestClient(make_app(lobby), base_url=ADDRESS) as client:
        yield client


def settled(client, key):
    for _ in range(120):
        state = client.get(f"/api/tables/{key}?wait=true").json()
        if not state["thinking"]:
            return state
    raise AssertionError("the opponent never answered")


def start(client, **wish):
    return settled(client, client.post("/api/tables", json=NEW | wish).json()["id"])


def send(client, state, action, **more):
    return client.post(f"/api/tables/{state['id']}/{action}", json={"version": state["version"], **more})


def move(client, state, text):
    assert send(client, state, "move", move=text).status_code == 200
    return settled(client, state["id"])


class Script:
    def __init__(self, *moves):
        self.moves = list(moves)

    def choose(self, view, legal):
        return self.moves.pop(0)


class Slow:
    def __init__(self):
        self.may_answer = threading.Event()

    def choose(self, view, legal):
        assert self.may_answer.wait(60)
        return legal[0]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Host": "127.0.0.1.example.org:8642"},
        {"Host": "localhost@example.org"},
        {"Host": ""},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:8643"},
        {"Origin": "null"},
        {"Host": "example.org", "Origin": "http://example.org"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(client, headers):
    assert client.get("/", headers=headers).status_code == 403
    assert client.get("/api/offer", headers=headers).status_code == 403
    assert client.post("/api/tables", json=NEW, headers=headers).status_code == 403


@pytest.mark.parametrize("host", ["127.0.0.1:8642", "LOCALHOST:9000", "[::1]:8642"])
def test_the_page_itself_is_served(client, host):
    answer = client.get("/", headers={"Host": host, "Origin": f"http://{host}"})
    assert answer.status_code == 200
    assert "default-src 'self'" in answer.headers["content-security-policy"]


def test_only_a_server_on_every_address_takes_other_addresses():
    assert objection({"host": "192.0.2.7:8642"}, "127.0.0.1")
    assert objection({"host": "192.0.2.7:8642"}, "0.0.0.0") is None
    assert objection({"host": "example.org:8642"}, "0.0.0.0")


def test_it_listens_on_this_machine_alone_and_says_when_a_port_is_taken():
    listener, url = listen(None, 0)
    with listener:
        host, port = listener.getsockname()
        assert (host, url) == ("127.0.0.1", f"http://127.0.0.1:{port}/")
        with pytest.raises(st_env.SchottenError, match=f"cannot listen on 127.0.0.1, port {port}"):
            listen(None, port)


@pytest.mark.parametrize("path", ["/server.py", "/..%2Fserver.py", "/docs", "/openapi.json"])
def test_nothing_but_the_page_is_served(client, path):
    assert client.get(path).status_code == 404


def test_a_request_picks_only_what_is_on_offer(client, tmp_path):
    marker = tmp_path / "imported"
    (tmp_path / "bot.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Bot: pass")
    (tmp_path / "rules.toml").write_text('preset = "st1"')
    for wish in (
        {"opponent": f"{tmp_path}/bot.py:Bot"},
        {"opponent": "random:Random"},
        {"opponent": "ismcts:9999999"},
        {"game": f"{tmp_path}/rules.toml"},
    ):
        answer = client.post("/api/tables", json=NEW | wish)
        assert answer.status_code == 400 and "not on offer" in answer.json()["error"]
    assert not marker.exists()
    assert "unknown key 'seed'" in client.post("/api/tables", json=NEW | {"seed": 1}).json()["error"]


def test_what_was_named_at_the_start_is_on_offer(tmp_path):
    (tmp_path / "bot.py").write_text("class Bot:\n def choose(self, view, legal): return legal[-1]")
    name, rules = f"{tmp_path}/bot.py:Bot", st_env.rules("st2", cauldrons=1)
    with TestClient(make_app(make_lobby(tmp_path, rules, [name])), base_url=ADDRESS) as client:
        offer = client.get("/api/offer").json()
        assert [game["name"] for game in offer["games"]] == [*OFFERED, "st2 (cauldrons=1)"]
        state = start(client, game=offer["game"], opponent=offer["opponent"], seat=1)
    assert "on tile 7" in state["log"][0]["told"][0]
    assert state["scene"]["holdings"][0] == "1 cauldron left"


@pytest.mark.parametrize("body", [b"", b"[", b"[]", b"\xff\xfe\x00", b'{"game": "\\ud800", "opponent": 1}'])
@pytest.mark.parametrize("path", ["/api/tables", "/api/review", "/api/review?game=x"])
def test_a_malformed_request_gets_a_reason(client, path, body):
    answer = client.post(path, content=body)
    assert answer.status_code == 400 and answer.json()["error"]


def test_a_move_is_played_once(client, lobby):
    state = start(client)
    answers = [send(client, state, "move", move=text) for text in (state["legal"][0], state["legal"][-1])]
    assert [answer.status_code for answer in answers] == [200, 409]
    settled(client, state["id"])
    assert send(client, state, "move", move=state["legal"][-1]).status_code == 409
    assert len(lobby.table(state["id"]).open_game.game.record()["moves"]) == 2


def test_undo_does_not_bring_an_old_page_back_to_life(client):
    first = start(client)
    undone = send(client, move(client, first, first["legal"][0]), "undo").json()
    assert undone["scene"] == first["scene"] and not undone["can_undo"]
    assert send(client, first, "move", move=first["legal"][0]).status_code == 409


@pytest.mark.parametrize("preset, seat", [(name, i % 2) for i, name in enumerate(OFFERED)])
def test_no_answer_names_a_card_that_the_person_never_saw(client, lobby, preset, seat):
    state, chance, seen = start(client, game=preset, opponent="random", seat=seat), random.Random(0), set()
    open_game = lobby.table(state["id"]).open_game
    while not state["result"]:
        seen |= set(cards_in(open_game.view()))
        hint = send(client, state, "hint").text
        assert set(MAIN_CARD.findall(json.dumps(state) + hint)) <= seen
        assert "seed" not in json.dumps(state)
        latest, state = state, move(client, state, chance.choice(state["legal"]))
    assert len(seen) > 20 and latest["scene"]["hands"][1] != state["scene"]["hands"][1]
    record = client.get(f"/api/tables/{state['id']}/record").json()
    assert st_env.Game.from_record(record).outcome == open_game.game.outcome
    assert json.loads(Path(state["file"]).read_text()) == record


def test_answers_do_not_depend_on_hidden_cards(client, lobby):
    """The opponent recruits and puts back other cards in each game, and the person cannot tell."""
    transcripts = []
    for held, top, returned in (("B1 spy", "G1 G2 G3", "B1 G2"), ("Y5 joker1", "P7 P8 P9", "P9 Y5")):
        game = compose("st1-tactics", hands=f"R1 R2 / recruit {held}", top=f"O1 {top} O2")
        script = Script("recruit", *["draw main"] * 3, *(f"pick {card}" for card in returned.split()))
        state = settled(client, lobby.add(sit(game, 0, script)).id)
        state = move(client, move(client, state, "R1@1"), "draw main")
        assert not script.moves and state["legal"]
        answers = [send(client, state, "move", move=f"{card}@1").json() for card in ("B1", "P9", "spy")]
        answers += [client.get(f"/api/tables/{state['id']}/{x}").json() for x in ("record", "review")]
        transcripts.append([state | {"id": 0, "file": 0}, send(client, state, "hint").json(), answers])
    assert transcripts[0] == transcripts[1]


def test_a_match_keeps_its_seed_and_next_deal_until_it_is_over(client, lobby):
    state = start(client, opponent="odds", rounds=2, seat=1)
    path = f"/api/tables/{state['id']}/record"
    assert client.get(path).status_code == 409
    while not state["result"]:
        state = move(client, state, state["legal"][0])
    assert state["has_next_game"] and not state["legal"] and "Game 2 of 2" in state["standing"]
    assert set(client.get(path).json()) == {"format", "rules", "deck", "moves"}
    assert send(client, state, "move", move="pass").json() == {"error": "the game is over"}
    state = send(client, state, "next").json()
    assert state["log"] == [] and state["legal"] and client.get(path).status_code == 409
    while not state["result"]:
        state = move(client, state, state["legal"][0])
    assert st_env.Match.from_record(client.get(path).json()).outcome.winner == 0
    assert state["standing"].startswith("Your opponent wins the match")


def test_a_thinking_agent_holds_up_nothing_and_shows_nothing(client, lobby):
    slow = Slow()
    key = lobby.add(sit(st_env.Game("st1", 1), 1, slow)).id
    try:
        state = client.get(f"/api/tables/{key}").json()
        assert state["thinking"] and state["legal"] == []
        for action, more in (("hint", {}), ("move", {"move": "R1@1"})):
            assert send(client, state, action, **more).json() == {"error": "it is not your move"}
        assert send(client, state, "undo").status_code == 400
        other = start(client)
        assert len(move(client, other, other["legal"][0])["log"]) == 2
    finally:
        slow.may_answer.set()
    assert len(settled(client, key)["log"]) == 1


def test_a_failing_bot_gives_no_card_away_and_can_be_asked_again(client, lobby, capsys):
    key = lobby.add(sit(compose("st1", hands="G7 / R1"), 1, Script("g7@99", "G7@1"))).id
    state = settled(client, key)
    assert state["failed"] and "g7" not in json.dumps(state | {"id": 0}).lower()
    assert "Script played '??@99'" in capsys.readouterr().err
    send(client, state, "retry")
    assert settled(client, key)["scene"]["lanes"][0]["sides"] == [[], ["G7"]]


def test_open_games_are_limited(client, lobby):
    keys = [client.post("/api/tables", json=NEW).json()["id"] for _ in range(lobbies.MAX_TABLES)]
    refused = client.post("/api/tables", json=NEW)
    assert refused.status_code == 429 and "limit of 32 open games" in refused.json()["error"]
    lobby.table(keys[5]).used -= lobbies.IDLE_SECONDS + 1
    client.post(f"/api/tables/{keys[0]}/leave")
    assert lobby.table(keys[0])
    assert [client.post("/api/tables", json=NEW).status_code for _ in range(3)] == [200, 200, 429]
    assert [client.get(f"/api/tables/{key}").status_code for key in keys[4:7]] == [200, 404, 200]


def test_uploads_are_limited_even_without_a_length(client):
    for content in (b" " * (1 << 20) + b"{}", iter([b" " * (1 << 19)] * 3)):
        answer = client.post("/api/review", content=content)
        assert answer.status_code == 413 and "1 MiB" in answer.json()["error"]


def test_an_uploaded_match_is_reviewed_game_by_game(client):
    match = played_out(st_env.Match("st1", 3))
    data = json.dumps(match.record()).encode("utf-16")
    answer = client.post("/api/review?game=2", content=data).json()
    steps = answer["steps"]
    assert answer["games"] == 2 and [x["move"] for x in steps[1:]] == match.games[1].record()["moves"]
    assert all(0 <= step["win"] <= 1 for step in steps)
    assert steps[-1]["win"] == (match.games[1].outcome.winner == 0)
    assert "from 1 to 2" in client.post("/api/review?game=3", content=data).json()["error"]


def test_an_unfinished_upload_keeps_its_secrets(client):
    game = compose("st1-tactics", hands="recruit B1 / R1 R2", top="G1 G2 G3")
    play(game, "recruit, draw main, draw main, draw main, pick B1, pick G2")
    answer = client.post("/api/review", json=game.record())
    assert len(answer.json()["steps"]) == 7
    assert set(MAIN_CARD.findall(answer.text)) == {"R1", "R2"}


def test_the_review_of_a_finished_game_judges_the_opponents_hidden_picks_too(client, lobby):
    lanes = {1: "R1 R2 R3 / owner=0", 2: "G1 G2 G3 / owner=0", 3: "B8 B9 /"}
    game = compose("st1-tactics", hands="B7 / recruit O1", lanes=lanes, top="Y1 Y2 Y3", player=1)
    play(game, "recruit, draw main, draw main, draw main, pick O1, pick Y2, B7@3")
    steps = client.get(f"/api/tables/{lobby.add(sit(game)).id}/review").json()["steps"]
    assert [step["move"] for step in steps[-3:]] == ["pick O1", "pick Y2", "B7@3"]
    assert steps[0]["scene"]["hands"] == [["B7"], ["O1", "recruit"]]


def test_the_review_marks_a_win_thrown_away():
    games = [frame.game for frame in frames(thrown_away("O7", "O7@9"), None)]
    turns, wins = review_game(st_agents.load("odds", "st1"), games)
    assert wins == {0: 1.0, 1: 1.0}
    assert [(turn.start, turn.better, turn.loss) for turn in turns if turn.is_mistake] == [(0, ["B7@3"], 1.0)]


def test_a_judge_with_estimates_is_asked_at_the_movers_next_turn(monkeypatch):
    monkeypatch.setattr("st_train._judge.turns._TURNS", 1)

    class Estimating(OddsBot):
        def evaluate(self, views):
            return np.zeros(views.mask.shape), np.where(views.player, -0.75, 0.5)

    game = thrown_away("P9", deck=None, discard="O7")
    (turn,), wins = review_game(Estimating("judge", game.rules), [frame.game for frame in frames(game, None)])
    assert (wins, turn.better, turn.loss) == ({0: 0.75}, ["B7@3"], 0.25)


def test_a_saved_game_never_chooses_a_path_or_module(client, tmp_path):
    marker = tmp_path / "imported"
    (tmp_path / "bot.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Bot: pass")
    state = start(client)
    name = Path(move(client, state, state["legal"][0])["file"]).name
    note = tmp_path / f".{name}.seating"
    for spelling in (
        f"{tmp_path}/bot.py:Bot",
        f"{tmp_path}/bot.py:Bot@{tmp_path}",
        "cmd:true",
        str(tmp_path),
    ):
        note.write_text(json.dumps(json.loads(note.read_text()) | {"opponent": spelling}))
        with TestClient(make_app(make_lobby(tmp_path)), base_url=ADDRESS) as fresh:
            assert "odds" in fresh.get("/api/saved").json()["games"][0]["choices"]
            for wish in ({}, {"opponent": spelling}):
                assert "not on offer" in fresh.post(f"/api/saved/{name}", json=wish).json()["error"]
            assert fresh.post(f"/api/saved/{name}", json={"opponent": "odds"}).json()["opponent"] == "odds"
    assert not marker.exists()


def test_the_list_of_saved_games_keeps_secrets_and_names_what_it_cannot_read(client, tmp_path):
    state = start(client, seat=1)
    name = Path(move(client, state, state["legal"][0])["file"]).name
    (tmp_path / "notes.json").write_text("{")
    answer = client.get("/api/saved")
    assert not MAIN_CARD.findall(answer.text) and "not valid JSON" in answer.json()["faults"]["notes.json"]
    assert answer.json()["games"][0].items() >= {"opponent": "greedy", "seat": 1, "moves": 3}.items()
    assert client.get(f"/api/saved/{name}/review").status_code == 409
    assert client.post(f"/api/saved/{name}", json={}).json()["id"] == state["id"]
    for other in ("missing.json", f"..%5C{name}", f".{name}.seating"):
        assert client.post(f"/api/saved/{other}", json={}).status_code == 404


def test_a_stored_seating_of_format_1_is_read_unless_its_record_was_replaced(client, tmp_path):
    samples = Path(__file__).parents[2] / "samples"
    (tmp_path / ".a.json.seating").write_bytes((samples / "record.json.seating").read_bytes())
    (tmp_path / "a.json").write_bytes((samples / "record.json").read_bytes())
    assert client.get("/api/saved").json()["games"][0].items() >= {"opponent": "odds~0.3", "seat": 1}.items()
    (tmp_path / "a.json").write_text(json.dumps(st_env.Game("st1", 0).record()))
    assert client.get("/api/saved").json()["games"][0]["opponent"] is None
