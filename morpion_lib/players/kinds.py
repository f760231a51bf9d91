"""The ways to choose a move."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..cnn import incremental
from ..cnn.encoding import to_image
from ..core import engine, playouts
from ..core.game import Game, Move
from ..core.playouts import Games
from ..core.rules import off_board
from ..util.errors import MorpionError, brief, finite_number, whole_number
from ..util.files import FilePath
from ..value import ValueModel
from ..value.model import model_for
from ..value.playouts import value_games
from . import lookahead

if TYPE_CHECKING:
    from ..cnn.networks import GridNet

Kernel = Callable[[Games], None]


class Player:
    """What all players have in common."""

    _compiled = True  # Other code runs on one thread, since it need not be thread-safe.

    def _kernel(self, game: Game) -> Kernel:
        """What one thread calls to play games on from `game`."""
        raise NotImplementedError

    def _finish(self, game: Game, seed: int, index: int) -> None:
        scores, history = np.empty(1, np.int16), np.empty((1, engine.MAX_SCORE), np.int32)
        self._kernel(game)(Games(seed_key(seed), index, scores, history))
        if scores[0] == engine.OFF_BOARD:
            raise off_board("the game")
        for code in history[0, : scores[0]].tolist():
            game._advance(code)


Strategy = Player | Callable[[Game], Move]


class RandomPlayer(Player):
    """Gives every legal move the same chance."""

    def _kernel(self, game: Game) -> Kernel:
        return partial(playouts.random_games, game._opening())


class WeightedPlayer(Player):
    """Plays move i with probability ∝ exp(beta * n_i); n_i legal moves remain after it."""

    def __init__(self, beta: float = 10.0) -> None:
        self.beta = finite_number("beta", beta)

    def _kernel(self, game: Game) -> Kernel:
        return partial(playouts.weighted_games, game._opening(), beta=self.beta)


class NetworkPlayer(Player):
    """`WeightedPlayer` with n_i read from the image by a counting `GridNet`, and rounded."""

    def __init__(self, network: "GridNet", beta: float = 10.0) -> None:
        self.beta = finite_number("beta", beta)
        self._weights = incremental.weights_of(network)

    def counts(self, game: Game) -> np.ndarray:
        """The network's output, not rounded, after each of `game.legal_moves()`."""
        opening = game._opening()
        if not engine.all_on_board(opening.moves, len(opening.moves)):
            raise off_board("a legal move")
        memory = incremental.new_memory(self._weights, opening.length)
        return incremental.counts_after(opening, self._weights, memory)

    def _kernel(self, game: Game) -> Kernel:
        opening = game._opening()
        memory = incremental.new_memory(self._weights, opening.length)
        return partial(
            incremental.network_games, opening, beta=self.beta, weights=self._weights, memory=memory
        )


class ValuePlayer(Player):
    """Plays move i with probability ∝ exp(beta * v_i); a learned value expects v_i moves after it.

    `model` is a `ValueModel` or its file; by default, notebook 08's practised one.
    """

    def __init__(self, model: ValueModel | FilePath | None = None, beta: float = 5.0) -> None:
        self.beta = finite_number("beta", beta)
        self._model = cache(lambda variant: model_for(Game(variant), model, practised=True))

    def _kernel(self, game: Game) -> Kernel:
        weights = self._model(game.variant)._weights
        return partial(value_games, game._opening(), beta=self.beta, weights=weights)


class LookaheadPlayer(Player):
    """`WeightedPlayer` that looks `depth` moves ahead, exactly.

    n_i is the most that the moves played and the legal moves left can add up to, in `depth` - 1
    moves or fewer after move i.
    """

    def __init__(self, depth: int, beta: float = 10.0) -> None:
        self.depth = whole_number("depth", depth, 1, lookahead.DEEPEST)
        self.beta = finite_number("beta", beta)

    def _kernel(self, game: Game) -> Kernel:
        return partial(lookahead.lookahead_games, game._opening(), beta=self.beta, depth=self.depth)


class _PythonPlayer(Player):
    _compiled = False

    def __init__(self, choose: Callable[[Game, int], Move]) -> None:
        self._choose = choose

    def _kernel(self, game: Game) -> Kernel:
        def play(games: Games) -> None:
            key, first, scores, history = games
            for index in range(len(scores)):
                trial = game.copy()
                while not trial.is_over:
                    bits = engine.random_bits(key, first + index, trial.score - game.score)
                    trial.play(self._choose(trial.copy(), bits))
                scores[index] = trial.score - game.score
                history[index % len(history), : scores[index]] = trial._played[game.score :]

        return play


class ModelPlayer(_PythonPlayer):
    """Plays move i with probability ∝ exp(beta * v_i), for any model of the 94×94 image.

    `model` gets the images after each legal move as (moves, 94, 94), and returns one v for each.
    A torch module gets a float tensor; any other function gets a boolean array.
    """

    def __init__(self, model: Callable[[Any], Any], beta: float = 10.0) -> None:
        super().__init__(self._weighted_move)
        self.beta = finite_number("beta", beta)
        self._model = model
        if hasattr(model, "state_dict"):
            from ..cnn.networks import predict  # Late, so that other players need no torch.

            self._model = partial(predict, model)  # type: ignore[arg-type]

    def _weighted_move(self, game: Game, bits: int) -> Move:
        moves = game.legal_moves()
        images = np.stack([to_image(game.copy().play(move)) for move in moves])
        values = np.array(np.asarray(self._model(images)), float).ravel()
        if len(values) != len(moves) or not np.isfinite(np.ptp(values)):
            raise MorpionError(
                f"the model must return {len(moves)} finite numbers, one for each image, "
                f"not {brief(values.tolist())}"
            )
        return moves[engine.weighted_choice(values, len(moves), self.beta, bits)]


def as_player(player: Strategy) -> Player:
    if isinstance(player, Player):
        return player
    if isinstance(player, type) or not callable(player):
        raise MorpionError(
            f"expected a player, such as RandomPlayer(), or a function, not {brief(player)}"
        )
    return _PythonPlayer(lambda game, _bits: player(game))


def seed_key(seed: int) -> int:
    return engine.random_key(whole_number("seed", seed, 0))
