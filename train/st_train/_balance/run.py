"""Working off a plan's jobs, and writing the report."""

import contextlib
import dataclasses
import functools
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from st_agents._load import Spec
from st_env import Rules
from st_env._support import encodable, going_on_with, require

from .._jobs import Runner, checked_device, seated
from .._ppo import TrainJob, train_network
from . import games
from .fairest import choose_finalists
from .figures import Figures
from .folder import Folder
from .plan import Plan, Series, Stretch
from .players import Network, Player, seed_for
from .sheet import Sheet
from .study import BASE
from .tally import Tally, blocks
from .terminal import Meter, meter, show_plan

GamesJob = tuple[Rules, Sequence[Spec], int, int, int, int]


def _play(job: GamesJob) -> np.ndarray:
    rules, specs, seed, start, stop, chance = job
    with seated(specs, rules, seed_for(seed, start, chance)) as agents:
        return games.play(rules, (agents[0], agents[-1]), seed, start, stop, chance)


class _Lab:
    def __init__(self, plan: Plan, folder: Folder, runner: Runner, progress: Meter, device: str) -> None:
        self._device = device
        self._plan, self._folder, self._runner, self._progress = plan, folder, runner, progress
        self._spec = functools.lru_cache(maxsize=8)(self._load)

    def _load(self, player: Player) -> Spec:
        spec = player.spec or Spec(
            player.name, "network", str(self._folder.path / player.file), code=player.code
        ).packed(self._plan.study.rules)
        return dataclasses.replace(spec, device=self._device)

    def _job(self, network: Network) -> TrainJob:
        init, opponent = (self._spec(each) if each else None for each in (network.init, network.opponent))
        followed = network.arm == BASE and opponent is None
        return TrainJob(
            network.rules,
            network.job_settings,
            init and init.network_alone(),
            opponent,
            with_snapshots=followed,
            code=network.code,
            device=self._device,
            defaults=self._plan.begun.defaults,
        )

    def train(self, title: str, networks: list[Network]) -> None:
        todo = [network for network in networks if not self._folder.has_network(network)]
        todo.sort(key=lambda network: -network.steps)  # Longest first, so that the cores finish together.
        advance = self._progress(title, len(networks), len(networks) - len(todo))
        for i, trained in self._runner.map(train_network, map(self._job, todo)):
            self._folder.save_network(todo[i], trained.agent.weights, trained.snapshots)
            advance(1)

    def _missing(self, series: Series) -> Iterator[Stretch]:
        return (stretch for stretch in series.stretches() if self._folder.find_rows(stretch) is None)

    def totals(self, title: str, series: Sequence[Series]) -> list[float]:
        """Player 0's total score in each series, with any networks trained first."""
        if networks := [network for each in series for network in each.networks]:
            self.train("Finalists' networks", networks)
        self.play(title, series)
        return [sum(games.scores(self._folder.rows(s)).sum() for s in each.stretches()) for each in series]

    def play(self, title: str, wanted: Sequence[Series]) -> None:
        left = {each: sum(s.stop - s.start for s in self._missing(each)) for each in wanted}
        total = sum(series.games for series in left)
        advance = self._progress(title, total, total - sum(left.values()))
        under_way: dict[int, Stretch] = {}

        def jobs() -> Iterator[GamesJob]:
            slowest_first = sorted(filter(left.__getitem__, left), key=lambda series: -series.game_seconds)
            stretches = (stretch for series in slowest_first for stretch in self._missing(series))
            for i, stretch in enumerate(stretches):
                under_way[i] = stretch
                specs = [self._spec(player) for player in stretch.players]
                if specs[0] == specs[1] and specs[0].kind != "user":  # No user's bot sees both hands.
                    del specs[1]
                seed = self._plan.study.seed
                yield stretch.series.rules, specs, seed, stretch.start, stretch.stop, stretch.chance

        seconds = sum(series.game_seconds * count for series, count in left.items())
        for i, rows in self._runner.map(_play, jobs(), seconds=seconds):
            self._folder.save_rows(under_way.pop(i), rows)
            advance(len(rows))


def _sum_up(plan: Plan, folder: Folder, sheet: Sheet | None) -> dict[str, Any]:
    tallies = {series: Tally(series.rules, len(series.seatings)) for series in plan.series}
    for series, tally in tallies.items():
        for stretch in series.stretches():
            rows = folder.rows(stretch)
            tally.add(stretch.seating, rows)
            if sheet:
                sheet.add(stretch, rows)

    def scores(series: Series) -> Iterator[np.ndarray]:
        return blocks((stretch.start, folder.rows(stretch)) for stretch in series.stretches())

    return json.loads(json.dumps(Figures(plan, tallies, scores).report(), allow_nan=False))


def _write_report(plan: Plan, folder: Folder) -> dict[str, Any]:
    from .page import page
    from .plots import draw

    study, lanes = plan.study, max(series.rules.lanes for series in plan.series)
    with folder.writing():
        with folder.draft("games.csv").open(
            "w", encoding="utf-8", errors="backslashreplace", newline=""
        ) as file:
            report = _sum_up(plan, folder, Sheet(file, study.seed, study.rules.game == "st2", lanes))
        plots = draw(report)
        texts = {f"plots/{name}.svg": svg for name, svg in plots.items()}
        texts["report.json"] = json.dumps(report, indent=1) + "\n"
        texts["report.html"] = page(report, plots, draw(report, narrow=True))
        for name, text in texts.items():
            folder.draft(name).write_bytes(encodable(text).encode())
        folder.publish(["games.csv", *texts])
    return report


def run_study(
    plan: Plan,
    out: Path | None,
    update: bool,
    workers: int | None,
    scheduler: str | None,
    shown: bool,
    device: str = "cpu",
) -> dict[str, Any]:
    """Without `out`, the jobs are kept in a temporary folder and only the figures are made."""
    device = checked_device(device, scheduler)
    if out is not None:
        require("train", "a report", "matplotlib", "filelock", "jinja2")
    with contextlib.ExitStack() as stack:
        stack.enter_context(going_on_with(plan.begun.versions))
        runner = stack.enter_context(Runner(workers, scheduler))
        folder = Folder(
            out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="schotten-"))), plan
        )
        if out is not None:
            stack.enter_context(folder.claimed(update))
        if shown and (len(plan.series) > 1 or plan.combinations):
            show_plan(plan)
        with meter(shown) as progress:
            lab = _Lab(plan, folder, runner, progress, device)
            for title, networks in (("Networks", plan.networks), ("Exploiters", plan.exploiters)):
                if networks:
                    lab.train(title, networks)
            plan.add_snapshots(folder.snapshots)
            if plan.combinations:
                choose_finalists(plan, lab.totals)
            lab.play("Games", plan.series)
        return _sum_up(plan, folder, None) if out is None else _write_report(plan, folder)
