"""Composing positions in the players' notation, and reading them back the same way.

    game = compose("st2", hands="R7 G0 / B3", lanes={4: "R5 / G9 B9 damaged"}, player=1)

A slash separates player 0's cards from player 1's. Beside its cards a lane takes the words
`damaged`, `fog`, `mud`, `first=P` (needed only if both sides are complete) and `owner=P`.
"""

import st_env

DECKS = ("deck", "tactic_deck")


def _pair(text):
    mine, _, theirs = text.partition("/")
    return [mine.split(), theirs.split()]


def _lane(text):
    lane, cards = {"modes": []}, []
    for word in text.replace("/", " / ").split():
        if word in ("fog", "mud"):
            lane["modes"].append(word)
        elif word == "damaged":
            lane["damaged"] = True
        elif "=" in word:
            key, player = word.split("=")
            lane[key] = int(player)
        else:
            cards.append(word)
    return {**lane, "sides": _pair(" ".join(cards))}


def is_main(card):
    return card[0].isupper()


def position(rules="st1", *, hands="", lanes=None, discard="", top="", deck=None, tactic_deck=None, **keys):
    """A whole position. Cards that are not named lie in their deck, under those named in `top`.

    With `deck` or `tactic_deck`, that deck holds just those cards and the rest of its kind are
    discarded. Other keys go into the position as they are.
    """
    rules = st_env.rules(rules)
    data = {
        "format": 1,
        "rules": rules.to_dict(),
        "player": 0,
        "hands": _pair(hands),
        "discard": discard.split(),
        "lanes": [_lane((lanes or {}).get(i + 1, "")) for i in range(rules.lanes)],
        "deck": (deck or "").split(),
        "tactic_deck": (tactic_deck or "").split(),
    }
    exact = {"deck": deck is not None, "tactic_deck": tactic_deck is not None}
    named = {*cards_in(data), *top.split()}
    for card in [*top.split(), *(card for card in rules.cards if card not in named)]:
        home = "deck" if is_main(card) or rules.shared_deck else "tactic_deck"
        data["discard" if exact[home] else home].append(card)
    return {**data, **keys}


def compose(rules="st1", **parts):
    """The game at `position(rules, **parts)`."""
    return st_env.Game.from_position(position(rules, **parts))


def play(game, moves):
    """Make moves that are separated by commas, and return the game."""
    for move in moves.split(","):
        game.play(move)
    return game


def cards_in(data):
    """Every card that a position or view lists, wherever it lies."""
    piles = [*data["hands"], data["discard"], *(data.get(key, []) for key in DECKS)]
    for lane in data["lanes"]:
        piles += [*lane["sides"], lane.get("modes", [])]
    return [card for pile in piles for card in pile]


def lane(game, number):
    return game.position()["lanes"][number - 1]


def sides(game, number):
    """A lane's cards, such as `R5 R6 / G9`."""
    return " / ".join(" ".join(side) for side in lane(game, number)["sides"]).strip()


def hand(game, player):
    return set(game.position()["hands"][player])


def discarded(game):
    return set(game.position()["discard"])


def owners(game):
    """The owner of each claimed stone, by its number."""
    lanes = enumerate(game.position()["lanes"], 1)
    return {number: each["owner"] for number, each in lanes if each["owner"] is not None}


def damaged(game):
    return [number for number, each in enumerate(game.position()["lanes"], 1) if each["damaged"]]


def moves(game, start=""):
    """The set of legal moves, or of those that start with a text."""
    return {move for move in game.legal_moves() if move.startswith(start)}
