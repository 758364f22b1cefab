"""Take the picture of the browser table in the docs: python tools/screenshot_table.py (needs chromium)"""

import io
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import st_agents
import st_env

TARGET = Path(__file__).parents[1] / "docs/images/table.png"


def middle_game() -> st_env.Game:
    game, bot = st_env.Game("st1", 2), st_agents.load("odds", "st1")
    for _ in range(32):
        game.play(bot.choose(game.view(game.player), game.legal_moves()))
    return game


def screenshot(url: str) -> Image.Image:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1240, "height": 730}, reduced_motion="reduce")
        page.goto(url)
        page.click("text=Hint")
        page.click("#near .advised")
        page.mouse.move(0, 0)
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def main() -> None:
    command = [sys.executable, "-m", "st_train", "play", "--web", "--resume", "game.json", "--json"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "game.json").write_text(json.dumps(middle_game().record()))
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder) as server:
            try:
                assert server.stdout is not None
                picture = screenshot(json.loads(server.stdout.readline())["url"])
            finally:
                server.terminate()
    TARGET.parent.mkdir(exist_ok=True)
    picture.save(TARGET, optimize=True)


if __name__ == "__main__":
    main()
