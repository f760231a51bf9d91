"""An opponent that is another program, by P. Laštovička's Gomocup protocol."""

import queue
import re
import subprocess
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import Self

from ..util.arguments import checked
from ..util.errors import MorpionError, given, positive_number, whole_number
from ..util.files import FilePath
from .connect import Connect

_LONGEST_LINE = 200  # The protocol lets us cut longer ones.
_PAUSE = 0.002  # Seconds. Rapfi ignores a command that comes just after it has printed its move.
_GRACE = 30.0  # Seconds on top of a move's own, for a program to load its weights.


class GomocupProgram:
    """A player for `match`. Use it in a `with` block, which ends the program.

    It has `seconds` for a move. Each of `info`, such as `max_node=30_000`, is sent as it is named.
    """

    @checked
    def __init__(self, game: Connect, path: FilePath, seconds: float = 1.0, **info: int) -> None:
        if given("game", game, Connect).in_a_row != 5 or game.gravity:
            raise MorpionError(f"a Gomocup program plays five in a row with no gravity, not {game}")
        self._game = game
        self._path = Path(path)
        self._seconds = positive_number("seconds", seconds)
        self._info = {"rule": 0, "timeout_match": 0, "timeout_turn": round(1000 * seconds)}
        self._info |= {name: whole_number(name, value) for name, value in info.items()}
        self._process: subprocess.Popen | None = None
        self._known: list[int] = []  # The game so far, as the program has it.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end()

    def __call__(self, positions: Iterable[Iterable[int]], _seeds: object = None) -> list[int]:
        try:
            return [self._move(self._game.unfinished(moves)) for moves in positions]
        except BaseException:
            self._end()  # A late answer would be taken for the next one.
            raise

    def _move(self, moves: list[int]) -> int:
        columns = self._game.columns
        places = [f"{cell % columns},{cell // columns}" for cell in moves]
        if self._process and moves[:-1] == self._known:
            answer = self._ask(f"TURN {places[-1]}")
        else:
            self._new_game()
            stones = [f"{at},{1 + (len(moves) - turn) % 2}" for turn, at in enumerate(places)]
            answer = self._ask(*(["BOARD", *stones, "DONE"] if moves else ["BEGIN"]))
        if answer.upper().startswith("SUGGEST"):
            answer = self._ask("PLAY " + answer[len("SUGGEST") :].strip())
        if not (place := re.fullmatch(r"(\d+)\s*,\s*(\d+)", answer)):
            raise self._fault(f"it answered {answer!r} when asked for move {len(moves) + 1}")
        column, row = map(int, place.groups())
        if column >= columns or row * columns + column not in self._game.legal_moves(moves):
            raise self._fault(f"its move {len(moves) + 1}, at {answer}, is not on a free cell")
        self._known = [*moves, row * columns + column]
        time.sleep(_PAUSE)
        return self._known[-1]

    def _new_game(self) -> None:
        if not (self._process and self._ask("RESTART").upper().startswith("OK")):  # It is optional.
            self._start()
        self._send(*(f"INFO {name} {value}" for name, value in self._info.items()))

    def _start(self) -> None:
        self._end()
        program = self._path.absolute()
        try:
            self._process = subprocess.Popen(
                [program], cwd=program.parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        except OSError as error:
            raise self._fault(f"it cannot be run: {error.strerror}") from None
        self._answers = queue.SimpleQueue[str]()
        streams = self._process.stdout, self._answers
        threading.Thread(target=_listen, args=streams, daemon=True).start()
        rows, columns = self._game.rows, self._game.columns
        answer = self._ask(f"START {rows}" if rows == columns else f"RECTSTART {columns},{rows}")
        if not answer.upper().startswith("OK"):
            raise self._fault(f"it answered {answer!r} to a board of {rows}×{columns}")

    def _send(self, *commands: str) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # If it has ended, the wait for its answer says so.
            self._process.stdin.write("".join(f"{each}\r\n" for each in commands).encode())
            self._process.stdin.flush()

    def _ask(self, *commands: str) -> str:
        self._send(*commands)
        patience, asked = self._seconds + _GRACE, commands[0].split()[0]
        try:
            answer = self._answers.get(timeout=patience)
        except queue.Empty:
            raise self._fault(f"it did not answer {asked} in {patience:g} s") from None
        if not answer:
            raise self._fault(f"it ended without answering {asked}")
        return answer

    def _end(self) -> None:
        if process := self._process:
            self._send("END")
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]
            self._process = None

    def _fault(self, cause: str) -> MorpionError:
        return MorpionError(f"{self._path}: {cause}")


def _listen(output: BufferedReader, answers: queue.SimpleQueue) -> None:
    """Pass on the lines that are answers, and then an empty one. A line may end with CR alone."""
    rest = b""
    with output:
        while chunk := output.read1():
            *lines, rest = (each[:_LONGEST_LINE] for each in re.split(rb"[\r\n]", rest + chunk))
            for text in (line.decode(errors="replace").strip() for line in lines):
                if text and not text.upper().startswith(("MESSAGE", "DEBUG")):
                    answers.put(text)
    answers.put("")
