"""What a value trained on, for experiments with it."""

from dataclasses import replace

import numpy as np

from ...cnn import datasets
from ...core import engine
from ...core.game import Game
from ...util.arguments import checked
from ...util.errors import whole_number
from ...util.tensors import Arrays
from .. import evaluator
from ..model import ValueModel, layers_of
from . import demonstrations, gradients, selfplay
from .learning import EXAMPLES, Recipe
from .start_table import StartTable, opening_from

NO_DEMONSTRATIONS = np.zeros((0, demonstrations.COLUMNS), np.int32)


@checked
def examples(
    model: ValueModel, recipe: Recipe, index: int, games: int, per_game: int, seed: int = 0
) -> tuple[datasets.Batch, np.ndarray]:
    """Batch number `index` of positions from games from perturbed crosses, with estimates.

    The batch's `counts` are the training targets: λ-returns, or with a `td_lambda` of 1 the moves
    that really remained.
    """
    seed, index = whole_number("seed", seed, 0), whole_number("index", index, 0)
    whole_number("games", games, 1, datasets.MAX_BATCH)
    whole_number("per_game", per_game, 1, datasets.MAX_BATCH // games)
    key = engine.random_key(seed, EXAMPLES, index)
    position = evaluator.new_position()
    weights = model._weights
    settings = recipe._self_play_settings(StartTable(model.variant), NO_DEMONSTRATIONS)
    rng = np.random.default_rng(key)
    images: list[np.ndarray] = []
    columns: list[list] = []
    game = 0
    while len(columns) < games:
        dots, first, score = selfplay.play_episode(weights, position, settings, key, game)
        game += 1
        if first == score:
            continue
        selfplay.returns(weights, position, score, float(recipe.td_lambda))
        turns = rng.integers(first, score, per_game)
        history = np.tile(position.played[:score], (per_game, 1))
        images.extend(
            datasets.draw_stages(opening_from(settings.cross, dots), history, turns, 0)[0]
        )
        estimates = [evaluator.value_of(weights.layers, position.sums, turn) for turn in turns]
        columns.append([position.values[turns], turns, estimates])
    height, width = np.max([image.shape for image in images], axis=0)
    stack = np.zeros((len(images), height, width), bool)
    for sheet, image in zip(stack, images, strict=True):
        sheet[: len(image), : image.shape[1]] = image
    targets, stages, outputs = np.concatenate(columns, axis=1, dtype=np.float32)
    return datasets.Batch(stack, targets, np.zeros((len(stack), 0, 0)), stages.astype(int)), outputs


@checked
def training_game(model: ValueModel, recipe: Recipe, seed: int = 0) -> tuple[Game, Arrays]:
    """One game of the first output from the plain cross, and its loss's gradient by layer."""
    plain, table = replace(recipe, added=0, removed=0, random_moves=0), StartTable(model.variant)
    settings = plain._self_play_settings(table, NO_DEMONSTRATIONS)
    weights, key = model._weights, engine.random_key(seed, EXAMPLES)
    games = selfplay.play_games(weights, settings, key, np.arange(1))
    gradient = evaluator.Layers(*map(np.zeros_like, layers_of(model.parameters)))
    loss = gradients.Loss(float(recipe.td_lambda))
    gradients.learn(weights, table.cross, gradients.end_to_end(games), loss, gradient)
    moves = map(Game(model.variant)._decode, selfplay.unpacked(games[0])[2].tolist())
    return Game(model.variant, moves=moves), gradient._asdict()
