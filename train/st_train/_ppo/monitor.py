"""What a person sees of a run: its metrics in two files and a callback, and a progress bar."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from st_agents._load import built_in
from st_env import FileError

from .._arena import MONITORING, scores_by_seat
from .._stats import Pairs
from .learner import Learner
from .metrics import BOTS_PLAYED, METRICS_FILE, Metrics, Row

_LOG_SECONDS = 2

Callback = Callable[[Row], object]


class _Events:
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

    def add(self, metrics: dict[str, float], steps: int) -> None:
        values = [Summary.Value(tag=name, simple_value=metric) for name, metric in metrics.items()]
        self._write(Event(step=steps, summary=Summary(value=values)))


class Monitor:
    def __init__(
        self, learner: Learner, folder: Path, seconds: float, bar: Progress, callback: Callback | None
    ) -> None:
        config = learner.config
        self._learner, self._bar, self._callback = learner, bar, callback
        self._events = _Events(folder / "tensorboard", learner.steps)
        self._csv = Metrics(folder / METRICS_FILE, learner.steps)
        self._task = bar.add_task(str(config.rules), total=1, status="")
        self._bots = [built_in(name).load(config.rules) for name in BOTS_PLAYED]
        self._scored = self._logged = seconds, learner.steps
        self._pending: dict[str, list[float]] = {}
        self._score_text = ""
        if config.monitor_steps and config.monitor_games and not learner.steps:
            self._report(self._scores(), seconds)

    def close(self) -> None:
        self._csv.close()

    def _scores(self) -> Row:
        """Against fixed bots, on deals that neither training nor `schotten eval` uses."""
        config = self._learner.config
        agent, deals = (
            self._learner.average.policy("learner", config.rules),
            -(-config.monitor_games // 2),
        )
        metrics: Row = {"score/games": 2 * deals}
        for bot in self._bots:
            pairs = Pairs.of(scores_by_seat(config.rules, agent, bot, deals, 0, MONITORING))
            parts = {"": pairs.score(), "_low": pairs.interval().low, "_high": pairs.interval().high}
            parts |= {f"_as_player_{p}": pairs.score(p) for p in range(2)}
            metrics |= {f"score/{bot.name}{part}": metric for part, metric in parts.items()}
        shown = next((bot for bot in ("odds", "greedy") if metrics[f"score/{bot}"] >= 0.1), "random")
        self._score_text = f", {metrics[f'score/{shown}']:.0%} against {shown}"
        return metrics

    def _report(self, metrics: Row, seconds: float) -> None:
        self._events.add(metrics, self._learner.steps)
        row = {"steps": self._learner.steps, "seconds": seconds} | metrics
        self._csv.add(row)
        if self._callback:
            self._callback(row)

    def _score_is_due(self, seconds: float) -> bool:
        config, (then, steps_then) = self._learner.config, self._scored
        if config.monitor_steps:
            return self._learner.steps // config.monitor_steps > steps_then // config.monitor_steps
        return seconds - then >= config.monitor_seconds

    def note(self, metrics: Row, seconds: float, progress: float, last: bool) -> None:
        config, steps = self._learner.config, self._learner.steps
        for name, metric in metrics.items():
            self._pending.setdefault(name, []).append(metric)
        scoring = config.monitor_games and (last or self._score_is_due(seconds))
        then, steps_then = self._logged
        if last or scoring or seconds - then >= _LOG_SECONDS:
            speed = (steps - steps_then) / (seconds - then)
            row = {name: sum(each) / len(each) for name, each in self._pending.items()}
            self._pending, self._logged = {}, (seconds, steps)
            if scoring:
                row, self._scored = row | self._scores(), (seconds, steps)
            self._report(row | {"speed/steps_per_second": speed}, seconds)
            status = f"{steps:,} steps, {speed:,.0f}/s{self._score_text}"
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
