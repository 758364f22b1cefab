"""The figures of Scientiae.

    python tools/scientiae_figures.py seats    # win rate by seat and number of players
    python tools/scientiae_figures.py speed    # steps per second against connect_four_v3, in one run

Seat 1 is whoever won the draw for first player. Intervals are 95%.
"""

import argparse
from collections import Counter

from st_agents.scientiae import GreedyPlayer, RandomPlayer
from st_env import SchottenError, scientiae_v0
from st_env._support.checks import whole_number
from st_env._support.extras import require
from st_train._stats.scores import interval
from st_train.bench import _aec_episodes, _connect_four, _rates

PLAYERS = range(2, 6)


def play(env: scientiae_v0.raw_env, kinds: list[type[RandomPlayer]], games: int) -> list[tuple[int, int]]:
    """The winner, and its seat from 0, of each game that was not truncated. Game n has seed n."""
    players = [kind(env.rules, seed) for seed, kind in enumerate(kinds)]
    results = []
    for seed in range(games):
        env.reset(seed=seed)
        game = env.game
        while game.legal_actions():
            env.step(players[game.player].act(env.observe(env.agent_selection)))
        if game.winner is not None:
            results.append((game.winner, (game.winner - game.first) % len(kinds)))
    return results


def share(wins: int, games: int) -> str:
    low, high = interval([1, 0], [wins, games - wins])
    return f"{100 * wins / games:.1f} ({100 * low:.1f} to {100 * high:.1f})"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def seats(envs: list[scientiae_v0.raw_env], games: int) -> None:
    row("players", *(f"seat {seat}" for seat in range(1, 6)), "truncated", "greedy among random")
    print("|---" * 8 + "|")
    for env in envs:
        count = env.rules.players
        won = Counter(seat for _, seat in play(env, [GreedyPlayer] * count, games))
        mixed = Counter(
            winner for winner, _ in play(env, [GreedyPlayer] + [RandomPlayer] * (count - 1), games)
        )
        shares = [share(won[seat], games) if seat < count else "" for seat in range(5)]
        row(count, *shares, games - won.total(), share(mixed[0], games))


def speed(envs: list[scientiae_v0.raw_env], seconds: float) -> None:
    require("bench", "connect_four_v3", "pygame")
    workloads = {env.rules.players: _aec_episodes(env, 0) for env in envs}
    rates = _rates({**workloads, "peer": _connect_four(0)}, seconds, lambda stage: None)
    peer = rates.pop("peer")
    for count, rate in rates.items():
        print(f"{count} players: {rate:,.0f} steps/s, connect_four_v3 {peer:,.0f}, ratio {rate / peer:.2f}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("figure", choices=["seats", "speed"])
    parser.add_argument("--deck", help="A CSV file; the illustrative deck by default.")
    parser.add_argument("--simplified", action="store_true")
    parser.add_argument("--players", type=int, nargs="+", default=PLAYERS)
    parser.add_argument("--games", type=int, default=1000, help="For each figure of the seats table.")
    parser.add_argument("--seconds", type=float, default=2, help="For each speed.")
    given = parser.parse_args(arguments)
    if not 0 < given.seconds <= 600:
        parser.error("--seconds must be above 0 and at most 600")
    try:
        envs = [
            scientiae_v0.env(players=n, deck=given.deck, simplified=given.simplified) for n in given.players
        ]
        if given.figure == "seats":
            seats(envs, whole_number(given.games, "--games", 1))
        else:
            speed(envs, given.seconds)
    except SchottenError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
