"""The picture of a tournament: ratings with their intervals, beside the cross-table."""

import functools
import io
import os
import warnings
from typing import Any

import numpy as np

from st_env._support import encodable, require

# Okabe and Ito's colours; the shapes differ too.
_BOTH, _SEATS = ("both seats", "#000000", "o"), (("Attacker", "#D55E00", "^"), ("Defender", "#0072B2", "s"))
_LABEL_LENGTH = 32
_MOST_WITH_NUMBERS = 24


def _label(name: str) -> str:
    name = encodable(name)
    return name if len(name) <= _LABEL_LENGTH else "..." + name[3 - _LABEL_LENGTH :].lstrip(os.sep)


def _ratings(axes: Any, results: Any) -> None:
    series = [(_BOTH, 0.0, list(results.ratings.values()))]
    for seat, style in enumerate(_SEATS if results.seat_ratings else ()):
        series.append((style, 0.44 * seat - 0.22, [each[seat] for each in results.seat_ratings.values()]))
    for (label, colour, marker), shift, ratings in series:
        elos, margins = [each.elo for each in ratings], [each.interval.high - each.elo for each in ratings]
        rows = np.arange(len(ratings)) + shift
        axes.errorbar(
            elos, rows, xerr=margins, fmt=marker, color=colour, markersize=4, capsize=2, label=label
        )
    names = [f"{_label(name)}  {rank}" for rank, name in enumerate(results.ratings, 1)]
    axes.set_yticks(range(len(names)), names, parse_math=False)
    zero = "the mean" if results.anchor is None else _label(results.anchor)
    axes.set_xlabel(f"Elo, with 95% intervals ({zero} is 0)", parse_math=False)
    axes.grid(alpha=0.25)
    if len(series) > 1:
        axes.legend(loc="best", fontsize="small")


def _cross_table(axes: Any, results: Any) -> None:
    names = list(results.ratings)
    scores = 100 * np.array([[results.cross_table[a].get(b, np.nan) for b in names] for a in names])
    axes.set_facecolor("0.75")  # Where there were no games; white is an even score.
    image = axes.imshow(scores, cmap="PuOr", vmin=0, vmax=100, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        if not np.isnan(score) and len(names) <= _MOST_WITH_NUMBERS:
            colour = "white" if abs(score - 50) > 30 else "black"
            text = f"{score:.{1 if len(names) <= 8 else 0}f}"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize="small")
    axes.set_xticks(range(len(names)), range(1, len(names) + 1))
    axes.set_xlabel("Opponent, by rank")
    axes.figure.colorbar(image, label="Score of the row's agent (%)")


def draw(results: Any) -> Any:
    require("train", "a plot", "matplotlib")
    from matplotlib.figure import Figure

    agents = len(results.ratings)
    table_width = max(3.5, 0.32 * agents)
    figure = Figure((7.5 + table_width, max(3.0, 1.4 + 0.45 * agents)), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(4.5, table_width))
    _ratings(left, results)
    _cross_table(right, results)
    figure.suptitle(f"{results.rules}: {results.games:,} games on paired deals", wrap=True)
    vars(figure)["_repr_png_"] = functools.partial(png, figure)  # A notebook then shows it without pyplot.
    return figure


def png(figure: Any) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A name may have letters that the font lacks.
        figure.savefig(buffer, format="png", dpi=130)
    return buffer.getvalue()
