"""Morpion Solitaire as a game for the tree: one player, and a value of the moves that remain."""

import math
import zlib
from collections.abc import Iterable

import numpy as np

from ..core import engine
from ..core.engine import LINE_MASK, Opening
from ..core.game import Game
from ..core.kernels import kernel
from ..core.starts import Start
from ..util.errors import MorpionError, share, whole_number
from .search import observe
from .tree import Leaves, Scoring

UNIT = 10  # A value of 1 is so many moves.
_DOTS, _SEGMENTS, _LEGAL = 0, 1, 5  # The planes; there are four of each but the first.
_LEADERS, _FAMILY_COST = 256, 2.0
_FAMILY_STEPS = 6  # A family has its dots' centre of mass in one square, so many to a cell's side.
_MOST_DROPPED, _TRIES = 4, 50
_LOST = range(3, 30)  # A revisit that drops fewer moves repeats its game; more, and little is left.
_STEPS = np.array(engine.STEPS)


class Solitaire:
    """The game on the `side` × `side` cells round the start. No move beyond them is offered.

    A move is its line: `(direction * side + row) * side + column` of the line's third dot.
    `revisits` is the share of training games that begin inside one of the longest so far.
    """

    def __init__(
        self, variant: str = "5T", start: Start = "cross", side: int = 26, revisits: float = 0.0
    ) -> None:
        self._blank, self.side = Game(variant, start), whole_number("side", side, 4, engine.SPAN)
        self._opening, self._low = self._blank._opening(), (engine.SIZE - side) // 2
        inner = self._opening.dots - self._low
        if inner.min() < 0 or inner.max() >= side:
            raise MorpionError(f"the start does not fit a side of {side}")
        dots = [list(dot) for dot in self._blank.start]
        self.settings = {"variant": self._blank.variant, "start": dots, "side": self.side}
        self.settings["revisits"] = self.revisits = share("revisits", revisits)
        self.shape, self.move_planes = (_LEGAL + 4, self.side, self.side), 4
        self.width, self.longest = max(64, 2 * len(self._opening.moves)), side * side
        self.scoring = Scoring(sign=1.0, reward=1 / UNIT, ceiling=np.inf)
        self.symmetries = np.arange(side * side)[None]

    def game(self, moves: Iterable[int]) -> Game:
        """A list of moves, replayed by the rules."""
        game = self._blank.copy()
        for turn, move in enumerate(moves, 1):
            codes = [code for code in game._legal if _index(code, self._low, self.side) == move]
            if not codes:
                raise MorpionError(f"move {turn}, {move}, is illegal")
            game.play(game._decode(int(codes[0])))
        return game

    def keep(self, leaders: list[dict], moves: list[int]) -> None:
        """Keep a finished game among the longest, in place of any with the same dots."""
        if not self.revisits:
            return
        plane = observe(self, [moves]).planes[0, _DOTS]
        family = (np.argwhere(plane).mean(axis=0) * _FAMILY_STEPS).astype(int).tolist()
        new: dict = {"dots": zlib.crc32(plane), "moves": moves, "family": family}
        new |= {"visits": 0, "family_visits": 0}
        for leader in leaders:
            if leader["dots"] == new["dots"]:
                leader["moves"] = moves
                return
            if leader["family"] == family:
                new["family_visits"] = leader["family_visits"]
        leaders.append(new)
        if len(leaders) > _LEADERS:
            leaders.remove(min(leaders, key=_priority))

    def beginning(self, leaders: list[dict], rng: np.random.Generator) -> list[int]:
        """A new game's first moves: a kept game, less a few moves and all that need their dots."""
        if not leaders or rng.random() >= self.revisits:
            return []
        leader = max(leaders, key=_priority)
        leader["visits"] += 1
        for other in leaders:
            other["family_visits"] += other["family"] == leader["family"]
        moves = leader["moves"]
        for _ in range(_TRIES):
            dropped = rng.integers(len(moves), size=rng.integers(1, _MOST_DROPPED + 1))
            kept = _still_legal(np.delete(moves, dropped), self._opening, self._low, self.side)
            if len(moves) - len(kept) in _LOST:
                break
        return kept

    def observe(self, leaves: Leaves, which: np.ndarray) -> None:
        _observe(leaves, which, self._opening, self._low)

    def _identity(self) -> dict:
        return self.settings


def _priority(leader: dict) -> float:
    """High for a long game that is seldom visited. Near copies share their family's visits."""
    visits, family_visits = math.log1p(leader["visits"]), math.log1p(leader["family_visits"])
    return len(leader["moves"]) - visits - _FAMILY_COST * family_visits


@kernel
def _index(move: int, low: int, side: int) -> int:
    """Negative if the move's dot is outside."""
    x, y, direction, position = engine.unpack(move)
    x, y, dx, dy = x - low, y - low, _STEPS[direction, 0], _STEPS[direction, 1]
    if not (0 <= x < side and 0 <= y < side):
        return -1
    return (direction * side + y + (2 - position) * dy) * side + x + (2 - position) * dx


@kernel
def _still_legal(wanted: np.ndarray, opening: Opening, low: int, side: int) -> list[int]:
    board, moves = np.empty_like(opening.board), np.empty(engine.MAX_MOVES, np.int32)
    count, kept = engine.restart(board, moves, opening.board, opening.moves), []
    for each in wanted:
        for move in moves[:count]:
            if _index(move, low, side) == each:
                count = engine.play(board, moves, count, move, opening.length, opening.reach)
                kept.append(each)
                break
    return kept


@kernel
def _observe(leaves: Leaves, which: np.ndarray, opening: Opening, low: int) -> None:
    side, length = leaves.planes.shape[2], opening.length
    board, moves = np.empty_like(opening.board), np.empty(engine.MAX_MOVES, np.int32)
    for leaf in which:
        planes, key = leaves.planes[leaf], 1 << 62
        planes[:] = 0
        for x, y in opening.dots:
            planes[_DOTS, y - low, x - low] = 1
        count = engine.restart(board, moves, opening.board, opening.moves)
        for played in leaves.paths[leaf, : leaves.lengths[leaf]]:
            direction, cell = divmod(played, side * side)
            dx, dy = _STEPS[direction, 0], _STEPS[direction, 1]
            x, y = cell % side - 2 * dx, cell // side - 2 * dy
            line, index = engine.pack(x + low, y + low, direction, 0) & LINE_MASK, 0
            while moves[index] & LINE_MASK != line:
                index += 1
            count = engine.play(board, moves, count, moves[index], length, opening.reach)
            key ^= engine.random_bits(1, played, 0) << 30 ^ engine.random_bits(2, played, 0)
            for step in range(length):
                planes[_DOTS, y + step * dy, x + step * dx] = 1
                planes[_SEGMENTS + direction, y + step * dy, x + step * dx] |= step < length - 1
        # Sorted, so that a cached answer fits whatever order of moves led here.
        offered = np.sort(np.array([_index(move, low, side) for move in moves[:count]]))
        offered = offered[offered >= 0][: leaves.moves.shape[1]]
        planes[_LEGAL:].reshape(-1)[offered] = 1
        leaves.moves[leaf, : len(offered)], leaves.counts[leaf] = offered, len(offered)
        leaves.keys[leaf], leaves.exact[leaf] = key, np.nan if len(offered) else 0
