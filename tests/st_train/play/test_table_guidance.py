"""Coming back to a game and knowing what is going on, in chromium."""

import itertools
import json

import pytest
from playwright.sync_api import expect

import st_env
from compose import compose
from seating import (
    all_but_the_last_move,
    click_move,
    make_lobby,
    played_out,
    serving,
    sit,
    thrown_away,
    upload,
)

PHONE = {"width": 390, "height": 720}
SHORT = st_env.rules("st2", wall=["2 any/2 any"] * 2, damaged_to_win=2)


def on_the_first_screen(locator):
    box = locator.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= PHONE["height"]


def deal(page, opponent, seat, rounds=""):
    for name, value in (("opponent", opponent), ("seat", str(seat)), ("rounds", rounds)):
        page.select_option(f"[name={name}]", value)
    page.click("#setup >> text=Deal")
    page.wait_for_selector("#setup", state="hidden")
    page.wait_for_selector('[data-mode="play"]')


def at_table(page, lobby):
    return lobby.table(page.url.partition("table=")[2]).open_game


def test_after_a_restart_one_click_goes_on_with_the_same_opponent_seat_and_match(page, tmp_path):
    with serving(lobby := make_lobby(tmp_path)) as url:
        page.goto(url)
        deal(page, "greedy", 1, "4")
        for _ in range(2):
            click_move(page, at_table(page, lobby).legal_moves()[0])
        before = at_table(page, lobby).contest.record()
    with serving(lobby := make_lobby(tmp_path), int(url.split(":")[2].strip("/"))):
        page.reload()
        page.click("#games >> text=Go on")
        page.wait_for_selector('[data-mode="play"]')
        open_game = at_table(page, lobby)
        assert (open_game.contest.record(), open_game.person, open_game.opponent.name) == (
            before,
            1,
            "greedy",
        )
        click_move(page, open_game.legal_moves()[0])
        assert [json.loads(path.read_text()) for path in tmp_path.glob("*.json")] == [
            open_game.contest.record()
        ]

        page.click("#new-game")
        deal(page, "random", 0)
        page.click("#my-games")
        page.click("#games >> text=Go on")
        expect(page.locator("#subtitle")).to_have_text("st1 against greedy")
        assert at_table(page, lobby) is open_game


def test_an_old_record_asks_for_an_opponent_and_a_finished_one_is_reviewed(page, tmp_path):
    (tmp_path / "old.json").write_text(json.dumps(st_env.Game("st2", 0).record()))
    (tmp_path / "<b id=planted>.json").write_text(json.dumps(thrown_away("O7", "O7@9").record()))
    with serving(lobby := make_lobby(tmp_path)) as url:
        page.goto(url)
        page.select_option("#games select", "random")
        page.click("#games >> text=Go on")
        page.wait_for_selector('[data-mode="play"]')
        assert at_table(page, lobby).opponent.name == "random"
        page.click("#my-games")
        page.click("#games >> text=Review")
        expect(page.locator("#status")).to_have_text("The start.")
        assert page.locator("#planted").count() == 0


def test_the_set_up_explains_the_games_the_opponents_and_the_rules(page, tmp_path):
    with serving(make_lobby(tmp_path, opponents=("odds", "odds~0.25"))) as url:
        page.goto(url)
        page.select_option("[name=game]", "st2")
        expect(page.locator("#about-game")).to_contain_text("attacks a wall")
        games = page.locator("[name=game] option").evaluate_all("all => all.map(each => each.value)")
        assert "st2-tactics-v1" in games and "st2-tactics-v0" not in games
        unrated, *labels, strongest = page.locator("[name=opponent] option").all_inner_texts()
        assert (unrated, strongest) == ("odds~0.25", "Strongest: ppo+search")
        assert labels[-1].startswith("Master: ppo+search:1000, rated +")
        ratings = [int(label.split("rated ")[1].replace("\N{MINUS SIGN}", "-")) for label in labels]
        assert ratings == sorted(ratings) and labels[1].startswith("Beginner")
        page.click("#read-rules")
        expect(page.locator("#formations .card")).to_have_count(15)
        expect(page.locator("#primer")).to_contain_text("The Attacker wins by damaging 4 tiles")


def test_the_first_turn_a_dead_card_the_tie_mark_and_hints_are_explained(page, seat_at):
    lanes = {1: "R1 G5 B9 / Y7 Y8 Y9 first=0"}
    seat_at(compose("st1-tactics", hands="R7 spy / P8", lanes=lanes, tactics_played=[1, 0]))
    expect(page.locator("#status")).to_contain_text("click a card in your hand, then a stone")
    expect(page.locator("#key")).to_contain_text("wins a tie")
    page.click('[data-card="spy"]')
    expect(page.locator("#status")).to_contain_text("spy cannot be played: you have already played more")
    page.click("text=Hint")
    expect(page.locator("#advice")).to_contain_text("not chances to win")


def test_a_review_leads_with_your_mistakes_and_the_table_turns(page, url, lobby, monkeypatch):
    monkeypatch.setattr("st_train._play.web.lobby.judge_for", lambda adviser: "odds")
    page.goto(f"{url}#table={lobby.add(sit(thrown_away('O7', 'O7@9'), 0)).id}&review=1")
    expect(page.locator("#advice h2").first).to_have_text("Your mistakes")
    expect(page.locator(".mistake")).to_contain_text("played 5 on stone 5; better: 7 on stone 3")
    page.click(".mistake")
    expect(page.locator(".changes")).to_contain_text("Stone 3As played: 8 9 can at best make a colour run")
    expect(page.locator(".changes")).to_contain_text("from the hand, a colour run totalling 24")
    expect(page.locator(".changes")).to_contain_text("Better: You claim it.")
    expect(page.locator("#near .who")).to_contain_text("(you)")
    page.click("text=Turn the table")
    expect(page.locator("#far .who")).to_contain_text("(you)")
    expect(page.locator('.side.far [data-card="R5"]')).to_have_count(1)


@pytest.fixture(scope="module")
def split_match():
    """Participant 1 wins game 1, loses game 2 on his own last move, and takes the match on the tie-break."""
    for seed in itertools.count():
        match = played_out(st_env.Match(st_env.rules("st2", colours=2, hand_size=3), seed), ("greedy",) * 2)
        if match.outcome.reason == "wall" and len(match.games) == 2 and match.outcome.winner == 1:
            return match


def test_the_result_of_a_match_leads_and_its_review_has_every_game(page, seat_at, split_match):
    match, last = all_but_the_last_move(split_match, 2)
    seat_at(match, match.player)
    click_move(page, last)
    expect(page.locator(".result")).to_have_text("You win the match")
    assert page.inner_text("#status").startswith("You win the match")
    expect(page.locator(".facts")).not_to_contain_text("last turn")
    page.click("#choices >> text=Review")
    expect(page.locator(".games button")).to_have_text(["Game 1: won", "Game 2: lost"])
    expect(page.locator("#near .who")).to_contain_text("Attacker (you)")
    page.click("text=Game 1: won")
    expect(page.locator("#near .who")).to_contain_text("Defender (you)")
    expect(page.locator(".standing")).to_contain_text("You win the match")


def test_a_defender_without_room_is_told_his_real_choices(page, seat_at):
    lanes = {1: "G1 / R1 R2", 2: "/ B1 B2"}
    seat_at(compose(st_env.rules(SHORT, tactics=["desert"]), hands="/ P8 desert", lanes=lanes, player=1), 1)
    expect(page.locator("#status")).to_contain_text("You may pour oil, play a tactic card or pass.")


def test_a_failed_request_for_the_opponents_move_is_tried_again(page, seat_at):
    open_game = seat_at(st_env.Game("st1", 0))
    page.route("**/*wait=true", lambda route: route.abort(), times=2)
    click_move(page, open_game.legal_moves()[0])
    assert len(open_game.log) == 2 and page.inner_text("#status") == "Your move: play a card."


def test_a_bot_that_fails_in_game_2_costs_game_1_nothing(page, seat_at, lobby):
    class Failing:
        def choose(self, view, legal):
            raise ValueError

    matches = (played_out(st_env.Match("st1", seed)) for seed in itertools.count())
    match, last = all_but_the_last_move(next(each for each in matches if each.games[0].player == 0), 1)
    seat_at(match, 0, Failing())
    click_move(page, last)
    page.reload()
    page.click("#choices >> text=Review")
    page.keyboard.press("End")
    page.click("text=Back to the game")
    page.wait_for_selector('[data-mode="over"]')
    with open(lobby.table(page.url.partition("table=")[2]).state()["file"]) as file:
        assert json.load(file)["games"][0]["moves"][-1] == last
    page.click("text=Next game")
    expect(page.locator("#status")).to_contain_text("failed to move")


def test_on_a_phone_claims_and_tools_are_on_the_first_screen(page, seat_at):
    page.set_viewport_size(PHONE)
    seat_at(compose("st2", hands="P1 / G9 Y1", lanes={3: "R4 R5 R6 / G7 G8"}, player=1), 1)
    assert all(on_the_first_screen(page.get_by_text(name, exact=True)) for name in ("Hint", "Undo"))
    assert page.inner_text('[data-lane="4"] .stone').split("\n")[1:] == ["2 any", "then", "4 low"]
    click_move(page, "Y1@3")
    claim = page.locator("#claims .claim.far")
    expect(claim).to_contain_text("The Attacker damages tile 3")
    assert on_the_first_screen(claim)


def test_back_returns_to_the_earlier_record(page, seat_at):
    seat_at(st_env.Game("st1", 1))
    upload(page, thrown_away("O7", "O7@9").record())
    expect(page.locator("#status")).to_have_text("The start.")
    page.keyboard.press("End")
    page.wait_for_url("**at=2*")
    upload(page, st_env.Game("st2", 0).record())
    expect(page.locator("#title")).to_have_text("Schotten Totten 2")
    page.go_back()
    expect(page.locator("#status")).to_contain_text("Move 2 of 2")


def test_with_a_claim_open_the_bright_button_is_claim(page, seat_at):
    seat_at(compose(st_env.rules("st1", claims="manual"), hands="R9 / P8", lanes={1: "R7 R8 /"}))
    click_move(page, "R9@1")
    expect(page.locator("#board .primary")).to_have_text(["Claim"])
