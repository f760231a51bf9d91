"""Games played by tree search with a `PolicyValueNet`."""

import numpy as np

from ...core import engine
from ...core.engine import Opening
from ...core.game import Game, given_game
from ...util.arguments import checked
from ...util.errors import positive_number, whole_number
from ...value import evaluator
from ...value.evaluator import Position
from . import tree as trees
from .network import PolicyValueNet
from .tree import Searcher, Tree

MAX_SIMULATIONS = 100_000
EXPLORATION, NOISE = 3.0, 0.1
_BETWEEN_RETURNS = 20_000  # Simulations. Ctrl-C cannot interrupt a kernel.


def search_to_the_end(searcher: Searcher, start: Opening, tree: Tree, key: int) -> Position:
    """Leave a whole game in `tree`."""
    position, at_once = evaluator.new_position(), 1 + _BETWEEN_RETURNS // searcher.simulations
    trees.plant(searcher, start, position, tree)
    while not trees.play_moves(searcher, start, position, tree, key, at_once):
        pass
    return position


def _set_up(
    network: PolicyValueNet, game: Game, simulations: int, exploration: float, noise: float
) -> tuple[Searcher, Opening, Tree]:
    simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
    compiled = network._compiled(given_game("game", game))
    searcher = Searcher(compiled, simulations, positive_number("exploration", exploration), noise)
    return searcher, engine.fence(game._opening()), trees.new_tree(simulations)


@checked
def play(
    network: PolicyValueNet,
    game: Game,
    simulations: int = 100,
    *,
    seed: int = 0,
    exploration: float = EXPLORATION,
) -> Game:
    """Play on from `game`, with so many simulations a move. Returns the longest game met."""
    searcher, start, tree = _set_up(network, game, simulations, exploration, NOISE)
    search_to_the_end(searcher, start, tree, engine.random_key(whole_number("seed", seed, 0)))
    finished = game.copy()
    for code in tree.best[: tree.stage.best].tolist():
        finished.play(finished._decode(code))
    return finished


@checked
def visit_counts(
    network: PolicyValueNet, game: Game, simulations: int = 100, exploration: float = EXPLORATION
) -> np.ndarray:
    """The visits of each of `game.legal_moves()` in one search, with no noise."""
    searcher, start, tree = _set_up(network, game, simulations, exploration, 0.0)
    trees.plant(searcher, start, position := evaluator.new_position(), tree)
    trees.play_moves(searcher, start, position, tree, 0, 1)
    edges = range(tree.first_edges[1])
    visits = {tree.moves[e]: tree.visits[tree.children[e]] for e in edges if tree.children[e]}
    return np.array([visits.get(move, 0) for move in game._opening().moves], int)
