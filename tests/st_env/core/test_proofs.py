"""The compiled proof against a slow one that tries every completion and every value of a wild card."""

import itertools
import math
import random

import pytest

import st_env
from compose import compose, is_main, moves
from st_env._core import layout, loops

FACES = ("any", "high", "low", "same", "colour", "run")
KINDS = ("sum", "run", "colour", "same value", "colour run")
WILD = ("joker1", "joker2", "spy", "shield")
MOST_TRIALS = 700


def rank(cards, face, colour_runs_lead):
    """(kind, total) of (colour, value) pairs; the larger wins."""
    values = sorted(value for _, value in cards)
    total = sum(values)
    colour = len({colour for colour, _ in cards}) == 1
    same = values[0] == values[-1]
    run = values == list(range(values[0], values[0] + len(values)))
    if face == "any":
        kind = 4 if colour and run else 3 if same else 2 if colour else 1 if run else 0
    elif colour_runs_lead and colour and run and face in ("colour", "run"):
        kind = 4
    else:
        kind = {"same": 3 * same, "colour": 2 * colour, "run": 1 * run}.get(face, 0)
    return kind, -total if face == "low" else total


def meanings(rules, card):
    if is_main(card):
        return [(card[0], int(card[1:]))]
    spans = {"spy": [7 if rules.game == "st1" else 10], "shield": [1, 2, 3]}
    values = spans.get(card, range(rules.min_value, rules.max_value + 1))
    return list(itertools.product("RGBYPO"[: rules.colours], values))


def slow_best(rules, side, size, face, unseen):
    """The rank of a side's best completion, or None if it cannot be completed."""
    ways = list(itertools.product(*(meanings(rules, card) for card in side)))
    completions = itertools.combinations([meanings(rules, card)[0] for card in unseen], size - len(side))
    ranks = (rank(way + more, face, rules.colour_runs_lead) for more in completions for way in ways)
    return max(ranks, default=None)


def compiled_best(game, player, size, face):
    strength = loops.best_strength(game._record, game._states, 0, player)
    if strength == layout.NONE:
        return None
    kind, total = divmod(strength, layout.KIND)
    offset = size * game.rules.min_value
    kind = KINDS.index(layout.KIND_NAMES[kind])
    return (kind, total + 1 - layout.KIND - offset) if face == "low" else (kind, total + offset)


def random_lane(rng, rules, size):
    """Two sides and the unseen cards, drawn from a narrow range so that strong formations are common."""
    main = [card for card in rules.cards if is_main(card)]
    centre, colour = rng.randint(rules.min_value, rules.max_value), rng.choice(main)[0]
    spread, pull = rng.choice((1, 4, 30)), rng.choice((0, 0, 3, 30))
    main.sort(
        key=lambda card: abs(int(card[1:]) - centre) + pull * (card[0] != colour) + rng.gauss(0, spread)
    )
    wild = [card for card in WILD if card in rules.tactics and rng.random() < 0.25]
    count = size + rng.randint(0, size)
    cards = [*wild, *main][:count]
    rng.shuffle(cards)
    mine, theirs = cards[:size], cards[size:]
    unseen = [card for card in main if card not in cards and rng.random() < 0.7]
    unseen = unseen[: rng.choice((0, 1, 2, 3, 4, 5, 6, 8, 12, 64))]
    ways = math.prod(len(meanings(rules, card)) for card in theirs)
    while (
        len(unseen) > size - len(theirs) and ways * math.comb(len(unseen), size - len(theirs)) > MOST_TRIALS
    ):
        unseen.pop()
    return mine, theirs, unseen


def compare(rules, size, face, words, cases):
    rng = random.Random(f"{rules} {words}")
    verdicts = set()
    for _ in range(cases):
        mine, theirs, unseen = random_lane(rng, rules, size)
        first = rng.randint(0, 1) if len(theirs) == size else 0
        text = f"{' '.join(mine)} / {' '.join(theirs)} first={first} {words}"
        held = rng.randint(0, min(3, len(unseen)))
        game = compose(rules, lanes={1: text}, hands=" ".join(unseen[:held]), deck=" ".join(unseen[held:]))
        ours, others = (slow_best(rules, side, size, face, unseen) for side in (mine, theirs))
        assert [compiled_best(game, p, size, face) for p in (0, 1)] == [ours, others], (text, unseen)
        claim = others is None or ours > others or (ours == others and first == 0)
        assert ("claim 1" in moves(game)) == claim, (text, unseen)
        verdicts.add(claim)
    assert verdicts == {False, True}


@pytest.mark.parametrize("size", [2, 3, 4])
@pytest.mark.parametrize("face", FACES)
@pytest.mark.parametrize(
    "deck",
    [
        {},
        {"tactics": WILD, "colours": 3, "max_value": 10},
        {"colours": 2, "max_value": 31},
        {"colours": 3, "tactics": ["joker1"], "colour_runs_lead": True},
    ],
    ids=["base", "wild cards", "64 cards", "colour runs lead"],
)
def test_every_face_and_size(deck, face, size):
    rules = st_env.rules("st2", wall=[f"{size} {face}/2 any"], damaged_to_win=1, claims="manual", **deck)
    compare(rules, size, face, "", cases=60)


@pytest.mark.parametrize(
    "words, size, face", [("", 3, "any"), ("fog", 3, "high"), ("mud", 4, "any"), ("fog mud", 4, "high")]
)
def test_stones_with_wild_cards_fog_and_mud(words, size, face):
    rules = st_env.rules("st1-tactics", claims="manual", claim_timing="turn_start")
    compare(rules, size, face, words, cases=150)
