import ast
import re
from collections import Counter
from importlib import import_module

import pandas as pd
import pytest
from notebook_files import ROOT, SERIES, printed, read

from morpion_lib import RandomPlayer, load, play_game, play_games
from morpion_lib.cli import main
from morpion_lib.experiments.parameters import committed


@pytest.mark.parametrize("name", SERIES)
def test_a_committed_notebook_is_a_tidy_default_run(name):
    notebook, text = read(ROOT, name), (ROOT / "notebooks" / f"{name}.ipynb").read_text()
    usual = ({}, {"tags": ["findings"]}, {"tags": ["notebook-only"]})
    (cell,) = [cell for cell in notebook.cells if cell.metadata not in usual]
    parameters = {}
    exec(cell.source, {}, parameters)
    assert cell.metadata == {"tags": ["parameters"]}
    assert parameters.pop("out_dir") == "" and not parameters.pop("recompute")
    assert parameters == committed(name)
    assert len(text) < 1_000_000 and "image/png" in text
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    assert '"stderr"' not in text and str(ROOT) not in text and "Writing to" not in text
    assert "runs/committing" not in text
    assert "widget-view" not in text


def test_nothing_committed_is_out_of_date(capsys):
    """Or `make figures` would stop, or compute for hours, in a fresh clone."""
    assert main(["results", *SERIES]) == 0, capsys.readouterr().out


def unsupported(answer, output):
    """The sentences with a number that the notebook's run did not print, word for word."""
    answer, output = (" ".join(text.replace("*", "").split()) for text in (answer, output))
    sentences = [each for each in re.split(r"(?<=\.) ", answer) if re.search(r"\d", each)]
    return [each for each in sentences if not re.search(f"{re.escape(each)}(?!\\d)", output)]


@pytest.mark.parametrize("name", SERIES)
def test_a_notebooks_answer_is_what_it_computed(name):
    notebook = read(ROOT, name)
    answer, output = notebook.cells[1].source, printed(notebook)
    digits = [found.start() for found in re.finditer(r"\d", answer)]
    assert digits and not unsupported(answer, output)
    for at in digits:  # Any other digit in its place would be noticed.
        for other in set("0123456789") - {answer[at]}:
            assert unsupported(answer[:at] + other + answer[at + 1 :], output)


@pytest.mark.parametrize("name", SERIES)
def test_a_notebook_is_short_cells_over_public_names(name):
    cells = [cell.source for cell in read(ROOT, name).cells if cell.cell_type == "code"]
    # Only then can the library tell torch's threads not to spin.
    assert "torch" not in "\n".join(cells).partition("from morpion_lib")[0]
    lengths = [len(cell.splitlines()) for cell in cells[2:]]  # After the parameters and imports.
    assert max(lengths) <= 32 and sum(length > 25 for length in lengths) <= 2
    docs = " ".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    documented = set(re.findall(r"\w+", " ".join(re.findall("`[^`\n]+`", docs))))
    for node in ast.walk(ast.parse("\n".join(cells))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("morpion_lib"):
            for each in node.names:
                assert each.name in documented
                assert "Internal" not in (import_module(node.module).__doc__ or "")


@pytest.mark.parametrize("name", SERIES)
def test_shown_source_explains_itself(name):
    outputs = [output for cell in read(ROOT, name).cells for output in cell.get("outputs", [])]
    for text in (output.get("data", {}).get("text/markdown", "") for output in outputs):
        if text.startswith("```"):
            assert not re.search(r"Internal|(?<!\.)\b_[A-Za-z]\w*|\b[A-Z]+_[A-Z_]+\b", text)


def test_the_first_notebooks_games_come_again_from_their_seed():
    scores = play_games(RandomPlayer(), committed(SERIES[1])["games"], seed=0)
    stored = pd.read_csv(ROOT / "data/results/01_random.csv").query("games > 0")
    assert Counter(scores.tolist()) == dict(zip(stored["score"], stored["games"], strict=True))
    assert play_game(RandomPlayer(), scores.argmax()) == load(ROOT / "data/records/random.msr")
