import random
from pathlib import Path

import numpy as np
import pytest

from st_agents.scientiae import GreedyPlayer
from st_env import IllegalMove, scientiae_v0
from st_env._scientiae.game import draw_for_first

SAMPLE = Path(__file__).parents[2] / "samples" / "scientiae-deck.csv"


def named(env, names):
    return [env.rules.cards[env.rules.action(f"play {name}")] for name in names.split("/") if name]


def table(*hands, deck=SAMPLE, **keywords):
    """player_0 starts. Cards that no hand names are in the deck."""
    env = scientiae_v0.env(players=len(hands), deck=deck, **keywords)
    env.reset(seed=0)
    game = env.game
    game.hands = [named(env, hand) for hand in hands]
    game.deck = [card for card in env.rules.cards if not any(card in hand for hand in game.hands)]
    game.first = game.player = 0
    env.agent_selection = "player_0"
    return env


def play(env, moves):
    for move in moves.split("/"):
        env.step(env.rules.action(move if move.split()[0] in ("end", "pass", "target") else f"play {move}"))


def legal(env):
    return {env.rules.move(a) for a in np.flatnonzero(env.observe(env.agent_selection)["action_mask"])}


HERZBERG = "Gerhard Herzberg/Matter tool A/Special relativity"


def test_the_published_example():
    env = table(HERZBERG, "Lise Meitner", deck=None)
    play(env, f"{HERZBERG}/end")
    assert (env.game.plays[0].strength, env.game.plays[0].points) == (13, 6)
    play(env, "Lise Meitner/target Gerhard Herzberg")
    assert (env.game.plays[0].strength, env.game.plays[0].points) == (8, 0)
    play(env, "end")
    assert (env.game.round, env.game.scores) == (2, [0, 0])


@pytest.mark.parametrize(
    "simplified, reply, points", [(False, "pass", 6), (True, "pass", 5), (True, "Lise Meitner/end", 5)]
)
def test_the_example_unopposed_and_simplified(simplified, reply, points):
    env = table(HERZBERG, "" if reply == "pass" else "Lise Meitner", deck=None, simplified=simplified)
    play(env, f"{HERZBERG}/end")
    assert env.game.scores == [0, 0]  # Not before the round ends.
    play(env, reply)
    assert env.game.scores == [points, 0]


@pytest.mark.parametrize(
    "mine, theirs, points",
    [
        pytest.param("Plain/Lens/Fair", "", 5, id="reaching the difficulty is enough"),
        pytest.param("Plain/Lens/Hard", "", 0, id="falling short"),
        pytest.param("Plain/Net/Fair", "", 4, id="tool of another domain"),
        pytest.param("Critic/Net/Fair", "", 3, id="both of other domains, and a power with no target"),
        pytest.param("Plain/Net/Easy, small", "", 0, id="never below nothing"),
        pytest.param("Plain/Lens/Hard/Booster/target Plain", "", 6, id="a rescue"),
        pytest.param("Plain/Lens/Fair/Booster/target Booster/Net/Hard", "", 5, id="two attempts, one short"),
        pytest.param("Sponsor/target Sponsor/Net/Fair", "", 6, id="a power waits for the discovery"),
        pytest.param("Plain/Lens/Fair", "Critic/target Plain", 2, id="halving rounds down"),
        pytest.param("Sponsor/target Sponsor/Net/Fair", "Critic/target Sponsor", 2, id="powers in order"),
        pytest.param("Plain/Net/Fair", "Décimeur/target Plain", 0, id="an attempt undone"),
    ],
)
def test_scoring(mine, theirs, points):
    env = table(*("/".join(m for m in turn.split("/") if "target" not in m) for turn in (mine, theirs)))
    play(env, f"{mine}/end/{f'{theirs}/end' if theirs else 'pass'}")
    assert env.game.scores == [points, 0]


def test_the_simplified_game_ignores_domains():
    env = table("Critic/Net/Fair", "", simplified=True)
    play(env, "Critic/Net/Fair/end/pass")
    assert env.game.scores == [5, 0]


def test_a_scientist_is_weakened_no_further_than_nothing():
    env = table("Plain/Net", "Rival")
    play(env, "Plain/Net/end/Rival/target Plain")
    assert env.game.plays[0].strength == 5


def test_what_may_follow_what():
    env = table("Plain/Booster/Lens/Net/Fair/Hard", "Critic/Sponsor")
    for moves, expected, refused, reason in [
        ("", "play Plain/play Booster", "pass", "must be played"),
        ("Plain", "play Booster/play Lens/play Net/end", "Fair", "follow a tool"),
        ("Lens", "play Booster/play Fair/play Hard/end", "Net", "follow a scientist"),
        ("Fair", "play Booster/end", "target Plain", "no power is waiting"),
        ("Booster", "target Plain/target Booster", "end", "needs a target"),
        ("target Plain", "play Net/end", "pass", "closes with end"),
        ("end/Sponsor", "target Sponsor", "target Plain", "needs a target: target Sponsor"),
        ("target Sponsor/Critic", "target Plain/target Booster", "target Sponsor", "needs a target"),
        ("target Booster", "end", "Rival", "not in the hand"),
    ]:
        if moves:
            play(env, moves)
        with pytest.raises(IllegalMove, match=reason):
            play(env, refused)
        assert legal(env) == set(expected.split("/"))


def test_a_pass_draws_one_even_to_a_full_hand_and_a_turn_draws_up_to_five():
    env = table("Radium/X-rays/Binary code/Radioactivity/Life tool A", HERZBERG, deck=None)
    assert legal(env) == {"pass"}
    play(env, "pass/Gerhard Herzberg/end")
    assert [len(hand) for hand in env.game.hands] == [6, 5]


def test_an_empty_deck_is_refilled_from_the_discard_pile_but_not_from_the_table():
    env = table("Plain/Lens", "Rival")
    game = env.game
    game.deck, game.discard = named(env, "Net"), named(env, "Fair/Hard")
    play(env, "Plain/end")
    assert sorted(game.hands[0]) == named(env, "Lens/Net/Fair/Hard") and not game.deck + game.discard
    play(env, "Rival/target Plain/end")
    assert game.discard == named(env, "Plain/Rival") and game.plays == []


@pytest.mark.parametrize(
    "before, winner",
    [([4, 0], None), ([5, 0], 0), ([5, 11], 1), ([7, 11], 0), ([6, 11], None)],
    ids=["nine", "ten", "the higher of two", "overtaken", "level"],
)
def test_who_wins(before, winner):
    env = table("Plain/Lens/Fair", "")
    env.game.scores = before
    play(env, "Plain/Lens/Fair/end/pass")
    assert env.game.winner == winner and env.terminations["player_0"] is (winner is not None)


@pytest.mark.parametrize(
    "turned, first",
    [("Lens/Plain/Net", 1), ("Hard/Fair/Lens", 2), ("Critic/Lens/Rival/Net/Plain/Sponsor", 2)],
    ids=["highest", "a discovery is nothing", "only the tied draw again"],
)
def test_the_draw_for_first_player(turned, first):
    assert draw_for_first(3, named(table("", ""), turned)[::-1], np.random.default_rng(0)) == first


def test_a_draw_that_no_card_settles_goes_by_lot():
    cards, rng = named(table("", ""), "Fair/Hard/Fair/Hard"), np.random.default_rng(0)
    assert {draw_for_first(3, list(cards), rng) for _ in range(30)} == {0, 1, 2}


@pytest.mark.parametrize("players", range(2, 6))
def test_random_games_keep_every_card_and_the_table_can_be_read_from_an_observation(players):
    env, rng, firsts = scientiae_v0.env(players=players), random.Random(0), set()
    for seed in range(4):
        env.reset(seed=seed)
        game = env.game
        firsts.add(game.first)
        assert [len(hand) for hand in game.hands] == [5] * players and game.player == game.first
        while game.legal_actions():
            env.step(rng.choice(game.legal_actions()))
            piles = [game.deck, game.discard, *game.hands, *(each.cards for each in game.plays)]
            assert sorted(card.number for pile in piles for card in pile) == list(range(75))
            assert (
                env._layout.plays(env.split_observation(env.observe("player_0")["observation"])) == game.plays
            )
        assert game.scores[game.winner] == max(game.scores) >= 10
    assert len(firsts) > 1


@pytest.mark.parametrize(
    "hands, before, expected",
    [
        (("Plain/Rival/Lens/Net/Fair", ""), "", "play Plain/play Lens/play Fair"),
        (("Plain/Lens/Hard/Booster", ""), "Plain/Lens/Hard/Booster", "target Plain"),
        (("Plain/Lens/Fair/Critic", "Rival"), "Critic/Plain/Lens/Fair/end/Rival", "target Plain"),
    ],
    ids=["the best line", "a rescue", "the target that costs most"],
)
def test_the_greedy_player(hands, before, expected):
    for seed in range(6):
        env = table(*hands)
        greedy = GreedyPlayer(env.rules, seed)
        if before:
            play(env, before)
        for move in expected.split("/"):
            env.step(action := greedy.act(env.observe(env.agent_selection)))
            assert env.rules.move(action) == move
