"""The rules on an endless plane, in sets. It shares nothing with the engine that it checks."""

from itertools import pairwise

STEPS = {"H": (1, 0), "V": (0, 1), "DP": (1, -1), "DN": (1, 1)}


def dots_in(picture):
    rows = picture.split()
    return {(x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == "o"}


CROSS = dots_in("""
    ...oooo...
    ...o..o...
    ...o..o...
    oooo..oooo
    o........o
    o........o
    oooo..oooo
    ...o..o...
    ...o..o...
    ...oooo...
""")
PIPE = dots_in("""
    ...oooo...
    ..o....o..
    .o......o.
    o..oooo..o
    o..o..o..o
    o..o..o..o
    o..oooo..o
    .o......o.
    ..o....o..
    ...oooo...
""")
SMALL_CROSS = dots_in("""
    ..ooo..
    ..o.o..
    ooo.ooo
    o.....o
    ooo.ooo
    ..o.o..
    ..ooo..
""")


class PlainGame:
    def __init__(self, variant, dots):
        self.length, self.disjoint = int(variant[0]), variant[1] == "D"
        self.dots, self.segments, self.covered = set(dots), set(), set()

    def line(self, x, y, direction, position):
        dx, dy = STEPS[direction]
        return [(x + (i - position) * dx, y + (i - position) * dy) for i in range(self.length)]

    def is_legal(self, move):
        line = self.line(*move)
        if [dot for dot in line if dot not in self.dots] != [tuple(move[:2])]:
            return False
        if self.disjoint and any((dot, move[2]) in self.covered for dot in line):
            return False
        return self.segments.isdisjoint(pairwise(line))

    def legal_moves(self):
        near = {(x + u, y + v) for x, y in self.dots for u in (-1, 0, 1) for v in (-1, 0, 1)}
        candidates = [
            (x, y, direction, position)
            for x, y in near - self.dots
            for direction in STEPS
            for position in range(self.length)
        ]
        return sorted(filter(self.is_legal, candidates))

    def play(self, move):
        line = self.line(*move)
        self.dots.add(tuple(move[:2]))
        self.segments.update(pairwise(line))
        self.covered.update((dot, move[2]) for dot in line)
