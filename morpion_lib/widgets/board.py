"""The Morpion board. The page only draws a view and reports clicks; the rules stay here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import traitlets
from IPython.core.getipython import get_ipython

from ..core import engine
from ..core.game import Game, Move, given_game
from ..core.rules import variant_label
from ..core.starts import start_dots
from ..core.symmetry import in_usual_frame
from ..players.kinds import Strategy, as_player
from ..records import save
from ..search import HuntInterrupted
from ..util.errors import MorpionError, brief, whole_number
from ..viz.pictures import png
from . import helpers
from .base import BoardWidget, explained, script, stylesheet
from .lines import Lines, shared


class Board(BoardWidget):
    """A board for `game`, which follows it: each click changes that very object.

    `hints` adds functions that give a number for each of a game's legal moves, and `players` adds
    players for "Finish for me", both by name.
    """

    _esm = script("marks.js", "grid.js", "chooser.js", "ending.js", "board.js", own="board.js")
    _css = stylesheet("board.css")
    _view = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        game: Game | None = None,
        *,
        hints: Mapping[str, helpers.Hint] | None = None,
        players: Mapping[str, Strategy] | None = None,
        seed: int = 0,
    ) -> None:
        self._lines = Lines(Game() if game is None else given_game("game", game))
        self._hints = helpers.usual_hints() | _named("hints", hints)
        own = {name: as_player(player) for name, player in _named("players", players).items()}
        self._finishers = helpers.usual_finishers()
        self._finishers |= {name: helpers.finish_by(player) for name, player in own.items()}
        self._seed = whole_number("seed", seed, 0)
        self._hint = ""
        self._answers = 0
        self._in_the_way: Path | None = None
        super().__init__()
        self._show(self._greeting())
        self.on_msg(self._obey)
        self._shell = get_ipython()
        if self._shell:
            self._shell.events.register("post_run_cell", self._after_a_cell)

    @property
    def game(self) -> Game:
        """The position on the board."""
        return self._lines.game

    def close(self) -> None:
        if shell := self.__dict__.pop("_shell", None):
            shell.events.unregister("post_run_cell", self._after_a_cell)
        super().close()

    def __repr__(self) -> str:
        return f"<Board of {self.game!r}>"

    def _greeting(self) -> str:
        """A cell that is run again makes a new board, and seems to have wiped the game."""
        earlier = self._last_played.get(type(self).__name__)
        if not earlier or earlier.game is self.game:
            return ""
        return (
            f"Your last game, at move {earlier.game.score}, is kept: "
            f"run {type(self).__name__}.last_played() in a new cell."
        )

    def _still(self) -> tuple[bytes, str]:
        self._after_a_cell()
        alt = f"The board after {self.game.score} moves, with the legal moves in orange."
        return png(self.game, legal=True), alt

    def _after_a_cell(self, _result: Any = None) -> None:
        """Code may have played or undone moves."""
        if self.game.history != self._shown:
            self._lines.follow()
            self._show()

    def _obey(self, _widget: Any, request: dict[str, Any], _buffers: Any = None) -> None:
        self.send({"heard": True})
        if request["action"] == "look":  # A new view only asks whether the kernel is there.
            return
        self._lines.follow()
        try:
            message, failed = self._act(**request), False
        except (Exception, KeyboardInterrupt) as error:  # Jupyter would hide it in its log.
            message, failed = explained(error), True
        self._lines.follow()
        self._show(message, failed)

    def _act(self, action: str, value: Any = None) -> str:
        in_the_way, self._in_the_way = self._in_the_way, None
        if action in ("play", "finish"):
            self._note_a_move()
        if action == "play":
            self.game.play(Move(*value))
        elif action == "step":
            self._lines.go_to(self.game.score + value)
        elif action == "go":
            self._lines.go_to(value)
        elif action == "line":
            self._lines.switch(value)
        elif action == "hint":
            self._hint = value
        elif action == "finish":
            return self._finish(value)
        elif action == "save":
            return self._save_as(value.strip())
        elif action == "replace" and in_the_way:
            return self._save(in_the_way)
        return ""

    def _finish(self, name: str) -> str:
        seed = self._seed
        self._seed += 1
        try:
            finished = self._finishers[name](self.game.copy(), seed)
        except HuntInterrupted as stopped:
            finished = stopped.findings.best
        added = finished.history[self.game.score :]
        for move in added:
            self.game.play(move)
        edge = " The board's edge was reached." if _is_at_edge(self.game) else ""
        return f"Added {len(added)} moves: {name}, seed {seed}.{edge}"

    def _save_as(self, name: str) -> str:
        if not name:
            raise MorpionError("type a name for the file, such as game.msr")
        if (path := Path(name).expanduser()).is_file():
            self._in_the_way = path
            return f"{name} exists. Choose another name, or press Replace it."
        return self._save(path)

    def _save(self, path: Path) -> str:
        save(self.game, path)
        later = len(self._lines.line) - self.game.score
        rest = f", without the {later} undone" if later else ""
        return f"Saved {self.game.score} moves{rest}, as {path.absolute()}."

    def _estimates(self) -> list[float]:
        count = len(self.game.legal_moves())
        given = self._hints[self._hint](self.game.copy())
        values = np.array(given.tolist() if hasattr(given, "tolist") else given, float).ravel()
        if len(values) != count or not np.isfinite(values).all():
            raise MorpionError(
                f"a hint must be {count} finite numbers, one for each legal move, "
                f"not {brief(values.tolist())}"
            )
        return values.tolist()

    def _show(self, message: str = "", failed: bool = False) -> None:
        game = self.game
        lines = self._lines.lines
        legal = self.game.legal_moves()
        estimates: list[Any] = [None] * len(legal)
        try:
            if self._hint and legal:
                estimates = self._estimates()
        except (Exception, KeyboardInterrupt) as error:
            message = explained(error)
            failed = True
            self._hint = ""
        self._shown = game.history
        self._answers += 1
        # The whole line, so that the grid keeps still as one steps through it.
        places = [*game.start, *(move[:2] for move in self._lines.line + legal)]
        self._view = {
            "variant": variant_label(game.variant, game.start),
            "isFromCross": _is_from_cross(game),
            "isAtEdge": _is_at_edge(game),
            "box": [*np.min(places, axis=0).tolist(), *np.max(places, axis=0).tolist()],
            "start": game.start,
            "played": [{"move": move, "line": game.line(move)} for move in self._shown],
            "legal": [
                {"move": move, "line": game.line(move), "estimate": estimate}
                for move, estimate in zip(legal, estimates, strict=True)
                if engine.on_board(game._encode(move))
            ],
            "length": len(self._lines.line),
            "lines": [
                f"{index + 1}: {len(line)} moves"
                + (f", new from move {shared(lines[0], line) + 1}" if index else "")
                for index, line in enumerate(lines)
            ],
            "line": self._lines.current,
            "hints": list(self._hints),
            "hint": self._hint,
            "finishers": list(self._finishers),
            "mayReplace": bool(self._in_the_way),
            "message": message,
            "failed": failed,
            "answer": self._answers,  # So that every request gets one, even if nothing changed.
        }


def _is_from_cross(game: Game) -> bool:
    start = in_usual_frame(Game(game.variant, game.start)).start
    return start == start_dots("cross", int(game.variant[0]))


def _is_at_edge(game: Game) -> bool:
    return not all(engine.on_board(game._encode(move)) for move in game.legal_moves())


def _named(what: str, given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise MorpionError(f'{what} must be a dict such as {{"mine": ...}}, not {brief(given)}')
    return {str(name): each for name, each in (given or {}).items()}
