"""The methods by name, and which is the default. Internal."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from typing import Any, NamedTuple

from ..cnn.judging import Judge, means_a_network, network_for
from ..core.game import Game
from ..heuristics.compiler import sample, scorer_for
from ..heuristics.scoring import NO_SCORER, Scorer
from ..players.kinds import as_player
from ..util.digests import digest, plain
from ..util.errors import MorpionError, brief, finite_number, one_of
from ..util.paths import general_model
from ..value.completion import policy_for
from ..value.model import blank_weights, model_for
from .beams import Beams
from .nmcs import Nmcs
from .nrpa import Nrpa
from .own_methods import GeneratorMethod
from .population.presets import Anneal, ChancePool, FreePool, Guided, Learned, Repair
from .population.redrawing import FreeRedraw, PolicyRedraw, Redraw
from .sampling import PlayerMethod, RandomGames, WeightedGames
from .search_state import Method

METHODS: dict[str, type[Method]] = {
    "redraw": Redraw,
    "repair": Repair,
    "pool": ChancePool,
    "guided": Guided,
    "learned": Learned,
    "beam": Beams,
    "nrpa": Nrpa,
    "nmcs": Nmcs,
    "weighted": WeightedGames,
    "random": RandomGames,
}
FREE_METHODS: dict[str, type[Method]] = {"redraw": FreeRedraw, "anneal": Anneal, "pool": FreePool}
IMPROVER = "redraw"
CODE_DIGITS = 20  # Of the digest of a reader's code. Earlier releases had fewer.


class Choice(NamedTuple):
    """A method, ready to run. In `options`, a model or a reader's code is a digest."""

    name: str
    options: dict[str, Any]
    method: Method
    scorer: Scorer = NO_SCORER
    sample: Callable[[], Any] | None = None  # What a reader's code gives on one seeded game.


def default_method(origin: Game, is_free: bool, seconds: float) -> tuple[str, dict[str, Any]]:
    """The best method that we have measured, and its options, for a run of about so many seconds.

    Redrawing waits for its first pools to end. Until then a quicker method leads, for roughly as
    long as it does in the notebooks' races.
    """
    if is_free:
        quick, seconds_ahead = "pool", 10 if origin.variant == "5T" else 5
    elif origin.variant in ("5T", "5D") and origin.start == Game(origin.variant).start:
        quick, seconds_ahead = "guided", 15
    elif origin.variant == "5T" and seconds < 1:
        return "learned", {"width": 0}  # Its beam might not end in time.
    elif origin.variant == "5T":
        quick, seconds_ahead = "learned", 10
    else:
        return "redraw", {}
    if seconds < seconds_ahead:
        return quick, {}
    # From the cross, notebook 14's policy leads the rules, by less and less.
    if not is_free and origin == Game("5T") and seconds < 120:
        return "redraw", cross_policy()
    return "redraw", {}


def cross_policy() -> dict[str, Any]:
    return {"policy": general_model("cross_completion", "5T")}


def choose(method: Any, options: Mapping[str, Any], origin: Game, is_free: bool) -> Choice:
    """Check a method's name and options, or take a reader's own."""
    name = one_of("method", method, METHODS | FREE_METHODS) if isinstance(method, str) else None
    if is_free:
        return _choose_free(name, options, origin.variant)
    if name is None:
        return _choose_own(method, options, origin)
    if name not in METHODS:
        raise MorpionError(f"{name} chooses its own start, so the start must be free")
    kind, given = METHODS[name], dict(options)
    if kind is Redraw and "policy" in given:
        kind = PolicyRedraw
    heuristic = given.pop("heuristic", None) if kind.takes_heuristic else None
    if heuristic is not None:
        return _with_heuristic(name, given, heuristic, origin)
    made: Any = _make(name, kind, given)
    shown = dict(vars(made))
    # The kernels take a model's arrays, which are also what a worker is sent.
    if means_a_network(shown.get("model")):
        network = network_for(origin.variant, made.model)
        from ..cnn.weights import fingerprint  # Late: it imports torch.

        shown["model"], made.model = fingerprint(network), Judge(network)
    elif "model" in shown:
        model = model_for(origin, made.model)
        shown["model"], made.model = model.fingerprint, model._optimistic
    if "policy" in shown:
        policy = policy_for(origin, made.policy)
        shown["policy"], made.policy = policy.fingerprint, policy._odds()
    return Choice(name, shown, made)


def is_python(method: Any) -> bool:
    """Whether a method holds the interpreter's lock, so that two at once would slow each other."""
    return not (isinstance(method, str | None) or getattr(method, "_compiled", False))


def runs_alone(entry: Mapping[str, Any]) -> bool:
    """Whether runs with these arguments of `hunt` would slow each other. torch uses every core."""
    return is_python(entry.get("method")) or means_a_network(entry.get("model"))


def _make(name: str, kind: type[Method], options: Mapping[str, Any], but: str = "") -> Method:
    taken = [field.name for field in fields(kind) if field.name != but]
    if unknown := [option for option in options if option not in taken]:
        listed = ", ".join(taken) or "none"
        if unknown[0] == "dots" and name in FREE_METHODS:
            listed += ", and dots with a free start"
        raise MorpionError(f"{name} has no option {brief(unknown[0])}: it takes {listed}")
    return kind(**options)


def _with_heuristic(name: str, options: dict[str, Any], heuristic: Any, origin: Game) -> Choice:
    """It takes the place of a beam's model, and weights the moves of any other method."""
    if name == "beam":
        made: Any = _make(name, Beams, options, but="model")
        shown, beta = {"noise": made.noise, "detour": made.detour}, 1.0
        made.model = blank_weights(origin.variant)
    else:
        beta = finite_number("beta", options.pop("beta", 1.0))
        if abs(beta) > 1e100:
            raise MorpionError(f"beta must be between ±1e100, not {beta}")
        made = _make(name, METHODS[name], options)
        shown = vars(made) | {"beta": beta}
    scorer = scorer_for(heuristic, beta, origin)
    shown["heuristic"] = digest(plain(heuristic), CODE_DIGITS)
    return Choice(name, shown, made, scorer, partial(sample, heuristic, origin))


def _choose_free(name: str | None, options: Mapping[str, Any], variant: str) -> Choice:
    if name not in FREE_METHODS:
        raise MorpionError("only the methods redraw, anneal and pool can search with a free start")
    if variant[0] != "5":
        raise MorpionError(f"a free start is for 5T and 5D, not {variant}")
    made = _make(f"{name} with a free start", FREE_METHODS[name], options)
    if isinstance(made, Anneal):
        made.aim_for(variant)
    return Choice(name, dict(vars(made)), made)


def _choose_own(method: Any, options: Mapping[str, Any], origin: Game) -> Choice:
    own: GeneratorMethod | PlayerMethod
    if inspect.isgeneratorfunction(method):
        own = GeneratorMethod(method, origin, options)
    elif options:
        raise MorpionError(f"a player has no option {brief(next(iter(options)))}")
    else:
        own = PlayerMethod(as_player(method), origin)
    name = getattr(method, "__name__", type(method).__name__)
    code = digest(plain([method, options]), CODE_DIGITS)
    return Choice(name, {"code": code}, own, sample=own.sample)
