"""The methods by name, and which is the default. Internal."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..cnn.judging import Judge, means_a_network, network_for
from ..core.game import Game
from ..heuristics.compiler import sample, scorer_for
from ..heuristics.scoring import NO_SCORER, Scorer
from ..players.kinds import as_player
from ..util.digests import digest, plain
from ..util.errors import MorpionError, brief, finite_number, one_of
from ..util.paths import policy_file
from ..value.completion import policy_for
from ..value.model import blank_weights, model_for, value_file
from .beams import Beams
from .nmcs import Nmcs
from .nrpa import Nrpa
from .own_methods import GeneratorMethod
from .population import presets
from .sampling import PlayerMethod, RandomGames, WeightedGames
from .search_state import Method
from .symmetric import Symmetric

Setting = Callable[..., Method]  # Its parameters are a method's options.
METHODS: dict[str, Setting] = {
    "anytime": presets.anytime,
    "redraw": presets.redraw,
    "repair": presets.repair,
    "pool": presets.pool,
    "guided": presets.guided,
    "learned": presets.learned,
    "beam": Beams,
    "nrpa": Nrpa,
    "nmcs": Nmcs,
    "weighted": WeightedGames,
    "random": RandomGames,
    "symmetric": Symmetric,
}
FREE_METHODS: dict[str, Setting] = {
    "anytime": presets.free_anytime,
    "redraw": presets.free_redraw,
    "anneal": presets.anneal,
    "pool": presets.free_pool,
}
_TAKE_A_HEURISTIC = ("beam", "pool", "nrpa", "nmcs")
MODELS = ("model", "policy")  # The options that are known by their fingerprints.
DEFAULT, IMPROVER = "anytime", "redraw"
CODE_DIGITS = 20  # Of the digest of a reader's code. Earlier releases had fewer.


class Choice(NamedTuple):
    """A method, ready to run. In `options`, a model or a reader's code is a digest."""

    name: str
    options: dict[str, Any]
    method: Method
    scorer: Scorer = NO_SCORER
    sample: Callable[[], Any] | None = None  # What a reader's code gives on one seeded game.


def shipped_policy(origin: Game) -> Path:
    """The one that suits this position."""
    name = "cross_completion" if origin == Game("5T") else "completion"
    return policy_file(name, origin.variant)


def _shipped(origin: Game) -> dict[str, Path]:
    """The learned parts that there are for this position."""
    found = {}
    with suppress(MorpionError):
        found["model"] = value_file(origin.variant)
    with suppress(MorpionError):
        found["policy"] = shipped_policy(origin)
    return found


def usual_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a hunt that has these settings, but for its models."""
    setting = (FREE_METHODS if settings["start"] == "free" else METHODS).get(settings["method"])
    if setting is None or "code" in settings:
        return {}
    names = settings.keys() & {*inspect.signature(setting).parameters, "beta"}
    return {name: settings[name] for name in names.difference(MODELS)}


def choose(method: Any, options: Mapping[str, Any], origin: Game, is_free: bool) -> Choice:
    """Check a method's name and options, or take a reader's own."""
    name = one_of("method", method, METHODS | FREE_METHODS) if isinstance(method, str) else None
    if is_free:
        return _choose_free(name, options, origin.variant)
    if name is None:
        return _choose_own(method, options, origin)
    if name not in METHODS:
        raise MorpionError(f"{name} chooses its own start, so the start must be free")
    given = dict(options)
    heuristic = given.pop("heuristic", None) if name in _TAKE_A_HEURISTIC else None
    if heuristic is not None:
        return _with_heuristic(name, given, heuristic, origin)
    shown = _checked(name, METHODS[name], given)
    if name == DEFAULT:
        shown |= {part: path for part, path in _shipped(origin).items() if shown[part] is None}
    if name in (DEFAULT, IMPROVER):  # They can do without a model.
        shown = {option: value for option, value in shown.items() if value is not None}
    # The kernels take a model's arrays, which are also what a worker is sent.
    arrays: dict[str, Any] = {}
    if means_a_network(shown.get("model")):
        network = network_for(origin.variant, shown["model"])
        from ..cnn.weights import fingerprint  # Late: it imports torch.

        shown["model"], arrays["model"] = fingerprint(network), Judge(network)
    elif "model" in shown:
        model = model_for(origin, shown["model"])
        shown["model"], arrays["model"] = model.fingerprint, model._optimistic
    if "policy" in shown:
        policy = policy_for(origin, shown["policy"])
        shown["policy"], arrays["policy"] = policy.fingerprint, policy._odds()
    made = METHODS[name](**shown | arrays)
    if isinstance(made, Symmetric):
        made.prepare(origin._opening())
    return Choice(name, shown, made)


def is_python(method: Any) -> bool:
    """Whether a method holds the interpreter's lock, so that two at once would slow each other."""
    return not (isinstance(method, str | None) or getattr(method, "_compiled", False))


def runs_alone(entry: Mapping[str, Any]) -> bool:
    """Whether runs with these arguments of `hunt` would slow each other. torch uses every core."""
    return is_python(entry.get("method")) or means_a_network(entry.get("model"))


def _checked(
    name: str, setting: Setting, given: Mapping[str, Any], but: str = ""
) -> dict[str, Any]:
    """All of a method's options, each put through the checks in its annotation."""
    taken = {each.name: each for each in inspect.signature(setting).parameters.values()}
    taken.pop(but, None)
    if unknown := [option for option in given if option not in taken]:
        listed = ", ".join(taken) or "none"
        if unknown[0] == "dots" and name in FREE_METHODS:
            listed += ", and dots with a free start"
        raise MorpionError(f"{name} has no option {brief(unknown[0])}: it takes {listed}")
    options = {option: given.get(option, taken[option].default) for option in taken}
    for option, parameter in taken.items():
        if options[option] is not None or parameter.default is not None:
            for check in getattr(parameter.annotation, "__metadata__", ()):
                options[option] = check(option, options[option])
    return options


def _with_heuristic(name: str, options: dict[str, Any], heuristic: Any, origin: Game) -> Choice:
    """It takes the place of a beam's model, and weights the moves of any other method."""
    if name == "beam":
        shown, beta = _checked(name, Beams, options, but="model"), 1.0
        made: Method = Beams(blank_weights(origin.variant), **shown)
    else:
        beta = finite_number("beta", options.pop("beta", 1.0))
        if abs(beta) > 1e100:
            raise MorpionError(f"beta must be between ±1e100, not {beta}")
        shown = _checked(name, METHODS[name], options)
        made = METHODS[name](**shown)
        shown["beta"] = beta
    scorer = scorer_for(heuristic, beta, origin)
    shown["heuristic"] = digest(plain(heuristic), CODE_DIGITS)
    return Choice(name, shown, made, scorer, partial(sample, heuristic, origin))


def _choose_free(name: str | None, options: Mapping[str, Any], variant: str) -> Choice:
    if name not in FREE_METHODS:
        raise MorpionError(
            "only the methods anytime, redraw, anneal and pool can search with a free start"
        )
    if variant[0] != "5":
        raise MorpionError(f"a free start is for 5T and 5D, not {variant}")
    shown = _checked(f"{name} with a free start", FREE_METHODS[name], options)
    if "lines" in shown:
        shown["lines"] = shown["lines"] or presets.usual_lines(variant, shown["dots"])
    return Choice(name, shown, FREE_METHODS[name](**shown))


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
