"""A game as text."""

from .cards import DISCOVERY, Card, Play
from .game import OVER, TARGET, Game


def _card(card: Card) -> str:
    if card.kind == DISCOVERY:
        numbers = f"difficulty {card.difficulty}, points {card.points}"
    else:
        numbers = f"strength {card.strength}"
    kind = f"{card.domain} {card.kind}" if card.domain else card.kind
    return f"{card.name} ({kind}, {numbers}{f', {card.power}' if card.power else ''})"


def _play(play: Play) -> list[str]:
    result = f"strength {play.strength}"
    if play.discovery:
        result += f" against {play.discovery.difficulty}, scores {play.points}"
    powers = [f"    under {', '.join(map(str, play.powers))}"] if play.powers else []
    return [f"  player_{play.player}: {result}", *(f"    {_card(card)}" for card in play.cards), *powers]


def text(game: Game, viewer: int | None) -> str:
    """With every hand, or only the viewer's. Until a round has a play, the last one's are shown."""
    lines = [f"Scientiae | round {game.round} | deck {len(game.deck)} | discard {len(game.discard)}"]
    for player, hand in enumerate(game.hands):
        first = " (first)" if player == game.first else ""
        lines.append(f"player_{player}{first}: score {game.scores[player]}, hand {len(hand)}")
        if viewer in (None, player):
            lines += [f"    {_card(card)}" for card in sorted(hand)]
    if shown := game.plays or game.scored:
        lines.append("On the table:" if game.plays else "Last round:")
        lines += [line for play in shown for line in _play(play)]
    if game.phase != OVER:
        lines.append(f"player_{game.player} to {'choose a target' if game.phase == TARGET else 'move'}.")
    else:
        lines.append("Stopped with no winner." if game.winner is None else f"player_{game.winner} wins.")
    return "\n".join(lines)
