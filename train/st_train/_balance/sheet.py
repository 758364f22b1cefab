"""games.csv: a row for each game."""

import csv
import json
from typing import IO, Any

import numpy as np

from st_env import __version__
from st_env._core import layout as L

from .games import scores
from .series import Stretch

SHEET_FORMAT = 1
_CONTEXT = ("format", "version", "seed", "variant", "rules", "part", "player0", "player1")


def as_text(text: str) -> str:
    """A name that a spreadsheet would take for a formula gets an apostrophe before it."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r") else text


class Sheet:
    """Columns are those of the study's game, with one for each lane of its longest variant."""

    def __init__(self, file: IO[str], seed: int, siege: bool, lanes: int) -> None:
        self._writer, self._seed, self._siege, self._lanes = csv.writer(file), seed, siege, lanes
        self._started = False

    def _columns(self, start: int, rows: np.ndarray) -> dict[str, list[Any]]:
        def blank_if(absent: int, values: np.ndarray) -> np.ndarray:
            return np.where(values == absent, None, values)  # type: ignore[call-overload]

        columns = {
            "deal": np.arange(start, start + len(rows)),
            "player0_score": scores(rows),
            "winner": blank_if(L.NONE, rows["winner"]),
            "reason": np.array(L.REASON_NAMES)[rows["reason"]],
            **{field: rows[field] for field in ("turns", "deck_left", "passes")},
            **{f"{field}{p}": rows[field][:, p] for field in ("blocked", "tactics") for p in range(2)},
        }
        if self._siege:
            columns |= {field: rows[field] for field in ("retreats", "cauldrons", "cancelled")}
            columns["breached"] = blank_if(0, rows["breached"])
        for lane in range(self._lanes):
            columns[f"lane{lane + 1}_turn"] = blank_if(0, rows["claimed"][:, lane])
            if not self._siege:
                owned = rows["owned"] >> lane & 1
                columns[f"lane{lane + 1}_owner"] = blank_if(L.NONE, owned[:, 0] + 2 * owned[:, 1] - 1)
        return {name: values.tolist() for name, values in columns.items()}

    def add(self, stretch: Stretch, rows: np.ndarray) -> None:
        series, columns = stretch.series, self._columns(stretch.start, rows)
        if not self._started:
            self._writer.writerow([*_CONTEXT, *columns])
            self._started = True
        names = (as_text(player.name) for player in stretch.players)
        rules = json.dumps(series.rules.to_dict())
        context = (SHEET_FORMAT, __version__, self._seed, as_text(series.arm), rules, series.part, *names)
        self._writer.writerows(context + row for row in zip(*columns.values(), strict=True))
