"""report.html: one file that needs nothing else. All text goes through `_text`, so names stay text."""

import base64
import html
import json
from collections.abc import Iterable, Iterator, Sequence

import st_env

from . import words
from .readings import MARKS
from .study import spell_options
from .words import Data, capital, estimate, percent

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 62rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccc }
h1 + p { font-size: 1.15rem; background: #f0f5f9; border-left: 4px solid #0072B2; padding: .8rem 1rem }
img { display: block; max-width: 100%; margin: 1rem 0 }
div, pre { overflow-x: auto }
table { border-collapse: collapse; margin: 1rem 0; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #e2e2e2; text-align: left; vertical-align: top }
th { border-bottom-color: #888; vertical-align: bottom }
pre { background: #f6f6f6; padding: 1rem; font-size: .8rem }
summary { cursor: pointer; margin: .5rem 0 }
"""


def _text(tag: str, text: object) -> str:
    return f"<{tag}>{html.escape(str(text))}</{tag}>"


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        "".join(_text("th", cell) for cell in head),
        *("".join(_text("td", c) for c in row) for row in rows),
    ]
    return "<div><table>" + "\n".join(f"<tr>{line}</tr>" for line in lines) + "</table></div>"


def _folded(summary: str, content: str) -> str:
    return f"<details>{_text('summary', summary)}{content}</details>"


def _score(result: Data) -> str:
    return estimate(result["player0_score"], result["interval"])


def _share(entry: Data) -> str:
    return estimate(entry["share"], entry["interval"])


def _strength(result: Data) -> str:
    found = result["strength"]
    return f"{estimate(found['score'], found['interval'])} in {found['games']:,} games" if found else ""


def _mechanism_table(heading: str, results: list[tuple[str, Data]], seats: Sequence[str]) -> str:
    """Endings and uses, one row for each result."""
    cells: list[dict[str, str]] = []
    for _, result in results:
        found = result["mechanisms"]
        row = {"Turns": f"{found['turns']['mean']:.1f}"}
        row |= {words.ending(entry, seats): percent(entry["share"]) for entry in found["endings"]}
        for key, label in words.uses(seats).items():
            if (use := found["uses"].get(key)) and use["games"] and "passes" not in key:
                row[label] = percent(use["share"])
        cells.append(row)
    columns = sorted(
        {key: None for row in cells for key in row}, key=lambda key: (key != "Turns", ":" not in key)
    )
    rows = (
        [name, *(row.get(key, "0") for key in columns)] for (name, _), row in zip(results, cells, strict=True)
    )
    return _table([heading, *columns], rows)


class _Page:
    def __init__(self, report: Data, plots: dict[str, str]) -> None:
        self.report, self.plots, self.seats = report, plots, report["seats"]
        self.headline = words.headline_result(report)
        self.score = f"{capital(self.seats[0])}'s score"
        self.strength = f"Score against {report['study']['strength']['against']}"

    def plot(self, name: str, description: str) -> str:
        data = base64.b64encode(self.plots[name].encode()).decode()
        return f'<img alt="{html.escape(description)}" src="data:image/svg+xml;base64,{data}">'

    def skill(self) -> Iterator[str]:
        yield _text("h2", "At each level of skill")
        yield _text("p", "Each agent plays itself. A draw counts half, and brackets hold 95% intervals.")
        yield self.plot("skill", f"{self.score} for each kind of player")
        results = self.report["base"]["results"]
        columns = 4 if any(each["strength"] for each in results) else 3
        rows = ([each["players"], _score(each), f"{each['games']:,}", _strength(each)] for each in results)
        yield _table(
            ["Both players", self.score, "Games", self.strength][:columns], (row[:columns] for row in rows)
        )

    def along_training(self) -> Iterator[str]:
        if runs := self.report["along_training"]:
            yield _text("h2", "Along training")
            yield _text(
                "p",
                "Each snapshot plays itself. While a line still moves, more training would move the answer.",
            )
            yield self.plot("along_training", f"{self.score} against training steps")
            rows = (
                [r["run"], f"{p['steps']:,}", _score(p), f"{p['games']:,}"] for r in runs for p in r["points"]
            )
            yield _folded("The figures", _table(["Run", "Steps", self.score, "Games"], rows))

    def cross_play(self) -> Iterator[str]:
        if training := self.headline["training"]:
            yield _text("h2", "Between training seeds")
            yield _text(
                "p",
                f"Networks {self.headline['players']}. Each met each in both seats, for "
                f"{training['games_per_pairing']:,} games a pairing. The {self.seats[0]} scores "
                f"{percent(training['self_play_score'])} when a network plays itself and "
                f"{percent(training['cross_play_score'])} when it plays another.",
            )
            yield self.plot("cross_play", f"{self.score} in each pairing of seeds")
            names = [f"seed {i + 1}" for i in range(len(training["seeds"]))]
            rows = (
                [name, *map(percent, row)] for name, row in zip(names, training["cross_play"], strict=True)
            )
            yield _table([f"{capital(self.seats[0])} ↓, {self.seats[1]} →", *names], rows)

    def exploiters(self) -> Iterator[str]:
        if found := self.report["exploiters"]:
            origin = "that network" if found["init"] == found["against"] else found["init"]
            yield _text("h2", "What exploiters leave open")
            yield _text("p", words.exploited(self.report))
            yield _text(
                "p",
                f"Their target: {found['against']}. Each was trained against it in one seat for "
                f"{found['steps']:,} steps, starting from {origin}.",
            )
            rows = (
                [self.seats[p], _score(each), f"{each['games']:,}"] for p, each in enumerate(found["by_seat"])
            )
            yield _table(["The exploiter plays the", self.score, "Games"], rows)

    def variants(self) -> Iterator[str]:
        if not (arms := self.report["variants"]):
            return
        best = [(arm, words.best_result(arm)) for arm in arms]
        players = list(dict.fromkeys(result["players"] for _, result in best))
        yield _text("h2", "Variants")
        yield _text(
            "p",
            f"Players: {'; '.join(players)}. Each variant is compared with the base rules played by players "
            "made in the same way, on the same deals. An interval holds for its variant alone, and "
            "includes the spread between training seeds. A verdict allows for all the variants at once "
            "(Holm's method), so an interval can just miss zero and still be not resolved. That does not "
            "mean no effect: the interval says how large one could be.",
        )
        yield self.plot("variants", f"{self.score} under each variant, and its change from the base")
        yield _table(
            ["Variant", self.score, "Change in points", "Verdict", "Games", "Own unpublished rules"],
            (
                [
                    *(arm["name"], _score(result), *words.change(result, self.seats), f"{result['games']:,}"),
                    " ".join(sorted({f"[{each['mark']}]" for each in arm["readings"] if not each["shared"]})),
                ]
                for arm, result in best
            ),
        )
        rows = (
            [
                arm["name"],
                each["players"],
                _score(each),
                *words.change(each, self.seats),
                f"{each['games']:,}",
                _strength(each),
            ]
            for arm in arms
            for each in arm["results"]
        )
        head = ["Variant", "Players", self.score, "Change in points", "Verdict", "Games", self.strength]
        yield _folded("Each variant at each level of skill", _table(head, rows))
        table = _mechanism_table("Variant", [(arm["name"], result) for arm, result in best], self.seats)
        yield _folded("How each variant's games go, in shares of games", table)
        changes = ([arm["name"], spell_options(arm["changes"]) or "none"] for arm in arms)
        yield _folded("What each variant changes", _table(["Variant", "Options"], changes))

    def mechanisms(self) -> Iterator[str]:
        found = self.headline["mechanisms"]
        yield _text("h2", "How the games go")
        yield _text(
            "p",
            f"Base rules. Players: {self.headline['players']}. {words.length(found['turns'])} "
            "Intervals in this section cover sampling error alone.",
        )
        yield self.plot("endings", "The share of games that end in each way")
        yield self.plot("lanes", "How often and when each lane is claimed")
        yield _table(
            ["Event", "Games in which it happens", "Times in an average game"],
            (
                [label, _share(found["uses"][key]), f"{found['uses'][key]['per_game']:.2f}"]
                for key, label in words.uses(self.seats).items()
                if key in found["uses"]
            ),
        )
        if "faces" in found["lanes"][0]:
            rows = (
                [e["lane"], e["faces"], _share(e["claimed"]), _share(e["breached"])] for e in found["lanes"]
            )
            yield _folded("Each tile", _table(["Tile", "Intact/damaged face", "Damaged", "Breached"], rows))
        results = [(each["players"], each) for each in self.report["base"]["results"]]
        yield _folded(
            "At each level of skill, in shares of games", _mechanism_table("Players", results, self.seats)
        )

    def deal(self) -> Iterator[str]:
        if pairs := self.report["deal"]:
            yield _text("h2", "How much the deal decides")
            yield _text(
                "p",
                "The same shuffled deck was played at two tables. The correlation of their results is 0 if "
                "the deal decides nothing and 1 if it decides everything. Between players of equal skill "
                "it is the share of a result's variance that the deal explains; shared habits, as between "
                "networks retrained from the same one, raise it.",
            )
            yield _table(
                ["One table", "The other", "Deals", "Same result", "By chance", "Correlation"],
                (
                    [
                        *pair["players"],
                        *(
                            f"{pair['deals']:,}",
                            percent(pair["same_result"]),
                            percent(pair["same_by_chance"]),
                        ),
                        "{:z.2f}\xa0({:z.2f}\xa0to\xa0{:z.2f})".format(pair["correlation"], *pair["interval"])
                        if pair["interval"]
                        else "not resolved",
                    ]
                    for pair in pairs
                ),
            )

    def readings(self) -> Iterator[str]:
        rows, marks = [], set()
        for arm in (self.report["base"], *self.report["variants"]):
            is_base = arm is self.report["base"]
            uses = (self.headline if is_base else words.best_result(arm))["mechanisms"]["uses"]
            for each in arm["readings"]:
                if is_base or not each["shared"]:
                    seen = percent(uses[each["measure"]]["share"]) if each["measure"] else "not measured"
                    rows.append([arm["name"], f"[{each['mark']}]", each["rule"], seen])
                    marks.add(each["mark"])
        yield _text("h2", "What the findings rest on")
        yield _text(
            "p",
            "These rules are not in the published text. Every finding rests on those of the base, unless its "
            "variant replaces them; a variant's finding also rests on its own. "
            + " ".join(f"[{mark}]: {meaning}." for mark, meaning in MARKS.items() if mark in marks),
        )
        yield _table(["Rules", "Mark", "Rule", "Games in which it applies"], rows)

    def repeating(self) -> Iterator[str]:
        report = self.report
        yield _text("h2", "Repeating this study")
        yield _text(
            "p",
            f"schotten-totten-rl {report['version']}, rules {st_env.rules(report['rules'])}, seed "
            f"{report['seed']}, {report['total_games']:,} games in all. The data below, which is also the "
            "key study of report.json, repeats it when passed to st_train.balance.",
        )
        yield _folded("The study", _text("pre", json.dumps(report["study"], indent=1, ensure_ascii=False)))
        if report["agent_files"]:
            yield _folded("The agents' files", _table(["Agent", "SHA-256"], report["agent_files"].items()))


def page(report: Data, plots: dict[str, str]) -> str:
    parts = _Page(report, plots)
    sections = (
        *(parts.skill, parts.along_training, parts.cross_play, parts.exploiters, parts.variants),
        *(parts.mechanisms, parts.deal, parts.readings, parts.repeating),
    )
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        _text("title", report["name"]),
        f"<style>{_STYLE}</style>",
        _text("h1", report["name"]),
        _text("p", words.headline(report)),
        *(line for section in sections for line in section()),
        "</html>\n",
    ]
    return "\n".join(lines)
