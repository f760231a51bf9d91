"""The connect games, against OpenSpiel and known counts."""

import numpy as np
import pyspiel
import pytest

from morpion_lib import IllegalMoveError, MorpionError
from morpion_lib.alphazero import Connect
from morpion_lib.alphazero.arena import match, rollout_move, solve

TIC_TAC_TOE = Connect.named("tic-tac-toe")
THEIRS = {
    TIC_TAC_TOE: "tic_tac_toe",
    Connect.named("Connect-4"): "connect_four",
    Connect.named("five-in-a-row"): "mnk(m=10,n=10,k=5)",
    Connect(4, 6, 4): "mnk(m=6,n=4,k=4)",
    Connect(5, 4, 3, gravity=True): "connect_four(rows=5,columns=4,x_in_row=3)",
}


def action(game, cell):
    return cell % game.columns if game.gravity else cell


def wins_at_once(state):
    return [each for each in state.legal_actions() if any(state.child(each).returns())]


@pytest.mark.parametrize("game", THEIRS, ids=repr)
def test_the_rules_agree_with_openspiel_on_random_games(game):
    rng, results = np.random.default_rng(0), set()
    for _ in range(3000 // game.longest):
        state, moves = pyspiel.load_game(THEIRS[game]).new_initial_state(), []
        while legal := game.legal_moves(moves):
            assert game.result(moves) is None
            assert sorted(action(game, cell) for cell in legal) == state.legal_actions()
            leaf = game._leaves([moves])
            assert np.flatnonzero(leaf.planes[0, -1]).tolist() == legal
            offered = {action(game, cell) for cell in leaf.moves[0, : leaf.counts[0]]}
            wins = wins_at_once(state)
            by_fours = game.in_a_row == 5 and leaf.exact[0] == 1  # test_fours.py checks those.
            assert (leaf.exact[0] == 1) == bool(wins or by_fours) and (
                not wins or offered == set(wins)
            )
            # What is not offered loses at once, and so does everything in a lost position.
            doomed = set(state.legal_actions()) - (set() if leaf.exact[0] == -1 else offered)
            assert (
                wins
                or by_fours
                or all(wins_at_once(state.child(each)) for each in sorted(doomed)[-3:])
            )
            moves.append(int(rng.choice(legal)))
            state.apply_action(action(game, moves[-1]))
        assert state.is_terminal() and game.result(moves) == state.returns()[0]
        assert game._leaves([moves]).exact[0] == -abs(state.returns()[0])
        results.add(game.result(moves))
    assert {1, -1} <= results


def test_tic_tac_toe_has_its_known_positions_and_is_a_draw():
    table = solve(TIC_TAC_TOE)
    assert len(table) == 5478 and sum(map(bool, table.values())) == 4520
    assert set(table[()].values()) == {0}
    assert len(set(TIC_TAC_TOE._leaves(list(table)).keys)) == 5478


@pytest.mark.parametrize(("game", "count"), list(zip(THEIRS, (8, 2, 8, 4, 2), strict=True)))
def test_a_symmetry_takes_lines_to_lines(game, count):
    lines = set(map(frozenset, game.lines.tolist()))
    assert len({tuple(order) for order in game.symmetries}) == count
    assert all(
        set(map(frozenset, order[game.lines].tolist())) == lines for order in game.symmetries
    )


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ([38, 38], "move 2, in cell 38, is illegal: it is taken"),
        ([3], "move 1, in cell 3, is illegal: the cell below it is empty"),
        ([35, 28, 36, 29, 37, 30, 38, 31], "move 8, in cell 31, is illegal: the game is over"),
    ],
)
def test_an_illegal_move_is_named(moves, message):
    with pytest.raises(IllegalMoveError, match=message):
        Connect.named("connect-4").board(moves)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Connect(20, 3, 3), "rows must be 19 or less"),
        (lambda: Connect(3, 3, 4), "in_a_row must be 3 or less"),
        (lambda: Connect.named("chess"), "unknown game 'chess'"),
        (lambda: TIC_TAC_TOE.board([0, 9]), "move 2 must be 8 or less"),
        (lambda: TIC_TAC_TOE.board("012"), "must be a list of cells"),
        (lambda: rollout_move(TIC_TAC_TOE, [0, 3, 1, 4, 2], 9), "the game is over"),
        (lambda: solve(Connect(4, 4, 3)), "up to 12 cells"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(MorpionError, match=message):
        make()


@pytest.mark.parametrize("game", [TIC_TAC_TOE, Connect(3, 3, 3, gravity=True)], ids=repr)
def test_rollout_search_converges_to_perfect_play(game):
    table = [(moves, results) for moves, results in solve(game).items() if results]
    for moves, results in table[:: len(table) // 100]:
        assert results[rollout_move(game, moves, 10_000)] == max(results.values())


def test_a_match_alternates_colours_and_scores_from_our_side():
    def first_free(positions, _seeds):  # Whoever begins completes the diagonal 2, 4, 6.
        return [TIC_TAC_TOE.legal_moves(moves)[0] for moves in positions]

    def searching(positions, seeds):
        return list(map(rollout_move, [TIC_TAC_TOE] * 4, positions, [2000] * 4, seeds))

    assert match(TIC_TAC_TOE, first_free, first_free, 4).tolist() == [1, -1, 1, -1]
    assert match(TIC_TAC_TOE, first_free, searching, 4).tolist() == [-1] * 4
    # The second player is to move, and its first free cell wins.
    assert match(TIC_TAC_TOE, first_free, first_free, 2, 0, [3, 1, 4, 2, 8]).tolist() == [-1, 1]
