"""Running the pairings of a contest on the engine, and ending with its results whatever happens."""

import contextlib
import dataclasses
import json
import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np

from st_agents._load import Spec
from st_env import FileError, SchottenError
from st_env._support import Versions, whole_number, write_atomically

from .._engine import (
    MAX_JUDGED_GAMES,
    Chunk,
    Engine,
    Failure,
    Judging,
    Played,
    Store,
    checked_seconds,
    judging_for,
    meter,
)
from .._jobs import JobError, Runner, checked_device
from .folder import claimed
from .pairings import Deals, Lineup, Pairing, cut, guess_seconds, in_turn, sizes, whole_chunks
from .results import Interrupted, Unfinished

MAX_CONCURRENCY = 256

_deferred: ContextVar[list[Callable[[], None]] | None] = ContextVar("deferred", default=None)


@contextlib.contextmanager
def deferring_files() -> Iterator[list[Callable[[], None]]]:
    """Meanwhile a contest leaves the writing of its results to the caller, who can then print them first."""
    writers: list[Callable[[], None]] = []
    token = _deferred.set(writers)
    try:
        yield writers
    finally:
        _deferred.reset(token)


@dataclasses.dataclass
class Means:
    """How a contest is run, as `evaluate` explains. None of it changes a game."""

    workers: int | None = None
    scheduler: str | None = None
    device: str = "cpu"
    concurrency: int | None = None
    judge_seconds: float | None = 0
    progress: bool = False

    def __post_init__(self) -> None:
        self.device = checked_device(self.device, self.scheduler)
        self.judge_seconds = checked_seconds(self.judge_seconds)
        if self.concurrency is not None:
            self.concurrency = whole_number(self.concurrency, "the concurrency", 1, MAX_CONCURRENCY)
            if self.scheduler is not None:
                raise JobError("give --concurrency or --scheduler, not both: its games run in one process")

    def runner(self, agents: Sequence[Spec]) -> Runner:
        if self.concurrency and all(agent.batched for agent in agents):
            raise SchottenError("--concurrency is for a bot with choose, or a program, and none is playing")
        for agent in agents:
            if agent.is_bound and (self.scheduler is not None or self.workers not in (None, 1)):
                raise JobError(
                    f"{agent.name} cannot be pickled for other processes: name it as file.py:Class"
                )
        return Runner(1 if any(agent.is_bound for agent in agents) else self.workers, self.scheduler)


class Contest:
    """`play` its pairings inside `running`. A pairing in which a bot has failed plays no more."""

    def __init__(self, lineup: Lineup, means: Means, keeps_moves: bool = False) -> None:
        self.lineup, self._means = lineup, means
        self._may_judge = not lineup.rounds and bool(
            any(each.is_slow for each in lineup.agents)
            if means.judge_seconds is None
            else means.judge_seconds
        )
        self._keeps_moves = keeps_moves or self._may_judge
        self.thought = np.zeros((len(lineup.agents), 2))  # Each agent's seconds and moves.
        self._failures: dict[tuple[int, ...], Failure] = {}  # By stream.
        self._kept: defaultdict[tuple[tuple[int, ...], int], list[tuple[Chunk, Played]]] = defaultdict(list)
        self._games = 0

    @property
    def has_failed(self) -> bool:
        return bool(self._failures)

    def note_failure(self, stream: tuple[int, ...], failure: Failure) -> None:
        self._failures.setdefault(stream, failure)

    def seconds_per_move(self, agent: int) -> float:
        return float(self.thought[agent, 0] / max(1, self.thought[agent, 1]))

    @contextlib.contextmanager
    def on(
        self,
        runner: Runner,
        folder: Path | None,
        results: Callable[[], Any],
        files: Callable[[Any, bool], None],
    ) -> Iterator[None]:
        """Whatever ends the block early, and any failure by its end, is raised with `results()`.

        `files` writes the results, and is told whether they are finished.
        """
        agents = [dataclasses.replace(each, device=self._means.device) for each in self.lineup.agents]
        ending: Unfinished | Interrupted | None = None
        with meter(self._means.progress) as shown:
            self.engine = Engine(runner, Store(folder), shown, agents, self._means.concurrency, True)
            try:
                yield
            except KeyboardInterrupt:
                ending = Interrupted()
            except (JobError, FileError) as error:
                ending = Unfinished(str(error), None, [*self._failures.values()])
        if ending is None and self._failures:
            ending = Unfinished(next(iter(self._failures.values())).message, None, [*self._failures.values()])
        self.results, is_finished = results(), ending is None

        def write() -> None:
            if self.results:
                files(self.results, is_finished)
            if self.engine.disk_error:
                raise FileError(f"not all games could be kept: {self.engine.disk_error}")

        try:
            write() if (writers := _deferred.get()) is None else writers.append(write)
        except FileError as error:
            if ending is None:
                ending = Unfinished(str(error))
                ending.is_complete = True
        if ending:
            ending.results = self.results
            raise ending from None

    @contextlib.contextmanager
    def running(
        self,
        command: str,
        out: str | os.PathLike[str] | None,
        versions: Versions,
        results: Callable[[], Any],
        plots: Mapping[str, Callable[[Any], bytes]] = {},
    ) -> Iterator[None]:
        """The same, with its own runner. The folder `out` gets the results, named after the command."""
        folder, name = None if out is None else Path(out), f"{command.split()[0]}.json"

        def files(found: Any, is_finished: bool) -> None:
            if folder:
                data = found.to_dict() | {"finished": is_finished}
                write_atomically(folder / name, json.dumps(data, indent=1, allow_nan=False) + "\n")
                for plot, draw in plots.items():
                    write_atomically(folder / plot, draw(found))

        with (
            self._means.runner(self.lineup.agents) as runner,
            claimed(folder, command, self.lineup, versions, name, *plots)
            if folder
            else contextlib.nullcontext(),
            self.on(runner, folder, results, files),
        ):
            yield

    def play(self, pairings: Sequence[Pairing], seconds: float | None = None) -> Iterator[Deals]:
        """The deals of each pairing come in their order, as soon as all its seatings have played them."""
        store, places, sequences, done = self.engine.store, {}, [], 0
        for pairing in pairings:
            for place, whole in enumerate(
                whole_chunks(self.lineup, pairing, self._keeps_moves or bool(store))
            ):
                places[whole.series], cuts = (pairing, place), store.cuts.get(whole.series, {})
                sequences.append(
                    cut(whole, *sizes(self.lineup, pairing, bool(self._means.concurrency)), cuts)
                )
                done += sum(
                    min(size, pairing.stop - at)
                    for at, size in cuts.items()
                    if pairing.start <= at < pairing.stop
                )
        chunks = (each for each in in_turn(sequences) if places[each.series][0].stream not in self._failures)
        advance = self.engine.meter("Games", sum(pairing.games for pairing in pairings), done)
        guess = sum(guess_seconds(self.lineup, each) for each in pairings) if seconds is None else seconds

        queues = {pairing: [deque[Played]() for _ in pairing.seatings] for pairing in pairings}
        starts = {pairing: pairing.start for pairing in pairings}
        for chunk, played in self.engine.play(chunks, guess, advance):
            pairing, place = places[chunk.series]
            if isinstance(played, Failure):
                self.note_failure(pairing.stream, played)
                if len(self._failures) >= len(pairings):
                    return
            if pairing.stream in self._failures or isinstance(played, Failure):
                continue
            self._games += chunk.size
            if self._may_judge and self._games <= MAX_JUDGED_GAMES:
                self._kept[pairing.stream, place].append((chunk, played))
            queues[pairing][place].append(played)
            while all(queues[pairing]):
                deals = Deals(pairing, starts[pairing], _shortest_heads(queues[pairing]))
                starts[pairing] += len(deals.played[0].scores)
                self.thought += deals.thought(len(self.lineup.agents))
                yield deals

    def judging(self, players: Sequence[int]) -> Judging | None:
        """For the games between these agents, if they are worth it. Concurrent games cost less."""
        if not self._may_judge or self._failures or not 0 < self._games <= MAX_JUDGED_GAMES:
            return None
        agents = self.engine.agents
        seconds = sum(self.thought[number, 0] for number, each in enumerate(agents) if each.is_slow)
        seconds /= self._games * (self._means.concurrency or 1)
        return judging_for([agents[number] for number in players], seconds, self._means.judge_seconds)

    def judged(self, judgings: Mapping[tuple[int, ...], Judging]) -> dict[tuple[int, ...], np.ndarray]:
        """By stream, float64 [2, seatings, deals]: the score of player 0 in all its games, and his luck."""
        keys = [key for key in self._kept if key[0] in judgings]
        parts = [(judgings[key[0]], *each) for key in keys for each in self._kept[key]]
        luck, found = iter(self.engine.luck(parts)), defaultdict(list)
        for key in keys:
            found[key[0]].append(np.hstack([[played.scores, next(luck)] for _, played in self._kept[key]]))
        return {stream: np.stack(seatings, 1) for stream, seatings in found.items()}


def _shortest_heads(queues: Sequence[deque[Played]]) -> tuple[Played, ...]:
    """As many games off the front of each as the shortest first chunk has."""
    size, heads = min(len(queue[0].scores) for queue in queues), [queue.popleft() for queue in queues]
    for queue, head in zip(queues, heads, strict=True):
        if len(head.scores) > size:
            queue.appendleft(head.part(size))
    return tuple(head.part(0, size) for head in heads)
