"""Learning curves from runs' metrics. Runs that differ only by their seed make one band."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from st_env import FileError
from st_env._support import brief, encodable, nearest, require, word, write_atomically

from .config import FREE, ConfigError
from .metrics import BOTS_PLAYED, COLUMNS, METRICS_FILE, Row, read_metrics
from .stored import read_config, read_provenance

_BESIDE_THE_POINT = {"seed", *FREE} - {"workers", "games", "minibatch", "move_seconds", "on_fault"}
_FORMATS = (".png", ".svg", ".pdf")
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito's.
_DASHES = ("-", "--", "-.", ":")


class _Run(NamedTuple):
    path: Path
    seed: int
    recipe: dict[str, str]  # All that decides its course, but for its seed and how far it went.


def _read_run(path: Path) -> _Run:
    if not (path / METRICS_FILE).is_file():
        raise FileError(f"there is no {METRICS_FILE} in {path}: name the folder of a run")
    config, origin = read_config(path), read_provenance(path)
    recipe = {key: str(value) for key, value in config if key not in _BESIDE_THE_POINT}
    stages = (origin, *origin.resumed) if origin else ()
    recipe["version"] = " then ".join(dict.fromkeys(stage.version for stage in stages))
    files: dict[str, dict[str, None]] = {}
    for stage in stages:
        for name, digest in (each for hashes in stage.hashes.values() for each in hashes.items()):
            files.setdefault(name, {})[f"#{digest[-8:]}"] = None
    return _Run(path, config.seed, recipe | {name: " then ".join(each) for name, each in files.items()})


def _pooled(runs: Sequence[_Run]) -> list[list[_Run]]:
    """Runs are pooled if nothing but their seeds differs. A repeat of one seed is no further seed."""
    groups: list[list[_Run]] = []
    for run in runs:
        fitting = (
            each for each in groups if all(x.recipe == run.recipe and x.seed != run.seed for x in each)
        )
        if group := next(fitting, None):
            group.append(run)
        else:
            groups.append([run])
    return groups


def _label(group: list[_Run], others: Sequence[_Run]) -> str:
    """It names what sets the group apart. Another network has other defaults and files, which go unsaid."""
    recipe = group[0].recipe
    alike = [other.recipe for other in others if other.recipe["network"] == recipe["network"]]
    notes = [
        f"{key}={value}"
        for key, value in recipe.items()
        if any(other.get(key, value) != value for other in alike)
        or (key in ("rules", "network") and any(other.recipe[key] != value for other in others))
    ]
    if len(group) > 1:
        return f"{group[0].path} and others ({', '.join([f'{len(group)} seeds', *notes])})"
    return f"{group[0].path} ({', '.join(notes)})" if notes else str(group[0].path)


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
    names = [textwrap.fill(encodable(groups[i]["label"]), 44).replace("$", r"\$") for i in lines]
    figure.legend(lines.values(), names, loc="outside upper center", ncols=2, title=title, frameon=False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=out.suffix[1:].lower(), dpi=130)
    return buffer.getvalue()


def plot_groups(
    groups: Sequence[tuple[str, Sequence[Path]]], out: Path, metrics: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Write the picture, with a band for each label and its runs. Returns `label`, `runs` and `curves`."""
    if out.suffix.lower() not in _FORMATS:
        raise ConfigError(f"--out needs a name that ends in {', '.join(_FORMATS)}, not {out}")
    metrics = [word(each) for each in metrics] or [f"score/{bot}" for bot in BOTS_PLAYED]
    for metric in set(metrics) - set(COLUMNS):
        raise ConfigError(f"unknown metric {brief(metric)}: {nearest(metric, COLUMNS)}")
    require("train", "a plot", "matplotlib")
    bands = []
    for label, runs in groups:
        rows = [read_metrics(run / METRICS_FILE) for run in runs]
        curves = {metric: _band(rows, metric) for metric in metrics}
        if not any(curves.values()):
            raise ConfigError(f"{label} has no {metrics[0]} yet: set monitor_games, or choose a --metric")
        bands.append({"label": label, "runs": [*map(str, runs)], "curves": curves})
    write_atomically(out, _draw(bands, metrics, out))
    return bands


def plot_curves(runs: Sequence[Path], out: Path, metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
    """The same, with the groups and their labels found from the runs' own files."""
    found = [_read_run(run) for run in {run.resolve(): run for run in runs}.values()]
    groups = [(_label(members, found), [run.path for run in members]) for members in _pooled(found)]
    return plot_groups(groups, out, metrics)
