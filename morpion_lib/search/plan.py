"""What a hunt is to do, checked: the method, the position and the budget. Internal."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np

from ..core import engine
from ..core.game import Game, given_game
from ..core.rules import is_free, rules_name
from ..core.starts import Start
from ..heuristics.compiler import scorer_for
from ..heuristics.scoring import NO_SCORER, Scorer
from ..players.kinds import as_player
from ..records.metadata import credit
from ..util.errors import (
    MorpionError,
    brief,
    finite_number,
    one_of,
    share,
    true_or_false,
    whole_number,
)
from ..util.fingerprints import fingerprint
from ..value.completion import policy_for
from ..value.evaluator import Weights
from ..value.model import GENERAL, blank_weights, model_for
from . import annealed_pool, beam, free_pool, guided, learned, nmcs, nrpa, pool, repair, sampling
from .own_methods import GeneratorMethod
from .search_state import PLAYOUTS, State, Task

MAX_LEVEL = 6  # One more, and NRPA's odds could overflow.
MAX_PLAYOUTS = 10**18
MAX_SECONDS = 10**12

# Each method's module, and its options with their defaults.
METHODS: dict[str, tuple[ModuleType, dict[str, Any]]] = {
    "guided": (guided, {"model": None, "noise": 1.0, "breeding": 4.0, "completing": 0.0}),
    "beam": (beam, {"model": None, "noise": 1.0, "detour": beam.DETOUR}),
    "pool": (
        pool,
        {"patience": pool.PATIENCE, "by_family": True, "refill": 0.0, "nrpa_playouts": 0},
    ),
    "repair": (repair, {"patience": repair.PATIENCE}),
    "learned": (
        learned,
        {"model": GENERAL, "policy": None}
        | {"width": learned.WIDTH, "noise": learned.NOISE, "patience": learned.PATIENCE},
    ),
    "nrpa": (nrpa, {"level": 4}),
    "nmcs": (nmcs, {"level": 3}),
    "weighted": (sampling, {"beta": 10.0}),
    "random": (sampling, {}),
}
_FREE = {"dots": free_pool.DOTS, "patience": free_pool.PATIENCE}
FREE_METHODS: dict[str, tuple[ModuleType, dict[str, Any]]] = {
    "pool": (free_pool, _FREE),
    "anneal": (annealed_pool, _FREE | {"lines": None, "steps": annealed_pool.STEPS}),
}
_MODELS = ("model", "policy")
_TAKE_A_HEURISTIC = ("beam", "pool", "nrpa", "nmcs")


@dataclass(frozen=True)
class Plan:
    """All that a run needs but its seed. It is sent to the workers."""

    method: str
    options: dict[str, Any]
    opening: engine.Opening
    unit: str  # "seconds" or "playouts"
    budget: float
    weights: Weights | None = None  # The value's, for a method that has the option `model`.
    scorer: Scorer = NO_SCORER
    own: Any = None  # A method that is not in METHODS.
    is_free: bool = False  # The start is searched too, and `opening` gives only the rules.
    odds: np.ndarray | None = None  # The completion policy's, for the option `policy`.

    @property
    def _row(self) -> tuple[ModuleType, dict[str, Any]]:
        return (FREE_METHODS if self.is_free else METHODS)[self.method]

    def new_state(self) -> State:
        if self.own:
            return self.own.new_state()
        module, defaults = self._row
        return module.new_state(
            **{key: self.options[key] for key in defaults if key not in _MODELS}
        )

    def advance(self, state: State, key: int, until: int) -> None:
        arrays = dict(state)
        task = Task(self.opening, key, until, arrays.pop("counts"), arrays.pop("best"), self.scorer)
        models = [each for each in (self.weights, self.odds) if each is not None]
        (self.own or self._row[0]).advance(task, *models, **arrays)

    def prepare(self, state: State, key: int) -> bool:
        """Do what is off the clock, such as compiling. False if there is more of that to do."""
        playouts = int(state["counts"][PLAYOUTS])
        self.advance(state, key, playouts)
        return not isinstance(self.own, GeneratorMethod) or self.own.catch_up(key, playouts)

    @property
    def label(self) -> str:
        """The method as a game's metadata names it."""
        words = [self.method, *["start=free"] * self.is_free]
        words += [f"{name}={value}" for name, value in self.options.items()]
        fixed = len(self.opening.played)
        return " ".join(words + [f"warm-from={fixed}"] * bool(fixed))


def make_plan(
    method: Any, options: Mapping[str, Any], origin: Game, seconds: Any, playouts: Any
) -> Plan:
    fenced = origin.copy()
    fenced._board, fenced._legal = engine.fence(origin._opening())
    if fenced.is_over:
        advice = ": keep fewer of its moves" if origin.score else ""
        raise MorpionError(f"no move is left to search after {origin.score} moves{advice}")
    unit, budget = _budget(seconds, playouts)
    if not isinstance(method, str):
        name, own = _own_method(method, options, fenced)
        code = {"code": fingerprint([method, dict(options)])}
        return Plan(name, code, fenced._opening(), unit, budget, own=own)
    name, given = one_of("method", method, METHODS | FREE_METHODS), dict(options)
    if name not in METHODS:
        raise MorpionError(f"{name} chooses its own start, so the start must be free")
    heuristic = given.pop("heuristic", None) if name in _TAKE_A_HEURISTIC else None
    defaults = METHODS[name][1]
    if heuristic is not None:  # It replaces a beam's model, and weights any other's moves.
        defaults = {key: defaults[key] for key in defaults if key != "model"}
        defaults |= {} if name == "beam" else {"beta": 1.0}
    given = _with_defaults(name, given, defaults)
    model = model_for(origin, given.pop("model")) if "model" in given else None
    checked: dict[str, Any] = {"model": model.fingerprint} if model else {}
    odds = None
    if "policy" in given:
        policy = policy_for(origin, given.pop("policy"))
        checked["policy"], odds = policy.fingerprint, policy._odds()
    checked |= {option: _option(option, value) for option, value in given.items()}
    weights, scorer = model._weights if model else None, NO_SCORER
    if heuristic is not None:
        if abs(beta := checked.get("beta", 1.0)) > 1e100:
            raise MorpionError(f"beta must be between ±1e100, not {beta}")
        scorer, checked["heuristic"] = scorer_for(heuristic, beta, origin), fingerprint(heuristic)
        weights = blank_weights(origin.variant) if name == "beam" else None
    return Plan(name, checked, fenced._opening(), unit, budget, weights, scorer, odds=odds)


def wants_free_start(variant: Any, start: Any) -> bool:
    """By the start's name, or by that of the variant: 5T# or 5D#."""
    named = isinstance(start, str) and start.strip().lower() == "free"
    return named or (is_free(variant) and start is None)


def make_free_plan(
    method: Any, options: Mapping[str, Any], origin: Game, seconds: Any, playouts: Any
) -> Plan:
    name = one_of("method", method, METHODS | FREE_METHODS) if isinstance(method, str) else ""
    if name not in FREE_METHODS:
        raise MorpionError("only the methods pool and anneal can search with a free start")
    if origin.variant[0] != "5":
        raise MorpionError(f"a free start is for 5T and 5D, not {origin.variant}")
    given = _with_defaults(f"{name} with a free start", options, FREE_METHODS[name][1])
    if given.get("lines", 0) is None:
        given["lines"] = annealed_pool.usual_lines(origin.variant, _option("dots", given["dots"]))
    checked = {option: _option(option, value) for option, value in given.items()}
    plan = make_plan("pool", {}, origin, seconds, playouts)
    return replace(plan, method=name, options=checked, is_free=True)


def _with_defaults(name: str, given: Mapping[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    if unknown := [option for option in given if option not in defaults]:
        taken = ", ".join(defaults) or "none"
        hint = ", and dots with a free start" * (unknown[0] == "dots" and name == "pool")
        raise MorpionError(f"{name} has no option {brief(unknown[0])}: it takes {taken}{hint}")
    return defaults | dict(given)


def is_python(method: Any) -> bool:
    """Whether a method holds the interpreter's lock, so that two at once would slow each other."""
    return not (isinstance(method, str) or getattr(method, "_compiled", False))


def _own_method(method: Any, options: Mapping[str, Any], origin: Game) -> tuple[str, Any]:
    name = getattr(method, "__name__", type(method).__name__)
    if inspect.isgeneratorfunction(method):
        return name, GeneratorMethod(method, origin, options)
    if options:
        raise MorpionError(f"a player has no option {brief(next(iter(options)))}")
    return name, sampling.PlayerMethod(as_player(method), origin)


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


def _option(name: str, value: Any) -> Any:
    if name == "level":
        return whole_number(name, value, 1, MAX_LEVEL)
    if name == "nrpa_playouts":
        return whole_number(name, value, 0, pool.MAX_NRPA_PLAYOUTS)
    if name == "dots":
        return whole_number(name, value, free_pool.FEWEST_DOTS, free_pool.MOST_DOTS)
    if name == "lines":
        return whole_number(name, value, 1, annealed_pool.MOST_LINES)
    if name == "steps":
        return whole_number(name, value, 1, annealed_pool.MOST_STEPS)
    if name == "width":
        return whole_number(name, value, 0, beam.WIDEST)
    if name == "patience":
        return whole_number(name, value, 0, MAX_PLAYOUTS)
    if name == "by_family":
        return true_or_false(name, value)
    if name in ("refill", "completing"):
        return share(name, value)
    if name in ("noise", "detour", "breeding") and not 0 <= finite_number(name, value) <= 1e6:
        raise MorpionError(f"{name} must be from 0 to 1,000,000, not {value}")
    return finite_number(name, value)


def _budget(seconds: Any, playouts: Any) -> tuple[str, float]:
    if (seconds is None) == (playouts is None):
        raise MorpionError("give one budget: seconds or playouts")
    if playouts is not None:
        return "playouts", whole_number("playouts", playouts, 1, MAX_PLAYOUTS)
    if not 0 < finite_number("seconds", seconds) <= MAX_SECONDS:
        raise MorpionError(f"seconds must be above 0, and {MAX_SECONDS:,} at most, not {seconds}")
    return "seconds", float(seconds)
