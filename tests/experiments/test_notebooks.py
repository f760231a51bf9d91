import re
from collections import Counter

import pandas as pd
import pytest
from ipykernel.kernelspec import get_kernel_dict
from notebook_files import ROOT, SERIES, output_texts, read

from morpion_lib import RandomPlayer, load, play_game, play_games
from morpion_lib.experiments import seal, series, stamps
from morpion_lib.experiments.parameters import committed, is_edited


@pytest.mark.parametrize("name", SERIES)
def test_a_committed_notebook_is_a_tidy_default_run(name):
    notebook, text = read(ROOT, name), (ROOT / "notebooks" / f"{name}.ipynb").read_text()
    usual = ({}, {"tags": ["findings"]}, {"tags": ["notebook-only"]})
    (cell,) = [cell for cell in notebook.cells if cell.metadata not in usual]
    parameters = {}
    exec(cell.source, {}, parameters)
    assert cell.metadata == {"tags": ["parameters"]}
    assert parameters.pop("out_dir") == "" and not parameters.pop("recompute")
    assert not parameters.pop("reuse") and not is_edited(name, notebook)
    assert not stamps.stamp_of(notebook)["differs"]
    assert parameters == committed(name)
    assert len(text) < 1_000_000 and "image/png" in text
    assert set(notebook.metadata) == {"kernelspec", "language_info"}
    # As JupyterLab writes them, so that opening a notebook does not modify it.
    assert notebook.metadata.kernelspec.display_name == get_kernel_dict()["display_name"]
    assert "codemirror_mode" in notebook.metadata.language_info
    assert '"stderr"' not in text and str(ROOT) not in text and "Writing to" not in text
    assert "runs/committing" not in text
    assert "widget-view" not in text


def test_the_library_is_sealed():
    """Or `make figures` would stop, or compute for hours, in a fresh clone."""
    assert seal.is_library_sealed(), "morpion_lib has changed: run `make seal`"
    assert list(series.NAMES) == SERIES


def numbered_sentences(text):
    """The set of words and the list of numbers of each sentence that has a number."""
    return [
        (set(re.findall("[a-z]+", each.lower())), re.findall(r"\d+(?:[.,]\d+)*", each))
        for each in re.split(r"(?<=\.)\s", text.replace("*", ""))
        if re.search(r"\d", each)
    ]


def unsupported(answer, said):
    """Each sentence's numbers, unless the run said just those in the nearest words."""
    wrong = []
    for words, numbers in numbered_sentences(answer):
        distances = [(len(words ^ its_words), its_numbers) for its_words, its_numbers in said]
        least, _ = min(distances)
        if (least, numbers) not in distances:
            wrong.append(numbers)
    return wrong


def test_an_answer_may_have_its_own_words_but_not_its_own_numbers():
    said = numbered_sentences("Ours has 147.1 and theirs 129.1. It took 20 s in all.")
    assert not unsupported("We win. We reach 147.1, against 129.1.", said)
    for wrong in (
        "147.2 against 129.1.",
        "129.1 against 147.1.",
        "47.1.",
        "129.1.",
        "147.1 in 20 runs.",
    ):
        assert unsupported(wrong, said)
    assert unsupported("Ours has 20.", said)  # The run said that number of something else.


@pytest.mark.parametrize("name", SERIES)
def test_a_notebooks_answer_is_what_it_computed(name):
    notebook = read(ROOT, name)
    prose = output_texts(notebook, "text/markdown")
    said = [sentence for text in prose for sentence in numbered_sentences(text)]
    answer = notebook.cells[1].source
    digits = [found.start() for found in re.finditer(r"\d", answer)]
    assert digits and not unsupported(answer, said)
    for at in digits:  # Any other digit in its place would be noticed.
        for other in set("0123456789") - {answer[at]}:
            assert unsupported(answer[:at] + other + answer[at + 1 :], said)


@pytest.mark.parametrize("name", SERIES)
def test_a_notebook_imports_the_library_before_torch(name):
    """Only then can the library tell torch's threads not to spin."""
    cells = [cell.source for cell in read(ROOT, name).cells if cell.cell_type == "code"]
    assert "torch" not in "\n".join(cells).partition("from morpion_lib")[0]


def test_the_first_notebooks_games_come_again_from_their_seed():
    scores = play_games(RandomPlayer(), committed(SERIES[1])["games"], seed=0)
    stored = pd.read_csv(ROOT / "data/results/01_random.csv").query("games > 0")
    assert Counter(scores.tolist()) == dict(zip(stored["score"], stored["games"], strict=True))
    assert play_game(RandomPlayer(), scores.argmax()) == load(ROOT / "data/records/random.msr")
