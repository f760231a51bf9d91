"""A game from any start as a plain list of dots and moves. Internal; see docs/formats.md."""

import re
import textwrap
from collections.abc import Iterable

from ..core.game import Game
from ..core.starts import Dot
from ..util.errors import MorpionError, brief
from . import comments, pymorpion

_MOVES_IN_A_ROW, _WIDTH = 3, 96
_POINT = r"\(\s*([+-]?[0-9]{1,7})\s*[,;]\s*([+-]?[0-9]{1,7})\s*\)[\s,;]*"
_START = re.compile(rf"^start ?:?\s*((?:{_POINT})+)", re.IGNORECASE | re.MULTILINE)
_MOVE = re.compile(r"([0-9]{1,6})\s*[:.]\s*" + _POINT * 3)
# What is left of a damaged move or dot, which must not pass for a note.
_PART_OF_A_MOVE = re.compile(r"\A[0-9]+ ?(:|$)|\A\(\W*[0-9]{0,3}\b|[0-9] ?[,;] ?-?[0-9]+ ?\)", re.M)


def dumps(game: Game) -> str:
    lines = [*comments.heading(game), textwrap.fill(f"Start: {_written(game.start)}", _WIDTH)]
    moves = []
    for number, move in enumerate(game.history, 1):
        first, *_, last = game.line(move)
        moves.append(f"{number:3}: {_written([move[:2], first, last]):26}")
    for at in range(0, len(moves), _MOVES_IN_A_ROW):
        lines.append(" ".join(moves[at : at + _MOVES_IN_A_ROW]).rstrip())
    return "\n".join(lines) + "\n"


def is_one(text: str) -> bool:
    return bool(_START.search(_content(text)))


def loads(text: str, variant: str | None) -> Game:
    lines, content = text.split("\n"), _content(text)
    start = _START.search(content)
    assert start
    dots = [(int(x), int(y)) for x, y in re.findall(_POINT, start[1])]
    game, at = Game(variant or comments.variant_in(lines), dots), start.end()
    try:
        while (found := _MOVE.match(content, at)) and int(found[1]) == game.score + 1:
            number, x, y, *ends = map(int, found.groups())
            game.play(pymorpion.move_of(game, [*ends, x, y], f"move {number}"))
            at = found.end()
        if _PART_OF_A_MOVE.search(rest := content[at:]):
            raise MorpionError(
                f"expected move {game.score + 1} as its number, its dot and the two ends of its "
                f"line, not {brief(rest.splitlines()[0])}"
            )
    except MorpionError as error:
        line = content.count("\n", 0, at) + 1
        raise type(error)(f"line {line}: {error}") from None
    game.metadata = comments.metadata_in(lines)
    return game


def _content(text: str) -> str:
    return "\n".join(map(comments.content_of, text.split("\n")))


def _written(dots: Iterable[Dot]) -> str:
    return " ".join(f"({x},{y})" for x, y in dots)
