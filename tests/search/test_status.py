"""The families that a hunt keeps, and looking into its folder."""

import json
import re
import shutil
from itertools import combinations
from pathlib import Path

import pytest

from morpion_lib import Game, MorpionError, families, load, save
from morpion_lib.cli import main
from morpion_lib.search import hunt, peaks, status
from morpion_lib.util.files import locked

SETTING = {"patience": 1500, "runs": 2, "progress": False}


@pytest.fixture(autouse=True)
def frequent_looks(monkeypatch):
    monkeypatch.setattr(peaks, "INTERVAL", 1000)


@pytest.mark.parametrize(
    ("method", "setting"),
    [
        ("repair", {}),
        ("pool", {"start": "free"}),
        ("pool", {"from_game": Game().play_out(), "moves": 5}),
    ],
)
def test_a_run_keeps_several_families_however_it_is_cut(tmp_path, method, setting):
    best, runs = hunt(method, playouts=30_000, out=tmp_path / "a", **SETTING, **setting)
    for playouts in (1, 4321, 17_000, 30_000):
        hunt(method, playouts=playouts, out=tmp_path / "b", **SETTING, **setting)
    found, heads = status(tmp_path / "a"), [each.best for each in status(tmp_path / "a").families]
    assert found.families == status(tmp_path / "b").families
    assert [run[:2] for run in found.runs] == [run[:2] for run in runs]
    assert found.best == heads[0] == best and len(heads) > len(runs)
    assert all(len(families(pair)) == 2 for pair in combinations(heads[:8], 2))
    assert all(game.is_over for game in heads)
    (everything,) = status(tmp_path / "a", within=1000).families
    assert everything == (best, [0, 1]) and len(status(tmp_path / "a", most=2).families) == 2


def test_nrpa_keeps_what_each_whole_search_found(tmp_path):
    hunt("nrpa", level=2, playouts=30_000, out=tmp_path)
    assert len(status(tmp_path, within=5).families) > 1


def test_a_run_keeps_only_so_many(tmp_path, monkeypatch):
    hunt("repair", playouts=30_000, patience=500, out=tmp_path / "all")
    monkeypatch.setattr(peaks, "MOST_FAMILIES", 3)
    hunt("repair", playouts=30_000, patience=500, out=tmp_path / "few")
    assert len(status(tmp_path / "few").families) <= 4 < len(status(tmp_path / "all").families)


def test_the_command_reads_a_locked_folder_and_saves_its_families(tmp_path, capsys):
    best, _ = hunt("repair", playouts=20_000, out=tmp_path / "hunt", **SETTING)
    (tmp_path / "hunt/checkpoints/seed-1.safetensors").unlink()
    with locked(tmp_path / "hunt/hunt.lock", "hunt", "taken"):
        assert main(["status", str(tmp_path / "hunt"), "--save", str(tmp_path / "kept")]) == 0
    assert capsys.readouterr().out.startswith(
        f"5T, best score {best.score}. The published record is 178.\n"
        "Runs of repair, with 20,000 playouts each: 1 finished, 0 begun, 1 to come."
    )
    saved = sorted(load(file).history for file in (tmp_path / "kept").iterdir())
    assert saved == sorted(each.best.history for each in status(tmp_path / "hunt").families)


def test_a_hunt_in_a_log_has_its_goal_its_author_and_its_progress(tmp_path, capsys):
    command = ["search", "--method", "nrpa", "--start", "pipe", "--out", str(tmp_path)]
    assert main([*command, "--playouts", "1", "--author", "A reader"]) == 0
    assert main([*command, "--playouts", "1000000000", "--goal", "90"]) == 0
    (out, errors), found = capsys.readouterr(), status(tmp_path)
    scores = [*map(int, re.findall(r"(?m)^[\d-]{10} [\d:]{8}  new best (\d+): seed 0", out))]
    assert len(scores) > 1 and scores == sorted({*scores}) and not errors
    assert scores[-1] == found.best.score >= 90
    assert load(tmp_path / "best.msr").metadata["author"] == "A reader"
    heading, progress, *_ = str(found).split("\n\n")
    assert progress.split()[-1] == str(scores[-1]) and "record" not in heading  # Not the pipe's.
    assert main([*command, "--playouts", "1", "--variant", "6T"]) == 1
    assert "4D, 5T#, 5D#" in capsys.readouterr().err


@pytest.mark.parametrize(("start", "label"), [("cross", "5T"), ("free", "5T#")])
def test_the_best_game_is_the_hunts_own(tmp_path, start, label):
    best, _ = hunt("pool", playouts=500, start=start, out=tmp_path, **SETTING)
    (tmp_path / "best.msr").unlink()
    assert status(tmp_path).best == best
    assert str(status(tmp_path)).startswith(f"{label}, best score {best.score}.")
    for stranger in (Game("5D", best.start), Game("5T", best.start[1:])):
        save(stranger, tmp_path / "best.msr")
        with pytest.raises(MorpionError, match=r"best\.msr: not a game of this hunt"):
            status(tmp_path)


def test_a_released_hunt_has_the_best_of_each_run(tmp_path):
    shutil.unpack_archive(
        Path(__file__).parents[1] / "fixtures/hunt-1.tar.xz", tmp_path, filter="data"
    )
    assert status(tmp_path / "pool").families == [(load(tmp_path / "pool/best.msr"), [0])]


def test_what_is_not_a_hunt(tmp_path):
    with pytest.raises(MorpionError, match=r"it has no hunt\.json"):
        status(tmp_path)
    hunt("repair", playouts=5, out=tmp_path)
    note = json.loads((tmp_path / "hunt.json").read_text())
    for part in ("settings", "effort"):
        for name in note[part].keys() - {"method", "patience"}:
            rest = {key: value for key, value in note[part].items() if key != name}
            (tmp_path / "hunt.json").write_text(json.dumps(note | {part: rest}))
            with pytest.raises(MorpionError, match=r"hunt\.json: damaged"):
                status(tmp_path)
