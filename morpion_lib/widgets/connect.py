"""The board of the connect games: the web page's table, with Python behind it."""

from typing import TYPE_CHECKING, Any

import traitlets
from matplotlib.figure import Figure

from ..util.errors import MorpionError, brief
from ..viz.connect_pictures import draw_position
from ..viz.exports import light_png
from .base import BoardWidget, explained, script, stylesheet

if TYPE_CHECKING:
    from ..alphazero import Agent
    from ..neurosolver import Opponent


class ConnectBoard(BoardWidget):
    """Play against an `Agent`, or a Neurosolver's `Opponent`. With several, a menu chooses."""

    _esm, _css = script("shelf.js", "table.js", own="connect.js"), stylesheet("table.css")
    _games = traitlets.List[Any]().tag(sync=True)
    _kept = traitlets.Dict().tag(sync=True)  # The table's games, for a reloaded page.

    def __init__(self, *opponents: "Agent | Opponent") -> None:
        if not opponents or not all(hasattr(each, "_menu") for each in opponents):
            raise MorpionError(f"expected one or more agents, not {brief(opponents)}")
        self._opponents = opponents
        self.game = opponents[0].game
        self.moves = list[int]()
        menus = [each._menu() | {"index": index} for index, each in enumerate(opponents)]
        self._endings: dict[tuple[int, ...], str] = {}  # What was said of each finished game.
        super().__init__(_games=menus)
        self.on_msg(self._obey)

    def __repr__(self) -> str:
        return f"<ConnectBoard of {self.game.name} after {len(self.moves)} moves>"

    def _still(self) -> tuple[bytes, str]:
        figure = Figure(figsize=(3, 3))
        draw_position(figure.subplots(), self.game, self.moves)
        return light_png(figure), f"A board of {self.game.name} after {len(self.moves)} moves."

    def _obey(self, _widget: Any, request: dict[str, Any], _buffers: Any = None) -> None:
        asked = request.pop("id")
        self.send({"heard": True})
        try:
            self.send({"id": asked, "answer": self._answer(**request)})
        except (Exception, KeyboardInterrupt) as error:  # Jupyter would hide it in its log.
            self.send({"id": asked, "error": explained(error)})

    def _answer(
        self, index: int, moves: list[int], strength: int | None = None, played: bool = False
    ) -> dict[str, Any]:
        opponent = self._opponents[index]
        if strength is not None:
            return opponent._reply(moves, strength)
        game, lines = opponent.game, opponent.game.lines
        whole = abs(game.board(moves).ravel()[lines].sum(axis=1)) == game.in_a_row
        self.game = game
        self.moves = moves
        legal = game.legal_moves(moves)
        if played:
            self._note_a_move()
        if played and not legal:  # An opponent may learn from it, but not when it is shown again.
            self._endings[index, *moves] = opponent._game_over(moves)
        note = self._endings.get((index, *moves), "")
        return {"legal": legal, "winning": lines[whole].ravel().tolist(), "note": note}
