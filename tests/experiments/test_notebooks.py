import ast
import re
from collections import Counter
from importlib import import_module

import pandas as pd
import pytest
from notebook_files import ROOT, SERIES, read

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


def numbers_by_sentence(text):
    sentences = re.split(r"(?<=\.)\s", text.replace("*", ""))
    return [re.findall(r"\d+(?:[.,]\d+)*", sentence) for sentence in sentences]


def unsupported(answer, said):
    """The numbers of each sentence, unless one sentence that the run said has them in order."""

    def stand_in(numbers, others):
        remaining = iter(others)
        return all(number in remaining for number in numbers)

    return [
        numbers
        for numbers in numbers_by_sentence(answer)
        if not any(stand_in(numbers, others) for others in said)
    ]


def test_an_answer_may_have_its_own_words_but_not_its_own_numbers():
    said = numbers_by_sentence("After 3 s, ours has 147.1 (146 to 148) and theirs 129.1. Of 20.")
    assert not unsupported("We win. We reach 147.1, against 129.1.", said)
    for wrong in ("147.2 against 129.1.", "129.1 against 147.1.", "47.1.", "147.1 in 20 runs."):
        assert unsupported(wrong, said)


@pytest.mark.parametrize("name", SERIES)
def test_a_notebooks_answer_is_what_it_computed(name):
    notebook = read(ROOT, name)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    texts = [output.get("data", {}).get("text/markdown", "") for output in outputs]
    prose = [text for text in texts if not text.startswith("```")]
    said = [numbers for text in prose for numbers in numbers_by_sentence(text)]
    answer = notebook.cells[1].source
    assert re.search(r"\d", answer) and not unsupported(answer, said)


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
