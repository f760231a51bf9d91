"""Playing by a reader's heuristic."""

from functools import partial

from ..core.game import Game
from ..players.kinds import Kernel, Player
from ..util.errors import finite_number
from .compiler import Heuristic, scorer_for
from .scoring import heuristic_games


class HeuristicPlayer(Player):
    """Plays move i with probability ∝ exp(beta * heuristic(position, move i)), compiled."""

    def __init__(self, heuristic: Heuristic, beta: float = 10.0) -> None:
        self.heuristic, self.beta = heuristic, finite_number("beta", beta)
        scorer_for(heuristic, self.beta, Game())  # So that a mistake shows where it was made.

    def _kernel(self, game: Game) -> Kernel:
        scorer = scorer_for(self.heuristic, self.beta, game)
        return partial(heuristic_games, game._opening(), scorer=scorer)
