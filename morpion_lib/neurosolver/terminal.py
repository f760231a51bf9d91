"""Games against a Neurosolver at the keyboard. Internal."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from ..util.errors import brief
from ..util.files import FilePath, locked, naming, real_path
from . import tictactoe
from .network import load_neurosolver, save_neurosolver
from .opponent import Opponent, boards_of


def play(model: FilePath, games: int, seed: int) -> None:
    """The model learns `games` random games, then each one played, and is saved each time."""
    lock_file = Path(f"{real_path(model)}.lock")
    with locked(lock_file, model, "another game is using it: end that one, or choose another file"):
        _play(model, games, seed)


def _play(model: FilePath, games: int, seed: int) -> None:
    network = load_neurosolver(model) if Path(model).exists() else None
    with naming(model):
        opponent = Opponent(network, turns=not network or tictactoe.EMPTY not in network, seed=seed)
    try:
        opponent.learn(tictactoe.games(games, seed))
    finally:
        save_neurosolver(opponent.network, model)
    print(f"{model}: {len(opponent.network):,} states. Type a cell's number, or q to stop.")
    with suppress(EOFError):
        for number in count():
            moves = _game(opponent, side=number % 2)
            note = opponent._game_over(moves)
            save_neurosolver(opponent.network, model)
            print(note)


def _game(opponent: Opponent, side: int) -> list[int]:
    print(f"\nYou are {'XO'[side]}. X begins.")
    moves: list[int] = []
    while not (result := tictactoe.label(board := boards_of(moves)[-1])):
        if len(moves) % 2 == side:
            print(_drawn(board))
            moves.append(_ask(board))
        else:
            reply = opponent._reply(moves, quick=False)
            print(f"It plays {reply['move'] + 1}. {reply['note']}".strip())
            moves.append(reply["move"])
    print(_drawn(board))
    print({side + 1: "You win.", tictactoe.TIE: "A tie."}.get(result, "It wins."))
    return moves


def _ask(board: str) -> int:
    free = [str(cell + 1) for cell in range(9) if board[cell] == "0"]
    while (answer := input("Your move: ").strip().lower()) not in free:
        if answer in ("q", "quit"):
            raise EOFError
        print(f"{brief(answer)} is not a free cell: type one of {' '.join(free)}, or q.")
    return int(answer) - 1


def _drawn(board: str) -> str:
    marks = [{"1": "X", "2": "O"}.get(mark, str(cell)) for cell, mark in enumerate(board, 1)]
    return "\n".join(" " + " | ".join(marks[row : row + 3]) for row in (0, 3, 6))
