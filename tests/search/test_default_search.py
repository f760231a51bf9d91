"""The default search: the same for every budget, and made of the parts that it names."""

import pytest
from notebook_files import ROOT

from morpion_lib import Game, load
from morpion_lib.cli import main
from morpion_lib.search import hunt, methods, status
from morpion_lib.search.hunts.plan import Budget, make_plan
from morpion_lib.search.population import parts
from morpion_lib.value import CompletionPolicy, find_value


def gains(findings):
    return [step[::2] for step in findings.runs[0].improvements]


@pytest.mark.parametrize(
    ("flags", "value", "policy"),
    [
        ("", "5T", "cross_completion_5T"),
        ("--start pipe", "5T", "completion_5T"),
        ("--variant 5D", "5D", None),
        ("--variant 4D", None, None),
        ("--start free", None, None),
    ],
)
def test_it_takes_the_learned_parts_that_there_are(tmp_path, flags, value, policy):
    labels = set()
    for budget in ("--seconds 0.1", "--seconds 9000", "--playouts 50"):
        out = tmp_path / budget
        assert main(["search", "--out", str(out), *f"--goal 1 {budget} {flags}".split()]) == 0
        labels.add(load(out / "best.msr").metadata["solver"]["method"])
    ((method, *words),) = map(str.split, labels)
    options = dict(word.split("=") for word in words)
    policy = policy and CompletionPolicy.load(ROOT / f"data/models/{policy}.safetensors")
    assert method == "anytime" and options.get("policy") == (policy and policy.fingerprint)
    assert options.get("model") == (value and find_value(value).fingerprint)


def test_a_short_try_that_is_extended_plays_the_games_of_a_long_hunt(tmp_path):
    for playouts in (
        500,
        2_000,
        60_000,
        60_001,
        130_000,
    ):  # Within the beam, and at its pool's end.
        staged = hunt(playouts=playouts, start="pipe", out=tmp_path)
    whole = hunt(playouts=130_000, start="pipe")
    assert (staged.best, gains(staged)) == (whole.best, gains(whole))
    assert status(tmp_path).families[0].best == whole.best


def test_the_policy_and_the_rules_take_turns_after_the_prelude(monkeypatch):
    ways, breed = {}, parts.Population.breed
    plan = make_plan(None, {"patience": 300}, Game(), Budget("playouts", 1))
    plan.method.prelude_playouts, plan.method.first_kicks = 8_000, 0
    monkeypatch.setattr("morpion_lib.search.population.redrawing._FRESH_SHARE", 1)

    def noting(search, task, pool, until, schedule, turn=0):
        ways[int(pool.clock.started_at)] = search.completions[turn % 2].way
        return breed(search, task, pool, until, schedule, turn)

    monkeypatch.setattr(parts.Population, "breed", noting)
    state = plan.new_state()
    while len(ways) < 5:
        plan.advance(state, 1, 10**6, {})
    assert [*ways][:2] == [0, 8_000]
    assert [*ways.values()][1:] == ["policy", "rules", "policy", "rules"]


def test_with_no_learned_part_it_is_redraw_and_a_free_start_begins_as_a_pool():
    for method, setting in (("redraw", {"variant": "4D"}), ("pool", {"start": "free"})):
        ours, theirs = (hunt(name, playouts=20_000, **setting) for name in (None, method))
        assert (ours.best, gains(ours)) == (theirs.best, gains(theirs))


def test_a_hunt_goes_on_when_its_variant_has_gained_a_policy(tmp_path, monkeypatch):
    hunt(playouts=50, variant="5D", out=tmp_path / "hunt")
    CompletionPolicy("5D").save(tmp_path / "policy")
    monkeypatch.setattr(methods, "shipped_policy", lambda _: tmp_path / "policy")
    assert (
        "policy=" in hunt(playouts=5_000, out=tmp_path / "hunt").best.metadata["solver"]["method"]
    )
    assert status(tmp_path / "hunt").replaced
