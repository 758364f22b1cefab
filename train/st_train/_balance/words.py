"""A report's figures in words, for the page, the plots and the terminal alike."""

from collections.abc import Sequence
from typing import Any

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


def favoured(report: Data) -> str:
    (low, high), seats = report["interval"], report["seats"]
    if low <= 0.5 <= high:
        return "These games do not show that either side is favoured."
    return f"Between these players, the {seats[high < 0.5]} is favoured."


def headline(report: Data) -> str:
    text = (
        f"{favoured(report)} "
        f"The {report['seats'][0]} scores {percent(report['player0_score'])} (95% interval "
        f"{span(report['interval'])}) in {report['games']:,} games. Players: {report['players']}."
    )
    if judged := without_luck(headline_result(report)):
        text += f" With the luck of the cards taken out, that score is {judged}."
    if report["seed_spread"] is not None:
        text += (
            f" The sampling error is ±{100 * report['sampling_error']:.1f} points. The training seeds have a "
            f"standard deviation of {100 * report['seed_spread']:.1f} points, which the interval includes."
        )
    return text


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


def headline_result(report: Data) -> Data:
    return next(result for result in report["base"]["results"] if result["players"] == report["players"])


def best_result(arm: Data) -> Data:
    """A variant's retrained result, or else that of its last agent."""
    return arm["results"][-1]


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


def search(report: Data) -> str:
    found = report["fairest_search"]
    refused = f" Another {found['refused']:,} made no game." if found["refused"] else ""
    return (
        f"These are the most even of {found['combinations']:,} sets of rules, in the order in which "
        f"{found['games']:,} games ranked them.{refused} The scores here come from other deals."
    )
