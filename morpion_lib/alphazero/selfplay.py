"""Games against itself, many at once, and the examples that they leave. Internal."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..util.tensors import Arrays
from .connect import Connect
from .recipe import Recipe
from .search import Search

_LEVEL, _DRAW_CHANCE = 0.15, 0.12  # A value this near zero is level. The chance is for each move.


@dataclass
class Episode:
    """A game under way, with a row for each move that was searched."""

    moves: list[int]
    rows: list[Arrays] = field(default_factory=list)


def row_shapes(game: Connect) -> dict[str, tuple[tuple[int, ...], type]]:
    return {
        "planes": ((-(-int(np.prod(game.shape)) // 8),), np.uint8),  # A bit each.
        "moves": ((game.width,), np.int16),
        "shares": ((game.width,), np.float16),
        "effort": ((), np.float32),  # The share of a full search that it got.
        "greedy": ((), np.bool_),  # Whether the most visited move was played.
        "value": ((), np.float32),  # The search's value, until the game's end makes it a target.
        "outcome": ((), np.float32),
    }


def stacked(game: Connect, rows: list[Arrays]) -> Arrays:
    return {
        name: np.array([row[name] for row in rows], kind).reshape(len(rows), *shape)
        for name, (shape, kind) in row_shapes(game).items()
    }


def new_episode(game: Connect, recipe: Recipe, rng: np.random.Generator) -> Episode:
    """A game begins with some random moves, more often few than many."""
    moves: list[int] = []
    for _ in range(int(rng.random() ** 2 * (recipe.random_moves + 1))):
        before = game._leaves([moves])
        move = int(rng.choice(before.moves[0, : before.counts[0]]))
        if not np.isnan(game._leaves([[*moves, move]]).exact[0]):
            break
        moves.append(move)
    return Episode(moves)


def play_a_move(
    game: Connect,
    recipe: Recipe,
    search: Search,
    episodes: list[Episode],
    rng: np.random.Generator,
) -> Iterator[tuple[int, Arrays]]:
    """Move in every game. Yields the index and the examples of each one that has ended."""
    # Every game gets the same effort, so that batches stay full.
    full = rng.random() < recipe.full_searches
    simulations = recipe.simulations if full else max(1, recipe.simulations // 6)
    found = search([episode.moves for episode in episodes], simulations, rng)
    packed = np.packbits(found.planes.reshape(len(episodes), -1), axis=1)
    for index, episode in enumerate(episodes):
        visit_shares = found.visit_shares[index]
        choice = best = visit_shares.argmax()
        if len(episode.rows) < recipe.sampled_moves:
            choice = rng.choice(len(visit_shares), p=visit_shares)
        effort = 1 if found.proven[index] else simulations / recipe.simulations
        row: list[Any] = [packed[index], found.moves[index], visit_shares, effort, choice == best]
        row += [found.values[index], 0]
        episode.rows.append(dict(zip(row_shapes(game), row, strict=True)))
        episode.moves.append(int(found.moves[index, choice]))
    after = game._leaves([episode.moves for episode in episodes])
    last_values = np.where(after.counts == 0, after.exact, np.nan)
    if recipe.draws_after is not None:  # A few go on, so that the network still meets full boards.
        is_level = (after.lengths > recipe.draws_after) & (abs(found.values) < _LEVEL)
        is_drawn = is_level & (after.counts > 0) & (rng.random(len(episodes)) < _DRAW_CHANCE)
        last_values[is_drawn] = 0
    for index in np.flatnonzero(~np.isnan(last_values)).tolist():
        examples = stacked(game, episodes[index].rows)
        compute_targets(examples, last_values[index], recipe.td_lambda)
        yield index, examples


def compute_targets(examples: Arrays, last_value: float, td_lambda: float) -> None:
    """Fill in the outcomes, and turn the search's values into λ-returns."""
    outcome = target = last_value
    for turn in reversed(range(len(examples["value"]))):
        outcome = examples["outcome"][turn] = -outcome
        # What follows a move made only to explore says little about the position.
        weight = td_lambda if examples["greedy"][turn] or td_lambda == 1 else 0
        target = weight * -target + (1 - weight) * examples["value"][turn]
        examples["value"][turn] = target
