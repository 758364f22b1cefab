"""Working off a plan's jobs, and writing the report."""

import contextlib
import dataclasses
import functools
import json
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from st_agents._load import Spec
from st_env import FileError
from st_env._support import encodable, going_on_with, require

from .._engine import (
    MAX_JUDGED_GAMES,
    Chunk,
    Engine,
    Failure,
    Played,
    Store,
    checked_seconds,
    judging_for,
    meter,
)
from .._jobs import Runner, checked_device
from .._ppo import TrainJob, train_network
from .._stats import LEAST_SAMPLES, mean_with_interval, without_luck
from .course import SUFFIX, CourseJob, course, opinions_of
from .fairest import choose_finalists
from .figures import Figures
from .folder import Folder
from .leaders import choose_leaders, followed
from .plan import Plan
from .players import Network, Player
from .series import Series, Stretch
from .sheet import Sheet
from .study import BASE
from .tally import Tally, blocks
from .terminal import show_plan


class _Lab:
    def __init__(self, plan: Plan, folder: Folder, engine: Engine, device: str) -> None:
        self._plan, self._folder, self._engine, self._device = plan, folder, engine, device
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
        advance = self._engine.meter(title, len(networks), len(networks) - len(todo))
        for i, trained in self._engine.runner.map(train_network, map(self._job, todo)):
            self._folder.save_network(todo[i], trained.agent.weights, trained.snapshots)
            advance(1)

    def _stored(self, stretch: Stretch) -> Played | None:
        return self._engine.stored(stretch.chunk(self._plan.study.seed))

    def played(self, stretch: Stretch) -> Played:
        if (played := self._stored(stretch)) is None:
            raise FileError(f"a job in {self._folder.path} was changed while the study ran: run it again")
        return played

    def _missing(self, series: Series) -> Iterator[Stretch]:
        return (stretch for stretch in series.stretches() if self._stored(stretch) is None)

    def _chunk(self, stretch: Stretch) -> Chunk:
        """The moves of slow agents are kept, for the judge."""
        players = tuple(map(self._spec, stretch.players))
        keeps_moves = any(each.is_slow for each in players)
        return stretch.chunk(self._plan.study.seed)._replace(players=players, keeps_moves=keeps_moves)

    def totals(self, title: str, series: Sequence[Series]) -> list[float]:
        """Player 0's total score in each series, with any networks trained first."""
        if networks := [network for each in series for network in each.networks]:
            self.train("Finalists' networks", networks)
        self.play(title, series)
        return [float(self.seating_totals(each).sum()) for each in series]

    def seating_totals(self, series: Series) -> np.ndarray:
        totals = np.zeros(len(series.seatings))
        for stretch in series.stretches():
            totals[stretch.seating] += self.played(stretch).scores.sum()
        return totals

    def _course_jobs(self, series: Series) -> Iterator[CourseJob]:
        """The first games of each seating."""
        each = math.ceil(self._plan.study.interest.games / 2 / len(series.seatings))
        for stretch in series.stretches():
            if (size := series.first + stretch.seating * series.each + each - stretch.start) > 0:
                chunk, played = self._chunk(stretch), self.played(stretch).part(0, size)
                chunk = chunk._replace(
                    size=len(played.scores), name=f"{chunk.name}-{SUFFIX}_{len(played.scores)}"
                )
                yield CourseJob(chunk, played if played.lengths.all() else None)

    def courses(self, series: Sequence[Series]) -> dict[Series, dict[str, Any]]:
        store, names = self._engine.store, dict[Series, list[str]]()
        todo: list[str] = []

        def jobs() -> Iterator[CourseJob]:
            for each in series:
                for job in self._course_jobs(each):
                    names.setdefault(each, []).append(job.chunk.name)
                    if not isinstance(store.get(job.chunk.name), dict):
                        todo.append(job.chunk.name)
                        yield job

        for number, found in self._engine.runner.map(opinions_of, jobs(), seconds=2.0 * len(series)):
            store.put(todo[number], found)
        return {each: course([cast(Any, store.get(name)) for name in own]) for each, own in names.items()}

    def play(self, title: str, wanted: Sequence[Series]) -> None:
        left = {each: sum(s.stop - s.start for s in self._missing(each)) for each in wanted}
        total = sum(series.games for series in left)
        advance = self._engine.meter(title, total, total - sum(left.values()))
        slowest_first = sorted(filter(left.__getitem__, left), key=lambda series: -series.game_seconds)
        chunks = (self._chunk(stretch) for series in slowest_first for stretch in self._missing(series))
        seconds = sum(series.game_seconds * count for series, count in left.items())
        for _, played in self._engine.play(chunks, seconds, advance):
            if isinstance(played, Failure):
                raise played._as_error()

    def judge(self, series: Series, seconds: float | None) -> dict[str, Any] | None:
        """Player 0's score without luck, if an agent's games against itself are slow enough to judge."""
        spec = series.seatings[0][0].spec
        if not (
            series.part == "agent"
            and spec
            and spec.is_slow
            and LEAST_SAMPLES <= series.games <= MAX_JUDGED_GAMES
        ):
            return None
        parts = [(self._chunk(stretch), self.played(stretch)) for stretch in series.stretches()]
        game_seconds = sum(float(played.thought[..., 0].sum()) for _, played in parts) / series.games
        if not (
            judging := judging_for([self._spec(each) for each in series.seatings[0]], game_seconds, seconds)
        ):
            return None
        luck = np.concatenate(self._engine.luck([(judging, *part) for part in parts]))
        score, interval = mean_with_interval(
            without_luck(np.concatenate([each.scores for _, each in parts]), luck)
        )
        found = {"player0_score": score, "interval": interval}
        return found | {"reference": judging.reference.name, "seconds": judging.seconds}


class _Findings(NamedTuple):
    rows: Callable[[Stretch], np.ndarray]
    judged: dict[Series, dict[str, Any] | None]
    courses: dict[Series, dict[str, Any]]


def _sum_up(plan: Plan, findings: _Findings, sheet: Sheet | None) -> dict[str, Any]:
    tallies = {series: Tally(series.rules, len(series.seatings)) for series in plan.series}
    for series, tally in tallies.items():
        for stretch in series.stretches():
            rows = findings.rows(stretch)
            tally.add(stretch.seating, rows)
            if sheet:
                sheet.add(stretch, rows)

    def scores(series: Series) -> Iterator[np.ndarray]:
        return blocks((stretch.start, findings.rows(stretch)) for stretch in series.stretches())

    figures = Figures(plan, tallies, scores, findings.judged, findings.courses)
    return json.loads(json.dumps(figures.report(), allow_nan=False))


def _write_report(plan: Plan, folder: Folder, findings: _Findings) -> dict[str, Any]:
    from .page import page
    from .plots import draw

    study, lanes = plan.study, max(series.rules.lanes for series in plan.series)
    with folder.writing():
        with folder.draft("games.csv").open(
            "w", encoding="utf-8", errors="backslashreplace", newline=""
        ) as file:
            report = _sum_up(plan, findings, Sheet(file, study.seed, study.rules.game == "st2", lanes))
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
    judge_seconds: float | None = None,
) -> dict[str, Any]:
    """Without `out`, the jobs are kept in a temporary folder and only the figures are made."""
    device, judge_seconds = checked_device(device, scheduler), checked_seconds(judge_seconds)
    if out is not None:
        require("train", "a report", "matplotlib", "jinja2")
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
        with meter(shown, notes_ends=True) as progress:
            engine = Engine(runner, Store(folder.path), progress, keeps_moves=out is not None)
            lab = _Lab(plan, folder, engine, device)
            for title, networks in (("Networks", plan.networks), ("Exploiters", plan.exploiters)):
                if networks:
                    lab.train(title, networks)
            plan.add_snapshots(folder.snapshots)
            if plan.combinations:
                choose_finalists(plan, lab.totals)
            lab.play("Games", plan.series)
            choose_leaders(plan, lab.seating_totals)
            if skill := [each for each in plan.skill.values() if each not in plan.strength.values()]:
                lab.play("Skill", skill)
            courses = lab.courses([followed(plan, key) for key in plan.skill])
            judged = {series: lab.judge(series, judge_seconds) for series in plan.series}
        findings = _Findings(lambda stretch: lab.played(stretch).rows, judged, courses)
        return _sum_up(plan, findings, None) if out is None else _write_report(plan, folder, findings)
