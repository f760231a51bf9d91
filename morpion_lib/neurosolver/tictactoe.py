"""Tic-tac-toe as the paper writes it: nine characters, row by row, of 0 (empty), 1 (X), 2 (O).

Swapping colours makes games that O begins, so either side may move first here.
"""

import random
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise

from ..util.errors import MorpionError, brief, whole_number

EMPTY = "0" * 9
X, O = "1", "2"  # noqa: E741 (the marks have these names)
X_WINS, O_WINS, TIE = range(1, 4)
_LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
_SWAP = str.maketrans("12", "21")

# A board on which X is to move, to a weight for each cell. A player of O sees it swapped.
Policy = Callable[[str], Sequence[float]]


@cache
def swapped(board: str) -> str:
    """With X and O exchanged."""
    return board.translate(_SWAP)


@cache
def _label(board: str) -> int:
    for a, b, c in _LINES:
        if board[a] == board[b] == board[c] != "0":
            return int(board[a])
    return 0 if "0" in board else TIE


def after(board: str, mark: str) -> dict[int, str]:
    """Each cell that `mark` may play, and the board that follows."""
    cells = [] if _label(board) else [cell for cell in range(9) if board[cell] == "0"]
    return {cell: board[:cell] + mark + board[cell + 1 :] for cell in cells}


@cache
def positions(first: str = X) -> dict[str, str]:
    """Every board of the games that `first` begins, and whose turn it is there."""
    turns = dict[str, str]()
    level = [EMPTY]
    mark = first
    while level:
        turns |= dict.fromkeys(level, mark)
        level = sorted({later for board in level for later in after(board, mark).values()})
        mark = swapped(mark)
    return turns


def label(board: str) -> int:
    """1 if X has won, 2 if O has, 3 for a tie, else 0. A board that no game reaches is refused."""
    if not isinstance(board, str) or len(board) != 9 or set(board) - set("012"):
        raise MorpionError(f"a board is nine characters, each 0, 1 or 2, not {brief(board)}")
    if board not in positions(X) and board not in positions(O):
        lead = abs(board.count(X) - board.count(O))
        cause = f"one side has {lead} more marks" if lead > 1 else "play went on after a win"
        raise MorpionError(f"no game reaches the board {board}: {cause}")
    return _label(board)


def final_boards(first: str = X) -> dict[str, int]:
    """The boards at which the games that `first` begins can end, with their labels."""
    return {board: _label(board) for board in positions(first) if _label(board)}


def fault(path: Sequence[str], first: str | None = X) -> str:
    """Why a path is not a game from the empty board, or "" if it is. None lets either begin."""
    boards = [state[:9] for state in path]
    if boards[:1] != [EMPTY]:
        return "it does not begin from the empty board"
    due = first
    for number, (board, later) in enumerate(pairwise(boards), 1):
        if _label(board):
            return f"move {number} comes after the end"
        if not (marks := [mark for mark in (X, O) if later in after(board, mark).values()]):
            return f"move {number} does not add one mark"
        if due and marks != [due]:
            return f"move {number} is out of turn"
        due = swapped(marks[0])
    return ""


def at_random(board: str) -> list[float]:
    """The policy that gives every empty cell the same weight."""
    return [mark == "0" for mark in board]


def games(
    count: int, seed: int = 0, x: Policy = at_random, o: Policy = at_random, alternate: bool = False
) -> Iterator[list[str]]:
    """Games as lists of boards. X begins, or with `alternate` every other one."""

    @cache
    def options(board: str, mark: str) -> tuple[list[str], list[float]]:
        if not (later := after(board, mark)):
            return [], []
        weights = x(board) if mark == X else o(swapped(board))
        return list(later.values()), list(accumulate(weights[cell] for cell in later))

    uniform = random.Random(whole_number("seed", seed, 0)).random  # The same in every Python.
    for number in range(whole_number("count", count, 0)):
        game, (mark, other) = [EMPTY], (O, X) if alternate and number % 2 else (X, O)
        boards, bounds = options(EMPTY, mark)
        while boards:
            game.append(boards[bisect(bounds, uniform() * bounds[-1])])
            mark, other = other, mark
            boards, bounds = options(game[-1], mark)
        yield game


def with_turn(board: str, mark: str) -> str:
    """The corrected state, which says who is to move. A final board stays as it is."""
    return board if _label(board) else f"{board} {mark}"


def lessons(
    played: Iterable[Sequence[str]], ties: bool = False, turns: bool = False
) -> Iterator[Sequence[str]]:
    """Games as they are learned: one that O won has X and O swapped."""
    for game in played:
        if (result := _label(game[-1])) == O_WINS:
            game = list(map(swapped, game))
        if turns:
            marks = (X + O if X in game[1] else O + X) * 5
            game = list(map(with_turn, game, marks))
        if ties or result != TIE:
            yield game
