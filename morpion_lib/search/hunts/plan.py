"""What a hunt is to do, checked: the method, the position and the budget."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...core import engine
from ...core.engine import CELL_SHIFT
from ...core.game import Game, given_game
from ...core.rules import is_free, rules_name
from ...core.starts import Start
from ...heuristics.scoring import NO_SCORER, Scorer
from ...records.metadata import credit, described
from ...util.errors import MorpionError, brief, finite_number, whole_number
from ..methods import DEFAULT, IMPROVER, choose
from ..search_state import MAX_PLAYOUTS, NO_MOVES, Method, Scratch, State, Task, counts_in

MAX_RUNS = 10_000
MAX_SECONDS = 10**12
_PLAYOUTS_A_SECOND = 150_000  # Roughly, for whatever must be guessed from a budget.
_rehearsed: set[str] = set()  # The plans whose kernels this process has compiled.


class Budget(NamedTuple):
    """What each run may spend."""

    unit: str  # "seconds" or "playouts"
    amount: float

    def rough_playouts(self) -> float:
        return self.amount if self.unit == "playouts" else self.amount * _PLAYOUTS_A_SECOND


@dataclass(frozen=True)
class Plan:
    """All that a run needs but its seed. It is sent to the workers."""

    name: str
    options: dict[str, Any]
    method: Method
    scorer: Scorer
    variant: str
    opening: engine.Opening
    budget: Budget
    is_free: bool = False  # The start is searched too, and `opening` gives only the rules.
    given: np.ndarray | None = None  # A game to improve.
    sample: Callable[[], Any] | None = None  # As in `Choice`.
    goal: float = float("inf")  # The score at which a run stops.

    def new_state(self) -> State:
        state = self.method.new_state()
        if self.given is not None:
            state["given"] = self.given
        return state

    def advance(self, state: State, key: int, until: int, scratch: Scratch) -> np.ndarray | None:
        return self.method.advance(self._task(state, key, until), state, scratch)

    def catch_up(self, state: State, key: int, scratch: Scratch) -> bool:
        return self.method.catch_up(self._task(state, key, 0), state, scratch)

    def compile(self) -> None:
        if self.label not in _rehearsed:
            state, cross = self.method.new_state(), fenced(Game(self.variant))._opening()
            task = self._task(state, 0, 0)._replace(opening=cross, scorer=NO_SCORER)
            self.method.rehearse(task, state)
            _rehearsed.add(self.label)

    def _task(self, state: State, key: int, until: int) -> Task:
        start = state.get("best_start", NO_MOVES)
        return Task(self.opening, key, until, counts_in(state), state["best"], self.scorer, start)

    @property
    def label(self) -> str:
        """The method as a game's metadata names it."""
        words = [self.name, "start=free"] if self.is_free else [self.name]
        words += [f"{name}={value}" for name, value in self.options.items()]
        if self.given is not None:
            words.append(f"warm-from={len(self.given) - self.options.get('dots', 0)}")
        elif len(self.opening.played):
            words.append(f"warm-from={len(self.opening.played)}")
        return " ".join(words)


def plan_for(
    budget: Budget,
    /,
    *,
    method: Any = None,
    variant: str | None = None,
    start: Start | None = None,
    from_game: Game | None = None,
    moves: int | None = None,
    improve: Game | None = None,
    **options: Any,
) -> tuple[Plan, Game]:
    """The plan and the origin that these arguments of `hunt` ask for."""
    is_free = wants_free_start(variant, start)
    if is_free and from_game is not None:
        raise MorpionError("a game to continue has its own start, which cannot be free")
    if improve is None:
        origin = origin_of(variant, None if is_free else start, from_game, moves)
    elif from_game is not None or moves is not None:
        raise MorpionError("any move of a game to improve may change, so none can be kept")
    else:
        original = given_game("improve", improve)
        improve = origin_of(variant, None if is_free else start, original, None)
        origin = Game(improve.variant, "cross" if is_free else improve.start)
        origin.metadata["description"] = f"The search began from {described(original)}."
    return make_plan(method, options, origin, budget, is_free, improve), origin


def make_plan(
    method: Any,
    options: Mapping[str, Any],
    origin: Game,
    budget: Budget,
    is_free: bool = False,
    improve: Game | None = None,
) -> Plan:
    inside = fenced(origin)
    if inside.is_over:
        advice = ": keep fewer of its moves, or improve it" if origin.score else ""
        raise MorpionError(f"no move is left to search after {origin.score} moves{advice}")
    if method is None:
        method = DEFAULT if improve is None else IMPROVER
    if is_free and improve is not None:
        options = {"dots": len(improve.start), **options}
    name, shown, made, scorer, sample = choose(method, options, inside, is_free)
    given = None
    if improve is not None:
        if name != IMPROVER or not isinstance(method, str):
            raise MorpionError(f"only the method {IMPROVER} can improve a game, not {name}")
        if shown.get("dots", len(improve.start)) != len(improve.start):
            raise MorpionError(f"the game to improve has {len(improve.start)} dots in its start")
        given = _as_array(improve, is_free)
        shown["improving"] = hashlib.sha256(given.tobytes()).hexdigest()[:16]
    opening = inside._opening()
    return Plan(name, shown, made, scorer, origin.variant, opening, budget, is_free, given, sample)


def fenced(game: Game) -> Game:
    """A copy in which no line that leaves the board is legal."""
    inside = game.copy()
    inside._board, inside._legal, *_ = engine.fence(game._opening())
    return inside


def wants_free_start(variant: Any, start: Any) -> bool:
    """By the start's name, or by that of the variant: 5T# or 5D#."""
    named = isinstance(start, str) and start.strip().lower() == "free"
    return named or (is_free(variant) and start is None)


def origin_of(variant: str | None, start: Start | None, game: Any, moves: Any) -> Game:
    """The position that a search plays on from."""
    variant = None if variant is None else rules_name(variant)
    if game is None:
        if moves is not None:
            raise MorpionError("a number of moves to keep needs a game to take them from")
        return Game("5T" if variant is None else variant, "cross" if start is None else start)
    game = given_game("from_game", game)
    kept = game.score if moves is None else whole_number("moves", moves, 0, game.score)
    origin = Game(game.variant if variant is None else variant, game.start, game.history[:kept])
    if start is not None and Game(origin.variant, start).start != game.start:
        raise MorpionError(f"the game to continue does not begin from the start {brief(start)}")
    if kept:
        origin.metadata["description"] = credit(game, kept)
    return origin


def _as_array(game: Game, is_free: bool) -> np.ndarray:
    opening = game._opening()
    if not is_free:
        return opening.played
    cells = opening.dots[:, 1] << 6 | opening.dots[:, 0]
    return np.r_[cells << CELL_SHIFT, opening.played].astype(np.int32)


def budget_of(seconds: Any, playouts: Any) -> Budget:
    if (seconds is None) == (playouts is None):
        raise MorpionError("give one budget: seconds or playouts")
    if playouts is not None:
        return Budget("playouts", whole_number("playouts", playouts, 1, MAX_PLAYOUTS))
    if not 0 < finite_number("seconds", seconds) <= MAX_SECONDS:
        raise MorpionError(f"seconds must be above 0, and {MAX_SECONDS:,} at most, not {seconds}")
    return Budget("seconds", float(seconds))
