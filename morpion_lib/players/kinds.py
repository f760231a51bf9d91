"""The ways to choose a move."""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from ..cnn import incremental
from ..cnn.judging import IMAGE, Judge, is_network, network_for
from ..core import engine, playouts
from ..core.game import Game, Move
from ..core.playouts import Games
from ..core.rules import off_board
from ..util.arguments import checked
from ..util.digests import plain
from ..util.errors import MorpionError, brief, finite_number, whole_number
from . import lookahead

Kernel = Callable[[Games], None]


class Player:
    """What all players have in common."""

    _compiled = True  # Other code runs on one thread, since it need not be thread-safe.

    def __repr__(self) -> str:
        given = [f"{name}={plain(each)}" for name, each in vars(self).items() if name[0] != "_"]
        return f"{type(self).__name__}({', '.join(given)})"

    def _kernel(self, game: Game) -> Kernel:
        """What one thread calls to play games on from `game`."""
        raise NotImplementedError

    def _finish(self, game: Game, seed: int, index: int) -> None:
        scores, history = np.empty(1, np.int16), np.empty((1, engine.MAX_SCORE), np.int32)
        self._kernel(game)(Games(seed_key(seed), index, scores, history))
        if scores[0] == engine.OFF_BOARD:
            raise off_board("the game")
        game._advance(*history[0, : scores[0]].tolist())


Strategy = Player | Callable[..., Move]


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
    """`WeightedPlayer` with n_i read from the image by a network that counts, and rounded.

    A deep `GridNet`, as it comes, is compiled. Any other torch module is called, which is slower.
    """

    def __init__(self, network: Any, beta: float = 10.0) -> None:
        from ..cnn.networks import copy_of, is_plain  # Late: other players need no torch.

        if not is_network(network) or getattr(network, "task", "count") != "count":
            raise MorpionError(
                "the network player needs a torch module that counts moves, as notebook 04 trains; "
                "ModelPlayer takes any other model"
            )
        self.beta, self.network = finite_number("beta", beta), copy_of(network)
        self._compiled = is_plain(network) and network.depth and network.architecture["kernel"] == 3
        if self._compiled:
            self._weights = incremental.weights_of(self.network)
        self._judge = Judge(self.network)

    def counts(self, game: Game) -> np.ndarray:
        """The network's output, not rounded, after each of `game.legal_moves()`."""
        if not self._compiled:
            return _scores(self._judge, game)
        opening = game._opening_to_judge()
        memory = incremental.new_memory(self._weights, opening.length)
        return incremental.counts_after(opening, self._weights, memory)

    def _kernel(self, game: Game) -> Kernel:
        if not self._compiled:
            return _python_games(
                game, partial(_weighted_move, lambda now: self.counts(now).round(), self.beta)
            )
        opening = game._opening()
        memory = incremental.new_memory(self._weights, opening.length)
        settings = {"beta": self.beta, "weights": self._weights, "memory": memory}
        return partial(incremental.network_games, opening, **settings)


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


class ModelPlayer(Player):
    """Plays move i with probability ∝ exp(beta * v_i), for any model of the 94×94 image.

    A torch module gives a value, a policy or both, as docs/experiments.md says. Any other function
    gets the images after each legal move, as booleans of (moves, 94, 94), and returns their values.
    """

    _compiled = False

    def __init__(self, model: Callable[[Any], Any], beta: float = 10.0) -> None:
        self.model, self.beta, judge = model, finite_number("beta", beta), Judge(model)
        self._judge: Callable[[str], Judge] = lambda _variant: judge

    @checked
    def estimates(self, game: Game) -> np.ndarray:
        """The v of each of `game.legal_moves()`."""
        return _scores(self._judge(game.variant), game)

    def _kernel(self, game: Game) -> Kernel:
        self._judge(game.variant)  # So that a missing model shows before any game.
        return _python_games(game, partial(_weighted_move, self.estimates, self.beta))


class ImagePlayer(ModelPlayer):
    """A `ModelPlayer` of notebook 11's network, or of another module or its file."""

    def __init__(self, model: Any = IMAGE, beta: float = 10.0) -> None:
        self.model, self.beta = model, finite_number("beta", beta)
        self._judge = cache(lambda variant: Judge(network_for(variant, model)))


class FunctionPlayer(Player):
    """`choose(game)`, or `choose(game, rng)` with a generator that is seeded anew for each game."""

    _compiled = False

    def __init__(self, choose: Callable[..., Move]) -> None:
        self.choose = choose

    def _kernel(self, game: Game) -> Kernel:
        try:
            inspect.signature(self.choose).bind(game)
        except TypeError:
            return _python_games(game, lambda position, _bits, rng: self.choose(position, rng))
        return _python_games(game, lambda position, *_: self.choose(position))


def _scores(judge: Judge, game: Game) -> np.ndarray:
    return np.empty(0) if game.is_over else judge.scores([game._opening_to_judge()])[0]


def _weighted_move(
    values: Callable[[Game], np.ndarray], beta: float, game: Game, bits: int, _rng: Any
) -> Move:
    moves = game.legal_moves()
    return moves[engine.weighted_choice(values(game), len(moves), beta, bits)]


def _python_games(game: Game, choose: Callable[[Game, int, np.random.Generator], Move]) -> Kernel:
    def play(games: Games) -> None:
        key, first, scores, history = games
        for index in range(len(scores)):
            trial, rng = game.copy(), np.random.default_rng([key, first + index])
            while not trial.is_over:
                bits = engine.random_bits(key, first + index, trial.score - game.score)
                trial.play(choose(trial.copy(), bits, rng))
            scores[index] = trial.score - game.score
            history[index % len(history), : scores[index]] = trial._played[game.score :]

    return play


def as_player(player: Strategy) -> Player:
    if isinstance(player, Player):
        return player
    if isinstance(player, type) or not callable(player):
        raise MorpionError(
            f"expected a player, such as RandomPlayer(), or a function, not {brief(player)}"
        )
    return FunctionPlayer(player)


def seed_key(seed: int) -> int:
    return engine.random_key(whole_number("seed", seed, 0))
