"""What a person sees of a run: TensorBoard curves, scores against fixed bots, and a progress bar."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

import st_agents
from st_agents.networks import NetworkEvaluator, Policy
from st_env import FileError

from .._arena import MONITORING, scores_by_seat
from .learner import Learner

_LOG_SECONDS = 2


class Curves:
    """A TensorBoard event file, written without a background thread: a full disk is one plain error."""

    def __init__(self, folder: Path, steps: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        # The second event makes TensorBoard drop what a killed run had logged past its last checkpoint.
        self._write(
            Event(file_version="brain.Event:2"),
            Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)),
        )

    def _write(self, *events: Event) -> None:
        try:
            self._path.parent.mkdir(exist_ok=True)
            with open(self._path, "ab") as file:
                for event in events:
                    event.wall_time = time.time()
                    RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise FileError(f"cannot write {self._path}: {error.strerror}") from None

    def add(self, figures: dict[str, float], steps: int) -> None:
        values = [Summary.Value(tag=name, simple_value=figure) for name, figure in figures.items()]
        self._write(Event(step=steps, summary=Summary(value=values)))


class Monitor:
    def __init__(self, learner: Learner, folder: Path, seconds: float, bar: Progress) -> None:
        config = learner.config
        self._learner, self._bar = learner, bar
        self._curves = Curves(folder / "tensorboard", learner.steps)
        self._task = bar.add_task(str(config.rules), total=1, status="")
        self._bots = [st_agents.load(name, config.rules) for name in ("greedy", "odds")]
        self._scored, self._logged = seconds, (seconds, learner.steps)
        self._pending: dict[str, list[float]] = {}
        self._score = ""

    def _scores(self) -> dict[str, float]:
        """Against fixed bots, on deals that neither training nor `schotten eval` uses."""
        config, figures = self._learner.config, {}
        agent = Policy("learner", config.rules, 0, NetworkEvaluator(config.rules, self._learner.average))
        for bot in self._bots:
            scores = scores_by_seat(config.rules, agent, bot, -(-config.monitor_games // 2), 0, MONITORING)
            figures[f"score/{bot.name}"] = float(scores.mean())
            figures |= {f"score/{bot.name}_as_player_{p}": float(scores[p].mean()) for p in range(2)}
        self._score = f", {figures['score/odds']:.0%} against odds"
        return figures

    def note(self, figures: dict[str, float], seconds: float, progress: float, last: bool) -> None:
        config, steps = self._learner.config, self._learner.steps
        scoring = config.monitor_games and (last or seconds - self._scored >= config.monitor_seconds)
        if scoring:
            figures, self._scored = figures | self._scores(), seconds
        for name, figure in figures.items():
            self._pending.setdefault(name, []).append(figure)
        then, steps_then = self._logged
        if last or scoring or seconds - then >= _LOG_SECONDS:
            speed = (steps - steps_then) / (seconds - then)
            means = {name: sum(each) / len(each) for name, each in self._pending.items()}
            self._curves.add(means | {"speed/steps_per_second": speed}, steps)
            self._pending, self._logged = {}, (seconds, steps)
            status = f"{steps:,} steps, {speed:,.0f}/s{self._score}"
            self._bar.update(self._task, completed=min(progress, 1), status=status)
            if scoring and not last and not self._bar.console.is_terminal and not self._bar.disable:
                self._bar.console.print(
                    f"{config.rules}: {seconds:.0f} s, {status}", markup=False, highlight=False
                )


@contextlib.contextmanager
def progress_bar(shown: bool) -> Iterator[Progress]:
    columns = (
        *(TextColumn("{task.description}", markup=False), BarColumn(12), TaskProgressColumn()),
        *(TimeRemainingColumn(), TextColumn("{task.fields[status]}")),
    )
    with Progress(
        *columns, console=Console(stderr=True), disable=not shown, refresh_per_second=2, redirect_stdout=False
    ) as bar:
        yield bar
