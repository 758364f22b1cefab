"""The table says all that happens, on a phone too, and forgets nothing across restarts."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import st_agents
import st_env
import st_train
from compose import compose
from contests import schotten
from seating import all_but_the_last_move, click_move, make_lobby, played_out, serving, sit, upload
from st_env.render import primer
from st_train._judge import review_game
from st_train._play.records import frames
from st_train._play.saves import Saves, Seating

PHONE = {"width": 390, "height": 720}
BOT = "class Bot:\n    def choose(self, view, legal):\n        return legal[0]\n"


def saved(folder, contest, seat=0, opponent="greedy"):
    open_game = sit(contest, seat, opponent)
    return Saves(folder=folder).keep(open_game.contest.record(), open_game)


def begun(rules, moves=2):
    game = st_env.Game(rules, 0)
    for _ in range(moves):
        game.play(game.legal_moves()[0])
    return game


def go_on(page, url):
    page.goto(url)
    page.click("#saved button.primary")
    page.wait_for_selector('[data-mode="play"]')


def test_the_advice_for_your_own_bot_works_and_a_stand_in_does_not_replace_it(
    page, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    Path("my bot.py").write_text(BOT)
    game = begun(st_env.rules("st2", cauldrons=1))
    path = saved(Path("games"), game, opponent="my bot.py:Bot")
    for _ in range(2):
        with serving(make_lobby(Path("games"))) as url:
            page.goto(url)
            command = page.inner_text("#saved code")
            page.select_option("#saved select", "greedy")
            page.click("#saved button.primary")
            page.wait_for_selector('[data-mode="play"]')
    assert Seating.read(path).opponent == "greedy"

    served = []
    monkeypatch.setattr(sys.modules["st_train.cli.play"], "_serve", lambda first, *_: served.append(first))
    assert schotten(capfd, *shlex.split(command)[1:])[0] == 0
    assert (served[0].opponent.name, served[0].rules) == ("my bot.py:Bot", game.rules)
    with serving(make_lobby(Path("games"), opponents=("my bot.py:Bot",))) as url:  # Without the house rule.
        go_on(page, url)
        expect(page.locator("#subtitle")).to_contain_text("against my bot.py:Bot")


def test_a_record_keeps_its_own_seat_when_its_deal_was_played_twice(page, tmp_path):
    first, second = (
        played_out(st_env.Game("st1", 3), pair) for pair in (("odds", "random"), ("random", "odds"))
    )
    record = json.loads(saved(tmp_path, first, 0, "random").read_text())
    saved(tmp_path, second, 1, "greedy")
    with serving(make_lobby(tmp_path)) as url:
        page.goto(url)
        page.click("#setup [data-closes]")
        upload(page, record)
        expect(page.locator("#far .who")).to_contain_text("(random)")
        page.keyboard.press("End")
        expect(page.locator("#status")).to_contain_text("You win")


@pytest.mark.parametrize("card", ["restock", "enlist"])
def test_the_discarded_cards_to_pick_are_in_view_on_a_phone(page, seat_at, card):
    page.set_viewport_size(PHONE)
    discard = " ".join(f"{colour}{value}" for colour in "GB" for value in range(10))
    seat_at(compose("st2-tactics", hands=f"R1 R2 R3 R4 R5 R6 {card} / Y1", discard=discard))
    click_move(page, card)
    for each in (page.locator("#status"), *page.locator("#discard .lit").all()[::19]):
        expect(each).to_be_in_viewport(ratio=0.95)
    expect(page.locator("#status")).to_contain_text("from the discard pile")


def test_the_log_returns_to_the_newest_events(page, seat_at):
    record = played_out(st_env.Game("st1", 3), ("odds", "odds")).record()
    open_game = seat_at(st_env.Game.from_record(record | {"moves": record["moves"][:30]}))
    assert page.evaluate("log.scrollTop = 9999, log.scrollTop") > 100
    click_move(page, open_game.legal_moves()[0])
    expect(page.locator("#log li").first).to_be_in_viewport()


def test_the_first_game_of_a_match_has_its_review_after_a_restart(page, tmp_path):
    match, last = all_but_the_last_move(played_out(st_env.Match("st1", 1, rounds=2)), 1)
    match.play(last)
    saved(tmp_path, match)
    with serving(make_lobby(tmp_path)) as url:
        go_on(page, url)
        page.click("text=Review game 1")
        expect(page.locator("#subtitle")).to_contain_text("Review of game 1")


def test_the_chance_in_a_review_is_always_your_own(page, tmp_path):
    path = saved(tmp_path, played_out(st_env.Game("st1", 3), ("odds", "odds")))
    with serving(lobby := make_lobby(tmp_path, adviser="zero")) as url:
        steps = lobby.review_saved(path.name, 1)["steps"]
        page.goto(f"{url}#saved={path.name}&review=1&at=20")
        for at in range(20, 28):
            own = f"{round(100 * steps[at - at % 2]['win'])}%"
            expect(page.locator("h2:has-text('Chance to win') b")).to_have_text(own)
            page.keyboard.press("ArrowRight")
    assert any(abs(steps[at]["win"] - steps[at + 1]["win"]) > 0.02 for at in range(20, 28, 2))


def test_a_review_of_a_contests_record_names_the_players(page, url, tmp_path):
    match = played_out(st_env.Match("st2", 1))
    match.players = "odds", "random"
    page.goto(url)
    page.wait_for_selector("dialog[open]")
    page.keyboard.press("Escape")
    upload(page, match.record())
    expect(page.locator("#advice .standing")).to_contain_text("odds wins the match")
    expect(page.locator("#near .who")).to_contain_text("Attacker (odds)")
    page.click("text=Game 2")
    expect(page.locator("#near .who")).to_contain_text("Attacker (random)")


def test_play_again_offers_the_same_game_seat_and_opponent_after_a_reload(page, tmp_path):
    rules = st_env.rules("st2", cauldrons=1)
    game = compose(rules, hands="R1 / G1 G2", deck="", player=1)
    saved(tmp_path, game, 1, "greedy~0.3")
    with serving(make_lobby(tmp_path)) as url:
        go_on(page, url)
        page.reload()
        click_move(page, "G1@1")
        page.click("text=Play again")
        page.click("#setup .primary")
        expect(page.locator("#table")).to_have_attribute("data-mode", "play")
        expect(page.locator("#subtitle")).to_have_text(f"{rules} against greedy~0.3")
        expect(page.locator("#near .who")).to_contain_text("Defender")


@pytest.mark.parametrize(("pause", "counted"), [(350, 3), (0, 1)])
def test_unhurried_clicks_on_one_button_all_count(page, seat_at, pause, counted):
    open_game = seat_at(begun("st1", 12))
    page.evaluate(
        """async pause => { for (const detail of [1, 2, 3]) {
            const click = new MouseEvent("click", { detail });
            document.querySelector('[data-key="Undo"]').dispatchEvent(click);
            if (pause) await new Promise(done => setTimeout(done, pause));
            while (pause && board.hasAttribute("aria-busy")) await new Promise(done => setTimeout(done, 10));
        }}""",
        pause,
    )
    expect(page.locator("#log li")).to_have_count(12 - 2 * counted)
    assert len(open_game.game.record()["moves"]) == 12 - 2 * counted


def test_the_arrows_pass_over_a_hidden_button_after_a_claim(page, seat_at):
    seat_at(compose("st1", hands="R7 G1 G5 / B1 B5", lanes={3: "R8 R9 /"}))
    click_move(page, "R7@3")
    page.evaluate("document.activeElement.blur()")
    focused = set()
    for _ in range(4):
        page.keyboard.press("ArrowRight")
        focused.add(page.evaluate("document.activeElement.dataset.key"))
    assert page.locator("#claims button").count() == 1 and len(focused - {None}) == 4


def test_the_prompt_says_that_it_is_the_last_turn(page, seat_at):
    page.set_viewport_size(PHONE)
    seat_at(compose("st2", hands="R1 R2 / G1 G2", deck="B1"))
    expect(page.locator("#status")).not_to_contain_text("last turn")
    click_move(page, "R1@1")
    expect(page.locator("#status")).to_contain_text("This is the last turn.")


def test_picked_cards_look_picked_and_the_prompt_names_the_card(page, seat_at):
    seat_at(compose("st2-tactics", hands="R1 R2 R3 R4 swap / G1 G2 G3"))
    for move in ("swap", "pick R1"):
        click_move(page, move)
    marks = "all => all.map(each => getComputedStyle(each, '::after').content)"
    assert page.locator("#near .card").evaluate_all(marks)[:2] == ['"✓"', "none"]
    expect(page.locator("#status")).to_contain_text("for swap")
    seat_at(compose("st1-tactics", hands="R1 fog / G1"))
    page.click('#near button[data-card="fog"]')
    expect(page.locator("#status")).to_contain_text("Choose a stone for fog.")


def test_an_error_far_down_in_my_games_comes_into_view(page, tmp_path):
    paths = [saved(tmp_path, begun("st1")) for _ in range(20)]
    with serving(make_lobby(tmp_path)) as url:
        page.goto(url)
        last = page.locator("#saved li").last
        next(path for path in paths if path.name == last.get_attribute("data-file")).unlink()
        last.locator("button").click()
        expect(page.locator("#games-note")).to_be_in_viewport()


def test_the_second_of_two_servers_saves_one_game_under_a_new_name(page, tmp_path):
    path = saved(tmp_path, game := begun("st1"))
    tables = [make_lobby(tmp_path) for _ in range(2)]
    opened = [lobby.go_on(path.name, None) for lobby in tables]
    for lobby, table, move in zip(tables, opened, game.legal_moves(), strict=False):
        with serving(lobby) as url:
            page.goto(f"{url}#table={table.id}")
            click_move(page, move)
            expect(page.locator("#advice .warning")).to_have_count(0)
    records = [json.loads(each.read_text()) for each in sorted(tmp_path.glob("*.json"))]
    assert [record["moves"][2] for record in records] == game.legal_moves()[:2]


@pytest.mark.parametrize("preset", ["st1", "st2"])
def test_the_primer_introduces_its_words(preset):
    text = " ".join(primer(st_env.rules(preset)).values())
    assert all(words in text for words in ("The deck has", "is a lane", "passes in a row"))
    assert ("second face" in text) == (preset == "st2")


def test_a_review_marks_a_late_error_that_its_network_would_make_too():
    network = st_agents.load("ppo", "st1")
    for puzzle in (each for each in st_train.load_puzzles("st1") if each.turns == 2):
        game = st_env.Game.from_view(puzzle.view)
        if (move := network.choose(puzzle.view, game.legal_moves())) not in puzzle.winning:
            break
    game.play(move)
    (turn,) = review_game(network, [frame.game for frame in frames(game, None)]).turns
    assert turn.played == [move] and turn.better[0] in puzzle.winning
