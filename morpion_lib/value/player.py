"""Playing by a learned value."""

from functools import cache, partial

from ..core.game import Game
from ..players.kinds import Kernel, Player
from ..util.errors import finite_number
from ..util.files import FilePath
from .model import ValueModel, model_for
from .playouts import value_games


class ValuePlayer(Player):
    """Plays move i with probability ∝ exp(beta * v_i); a learned value expects v_i moves after it.

    `model` is a `ValueModel` or its file. By default it is notebook 10's.
    """

    def __init__(self, model: ValueModel | FilePath | None = None, beta: float = 5.0) -> None:
        self.model, self.beta = model, finite_number("beta", beta)
        self._model = cache(lambda variant: model_for(Game(variant), self.model))

    def _kernel(self, game: Game) -> Kernel:
        weights = self._model(game.variant)._weights
        return partial(value_games, game._opening(), beta=self.beta, weights=weights)
