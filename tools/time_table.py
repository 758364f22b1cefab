"""How long a person waits for `ppo` at the browser table: python tools/time_table.py

Starts `schotten play --web`, plays random moves in every preset and seat, and times each turn from
sending the last move of ours to having the whole answer. The first answers after the start count too.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time

import httpx

import st_env


def time_game(client: httpx.Client, preset: str, seat: int, chance: random.Random) -> list[float]:
    state = client.post("api/tables", json={"game": preset, "opponent": "ppo", "seat": seat}).json()
    path, waits = f"api/tables/{state['id']}", []
    while not state["result"]:
        start = time.perf_counter()
        if state["legal"]:
            move = {"version": state["version"], "move": chance.choice(state["legal"])}
            state = client.post(f"{path}/move", json=move).json()
        if state["failed"]:
            raise SystemExit("ppo failed to move")
        if state["thinking"]:
            while state["thinking"]:
                state = client.get(f"{path}?wait=true").json()
            waits.append(1000 * (time.perf_counter() - start))
    return waits


def main() -> None:
    command = [sys.executable, "-m", "st_train", "play", "--web", "--port", "0", "--seed", "0", "--json"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder) as server,
    ):
        try:
            assert server.stdout is not None
            url, chance = json.loads(server.stdout.readline())["url"], random.Random(0)
            with httpx.Client(base_url=url, trust_env=False) as client:
                for preset in st_env.PRESETS:
                    waits = [wait for seat in (0, 1) for wait in time_game(client, preset, seat, chance)]
                    median, longest = statistics.median(waits), max(waits)
                    print(
                        f"{preset:12} {len(waits):3} turns, median {median:.0f} ms, longest {longest:.0f} ms"
                    )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
