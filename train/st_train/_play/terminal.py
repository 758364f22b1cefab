"""The table in a terminal."""

import contextlib
import functools
import itertools
import re
from pathlib import Path

from st_agents import Agent
from st_agents._load import as_stored
from st_env import FileError, IllegalMove, SchottenError
from st_env._rules import codebook, spell_card, tactic_cards
from st_env._support import nearest, word
from st_env.render import primer, read_scene

from .._jobs import limited, own_agent
from .console import Console
from .open_game import OpenGame
from .saves import Saves

_HINTED_MOVES = 5
_COMMANDS = {
    "moves": "list your legal moves",
    "hint": "rank them, with a win estimate where the agent has one",
    "undo": "take back your last move and the answer to it",
    "unseen": "show the cards that are not face up or in your hand",
    "table": "draw the table again",
    "rules": "sum up the rules",
    "save": "say where the record is kept; save FILE writes a copy",
    "help": "show this",
    "quit": "leave; the record is kept",
}
_SYNONYMS = {"?": "help", "h": "help", "q": "quit", "exit": "quit"}


class Terminal:
    """Runs an open game. Its record is saved whenever the person is to move, so a resume knows his seat."""

    def __init__(
        self,
        open_game: OpenGame,
        adviser: str,
        saves: Saves,
        resumed: Path | None = None,
        move_seconds: float | None = None,
    ) -> None:
        self.open_game, self.saves, self.console = open_game, saves, Console()
        self.kept_at = resumed
        self._adviser_name, self._move_seconds = adviser, move_seconds
        self._kept = open_game.contest.record() if resumed and not saves.path else None
        self._told = max(0, len(open_game.log) - 2)
        self._warned = False
        self._named = saves.path is not None

    def run(self) -> None:
        """Play until the end, `quit`, Ctrl-C or the end of input."""
        open_game, console = self.open_game, self.console
        self._offer_completions()
        console.say(
            f"You play {open_game.rules} against {open_game.opponent.name}. Type help for the commands."
        )
        try:
            while self._play_game() and open_game.has_next_game:
                if console.interactive and word(console.ask("Enter deals the next game. ")) in ("q", "quit"):
                    break
                open_game.next_game()
                self._told = 0
        except (KeyboardInterrupt, EOFError):
            console.show()
        finally:
            self._keep()

    def _play_game(self) -> bool:
        """Returns whether the game was played to its end."""
        open_game = self.open_game
        while True:
            with self.console.waiting(f"{open_game.opponent.name} is thinking..."):
                while open_game.opponent_to_move:
                    open_game.make(open_game.think())
            self._keep()
            self._show()
            if open_game.game.outcome:
                return True
            if not self._take_turn():
                return False

    def _take_turn(self) -> bool:
        """Answer commands until the game changes. Returns False for `quit`."""
        while True:
            line = self.console.ask("> ")
            name, _, rest = line.partition(" ")
            name = _SYNONYMS.get(name.lower(), name.lower())
            try:
                if name == "quit":
                    return False
                if name == "undo":
                    self.open_game.undo()
                    self._told = len(self.open_game.log)
                    self.console.say("Taken back.")
                    return True
                if name == "save":
                    self._save(rest.strip().strip("\"'"))
                elif name in _COMMANDS:
                    getattr(self, f"_{name}")()
                elif line:
                    self._play(line)
                    return True
            except SchottenError as error:
                self.console.say(str(error), "! ")

    def _play(self, line: str) -> None:
        """Besides the notation, take `R7 3`, and the last word alone of a choice such as `draw main`."""
        open_game = self.open_game
        card, lane = (spaced[1], spaced[2]) if (spaced := re.fullmatch(r"(.+) (\d+)", line)) else ("", "")
        if spell_card(card) in open_game.rules.cards:
            line = f"{card}@{lane}"
        elif open_game.view()["turn"]["phase"] != "play":
            line = next((x for x in open_game.legal_moves() if x.split()[-1] == spell_card(line)), line)
        try:
            open_game.play(line)
        except IllegalMove as error:
            guess = nearest(word(line), _COMMANDS)
            if line.isalpha() and guess.startswith("did") and "is not a move" in str(error):
                raise IllegalMove(f"unknown command {line!r}: {guess}") from None
            raise

    def _show(self) -> None:
        open_game, console = self.open_game, self.console
        view = open_game.view()
        told = [sentence for event in open_game.log[self._told :] for sentence in event.told]
        self._told = len(open_game.log)
        phase = view["turn"]["phase"]
        if phase in ("draw", "recruit", "target"):
            for sentence in (*told, read_scene(view).status):
                console.say(sentence)
        else:
            console.show()
            if open_game.standing and not open_game.game.outcome:
                console.say(open_game.standing)
            console.table(view, told)
        if open_game.game.outcome:
            if held := open_game.game.position()["hands"][1 - open_game.seat]:
                console.say(f"Your opponent held {' '.join(held)}.")
            if open_game.standing:
                console.say(open_game.standing)
        elif phase != "play" or not any("@" in move for move in open_game.legal_moves()):
            self._moves()
        elif not any(event.mine for event in open_game.log):
            console.say(f"Type a card and a lane, such as {open_game.legal_moves()[0]}.")

    def _keep(self) -> None:
        record = self.open_game.contest.record()
        if self.open_game.opponent_to_move or record == self._kept:
            return
        try:
            self.kept_at, self._kept = self.saves.keep(record, self.open_game), record
        except FileError as error:
            if self._named and self._kept is None:
                raise
            if not self._warned:
                self.console.say(f"The game is not being saved: {error}. Try save FILE.", "! ")
            self._warned = True

    @property
    def is_kept(self) -> bool:
        """Whether the file at `kept_at` holds every move made."""
        return self.open_game.contest.record() == self._kept

    def _save(self, name: str) -> None:
        record = self.open_game.contest.record()
        if not name:
            self.kept_at, self._kept = self.saves.keep(record, self.open_game), record
            self.console.say(f"Saved in {self.kept_at}, as it is after every move.")
            return
        try:
            path = Path(name).expanduser()
        except (RuntimeError, ValueError):
            path = Path(name)
        self.saves.write(path, record)
        if not self.is_kept:
            self.saves.path, self.kept_at, self._kept = path, path, record
        self.console.say(f"Saved in {path}.")

    def _table(self) -> None:
        self.console.table(self.open_game.view())

    def _moves(self) -> None:
        legal = self.open_game.legal_moves()
        placed = (move.partition("@") for move in legal if "@" in move)
        cards_by_lanes: dict[str, list[str]] = {}
        for card, moves in itertools.groupby(placed, lambda parts: parts[0]):
            cards_by_lanes.setdefault(" ".join(lane for _, _, lane in moves), []).append(card)
        for lanes, cards in cards_by_lanes.items():
            self.console.say(f"{' '.join(cards)} @ {lanes}", "  ")
        if others := [move for move in legal if "@" not in move]:
            self.console.say(", ".join(others), "  ")

    @functools.cached_property
    def _adviser(self) -> Agent:
        return own_agent(limited(as_stored(self._adviser_name), self._move_seconds), self.open_game.rules)

    def _hint(self) -> None:
        with self.console.waiting(f"{self._adviser_name} is thinking..."):
            analysis = self._adviser.analyse(self.open_game.view(), self.open_game.history())
        self.console.ranking(self._adviser.name, analysis, _HINTED_MOVES)

    def _unseen(self) -> None:
        view, rules = self.open_game.view(), self.open_game.rules
        piles = [view["hands"][self.open_game.seat], view["discard"]]
        piles += [pile for lane in view["lanes"] for pile in (*lane["sides"], lane.get("modes", []))]
        seen = {card for pile in piles for card in pile}
        main = [card for card in rules.cards if card not in rules.tactics]
        for _, cards in itertools.groupby(main, lambda card: card[0]):
            self.console.say(" ".join(".".ljust(len(x)) if x in seen else x for x in cards), "  ")
        if tactics := [card for card in rules.tactics if card not in seen]:
            self.console.say(" ".join(tactics), "  ")

    def _rules(self) -> None:
        for heading, words in primer(self.open_game.rules).items():
            self.console.say(words, f"{heading:<14}")
        for card, effect in tactic_cards(self.open_game.rules).items():
            self.console.say(effect, f"  {card:<12}")

    def _help(self) -> None:
        rules = self.open_game.rules
        moves = {f"{rules.cards[0]}@1": f"play that card on lane 1; {rules.cards[0].lower()} 1 does too"}
        if rules.retreat:
            moves["retreat 1"] = "Attacker, before the play: discard your cards on tile 1"
        if rules.cauldrons:
            moves["oil 1"] = "Defender, before the play: pour a cauldron on tile 1"
        if rules.claims == "manual":
            moves["claim 1"] = "claim lane 1; end stops claiming"
        if actions := [card for card in rules.tactics if card in codebook(rules).actions]:
            moves[actions[0]] = "play an action card by its name; its choices are then listed"
        for typed, meaning in (moves | _COMMANDS).items():
            self.console.say(meaning, f"  {typed:<12}")

    def _offer_completions(self) -> None:
        """Line editing, history and Tab, where Python has readline."""
        if not self.console.interactive:
            return

        def complete(start: str, number: int) -> str | None:
            options = (*self.open_game.legal_moves(), *_COMMANDS)
            return [*(x for x in options if x.lower().startswith(start.lower())), None][number]

        with contextlib.suppress(ImportError):
            import readline

            readline.set_completer(complete)
            readline.set_completer_delims("")
            libedit = "libedit" in (readline.__doc__ or "")
            readline.parse_and_bind("bind ^I rl_complete" if libedit else "tab: complete")
