"""Many search trees in flat arrays, for connect games. Internal; web/static/search.js is its twin.

A position is the list of its moves. A value is for the player to move, so a move is worth minus
the value of the position after it. A value that is not known exactly is NaN.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.kernels import kernel, lean

RUNNING, WAITING, DONE = range(3)
WIN = 1.0  # No value is higher.
_FPU_REDUCTION = 0.1  # First-play urgency: an untried move is valued this far below its node.


class Trees(NamedTuple):
    """Node 0 is a tree's root, and an edge is one of a node's moves."""

    moves: np.ndarray  # [tree, node, edge] The cell played.
    priors: np.ndarray  # [tree, node, edge] The policy's probability.
    visits: np.ndarray  # [tree, node, edge] The simulations that took it.
    totals: np.ndarray  # [tree, node, edge] The sum of their returns.
    proofs: np.ndarray  # [tree, node, edge] Its exact value, or NaN.
    children: np.ndarray  # [tree, node, edge] The node that it leads to, or 0 for none yet.
    counts: np.ndarray  # [tree, node] The number of edges.
    estimates: np.ndarray  # [tree, node] The network's value.
    search_path: np.ndarray  # [tree, step, 2] The node and the edge, on the way to the leaf.
    steps: np.ndarray  # [tree] The length of that path.
    nodes: np.ndarray  # [tree] The number in use.
    simulations: np.ndarray  # [tree] The number done.
    proven: np.ndarray  # [tree] The root's exact value, or NaN.
    status: np.ndarray  # [tree] RUNNING, WAITING for the network, or DONE.


class Leaves(NamedTuple):
    """One position for each tree. The game fills in all but the first two."""

    paths: np.ndarray  # [tree, turn] The cells played, from the empty board on.
    lengths: np.ndarray  # [tree] Their number.
    moves: np.ndarray  # [tree, edge] Those worth trying. If the value is exact, all are as good.
    counts: np.ndarray  # [tree] Their number.
    exact: np.ndarray  # [tree] The value, if the rules tell it, or NaN.
    keys: np.ndarray  # [tree] The position's hash.
    planes: np.ndarray  # [tree, plane, row, column] What the network sees.


class Cache(NamedTuple):
    """The network's answers, by the low bits of a position's key."""

    keys: np.ndarray  # [slot] The whole key, or 0 for none.
    values: np.ndarray  # [slot]
    priors: np.ndarray  # [slot, edge]


def new_trees(trees: int, simulations: int, width: int, longest: int) -> Trees:
    nodes = 2 * simulations + 2  # Forced moves may take as many nodes again.
    edge_types = np.int16, np.float32, np.int32, np.float64, np.float32, np.int32
    arrays = (
        *(np.zeros((trees, nodes, width), kind) for kind in edge_types),
        *(np.zeros((trees, nodes), kind) for kind in (np.int32, np.float64)),
        np.zeros((trees, longest + 1, 2), np.int32),
        *(np.zeros(trees, kind) for kind in (np.int32, np.int32, np.int32, np.float64, np.int8)),
    )
    return Trees._make(arrays)


def new_leaves(trees: int, width: int, longest: int, shape: tuple[int, ...]) -> Leaves:
    return Leaves(
        np.zeros((trees, longest + 1), np.int16),
        np.zeros(trees, np.int32),
        np.zeros((trees, width), np.int16),
        np.zeros(trees, np.int32),
        np.zeros(trees),
        np.zeros(trees, np.int64),
        np.zeros((trees, *shape), np.uint8),
    )


def place(leaves: Leaves, positions: Sequence[Sequence[int]]) -> None:
    for index, moves in enumerate(positions):
        leaves.paths[index, : len(moves)] = moves
        leaves.lengths[index] = len(moves)


def new_cache(bits: int, width: int) -> Cache:
    size = 1 << bits
    return Cache(np.zeros(size, np.int64), np.zeros(size, "f"), np.zeros((size, width), "f"))


@lean
def select(trees: Trees, tree: int, node: int, exploration: float) -> int:
    """The edge of the highest mean value plus a bonus for its prior and few visits (PUCT)."""
    count = trees.counts[tree, node]
    visits = 1
    total = trees.estimates[tree, node]
    for edge in range(count):
        if not trees.proofs[tree, node, edge] <= -WIN:
            visits += trees.visits[tree, node, edge]
            total += trees.totals[tree, node, edge]
    untried, weight = total / visits - _FPU_REDUCTION, exploration * np.sqrt(visits)
    choice, best = 0, -np.inf
    for edge in range(count):
        tries, value = trees.visits[tree, node, edge], np.float64(trees.proofs[tree, node, edge])
        if np.isnan(value):
            value = trees.totals[tree, node, edge] / tries if tries else untried
        elif value <= -WIN:
            continue
        value += weight * trees.priors[tree, node, edge] / (1 + tries)
        if value > best:
            choice, best = edge, value
    return choice


@lean
def _proof(trees: Trees, tree: int, node: int) -> float:
    """A node is proven by a winning move, or when all its moves are."""
    best, all_proven = -np.inf, True
    for edge in range(trees.counts[tree, node]):
        proof = trees.proofs[tree, node, edge]
        if np.isnan(proof):
            all_proven = False
        else:
            best = max(best, proof)
    return best if all_proven or best >= WIN else np.nan


@lean
def backward(trees: Trees, tree: int, q_value: float, exact: bool) -> None:
    """End a simulation: add a visit and a return to each edge from the leaf up to the root.

    `q_value` is the return of the last edge. If it is `exact`, proofs go up as far as they hold.
    """
    for step in range(trees.steps[tree] - 1, -1, -1):
        node, edge = trees.search_path[tree, step, 0], trees.search_path[tree, step, 1]
        trees.visits[tree, node, edge] += 1
        trees.totals[tree, node, edge] += q_value
        if exact:
            trees.proofs[tree, node, edge] = q_value
            proof = _proof(trees, tree, node)
            exact = not np.isnan(proof)
            if exact:
                q_value = proof
                if step == 0:
                    trees.proven[tree] = proof
        q_value = -q_value
    trees.simulations[tree] += trees.steps[tree] > 0


@kernel
def simulate(trees: Trees, leaves: Leaves, simulations: int, exploration: float) -> np.ndarray:
    """Take each running tree down to a new leaf. Returns the trees that got to one."""
    for tree in np.flatnonzero(trees.status == RUNNING):
        root_length = leaves.lengths[tree] - trees.steps[tree]
        while trees.nodes[tree]:
            if trees.simulations[tree] >= simulations or not np.isnan(trees.proven[tree]):
                trees.status[tree] = DONE
                break
            node = 0
            step = 0
            proof = np.nan
            while step == 0 or (node and np.isnan(proof)):
                edge = select(trees, tree, node, exploration)
                trees.search_path[tree, step, 0], trees.search_path[tree, step, 1] = node, edge
                leaves.paths[tree, root_length + step] = trees.moves[tree, node, edge]
                proof, node = trees.proofs[tree, node, edge], trees.children[tree, node, edge]
                step += 1
            trees.steps[tree], leaves.lengths[tree] = step, root_length + step
            if np.isnan(proof):
                break
            backward(trees, tree, proof, False)
    return np.flatnonzero(trees.status == RUNNING)


@lean
def expand(trees: Trees, leaves: Leaves, tree: int, priors: np.ndarray, value: float) -> None:
    """Make the leaf a node."""
    node, step = trees.nodes[tree], trees.steps[tree] - 1
    trees.nodes[tree] += 1
    if node:
        parent, edge = trees.search_path[tree, step, 0], trees.search_path[tree, step, 1]
        trees.children[tree, parent, edge] = node
    trees.counts[tree, node], trees.estimates[tree, node] = leaves.counts[tree], value
    for edge in range(leaves.counts[tree]):
        trees.moves[tree, node, edge] = leaves.moves[tree, edge]
        trees.priors[tree, node, edge] = priors[edge]
        trees.visits[tree, node, edge] = trees.children[tree, node, edge] = 0
        trees.totals[tree, node, edge], trees.proofs[tree, node, edge] = 0, leaves.exact[tree]


@kernel
def resolve_leaves(trees: Trees, leaves: Leaves, which: np.ndarray, cache: Cache) -> None:
    """Deal with the leaves that need no network, and leave the others waiting."""
    even = np.ones(leaves.moves.shape[1], np.float32)
    for tree in which:
        exact, slot = leaves.exact[tree], leaves.keys[tree] & len(cache.keys) - 1
        has_room = 0 < trees.nodes[tree] <= 2 * trees.simulations[tree] + 1
        if not np.isnan(exact):
            if trees.nodes[tree] == 0:
                expand(trees, leaves, tree, even, exact)
                trees.proven[tree] = exact
            backward(trees, tree, -exact, True)
        elif leaves.counts[tree] == 1 and has_room:  # A forced move: this simulation goes on.
            expand(trees, leaves, tree, even, 0.0)
        elif cache.keys[slot] == leaves.keys[tree]:
            _use_evaluation(trees, leaves, tree, cache)
        else:
            trees.status[tree] = WAITING


@lean
def _use_evaluation(trees: Trees, leaves: Leaves, tree: int, cache: Cache) -> None:
    slot = leaves.keys[tree] & len(cache.keys) - 1
    value = np.float64(cache.values[slot])
    expand(trees, leaves, tree, cache.priors[slot], value)
    backward(trees, tree, -value, False)
    trees.status[tree] = RUNNING


@kernel
def receive_evaluations(
    trees: Trees, leaves: Leaves, which: np.ndarray, outputs: tuple, cache: Cache
) -> None:
    """Take the network's answers for the waiting trees."""
    logits, values = outputs
    for row, tree in enumerate(which):
        slot, count = leaves.keys[tree] & len(cache.keys) - 1, leaves.counts[tree]
        own = logits[row][leaves.moves[tree, :count]].astype(np.float64)
        odds = np.exp(own - own.max())
        cache.keys[slot], cache.values[slot] = leaves.keys[tree], values[row]
        cache.priors[slot, :count] = odds / odds.sum()
        _use_evaluation(trees, leaves, tree, cache)
