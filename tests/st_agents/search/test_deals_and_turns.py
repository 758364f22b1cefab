"""What a search is made of: its deals, their weights, and whole turns."""

import numpy as np
import pytest

import st_agents
import st_env
from compose import compose
from st_agents._search import Deals, dealt, hidden_main_cards
from st_agents._search.inference import inferred_deals
from st_agents._search.turns import likeliest_turns
from st_env import Batch
from st_env._games import batch_of, records_of


def deals_of(view):
    return Deals(hidden_main_cards(view), np.random.default_rng(0))


def played(agent, games, moves):
    batch = Batch(agent.rules, games, 3, autoreset=False, history=True)
    for _ in range(moves):
        batch = batch[~batch.step(agent.act(batch.views()))[1]]
    return batch


def test_each_hidden_card_lies_once_in_each_place():
    cards = hidden_main_cards(view := played(st_agents.load("greedy", "st1"), 1, 30).views())
    deals = deals_of(view)
    orders = np.vstack([deals.take(5), deals.take(2 * len(cards) - 5)])
    for square in np.split(orders, 2):
        assert (np.sort(square, 0) == cards[:, None]).all() and (np.sort(square, 1) == cards).all()
    worlds = records_of(dealt(view[[0] * len(orders)], np.zeros(len(orders), np.int64), orders))
    assert (worlds["deck"][:, 0, view.deck_size[0] - 1] == orders[:, 6]).all()
    assert (worlds["hand"][:, 1, 0] == (1 << orders[:, :6].astype(np.int64)).sum(1)).all()


@pytest.mark.parametrize("preset", ["st1-tactics", "st1-2004", "st2-tactics-v0", "st2-tactics-v1"])
def test_every_deal_is_a_whole_game_with_the_same_view(preset):
    batch = Batch(preset, 6, seed=1)
    for step in range(120):
        batch.step(batch.random_actions())
        view = batch.views()[[step % 6]]
        worlds = dealt(view[[0, 0]], np.arange(2), deals_of(view).take(2))
        for row in range(2):
            assert st_env.Game.from_position(worlds.game(row).position()).view(view.player[0]) == view.view(0)


def test_the_opponents_play_points_to_his_true_hand():
    agent, leads = st_agents.load("zero", "st2"), []
    batch = played(agent, 40, 42)
    for row in np.flatnonzero(batch.views().deck_size > 2).tolist():
        view = batch.views()[[row]]
        true = records_of(batch)["hand"][row, 1 - view.player[0], 0]
        hands = inferred_deals(agent, view, deals_of(view), 150).take(100)[:, :6].astype(np.int64)
        leads.append((true >> hands & 1).mean() - 6 / len(hidden_main_cards(view)))
    assert len(leads) > 20 and np.mean(leads) > 3 * np.std(leads) / len(leads) ** 0.5


def test_a_history_that_began_in_the_middle_weights_nothing():
    agent = st_agents.load("zero", "st2")
    game = st_env.Game.from_position(played(agent, 1, 20).game(0).position())
    for _ in range(6):
        game.play(agent.choose(game.view(game.player), game.legal_moves()))
    view = Batch.from_games([game], history=True).views()
    assert inferred_deals(agent, view, deals := deals_of(view), 10) is deals


def test_a_search_that_reads_the_history_sees_no_hidden_card():
    agent = st_agents.load("zero+search:3100", "st2")
    batch = played(zero := st_agents.load("zero", "st2"), 12, 44)
    views = batch.views()
    row = int(np.argmin(abs(zero.evaluate(views)[1]) + (views.deck_size < 3) + (views.deck_size > 14)))
    own = batch[[row]]
    other = batch_of(own.rules, records_of(Batch.from_views(own.views(), seed=1)))
    other._logs = own._logs
    assert (records_of(other)["hand"] != records_of(own)["hand"]).any()
    logits, again = (agent.evaluate(each.views())[0] for each in (own, other))
    assert agent.needs_history and np.array_equal(logits, again)
    assert not np.array_equal(logits, agent.evaluate(batch_of(own.rules, records_of(own)).views())[0])


class Stubborn:
    """Hates to retreat. Once it has, it would rather play B1 on tile 1 than anything that wins."""

    needs_history = False

    def __init__(self, rules):
        self.logits = np.zeros(rules.num_actions, np.float32)
        for move, logit in {"B1@1": 9, "R11@4": 8, "retreat 4": 1}.items():
            self.logits[rules.action(move)] = logit

    def evaluate(self, views):
        return np.where(views.mask, self.logits, -np.inf).astype(np.float32), np.zeros(len(views), np.float32)


def test_a_retreat_is_listed_with_the_cards_that_may_follow():
    game = compose("st2", hands="B1 R10 R11 / G1 G3", lanes={4: "Y1 P5 / B5 B6 first=1"}, deck="G7 G9")
    views, rules = Batch.from_games([game]).views(), game.rules
    within, turns = likeliest_turns(Stubborn(rules), views, Stubborn(rules).evaluate(views)[0], np.array([3]))
    spelled = [
        (rules.move(first), rules.move(last)) for first, last in zip(turns.firsts, turns.actions, strict=True)
    ]
    assert spelled[:2] == [("B1@1", "B1@1"), ("retreat 4", "B1@1")] and len(spelled) == 3
    within, turns = likeliest_turns(
        Stubborn(rules), views, Stubborn(rules).evaluate(views)[0], np.array([40])
    )
    row = turns.rows[turns.actions == rules.action("R11@4")].item()
    assert within.view(row)["lanes"][3]["sides"][0] == [] and rules.action("retreat 4") not in turns.actions
