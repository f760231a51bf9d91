"""The searches as their papers give them: recursive, and slow. They share only the rng."""

import math
from collections import defaultdict
from itertools import accumulate

from morpion_lib.core import engine


class Spent(Exception):
    """The budget of playouts has run out."""


class PlainSearch:
    def __init__(self, seed, budget):
        self.key, self.budget = engine.random_key(seed), budget
        self.playouts, self.improvements, self.best = 0, [], None

    def playout(self, game, choose, first_turn):
        if self.playouts == self.budget:
            raise Spent
        game = game.copy()
        while moves := game.legal_moves():
            chance = engine.random_bits(self.key, self.playouts, game.score - first_turn) / 2**32
            game.play(choose(game, moves, chance))
        self.playouts += 1
        if self.best is None or game.score > self.best.score:
            self.best = game
            self.improvements.append((game.score, self.playouts))
        return game

    def nmcs(self, level, game, first_turn):
        if level == 0 or game.is_over:
            return self.playout(game, lambda _, moves, u: moves[int(u * len(moves))], first_turn)
        game, best = game.copy(), None
        while moves := game.legal_moves():
            for move in moves:
                found = self.nmcs(level - 1, game.copy().play(move), first_turn)
                if best is None or found.score > best.score:
                    best = found
            game.play(best.history[game.score])
        return best

    def nrpa(self, level, origin, weights):
        def choose(game, moves, chance):
            running = list(accumulate(math.exp(weights[tuple(game.line(m))]) for m in moves))
            return moves[sum(total <= chance * running[-1] for total in running)]

        if level == 0:
            return self.playout(origin, choose, origin.score)
        best = None
        for _ in range(100):
            found = self.nrpa(level - 1, origin, weights)
            if best is None or found.score >= best.score:
                best = found
            weights = adapt(weights, origin, best)
        return best


def no_weights():
    return defaultdict(float)


def adapt(weights, origin, target):
    adapted, game = weights.copy(), origin.copy()
    for played in target.history[origin.score :]:
        lines = [tuple(game.line(move)) for move in game.legal_moves()]
        total = sum(math.exp(weights[line]) for line in lines)
        for line in lines:
            adapted[line] -= math.exp(weights[line]) / total
        adapted[tuple(game.line(played))] += 1
        game.play(played)
    return adapted


_SOLVED = {}  # Several methods are held to the same endings.


def longest(game):
    """The best final score, by trying everything."""
    known = _SOLVED.setdefault((game.variant, game.start), {})
    position = frozenset(game.history)
    if position not in known:
        after = (longest(game.copy().play(move)) for move in game.legal_moves())
        known[position] = max(after, default=game.score)
    return known[position]
