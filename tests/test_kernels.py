"""numba checks no bounds and its cache can go stale, so both are tested in fresh processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.registry import cpu_target

from morpion_lib.core import kernels

pytestmark = pytest.mark.system

ROOT = Path(__file__).parents[1]


def test_kernels_stay_within_their_arrays(tmp_path):
    checked = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    checked["NUMBA_OPT"] = "1"  # It compiles sooner, and the checks are the same.
    names = "rules datasets network_player search_methods value beam connect tree neurosolver"
    files = [next(ROOT.glob(f"tests/*/test_{name}.py")) for name in [*names.split(), "compiled"]]
    files += [
        f"{ROOT}/tests/search/test_free_start.py::test_annealed_lines_always_peel_and_never_overlap"
    ]
    files += [f"{ROOT}/tests/alphazero/test_fours.py"]
    files += [f"{ROOT}/tests/test_environment.py::test_a_vector_agrees_with_single_environments"]
    files += [f"{ROOT}/tests/alphazero/test_patterns.py::test_games_are_legal_and_finished"]
    files += [f"{ROOT}/tests/search/test_learned.py::test_a_game_stops_at_the_edge_of_the_board"]
    files += [f"{ROOT}/tests/cnn/test_any_network.py::test_the_quick_images_are_the_plain_ones"]
    # These are slow, and reach no kernel that the others miss.
    slow = "plain_versions plain_weights helps reaches_the_records published_mean converges"
    tests = "".join(file.read_text() for file in ROOT.glob("tests/*/test_*.py"))
    assert all(name in tests for name in slow.split())
    files += ["-k", " and ".join(f"not {name}" for name in slow.split())]
    command = [sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", *files]
    done = subprocess.run(command, cwd=ROOT, env=checked, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("edited", ["core/engine.py", "search/callee.py", "value/far.py"])
def test_an_edit_reaches_the_cached_kernels_that_call_it(tmp_path, edited):
    """A caller deep in the package, a callee imported by name, and that one's own callee."""
    package = tmp_path / "morpion_lib"
    for folder in ("core", "search/deep", "value"):
        (package / folder).mkdir(parents=True)
    for name in ("engine", "kernels"):
        shutil.copy(ROOT / f"morpion_lib/core/{name}.py", package / "core")
    (package / "__init__.py").touch()
    for file, imported, body in (
        ("value/far.py", "core.engine import pick as inner", "inner(1 << 32, 7)"),
        ("search/callee.py", "value.far import outer as inner", "inner() >> 0"),
        ("search/deep/caller.py", "search.callee import outer as inner", "inner()"),
    ):
        imports = f"from morpion_lib.core.kernels import kernel\nfrom morpion_lib.{imported}\n"
        (package / file).write_text(f"{imports}@kernel\ndef outer():\n    return {body}\n")
    script = "from morpion_lib.search.deep.caller import outer; print(outer())"

    def answer():
        return int(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path))

    assert answer() == 7 and list(package.rglob("caller.outer*.nbi"))
    text = (package / edited).read_text().replace("count) >> 32", "count) >> 33")
    (package / edited).write_text(text.replace(">> 0\n", ">> 1\n").replace("32, 7)", "32, 3)"))
    assert answer() == 3


def test_a_cache_whose_files_were_mixed_up_gives_the_right_code(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from morpion_lib.core.kernels import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"
    )
    script = [sys.executable, "-c", "from mine import twice; print(twice(1), twice(0.75))"]
    subprocess.run(script, cwd=tmp_path, check=True)
    whole, fraction = sorted(tmp_path.rglob("*.nbc"))
    shutil.copy(whole, fraction)
    assert subprocess.check_output(script, cwd=tmp_path, text=True).split() == ["2", "1.5"]


def test_processes_that_need_one_kernel_compile_it_once(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from morpion_lib.core.kernels import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"
    )
    script = (
        "import time; from mine import twice; compile = twice._compiler.compile\n"
        "twice._compiler.compile = lambda *given: time.sleep(1) or compile(*given)\n"
        "print(flush=True); input(); twice(1); print(len(twice.stats.cache_misses))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    both = [subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) for _ in "ab"]
    for process in both:
        process.stdout.readline()
    for process in both:
        print(file=process.stdin, flush=True)
    assert sorted(int(process.communicate()[0]) for process in both) == [0, 1]


def test_ctrl_c_inside_llvm_is_not_dropped(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    llvm = cpu_target.target_context.codegen()._engine._ee
    monkeypatch.setattr(llvm, "_object_cache_notify", interrupted)
    monkeypatch.setattr(kernels._Cache, "load_overload", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        kernels.kernel(lambda: 1)()
