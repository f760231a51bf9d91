"""Beam search on any network that reads the image. Internal; see docs/search.md.

It keeps the arrays of `beam`, and selects as that does. `sums[:, 0]` has each position's score.
"""

import numpy as np

from ..cnn.judging import Judge
from ..core import engine
from ..core.engine import Opening, after
from ..core.kernels import kernel
from . import beam
from .beam import Beam, Settings
from .search_state import NO_MOVES, Task, keep_if_best

WIDEST = 256  # A step cannot be interrupted, and a value judges ten images for each position.
PLAYOUTS_AN_IMAGE = 150  # They take about as long as our image player does.


def deepen(task: Task, judge: Judge, own: Beam, settings: Settings) -> np.ndarray:
    """As `beam.deepen`, but a network may be slow, so even the first beam keeps to the budget."""
    if not own.stage.depth:
        own.stage.width = 1
        own.hashes[0, 0] = 0
        own.sums[0, 0] = 0
    while task.counts.playouts < task.until:
        depth, size = own.stage.depth, own.stage.width
        paths = own.paths[depth % 2, : size * depth].reshape(size, depth)
        positions = [after(task.opening, path) for path in paths]
        if not task.counts.score:
            keep_if_best(task, _any_ending(task.opening, positions[0]))
        children = beam.new_children(size)
        for slot, scores in enumerate(judge.scores(positions)):
            if "value" not in judge.heads:  # A policy alone adds up its shortfalls.
                scores += own.sums[depth % 2 * beam.WIDEST + slot, 0]
            _offer(positions[slot], scores, slot, settings.detour, children)
        images = size if "policy" in judge.heads else sum(len(each.moves) for each in positions)
        task.counts.playouts += PLAYOUTS_AN_IMAGE * images
        if not children.made[0]:
            own.stage.depth = 0
            own.stage.beams += 1
            return _any_ending(task.opening, positions[0])
        room = min(settings.width, WIDEST)
        kept = beam.select(own, children, room, settings.noise, task.key + own.stage.beams)
        first = own.stage.depth % 2 * beam.WIDEST
        own.sums[first : first + own.stage.width, 0] = children.values[: len(kept)][kept]
    return NO_MOVES


def _any_ending(opening: Opening, position: Opening) -> np.ndarray:
    while len(position.moves):
        position = after(position, position.moves[:1])
    return position.played[len(opening.played) :]


@kernel
def _offer(
    position: Opening, scores: np.ndarray, slot: int, detour: float, children: beam.Children
) -> None:
    board = position.board
    moves = position.moves
    reach = position.reach
    for index, move in enumerate(moves):  # A game that ends here is not taken on.
        if not engine.count_after(board, moves, len(moves), move, position.length, reach):
            scores[index] = -np.inf
    beam.offer_best(moves, scores, reach, slot, detour, children)
