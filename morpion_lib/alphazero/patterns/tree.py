"""Tree search for one player, with the network compiled into it. Internal.

A node stands for a position, and its value is the final score expected from there. Nodes and
edges are numbered as they are made, so a parent always comes before its children.
"""

from typing import Any, NamedTuple

import numpy as np

from ...core import engine, lanes
from ...core.engine import MAX_MOVES, MAX_SCORE, Opening
from ...core.kernels import kernel, lean
from ...search.search_state import copy_moves, new_record
from ...value import evaluator
from ...value.evaluator import WIDTH, Position, wide
from ...value.playouts import MOVE, walk
from .policy import Network, find_priors

FPU_REDUCTION = 0.5  # An untried move is valued this many moves below its position.
_NODES_A_SIMULATION, _EDGES_A_NODE = 12, 20  # The room for a tree that is kept from move to move.


class Tree(NamedTuple):
    sums: np.ndarray  # [node, channel] The value's input.
    visits: np.ndarray  # [node]
    totals: np.ndarray  # [node] The sum of its visits' values.
    first_edges: np.ndarray  # [node] Its edges end where the next node's begin.
    renumbered: np.ndarray  # [node] Working memory, for dropping the branches not played.
    moves: np.ndarray  # [edge]
    priors: np.ndarray  # [edge]
    children: np.ndarray  # [edge] Its node, or 0 for none.
    path: np.ndarray  # [turn] The moves played, and then those of a simulation.
    visited: np.ndarray  # [turn] The nodes on that path.
    undo_stack: np.ndarray  # [turn, 2] As `walk` keeps it.
    best: np.ndarray  # [turn] The longest game that a simulation has finished.
    stage: Any  # A record: the `root`, its `turn`, the `nodes` and `edges` used, the `best` score.


class Searcher(NamedTuple):
    network: Network
    simulations: int
    exploration: float
    noise: float  # Its share of the root's priors.


def new_tree(simulations: int) -> Tree:
    nodes = _NODES_A_SIMULATION * simulations + 2
    edges = _EDGES_A_NODE * nodes + 3 * MAX_MOVES
    return Tree(
        sums=np.empty((nodes, WIDTH), np.float32),
        visits=np.zeros(nodes + 1, np.int32),
        totals=np.zeros(nodes + 1),
        first_edges=np.zeros(nodes + 1, np.int32),
        renumbered=np.zeros(nodes + 1, np.int32),
        moves=np.empty(edges, np.int32),
        priors=np.empty(edges, np.float32),
        children=np.empty(edges, np.int32),
        path=np.empty(MAX_SCORE + 1, np.int32),
        visited=np.empty(MAX_SCORE + 1, np.int32),
        undo_stack=np.zeros((MAX_SCORE + 1, 2), np.int64),
        best=np.empty(MAX_SCORE, np.int32),
        stage=new_record("root", "turn", "nodes", "edges", "best"),
    )


@lean
def _expand(searcher: Searcher, start: Opening, position: Position, tree: Tree, turn: int) -> float:
    """Make a node of the position, whose sums are in place. Returns the network's final score."""
    node, first = tree.stage.nodes, tree.stage.edges
    count = engine.find_moves(position.board, position.moves, position.spare, start.length)
    find_priors(searcher.network, position, count, start.length)
    for index in range(count):
        edge = first + index
        tree.moves[edge], tree.priors[edge] = position.moves[index], position.values[index]
        tree.children[edge] = 0
    tree.first_edges[node], tree.first_edges[node + 1] = first, first + count
    tree.visits[node] = 0
    tree.totals[node] = 0
    tree.visited[turn] = node
    tree.stage.nodes, tree.stage.edges = node + 1, first + count
    if count:
        return turn + max(1.0, evaluator.value_of(searcher.network.weights.layers, tree.sums, node))
    if turn > tree.stage.best:
        copy_moves(tree.best, tree.path, turn)
        tree.stage.best = turn
    return float(turn)


@lean
def _select(tree: Tree, node: int, exploration: float) -> int:
    """The edge of the highest mean value plus a bonus for its prior and few visits (PUCT)."""
    untried = tree.totals[node] / tree.visits[node] - FPU_REDUCTION
    weight = exploration * np.sqrt(tree.visits[node])
    choice = tree.first_edges[node]
    best = -np.inf
    for edge in range(tree.first_edges[node], tree.first_edges[node + 1]):
        child, bonus = tree.children[edge], weight * tree.priors[edge]
        value = untried + bonus
        if child:
            value = tree.totals[child] / tree.visits[child] + bonus / (1 + tree.visits[child])
        if value > best:
            choice, best = edge, value
    return choice


@lean
def _simulate(searcher: Searcher, start: Opening, position: Position, tree: Tree) -> None:
    weights = searcher.network.weights
    node = tree.stage.root
    turn = tree.stage.turn
    tree.visited[turn], score = node, -1.0
    while score < 0 and tree.first_edges[node] < tree.first_edges[node + 1]:
        edge = _select(tree, node, searcher.exploration)
        tree.path[turn] = tree.moves[edge]
        turn += 1
        if tree.children[edge]:
            node = tree.visited[turn] = tree.children[edge]
            continue
        walk(start, weights, position, tree.undo_stack, tree.path[:turn])
        undoing = evaluator.change(weights, position, np.int64(tree.moves[edge]), weights.line)
        tree.children[edge] = tree.stage.nodes
        lanes.store(tree.sums, tree.stage.nodes, wide(tree.sums, node) - undoing)
        score = _expand(searcher, start, position, tree, turn)
    for node in tree.visited[tree.stage.turn : turn + 1]:
        tree.visits[node] += 1
        tree.totals[node] += turn if score < 0 else score


@lean
def _prune(tree: Tree) -> None:
    """Keep only what lies below the root, which becomes node 0."""
    root = tree.stage.root
    nodes = 0
    edges = 0
    numbers = tree.renumbered
    numbers[root : tree.stage.nodes], numbers[root] = -1, 0
    for old in range(root, tree.stage.nodes):
        if numbers[old] < 0:
            continue
        first, end = tree.first_edges[old], tree.first_edges[old + 1]
        lanes.store(tree.sums, nodes, wide(tree.sums, old))
        tree.visits[nodes], tree.totals[nodes] = tree.visits[old], tree.totals[old]
        numbers[old] = nodes
        tree.first_edges[nodes] = edges
        nodes += 1
        for edge in range(first, end):
            tree.moves[edges], tree.priors[edges] = tree.moves[edge], tree.priors[edge]
            tree.children[edges] = tree.children[edge]
            edges += 1
            numbers[tree.children[edge]] = 0
    for edge in range(edges):
        tree.children[edge] = numbers[tree.children[edge]]
    tree.first_edges[nodes] = edges
    tree.stage.root = 0
    tree.stage.nodes = nodes
    tree.stage.edges = edges


@lean
def _has_room(tree: Tree) -> bool:
    stage = tree.stage
    return stage.nodes < len(tree.sums) and stage.edges + MAX_MOVES <= len(tree.moves)


@lean
def _add_noise(tree: Tree, position: Position, share: float, key: int) -> None:
    """Mix the root's priors with a draw from the flat Dirichlet distribution."""
    root = tree.stage.root
    draws = position.values
    total = 0.0
    priors = tree.priors[tree.first_edges[root] : tree.first_edges[root + 1]]
    for index in range(len(priors)):
        draws[index] = -np.log((engine.random_bits(key, tree.stage.turn, index) + 0.5) * 2.0**-32)
        total += draws[index]
    for index in range(len(priors)):
        priors[index] += share * (draws[index] / total - priors[index])


@kernel
def plant(searcher: Searcher, start: Opening, position: Position, tree: Tree) -> None:
    """Begin a game at `start`. Turns count from there."""
    evaluator.set_up(searcher.network.weights, position, start)
    lanes.store(tree.sums, 0, wide(position.sums, 0))
    stage = tree.stage
    stage.root = stage.turn = stage.nodes = stage.edges = stage.best = 0
    tree.undo_stack[0, MOVE] = 0
    score = _expand(searcher, start, position, tree, 0)
    tree.visits[0], tree.totals[0] = 1, score


@kernel
def play_moves(
    searcher: Searcher, start: Opening, position: Position, tree: Tree, key: int, most: int
) -> bool:
    """Search and play up to `most` moves, each the most visited. Returns whether it is over."""
    stage, ends = tree.stage, tree.first_edges
    for _ in range(most):
        if ends[stage.root] == ends[stage.root + 1]:
            break
        _add_noise(tree, position, searcher.noise, key)
        for _ in range(searcher.simulations):
            if not _has_room(tree) and stage.root:
                _prune(tree)
            if not _has_room(tree):
                break
            _simulate(searcher, start, position, tree)
        choice, most_visits = 0, -1.0
        for edge in range(ends[stage.root], ends[stage.root + 1]):
            child = tree.children[edge]
            if child and tree.visits[child] + tree.priors[edge] / 2 > most_visits:
                choice, most_visits = edge, tree.visits[child] + tree.priors[edge] / 2
        tree.path[stage.turn] = tree.moves[choice]
        stage.root = tree.children[choice]
        stage.turn += 1
    return ends[stage.root] == ends[stage.root + 1]
