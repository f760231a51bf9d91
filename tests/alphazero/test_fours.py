"""Wins by continuous fours, against a plain search with no limit."""

import numpy as np

from morpion_lib.alphazero import Connect
from morpion_lib.alphazero.fours import MOST_TRIED

GAME = Connect.named("five-in-a-row")


def gaps(stones, side, held):
    on_lines = stones[GAME.lines]
    lines = GAME.lines[((on_lines == side).sum(1) == held) & (on_lines != -side).all(1)]
    return set(lines[stones[lines] == 0].tolist())


def winning_four(stones, tried):
    for four in sorted(gaps(stones, 1, 3)):
        after = stones.copy()
        after[four] = 1
        if gaps(after, -1, 4):
            continue
        tried.append(four)
        replies = gaps(after, 1, 4)
        after[min(replies)] = -1
        if len(replies) > 1 or winning_four(after, tried) is not None:
            return four


def test_the_search_is_offered_a_winning_four_exactly_when_one_is_within_its_limit():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(600):
        moves = rng.permutation(100)[: rng.integers(16, 37)].tolist()
        stones = np.zeros(100, int)
        stones[moves[::-2]], stones[moves[-2::-2]] = -1, 1
        if abs(stones[GAME.lines].sum(1)).max() == 5 or gaps(stones, 1, 4):
            continue
        leaf, four = GAME._leaves([moves]), winning_four(stones, tried := [])
        outcomes.append(four is not None and len(tried) <= MOST_TRIED)
        assert (leaf.exact[0] == 1) == outcomes[-1]
        assert not outcomes[-1] or (leaf.counts[0], leaf.moves[0, 0]) == (1, four)
    assert 50 < sum(outcomes) < len(outcomes) - 50
