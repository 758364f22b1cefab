"""report.html: one file that needs nothing else. Jinja escapes every value, so names stay text."""

import base64
import json
from collections.abc import Sequence

import jinja2

import st_env

from . import words
from .readings import MARKS
from .study import spell_options
from .words import Data


def _shares(result: Data, seats: Sequence[str]) -> dict[str, str]:
    """A result's length, endings and uses, by their headings."""
    found = result["mechanisms"]
    row = {"Turns": f"{found['turns']['mean']:.1f}"}
    row |= {words.ending(entry, seats): words.percent(entry["share"]) for entry in found["endings"]}
    for key, label in words.uses(seats).items():
        if (use := found["uses"].get(key)) and use["games"] and "passes" not in key:
            row[label] = words.percent(use["share"])
    return row


def _mechanisms(results: Sequence[Data], seats: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    rows = [_shares(result, seats) for result in results]
    headings = {key: None for row in rows for key in row}
    columns = sorted(headings, key=lambda key: (key != "Turns", ":" not in key))
    return columns, [[row.get(key, "0") for key in columns] for row in rows]


def page(report: Data, plots: dict[str, str], narrow_plots: dict[str, str]) -> str:
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(
        percent=words.percent,
        capital=words.capital,
        best=words.leading,
        options=spell_options,
        embedded=lambda svg: "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode(),
        count_of="{:,}".format,
        score=words.score,
        share=lambda entry: words.estimate(entry["share"], entry["interval"]),
    )
    return jinja.get_template("report.html").render(
        report,
        report=report,
        words=words,
        marks=MARKS,
        mechanisms=_mechanisms,
        base_rules=st_env.rules(report["rules"]),
        study_json=json.dumps(report["study"], indent=1, ensure_ascii=False),
        plots=plots,
        narrow_plots=narrow_plots,
    )
