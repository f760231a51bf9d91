"""The method `beam`, and what any method needs to run a beam on any model. Internal."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cnn.judging import Judge
from ..value.evaluator import Weights
from . import beam, image_beam
from .beam import Beam, Settings
from .search_state import Method, Scratch, State, Task, arrays_in, as_state, keep_if_best


def deepen(task: Task, model: Weights | Judge, own: Beam, settings: Settings) -> np.ndarray:
    """Take a beam on. Returns its longest game if it ends, and else no moves."""
    if isinstance(model, Judge):
        return image_beam.deepen(task, model, own, settings)
    return beam.deepen(task, model, own, settings)


def begin_after(task: Task, model: Weights | Judge, own: Beam, moves: np.ndarray) -> None:
    """Have the next beam keep these first moves, if there are any."""
    if not (depth := len(moves)):
        return
    own.paths[depth % 2, :depth] = moves
    own.stage.depth = depth
    own.stage.width = 1
    own.hashes[depth % 2, 0] = 0
    if not isinstance(model, Judge):
        beam.sum_up(task.opening, model, own, moves)


@dataclass
class Beams(Method):
    model: Any = None
    noise: beam.Cost = 1.0
    detour: beam.Cost = beam.DETOUR

    def new_state(self) -> State:
        return super().new_state() | as_state(beam.new_beam())

    def advance(self, task: Task, state: State, _scratch: Scratch) -> None:
        own = arrays_in(state, Beam)
        settings = Settings(beam.width_of(own, 1, 3), self.detour, self.noise)
        keep_if_best(task, deepen(task, self.model, own, settings))
