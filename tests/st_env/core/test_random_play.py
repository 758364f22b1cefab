"""What must hold in every state, checked over random games."""

import json
import random

import numba
import numpy as np
import pytest

import st_env
from compose import cards_in, is_main
from st_env._core import loops
from st_env._core.legal import is_legal
from st_env._rules.observation import upper_bounds

FACES = ("any", "high", "low", "same", "colour", "run")
SHARED = ("joker1", "joker2", "spy", "shield", "recruit", "redeploy", "desert", "betray")
TACTICS = {
    "st1": (*SHARED, "fog", "mud", "scout"),
    "st2": (*SHARED, "explode", "support", "exchange", "enlist", "blast", "restock", "swap"),
}
LARGEST = {"colours": 2, "min_value": 0, "max_value": 31, "hand_size": 12, "claims": "manual"}
LARGE_RULES = {
    "st1, 64 cards": {
        "preset": "st1",
        **LARGEST,
        "lanes": 12,
        "tactics": TACTICS["st1"],
        "lead_limit": False,
    },
    "st2, 64 cards": {
        **{"preset": "st2-tactics-v0", **LARGEST, "blocked_defender": "discard", "lead_limit": False},
        **{"tactics": TACTICS["st2"], "max_retreats": 99},
        "wall": [f"{2 + i % 2} {FACES[i % 6]}/4 {FACES[i // 2]}" for i in range(12)],
    },
    "2004, 64 cards": {
        **{"preset": "st1-2004", "colours": 4, "max_value": 16, "hand_size": 12, "lanes": 12},
        "tactics": TACTICS["st1"],
    },
}


@numba.njit
def step_would_accept(states, actions):
    out = np.empty(actions.shape, np.int8)
    for i in range(actions.shape[0]):
        for j in range(actions.shape[1]):
            out[i, j] = is_legal(states[i], actions[i, j])
    return out


def assert_each_card_is_in_one_place(batch):
    """n powers of two add up to a number with n bits only if they are all different."""
    s, lanes, size = batch._states, batch.rules.lanes, len(batch)
    on_table = np.where(np.arange(4) < s["count"][:, :lanes, :, None], s["side"][:, :lanes], -1)
    decks = 2 if batch.rules.tactics else 1
    in_deck = np.where(np.arange(78) < s["deck_size"][:, :decks, None], s["deck"][:, :decks], -1)
    laid = np.concatenate([on_table.reshape(size, -1), in_deck.reshape(size, -1)], axis=1)
    count = (laid >= 0).sum(axis=1)
    for kind in range(decks):
        bits = np.zeros(256, np.uint64)
        bits[64 * kind : 64 * kind + 64] = 1 << np.arange(64, dtype=np.uint64)
        sets = [s["hand"][:, 0, kind], s["hand"][:, 1, kind], s["discard"][:, kind]]
        if kind:
            sets += [np.bitwise_count(s[mode]).astype(np.int64) << n for mode, n in (("fog", 4), ("mud", 5))]
        sets = np.stack(sets).view(np.uint64)
        total = bits[laid.view(np.uint8)].sum(axis=1) + sets.sum(axis=0)
        assert (total.view(np.int64) == batch._record[0]["cards"][kind]).all()
        count += np.bitwise_count(sets).sum(axis=0, dtype=np.int64)
    assert (count == len(batch.rules.cards)).all()


def run_batch(rules, size, steps, longest):
    batch, rng = st_env.Batch(rules, size, seed=1), np.random.default_rng(1)
    rows, age = np.arange(size), np.zeros(size, int)
    for _ in range(steps):
        assert_each_card_is_in_one_place(batch)
        actions = batch.random_actions()
        assert batch.mask[rows, actions].all()
        probes = rng.integers(batch.rules.num_actions, size=(size, 8))
        assert (step_would_accept(batch._states, probes) == batch.mask[rows[:, None], probes]).all()
        rewards, done = batch.step(actions)
        assert not rewards.sum(axis=1).any() and not rewards[~done].any()
        age = np.where(done, 0, age + 1)
        assert age.max() < longest


@pytest.mark.parametrize("preset, longest", [("st1", 70), ("st2", 100)])
def test_a_million_moves_of_a_base_game(preset, longest):
    run_batch(preset, size=4096, steps=250, longest=longest)


@pytest.mark.parametrize(
    "rules",
    [
        "st1-tactics",
        "st1-2004",
        "st2-tactics-v0",
        "st2-tactics-v1",
        *(pytest.param(r, id=n) for n, r in LARGE_RULES.items()),
    ],
)
def test_a_hundred_thousand_moves_with_tactic_cards(rules):
    run_batch(rules, size=256, steps=400, longest=200)


def random_options(rng):
    def coin():
        return rng.random() < 0.5

    game, lanes = rng.choice(("st1", "st2")), rng.randint(1, 4)
    options = {
        "preset": game,
        "colours": rng.randint(2, 3),
        "min_value": rng.choice((0, 1, 1, 2)),
        "max_value": rng.choice((3, 5, 7, 10, 10)),
        "hand_size": rng.randint(1, 6),
        "second_hand_size": rng.choice((None, None, 1, 4, 7)),
        "claims": rng.choice(("auto", "manual")),
        "early_claims": coin(),
        "lead_limit": coin(),
        "tactics": rng.sample(TACTICS[game], rng.choice((0, 3, 7, 11))),
    }
    if game == "st1":
        flags = (
            "shared_deck",
            "award_at_once",
            "early_win",
            "redeploy_discards",
            "desert_awarded",
            "betray_any",
        )
        return options | {
            **{"lanes": lanes, "stones_to_win": rng.randint(1, 3), "adjacent_to_win": rng.randint(1, 3)},
            **{"claim_timing": rng.choice(("after_play", "turn_start"))},
            **{flag: coin() for flag in flags},
        }
    faces = [f"{rng.randint(2, 4)} {rng.choice(FACES)}" for _ in range(2 * lanes)]
    return options | {
        **{
            "wall": [f"{faces[i]}/{faces[-1 - i]}" for i in range(lanes)],
            "damaged_to_win": rng.randint(1, 3),
        },
        **{"cauldrons": rng.randint(0, 3), "retreat": coin(), "zero_eleven": coin()},
        "max_retreats": rng.choice((None, 0, 2)),
        "blocked_defender": rng.choice(("pass", "discard", "wins")),
        "colour_runs_lead": coin(),
    }


def objections(options):
    """A word for each reason why these options make no game."""
    values = range(options["min_value"], options["max_value"] + 1)
    cards, wall = options["colours"] * len(values), options.get("wall", ())
    goals = ["damaged_to_win"] if wall else ["stones_to_win", "adjacent_to_win"] * options["early_win"]
    faults = {
        "two hands": cards < options["hand_size"] + (options["second_hand_size"] or options["hand_size"]),
        "complete both sides": cards < 2 * min((int(tile[0]) for tile in wall), default=3),
        "spy": "spy" in options["tactics"] and (10 if wall else 7) not in values,
        "shield": "shield" in options["tactics"] and not {1, 2, 3} <= set(values),
        "award_at_once": options.get("award_at_once") and options["claims"] == "manual",
        **{goal: options[goal] > options.get("lanes", len(wall)) for goal in goals},
    }
    return [word for word, found in faults.items() if found]


def reshuffled(position, viewer, rng):
    """The position with the cards hidden from a player shuffled among the places with the same back."""
    twin = json.loads(json.dumps(position))
    known = twin.get("known", [[], []])
    known[1 - viewer] = []
    one_back = st_env.rules(twin["rules"]).shared_deck
    piles = [twin["hands"][1 - viewer], twin["deck"], twin.get("tactic_deck", [])]
    hidden = [(pile, i, card) for pile in piles for i, card in enumerate(pile) if card not in known[viewer]]
    offered = twin["turn"].get("offered", [])
    picked = [i for i, card in enumerate(piles[0]) if card in offered]
    offered[:] = set(offered) - set(piles[0])
    for back in (True, False):
        places = [place for place in hidden if (one_back or is_main(place[2])) == back]
        for (pile, i, _), (_, _, card) in zip(places, rng.sample(places, len(places)), strict=True):
            pile[i] = card
    offered += [piles[0][i] for i in picked]
    return twin


def observation(game, viewer):
    out = np.empty((1, len(upper_bounds(game.rules))), np.int8)
    loops.write_observations(game._record, game._states, viewer, out)
    return out[0]


def check_state(game, rng):
    position = game.position()
    assert sorted(cards_in(position)) == sorted(game.rules.cards)
    assert bool(game.legal_moves()) == (game.outcome is None)
    loaded = st_env.Game.from_position(position)
    assert (loaded.position(), loaded.legal_moves()) == (position, game.legal_moves())

    viewer = rng.randint(0, 1)
    view, seen = game.view(viewer), observation(game, viewer)
    assert (seen >= 0).all() and (seen <= upper_bounds(game.rules)).all()
    if rng.random() < 0.5:
        twin = st_env.Game.from_position(reshuffled(position, viewer, rng))
    else:
        twin = st_env.Game.from_view(view, seed=rng.randrange(1000))
        assert sorted(cards_in(twin.position())) == sorted(game.rules.cards)
    assert twin.view(viewer) == view
    assert (observation(twin, viewer) == seen).all()
    assert viewer != game.player or twin.legal_moves() == game.legal_moves()
    return loaded


def check_refusals(game):
    """Every move that is not listed is refused, with a cause, and changes nothing."""
    before, legal = game.position(), set(game.legal_moves())
    for move in {game.rules.move(action) for action in range(game.rules.num_actions)} - legal:
        with pytest.raises(st_env.IllegalMove) as refusal:
            game.play(move)
        assert str(refusal.value).startswith(f"cannot play {move}: ")
    assert game.position() == before


def play_and_check(rules, rng):
    game = st_env.Game(rules, seed=rng.randrange(1000))
    loaded, probed = check_state(game, rng), rng.randrange(40)
    for step in range(400):
        if step == probed:
            check_refusals(game)
        if game.outcome:
            break
        legal = game.legal_moves()
        rare = [move for move in legal if not is_main(move) and not move.startswith("retreat")]
        move = rng.choice(rare if rare and rng.random() < 0.4 else legal)
        game.play(move)
        loaded.play(move)
        assert loaded.position() == game.position()
        loaded = check_state(game, rng)
    assert game.outcome
    assert st_env.Game.from_record(game.record()).position() == game.position()


@pytest.mark.parametrize("seed", range(80))
def test_a_random_mix_of_options(seed):
    rng = random.Random(seed)
    while reasons := objections(options := random_options(rng)):
        with pytest.raises(st_env.RulesError, match="|".join(reasons)):
            st_env.rules(options)
    play_and_check(st_env.rules(options), rng)


@pytest.mark.parametrize("rules", [*st_env.PRESETS, *(pytest.param(r, id=n) for n, r in LARGE_RULES.items())])
def test_the_presets_and_the_largest_games(rules):
    play_and_check(st_env.rules(rules), random.Random(0))
