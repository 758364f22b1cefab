"""Training a sweep's runs, and scoring them."""

import contextlib
import dataclasses
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from st_agents._load import built_in
from st_env import SchottenError, __version__
from st_env._support import encodable, going_on_with, require, write_atomically
from st_env.pickles import pickled_in

from .._contests import evaluate, plain
from .._jobs import Runner, cores, locked, versions_in_use
from .._ppo import (
    BOTS_PLAYED,
    CONFIG_FILE,
    ConfigError,
    TrainConfig,
    Trained,
    check_resume,
    first_network,
    plot_groups,
    read_config,
    train,
)
from .._stats import PAIR_SCORES, Interval, interval, with_seeds
from .grid import SWEEP_FILE, Begun, ConfigLike, Run, as_json, given_settings, overridden, read_begun, runs_of

RESULTS_FILE, PLOT_FILE = "results.json", "curves.png"
_LEAST_GAMES = 1000  # Of each run against each bot.


@pickled_in("st_train")
class SweepGroup(NamedTuple):
    """The runs of a sweep that differ only by their seed, and their scores against each bot.

    `settings` has their values of the listed keys, `steps` is their mean, and `games` are those of them all
    against one bot. An interval is at 95%, and with several seeds it includes the spread between them.
    """

    label: str
    settings: dict[str, Any]
    runs: list[str]
    steps: int
    games: int
    scores: dict[str, float]
    intervals: dict[str, Interval]


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Sweep:
    """`finished` is False if Ctrl-C or SIGTERM stopped it, and then there are no `groups`."""

    groups: list[SweepGroup]
    finished: bool

    def to_dict(self) -> dict[str, Any]:
        """As plain JSON data."""
        return {"format": 1, "version": __version__, **plain(self)}


class _Job(NamedTuple):
    run: Run
    folder: Path
    begun: Begun
    progress: bool


@contextlib.contextmanager
def _as_begun(begun: Begun) -> Iterator[None]:
    directory = begun.directory if os.path.isdir(begun.directory) else os.curdir
    with going_on_with(begun.versions), contextlib.chdir(directory):
        yield


@contextlib.contextmanager
def _naming(run: Run) -> Iterator[None]:
    try:
        yield
    except SchottenError as error:
        error.args = (f"{run.folder}: {error}",)
        raise


def _train(job: _Job) -> Trained:
    if job.progress:
        print(f"Training {job.run.folder}", file=sys.stderr)
    resume = (job.folder / CONFIG_FILE).exists()
    with _as_begun(job.begun), _naming(job.run):
        trained = train(job.run.settings, out=job.folder, resume=resume, progress=job.progress)
    assert trained
    if not trained.finished:
        raise KeyboardInterrupt  # The run caught the signal, and is saved.
    return trained


def _train_all(runs: Sequence[Run], out: Path, begun: Begun, progress: bool) -> dict[str, Trained]:
    """Runs with one worker each train side by side, unless they might share a GPU."""
    import torch

    configs = [TrainConfig.model_validate(run.settings) for run in runs]
    on_cpu = not torch.cuda.is_available() or all(each.device == "cpu" for each in configs)
    at_once = min(cores(), len(runs)) if on_cpu and all(each.workers == 1 for each in configs) else 1
    jobs = [_Job(run, (out / run.folder).absolute(), begun, progress and at_once == 1) for run in runs]
    trained = {}
    with Runner(at_once) as runner:
        for number, result in runner.map(_train, jobs):
            trained[runs[number].folder] = result
            if progress:
                done = f"{len(trained)} of {len(runs)}: {runs[number].folder} has {result.steps:,} steps."
                print(encodable(done), file=sys.stderr)
    return trained


def _scored(runs: Sequence[Run], out: Path, trained: dict[str, Trained], begun: Begun) -> SweepGroup:
    """Each seed plays deals of its own, which are the same in every group."""
    scores, intervals, games = {}, {}, 0
    for bot in BOTS_PLAYED:
        results = []
        for run in runs:
            folder = (out / run.folder).absolute()
            config = read_config(folder)
            agent = f"{config.network}@{folder}" if ":" in str(config.network) else folder
            with _as_begun(begun):
                count = max(_LEAST_GAMES, config.monitor_games)
                results.append(evaluate(agent, built_in(bot), config.rules, count, run.seed))
        by_seed, games = np.array([each.score for each in results]), sum(each.games for each in results)
        sampling = interval(PAIR_SCORES, np.sum([each.pairs for each in results], axis=0))
        scores[bot] = float(by_seed.mean())
        intervals[bot] = with_seeds(sampling, by_seed) if len(runs) > 1 else sampling
    steps = sum(trained[run.folder].steps for run in runs) // len(runs)
    folders = [str(out / run.folder) for run in runs]
    return SweepGroup(runs[0].label, runs[0].listed, folders, steps, games, scores, intervals)


def _begun(out: Path, given: dict[str, Any], resume: bool) -> Begun:
    stored = read_begun(out)
    if resume:
        if stored is None:
            raise ConfigError(f"there is no sweep to resume in {out}: to start one, leave out --resume")
        return stored.model_copy(update={"settings": overridden(stored.settings, given)})
    if out.is_dir() and any(not entry.name.startswith(".") for entry in out.iterdir()):
        hint = "add --resume to go on with it, or choose" if stored else "choose"
        raise ConfigError(f"{out} is not empty: {hint} another folder with --out")
    return Begun(settings=given, directory=os.getcwd(), versions=versions_in_use())


def sweep(
    config: ConfigLike = None,
    *,
    out: str | os.PathLike[str],
    resume: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Sweep:
    """Train a run for every combination of the listed values, as in `seed=[0, 1, 2]`, and score them.

    The arguments are as for `train`, and any setting may be a list. There may be 256 runs. Each gets a folder
    in `out` that is named after its values. `sweep.json` (format 1) keeps the settings, `results.json` the
    result, and `curves.png` the learning curves.

    At the end each run plays 1,000 games against each bot, or `monitor_games` if that is more. A resume may
    add values and seeds to the lists, and change whatever the resume of one run may.
    """
    require("train", "a sweep", "torch", "tensorboard", "matplotlib")
    out, given = Path(out), as_json(given_settings(config, settings))
    with _as_begun(begun := _begun(out, given, resume)):
        runs = runs_of(begun.settings)
        groups: dict[str, list[Run]] = {}
        for run in runs:
            groups.setdefault(run.label, []).append(run)
        for first, *_ in groups.values():  # What would be refused hours from now is refused now.
            with _naming(first):
                first_network(TrainConfig.model_validate(first.settings))
    with locked(out, ConfigError(f"another sweep is writing to {out}")):
        if not resume:
            _begun(out, given, resume)  # Another may have come and gone meanwhile.
        for run in runs if resume else ():
            if ((folder := (out / run.folder).absolute()) / CONFIG_FILE).exists():
                with _as_begun(begun), _naming(run):
                    check_resume(run.settings, folder)
        write_atomically(out / SWEEP_FILE, json.dumps(begun.model_dump(), indent=1) + "\n")
        try:
            trained = _train_all(runs, out, begun, progress)
            result = Sweep([_scored(each, out, trained, begun) for each in groups.values()], finished=True)
        except KeyboardInterrupt:
            return Sweep([], finished=False)
        write_atomically(out / RESULTS_FILE, json.dumps(result.to_dict(), indent=1) + "\n")
        bands = [(each.label, [*map(Path, each.runs)]) for each in result.groups]
        has_scores = all(read_config(out / run.folder).monitor_games for run in runs)
        plot_groups(bands, out / PLOT_FILE, () if has_scores else ["loss/value"])
    return result
