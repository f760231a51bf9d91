"""The device: a node for each state, and connections learned from sequences of states."""

from collections.abc import Container, Hashable, Iterable
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..util.arguments import checked
from ..util.errors import MorpionError, brief, finite_number, one_of, whole_number
from ..util.files import FilePath, naming
from ..util.tensors import read_arrays, write_arrays
from . import activity
from .activity import MAXIMUM, SIGNAL, Limits

RULES = ("hebbian", "probabilistic", "fixed")
MAX_PATIENCE, MAX_NESTING = 1_000_000, 32
_KIND, _STEPS_AT_ONCE = "neurosolver", 500_000
_ARRAYS = ("sources", "targets", "counts", "efferent", "afferent")


class Solution(NamedTuple):
    """The states that fired, from the start on, and why they stop there."""

    path: list[Any]
    outcome: str  # "found", "unknown state", "unknown goal" or "unreachable"


class Neurosolver:
    """States are any hashable values.

    `increment` is the Hebbian rule's. A search gives up after `patience` ticks.
    """

    def __init__(
        self,
        rule: str = "hebbian",
        *,
        increment: float = 0.01,
        search_threshold: float = 0.1,
        firing_threshold: float = 0.6,
        patience: int = 10_000,
    ) -> None:
        self.settings: dict[str, Any] = {
            "rule": one_of("rule", rule, RULES),
            "increment": _between("increment", increment, 0, 1),
            "search_threshold": _between("search_threshold", search_threshold, 0, MAXIMUM),
            "firing_threshold": _between(
                "firing_threshold", firing_threshold, SIGNAL, SIGNAL + MAXIMUM
            ),
            "patience": whole_number("patience", patience, 1, MAX_PATIENCE),
        }
        self._nodes: dict[Hashable, int] = {}
        self._connections: dict[tuple[int, int], int] = {}
        self._counts, self._efferent, self._afferent = np.zeros((3, 0))
        self._strengthen([])

    def __len__(self) -> int:
        return len(self._nodes)

    def __contains__(self, state: object) -> bool:
        return self._node(state) is not None

    def __repr__(self) -> str:
        sizes = f"{len(self):,} nodes, {len(self._connections):,} connections"
        return f"<Neurosolver, {self.settings['rule']}: {sizes}>"

    def learn(self, sequences: Iterable[Iterable[Hashable]]) -> "Neurosolver":
        """Show it each sequence once. After Ctrl-C or an error, it keeps those already shown."""
        connections, taken = self._connections, list[int]()
        try:
            for sequence in sequences:
                path = self._path(sequence)
                taken += [connections.setdefault(pair, len(connections)) for pair in pairwise(path)]
                if len(taken) > max(_STEPS_AT_ONCE, len(connections)):
                    batch, taken = taken, []
                    self._strengthen(batch)
        finally:
            self._strengthen(taken)
        return self

    def successors(self, state: Hashable) -> dict[Any, float]:
        """The states that have followed this one, with their forward weights."""
        if (node := self._node(state)) is None:
            return {}
        order, starts = self._by_source
        own = order[starts[node] : starts[node + 1]]
        after = [self._states[target] for target in self._targets[own]]
        return dict(zip(after, self._efferent[own].tolist(), strict=True))

    def anticipation(self, state: Hashable, goals: Iterable[Hashable]) -> dict[Any, float]:
        """When `state` fires: the activity of each successor that the goals have reached."""
        return self._anticipation(state, self._known(goals))

    def solve(self, start: Hashable, goal: Hashable) -> Solution:
        """A whole path to one goal. No state fires twice."""
        fired, goals = {start: None} if self._node(start) is not None else {}, self._known([goal])
        if not fired or not len(goals):
            return Solution([start], "unknown goal" if fired else "unknown state")
        while (last := next(reversed(fired))) != goal:
            lower = self._anticipation(last, goals)
            if not (fresh := [state for state in lower if state not in fired]):
                return Solution(list(fired), "unreachable")
            fired[max(fresh, key=lower.__getitem__)] = None
        return Solution(list(fired), "found")

    def next_move(
        self, state: Hashable, goals: Iterable[Hashable], allowed: Container | None = None
    ) -> Solution:
        """One step, with all the goals active. `allowed` limits the successors."""
        if not len(known := self._known(goals)) and state in self:
            return Solution([state], "unknown goal")
        return self._strongest(state, self._anticipation(state, known), allowed)

    def quick_move(self, state: Hashable, allowed: Container | None = None) -> Solution:
        """One step along the strongest connection, with no search."""
        return self._strongest(state, self.successors(state), allowed)

    def _strongest(
        self, state: Any, strengths: dict[Any, float], allowed: Container | None
    ) -> Solution:
        if options := [each for each in strengths if allowed is None or each in allowed]:
            return Solution([state, max(options, key=strengths.__getitem__)], "found")
        return Solution([state], "unreachable" if state in self else "unknown state")

    def _anticipation(self, state: Hashable, goals: np.ndarray) -> dict[Any, float]:
        if (node := self._node(state)) is None:
            return {}
        limits = Limits._make(self.settings[name] for name in Limits._fields)
        wiring = self._sources, self._by_target, self._afferent
        upper, fired = activity.spread(*wiring, goals[goals != node], node, limits)
        return {
            each: float(upper[self._nodes[each]]) + fired * weight
            for each, weight in self.successors(state).items()
            if fired and upper[self._nodes[each]] > self.settings["search_threshold"]
        }

    def _path(self, sequence: Iterable[Hashable]) -> list[int]:
        """The states' nodes, which are made if need be."""
        if isinstance(sequence, Iterable) and not isinstance(sequence, str):
            nodes, states = self._nodes, list(sequence)
            with suppress(TypeError):
                return [nodes.setdefault(state, len(nodes)) for state in states]
        raise MorpionError(f"expected sequences of hashable states, not {brief(sequence)}")

    def _node(self, state: Any) -> int | None:
        try:
            return self._nodes.get(state)
        except TypeError:
            raise MorpionError(f"a state must be hashable, unlike {brief(state)}") from None

    def _known(self, goals: Iterable[Hashable]) -> np.ndarray:
        if isinstance(goals, str):
            raise MorpionError(f"goals must be a collection of states, not {brief(goals)}")
        return np.array(sorted(set(map(self._node, goals)) - {None}), np.int64)  # type: ignore[type-var]

    def _strengthen(self, taken: list[int]) -> None:
        """Take in the new nodes and connections, then apply the rule."""
        self._states, steps = list(self._nodes), np.array(taken, np.int64)
        ends = np.array(list(self._connections), np.int64).reshape(-1, 2).T.copy()
        self._sources, self._targets = ends
        self._by_source, self._by_target = (activity.bundles(end, len(self)) for end in ends)
        self._counts, self._efferent, self._afferent = (
            np.pad(array, (0, ends.shape[1] - len(array)))
            for array in (self._counts, self._efferent, self._afferent)
        )
        self._counts += np.bincount(steps, minlength=ends.shape[1])
        if (rule := self.settings["rule"]) == "hebbian":
            increment = self.settings["increment"]
            activity.strengthen(self._efferent, self._sources, self._by_source, steps, increment)
            activity.strengthen(self._afferent, self._targets, self._by_target, steps, increment)
        elif rule == "probabilistic":
            out, into = (self._counts / np.bincount(end, self._counts)[end].clip(1) for end in ends)
            self._efferent = self._afferent = out * into
        else:
            self._efferent[:] = self._afferent[:] = 1


def _between(name: str, value: float, low: float, high: float) -> float:
    if not low < finite_number(name, value) < high:
        raise MorpionError(f"{name} must be between {low:g} and {high:g}, not {value}")
    return float(value)


def _plain(state: Any, depth: int = 0) -> Any:
    """A state as JSON can hold it, or as it comes back: tuples are lists there."""
    if isinstance(state, tuple | list) and depth < MAX_NESTING:
        return tuple(_plain(part, depth + 1) for part in state)
    if isinstance(state, np.generic):
        state = state.item()
    if not isinstance(state, str | int | float | None):
        raise MorpionError(
            f"a saved state is text, a number, None or tuples of them, up to {MAX_NESTING} deep, "
            f"unlike {brief(state)}"
        )
    return state


@checked
def save_neurosolver(network: Neurosolver, path: FilePath) -> None:
    """Write it atomically. Its states must be text, numbers, None or tuples of them."""
    with naming(path):
        header = {"settings": network.settings, "states": list(map(_plain, network._states))}
    arrays = {name: getattr(network, f"_{name}").copy() for name in _ARRAYS}
    write_arrays(path, _KIND, arrays, header)


def load_neurosolver(path: FilePath) -> Neurosolver:
    """Read what `save_neurosolver` wrote."""
    arrays, header = read_arrays(path, _KIND)
    with naming(path):
        network = Neurosolver(**header["settings"])
        network._nodes = {_plain(state): node for node, state in enumerate(header["states"])}
    sources, targets, *weights = (arrays[name] for name in _ARRAYS)
    pairs = zip(sources.tolist(), targets.tolist(), strict=True)
    network._connections = {pair: index for index, pair in enumerate(pairs)}
    network._counts, network._efferent, network._afferent = weights
    return network.learn([])
