"""numba checks no bounds and its cache can go stale, so both are tested in fresh processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_kernels_stay_within_their_arrays(tmp_path):
    checked = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    checked["NUMBA_OPT"] = "1"  # Most of the time goes on compiling.
    files = ["tests/test_rules.py", "tests/test_datasets.py", "tests/test_network_player.py"]
    files += ["tests/test_search_methods.py", "tests/test_value.py", "tests/test_beam.py"]
    files += ["tests/test_connect.py", "tests/test_tree.py", "tests/test_neurosolver.py"]
    files += ["-k", "not plain_versions and not plain_weights and not helps"]
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *files]
    done = subprocess.run(command, cwd=ROOT, env=checked, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_an_edit_to_the_engine_reaches_cached_kernels_in_other_files(tmp_path):
    fresh = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "morpion_lib", tmp_path / "morpion_lib", ignore=fresh)
    script = "import morpion_lib as m; print(len(set(m.play_games(m.RandomPlayer(), 50))))"

    def different_scores():
        return int(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))

    assert different_scores() > 1
    engine = package / "core/engine.py"
    engine.write_text(engine.read_text().replace("return (bits * count) >> 32", "return 0"))
    assert different_scores() == 1
