"""Learning curves from runs' metrics. Runs that differ only by their seed make one band."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from st_env import FileError
from st_env._support import brief, checked, encodable, nearest, read_json, require, word, write_atomically

from .config import FREE, ConfigError, TrainConfig
from .metrics import BOTS_PLAYED, COLUMNS, METRICS_FILE, Row, read_metrics

_FORMATS = (".png", ".svg", ".pdf")
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's.
_DASHES = ("-", "--", "-.", ":")


def _recipe(run: Path) -> str:
    """All that decides a run's course, but for its seed and how far it went."""
    if not (run / METRICS_FILE).is_file():
        raise FileError(f"there is no {METRICS_FILE} in {run}: name the folder of a run")
    config = checked(TrainConfig, read_json(run / "config.json"), ConfigError, str(run / "config.json"))
    return json.dumps(config.model_dump(exclude={"seed", *FREE} - {"workers"}))


def _band(runs: list[list[Row]], metric: str) -> dict[str, list[float]]:
    """One run's figures with their intervals, or the mean and range of several where all have figures."""
    runs = [sorted((row for row in rows if metric in row), key=lambda row: row["steps"]) for rows in runs]
    if not all(runs):
        return {}
    if len(runs) == 1:
        keys = {"steps": "steps", "mean": metric, "low": f"{metric}_low", "high": f"{metric}_high"}
        return {name: [row.get(key, row[metric]) for row in runs[0]] for name, key in keys.items()}
    first, last = max(rows[0]["steps"] for rows in runs), min(rows[-1]["steps"] for rows in runs)
    steps = sorted({first, last, *(row["steps"] for row in runs[0] if first < row["steps"] < last)})
    each = np.array(
        [np.interp(steps, [row["steps"] for row in rows], [row[metric] for row in rows]) for rows in runs]
    )
    return {
        "steps": steps,
        "mean": each.mean(0).tolist(),
        "low": each.min(0).tolist(),
        "high": each.max(0).tolist(),
    }


def _label(runs: list[Path]) -> str:
    return str(runs[0]) if len(runs) == 1 else f"{runs[0]} and others ({len(runs)} seeds)"


def _draw(groups: list[dict[str, Any]], metrics: Sequence[str], out: Path) -> bytes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    figure = Figure((max(6.5, 4.2 * len(metrics)), 3.8 + 0.12 * len(groups)), layout="constrained")
    lines = {}
    for axes, metric in zip(figure.subplots(1, len(metrics), squeeze=False)[0], metrics, strict=True):
        scale = 100 if metric.startswith("score/") else 1
        for i, group in enumerate(groups):
            if band := group["curves"][metric]:
                steps, colour = band["steps"], _COLOURS[i % len(_COLOURS)]
                mean, low, high = (scale * np.array(band[key]) for key in ("mean", "low", "high"))
                marker = "o" if len(steps) < 30 else ""
                (lines[i],) = axes.plot(
                    steps, mean, color=colour, ls=_DASHES[i % len(_DASHES)], marker=marker, ms=3
                )
                axes.fill_between(steps, low, high, color=colour, alpha=0.2, lw=0)
        axes.set(xlabel="Training steps", ylabel=f"Score against {metric[6:]} (%)" if scale > 1 else metric)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.25)
    title = "Bands: the range of the seeds, or one run's 95% interval"
    names = [encodable(groups[i]["label"]).replace("$", r"\$") for i in lines]
    figure.legend(lines.values(), names, loc="outside upper center", ncols=2, title=title, frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=out.suffix[1:].lower(), dpi=130)
    return buffer.getvalue()


def plot_curves(runs: Sequence[Path], out: Path, metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Write the picture. Returns each band's `label`, `runs` and `curves`."""
    if out.suffix.lower() not in _FORMATS:
        raise ConfigError(f"--out needs a name that ends in {', '.join(_FORMATS)}, not {out}")
    metrics = [word(each) for each in metrics] or [f"score/{bot}" for bot in BOTS_PLAYED]
    for metric in set(metrics) - set(COLUMNS):
        raise ConfigError(f"unknown metric {brief(metric)}: {nearest(metric, COLUMNS)}")
    require("train", "a plot", "matplotlib")
    alike: dict[str, list[Path]] = {}
    for run in dict.fromkeys(runs):
        alike.setdefault(_recipe(run), []).append(run)
    groups = []
    for members in alike.values():
        rows = [read_metrics(run / METRICS_FILE) for run in members]
        curves = {metric: _band(rows, metric) for metric in metrics}
        if not any(curves.values()):
            raise ConfigError(
                f"{_label(members)} has no {metrics[0]} yet: set monitor_games, or choose a --metric"
            )
        groups.append({"label": _label(members), "runs": list(map(str, members)), "curves": curves})
    write_atomically(out, _draw(groups, metrics, out))
    return groups
