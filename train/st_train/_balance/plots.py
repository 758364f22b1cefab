"""The plots of a report, as SVG. Colours are Okabe and Ito's, and never the only difference."""

import io
import itertools
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter

from st_env._support import encodable

from . import words
from .words import Data

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"
_COLOURS = (BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^Dv<>PX"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # Names stay text, in any script.
    "svg.hashsalt": "balance",  # The same study gives the same bytes.
    "text.parse_math": False,
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}


def _figure(height: float, narrow: bool) -> Figure:
    return Figure(figsize=(4.4 if narrow else 9, height), layout="constrained")


def _two_panels(height: float, narrow: bool, sharey: bool = False) -> tuple[Figure, Axes, Axes]:
    """Side by side, or one above the other if narrow."""
    figure = _figure(height * (1.7 if narrow else 1), narrow)
    first, second = figure.subplots(*((2, 1) if narrow else (1, 2)), sharey=sharey)
    return figure, first, second


def _short(name: str, width: int = 30) -> str:
    return "\n".join(
        textwrap.wrap(encodable(name), width, max_lines=2, placeholder="…", break_on_hyphens=False)
    )


def _whiskers(
    values: Sequence[float], intervals: Sequence[Sequence[float]], scale: float
) -> list[list[float]]:
    return [[scale * abs(each[end] - v) for v, each in zip(values, intervals, strict=True)] for end in (0, 1)]


def _dot(axes: Axes, row: float, value: float, interval: Sequence[float], **style: Any) -> None:
    style = {"marker": "o", "color": BLUE, "capsize": 3, "linestyle": "", "clip_on": False, **style}
    axes.errorbar([100 * value], [row], xerr=_whiskers([value], [interval], 100), **style)


def _name_line(axes: Axes, name: str, place: tuple[float, float], units: Any, side: str) -> None:
    axes.annotate(name, place, (0, 2), xycoords=units, textcoords="offset points", ha=side, color=GREY)


def _rows(axes: Axes, names: Sequence[str], label: str, even: float | None, narrow: bool) -> None:
    axes.set_yticks(range(len(names)), [_short(name, 20 if narrow else 30) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.set_xlabel(label.replace(", ", ",\n") if narrow else label)
    axes.grid()
    if even is not None:
        axes.axvline(even, color=GREY, linestyle="--", linewidth=1, zorder=1)
        _name_line(axes, "even: 50%" if even else "no change", (even, 1), ("data", "axes fraction"), "center")


def _score_label(report: Data) -> str:
    return f"{words.capital(report['seats'][0])}'s score (%), with 95% interval"


def skill(report: Data, narrow: bool) -> Figure:
    results = report["base"]["results"]
    figure = _figure(1.1 + 0.5 * len(results), narrow)
    axes = figure.subplots()
    for row, result in enumerate(results):
        score = result["player0_score"]
        _dot(axes, row, score, result["interval"])
        axes.annotate(
            words.percent(score), (100 * score, row), (0, 6), textcoords="offset points", ha="center"
        )
    _rows(axes, [result["players"] for result in results], _score_label(report), 50, narrow)
    axes.set(xlim=(0, 100), ylabel="Both players")
    return figure


def along_training(report: Data, narrow: bool) -> Figure | None:
    if not report["along_training"]:
        return None
    figure = _figure(4 + narrow * 0.3 * len(report["along_training"]), narrow)
    axes = figure.subplots()
    lines: list[Any] = []
    styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
    for run, (colour, marker) in zip(report["along_training"], styles, strict=False):
        steps, scores, intervals = (
            [point[key] for point in run["points"]] for key in ("steps", "player0_score", "interval")
        )
        heights, whiskers = [100 * score for score in scores], _whiskers(scores, intervals, 100)
        lines.append(axes.errorbar(steps, heights, whiskers, color=colour, marker=marker, capsize=2, lw=1))
    axes.axhline(50, color=GREY, linestyle="--", linewidth=1)
    _name_line(axes, "even: 50%", (1, 50), ("axes fraction", "data"), "right")
    axes.set(xscale="log", xlabel="Training steps (log scale)", ylabel=_score_label(report))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    low, high = axes.get_xlim()
    axes.xaxis.set_minor_formatter(EngFormatter(sep="") if high < 10 * low else NullFormatter())
    axes.grid()
    names = [_short(run["run"]) for run in report["along_training"]]
    figure.legend(lines, names, loc="outside lower left" if narrow else "outside right upper")
    return figure


def cross_play(report: Data, narrow: bool) -> Figure | None:
    if not (result := words.trained_result(report)):
        return None
    training = result["training"]
    seeds = range(len(training["seeds"]))
    figure = _figure(min(12, 1.7 + 0.16 * len(seeds) ** 2) + 0.7 * narrow, narrow)
    axes = figure.subplots()
    axes.axvspan(
        *(100 * end for end in result["interval"]), color="#eeeeee", label="95% interval of the mean"
    )
    for i, j in itertools.product(seeds, seeds):
        style = {"color": ORANGE, "marker": "s"} if i == j else {}
        label = {(0, 0): "against itself", (0, 1): "against each other seed, in order"}.get((i, j))
        row = i + 0.7 * ((j + 0.5) / len(seeds) - 0.5)
        _dot(
            axes,
            row,
            training["cross_play"][i][j],
            training["cross_play_intervals"][i][j],
            label=label,
            **style,
        )
    _rows(axes, [f"seed {i + 1}" for i in seeds], _score_label(report), 50, narrow)
    axes.set_ylabel(f"{words.capital(report['seats'][0])}'s network")
    figure.legend(loc="outside upper center", ncols=1 if narrow else 3)
    return figure


def variants(report: Data, narrow: bool) -> Figure | None:
    if not report["variants"]:
        return None
    arms = [report["base"], *report["variants"]]
    results = [words.leading(arm) for arm in report["variants"]]
    control = next((each for each in arms[0]["results"] if each["players"] == results[0]["players"]), None)
    figure, left, right = _two_panels(1.6 + 0.38 * len(arms) + 0.4 * narrow, narrow, sharey=True)
    marks = {
        "favours player 0": (f"helps the {report['seats'][0]}", ">", ORANGE, ORANGE),
        "favours player 1": (f"helps the {report['seats'][1]}", "<", BLUE, BLUE),
        "not resolved": ("not resolved", "o", GREY, "white"),
    }
    for row, result in enumerate([control, *results]):
        if result:
            _dot(left, row, result["player0_score"], result["interval"], color="black", markersize=4)
        if result and (effect := result["effect"]):
            label, marker, colour, face = marks[effect["verdict"]]
            _dot(
                right,
                row,
                effect["size"],
                effect["interval"],
                label=label,
                marker=marker,
                color=colour,
                mfc=face,
            )
    names = [arm["name"] for arm in arms]
    _rows(left, names, _score_label(report), 50, narrow)
    _rows(right, names, "Change from the base (points), with 95% interval", 0, narrow)
    players = "; ".join(dict.fromkeys(result["players"] for result in results))
    figure.supxlabel(_short(f"Players: {players}", 50 if narrow else 100), fontsize="medium", color=GREY)
    handles, labels = right.get_legend_handles_labels()
    if shown := dict(sorted(zip(labels, handles, strict=True), key=lambda pair: pair[0])):
        figure.legend(shown.values(), shown, loc="outside upper right", ncols=1 if narrow else 3)
    return figure


def endings(report: Data, narrow: bool) -> Figure:
    entries = report["endings"]
    figure = _figure(1 + 0.4 * len(entries), narrow)
    axes = figure.subplots()
    shares, intervals = ([entry[key] for entry in entries] for key in ("share", "interval"))
    colours = [{0: ORANGE, 1: BLUE}.get(entry["winner"], GREY) for entry in entries]
    widths, whiskers = [100 * share for share in shares], _whiskers(shares, intervals, 100)
    axes.barh(range(len(entries)), widths, 0.6, xerr=whiskers, color=colours, capsize=3)
    names = [words.ending(entry, report["seats"]) for entry in entries]
    _rows(axes, names, "Share of games (%), with 95% interval", None, narrow)
    return figure


def lanes(report: Data, narrow: bool) -> Figure:
    found = words.leading(report["base"])["mechanisms"]["lanes"]
    siege = "breached" in found[0]
    figure, left, right = _two_panels(3.6, narrow)
    bars = (
        {"damaged": [lane["claimed"] for lane in found], "breached": [lane["breached"] for lane in found]}
        if siege
        else {f"won by the {report['seats'][p]}": [lane["owned"][p] for lane in found] for p in range(2)}
    )
    numbers = [lane["lane"] for lane in found]
    looks = ((-0.2, ORANGE, ""), (0.2, "#56B4E9", "//"))
    for (label, entries), (shift, colour, hatch) in zip(bars.items(), looks, strict=True):
        shares, intervals = ([entry[key] for entry in entries] for key in ("share", "interval"))
        places, heights = [number + shift for number in numbers], [100 * share for share in shares]
        whiskers = _whiskers(shares, intervals, 100)
        left.bar(
            places,
            heights,
            0.38,
            yerr=whiskers,
            color=colour,
            ec="white",
            hatch=hatch,
            label=label,
            capsize=2,
        )
    left.set_ylabel("Share of games (%),\nwith 95% interval")
    for lane in found:
        if lane["turn"]:
            low, middle, high = lane["turn"]["quartiles"]
            right.errorbar([lane["lane"]], [middle], [[middle - low], [high - middle]], fmt="ko", capsize=3)
    right.set_ylabel(f"Turn it is {'damaged' if siege else 'claimed'}:\nmedian and quartiles")
    right.set_ylim(bottom=0)
    right.yaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in (left, right):
        axes.set(xticks=numbers, xlim=(0.4, len(numbers) + 0.6), xlabel="Tile" if siege else "Stone")
        axes.grid(axis="y")
    figure.legend(loc="outside upper left", ncols=1 if narrow else 2)
    return figure


_PLOTS: tuple[Callable[[Data, bool], Figure | None], ...] = (
    skill,
    along_training,
    cross_play,
    variants,
    endings,
    lanes,
)


def draw(report: Data, narrow: bool = False) -> dict[str, str]:
    """Each plot that the report has data for, by name. Narrow ones are laid out for a phone."""
    drawn = {}
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The reader's browser supplies the letters.
        for plot in _PLOTS:
            if (figure := plot(report, narrow)) is not None:
                text = io.StringIO()
                figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
                drawn[plot.__name__] = text.getvalue()
    return drawn
