"""The game as a Gymnasium environment, single or vector. docs/library.md describes it."""

import operator
from collections.abc import Collection
from contextlib import suppress
from copy import copy as shallow_copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .cnn import drawing
from .cnn.encoding import MAX_SIZE
from .core import engine
from .core.game import DIRECTIONS, Game
from .core.kernels import inlined, lean
from .core.starts import Start
from .util.errors import MorpionError, brief, given_list, true_or_false, whole_number

try:
    import gymnasium
    from gymnasium.vector import AutoresetMode, SyncVectorEnv
except ImportError:
    raise MorpionError('the environment needs Gymnasium: pip install ".[gymnasium]"') from None

Starts = Start | Game | Collection[Game]

_PICTURE_INCHES, _PICTURE_DPI = 6, 80
# `count` is of the legal moves, and (left, top) is the board's cell at the image's corner.
_NUMBERS = [(name, np.int64) for name in ("count", "score", "length", "reach", "left", "top")]
_STATE = np.dtype([*_NUMBERS, ("terminated", bool), ("truncated", bool)], align=True)


class _Episodes(NamedTuple):
    """The episodes in play, one to a row."""

    states: np.ndarray  # [N] of _STATE
    boards: np.ndarray  # [N, rows], and
    moves: np.ndarray  # [N, MAX_MOVES]: the engine's positions
    played: np.ndarray  # [N, MAX_SCORE]: each move, at the score that it was played from
    images: np.ndarray  # [N, 1, 3 size - 2, 3 size - 2]
    masks: np.ndarray  # [N, actions]
    size: int


def _new_episodes(count: int, size: int) -> _Episodes:
    return _Episodes(
        np.zeros(count, _STATE),
        np.zeros((count, 2 * engine.BLOCKED), np.int64),
        np.zeros((count, engine.MAX_MOVES), np.int32),
        np.zeros((count, engine.MAX_SCORE), np.int32),
        np.zeros((count, 1, 3 * size - 2, 3 * size - 2), bool),
        np.zeros((count, len(DIRECTIONS) * size * size), np.int8),
        size,
    )


@inlined
def _mark(episodes: _Episodes, index: int, value: int, wanted: int) -> tuple[int, int]:
    """Set the mask for the legal moves in view. Returns how many, and the `wanted` one or -1."""
    state, size, marked, found = episodes.states[index], episodes.size, 0, -1
    for each in range(state.count):
        move = episodes.moves[index, each]
        x, y, _, _ = engine.unpack(move)
        if 0 <= x - state.left < size and 0 <= y - state.top < size:  # Its other dots are drawn.
            action = drawing.action_of(move, state.left, state.top, size)
            episodes.masks[index, action] = value
            marked += 1
            if action == wanted:
                found = move
    return marked, found


@lean
def _step(episodes: _Episodes, first: int, actions: np.ndarray, rewards: np.ndarray) -> None:
    """Take an action in each episode from `first` on, unless it has ended."""
    for offset in range(len(actions)):
        index = first + offset
        state, board, moves = episodes.states[index], episodes.boards[index], episodes.moves[index]
        if state.terminated or state.truncated:
            continue
        _, move = _mark(episodes, index, 0, actions[offset])
        if move < 0:
            state.terminated = True
        elif not engine.on_board(move):
            state.truncated = True
        else:
            state.count = engine.play(board, moves, state.count, move, state.length, state.reach)
            episodes.played[index, state.score] = move
            drawing.draw_line(episodes.images[index, 0], move, state.length, state.left, state.top)
            state.score += 1
            rewards[offset] = 1
            in_view, _ = _mark(episodes, index, 1, -1)
            state.terminated = state.count == 0
            state.truncated = state.count > 0 and in_view == 0


class MorpionEnv(gymnasium.Env):
    """The observation is the grid's image, an action is a line, and each move earns 1.

    The image has `size`×`size` cells, with the start in the middle. An action is an index into an
    array of [direction, row, column], where the cell is the line's third dot. `start` may be a
    `Game` to play on from, by its own variant, or a list of them for each reset to draw from.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        variant: str = "5T",
        start: Starts = "cross",
        size: int = 32,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise MorpionError(f'render_mode must be None or "rgb_array", not {brief(render_mode)}')
        self._variant, self.render_mode = variant, render_mode
        self._episodes, self._index = _new_episodes(1, whole_number("size", size, 1, MAX_SIZE)), 0
        self.action_space = gymnasium.spaces.Discrete(self._episodes.masks.size)
        self.observation_space = gymnasium.spaces.Box(0, 1, self._image().shape, np.uint8)
        self._starts = [game.copy() for game in self._games(start)]
        for number, game in enumerate(self._starts):  # A bad one shows now, and not in training.
            self._begin(game, f"start[{number}]" if len(self._starts) > 1 else "the start")

    @property
    def game(self) -> Game:
        """A copy of the game so far."""
        game, score = self._origin.copy(), self._episodes.states["score"][self._index]
        game._advance(*self._episodes.played[self._index, game.score : score].tolist())
        return game

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """With `options={"start": ...}`, this one episode begins there."""
        super().reset(seed=seed)
        if not options:
            self._begin_again()
        elif list(options) != ["start"]:
            raise MorpionError(f'the only option of reset is "start", not {brief(list(options))}')
        elif len(games := self._games(options["start"])) == 1:
            self._begin(games[0].copy())
        elif len(games) == (count := len(self._episodes.states)):
            self._begin(games[self._index].copy(), f"start[{self._index}]")
        else:
            raise MorpionError(
                f"reset takes a start for each environment: {count}, not {len(games)}"
            )
        return self._image(), self._info()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """An action that the mask rules out ends the episode, and earns nothing."""
        with suppress(TypeError):
            action = operator.index(action)  # An array or a tensor may hold it.
        actions = np.array([whole_number("the action", action, 0, len(self._episodes.masks.T) - 1)])
        _step(self._episodes, self._index, actions, rewards := np.zeros(1))
        *_, terminated, truncated = self._episodes.states.item(self._index)
        return self._image(), rewards.item(), terminated, truncated, self._info()

    def action_masks(self) -> np.ndarray:
        """1 for each legal action, as `action_space.sample(mask)` takes it."""
        return self._episodes.masks[self._index].copy()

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
        return self._episodes.images[self._index].view(np.uint8).copy()

    def _info(self) -> dict[str, Any]:
        score = self._episodes.states["score"].item(self._index)
        return {"action_mask": self.action_masks(), "score": score}

    def _games(self, start: Any) -> list[Game]:
        if isinstance(start, Collection) and any(isinstance(each, Game) for each in start):
            return given_list("the starts", start, Game)
        return [start if isinstance(start, Game) else Game(self._variant, start)]

    def _begin_again(self) -> None:
        self._begin(self._starts[self.np_random.integers(len(self._starts))])

    def _begin(self, game: Game, name: str = "the start") -> None:
        episodes, index, size = self._episodes, self._index, self._episodes.size
        board, moves, dots, played, length, reach = game._opening()
        left, top, width, height = drawing.frame(dots, played, size)
        if max(width, height) > size:
            raise MorpionError(f"{name} spans {width}×{height} cells, but size is {size}")
        self._origin = game
        episodes.states[index] = len(moves), game.score, length, reach, left, top, False, False
        episodes.boards[index], episodes.moves[index, : len(moves)] = board, moves
        episodes.images[index] = episodes.masks[index] = 0
        drawing.draw(episodes.images[index, 0], dots, played, length, left, top)
        if not _mark(episodes, index, 1, -1)[0]:
            raise MorpionError(f"{name} has no move within {size}×{size} cells")

    def _copy_in(self, episodes: _Episodes, index: int) -> "MorpionEnv":
        """An environment like this one, that plays in a row of `episodes`."""
        twin = shallow_copy(self)
        twin._episodes, twin._index = episodes, index
        return twin


class MorpionVectorEnv(SyncVectorEnv):
    """`num_envs` of `MorpionEnv(**settings)`, which one call of the engine steps together.

    With `copy=False`, the images and masks are its own arrays, which the next step overwrites.
    """

    envs: list[Any]

    def __init__(
        self,
        num_envs: int = 1,
        *,
        copy: bool = True,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        **settings: Any,
    ) -> None:
        model, count = MorpionEnv(**settings), whole_number("num_envs", num_envs, 1)
        self._episodes = _new_episodes(count, model._episodes.size)
        makers = [partial(model._copy_in, self._episodes, index) for index in range(count)]
        super().__init__(makers, true_or_false("copy", copy), autoreset_mode=autoreset_mode)
        self.reset()

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        """`options["start"]` may be a list, with a `Game` for each environment."""
        super().reset(seed=seed, options=dict(options or {}))  # It would take out "reset_mask".
        return self._images(), self._info()

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        given, states = np.asarray(actions), self._episodes.states
        if given.shape != states.shape or given.dtype.kind not in "iu":
            raise MorpionError(f"actions must be {len(states)} whole numbers, not {brief(actions)}")
        for index in (int(given.argmin()), int(given.argmax())):
            whole_number(f"actions[{index}]", given[index], 0, len(self._episodes.masks.T) - 1)
        had_ended, rewards = states["terminated"] | states["truncated"], np.zeros(len(states))
        _step(self._episodes, 0, given.astype(np.int64), rewards)
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            for index in np.flatnonzero(had_ended).tolist():
                self.envs[index]._begin_again()
        terminated, truncated = states["terminated"].copy(), states["truncated"].copy()
        finals: dict[str, Any] = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            for index in np.flatnonzero(terminated | truncated).tolist():
                env = self.envs[index]
                final = {"final_obs": env._image(), "final_info": env._info()}
                self._add_info(finals, final, index)
                env._begin_again()
        return self._images(), rewards, terminated, truncated, self._info() | finals

    def action_masks(self) -> np.ndarray:
        return np.array(self._episodes.masks, copy=self.copy)

    def _images(self) -> np.ndarray:
        return np.array(self._episodes.images.view(np.uint8), copy=self.copy)

    def _info(self) -> dict[str, Any]:
        info = {"action_mask": self.action_masks(), "score": self._episodes.states["score"].copy()}
        return info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}  # Which have it.


# With no wrappers, which would hide `game` and `action_masks`.
gymnasium.register(
    "Morpion-v0",
    entry_point=f"{__name__}:MorpionEnv",
    vector_entry_point=f"{__name__}:MorpionVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
