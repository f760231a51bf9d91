"""Opponents and judges that owe nothing to a network. None of them feeds training."""

from collections.abc import Callable, Sequence

import numpy as np

from ..core import engine
from ..core.kernels import kernel
from ..util.arguments import checked
from ..util.errors import MorpionError, whole_number
from . import connect
from .connect import Connect
from .fours import NONE, Fours
from .gomocup import GomocupProgram

__all__ = ["GomocupProgram", "match", "rollout_move", "solve"]

# Positions and a seed for each, to a move in each.
Player = Callable[[list[list[int]], list[int]], Sequence[int]]
MAX_SOLVED_CELLS = 12


@checked
def match(
    game: Connect,
    ours: Player,
    theirs: Player,
    games: int,
    seed: int = 0,
    opening: Sequence[int] = (),
) -> np.ndarray:
    """1, 0 or −1 for each game that `ours` wins, draws or loses.

    It has the first player's stones in the even games. All go on from the moves of `opening`.
    """
    played = game.unfinished(opening)
    positions = [played[:] for _ in range(whole_number("games", games, 1))]
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    for turn in range(len(played), game.longest):
        seeds = rng.integers(2**31, size=games).tolist()
        going = [index for index, moves in enumerate(positions) if game.result(moves) is None]
        for side, player in enumerate((ours, theirs)):
            if own := [index for index in going if (index + turn) % 2 == side]:
                moves = player([positions[index][:] for index in own], [seeds[i] for i in own])
                for index, move in zip(own, moves, strict=True):
                    positions[index].append(move)
    return np.array([game.result(moves) for moves in positions]) * (-1) ** np.arange(games)


@checked
def solve(game: Connect) -> dict[tuple[int, ...], dict[int, int]]:
    """Every position of a small game, by one way to it: each move's result for its player."""
    if game.longest > MAX_SOLVED_CELLS:
        raise MorpionError(f"only boards of up to {MAX_SOLVED_CELLS} cells can be solved")
    values: dict[bytes, int] = {}
    table: dict[tuple[int, ...], dict[int, int]] = {}

    def value(moves: tuple[int, ...]) -> int:
        if (board := game.board(moves).tobytes()) not in values:
            own = table[moves] = {move: -value((*moves, move)) for move in game.legal_moves(moves)}
            values[board] = max(own.values()) if own else -abs(game.result(moves) or 0)
        return values[board]

    value(())
    return table


@checked
def rollout_move(game: Connect, moves: Sequence[int], simulations: int, seed: int = 0) -> int:
    """The move of plain Monte-Carlo tree search (UCT), which finishes games at random."""
    played = game.unfinished(moves)
    stones = game.board(played).ravel() * np.int8(1 - 2 * (len(played) % 2))
    whole_number("simulations", simulations, 1, 1_000_000)
    key = engine.random_key(whole_number("seed", seed, 0))
    return _uct(
        stones, stones[game.lines].sum(1, np.int8), game._fours, game._drop, simulations, key
    )


@kernel
def _uct(
    root: np.ndarray, root_sums: np.ndarray, fours: Fours, drop: int, simulations: int, key: int
) -> int:
    """`root_sums` has the sum of the stones on each line."""
    cells, nodes = len(root), 1
    moves, visits, totals = np.zeros((3, simulations + 1), np.int64)
    child, sibling, search_path = np.zeros((3, max(simulations, cells) + 1), np.int64)
    for simulation in range(simulations):
        sums = root_sums.copy()
        node = 0
        depth = 0
        side = 1
        winner = 0
        free = [cell for cell in range(cells) if connect.is_open(root, cell, drop)]
        in_tree, turn = True, 0
        while free and not winner:
            options = free.copy() if in_tree else free
            chosen = 0
            best = -np.inf
            each = child[node]
            while in_tree and each:
                options.remove(moves[each])
                score = totals[each] / visits[each] + np.sqrt(
                    2 * np.log(visits[node]) / visits[each]
                )
                if score > best:
                    chosen, best = each, score
                each = sibling[each]
            move = moves[chosen]
            if options:
                move = options[engine.pick(engine.random_bits(key, simulation, turn), len(options))]
            if in_tree:
                if options:  # One new node, then chance takes over.
                    chosen = nodes
                    in_tree = False
                    nodes += 1
                    moves[chosen] = move
                    sibling[chosen] = child[node]
                    child[node] = chosen
                node = chosen
                search_path[depth] = chosen
                depth += 1
            free.remove(move)
            if drop and move >= drop:
                free.append(move - drop)
            for line in fours.through[move]:
                if line == NONE:
                    break
                sums[line] += side
                if sums[line] == side * fours.lines.shape[1]:
                    winner = side
            side = -side
            turn += 1
        visits[0] += 1
        for step in range(depth):
            visits[search_path[step]] += 1
            totals[search_path[step]] += winner * (1 - 2 * (step & 1))
    chosen = each = child[0]
    while each:
        if visits[each] > visits[chosen]:
            chosen = each
        each = sibling[each]
    return moves[chosen]
