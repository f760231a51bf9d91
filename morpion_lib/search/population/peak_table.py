"""The peaks that a run may redraw, by family, with the work spent on each."""

from typing import NamedTuple

import numpy as np

from ...core.engine import CELL_SHIFT, Opening
from ..peaks import Peak

MOST_PEAKS, MOST_IN_A_FAMILY = 256, 24
LONGEST = 512  # A longer game is not redrawn.
NEW_FAMILY = -1
# What the solver has been asked of a peak.
UNASKED, ASKED_TO_ADD, ASKED_TO_MOVE = range(3)
# A peak's priority is its score, less these times the logarithms of its visits and its family's.
_OWN_WEIGHT, _FAMILY_WEIGHT = 1.5, 2.0
SOLVING_A_KICK = 120_000  # The solver's playouts that count as one. They take twice as long.


class PeakTable(NamedTuple):
    games: np.ndarray  # [peak, turn]
    lengths: np.ndarray  # [peak] 0 for an empty place.
    signatures: np.ndarray  # [peak] Of its dots.
    families: np.ndarray  # [peak]
    visits: np.ndarray  # [peak] Its kicks.
    asked: np.ndarray  # [peak]
    kicks: np.ndarray  # [family] Since the family last gained.
    solving: np.ndarray  # [family] The solver's playouts since then.

    def game(self, peak: int) -> np.ndarray:
        return self.games[peak, : self.lengths[peak]]

    def members(self, family: int) -> np.ndarray:
        return np.flatnonzero((self.families == family) & (self.lengths > 0))

    def priorities(self) -> np.ndarray:
        spent = self.kicks + self.solving / SOLVING_A_KICK
        own, family = np.log1p(self.visits), np.log1p(spent[self.families])
        priorities = self.lengths - _OWN_WEIGHT * own - _FAMILY_WEIGHT * family
        return np.where(self.lengths > 0, priorities, -np.inf)

    def place_of(self, game: np.ndarray) -> int | None:
        same = np.flatnonzero((self.signatures == signature(game)) & (self.lengths == len(game)))
        return int(same[0]) if len(same) else None

    def family_of(self, opening: Opening, game: np.ndarray, dots: int) -> int:
        """That of the longest peak that is related to the game."""
        shape, seen = Peak.of(game, dots).shape(opening), set()
        for peak in np.argsort(-self.lengths, kind="stable")[: np.count_nonzero(self.lengths)]:
            if (family := int(self.families[peak])) not in seen:
                seen.add(family)
                if Peak.of(self.game(peak), dots).shape(opening).is_related(shape):
                    return family
        return NEW_FAMILY

    def add(self, game: np.ndarray, family: int) -> tuple[int, bool]:
        """Keep a game. Returns its place, and whether it is the longest so far of its family.

        It replaces the lines of any peak with the same dots, so that those keep changing.
        """
        if (place := self.place_of(game)) is not None:
            self.games[place, : len(game)] = game
            return place, False
        members = self.members(family)
        is_gain = len(game) > self.lengths[members].max(initial=0)
        place = self._least_wanted(members)
        self.lengths[place] = 0
        if family == NEW_FAMILY:
            family = np.setdiff1d(np.arange(MOST_PEAKS), self.families[self.lengths > 0])[0]
        self.games[place, : len(game)] = game
        self.lengths[place], self.signatures[place] = len(game), signature(game)
        self.families[place], self.visits[place] = family, 0
        self.asked[place] = UNASKED
        if is_gain:
            self.kicks[family], self.solving[family] = 0, 0
        return place, is_gain

    def _least_wanted(self, members: np.ndarray) -> int:
        if len(members) < MOST_IN_A_FAMILY:
            return int(self.lengths.argmin())
        # A family keeps its head, and its other longest games for as long as it can.
        others = np.delete(members, self.lengths[members].argmax())
        is_longest = self.lengths[others] == self.lengths[members].max()
        return int(others[np.lexsort((self.priorities()[others], is_longest))[0]])


def new_peak_table() -> PeakTable:
    columns = np.zeros((len(PeakTable._fields) - 1, MOST_PEAKS), np.int64)
    return PeakTable(np.zeros((MOST_PEAKS, LONGEST), np.int32), *columns)


def signature(game: np.ndarray) -> int:
    """A hash of a game's dots that turning, mirroring and shifting them leave as it is."""
    cells = game.astype(np.int64) >> CELL_SHIFT
    dots = np.stack([cells & 63, cells >> 6], 1)
    squares = ((len(dots) * dots - dots.sum(0)) ** 2).sum(1)
    return int((squares**3).sum())
