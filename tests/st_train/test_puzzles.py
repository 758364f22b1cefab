import hashlib
import json
from collections import Counter
from importlib import resources

import numpy as np
import pytest

import st_env
import st_train
from contests import schotten
from enumeration import after, every_deal, wins
from st_agents._search import forced_wins

FROZEN = {"st1": "199bb01b53f3adfd", "st2": "0070ac6fcb342aa3"}


@pytest.mark.parametrize("preset", FROZEN)
def test_a_published_set_never_changes_and_most_of_its_moves_do_not_win(preset):
    data = resources.files("st_train._puzzles").joinpath(f"puzzles-1-{preset}.jsonl").read_bytes()
    assert hashlib.sha256(data.replace(b"\r", b"")).hexdigest()[:16] == FROZEN[preset]
    puzzles = st_train.load_puzzles(preset)
    assert len({json.dumps(each.view) for each in puzzles}) == 600
    assert min(Counter(each.turns for each in puzzles)[turns] for turns in (1, 2, 3)) >= 100
    for view, _, winning in puzzles:
        legal = st_env.Game.from_view(view).legal_moves()
        assert set(winning) < set(legal) and 0 < len(winning) < len(legal) / 2


@pytest.mark.parametrize("preset", FROZEN)
def test_the_solver_proves_them_again(preset):
    for view, turns, winning in st_train.load_puzzles(preset)[::12]:
        views = st_env.Batch.from_games([game := st_env.Game.from_view(view, 0)]).views()
        actions = np.flatnonzero(views.mask[0])
        assert forced_wins(views, actions, turns, 10**6).tolist() == [
            move in winning for move in game.legal_moves()
        ]
        assert turns == 1 or not forced_wins(views, actions, turns - 1, 10**6).any()


@pytest.mark.parametrize(("preset", "turns"), [("st1", 1), ("st1", 2), ("st1", 3), ("st2", 1)])
def test_the_smallest_of_them_agree_with_enumeration(preset, turns):
    """Two turns of an Attacker's retreats, in every order, are too many to list."""

    def size(view):
        return len(view["deck"]), len(st_env.Game.from_view(view).legal_moves())

    some = sorted(
        (each for each in st_train.load_puzzles(preset) if each.turns == turns), key=lambda x: size(x.view)
    )
    for view, _, winning in some[:2]:
        deals = list(every_deal(view))
        found = [
            move
            for move in deals[0].legal_moves()
            if wins(after(deals, move), view["viewer"], turns - 1, True)
        ]
        assert found == winning


def test_an_agent_is_scored_by_its_first_move(capfd, tmp_path):
    answers = {json.dumps(each.view): each for each in st_train.load_puzzles("st2")}

    class KnowsTheShortOnes:
        def choose(self, view, legal):
            puzzle = answers[json.dumps(view)]
            if puzzle.turns == 3:
                return "nonsense"
            return next(move for move in legal if (move in puzzle.winning) == (puzzle.turns == 1))

    result = st_train.puzzles(KnowsTheShortOnes(), "st2", on_fault="forfeit", workers=1, out=tmp_path)
    assert (result.protocol, result.by_turns) == ("puzzles-1", {"1": 1, "2": 0, "3": 0})
    assert (result.score, result.missed, result.faults) == (
        225 / 600,
        [*range(225, 600)],
        {"KnowsTheShortOnes": 100},
    )
    with pytest.raises(st_train.Unfinished, match="played 'nonsense'") as caught:
        st_train.puzzles(KnowsTheShortOnes(), "st2", workers=1)
    assert (caught.value.results.positions, caught.value.results.protocol) == (500, None)

    weak, strong = (json.loads(schotten(capfd, "puzzles", each, "--json")[1]) for each in ("random", "odds"))
    assert weak["interval"][1] < 0.4 < strong["interval"][0] < strong["score"]
    assert (
        "there are puzzles for st1 and st2" in schotten(capfd, "puzzles", "odds", "--rules", "st1-tactics")[2]
    )
