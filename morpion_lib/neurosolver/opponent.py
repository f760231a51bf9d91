"""A Neurosolver that plays tic-tac-toe, and learns from the games that it plays."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..util.errors import MorpionError, given, true_or_false, whole_number
from . import tictactoe
from .network import Neurosolver
from .tictactoe import EMPTY, O_WINS, O, X, after, label, positions, swapped, with_turn

if TYPE_CHECKING:
    from ..alphazero import Connect


class Opponent:
    """It sees itself as X. Its goals are the boards that X wins, and the ties.

    With `turns`, a state says who is to move. With `quick`, it follows the strongest connection.
    """

    def __init__(
        self,
        network: Neurosolver | None = None,
        *,
        turns: bool = True,
        quick: bool = False,
        seed: int = 0,
    ) -> None:
        given("network", network, Neurosolver | None, "a Neurosolver")
        self.network = Neurosolver() if network is None else network
        self.turns, self.quick = true_or_false("turns", turns), true_or_false("quick", quick)
        if len(self.network) and not any(self._state(EMPTY, mark) in self.network for mark in "12"):
            kind = "with" if turns else "without"
            raise MorpionError(f"this network has not learned tic-tac-toe {kind} turns")
        finals = tictactoe.final_boards(X) | tictactoe.final_boards(O)
        self._goals = [board for board, result in finals.items() if result != O_WINS]
        self._rng = np.random.default_rng(whole_number("seed", seed, 0))

    def learn(self, games: Iterable[Sequence[str]]) -> "Opponent":
        """Learn whole games, each a list of boards. Ties count too."""
        self.network.learn(tictactoe.lessons(games, ties=True, turns=self.turns))
        return self

    def choices(self, board: str) -> tuple[list[int], str]:
        """The cell that it plays and "found"; or else every legal cell, and why it must guess."""
        if label(board):
            raise MorpionError(f"the game is over on {board}: there is no move to choose")
        if X not in (positions(X).get(board), positions(O).get(board)):
            raise MorpionError(f"O is to move on {board}, and it plays X: swap the colours")
        legal = {self._state(later, O): cell for cell, later in after(board, X).items()}
        state, network = self._state(board, X), self.network
        path, outcome = (
            network.quick_move(state, legal)
            if self.quick
            else network.next_move(state, self._goals, legal)
        )
        return [legal[each] for each in path[1:] or legal], outcome

    def policy(self, board: str) -> list[float]:
        """`choices`, as `teachers.record` and `tictactoe.games` take a player."""
        cells, _ = self.choices(board)
        return [cell in cells for cell in range(9)]

    def _state(self, board: str, mark: str) -> str:
        return with_turn(board, mark) if self.turns else board

    # The rest is for the boards, where a position is the list of the cells played.

    @cached_property
    def game(self) -> "Connect":
        from ..alphazero import Connect  # Late: it imports torch.

        return Connect.named("tic-tac-toe")

    def _menu(self) -> dict[str, Any]:
        strengths = [("Search, with all goals active", 0), ("Strongest connection", 1)]
        own = {"strengths": strengths, "strength": int(self.quick)}
        return {"name": "tic-tac-toe", **self.game.settings, **own}

    def _reply(self, moves: list[int], quick: int) -> dict[str, Any]:
        self.quick, board = bool(quick), boards_of(moves)[-1]
        cells, outcome = self.choices(swapped(board) if len(moves) % 2 else board)
        return {
            "move": int(self._rng.choice(cells)),
            "probabilities": [(cell in cells) / len(cells) for cell in range(9)],
            "note": "" if outcome == "found" else f"It guessed: {outcome}.",
        }

    def _game_over(self, moves: list[int]) -> str:
        game = boards_of(moves)
        games = [game]
        if label(game[-1]) == tictactoe.TIE:  # A tie is a good game for both sides.
            games.append(list(map(swapped, game)))
        self.learn(games)
        return f"It has learned this game, and knows {len(self.network):,} states."


def boards_of(moves: Sequence[int]) -> list[str]:
    boards = [EMPTY]
    for turn, cell in enumerate(moves):
        boards.append(after(boards[-1], (X, O)[turn % 2])[cell])
    return boards
