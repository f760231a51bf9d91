"""Labelled positions from games, and the three ways to feed them to a network."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core import engine, playouts
from ..core.game import Game
from ..core.kernels import kernel
from ..core.rules import off_board, rules_for
from ..core.starts import Start
from ..util.arguments import checked
from ..util.errors import MorpionError, brief, given_list, one_of, whole_number
from ..util.machine import check_memory
from . import drawing
from .encoding import orient

_SPLITS = ("train", "validation", "test")
_STEPS = np.array(engine.STEPS)
MAX_BATCH = 20_000
POLICY_SHAPE = (4, drawing.SIZE, drawing.SIZE)  # [direction, row, column] of a line's third dot


class Batch(NamedTuple):
    """Positions, and what a network may learn about them."""

    images: np.ndarray  # (positions, height, width) booleans, by default each at the top left
    counts: np.ndarray  # (positions,): legal moves, or whatever other labels are learned
    middles: np.ndarray  # (positions, rows, columns): legal moves with their line's middle there
    stages: np.ndarray  # (positions,): moves played


Feed = Callable[[int], Batch]
StageRule = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def final_or_not(scores: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Final grids alternate with earlier ones, of which two in three are next-to-last."""
    kind = np.arange(len(scores)) % 6
    earlier = np.where(kind == 5, random.integers(np.maximum(scores, 1)), scores - 1)
    return np.where(kind % 2 == 0, scores, np.maximum(earlier, 0))


def any_stage(scores: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Any stage of each game, from the start to the end, with equal chances."""
    return random.integers(scores + 1)


@dataclass(frozen=True)
class Positions:
    """An endless, numbered supply of batches: `positions(7)` is always the same batch.

    A game gives `per_game` neighbouring positions, at the stages that `stage_rule` picks. The
    splits "train", "validation" and "test" play their games from unrelated random streams.
    Images are as small as they can be, or with `size` just as `to_image(game, size)` draws them.
    """

    stage_rule: StageRule
    batch_size: int
    split: str = "train"
    seed: int = 0
    variant: str = "5T"
    start: Start = "cross"
    per_game: int = 1
    size: int | None = None

    def __post_init__(self) -> None:
        whole_number("batch_size", self.batch_size, 1, MAX_BATCH)
        whole_number("per_game", self.per_game, 1)
        whole_number("seed", self.seed, 0)
        if self.size is not None:
            whole_number("size", self.size, 1, engine.SIZE)
        object.__setattr__(self, "split", one_of("split", self.split, _SPLITS))

    def __call__(self, index: int) -> Batch:
        opening = rules_for(self.variant, self.start).opening
        key = engine.random_key(self.seed, _SPLITS.index(self.split), index)
        games = np.arange(self.batch_size) // self.per_game
        scores = np.empty(games[-1] + 1, np.int16)
        history = np.empty((len(scores), engine.MAX_SCORE), np.int32)
        playouts.random_games(opening, playouts.Games(key, 0, scores, history))
        if scores.min() == engine.OFF_BOARD:
            raise off_board(f"a game of batch {index}")
        history, scores = history[games, : scores.max()], scores[games]
        stages = self.stage_rule(scores.astype(np.int64), np.random.default_rng(key))
        if stages.shape != scores.shape or ((stages < 0) | (stages > scores)).any():
            raise MorpionError("the stage rule must give each game a stage from 0 to its score")
        images, counts, middles = draw_stages(opening, history, stages, self.size or 0)
        if self.size and max(middles.shape[1:]) > self.size:
            raise MorpionError(f"a game of batch {index} spans more cells than size {self.size}")
        return Batch(images, counts, middles, stages)

    def first(self, positions: int) -> Iterator[Batch]:
        """The batches that hold the first `positions` positions, one at a time."""
        for index, done in enumerate(range(0, positions, self.batch_size)):
            yield Batch(*(column[: positions - done] for column in self(index)))


@checked
def to_images(games: Iterable[Game]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The 94×94 image of each game, and where a policy has the logit of each of its legal moves."""
    return drawing.draw_positions([game._opening() for game in given_list("games", games, Game)])


@checked
def positions_of(games: Iterable[Game]) -> tuple[np.ndarray, np.ndarray]:
    """The 94×94 image of every stage of some games, and the moves that remained after each."""
    openings = [game._opening() for game in given_list("games", games, Game)]
    count = sum(len(each.played) + 1 for each in openings)
    check_memory(f"{count:,} images", count * drawing.SIDE**2, 0, "give fewer games")
    stages, remained = [], []
    for whole in openings:
        for turn in range(len(whole.played) + 1):
            stages.append(whole._replace(played=whole.played[:turn], moves=whole.moves[:0]))
            remained.append(len(whole.played) - turn)
    return drawing.draw_positions(stages)[0], np.array(remained, np.int64)


@checked
def targets_from_teacher(
    positions: Iterable[Game], teacher: Callable[[Game], ArrayLike]
) -> tuple[np.ndarray, np.ndarray]:
    """The image of each position that has a legal move, and labels for a policy.

    `teacher(game)` gives the moves to come after each legal move. The labels have those where a
    policy has its logits, and minus infinity at every line that is not legal.
    """
    games = [game for game in given_list("positions", positions, Game) if not game.is_over]
    return _targets(games, map(teacher, games))


@checked
def targets_from_games(games: Iterable[Game]) -> tuple[np.ndarray, np.ndarray]:
    """Like `targets_from_teacher`, for the position before every move of some games.

    A move that the game plays, now or later, leads to the same end, so its label is the moves
    that remained. Nothing is known to follow any other, so its label is 0.
    """
    positions, estimates = [], []
    for game in given_list("games", games, Game):
        played, position = set(game.history), game.copy().undo(game.score)
        for turn, next_move in enumerate(game.history, 1):
            positions.append(position.copy())
            estimates.append([(game.score - turn) * (m in played) for m in position.legal_moves()])
            position.play(next_move)
    return _targets(positions, estimates)


def _targets(games: list[Game], estimates: Iterable[ArrayLike]) -> tuple[np.ndarray, np.ndarray]:
    size = drawing.SIDE**2 + 4 * int(np.prod(POLICY_SHAPE))
    check_memory(f"{len(games):,} positions", len(games) * size, 0, "give fewer at a time")
    images, actions = to_images(games)
    labels = np.full((len(games), *POLICY_SHAPE), -np.inf, np.float32)
    for own, legal, given in zip(labels, actions, estimates, strict=True):
        if np.shape(given) != legal.shape or not np.isfinite(given := np.asarray(given)).all():
            raise MorpionError(
                f"the teacher must give {len(legal)} finite numbers, one for each legal move, "
                f"not {brief(given)}"
            )
        own.flat[legal] = given
    return images, labels


def static(positions: Feed, batches: int) -> Feed:
    """Make a fixed number of batches once, and go round them."""
    whole_number("batches", batches, 1)
    stored = cache(positions)
    return lambda step: stored(step % batches)


def dynamic(positions: Feed) -> Feed:
    """Make a new batch for every step."""
    return positions


def hybrid(positions: Feed) -> Feed:
    """Use each batch in its 8 orientations, then drop it."""
    latest = lru_cache(maxsize=1)(positions)

    def feed(step: int) -> Batch:
        batch = latest(step // 8)
        turn = step % 8
        return batch._replace(
            images=orient(batch.images, turn), middles=orient(batch.middles, turn)
        )

    return feed


@kernel
def draw_stages(
    opening: engine.Opening, history: np.ndarray, stages: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `images`, `counts` and `middles` of each game at its stage."""
    dots = opening.dots
    length = opening.length
    reach = opening.reach
    width = height = size
    for game, stage in enumerate(stages):
        _, _, columns, rows = drawing.frame(dots, history[game, :stage], size)
        width, height = max(width, columns), max(height, rows)

    images = np.zeros((len(stages), 3 * height - 2, 3 * width - 2), np.bool_)
    counts, middles = np.empty_like(stages), np.zeros((len(stages), height, width), np.float32)
    board, moves = np.empty_like(opening.board), np.empty(engine.MAX_MOVES, np.int32)
    for game, stage in enumerate(stages):
        left, top, _, _ = drawing.frame(dots, history[game, :stage], size)
        drawing.draw(images[game], dots, history[game, :stage], length, left, top)
        count = engine.restart(board, moves, opening.board, opening.moves)
        for move in history[game, :stage]:
            count = engine.play(board, moves, count, move, length, reach)
        counts[game] = count
        for move in moves[:count]:
            x, y, direction, position = engine.unpack(move)
            dx, dy = _STEPS[direction]
            for middle in ((length - 1) // 2, length // 2):  # A line of four has two middle dots.
                step = middle - position
                middles[game, y - top + step * dy, x - left + step * dx] += 0.5
    return images, counts, middles
