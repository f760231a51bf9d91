"""Our tree search beside OpenSpiel's Python MCTS, on Connect-4 with the same network."""

from functools import partial
from typing import Any

import numpy as np
import pyspiel
import torch
from open_spiel.python.algorithms import mcts
from scipy.special import softmax
from timing import Job, compare, rates

from morpion_lib.alphazero import Recipe, find_agent
from morpion_lib.alphazero.compiled import Compiled
from morpion_lib.alphazero.network import Frozen, quick_type
from morpion_lib.alphazero.search import Search
from morpion_lib.alphazero.selfplay import new_episode

SIMULATIONS = 250
AT_ONCE = 128
ONE_BY_ONE = 8
AGENT = find_agent("connect-4")
IN_TORCH = Frozen(AGENT.network, quick_type(torch.device("cpu")))


class Evaluator(mcts.Evaluator):
    """One call of the network for each new position, as in OpenSpiel's own AlphaZero."""

    def __init__(self) -> None:
        self.network = Frozen(AGENT.network)
        self.answers: dict[str, tuple[np.ndarray, float]] = {}

    def answer(self, state: Any) -> tuple[np.ndarray, float]:
        if (key := str(state)) not in self.answers:
            drops = state.history()
            cells = [7 * (5 - drops[:turn].count(x)) + x for turn, x in enumerate(drops)]
            logits, values = self.network(AGENT.game._leaves([cells]).planes)
            self.answers[key] = softmax(logits[0]).reshape(6, 7).sum(axis=0), float(values[0])
        return self.answers[key]

    def evaluate(self, state: Any) -> np.ndarray:
        return self.answer(state)[1] * np.array([1, -1]) * (1 - 2 * state.current_player())

    def prior(self, state: Any) -> list[tuple[int, float]]:
        priors = self.answer(state)[0]
        return [(column, priors[column]) for column in state.legal_actions()]


def positions(seed: int, count: int) -> list[list[int]]:
    """Where the agent's training games began."""
    rng, recipe = np.random.default_rng(seed), Recipe(1, random_moves=24)
    return [new_episode(AGENT.game, recipe, rng).moves for _ in range(count)]


def ours(seed: int, batch: int, is_compiled: bool) -> int:
    """Like an agent, it prepares the network and the trees anew for each batch."""
    roots, done = positions(seed, max(batch, ONE_BY_ONE)), 0
    for first in range(0, len(roots), batch):
        network = Compiled(AGENT.network) if is_compiled else IN_TORCH
        search = Search(AGENT.game, network, batch, SIMULATIONS, AGENT.exploration)
        search(roots[first : first + batch], SIMULATIONS)
        done += search.simulations
    return done


def theirs(seed: int) -> int:
    rules, done = pyspiel.load_game("connect_four"), 0
    options = {"child_selection_fn": mcts.SearchNode.puct_value}
    options["random_state"] = np.random.RandomState(seed)
    bot = mcts.MCTSBot(rules, AGENT.exploration, SIMULATIONS, Evaluator(), **options)
    for moves in positions(seed, ONE_BY_ONE):
        state = rules.new_initial_state()
        for cell in moves:
            state.apply_action(cell % 7)
        done += bot.mcts_search(state).explore_count
    return done


def tree_search() -> None:
    print(f"Connect-4 tree search, {SIMULATIONS} simulations a position")
    jobs: dict[str, Job] = {
        "batches": partial(ours, batch=AT_ONCE, is_compiled=True),
        "one position at a time": partial(ours, batch=1, is_compiled=True),
        "batches in torch, as in self-play": partial(ours, batch=AT_ONCE, is_compiled=False),
    }
    measured = rates(jobs | {"OpenSpiel": theirs}, "simulations")
    for name in jobs:
        compare(measured, name, "OpenSpiel")
