"""A report's figures in words, for the page, the plots and the terminal alike."""

from collections.abc import Sequence
from typing import Any

from .study import spell_options

Data = dict[str, Any]

REASONS = {
    "breach": "breach",
    "damage": "damaged tiles",
    "held": "wall held",
    "blocked": "no room left",
    "adjacent": "adjacent stones",
    "stones": "enough stones",
    "majority": "more stones",
    "stalled": "four passes",
}
INTEREST = ("Skill", "Lead changes in a game", "Decided after")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def span(interval: Sequence[float]) -> str:
    return f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}"


def estimate(share: float, interval: Sequence[float]) -> str:
    return f"{percent(share)} ({span(interval)})"


def without_luck(result: Data) -> str:
    return estimate(found["player0_score"], found["interval"]) if (found := result["without_luck"]) else ""


def score(result: Data) -> str:
    """As played, and beside it without luck, if its games were judged."""
    played = estimate(result["player0_score"], result["interval"])
    return (
        f"{played}; without luck {judged}"
        if result.get("without_luck") and (judged := without_luck(result))
        else played
    )


def change(result: Data, seats: Sequence[str]) -> tuple[str, str]:
    """A variant's effect in points, and the verdict on it."""
    if (effect := result["effect"]) is None:
        return "", "the base has no such players"
    low, high = (100 * end for end in effect["interval"])
    verdict = effect["verdict"]
    if verdict != "not resolved":
        verdict = f"helps the {seats[effect['size'] < 0]}"
    return f"{100 * effect['size']:+z.1f} ({low:+.1f} to {high:+.1f})", verdict


def _listed(names: Sequence[str]) -> str:
    shown = [*names[:3], f"{len(names) - 3} more"] if len(names) > 4 else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _helped(arm: Data) -> dict[int, list[str]]:
    """By the player whom a variant helps, those with whom that is resolved."""
    found: dict[int, list[str]] = {}
    for each in arm["results"]:
        if each["effect"] and each["effect"]["verdict"] != "not resolved":
            found.setdefault(int(each["effect"]["size"] < 0), []).append(each["players"])
    return found


def verdict(arm: Data, seats: Sequence[str]) -> str:
    """That of a variant's leading players, and of any who disagree."""
    own, helped = change(leading(arm), seats)[1], _helped(arm)
    others = [
        f"the {seats[player]} with {_listed(names)}"
        for player, names in sorted(helped.items())
        if len(helped) > 1 and arm["players"] not in names
    ]
    return f"{own}, but helps {', and '.join(others)}" if others else own


def ending(entry: Data, seats: Sequence[str]) -> str:
    who = "Draw" if entry["winner"] is None else capital(seats[entry["winner"]])
    return f"{who}: {REASONS[entry['reason']]}"


def uses(seats: Sequence[str]) -> dict[str, str]:
    return {
        "retreats": "Retreats",
        "cauldrons": "Cauldrons poured",
        "cancelled": "0 against 11",
        **{f"blocked{p}": f"{capital(seats[p])}'s turns without room" for p in (1, 0)},
        **{f"tactics{p}": f"{capital(seats[p])}'s tactic cards" for p in (0, 1)},
        "passes": "Passes",
        "ended_by_passes": "Ended by four passes",
    }


def _favourite(result: Data) -> int | None:
    low, high = result["interval"]
    return None if low <= 0.5 <= high else int(high < 0.5)


def favoured(report: Data) -> str:
    if (player := _favourite(report)) is None:
        return "These games do not show that either side is favoured."
    return f"Between these players, the {report['seats'][player]} is favoured."


def disagreement(report: Data) -> str:
    """Sentences on the players who contradict the headline or each other."""
    text, results = "", report["base"]["results"]
    by_seat = [[each["players"] for each in results if _favourite(each) == player] for player in range(2)]
    if all(by_seat):
        sides = [
            f"the {seat} with {_listed(names)}" for seat, names in zip(report["seats"], by_seat, strict=True)
        ]
        text += f" Players disagree: the favourite is {', and '.join(sides)}."
    if disputed := [arm["name"] for arm in report["variants"] if len(_helped(arm)) > 1]:
        text += f" Players disagree about whom these variants help: {'; '.join(disputed)}."
    return text


def headline(report: Data) -> str:
    text = (
        f"{favoured(report)} "
        f"The {report['seats'][0]} scores {percent(report['player0_score'])} (95% interval "
        f"{span(report['interval'])}) in {report['games']:,} games. Players: {report['players']}."
    )
    if judged := without_luck(leading(report["base"])):
        text += f" With the luck of the cards taken out, that score is {judged}."
    if report["seed_spread"] is not None:
        text += (
            f" The sampling error is ±{100 * report['sampling_error']:.1f} points. The training seeds have a "
            f"standard deviation of {100 * report['seed_spread']:.1f} points, which the interval includes."
        )
    return text + disagreement(report)


def length(turns: Data) -> str:
    low, _, high = turns["quartiles"]
    mean = turns["mean"]
    return f"A game lasts {mean:.1f} turns on average, counting both players'; half last {low} to {high}."


def exploited(report: Data) -> str:
    found = report["exploiters"]
    low, high = map(percent, found["range"])
    text = (
        f"Exploiters of each seat leave the {report['seats'][0]}'s score open from {low} to {high} "
        f"({span(found['interval'])} with sampling error). "
        "This is an estimate, not a proof: better exploiters could widen it."
    )
    if found["crossed"]:
        text += " On average these did no better than their target, so they need more training to say much."
    return text


def leading(arm: Data) -> Data:
    """The result of the strongest players of the base or a variant."""
    return next(result for result in arm["results"] if result["players"] == arm["players"])


def trained_result(report: Data) -> Data | None:
    """That of the base's own networks."""
    return last if (last := report["base"]["results"][-1])["training"] else None


def pairing(result: Data, seats: Sequence[str]) -> str:
    return " against ".join(f"{name} as {seat}" for name, seat in zip(result["agents"], seats, strict=True))


def interest(found: Data) -> list[str]:
    """Under the headings of `INTEREST`."""
    skill, changes, decided = (found[key] for key in ("skill", "lead_changes", "decided"))
    return [
        estimate(skill["score"], skill["interval"]),
        "{:.2f} ({:.2f} to {:.2f})".format(changes["mean"], *changes["interval"]),
        estimate(decided["mean"], decided["interval"]),
    ]


def interest_rows(report: Data) -> list[tuple[str, Data]]:
    """The base, the variants and the finalists that were measured, by name."""
    arms = [(each["name"], each["interest"]) for each in (report["base"], *report["variants"])]
    arms += [
        (spell_options(each["changes"]) or "unchanged", each["interest"])
        for each in report.get("fairest", ())
    ]
    return [(name, found) for name, found in arms if found]


def interest_method(entries: Sequence[Data]) -> str:
    skills = "; ".join(
        dict.fromkeys(f"{each['skill']['players']} against {each['skill']['against']}" for each in entries)
    )
    players = "; ".join(dict.fromkeys(each["players"] for each in entries))
    return (
        f"A fair game can still be dull. Skill is the score of {skills}, in both seats. The other figures "
        f"follow a network's estimate through the games of {players}. A game is decided once its winner's "
        "chance stays above 80%, and that moment is given as a share of the game's length."
    )


def family_rows(found: Data) -> list[list[str]]:
    return [
        [name, *(estimate(cell["player0_score"], cell["interval"]) for cell in row)]
        for name, row in zip(found["names"], found["cross_play"], strict=True)
    ]


def agreement(found: Data) -> str:
    return " ".join(
        f"The families {' and '.join(each['families'])} "
        f"{'disagree' if each['differ'] else 'agree, as far as these games can tell'}: playing themselves, "
        f"their scores differ by {100 * each['size']:+z.1f} points ({span(each['interval'])})."
        for each in found["differences"]
    )


def fairest(report: Data) -> str:
    """What the search for even rules found. Of several, players want the one with the fewest changes."""
    aim = "handicap" if report["pairings"] else "set of rules"
    even = [each for each in report["fairest"] if each["verdict"] == "even"]
    best = min(even, key=lambda each: len(each["changes"]), default=report["fairest"][0])
    scores = "; ".join(f"{score(each)} with {each['players']}" for each in best["results"])
    said = f"{best['advice']}. The {report['seats'][0]} then scores {scores}."
    if even:
        return f"The search found an even {aim}: {said}"
    if all(each["verdict"] == "not even" for each in report["fairest"]):
        return f"The search found no even {aim}. The nearest: {said}"
    return f"The search found no {aim} that these games show to be even. The nearest: {said}"


def search(report: Data) -> str:
    found = report["fairest_search"]
    refused = f" Another {found['refused']:,} made no game." if found["refused"] else ""
    return (
        f"These are the most even of {found['combinations']:,} sets of rules, in the order in which "
        f"{found['games']:,} games ranked them.{refused} The scores here come from other deals."
    )
