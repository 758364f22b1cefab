"""Forced wins by listing every deal and every line, with nothing but the public `Game`."""

import itertools

import st_env


def every_deal(view):
    """A game for each other hand and each order of the deck."""
    position = {key: each for key, each in view.items() if key != "viewer"}
    other, game = 1 - view["viewer"], st_env.Game.from_view(view, 0).position()
    unseen = game["hands"][other] + game["deck"]
    for deck in itertools.permutations(unseen, len(view["deck"])):
        hands = list(view["hands"])
        hands[other] = [card for card in unseen if card not in deck]
        yield st_env.Game.from_position(position | {"hands": hands, "deck": list(deck)})


def after(games, move):
    copies = [game.copy() for game in games if move in game.legal_moves()]
    for game in copies:
        game.play(move)
    return copies


def wins(games, me, turns, was_mine):
    """Whether he wins in all these games, which share their moves, with `turns` still to begin."""
    if games[0].player == me and not was_mine and (turns := turns - 1) < 0:
        return False
    if games[0].outcome:
        return games[0].outcome.winner == me
    if games[0].player != me:
        moves = {move for game in games for move in game.legal_moves()}
        return all(wins(after(games, move), me, turns, False) for move in sorted(moves))
    by_hand = {}
    for game in games:
        by_hand.setdefault(tuple(game.view(me)["hands"][me]), []).append(game)
    return all(
        any(wins(after(alike, move), me, turns, True) for move in alike[0].legal_moves())
        for alike in by_hand.values()
    )
