"""A move in words. The core plays it on copies, and the words come from comparing views of them."""

import functools
from typing import Any

from ..._core import layout as L
from ..._core import loops
from ..._games import Game, turn_owner
from ..._rules import TACTICS, Rules, codebook
from ..._rules import rules as make_rules
from ..._support import whole_number
from .._words import Voice, best_formation, counted, ending, listed


def narrate(game: Game, move: str, viewer: int | None) -> list[str]:
    """What `move` would bring about in `game`, a sentence for each event. The game is not changed.

    No card is named that the player `viewer` may not know; None is an onlooker who sees both hands.
    An illegal move raises `IllegalMove`.
    """
    return list(story(game, move, viewer))


def story(game: Game, move: str, viewer: int | None) -> dict[str, int | None]:
    """The sentences of `narrate`. One that tells of a claim comes with the player who made it."""
    voice = Voice(game.rules, None if viewer is None else whole_number(viewer, "a viewer", 0, 1))
    return _Story(game, move, voice).sentences()


@functools.lru_cache(maxsize=64)
def _without_automatic_claims(rules: Rules) -> Rules:
    return make_rules(rules, claims="manual", **({"award_at_once": False} if rules.award_at_once else {}))


def _before_claims(game: Game, move: str) -> Game:
    """The game after a move, but with every claim that follows from it still to be made."""
    twin = Game._from_states(_without_automatic_claims(game.rules), game.copy()._states)
    loops.resume_games(twin._record, twin._states)
    twin.play(move)
    return twin


def _places(position: dict[str, Any]) -> dict[str, int]:
    """The lane, from 1, of every card that stands in a side."""
    lanes = enumerate(position["lanes"], 1)
    return {card: number for number, lane in lanes for side in lane["sides"] for card in side}


class _Story:
    def __init__(self, game: Game, move: str, voice: Voice) -> None:
        self.rules, self.voice, self.mover = game.rules, voice, game.player
        self.owner = int(turn_owner(game._states[0]))
        self.move = codebook(game.rules).moves[game.rules.action(move)]
        self.card = codebook(game.rules).names.get(self.move.card, "")
        self.result = game.copy()
        self.result.play(move)
        self.unclaimed = game if self.move.verb == L.CLAIM else _before_claims(game, move)
        self.before, self.middle, self.after = (
            each.position() if voice.viewer is None else each.view(voice.viewer)
            for each in (game, self.unclaimed, self.result)
        )
        self.turn, self.held = self.before["turn"], game.position()["hands"]

    def sentences(self) -> dict[str, int | None]:
        claims = self.claimed_lanes()
        # The opponent's own claims open his turn, after the mover's draw.
        late = [lane for lane, p in claims.items() if p != self.owner and not self.rules.award_at_once]
        told: dict[str, int | None] = dict.fromkeys([*self.action(), *self.cancellations()])
        told |= {self.claim(lane, p): p for lane, p in claims.items() if lane not in late}
        told |= dict.fromkeys(self.draws())
        told |= {self.claim(lane, claims[lane]): claims[lane] for lane in late}
        if self.result.outcome:
            told[ending(self.voice, self.result.outcome)] = None
        elif self.after["last_turn"] and not self.before["last_turn"]:
            told[f"{self.voice.does(L.ATTACKER, 'get')} one last turn."] = None
        return told

    def says(self, verb: str, rest: str = "") -> str:
        return f"{self.voice.does(self.mover, verb)} {rest}".rstrip() + "."

    def action(self) -> list[str]:
        verb, card, number = self.move.verb, self.card, self.move.lane + 1
        lane = f"{self.voice.lane} {number}"
        if verb == L.PLACE:
            return [self.says("play", f"{card} on {lane}"), *self.lane_effect(lane)]
        if verb == L.ACT:
            hand = self.middle["hands"][1 - self.mover]
            sees = f" and see{'' if self.mover == self.voice.viewer else 's'} {' '.join(filter(None, hand))}"
            return [self.says("play", card + (sees if card == "scout" and hand else ""))]
        if verb == L.RETREAT:
            return [self.says("retreat", f"from {lane}, discarding {listed(self.removed())}")]
        if verb == L.OIL:
            left = counted(self.after["cauldrons"], "cauldron")
            return [self.says("pour", f"oil on {lane}: {listed(self.removed())} is discarded ({left} left)")]
        if verb == L.PASS:
            return [self.says("pass")]
        if verb == L.DISCARD:
            return [self.says("discard", card)]
        if verb == L.END:
            return [self.says("make", "no further claim")]
        if self.turn["effect"] == "swap":
            return self.swap()
        return [self.choice()] if verb in (L.PICK, L.TO) else []

    def lane_effect(self, lane: str) -> list[str]:
        told = TACTICS[self.card].told if self.card in TACTICS else ""
        return [told.format(lane=lane, removed=listed(self.removed() or [""]))] if told else []

    def swap(self) -> list[str]:
        viewer = self.voice.viewer
        told = [self.says("pick", f"{self.card if viewer in (None, self.mover) else 'a card'} to give away")]
        for p in (self.owner, 1 - self.owner) if self.turn["returns"] == 1 else ():
            told.append(f"{self.voice.does(p, 'give')} {listed(self.given(p))}.")
        return told

    def given(self, p: int) -> list[str]:
        """The cards that a player parts with at the last pick of a swap, which both players see."""
        received = self.unclaimed.position()["hands"][1 - p]
        return [card for card in self.held[p] if card in received]

    def choice(self) -> str:
        """A `pick` or `to` of an unfinished tactic card."""
        if self.turn["phase"] == "put_back":
            card = self.card if self.voice.viewer in (None, self.mover) else "a card"
            deck = "deck" if len(self.middle["deck"]) > len(self.before["deck"]) else "tactic deck"
            return self.says("put", f"{card} under the {deck}")
        effect, picked = TACTICS[self.turn["effect"]], self.turn["picked"] or self.card
        if effect.number == L.BLAST:
            return self.says("blast", f"a side of {self.source(picked)}, discarding {listed(self.removed())}")
        if effect.asks == L.ASKS_CARD:
            if picked not in self.middle["discard"]:
                return self.says("take", f"{picked} from {self.source(picked)} into the hand")
            return self.says("discard", f"{picked} from {self.source(picked)}")
        if self.turn["phase"] == "pick":
            return self.says("pick", f"{picked} from {self.source(picked)}")
        if effect.number == L.RESTOCK:
            return self.says("put", f"{picked} and then {self.card} under the deck")
        if effect.asks == L.ASKS_TWO_CARDS:
            return self.says(
                "exchange", " and ".join(f"{x} on {self.source(x)}" for x in (picked, self.card))
            )
        target = "the discard pile"
        if self.move.lane < self.rules.lanes:
            side = ", where it changes sides" if effect.source == L.OPPOSING else ""
            target = f"{self.voice.lane} {self.move.lane + 1}{side}"
        return self.says("move", f"{picked} from {self.source(picked)} to {target}")

    def source(self, card: str) -> str:
        lane = _places(self.before).get(card)
        return f"{self.voice.lane} {lane}" if lane else "the discard pile"

    def removed(self) -> list[str]:
        """The cards that the move itself takes off the lanes."""
        left = _places(self.middle)
        return [card for card in _places(self.before) if card not in left]

    def cancellations(self) -> list[str]:
        if not self.result._states["cancelled"][0]:
            return []
        arrived = self.turn["picked"] or self.card
        gone = {*self.removed(), arrived} - set(_places(self.middle))
        cards = [card for card in self.rules.cards if card in gone]
        pairs = zip(cards[::2], cards[1::2], strict=True)
        return [f"{low} and {high} cancel each other and are discarded." for low, high in pairs]

    def draws(self) -> list[str]:
        main, tactic = (
            len(self.before.get(x, ())) - len(self.after.get(x, ())) for x in ("deck", "tactic_deck")
        )
        main += 2 * (self.turn["effect"] == "restock" and self.turn["phase"] == "target")
        if max(main, tactic) <= 0:
            return []
        told, draws = [], self.voice.does(self.owner, "draw")
        if self.voice.viewer in (None, self.owner):
            held = self.held[0] + self.held[1]
            told.append(f"{draws} {listed([x for x in self.after['hands'][self.owner] if x not in held])}.")
        elif self.rules.tactics and not self.rules.shared_deck:
            drawn = ((main, "main card"), (tactic, "tactic card"))
            backs = [f"a {back}" if n == 1 else counted(n, back) for n, back in drawn if n]
            told.append(f"{draws} {listed(backs)}.")
        elif self.move.verb == L.ACT and TACTICS[self.card].asks == L.ASKS_DRAWS:
            told.append(self.says("draw", counted(main, "card")))
        if main and not self.after["deck"]:
            told.append("The deck is now empty.")
        return told

    def claimed_lanes(self) -> dict[int, int]:
        """The lanes that were claimed, from 0, and by whom."""
        if self.move.verb == L.CLAIM:
            return {self.move.lane: self.mover}
        pairs = list(enumerate(zip(self.middle["lanes"], self.after["lanes"], strict=True)))
        claims = {i: new["owner"] for i, (old, new) in pairs if old["owner"] != new["owner"]}
        claims |= {i: L.ATTACKER for i, (old, new) in pairs if old["damaged"] != new["damaged"]}
        if self.result.outcome and self.result.outcome.reason == "breach":
            legal = self.unclaimed.legal_moves()
            claims[next(i for i, (old, _) in pairs if old["damaged"] and f"claim {i + 1}" in legal)] = (
                L.ATTACKER
            )
        return claims

    def claim(self, lane: int, p: int) -> str:
        data, state = self.middle["lanes"][lane], self.unclaimed._states[0]
        size, face = int(state["capacity"][lane]), int(state["face"][lane])
        mine, theirs = (best_formation(self.unclaimed, lane, x) for x in (p, 1 - p))
        verb = "claim" if self.rules.game == "st1" else "breach" if data["damaged"] else "damage"
        condition = "" if face == L.ANY else f" ({_FACE_WORDS[face]})"
        start = f"{self.voice.does(p, verb)} {self.voice.lane} {lane + 1}{condition}"
        own, other = " ".join(data["sides"][p]), " ".join(data["sides"][1 - p])
        if len(data["sides"][1 - p]) == size:
            why = f"beats {other} ({theirs})"
            if mine == theirs:
                why = f"ties with {other} and was completed first"
        elif theirs is None:
            why = "cannot be beaten; too few cards are unseen to complete the other side"
        else:
            best = "only tie" if mine == theirs else f"at best make a {theirs}"
            why = f"cannot be beaten; with the unseen cards, {other or 'the empty side'} could {best}"
        return f"{start}: {own} ({mine}) {why}."


_FACE_WORDS = {
    L.HIGH: "higher total wins",
    L.LOW: "lower total wins",
    L.ONLY_SAME: "only same value counts",
    L.ONLY_COLOUR: "only colour counts",
    L.ONLY_RUN: "only a run counts",
}
