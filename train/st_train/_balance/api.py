"""A study from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from st_env._rules import RulesLike

from .plan import plan_for
from .run import run_study

StudyLike = str | os.PathLike[str] | Mapping[str, Any]


def balance(
    study: StudyLike | None = None,
    *,
    rules: RulesLike | None = None,
    agents: str | Sequence[str] | None = None,
    games: int | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    update: bool = False,
    move_seconds: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    judge_seconds: float | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Who wins under these rules, and why. Returns what `report.json` holds.

    `study` is a TOML file or a dict. `rules` and `seed` override its keys, and so do `agents` and `games`, in
    `base` and in each variant too. Without a study, `ppo` or the agents just play themselves:
    `balance(rules="st2", agents="odds", games=10_000)`.

    The folder `out` gets `report.html`, `report.json`, `games.csv`, `plots/` and the trained `networks/`.
    From its `study.json` and `jobs/` a second call carries on. With `update` it accepts a changed study, and
    moves a report file that would change to `earlier/1/`, `earlier/2/` and so on. Rows go to disk as they
    come, about 160 bytes a game, so memory does not grow with the games. `workers`, `scheduler` and `device`
    are as for `evaluate`, and networks also train on that device. `judge_seconds` is too, but only
    for agents that search and for your own bots.

    **The report.** Scores and shares run from 0 to 1.

    - `format` (1), `version`, `name`, `rules`, `seed` and `seats` say what was measured.
    - `players`, `player0_score`, `interval`, `games`, `endings` and `turns` are the headline, from the
      strongest players. `sampling_error` is half the interval of the games alone, and `seed_spread` the
      seeds' standard deviation, or null.
    - `base` and each of `variants` have `name`, `rules`, `changes`, `results`, the `players` who lead them,
      `pairings`, `interest` and `readings`: the unofficial rules that it rests on, which are `shared` if the
      base has them too.
    - `pairings` are results that also have their two `agents`. Those of the base stand at the top too.
    - `interest` is null, or has `skill` (`players`, `against`, `score`, `interval` and `games`), and the
      `mean` and `interval` of `lead_changes` and of `decided`, in so many `games` of its `players`.
    - `along_training`, `exploiters` and `deal` are those sections of the page.
    - `fairest` lists the finalists, best first, with `rules`, `changes`, those as `advice`, `results`,
      `pairings`, `interest`, and a `verdict`: `even`, `not even` or `not resolved`. Their `player0_score`
      and `interval` are the strongest level's, or the first pairing's. `fairest_search` says whether it
      `found` even rules, and has the `combinations`, how many more were `refused`, and the `games` that
      chose, which `games.csv` leaves out.
    - `families` has `names`, `cross_play` by the families of player 0 and player 1, and the `differences`
      between their own scores.
    - `study` has the study with its defaults filled in, which this function accepts; `agent_files` the
      SHA-256 of each agent's files; and `total_games` the rows of `games.csv`.

    Each of `results` has `players`, `player0_score`, `interval`, `sampling_error`, `games` and `mechanisms`.
    Its `training` (seeds, files and the cross-play matrix), `strength`, `effect` and `without_luck` are null
    where they do not apply. The last has a `player0_score` and an `interval` from judging the games, with the
    `reference` and the `seconds`. An effect has `size`, `interval`, `sampling_error`, `base_score`, `p`,
    `adjusted_p`, `comparisons` and a `verdict`: `favours player 0`, `favours player 1` or `not resolved`.

    **The columns of `games.csv`.** It is UTF-8. Turns count from 1 and are those of both players. A name that
    begins with `=`, `+`, `-` or `@` gets an apostrophe before it, so that a spreadsheet shows it as text.

    - `format` (1), `version`, `seed`, `variant`, and `rules` as JSON.
    - `part` is why it was played: `agent`, `trained`, `pairing`, `strength`, `skill`, `snapshot`,
      `exploiter`, `families` or `deal`.
    - `player0` and `player1` are the agents; a trained one with its steps, origin and training seed.
    - `deal` counts from 0. With one seed, equal numbers are the same shuffle.
    - `player0_score`, `winner` (empty in a draw), `reason`, `turns` and `deck_left` describe the end.
    - `passes`; `blocked0` and `blocked1`, each player's turns begun without room; `tactics0` and `tactics1`,
      the tactic cards that each played.
    - In ST2: `retreats`, `cauldrons` poured, the pairs `cancelled` by 0 against 11, and the tile `breached`.
    - `lane1_turn` and so on give the turn in which that lane fell, and in ST1 `lane1_owner` who won it.
    """
    folder = None if out is None else Path(out)
    plan = plan_for(study, move_seconds, folder, rules=rules, agents=agents, games=games, seed=seed)
    return run_study(plan, folder, update, workers, scheduler, progress, device, judge_seconds)
