"""A served lobby, and a way to sit down at it."""

import pytest
from playwright.sync_api import expect

from seating import make_lobby, serving, sit


@pytest.fixture(scope="module")
def lobby(tmp_path_factory):
    return make_lobby(tmp_path_factory.mktemp("games"))


@pytest.fixture(scope="module")
def url(browser, lobby):
    with serving(lobby) as address:
        yield address


@pytest.fixture
def page(browser):
    """Without animations or pauses. A script error or a request to anywhere else fails the test."""
    context = browser.new_context(viewport={"width": 1100, "height": 760}, reduced_motion="reduce")
    context.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on(
        "request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url)
    )
    yield context.new_page()
    context.close()
    assert not faults


@pytest.fixture
def seat_at(page, url, lobby):
    opened = []

    def open_table(contest, seat=0, opponent="greedy"):
        opened.append(table := lobby.add(sit(contest, seat, opponent)))
        page.evaluate("document.getElementById('table')?.removeAttribute('data-mode')")
        page.goto(f"{url}#table={table.id}")
        page.wait_for_selector('[data-mode="play"]')
        return table.open_game

    yield open_table
    for table in opened:
        lobby.leave(table.id)
