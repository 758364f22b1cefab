import importlib
import re
from pathlib import Path

import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import best_response

import st_agents
import st_env
from st_env import openspiel

TOOLS = Path(__file__).parents[2] / "tools"
RULES = """
preset = "st2"
colours = 2
max_value = 2
hand_size = 1
wall = ["2 high/2 low"]
damaged_to_win = 1
cauldrons = 1
"""


@pytest.fixture
def tool(monkeypatch):
    monkeypatch.syspath_prepend(TOOLS)
    return importlib.import_module


class Asked(policy.Policy):
    """An agent's opinion, through its public methods."""

    def __init__(self, game, answer):
        super().__init__(game, [0, 1])
        self.answer, self.known = answer, {}

    def action_probabilities(self, state, player_id=None):
        key = state.observation_string()
        if key not in self.known:
            moves = self.answer(state.view(state.current_player()))
            self.known[key] = {self.game.rules.action(move): share for move, share in moves.items()}
        return self.known[key]


def test_best_responses_on_the_copy_equal_those_on_the_game_itself(tool):
    rules = st_env.rules(
        "st2", colours=2, max_value=2, hand_size=2, wall=["2 any/2 low"], damaged_to_win=1, cauldrons=0
    )
    game, tree = openspiel.load(rules), tool("exact_check").Tree(rules)
    odds = st_agents.load("odds", rules)
    asked, root = Asked(game, lambda view: odds.analyse(view).moves), game.new_initial_state()
    direct = [best_response.BestResponsePolicy(game, seat, asked).value(root) for seat in range(2)]
    assert tree.best_responses(tree.as_analysed(odds)) == pytest.approx(direct, abs=1e-3)
    low, high = tree.value(30)
    assert -direct[1] - 1e-6 <= low <= high + 1e-9 and high <= direct[0] + 1e-6 and high - low < 0.01


def test_the_learner_nears_the_solution_and_exploit_finds_what_is_there(tool, tmp_path, capsys):
    (path := tmp_path / "rules.toml").write_text(RULES)
    tool("exact_check").main([str(path), "--steps", "60000", "--exploit-steps", "20000", "--games", "4000"])
    rows = [re.findall(r"[+-]\d\.\d+", line) for line in capsys.readouterr().out.splitlines()[3:]]
    random, random_estimate, odds, _, _, ppo, ppo_estimate = (float(row[-1]) for row in rows)
    assert random > 0.2 and odds > 0.1 and -1e-3 < ppo < 0.05
    assert (random_estimate, ppo_estimate) == pytest.approx((random, ppo), abs=0.05)


def test_a_game_that_is_too_large_is_refused(tool, monkeypatch):
    monkeypatch.setattr(tool("exact_check"), "MAX_HISTORIES", 100)
    with pytest.raises(st_env.SchottenError, match="more than 100 histories"):
        tool("exact_check").Tree(st_env.rules("st1"))


def test_the_speed_comparison_runs(tool, capsys):
    tool("vector_speed").main(["--games", "4", "--steps", "8"])
    assert re.fullmatch(r"(st[12]: native .* ratio [\d.]+\n){2}", capsys.readouterr().out)


def test_the_speed_of_a_network_is_compared_with_torch_on_the_same_moves(tool, capsys):
    tool("network_speed").main(["--agent", "zero", "--games", "2", "--repeats", "1"])
    out = capsys.readouterr().out
    assert float(re.search(r"([\d.]+)% of moves agree", out)[1]) > 80
    assert out.count("times as fast as torch") == 2
