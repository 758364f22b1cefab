"""What a study says in the terminal: its plan and progress on standard error, and its findings."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.table import Table

from .._engine import console as make_console
from . import words
from .plan import Plan
from .study import spell_options
from .words import Data


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=None, pad_edge=False)
    for title in head:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def plan_totals(plan: Plan) -> dict[str, Any]:
    networks = plan.networks + plan.exploiters
    return {
        "variants": [arm.name for arm in plan.arms[1:]],
        "networks": len(networks),
        "steps": sum(network.steps for network in networks),
        "games": sum(series.games for series in plan.series),
    }


def show_plan(plan: Plan) -> None:
    rows = [
        (
            name if series is results[0] else "",
            series.label,
            str(len(series.networks) or ""),
            f"{series.games:,}",
        )
        for name, results in plan.results.items()
        for series in (*results, *plan.pairings[name])
    ]
    console, totals = make_console(stderr=True), plan_totals(plan)
    console.print(f"Plan for {plan.study.rules}:", _table(("rules", "players", "seeds", "games"), rows))
    if plan.exploiters:
        first = plan.exploiters[0]
        target = plan.exploits[0].seatings[0][1].name
        origin = "it" if first.init else "scratch"
        console.print(f"An exploiter in each seat against {target}: {first.steps:,} steps from {origin}.")
    snapshots = f", and {plan.study.along_training.games:,} for each snapshot" if plan.followed else ""
    training = f"{totals['networks']} networks, {totals['steps']:,} steps, " if totals["networks"] else ""
    if plan.combinations:
        console.print(f"Besides, a search among {len(plan.combinations):,} sets of rules for the fairest.")
    console.print(f"In all: {training}{totals['games']:,} games{snapshots}.")


def show_report(report: Data) -> None:
    console, seats = make_console(stderr=False), report["seats"]
    score = f"{seats[0]}'s score"
    console.print(report["name"])
    if "fairest" in report:
        console.print(f"{words.fairest(report)}\n\nUnder the base rules:")
    console.print(f"{words.headline(report)}\n{words.length(report['turns'])}\n")
    rows = [(words.ending(e, seats), words.estimate(e["share"], e["interval"])) for e in report["endings"]]
    console.print(_table(("ending", "share of games"), rows))
    if len(results := report["base"]["results"]) > 1:
        levels = [(r["players"], words.score(r), f"{r['games']:,}") for r in results]
        console.print("", _table(("players", score, "games"), levels))
    if pairings := report["pairings"]:
        unequal = [(words.pairing(each, seats), words.score(each), f"{each['games']:,}") for each in pairings]
        console.print("", _table(("pairing", score, "games"), unequal))
    if report["exploiters"]:
        console.print(f"\n{words.exploited(report)}")
    if families := report.get("families"):
        head = (f"{seats[0]} \\ {seats[1]}", *families["names"])
        console.print("", _table(head, words.family_rows(families)), words.agreement(families), sep="\n")
    if "fairest" in report:
        finalists = [
            (
                (spell_options(entry["changes"]) or "unchanged") if each is entry["results"][0] else "",
                each["players"],
                words.score(each),
                entry["verdict"] if each is entry["results"][0] else "",
            )
            for entry in report["fairest"]
            for each in entry["results"]
        ]
        console.print(f"\n{words.search(report)}", _table(("rules", "players", score, "verdict"), finalists))
    if report["variants"]:
        variants = [
            (
                arm["name"] if each is arm["results"][0] else "",
                each["players"],
                words.score(each),
                *words.change(each, seats),
            )
            for arm in report["variants"]
            for each in (*arm["results"], *arm["pairings"])
        ]
        console.print("", _table(("variant", "players", score, "change in points", "verdict"), variants))
    if rated := words.interest_rows(report):
        cells = [(name, *words.interest(found)) for name, found in rated]
        console.print(f"\n{words.interest_method([found for _, found in rated])}")
        console.print(_table(("rules", *map(str.lower, words.INTEREST)), cells))
