"""Tree search from many positions at once, with their leaves evaluated in one batch. Internal."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..util.errors import MorpionError
from . import tree
from .connect import Connect
from .tree import WIN

# Planes, to a logit for each move and a value.
Evaluate = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
MAX_SIMULATIONS = 20_000
_NOISE_SHARE, _NOISE_WEIGHT = 0.25, 10.0  # Dirichlet's alpha is the weight / the number of moves.
_FULL_BATCH = 0.9


class SearchResult(NamedTuple):
    """What the search found: a row for each position, padded to the game's width."""

    moves: np.ndarray  # [position, edge] The cell.
    visit_shares: np.ndarray  # [position, edge] They sum to 1, without the moves proven worse.
    values: np.ndarray  # [position] Of the most visited move.
    proven: np.ndarray  # [position] Whether that value is exact.
    planes: np.ndarray  # [position, plane, row, column] What the network saw.


class Search:
    """Room for `batch` trees, and a cache of the answers of `evaluate`."""

    def __init__(
        self, game: Connect, evaluate: Evaluate, batch: int, simulations: int, exploration: float
    ) -> None:
        self._game = game
        self._evaluate = evaluate
        self._exploration = float(exploration)
        self._trees = tree.new_trees(batch, simulations, game.width, game.longest)
        self._leaves = tree.new_leaves(batch, game.width, game.longest, game.shape)
        self._cache = tree.new_cache(min(18, (8 * batch * simulations).bit_length()), game.width)
        self.simulations = 0

    def forget(self) -> None:
        """Call this when the network has changed."""
        self._cache.keys.fill(0)

    def __call__(
        self,
        positions: Sequence[Sequence[int]],
        simulations: int,
        noise: np.random.Generator | None = None,
    ) -> SearchResult:
        trees, size = self._trees, len(positions)
        tree.place(self._leaves, positions)
        for counter in (trees.steps, trees.nodes, trees.simulations):
            counter.fill(0)
        trees.proven.fill(np.nan)
        self._grow(size, 0)
        planes, counts = self._leaves.planes[:size].copy(), trees.counts[:size, 0].copy()
        offered = np.arange(self._game.width) < counts[:, None]
        if noise:
            alpha = _NOISE_WEIGHT / counts.clip(1)[:, None]
            draws = noise.gamma(alpha, size=offered.shape) * offered
            draws /= draws.sum(axis=1, keepdims=True).clip(1e-30)
            trees.priors[:size, 0] += _NOISE_SHARE * (draws - trees.priors[:size, 0])
        self._grow(size, simulations)
        self.simulations += int(trees.simulations.sum())
        return self._result(offered, planes)

    def _grow(self, size: int, simulations: int) -> None:
        trees = self._trees
        leaves = self._leaves
        cache = self._cache
        trees.status[:size], trees.status[size:] = tree.RUNNING, tree.DONE
        while True:
            which = tree.simulate(trees, leaves, simulations, self._exploration)
            self._game._observe(leaves, which)
            tree.resolve_leaves(trees, leaves, which, cache)
            waiting = np.flatnonzero(trees.status == tree.WAITING)
            if not (unfinished := np.count_nonzero(trees.status != tree.DONE)):
                return
            if len(waiting) >= _FULL_BATCH * unfinished:
                logits, values = self._evaluate(leaves.planes[waiting])
                if not np.isfinite(logits.sum() + values.sum()):
                    raise MorpionError("the network's output is not finite: has training diverged?")
                tree.receive_evaluations(trees, leaves, waiting, (logits, values), cache)

    def _result(self, offered: np.ndarray, planes: np.ndarray) -> SearchResult:
        trees, size = self._trees, len(offered)
        moves, priors = trees.moves[:size, 0], trees.priors[:size, 0]
        visits, totals = trees.visits[:size, 0], trees.totals[:size, 0]
        proofs = trees.proofs[:size, 0]
        proven = ~np.isnan(trees.proven[:size])
        lost = proofs <= -WIN
        good = offered & np.where(proven[:, None], proofs == trees.proven[:size, None], ~lost)
        # The prior breaks ties.
        visit_shares = good * (visits + 1e-3 * priors.astype(float) + 1e-9)
        visit_shares /= visit_shares.sum(axis=1, keepdims=True).clip(1e-30)
        best = np.arange(size), visit_shares.argmax(axis=1)
        tries = visits[best]
        means = np.where(tries, totals[best] / tries.clip(1), trees.estimates[:size, 0])
        values = np.where(np.isnan(proofs[best]), means, proofs[best])
        values = np.where(proven, trees.proven[:size], values)
        return SearchResult(moves * offered, visit_shares, values, proven, planes)
