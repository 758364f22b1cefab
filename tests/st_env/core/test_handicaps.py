"""The options second_hand_size and max_retreats."""

import pytest

import st_agents
import st_env
from compose import compose, moves, play
from st_env.render import text

SHORT = {"wall": ["2 any/2 any"] * 2, "damaged_to_win": 2}


@pytest.mark.parametrize("preset", ["st1", "st2"])
def test_the_second_hand_is_the_next_cards_of_the_deck(preset):
    game = st_env.Game(st_env.rules(preset, hand_size=4, second_hand_size=7), seed=0)
    deck, hands = game.record()["deck"], game.position()["hands"]
    assert [set(each) for each in hands] == [set(deck[:4]), set(deck[4:11])]
    short = game.view(0) | {"hands": [hands[0], None], "deck": None}
    assert st_env.Game.from_view(short).view(0) == game.view(0)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"second_hand_size": 0}, "second_hand_size: .*greater than or equal to 1"),
        ({"colours": 2, "max_value": 4, "second_hand_size": 3}, "hand_size 6 and second_hand_size 3"),
        ({"max_retreats": 1}, "other game"),
        ({"preset": "st2", "max_retreats": -1}, "max_retreats: .*greater than or equal to 0"),
    ],
)
def test_what_makes_no_game_is_refused(options, cause):
    with pytest.raises(st_env.RulesError, match=cause):
        st_env.rules({"preset": "st1"} | options)


def test_the_word_none_switches_them_off():
    limited = st_env.rules("st2", max_retreats=0, second_hand_size=2)
    assert st_env.rules(limited, max_retreats="None", second_hand_size="none") == st_env.rules("st2")


def test_each_retreat_counts_and_all_can_see_how_many_are_left():
    rules = st_env.rules("st2", max_retreats=2)
    game = play(compose(rules, hands="R1", lanes={n: f"G{n} /" for n in (1, 2, 3)}), "retreat 1")
    assert game.position()["retreats"] == game.view(1)["retreats"] == 1 and "1 retreat left" in text(
        game.view(1)
    )
    assert rules.split_observation(st_agents.observe(game.view(1))["observation"])["retreats"] == [1]
    assert not moves(play(game, "retreat 2"), "retreat")
    with pytest.raises(st_env.IllegalMove, match="no retreat is left"):
        game.play("retreat 3")


def test_a_forced_retreat_counts_and_with_none_left_the_attacker_passes():
    parts = {"hands": "R1", "lanes": {1: "G1 B5 / Y8 Y9 first=0", 2: "G2 B6 / P8 P9 first=0"}}
    game = compose(st_env.rules("st2", max_retreats=1, **SHORT), **parts)
    assert moves(game) == {"retreat 1", "retreat 2"} and play(game, "retreat 1").position()["retreats"] == 0
    assert moves(compose(st_env.rules("st2", max_retreats=0, **SHORT), **parts)) == {"pass"}
    assert moves(compose(st_env.rules("st2", max_retreats=5, **SHORT), **parts, retreats=0)) == {"pass"}


def test_retreats_are_written_only_under_the_option():
    assert "retreats" not in st_env.Game("st2", 0).position()
    with pytest.raises(st_env.PositionError, match="only with the option max_retreats"):
        compose("st2", retreats=1)
    with pytest.raises(st_env.PositionError, match="3 retreats are left, but max_retreats is 2"):
        compose(st_env.rules("st2", max_retreats=2), retreats=3)
