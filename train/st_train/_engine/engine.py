"""Playing and judging chunks on a runner, except for those that are stored."""

import dataclasses
import functools
import itertools
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from st_agents._load import Spec
from st_env import FileError
from st_env._core.layout import NONE

from .._jobs import Runner
from .._migrations import stored_rows
from .chunks import Chunk, Failure, Played, play_chunk, specs_of
from .journal import Journal
from .judging import JudgeJob, Judging, judge_games
from .progress import Meter
from .store import Store

_SECONDS_IN_A_JOB = 4  # Of judging.


@dataclasses.dataclass
class Engine:
    """`agents` go to each worker once. With `concurrency`, so many chunks are played on threads at a time.

    If it `outlasts_the_disk`, it plays on after a file could not be written, and keeps that `disk_error`.
    """

    runner: Runner
    store: Store
    meter: Meter
    agents: Sequence[Spec] = ()
    concurrency: int | None = None
    outlasts_the_disk: bool = False
    keeps_moves: bool = True  # Of slow agents, as they are made. Nobody goes on from a temporary folder.
    disk_error: FileError | None = None
    _judged: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)

    def _keep(self, name: str, arrays: dict[str, np.ndarray]) -> bool:
        try:
            self.store.put(name, arrays)
        except FileError as error:
            if not self.outlasts_the_disk:
                raise
            self.disk_error = self.disk_error or error
            return False
        return True

    def stored(self, chunk: Chunk) -> Played | None:
        """A file may hold more deals than the chunk, if an earlier command wanted more."""
        if (found := self.store.get(chunk.name)) is None:
            return None
        if isinstance(found, bytes):
            found = stored_rows(found, chunk.size, chunk.watcher and chunk.watcher(chunk.rules, 0))
        if found.keys() != set(Played._fields) or len(found["scores"]) < chunk.size:
            self.store.pass_over(chunk.name, "holds something else")
            return None
        return Played(**found).part(0, chunk.size)

    def _job(self, chunk: Chunk) -> tuple[Chunk, Journal | None]:
        is_slow = any(each.is_slow for each in specs_of(chunk, self.agents))
        is_kept = is_slow and ((self.store and self.keeps_moves) or self.concurrency)
        return chunk, self.store.journal(chunk.series, chunk.start, chunk.size) if is_kept else None

    def play(
        self, chunks: Iterable[Chunk], seconds: float, advance: Callable[[int], None]
    ) -> Iterator[tuple[Chunk, Played | Failure]]:
        """Yields them in the order given, and stores each as it finishes. They are read only a little ahead.

        `seconds` guesses their work on one core. `advance` is told of the games that are played anew.
        """
        rest = iter(chunks)
        for first in rest:
            if (played := self.stored(first)) is None:
                break
            yield first, played
        else:
            return
        waiting: deque[tuple[Chunk, int | None]] = deque()  # Each with its job's number, unless it is stored.
        under_way: dict[int, Chunk] = {}
        finished: dict[int, Played | Failure] = {}

        def jobs() -> Iterator[tuple[Chunk, Journal | None]]:
            numbers = itertools.count()
            for chunk in itertools.chain([first], rest):
                number = None if self.stored(chunk) else next(numbers)
                waiting.append((chunk, number))
                if number is not None:
                    under_way[number] = chunk
                    yield self._job(chunk)

        def in_order() -> Iterator[tuple[Chunk, Played | Failure]]:
            while waiting and waiting[0][1] not in under_way:
                chunk, number = waiting.popleft()
                if (result := self.stored(chunk) if number is None else finished.pop(number)) is None:
                    raise FileError(f"the job {chunk.name} was changed meanwhile: give the command again")
                yield chunk, result

        work = functools.partial(play_chunk, self.agents)
        for number, result in self.runner.map(work, jobs(), seconds=seconds, threads=self.concurrency):
            chunk, finished[number] = under_way.pop(number), result
            if isinstance(result, Played):
                advance(chunk.size)
                if self._keep(chunk.name, result._asdict()):
                    self.store.drop_journal(chunk.series, chunk.start, chunk.size)
            yield from in_order()
        yield from in_order()

    def luck(self, parts: Sequence[tuple[Judging, Chunk, Played]]) -> list[np.ndarray]:
        """For each chunk, float64 [n]: the luck of its player 0. It is 0 where no moves were kept."""
        found, jobs = [np.zeros(chunk.size) for _, chunk, _ in parts], []
        for luck, (judging, chunk, played) in zip(found, parts, strict=True):
            identities = [each.identity for each in specs_of(chunk, self.agents)]
            is_own = [each == judging.reference.identity for each in identities]
            seat = is_own.index(True) if any(is_own) else None
            step = max(1, int(_SECONDS_IN_A_JOB / judging.seconds))
            for start in range(0, chunk.size if played.lengths.all() else 0, step):
                part = played.part(start, start + step)
                moves = zlib.crc32(part.actions[part.actions != NONE].tobytes())
                name = f"{chunk.series}-{chunk.start + start}-{len(part.scores)}-{judging.key}{moves:08x}"
                if name in self._judged:
                    luck[start : start + step] = self._judged[name]
                elif isinstance(stored := self.store.get(name), dict):
                    luck[start : start + step] = stored["luck"]
                else:
                    job = JudgeJob(judging, chunk._replace(players=()), seat, chunk.start + start, part)
                    jobs.append((job, name, luck[start : start + step]))
        if jobs:
            advance = self.meter("Judging", sum(len(room) for *_, room in jobs), 0)
            seconds = sum(job.judging.seconds * len(room) for job, _, room in jobs)
            for number, luck in self.runner.map(judge_games, (job for job, *_ in jobs), seconds=seconds):
                _, name, room = jobs[number]
                room[:] = self._judged[name] = luck
                self._keep(name, {"luck": luck})
                advance(len(luck))
        return found
