"""The tree search, against a plain one and exhaustive enumeration."""

import zlib

import numpy as np
import pytest

from morpion_lib.alphazero import Connect
from morpion_lib.alphazero.arena import solve
from morpion_lib.alphazero.search import Search

CONNECT_4 = Connect.named("connect-4")


def made_up(planes):
    """Arbitrary answers, each a function of its own position."""
    moves = planes[0, 0].size
    rows = [np.random.default_rng(zlib.crc32(each)).random(moves + 1, "f") for each in planes]
    return 2 * np.array(rows)[:, 1:], np.array(rows)[:, 0] - 0.5


def plain_puct(game, root, simulations):
    """Visits, where no game comes near its end."""
    nodes = {}

    def simulate(moves):
        if moves not in nodes:
            leaf = game._leaves([moves])
            offered = leaf.moves[0, : leaf.counts[0]].tolist()
            (logits,), (value,) = made_up(leaf.planes)
            priors = np.exp(logits[offered]) / np.exp(logits[offered]).sum()
            nodes[moves] = offered, priors, float(value), *np.zeros((2, len(offered)))
            return float(value)
        offered, priors, value, visits, totals = nodes[moves]
        untried = (value + totals.sum()) / (1 + visits.sum()) - 0.1
        means = np.where(visits, totals / visits.clip(1), untried)
        edge = np.argmax(means + 1.5 * priors * np.sqrt(1 + visits.sum()) / (1 + visits))
        q_value = -simulate((*moves, offered[edge]))
        visits[edge] += 1
        totals[edge] += q_value
        return q_value

    for _ in range(simulations + 1):
        simulate(tuple(root))
    return nodes[tuple(root)][3]


def test_the_visits_are_those_of_plain_puct():
    game = Connect(7, 7, 7, gravity=True)
    found = Search(game, made_up, 1, 200, 1.5)([[]], 200)
    assert (200 * found.visit_shares[0]).round().tolist() == (plain_puct(game, [], 200).tolist())


def openings(count):
    rng, positions = np.random.default_rng(0), []
    while len(positions) < count:
        moves = []
        while legal := CONNECT_4.legal_moves(moves):
            positions.append(moves)
            moves = [*moves, int(rng.choice(legal))]
    return positions[:count]


def test_neither_the_batch_nor_the_cache_changes_a_search():
    evaluated = []

    def counted(planes):
        evaluated.extend(planes)
        return made_up(planes)

    positions, search = openings(30), Search(CONNECT_4, counted, 30, 60, 1.5)
    together = search(positions, 60)
    first, again = len(evaluated), search(positions[::-1], 60)
    assert np.array_equal(together.visit_shares, again.visit_shares[::-1])
    assert len(evaluated) - first < first / 4
    for index, moves in enumerate(positions):
        alone = Search(CONNECT_4, made_up, 1, 60, 1.5)([moves], 60)
        assert np.array_equal(alone.visit_shares[0], together.visit_shares[index])
        assert alone.values[0] == together.values[index]


def test_noise_is_seeded_and_keeps_to_the_moves_on_offer():
    search = Search(CONNECT_4, made_up, 30, 40, 1.5)
    one, same, other = (search(openings(30), 40, np.random.default_rng(n)) for n in (1, 1, 2))
    assert np.array_equal(one.visit_shares, same.visit_shares) and not np.array_equal(
        one.visit_shares, other.visit_shares
    )
    offered = CONNECT_4._leaves(openings(30)).counts
    assert np.array_equal((one.visit_shares > 0).sum(axis=1) <= offered, [True] * 30)


@pytest.mark.parametrize("game", [Connect(3, 3, 3), Connect(3, 4, 3, gravity=True)], ids=repr)
def test_what_is_proven_is_true_whatever_the_network(game):
    table = [(moves, results) for moves, results in solve(game).items() if results][::7]
    found = Search(game, made_up, len(table), 400, 1.5)([moves for moves, _ in table], 400)
    assert found.proven.mean() > 0.95
    for index in np.flatnonzero(found.proven):
        results, good = table[index][1], found.moves[index, found.visit_shares[index] > 0]
        assert {results[move] for move in good} == {found.values[index]} == {max(results.values())}
