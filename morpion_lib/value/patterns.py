"""What a cell sees along one direction: nine dots, and the eight segments between them. Internal.

A pattern's *code* has the dots in its bits 0 to 8, and the segments in bits 9 to 16.
"""

import re
from functools import cache

import numpy as np

SIGHT = 4
_NEAR = 0b001111100  # With no dot on these five cells, a pattern counts as blank.


def _reversed(code: int) -> int:
    return int(f"{code >> 9:08b}"[::-1] + f"{code & 511:09b}"[::-1], 2)


@cache
def pattern_numbers(length: int) -> np.ndarray:
    """[code] -> the pattern's number from 1, the same for its mirror image; 0 for blank."""
    numbers = np.zeros(1 << 17, np.uint16)
    known: dict[int, int] = {}
    for segments in range(256):
        # Only the edge of sight can cut a line short.
        if any(len(run) % (length - 1) for run in re.findall("(?<=0)1+(?=0)", f"{segments:08b}")):
            continue
        ends = segments | segments << 1
        for dots in range(512):
            if dots & ends == ends and dots & _NEAR:
                code = segments << 9 | dots
                numbers[code] = known.setdefault(min(code, _reversed(code)), len(known) + 1)
    return numbers
