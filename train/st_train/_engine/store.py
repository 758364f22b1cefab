"""The `jobs` folder of a contest or a study: a file for each finished job, and journals of those under way.

A job's file is named after all that went into it, so no other job's result can be taken for it. It holds a
CRC-32 and then arrays as `numpy.savez` writes them, with their `format` (2).
"""

import contextlib
import io
import os
import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from st_env import FileError
from st_env._support import write_atomically

from .journal import Journal, Moves, read_moves

JOBS_FOLDER = "jobs"
_FORMAT, _ZIP = 2, b"PK\x03\x04"
_JOURNAL = ".moves"
_OURS = re.compile(rf"(?P<series>[0-9a-f]{{16,24}})(-(?P<start>\d+)-(?P<size>\d+))?(-\w+)*({_JOURNAL})?")


class Store:
    """Without a folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder and folder.absolute() / JOBS_FOLDER
        self._shown, self._named = folder and folder / JOBS_FOLDER, set[str]()
        self.cuts: defaultdict[str, dict[int, int]] = defaultdict(dict)  # By series and start, chunks' sizes.
        self._moves: defaultdict[str, Moves] = defaultdict(dict)
        for path in sorted(self._folder.glob("*")) if self._folder else ():
            if not ((match := _OURS.fullmatch(path.name)) and path.is_file()):
                self.pass_over(path.name, "is none of ours")
            elif not os.access(path, os.R_OK):
                self.pass_over(path.name, "cannot be read")
            elif path.suffix == _JOURNAL:
                moves, is_sound = read_moves(path)
                self._moves[match["series"]] |= moves
                if not is_sound:
                    self.pass_over(path.name, "has damaged lines")
            elif match["size"] and match.end("size") == len(path.name):
                cuts, start = self.cuts[match["series"]], int(match["start"])
                cuts[start] = max(cuts.get(start, 0), int(match["size"]))

    def __bool__(self) -> bool:
        return self._folder is not None

    def pass_over(self, name: str, cause: str) -> None:
        if name not in self._named and self._shown:
            self._named.add(name)
            warnings.warn(f"{self._shown / name} {cause}, and is passed over", stacklevel=1)

    def get(self, name: str) -> dict[str, np.ndarray] | bytes | None:
        """None if the job is still to do, or its file is damaged. A file of format 1 comes as its bytes."""
        if not self._folder:
            return None
        try:
            data = (self._folder / name).read_bytes()
        except OSError:
            return None
        if len(data) <= 4 or zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
            self.pass_over(name, "is damaged")
            return None
        if not data.startswith(_ZIP, 4):
            return data[4:]
        arrays = dict(np.load(io.BytesIO(data[4:])))
        if (version := arrays.pop("format")) != _FORMAT:
            raise FileError(
                f"{self._folder / name} has format {version}, but this version reads up to {_FORMAT}"
            )
        return arrays

    def put(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        if self._folder:
            np.savez(buffer := io.BytesIO(), format=_FORMAT, **arrays)  # type: ignore[arg-type]
            write_atomically(self._folder / name, zlib.crc32(data := buffer.getvalue()).to_bytes(4) + data)

    def _journal_path(self, series: str, start: int, size: int) -> Path | None:
        return self._folder and self._folder / f"{series}-{start}-{size}{_JOURNAL}"

    def journal(self, series: str, start: int, size: int) -> Journal:
        """It knows the moves of the whole series, which an earlier command may have cut otherwise."""
        if self._folder:
            with contextlib.suppress(OSError):
                self._folder.mkdir(exist_ok=True)
        return Journal(self._moves.get(series, {}), self._journal_path(series, start, size))

    def drop_journal(self, series: str, start: int, size: int) -> None:
        if path := self._journal_path(series, start, size):
            with contextlib.suppress(OSError):
                path.unlink()
