"""The games in which two players take turns, and the first with enough in a row wins."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..core import engine
from ..core.kernels import inlined, kernel, lean
from ..util.errors import IllegalMoveError, MorpionError, brief, one_of, true_or_false, whole_number
from .fours import NONE, Fours, new_fours, winning_four
from .tree import Leaves, new_leaves, place

MAX_SIDE = 19
OWN, OTHER, OWN_WINS, OTHER_WINS, FIRST_PLAYER, LEGAL = range(6)  # The planes.
NAMED = {
    "tic-tac-toe": (3, 3, 3, False),
    "connect-4": (6, 7, 4, True),
    "five-in-a-row": (10, 10, 5, False),
}


class Connect:
    """A game's rules. A position is the list of the cells played, `row * columns + column`.

    Row 0 is the top. With `gravity`, only a column's lowest empty cell may be played. A longer
    line than `in_a_row` wins too.
    """

    def __init__(self, rows: int, columns: int, in_a_row: int, gravity: bool = False) -> None:
        self.rows = whole_number("rows", rows, 1, MAX_SIDE)
        self.columns = whole_number("columns", columns, 1, MAX_SIDE)
        self.in_a_row = whole_number("in_a_row", in_a_row, 2, max(2, self.rows, self.columns))
        self.gravity = true_or_false("gravity", gravity)
        self.settings = dict(vars(self))
        self.shape = (LEGAL + 1, self.rows, self.columns)
        self.longest = self.rows * self.columns
        self.width = self.columns if gravity else self.longest
        grid = np.arange(self.longest).reshape(self.rows, self.columns)
        views = [grid, grid[:, ::-1]]
        if not gravity:
            views += [grid[::-1], grid[::-1, ::-1]]
        if not gravity and rows == columns:
            views += [view.T for view in views]
        self.symmetries = np.array([view.ravel() for view in views])
        self.lines = np.array(
            [
                [grid[row + dy * step, column + dx * step] for step in range(in_a_row)]
                for row, column in np.ndindex(grid.shape)
                for dx, dy in engine.STEPS
                if 0 <= row + dy * (in_a_row - 1) < rows and column + dx * (in_a_row - 1) < columns
            ],
            np.uint16,
        ).reshape(-1, in_a_row)
        self._fours = new_fours(self.lines, self.longest)

    @classmethod
    def named(cls, name: str) -> "Connect":
        """One of tic-tac-toe, connect-4 and five-in-a-row."""
        return cls(*NAMED[one_of("game", name, NAMED)])

    @property
    def name(self) -> str:
        """Such as "connect-4", or "4-in-a-row-4x5-gravity" for a game that has none."""
        own = f"{self.in_a_row}-in-a-row-{self.rows}x{self.columns}"
        if self.gravity:
            own += "-gravity"
        return {size: name for name, size in NAMED.items()}.get(tuple(self.settings.values()), own)

    def __repr__(self) -> str:
        return f"Connect{tuple(self.settings.values())}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Connect) and self.settings == other.settings

    def __hash__(self) -> int:
        return hash(repr(self))

    def board(self, moves: Iterable[int]) -> np.ndarray:
        """(rows, columns): 1 for the first player, −1 for the second. Illegal moves are refused."""
        if not isinstance(moves, Iterable) or isinstance(moves, str):
            raise MorpionError(f"a position must be a list of cells, not {brief(moves)}")
        played = [
            whole_number(f"move {turn}", cell, 0, self.longest - 1)
            for turn, cell in enumerate(moves, 1)
        ]
        stones = np.zeros(self.longest, np.int8)
        turn = _replay(np.array(played, np.int64), stones, self.lines, self._drop)
        if turn < len(played):
            cause = "it is taken" if stones[played[turn]] else "the cell below it is empty"
            cause = "the game is over" if self._winner(stones) else cause
            raise IllegalMoveError(f"move {turn + 1}, in cell {played[turn]}, is illegal: {cause}")
        return stones.reshape(self.rows, self.columns)

    def legal_moves(self, moves: Iterable[int]) -> list[int]:
        """The cells that may be played. There are none after a win."""
        stones = self.board(moves).ravel()
        playable = (stones == 0) & (not self._winner(stones))
        if self.gravity:
            playable[: -self.columns] &= stones[self.columns :] != 0
        return np.flatnonzero(playable).tolist()

    def result(self, moves: Iterable[int]) -> int | None:
        """1 if the first player has won, −1 if the second has, 0 for a draw, else None."""
        stones = self.board(moves).ravel()
        return self._winner(stones) or (0 if stones.all() else None)

    def unfinished(self, moves: Iterable[int]) -> list[int]:
        """A position as a list, or an error if no move can be made in it."""
        played = list(moves) if isinstance(moves, Iterator) else moves
        if self.result(played) is not None:
            raise MorpionError("the game is over: there is no move to choose")
        return [int(cell) for cell in played]

    def planes(self, positions: Iterable[Iterable[int]]) -> np.ndarray:
        """What the network sees of each position: (positions, 6, rows, columns) of 0 and 1."""
        return self._leaves([self.unfinished(moves) for moves in positions]).planes

    def _leaves(self, positions: Sequence[Sequence[int]]) -> Leaves:
        """What the rules say about positions, which must be legal."""
        leaves = new_leaves(len(positions), self.width, self.longest, self.shape)
        place(leaves, positions)
        self._observe(leaves, np.arange(len(positions)))
        return leaves

    def _observe(self, leaves: Leaves, which: np.ndarray) -> None:
        _observe(leaves, which, self._fours, self._drop)

    @property
    def _drop(self) -> int:
        return self.columns if self.gravity else 0

    def _winner(self, stones: np.ndarray) -> int:
        return int(winner(stones, self.lines))


@lean
def is_open(stones: np.ndarray, cell: int, drop: int) -> Any:
    """Whether a cell may be played. `drop` is the step to the cell below, or 0 without gravity."""
    return stones[cell] == 0 and (
        drop == 0 or cell + drop >= len(stones) or stones[cell + drop] != 0
    )


@inlined
def _sum(stones: np.ndarray, lines: np.ndarray, line: int) -> int:
    total = 0
    for step in range(lines.shape[1]):
        total += stones[lines[line, step]]
    return total


@lean
def winner(stones: np.ndarray, lines: np.ndarray) -> int:
    for line in range(len(lines)):
        total = _sum(stones, lines, line)
        if abs(total) == lines.shape[1]:
            return np.sign(total)
    return 0


@lean
def _replay(moves: np.ndarray, stones: np.ndarray, lines: np.ndarray, drop: int) -> int:
    """Play as many moves as are legal, and return their number."""
    for turn in range(len(moves)):
        if not is_open(stones, moves[turn], drop) or winner(stones, lines):
            return turn
        stones[moves[turn]] = 1 - 2 * (turn & 1)
    return len(moves)


@kernel
def _observe(leaves: Leaves, which: np.ndarray, fours: Fours, drop: int) -> None:
    """Offer the wins if there are any, else the blocks if one is needed, else every move.

    In five-in-a-row, a run of fours that wins counts as a win.
    """
    lines = fours.lines
    cells, in_a_row = leaves.planes[0, 0].size, lines.shape[1]
    stones = np.empty(cells, np.int8)
    for leaf in which:
        planes = leaves.planes[leaf].reshape(-1, cells)
        length = leaves.lengths[leaf]
        key = 1 << 62
        planes[:] = 0
        stones[:] = 0
        planes[FIRST_PLAYER] = 1 - length % 2
        for turn in range(length):
            cell, side = leaves.paths[leaf, turn], (length - turn) & 1
            stones[cell], planes[side, cell] = 1 - 2 * side, 1
            key ^= engine.random_bits(1, cell, side) << 30 ^ engine.random_bits(2, cell, side)
        lost = False
        for line in range(len(lines)):
            total = _sum(stones, lines, line)
            lost |= total == -in_a_row
            if abs(total) == in_a_row - 1:
                for cell in lines[line]:
                    planes[OWN_WINS if total > 0 else OTHER_WINS, cell] |= stones[cell] == 0
        wins = blocks = count = 0
        for cell in range(cells):
            if not lost and is_open(stones, cell, drop):
                planes[LEGAL, cell] = 1
                wins += planes[OWN_WINS, cell]
                blocks += planes[OTHER_WINS, cell]
        if wins:
            offered = OWN_WINS
        elif blocks:
            offered = OTHER_WINS
        else:
            offered = LEGAL
        for cell in range(cells):
            if planes[LEGAL, cell] & planes[offered, cell]:
                leaves.moves[leaf, count] = cell
                count += 1
        leaves.counts[leaf], leaves.keys[leaf] = count, key
        if wins:
            leaves.exact[leaf] = 1
        elif lost or blocks > 1:
            leaves.exact[leaf] = -1
        else:
            leaves.exact[leaf] = np.nan if count else 0
        if np.isnan(leaves.exact[leaf]) and in_a_row >= 5 and not drop:
            four = winning_four(fours, stones, leaves.moves[leaf, 0] if blocks else NONE)
            if four != NONE:
                leaves.moves[leaf, 0] = four
                leaves.counts[leaf] = 1
                leaves.exact[leaf] = 1
