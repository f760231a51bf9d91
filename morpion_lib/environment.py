"""The game as a Gymnasium environment. docs/library.md describes it."""

from typing import Any

import numpy as np

from .cnn.encoding import MAX_SIZE, to_image
from .core.game import DIRECTIONS, Game, Move
from .core.starts import Start
from .util.errors import MorpionError, OffBoardError, brief, whole_number

try:
    import gymnasium
except ImportError:
    raise MorpionError('the environment needs Gymnasium: pip install ".[gymnasium]"') from None

_PICTURE_INCHES, _PICTURE_DPI = 6, 80


class MorpionEnv(gymnasium.Env):
    """The observation is the grid's image, an action is a line, and each move earns 1.

    The image has `size`×`size` cells, with the start in the middle. An action is an index into an
    array of [direction, row, column], where the cell is the line's third dot.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        variant: str = "5T",
        start: Start = "cross",
        size: int = 32,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise MorpionError(f'render_mode must be None or "rgb_array", not {brief(render_mode)}')
        self.game, self.render_mode = Game(variant, start), render_mode
        self._size = whole_number("size", size, 1, MAX_SIZE)
        dots = np.array(self.game.start)
        self._shift = (self._size - 1 - dots.min(axis=0) - dots.max(axis=0)) // 2
        self._shape = (len(DIRECTIONS), self._size, self._size)
        self.action_space = gymnasium.spaces.Discrete(int(np.prod(self._shape)))
        self.observation_space = gymnasium.spaces.Box(0, 1, self._image().shape, np.uint8)
        self._moves = self._moves_in_view()
        if not self._moves:
            raise MorpionError(f"the start has no move within {size}×{size} cells")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed, options=options)
        self.game = Game(self.game.variant, self.game.start)
        self._moves = self._moves_in_view()
        return self._image(), self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """An action that the mask rules out ends the episode, and earns nothing."""
        if int(action) not in self._moves:
            return self._image(), 0.0, True, False, self._info()
        try:
            self.game.play(self._moves[int(action)])
        except OffBoardError:
            return self._image(), 0.0, False, True, self._info()
        self._moves = self._moves_in_view()
        is_at_the_edge = not self._moves and not self.game.is_over
        return self._image(), 1.0, self.game.is_over, is_at_the_edge, self._info()

    def action_masks(self) -> np.ndarray:
        """1 for each legal action, as `action_space.sample(mask)` takes it."""
        mask = np.zeros(np.prod(self._shape), np.int8)
        mask[list(self._moves)] = 1
        return mask

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from matplotlib.backends.backend_agg import FigureCanvasAgg  # Late: it is slow to load.
        from matplotlib.figure import Figure

        from .viz import draw

        figure = Figure((_PICTURE_INCHES, _PICTURE_INCHES), _PICTURE_DPI, layout="constrained")
        canvas = FigureCanvasAgg(draw(self.game, figure.add_subplot()))
        canvas.draw()
        return np.array(canvas.buffer_rgba())[..., :3]

    def _image(self) -> np.ndarray:
        return to_image(self.game, self._size)[None].astype(np.uint8)

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks(), "score": self.game.score}

    def _moves_in_view(self) -> dict[int, Move]:
        moves = {}
        for move in self.game.legal_moves():
            cells = np.array(self.game.line(move)) + self._shift
            if cells.min() >= 0 and cells.max() < self._size:
                place = (DIRECTIONS.index(move.direction), cells[2, 1], cells[2, 0])
                moves[int(np.ravel_multi_index(place, self._shape))] = move
        return moves


gymnasium.register("Morpion-v0", entry_point=f"{__name__}:MorpionEnv")
