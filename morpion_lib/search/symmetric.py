"""The search for games in which each move is played with its image under a half turn. Internal.

The board is folded, so that a dot and its image are one cell, and a line and its image one line.
An archive holds the best set of lines of each shape. A kick takes one of them and anneals it, while
the start may borrow dots as in `free.borrowing`, and offers the archive the sets on its way.

Most Metropolis steps would be refused. So the lines are kept in lists by what a step with them
would do, and each step is drawn from those lists with the odds that it would have been accepted.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core import engine
from ..core.engine import BLOCKED, LINE_MASK, MAX_MOVES, MAX_SCORE, SIZE, Opening
from ..core.kernels import inlined, kernel, lean
from ..util.errors import MorpionError
from .free.peeling import LENGTH, first_cell_and_step
from .search_state import (
    Method,
    Patience,
    Scratch,
    State,
    Task,
    arrays_in,
    as_state,
    copy_moves,
    draw,
    keep_if_best,
    new_record,
    seed_rng,
)

# The kinds of step. A line goes in with 0, 1 or 2 new dots, or out with 0, 1 or more loose ones.
_FILL, _PLAY, _BORROW, _LIFT, _UNDO, _REPAY = range(6)
_STUCK, _NO_STEP = 6, 7  # A line that would fill, but was found not to peel; any other line.
_CLASH = 8  # Counts as so many missing dots.
_GIVEN = 2  # A given dot counts as touched by two lines, so it is never new and never loose.
# In units of the temperature: the price of a borrowed dot, and what a line earns. A loan earns for
# only a few lines beyond those of the last real game, or it would never be paid back.
_PRICE, _EARNING, _LINES_A_LOAN, MOST_LOANS = 7.0, 0.6, 3, 3
_HASTE = 10.0  # Of lifting and filling, which slide the rows. It leaves the balance as it is.
_KICK_STEPS, _KICK_PLAYOUTS, _KICKS_A_CALL, _STEPS_AN_OFFER = 4000, 100, 4, 50
_SHAPES, _LONGEST = 8192, 128  # Of the archive. Shapes with the same hash share a place.
# A set's worth is its lines, less so many for each loan. Its priority falls with its kicks.
_LOAN_WORTH, _MOST_KEPT_LOANS, _KICK_WEIGHT = 5, 2, 8.0


class Board(NamedTuple):
    """The folded board. A line has the engine's code, the lesser of its own and its image's."""

    cells: np.ndarray  # [line, along]
    rivals: np.ndarray  # [line, :] The lines that it clashes with, itself among them; then zeros.
    through: np.ndarray  # [cell, :] The lines through it; then zeros.
    extent: np.ndarray  # [line, 4] How far it lies from the centre, across and along the diagonals.
    given: np.ndarray  # [cell] As `touching` begins.
    missing: np.ndarray  # [line] As `lacks` begins.
    near: np.ndarray  # [index] The lines that could be drawn on the start, with a loan at most.


class Lines(NamedTuple):
    """A set of lines under way."""

    held: np.ndarray  # [index] Working memory, for lists of lines.
    touching: np.ndarray  # [cell] How many lines, plus 16 times their sum.
    lacks: np.ndarray  # [line] Its missing dots, plus `_CLASH` for each rival in the set.
    loose: np.ndarray  # [line] For one in the set, the dots that only it touches.
    kinds: np.ndarray  # [line]
    places: np.ndarray  # [line] In its kind's list.
    lists: np.ndarray  # [kind, place]
    sizes: np.ndarray  # [kind]
    queue: np.ndarray  # [index] Working memory, for lists of cells.


class Archive(NamedTuple):
    sets: np.ndarray  # [shape, :] Its lines; then zeros.
    worths: np.ndarray  # [shape]
    kicks: np.ndarray  # [shape] Since it last gained.
    priorities: np.ndarray  # [shape]
    clock: Any  # A record: the most lines of a real game here, and the playout that found it.


class Symmetric(Method):
    def __init__(self, patience: Patience = 600_000) -> None:
        self._patience = patience

    def prepare(self, opening: Opening) -> None:
        if opening.length != LENGTH:  # With lines of four, a loan lets a set grow without end.
            raise MorpionError("a symmetric search is for 5T and 5D")
        cells = opening.dots[:, 1] * SIZE + opening.dots[:, 0]
        self._turn = int(cells.min() + cells.max())  # A cell's image is this, less the cell.
        if len(opening.played) or {*cells} != {*(self._turn - cells)}:
            needs = "a start that a half turn leaves unchanged, and no fixed moves"
            raise MorpionError(f"a symmetric search needs {needs}")
        self._board = _fold(opening, self._turn)
        if not (self._board.missing == 1).any():
            raise MorpionError("no move from this start can be played with its image")
        self._opening = opening

    def new_state(self) -> State:
        worths, kicks, priorities = np.zeros((3, _SHAPES), np.float32)
        sets, clock = np.zeros((_SHAPES, _LONGEST), np.uint16), new_record("top", "last_gain")
        return super().new_state() | as_state(Archive(sets, worths, kicks, priorities, clock))

    def advance(self, task: Task, state: State, _scratch: Scratch) -> None:
        archive = arrays_in(state, Archive)
        if 0 < self._patience <= task.counts.playouts - archive.clock.last_gain:
            for array in (*archive[:-1], archive.clock.base):
                array[:] = 0
        if len(lines := _search(task, self._board, archive)):
            keep_if_best(task, self._in_order({*lines.tolist()}))

    def _in_order(self, lines: set[int]) -> np.ndarray:
        """The game that draws these lines, each followed by its image."""
        at = self._opening
        while moves := [move for move in at.moves.tolist() if move & LINE_MASK in lines]:
            image = _image(moves[0], self._turn)
            at = engine.after(at, np.array([moves[0], image], np.int32))
        return at.played


def _image(move: int, turn: int) -> int:
    x, y, direction, position = engine.unpack(move)
    image_y, image_x = divmod(turn - (y * SIZE + x), SIZE)
    return engine.pack(image_x, image_y, direction, LENGTH - 1 - position)


def _fold(opening: Opening, turn: int) -> Board:
    codes = np.arange(MAX_MOVES)
    is_open = opening.board[BLOCKED + (codes >> 6)] >> (codes & 63) & 1 == 0
    line_at = {first_cell_and_step(line): line for line in codes[is_open].tolist()}
    dots = {y * SIZE + x for x, y in opening.dots.tolist()}
    folded, cells = {}, np.zeros((MAX_MOVES, LENGTH), np.uint16)
    for (first, step), line in line_at.items():
        image = line_at.get((turn - first - (LENGTH - 1) * step, step), line)
        own = range(first, first + LENGTH * step, step)
        # A move and its image must not clash, nor both add the centre.
        if abs(image - line) > opening.reach and (turn / 2 in dots or turn / 2 not in [*own]):
            folded[line] = min(line, image)
            cells[line] = [min(cell, turn - cell) for cell in own]
    lines = sorted({*folded.values()})
    rivals = np.zeros((MAX_MOVES, 2 * opening.reach + 2), np.uint16)
    through, counts = np.zeros((SIZE**2, 4 * LENGTH + 1), np.uint16), [0] * SIZE**2
    for line in lines:
        near = range(line - opening.reach, line + opening.reach + 1)
        found = sorted({folded[other] for other in near if other in folded})
        rivals[line, : len(found)] = found
        for cell in cells[line].tolist():
            through[cell, counts[cell]] = line
            counts[cell] += 1
    # Twice the distances, since the centre may lie between cells.
    across, down = opening.dots.min(0) + opening.dots.max(0)
    x, y = 2 * (cells % SIZE) - across, 2 * (cells // SIZE) - down
    extent = np.abs([x, y, x + y, x - y]).max(2).T.astype(np.uint8, order="C")
    given, missing = np.zeros(SIZE**2, np.int32), np.full(MAX_MOVES, _CLASH, np.int8)
    given[[*dots]] = _GIVEN
    missing[lines] = (given[cells[lines]] == 0).sum(1)
    return Board(cells, rivals, through, extent, given, missing, np.flatnonzero(missing <= _BORROW))


@inlined
def _file(own: Lines, line: int, kind: int) -> None:
    """Move a line to the list of this kind."""
    old, new = own.kinds[line], np.uint8(kind)
    if old != new:
        if old != _NO_STEP:
            own.sizes[old] -= 1
            last = own.lists[old, np.uint64(own.sizes[old])]
            own.lists[old, own.places[line]], own.places[last] = last, own.places[line]
        if new != _NO_STEP:
            own.lists[new, np.uint64(own.sizes[new])], own.places[line] = line, own.sizes[new]
            own.sizes[new] += 1
        own.kinds[line] = new


@inlined
def _add_lack(own: Lines, lines: np.ndarray, amount: int) -> None:
    for line in lines:
        if not line:
            break
        before = own.lacks[line]
        own.lacks[line] = after = before + amount
        if min(before, after) <= _BORROW:
            _file(own, line, after if after <= _BORROW else _NO_STEP)


@inlined
def _add_loose(own: Lines, line: int, amount: int) -> None:
    own.loose[line] += amount
    _file(own, line, min(_LIFT + own.loose[line], _REPAY))


@lean
def _toggle(board: Board, own: Lines, line: np.uint16, sign: int) -> int:
    """Put a line in, or with a sign of -1 take it out. Returns the change in the loans."""
    dots = 0
    _file(own, line, _NO_STEP)
    _add_lack(own, board.rivals[line], sign * _CLASH)
    for cell in board.cells[line]:
        before = own.touching[cell]
        own.touching[cell] = after = before + sign * (16 * np.int64(line) + 1)
        others = min(before, after)
        if not others:
            dots += 1
            _add_lack(own, board.through[cell], -sign)
        elif others & 15 == 1:
            _add_loose(own, np.uint16(others >> 4), -sign)
    if sign > 0:
        own.loose[line] = 0
        _add_loose(own, line, dots)
    return sign * (dots - 1)


@lean
def _peels(board: Board, own: Lines, new: np.uint16) -> bool:
    """Whether a line through dots that are all there could be peeled off, if it were put in."""
    touching, queue, peeled = own.touching, own.queue, own.held
    waiting, count, done, is_loose = 0, 0, 0, False
    for cell in board.cells[new]:
        touching[cell] += 16 * np.int64(new) + 1
    for kind in (_UNDO, _REPAY):
        for line in own.lists[kind, : own.sizes[kind]]:
            for cell in board.cells[line]:
                queue[np.uint64(waiting)] = cell
                waiting += touching[cell] & 15 == 1
    while done < waiting and not is_loose:
        code = touching[queue[np.uint64(done)]]
        is_loose = code >> 4 == new
        if code:
            peeled[np.uint64(count)] = code >> 4
            count += 1
            for cell in board.cells[np.uint64(code >> 4)]:
                touching[cell] -= code
                queue[np.uint64(waiting)] = cell
                waiting += touching[cell] & 15 == 1
        done += 1
    for gone in peeled[:count]:
        for cell in board.cells[gone]:
            touching[cell] += 16 * np.int64(gone) + 1
    for cell in board.cells[new]:
        touching[cell] -= 16 * np.int64(new) + 1
    return is_loose


def _odds() -> np.ndarray:
    """[loans, lines gained since the last real game + 1, kind] Metropolis's odds for each step."""

    def energy(loans: Any, gained: Any) -> np.ndarray:
        earning = np.where(loans > 0, np.minimum(gained, _LINES_A_LOAN * loans), gained)
        is_allowed = (loans >= 0) & (loans <= MOST_LOANS)
        return np.where(is_allowed, _PRICE * loans - _EARNING * earning, np.inf)

    loans, gained, _ = np.ogrid[: MOST_LOANS + 1, -1 : MOST_LOANS * _LINES_A_LOAN + 2, :1]
    after = energy(loans + np.array([-1, 0, 1, 1, 0, -1]), gained + np.array([1, 1, 1, -1, -1, -1]))
    return np.minimum(1, np.exp(energy(loans, gained) - after)) * [_HASTE, 1, 1, _HASTE, 1, 1]


_ODDS = _odds().round(9)  # Since the last digit of numpy's exp depends on the processor.


@inlined
def _draw_kind(own: Lines, rng: np.ndarray, loans: int, gained: int) -> int:
    odds = _ODDS[loans, min(max(0, gained + 1), _ODDS.shape[1] - 1)]
    total = 0.0
    for kind in range(_STUCK):
        total += odds[kind] * own.sizes[kind]
    mark, total, chosen = draw(rng, 1 << 30) * 2.0**-30 * total, 0.0, 0
    for kind in range(_REPAY):
        total += odds[kind] * own.sizes[kind]
        chosen += mark >= total
    return chosen


@lean
def _list_lines(own: Lines) -> int:
    """Put the set's lines in `held`, and count them."""
    count = 0
    for kind in (_LIFT, _UNDO, _REPAY):
        copy_moves(own.held[count:], own.lists[kind], own.sizes[kind])
        count += own.sizes[kind]
    return count


@lean
def _offer(board: Board, archive: Archive, lines: np.ndarray, loans: int) -> None:
    """A shape is the smallest octagon round the lines, turned one way, and the number of loans."""
    wide = tall = rising = falling = np.uint8(0)
    for line in lines:
        wide, tall = max(wide, board.extent[line, 0]), max(tall, board.extent[line, 1])
        rising, falling = max(rising, board.extent[line, 2]), max(falling, board.extent[line, 3])
    code = loans
    for side in (max(wide, tall), min(wide, tall), max(rising, falling), min(rising, falling)):
        code = code << 8 | int(side)
    shape, worth = engine.random_bits(code, 0, 0) % _SHAPES, len(lines) - _LOAN_WORTH * loans
    if worth >= archive.worths[shape] and len(lines) <= _LONGEST:
        if worth > archive.worths[shape]:
            archive.worths[shape], archive.priorities[shape], archive.kicks[shape] = worth, worth, 0
        archive.sets[shape] = 0
        copy_moves(archive.sets[shape], lines, len(lines))


@lean
def _take(board: Board, archive: Archive, own: Lines) -> tuple[int, int]:
    """Lay out the archive's set of the highest priority. Returns its lines and its loans."""
    shape, size, loans, highest = 0, 0, 0, -np.inf
    for other in range(_SHAPES):
        if archive.priorities[other] > highest and archive.worths[other]:
            shape, highest = other, archive.priorities[other]
    archive.kicks[shape] += 1
    penalty = _KICK_WEIGHT * np.log(1.0 + archive.kicks[shape])
    archive.priorities[shape] = archive.worths[shape] - penalty
    copy_moves(own.touching, board.given, SIZE**2)
    copy_moves(own.lacks, board.missing, MAX_MOVES)
    own.kinds[:], own.sizes[:] = _NO_STEP, 0
    for line in board.near:
        _file(own, line, board.missing[line])
    for line in archive.sets[shape]:
        if line:
            size, loans = size + 1, loans + _toggle(board, own, line, 1)
    return size, loans


@lean
def _kick(task: Task, board: Board, archive: Archive, own: Lines, rng: np.ndarray) -> bool:
    """Returns whether it has stopped at a game that is the run's longest."""
    size, loans = _take(board, archive, own)
    last_real = size - _LINES_A_LOAN * loans
    step, offered, is_best = 0, 0, not task.counts.score  # A run begins with a whole game.
    while (step < _KICK_STEPS and size <= _LONGEST) or is_best:
        step += 1
        kind = _PLAY if is_best else _draw_kind(own, rng, loans, size - last_real)
        line = own.lists[kind, draw(rng, own.sizes[kind])]
        if kind == _FILL and not _peels(board, own, line):
            _file(own, line, _STUCK)
            continue
        sign = 1 if kind < _LIFT else -1
        size, loans = size + sign, loans + _toggle(board, own, line, sign)
        while kind == _LIFT and own.sizes[_STUCK]:  # No other step can free them.
            _file(own, own.lists[_STUCK, 0], _FILL)
        is_top = not loans and size > archive.clock.top
        if is_top or (step - offered >= _STEPS_AN_OFFER and loans <= _MOST_KEPT_LOANS):
            _offer(board, archive, own.held[: _list_lines(own)], loans)
            offered = step
        if is_top:
            archive.clock.top, archive.clock.last_gain = size, task.counts.playouts
        if not loans:
            last_real, is_best = size, 2 * size > task.counts.score
            if is_best and not own.sizes[_PLAY]:  # It has been played to its end.
                return True
    return False


@kernel
def new_lines() -> Lines:
    return Lines(
        np.empty(MAX_SCORE, np.uint16),
        np.empty(SIZE**2, np.int32),
        np.empty(MAX_MOVES, np.int8),
        np.empty(MAX_MOVES, np.int8),
        np.empty(MAX_MOVES, np.uint8),
        np.empty(MAX_MOVES, np.uint16),
        np.empty((_NO_STEP, MAX_MOVES), np.uint16),
        np.empty(_NO_STEP, np.int64),
        np.empty(2 * SIZE**2, np.uint16),
    )


@kernel
def _search(task: Task, board: Board, archive: Archive) -> np.ndarray:
    """A few kicks. Returns the lines of a game that is the run's longest, or else none."""
    own, rng = new_lines(), np.zeros(1, np.int64)
    for _ in range(_KICKS_A_CALL):
        seed_rng(rng, task.key, task.counts.playouts, 0)
        task.counts.playouts += _KICK_PLAYOUTS
        if _kick(task, board, archive, own, rng):
            return own.held[: _list_lines(own)]
    return own.held[:0]
