"""A game with a future to redo, and the other lines of play that were tried. Internal."""

from copy import deepcopy
from itertools import takewhile

from ..core.game import Game, Move
from ..records.metadata import credit
from ..util.errors import whole_number

MAX_LINES = 100


class Lines:
    """`game` is always some first moves of `lines[current]`. It is changed in place."""

    def __init__(self, game: Game) -> None:
        self.game, self._given = game, game.copy()
        self.lines, self.current = [game.history], 0
        self._borrowed: int | None = None  # How many moves a branch has from the given game.

    @property
    def line(self) -> list[Move]:
        return self.lines[self.current]

    def go_to(self, turn: int) -> None:
        self._set(self.line[: min(max(0, whole_number("the move", turn)), len(self.line))])

    def switch(self, index: int) -> None:
        self.current = whole_number("the line", index, 0, len(self.lines) - 1)
        self._set(self.line)

    def follow(self) -> None:
        """Take note of the moves that `game` has now. No line that was tried is lost."""
        played = self.game.history
        order = [self.current, *range(len(self.lines))]
        known = [index for index in order if self.lines[index][: len(played)] == played]
        if known:
            self.current = known[0]
        elif played[: len(self.line)] == self.line:
            self.lines[self.current] = played
        else:
            if len(self.lines) == MAX_LINES:  # The first may be somebody's record, so it stays.
                self.lines.remove(min(self.lines[1:], key=len))
            self.lines.append(played)
            self.current = len(self.lines) - 1
        self._credit()

    def _set(self, moves: list[Move]) -> None:
        self.game.undo(self.game.score - shared(self.game.history, moves))
        for move in moves[self.game.score :]:
            self.game.play(move)
        self._credit()

    def _credit(self) -> None:
        """A branch is not its author's game, and not a search's find: it says what it borrows."""
        given, kept = self._given, shared(self._given.history, self.game.history)
        borrowed = None if kept == self.game.score else kept
        if borrowed != self._borrowed and given.score:
            if self._borrowed is None:
                given.metadata = deepcopy(self.game.metadata)
            branch = {"description": credit(given, kept)} if kept else {}
            self.game.metadata = deepcopy(given.metadata) if borrowed is None else branch
        self._borrowed = borrowed


def shared(first: list[Move], second: list[Move]) -> int:
    """How many first moves two lines have in common."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
