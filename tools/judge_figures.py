"""What judging games is worth.

    python tools/judge_figures.py saving ppo-v1 st2 --games 120 --seconds 2
    python tools/judge_figures.py adaptive st2 greedy~0.5 ismcts zero --seeds 2

The first prints how many times fewer games give an interval of one width against `ppo`. The second prints
adaptive ratings from 48 games, beside each agent's rating on the whole ladder.
"""

import argparse

import st_train
from st_train._stats import known_ratings, t_score, z_score


def saving(agent: str, rules: str, games: int, seconds: float, workers: int | None) -> None:
    """So few games measure their own spread badly, so the spread as played is that of `ppo-v1`'s many."""
    result = st_train.evaluate(agent, "ppo-v2", rules, games, 61, judge_seconds=seconds, workers=workers)
    many = st_train.evaluate("ppo-v1", "ppo-v2", rules, 2000, 62, workers=workers)
    score, (low, high) = result.without_luck[:2]
    judged = ((high - low) / t_score(games // 2 - 1)) ** 2 * games
    played = ((many.interval.high - many.interval.low) / z_score()) ** 2 * many.games
    print(
        f"{agent} in {rules}, {games} games at {seconds:g} s: as played {result.score:.1%}, without luck "
        f"{score:.1%} ({low:.1%} to {high:.1%}); {played / judged:.1f} times fewer games",
        flush=True,
    )


def adaptive(rules: str, agents: list[str], seeds: int, first_seed: int, workers: int | None) -> None:
    for agent in agents:
        known = known_ratings()[rules].get(agent)
        full = known if known is not None else st_train.rate(agent, rules, games=2000, workers=workers).elo
        for seed in range(first_seed, first_seed + seeds):
            result = st_train.rate(agent, rules, adaptive=True, seed=seed, workers=workers)
            low, high = result.interval
            print(
                f"{agent} in {rules}, seed {seed}: {result.elo:.0f} +/- {(high - low) / 2:.0f}, as played "
                f"+/- {result.as_played.interval.high - result.as_played.elo:.0f}; "
                f"the ladder's {full:.0f} is {'inside' if low <= full <= high else 'outside'}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workers", type=int)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("saving"), commands.add_parser("adaptive")
    first.set_defaults(measure=saving)
    first.add_argument("agent")
    first.add_argument("rules")
    first.add_argument("--games", type=int, default=120)
    first.add_argument("--seconds", type=float, default=2)
    second.set_defaults(measure=adaptive)
    second.add_argument("rules")
    second.add_argument("agents", nargs="+")
    second.add_argument("--seeds", type=int, default=2)
    second.add_argument("--first-seed", type=int, default=1)
    arguments = vars(parser.parse_args())
    arguments.pop("measure")(**arguments)
