"""Writing records without ever replacing a file that holds something else."""

import itertools
import json
from pathlib import Path
from typing import Any

from st_env import FileError
from st_env._support import write_atomically

FOLDER = Path("games")


class Saves:
    """The files of one game or match. `path` is kept up to date; without one, a free name is taken.

    A file is replaced only while it still holds what this object last wrote or adopted there.
    """

    def __init__(self, path: Path | None = None, folder: Path = FOLDER) -> None:
        self.path, self._folder = path, folder
        self._ours: dict[Path, bytes] = {}

    def adopt(self, path: Path) -> None:
        """Allow an existing file to be replaced."""
        self._ours[path.resolve()] = path.read_bytes()

    def keep(self, record: dict[str, Any]) -> Path:
        if self.path is None:
            names = (self._folder / f"{record['rules']['preset']}-{n}.json" for n in itertools.count(1))
            self.path = next(name for name in names if self._claim(name))
        self.write(self.path, record)
        return self.path

    def write(self, path: Path, record: dict[str, Any]) -> None:
        if not self._claim(path) and not self._is_ours(path):
            raise FileError(f"{path} already exists and is left as it is: choose another name")
        data = f"{json.dumps(record)}\n".encode()
        write_atomically(path, data)
        self._ours[path.resolve()] = data

    def _claim(self, path: Path) -> bool:
        """Create an empty file, unless the name is taken. Two tables cannot both succeed."""
        try:
            if not path.parent.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                return False
        except OSError as error:
            raise FileError(f"cannot write {path}: {error.strerror}") from None
        except ValueError:
            raise FileError(f"cannot write {str(path)!r}: no file can have that name") from None
        self._ours[path.resolve()] = b""
        return True

    def _is_ours(self, path: Path) -> bool:
        try:
            return path.resolve() in self._ours and path.read_bytes() == self._ours[path.resolve()]
        except (OSError, RuntimeError):
            return False
