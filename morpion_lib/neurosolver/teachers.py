"""Perfect and imperfect players of tic-tac-toe, and an exact judge of any player."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..util.errors import number_between
from .tictactoe import EMPTY, TIE, O, Policy, X, _label, after, at_random, label, swapped


@cache
def worth(board: str) -> dict[int, int]:
    """Each of X's moves, by minimax: above 0 for a win, and higher the sooner; 0 for a tie."""
    values = {}
    for cell, later in after(board, X).items():
        if replies := worth(swapped(later)):
            values[cell] = -max(replies.values())
        else:
            values[cell] = 0 if label(later) == TIE else 1 + later.count("0")
    return values


def perfect(board: str) -> list[float]:
    """Any of the best moves."""
    return [worth(board).get(cell) == max(worth(board).values()) for cell in range(9)]


def minimax(care: float) -> Policy:
    """Plays perfectly with the chance `care`, and else at random."""
    number_between("care", care, 0, 1)
    return lambda board: (
        care * _probabilities(perfect, board) + (1 - care) * _probabilities(at_random, board)
    ).tolist()


def _probabilities(policy: Policy, board: str) -> np.ndarray:
    weights = np.array(policy(board), float)
    return weights / weights.sum()


class Record(NamedTuple):
    """Exact shares, over every line of play."""

    wins: float
    draws: float
    losses: float
    blocks: float  # Of the turns with one threat to stop and no win to take.
    sound: float  # Of all its moves, those that give away no win and no draw.


def record(player: Policy, opponent: Policy) -> Record:
    """How `player` does if each side begins half the games."""

    @cache
    def expected(board: str, mark: str) -> np.ndarray:
        totals = np.zeros(7)  # X wins, O wins, ties; blocks due, made; moves, sound ones.
        if result := label(board):
            totals[result - 1] = 1
            return totals
        probabilities = (
            _probabilities(player, board) if mark == X else _probabilities(opponent, swapped(board))
        )
        for cell, later in after(board, mark).items():
            if probabilities[cell]:
                totals += probabilities[cell] * expected(later, swapped(mark))
        if mark == X:
            wins, threats = (
                [cell for cell, later in after(board, each).items() if _label(later) == int(each)]
                for each in (X, O)
            )
            if len(threats) == 1 and not wins:
                totals[3:5] += 1, probabilities[threats[0]]
            results = {cell: np.sign(value) for cell, value in worth(board).items()}
            best = max(results.values())
            totals[5:] += 1, sum(probabilities[cell] for cell in results if results[cell] == best)
        return totals

    wins, losses, draws, due, made, moves, sound = (
        (expected(EMPTY, X) + expected(EMPTY, O)) / 2
    ).tolist()
    return Record(wins, draws, losses, made / due if due else np.nan, sound / moves)
