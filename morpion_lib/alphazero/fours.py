"""Wins by continuous fours, in five-in-a-row. Internal; web/static/fours.js has its twin.

A *four* threatens to win at once, so it leaves one reply. A run of them that ends in two threats
at once is a forced win. With longer rows, read "one short of a row" for a four.
"""

from typing import NamedTuple

import numpy as np

from ..core.kernels import inlined, lean

MOST_TRIED = 100  # Fours, for one position. A win that needs more is left to the tree.
NONE, SEVERAL = -1, -2
_DEFENDER = -100  # A line's sum counts so much for each of its stones, and 1 for the attacker's.
_FOUR, _REPLY, _THREAT = range(3)  # The columns of `stack`.


class Fours(NamedTuple):
    """The board's lines, and working memory."""

    lines: np.ndarray  # [line] -> its cells
    through: np.ndarray  # [cell] -> its lines, then NONE
    sums: np.ndarray  # [line] -> the sum of its stones
    stack: np.ndarray  # [depth] -> the four played, the reply, and the reply's own threat


def new_fours(lines: np.ndarray, cells: int) -> Fours:
    through = np.full((cells, 4 * lines.shape[1] + 1), NONE, np.int32)
    for cell in range(cells):
        own = np.flatnonzero((lines == cell).any(axis=1))
        through[cell, : len(own)] = own
    sums = np.empty(len(lines), np.int32)
    return Fours(lines, through, sums, np.empty((cells, 3), np.int32))


@inlined
def _put(fours: Fours, stones: np.ndarray, cell: int, side: int, change: int) -> None:
    """Add a stone of the attacker (1) or the defender (−1), or with a `change` of −1 lift it."""
    stones[cell] += side * change
    for line in fours.through[cell]:
        if line == NONE:
            break
        fours.sums[line] += change * (1 if side > 0 else _DEFENDER)


@inlined
def _threat(fours: Fours, stones: np.ndarray, cell: int, total: int) -> int:
    """The empty cell of the lines through `cell` whose sum is `total`: one, NONE or SEVERAL."""
    found = NONE
    for line in fours.through[cell]:
        if line == NONE:
            break
        if fours.sums[line] == total:
            for other in fours.lines[line]:
                if not stones[other] and other != found:
                    found = int(other) if found == NONE else SEVERAL
    return found


@inlined
def _next_four(fours: Fours, stones: np.ndarray, after: int, forced: int) -> int:
    """The first cell beyond `after` that makes a four, and that blocks any threat at `forced`."""
    first = len(stones)
    for line in range(len(fours.lines)):
        if fours.sums[line] == fours.lines.shape[1] - 2:
            for cell in fours.lines[line]:
                if not stones[cell] and after < cell < first and forced in (NONE, np.int64(cell)):
                    first = int(cell)
    return NONE if first == len(stones) else first


@lean
def winning_four(fours: Fours, stones: np.ndarray, forced: int) -> int:
    """The first move of a forced win for the player whose stones are 1, or NONE.

    That player must have no win in one. `forced` is the one cell where the other has, or NONE.
    Overwrites `stones`.
    """
    stack, short = fours.stack, fours.lines.shape[1] - 1
    for line in range(len(fours.lines)):
        total = 0
        for cell in fours.lines[line]:
            total += _DEFENDER if stones[cell] < 0 else stones[cell]
        fours.sums[line] = total
    depth = 0
    tried = 0
    after = NONE
    while tried < MOST_TRIED:
        four = _next_four(fours, stones, after, stack[depth - 1, _THREAT] if depth else forced)
        if four == NONE:
            if not depth:
                break
            depth -= 1
            after = int(stack[depth, _FOUR])
            _put(fours, stones, after, 1, -1)
            _put(fours, stones, stack[depth, _REPLY], -1, -1)
            continue
        _put(fours, stones, four, 1, 1)
        stack[depth, _FOUR] = four
        reply = _threat(fours, stones, four, short)
        tried += 1
        if reply == SEVERAL:
            return int(stack[0, _FOUR])
        _put(fours, stones, reply, -1, 1)
        stack[depth, _REPLY] = reply
        stack[depth, _THREAT] = _threat(fours, stones, reply, short * _DEFENDER)
        after = NONE
        depth += 1
    return NONE
