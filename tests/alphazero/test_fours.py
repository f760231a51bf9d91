"""Wins by continuous fours, against a plain search with no limit."""

import numpy as np

from morpion_lib.alphazero import Connect
from morpion_lib.alphazero.search import observe

GAME = Connect.named("five-in-a-row")


def gaps(stones, side, held):
    on_lines = stones[GAME.lines]
    lines = GAME.lines[((on_lines == side).sum(1) == held) & (on_lines != -side).all(1)]
    return set(lines[stones[lines] == 0].tolist())


def winning_fours(stones):
    for four in gaps(stones, 1, 3):
        after = stones.copy()
        after[four] = 1
        replies = gaps(after, 1, 4)
        if gaps(after, -1, 4):
            continue
        after[min(replies)] = -1
        if len(replies) > 1 or any(True for _ in winning_fours(after)):
            yield four


def test_the_search_is_offered_a_winning_four_exactly_when_there_is_one():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(600):
        moves = rng.permutation(100)[: rng.integers(16, 37)].tolist()
        stones = np.zeros(100, int)
        stones[moves[::-2]], stones[moves[-2::-2]] = -1, 1
        if abs(stones[GAME.lines].sum(1)).max() == 5 or gaps(stones, 1, 4):
            continue
        leaf, wins = observe(GAME, [moves]), set(winning_fours(stones))
        assert (leaf.exact[0] == 1) == bool(wins)
        assert not wins or (leaf.counts[0], leaf.moves[0, 0]) == (1, min(wins))
        outcomes.append(bool(wins))
    assert 50 < sum(outcomes) < len(outcomes) - 50
