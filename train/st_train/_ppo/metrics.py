"""metrics.csv: a row for each time that a run reports. A figure that was not measured then is blank."""

import csv
import io
import math
import warnings
from pathlib import Path

from st_env import FileError
from st_env._support import brief, read_sheet, write_atomically

METRICS_FILE, METRICS_FORMAT = "metrics.csv", 1
MAX_METRICS_BYTES = 256 << 20
BOTS_PLAYED = ("random", "greedy", "odds")
COLUMNS = (
    *("format", "steps", "seconds", "score/games"),
    *(
        f"score/{bot}{part}"
        for bot in BOTS_PLAYED
        for part in ("", "_low", "_high", "_as_player_0", "_as_player_1")
    ),
    *(
        "self_play/first_player_score",
        "self_play/attacker_win_rate",
        "loss/policy",
        "loss/value",
        "loss/lanes",
    ),
    *("policy/entropy", "policy/kl", "policy/clip_fraction", "value/explained_variance"),
    *("schedule/learning_rate", "schedule/entropy_bonus", "speed/steps_per_second", "opponent/fault_rate"),
    "loss/critic",
)
_HEADING = ",".join(COLUMNS) + "\n"
_WHOLE = ("format", "steps", "score/games")

Row = dict[str, float]


def _figure(column: str, text: str) -> float:
    try:
        number = float(text if column in _WHOLE else text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (column in _WHOLE and not number.is_integer()):
        raise ValueError(f"{column} must be a plain {'whole ' * (column in _WHOLE)}number, not {brief(text)}")
    return int(number) if column in _WHOLE else number


def read_metrics(path: Path) -> list[Row]:
    rows: list[Row] = []

    def take(cells: dict[str, str]) -> None:
        row = {key: _figure(key, text) for key, text in cells.items() if key in COLUMNS and text}
        if row.get("format", METRICS_FORMAT) != METRICS_FORMAT:
            raise ValueError(f"format {row['format']} is unknown; this version reads format {METRICS_FORMAT}")
        if "steps" not in row:
            raise ValueError("it has no steps")
        rows.append(row)

    read_sheet(path, ("steps", "seconds"), COLUMNS, take, MAX_METRICS_BYTES)
    return rows


def _lines(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
    writer.writerows(
        {key: f"{x:.6g}" if isinstance(x, float) else x for key, x in row.items()} for row in rows
    )
    return text.getvalue()


class Metrics:
    """Opening the file at some steps drops what a killed run had written past its last checkpoint.

    On Windows a spreadsheet locks the file that it shows. The rows then wait until it is closed.
    """

    def __init__(self, path: Path, steps: int) -> None:
        self._path, self._waiting = path, list[Row]()
        earlier = (
            [row for row in read_metrics(path) if row["steps"] <= steps] if steps and path.exists() else []
        )
        write_atomically(path, _HEADING + _lines(earlier))

    def add(self, row: Row) -> None:
        self._waiting.append({"format": METRICS_FORMAT} | row)
        self._append()

    def _append(self) -> None:
        try:
            with open(self._path, "a", encoding="utf-8", newline="") as file:
                file.write(_lines(self._waiting))
            self._waiting.clear()
        except PermissionError:
            pass
        except OSError as error:
            raise FileError(f"cannot write {self._path}: {error.strerror}") from None

    def close(self) -> None:
        """Rows that are still waiting go to a file of their own."""
        if self._waiting:
            self._append()
        if self._waiting:
            other = self._path.with_stem(f"{self._path.stem}-from-{self._waiting[0]['steps']}")
            write_atomically(other, _HEADING + _lines(self._waiting))
            warnings.warn(f"{self._path} is locked, so its last rows are in {other.name}", stacklevel=1)
