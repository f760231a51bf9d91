"""The Neurosolver's device, against plain versions of its rules and breadth-first search."""

import signal
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from morpion_lib import MorpionError
from morpion_lib.neurosolver import Neurosolver, load_neurosolver, save_neurosolver

RULES = ("hebbian", "probabilistic", "fixed")


def walks(seed, nodes=25, count=8):
    return np.random.default_rng(seed).integers(nodes, size=(count, 7)).tolist()


def plain_weights(rule, sequences, increment):
    """[one end][the other] -> the weight, forward and backward."""
    steps = [pair for sequence in sequences for pair in pairwise(sequence)]
    forward, backward = defaultdict(dict), defaultdict(dict)
    sent, received = Counter(a for a, _ in steps), Counter(b for _, b in steps)
    for a, b in steps:
        for weights, other in ((forward[a], b), (backward[b], a)):
            if rule == "hebbian":
                weights[other] = weights.get(other, 0) + increment
                total = max(1, sum(weights.values()))
                weights.update({each: weight / total for each, weight in weights.items()})
            else:
                both = steps.count((a, b)) ** 2 / sent[a] / received[b]
                weights[other] = 1 if rule == "fixed" else both
    return forward, backward


def plain_anticipation(forward, backward, state, goals, search, firing):
    upper = defaultdict(float, {goal: 1.0 for goal in goals if goal != state})
    for _ in range(300):
        later = upper.copy()
        for node in [node for node in upper if upper[node] > search]:
            for source, weight in backward[node].items():
                later[source] = min(1, later[source] + upper[node] * weight)
        if (lower := later[state] + 0.5) > firing:
            reached = [each for each in forward[state] if upper[each] > search]
            return {each: upper[each] + lower * forward[state][each] for each in reached}
        upper = later
    return {}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("search", "firing"), [(0.101, 0.601), (0.703, 1.303)])
def test_weights_and_activity_are_those_of_the_plain_rules(rule, search, firing):
    shown = walks(1, nodes=30, count=10) + walks(2, nodes=4, count=9)
    network = Neurosolver(
        rule, increment=0.13, search_threshold=search, firing_threshold=firing, patience=300
    )
    network.learn(shown[:5]).learn(shown[5:])
    forward, backward = plain_weights(rule, shown, 0.13)
    goals, reached = [shown[0][-1], shown[3][2]], 0
    for state in list(forward):
        assert network.successors(state) == pytest.approx(forward[state])
        wanted = plain_anticipation(forward, backward, state, goals, search, firing)
        assert network.anticipation(state, goals) == pytest.approx(wanted)
        reached += bool(wanted)
    assert reached > 10


@pytest.mark.parametrize("seed", range(3))
def test_fixed_weights_give_shortest_paths_and_no_rule_invents_a_step(seed):
    shown, links = walks(seed), np.zeros((25, 25))
    for sequence in shown:
        links[sequence[:-1], sequence[1:]] = 1
    networks = {rule: Neurosolver(rule).learn(shown) for rule in RULES}
    for (start, goal), distance in np.ndenumerate(shortest_path(links)):
        for rule, network in networks.items():
            path, outcome = network.solve(start, goal)
            assert path[0] == start and links[path[:-1], path[1:]].all()
            if start not in network or goal not in network:
                assert outcome == ("unknown goal" if start in network else "unknown state")
            elif rule == "fixed" or np.isinf(distance):
                assert len(path) - 1 == distance if outcome == "found" else np.isinf(distance)
            assert outcome != "found" or path[-1] == goal


def test_a_search_runs_out_of_patience():
    chain = [range(50)]
    assert Neurosolver("fixed", patience=49).learn(chain).solve(0, 49).outcome == "found"
    assert Neurosolver("fixed", patience=48).learn(chain).solve(0, 49) == ([0], "unreachable")


def test_the_next_move_heeds_the_goals_and_the_quick_move_only_habit():
    network = Neurosolver().learn([["a", "habit", "dead end"]] * 9 + [["a", "rare", "goal"]])
    assert network.quick_move("a").path == ["a", "habit"]
    assert network.quick_move("a", allowed={"rare"}).path == ["a", "rare"]
    assert network.next_move("a", ["goal", "never seen"]) == (["a", "rare"], "found")
    assert network.next_move("a", ["goal"], allowed={"habit"}) == (["a"], "unreachable")
    assert network.next_move("z", ["goal"]) == network.quick_move("z") == (["z"], "unknown state")
    assert network.next_move("a", []).outcome == "unknown goal"


def test_ctrl_c_keeps_what_was_shown():
    def interrupted():
        yield from walks(0)
        signal.raise_signal(signal.SIGINT)

    network, whole = Neurosolver(), Neurosolver().learn(walks(0))
    with pytest.raises(KeyboardInterrupt):
        network.learn(interrupted())
    assert all(network.successors(state) == whole.successors(state) for state in range(25))


@pytest.mark.parametrize("rule", RULES)
def test_a_saved_network_goes_on_as_it_would_have(tmp_path, rule):
    odd = [["é", (1, ("two", None)), 2.5, np.int64(3), ()]]
    network = Neurosolver(rule, increment=0.3).learn(odd + walks(0))
    save_neurosolver(network, tmp_path / "file")
    again = load_neurosolver(tmp_path / "file").learn(walks(1))
    network.learn(walks(1))
    assert again.solve("é", ()) == (odd[0], "found")
    assert all(again.anticipation(n, [3]) == network.anticipation(n, [3]) for n in range(25))


def test_a_state_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    save_neurosolver(Neurosolver(), file := tmp_path / "file")
    with pytest.raises(MorpionError, match="file: a saved state is text"):
        save_neurosolver(Neurosolver().learn([[frozenset(), 1]]), file)
    assert len(load_neurosolver(file)) == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Neurosolver("oja"), "unknown rule 'oja'"),
        (lambda: Neurosolver(firing_threshold=0.5), "firing_threshold must be between 0.5 and 1.5"),
        (lambda: Neurosolver().solve([1], 2), "must be hashable"),
        (lambda: Neurosolver().learn([[[1], [2]]]), "sequences of hashable states"),
        (lambda: Neurosolver().learn([1, 2]), "sequences of hashable states"),
        (lambda: Neurosolver().learn(["000000000"]), "sequences of hashable states"),
        (lambda: Neurosolver().next_move("a", "goal"), "a collection of states"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(MorpionError, match=message):
        make()
