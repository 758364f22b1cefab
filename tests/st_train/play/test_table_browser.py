"""The page, driven in chromium by clicks and keys."""

import json
import random

import pytest
from playwright.sync_api import expect

import st_env
from compose import compose
from seating import (
    all_but_the_last_move,
    click_move,
    played_out,
    thrown_away,
    upload,
)

PHONE = {"width": 360, "height": 720}
MARKUP = "<img src=x id=planted>"


def moves_of(open_game):
    return open_game.game.record()["moves"]


@pytest.mark.parametrize("preset, seat", [("st1", 1), ("st2", 0), ("st1-tactics", 0)])
def test_a_whole_game_by_clicks(page, url, lobby, preset, seat):
    page.goto(url)
    page.wait_for_selector("dialog[open]")
    if page.is_visible("#games"):
        page.click("#start-another")
    page.select_option("[name=game]", preset)
    page.select_option("[name=opponent]", "odds")
    page.select_option("[name=seat]", str(seat))
    page.click("text=Deal")
    page.wait_for_selector('[data-mode="play"]')
    open_game, chance, clicked = lobby.table(page.url.partition("=")[2]).open_game, random.Random(1), []
    assert (str(open_game.rules), open_game.seat, open_game.opponent.name) == (preset, seat, "odds")
    while not open_game.game.outcome:
        clicked.append(chance.choice(open_game.legal_moves()))
        click_move(page, clicked[-1])
    moves = moves_of(open_game)
    assert [move for move, event in zip(moves, open_game.log, strict=True) if event.mine] == clicked
    won = open_game.game.outcome.winner == seat
    expect(page.locator(".result")).to_have_text("You win" if won else "You lose")

    with page.expect_download() as download:
        page.click("text=Download the record")
    assert json.loads(download.value.path().read_text())["moves"] == moves
    page.click("#choices >> text=Review")
    expect(page.locator("#graph polyline")).to_have_count(2)
    expect(page.locator("#graph .mark")).to_have_count(page.locator(".mistake").count())
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#status")).to_contain_text(f"Move {len(moves) - 1} of {len(moves)}")


TABLE = {1: "R1 R2 / G1 G2", 2: "B5 / Y5"}
FULL_WALL = dict(
    enumerate(
        ["/ R1 R2 R3", "/ G1 G2 G3 G4", "/ B1 B2 B3", "/ Y1 Y2", "/ P1 P2 P3", "/ R5 R6 R7 R8", "/ G5 G6 G7"],
        1,
    )
)
OTHER_MOVES = [
    ("st1-tactics", "joker1", "joker1@3, draw tactic"),
    ("st1-tactics", "spy", "spy@3, draw main"),
    ("st1-tactics", "shield", "shield@2"),
    ("st1-tactics", "fog", "fog@1"),
    ("st1-tactics", "mud", "mud@1"),
    ("st1-tactics", "recruit spy", "recruit, draw main, draw tactic, draw main, pick P9, pick spy"),
    ("st1-tactics", "redeploy", "redeploy, pick R1, to discard"),
    ("st1-tactics", "desert", "desert, pick G2"),
    ("st1-tactics", "betray", "betray, pick G1, to 1"),
    ("st1-2004", "scout", "scout"),
    ("st2-tactics-v0", "explode", "retreat 2, explode@1"),
    ("st2-tactics-v0", "support", "support, pick B9, to 7"),
    ("st2-tactics-v1", "blast", "blast, pick G1"),
    ("st2-tactics-v1", "restock", "restock, pick B9, pick B8"),
    ("st2-tactics-v1", "swap P1 P2", "swap, pick P1, pick P2, pick P9"),
    ("st2-tactics-v0", "exchange", "exchange, pick R1, pick B5"),
]


def test_every_other_move_by_clicks_on_a_phone(page, seat_at):
    page.set_viewport_size(PHONE)
    cases = [
        (compose(rules, hands=f"P9 {cards} / P6 P7 P8", lanes=TABLE, discard="B8 B9"), moves)
        for rules, cards, moves in OTHER_MOVES
    ]
    discarding, manual = st_env.rules("st2", blocked_defender="discard"), st_env.rules("st1", claims="manual")
    cases += [
        (compose("st2", hands="P9 / P8", lanes=TABLE, player=1), "oil 1, P8@3"),
        (compose("st2", hands="P9 / P8", lanes=FULL_WALL, player=1), "pass"),
        (compose(discarding, hands="P9 / P8", lanes=FULL_WALL, player=1), "discard P8"),
        (compose(manual, hands="R9 / P8", lanes={1: "R7 R8 /", 5: "G7 G8 G9 /"}), "R9@1, claim 5, end"),
    ]
    for game, text in cases:
        open_game, moves = seat_at(game, game.player), text.split(", ")
        for move in moves:
            click_move(page, move)
        assert moves_of(open_game)[: len(moves)] == moves
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_only_legal_targets_are_lit_and_cards_are_counted(page, seat_at):
    seat_at(compose("st1", hands="R7 / P8", lanes={1: "R1 G5 B9 /", 2: "/ Y1 Y2 Y3 owner=1"}))
    expect(page.locator(".lane.lit")).to_have_count(0)
    page.click('[data-card="R7"]')
    lit = page.locator(".lane.lit").evaluate_all("lanes => lanes.map(lane => +lane.dataset.lane)")
    assert lit == [3, 4, 5, 6, 7, 8, 9]
    expect(page.locator("#unseen .unseen")).to_have_count(54 - 6 - 1)
    symbols = page.locator("#unseen use").evaluate_all("all => all.map(use => use.getAttribute('href'))")
    assert len({page.locator(symbol).inner_html() for symbol in symbols}) == 6
    page.click("#show-rules")
    expect(page.locator("#primer")).to_contain_text("Win 5 stones, or 3 next to each other.")


def test_the_keyboard_alone(page, seat_at):
    open_game = seat_at(compose("st1", hands="R1 R2 R3 / P8 P9", top="O1 O2 O3 O4"))
    for key in ("ArrowRight", "ArrowRight", "Enter", "Escape", "ArrowRight", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector('[data-version="2"]')
    assert moves_of(open_game)[0] == "R3@2"
    page.keyboard.press("Enter")
    page.keyboard.press("7")
    page.wait_for_selector('[data-version="4"]')
    assert moves_of(open_game)[2] == "R1@7"
    page.keyboard.press("u")
    page.wait_for_selector('[data-version="5"]')
    assert len(moves_of(open_game)) == 2
    page.keyboard.press("h")
    expect(page.locator("#estimate")).to_have_text("odds would play:")


def test_a_double_click_a_stale_tab_and_a_reload(page, url, seat_at):
    page.emulate_media(reduced_motion="no-preference")
    open_game = seat_at(compose("st1-tactics", hands="R1 recruit / P8"))
    click_move(page, "recruit")
    stale = page.context.new_page()
    stale.goto(url)
    stale.wait_for_selector('[data-move="draw tactic"]')
    page.evaluate(  # The second click lands on the new button, however slow this machine is.
        """async () => { for (const click of [1, 2].map(detail => new MouseEvent("click", { detail }))) {
            document.querySelector('[data-move="draw main"]').dispatchEvent(click);
            while (board.hasAttribute("aria-busy")) await new Promise(done => setTimeout(done, 10));
        }}"""
    )
    stale.click('[data-move="draw tactic"]')
    expect(stale.locator("#toast")).to_contain_text("moved on")
    page.reload()
    for tab in (page, stale):
        expect(tab.locator("#status")).to_contain_text("2 cards to draw")
    assert moves_of(open_game) == ["recruit", "draw main"]


def test_a_match_goes_on_to_the_next_game(page, seat_at):
    match, last = all_but_the_last_move(played_out(st_env.Match("st1", 3)), 1)
    open_game = seat_at(match, match.player)
    click_move(page, last)
    page.click("text=Next game")
    page.wait_for_selector('[data-mode="play"]')
    expect(page.locator(".standing")).to_contain_text("Game 2 of 2")
    click_move(page, open_game.legal_moves()[0])
    assert open_game.index == 1 and any(event.mine for event in open_game.log)


def test_an_uploaded_record(page, seat_at, monkeypatch):
    monkeypatch.setattr("st_train._play.web.lobby.judge_for", lambda adviser: "odds")
    seat_at(st_env.Game("st1", 1))
    record = thrown_away("O7", "O7@9").record()
    upload(page, record | {"moves": [MARKUP]})
    expect(page.locator("#toast")).to_contain_text(MARKUP)
    assert page.locator("#planted").count() == 0

    upload(page, record)
    expect(page.locator("#graph .mark")).to_have_count(1)
    page.click(".mistake")
    expect(page.locator("#status")).to_contain_text("Better:")
    status = page.inner_text("#status")
    page.wait_for_url("**at=*")
    page.reload()
    expect(page.locator("#status")).to_have_text(status, use_inner_text=True)
    page.click("text=Back to the game")
    expect(page.locator("#status")).to_contain_text("Your move")
