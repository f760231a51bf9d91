"""What a post keeps of an author's text and pictures, also as Jekyll and Hugo show it."""

import hashlib
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import mistune
import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell
from notebook_files import pictures_in
from PIL import Image

from morpion_lib import MorpionError
from morpion_lib.cli import main
from morpion_lib.experiments.posts import export_post
from morpion_lib.util import paths

ROUND_A_TABLE = """<div><style>a {}</style><h3>Best</h3><p>Only *these*.</p>
<table><caption>Table 1</caption><tr><th>n</th></tr><tr><td>178</td></tr></table>60 rows</div>"""
ITS_WORDS = "Best Only *these*. Table 1 n 178 60 rows"


def showing(data, source="x", **fields):
    return new_code_cell(source, outputs=[new_output("display_data", data, **fields)])


@pytest.fixture
def post(tmp_path, monkeypatch):
    """The front matter and the body that some cells give. Text stands for a Markdown cell."""
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    Image.new("L", (3, 3)).save("my sketch.png")

    def exported(*cells, **options):
        cells = [new_markdown_cell(each) if isinstance(each, str) else each for each in cells]
        nbformat.write(new_notebook(cells=cells), "a.ipynb")
        text = export_post("a.ipynb", "out", **options).read_text()
        return [part.strip("\n") for part in text.split("---\n", 2)[1:]]

    return exported


@pytest.mark.parametrize(
    "text",
    [
        "$E[s](x.y)$, $ E[s](x.y) $ and $$V[\\pi](s/2)$$",
        "$$\na\n+ V[a](s/2)\n\n$$",
        "So\n$$\na\n+ V[a](s)\n$$",
        "\\begin{align}\nV[a](s/2)\n\\end{align}",
        "    players[0](game.py)\n    ![a](none.png)",
        "- a\n\n  ~~~\n  [a](b.md)\n  ~~~",
        '``a ` [b](c.md)`` and `<span class="notebook-only">d</span>` and \\[e](f.md)',
        "[a](/about/) [b](#c) [d](HTTPS://example.org) ![e](/logo.png) <!-- <img src='f.png'> -->",
        "A note.[^1]\n\n[^1]: Boyer.",
        "* * *\n\nSetext\n===\n\n+ __kept__  \n  as &amp; typed",
    ],
)
def test_an_authors_text_stays_as_typed(post, text):
    assert post("# Title", text, code=False)[1] == text


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("`[a](b.md)` [a](b.md)", "`[a](b.md)` a"),
        ("> - [the\r\n>   [docs]](../a_(b).md 'c') $x$", "> - the\n>   [docs] $x$"),
        ("$5 for [a](LICENSE), $10 for <a href='c.md'>b</a>", "$5 for a, $10 for <a>b</a>"),
        ("a | b\n-|-\n`[c](d.md)` | \\| [c](d.md)", "a | b\n-|-\n`[c](d.md)` | \\| c"),
        ("[![a](<my sketch.png> 'b')](c.md)", '![a](a_files/my%20sketch.png "b")'),
        ("![a]\n\n[a]: my%20sketch.png", "![a](a_files/my%20sketch.png)\n\n[a]: my%20sketch.png"),
        ("<video src='my sketch.png'></video>", '<video src="a_files/my%20sketch.png"></video>'),
        ("<p>\n<source src='my sketch.png'>", '<p>\n<source src="a_files/my%20sketch.png"/>'),
        ("<video poster='my sketch.png'>\n", '<video poster="a_files/my%20sketch.png">'),
        ("<p>\n<img src='my sketch.png'>", '<p>\n<img src="a_files/my%20sketch.png"/>'),
        ("<span class='notebook-only'>a <span>b</span> ![c](none.png)</span> d", "d"),
    ],
)
def test_only_what_would_be_dead_is_changed(post, text, wanted):
    assert post(text, code=False)[1] == wanted
    assert post(showing({"text/markdown": text}), code=False)[1] == wanted


def test_local_pictures_are_copied_once_each(post):
    Path("more").mkdir()
    Image.new("L", (4, 4)).save("more/my sketch.png")
    Image.new("L", (5, 5)).save("figure_3.png")
    names = "my%20sketch.png figure_3.png more/my%20sketch.png ./my%20sketch.png?v=2"
    post(*(f"![a]({name})" for name in names.split()))
    assert [Image.open(path).width for path in pictures_in(Path("out/a.md"))] == [3, 5, 4]
    with pytest.raises(MorpionError, match=r"a\.ipynb: cell 2: none\.png: No such file"):
        post("# Title", "![a](none.png)")
    with pytest.raises(MorpionError, match=r"cell 1: a\.ipynb: only pictures, videos"):
        post("![a](a.ipynb)")


@pytest.mark.parametrize("kind", [new_raw_cell, new_markdown_cell])
def test_an_authors_front_matter_is_the_only_one(post, kind):
    own = "title: 3.10  # Mine.\nauthor: A reader"
    cell = kind(f"---\r\n{own}\ndate: 2020-01-01\n---\nFirst words.")
    front, body = post(cell, "# Results", date="2026-03-31")
    assert front == f'{own}\ndescription: "First words."\ndate: 2026-03-31'
    assert body == "First words.\n\n# Results"
    assert post(kind('+++\ntitle = "Greed"\n+++'), "# Greed") == ["title: Greed", ""]


def test_a_broken_front_matter_is_named(post):
    with pytest.raises(MorpionError, match=r"cell 1: the front matter is not valid: .* line 1"):
        post(new_raw_cell("---\ntitle: Greed: it pays\n---"))


def test_the_title_may_lie_below_a_badge(post):
    badge = "[![Open](https://example.org/a.svg)](https://example.org)"
    front, body = post(badge, new_raw_cell("```\n# Code\n```"), "Greed $a_1$\n===\nIt *pays*.")
    assert yaml.safe_load(front) == {"title": "Greed $a_1$", "description": "It pays."}
    assert body.startswith(badge) and "Greed" not in body
    assert yaml.safe_load(post("Words.", "# Results")[0])["title"] == "a"


def test_the_text_round_a_table_is_kept(post):
    body = post(showing({"text/html": ROUND_A_TABLE}), code=False)[1]
    page = BeautifulSoup(mistune.html(body), "html.parser")
    assert "<" not in body and page.h3.text == "Best"
    assert page.get_text().split() == ITS_WORDS.split()


@pytest.mark.parametrize(
    ("place", "notes"),
    [
        ("", {}),
        ("home", {}),
        ("home/runs/seed-1", {}),
        ("home/mine", {"folder": "mine"}),
        ("elsewhere", {"folder": "{}/elsewhere"}),
    ],
)
def test_a_figure_is_found_at_print_resolution(post, tmp_path, monkeypatch, place, notes):
    monkeypatch.setattr(paths, "home", lambda: tmp_path / "home")
    for folder, content in ((Path(place, "figures/a"), b"full"), ("figures/b", b"another run's")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "plot.png").write_bytes(content)
    notes = {name: text.format(tmp_path) for name, text in notes.items()}
    notes |= {"file": "plot.png", "sha256": hashlib.sha256(b"full").hexdigest()}
    post(showing({"image/png": "AAAA"}, metadata={"image/png": notes}))
    assert Path("out/a_files/plot.png").read_bytes() == b"full"


def test_no_code_drops_what_a_run_says_of_itself(post):
    text = "Seed 0; A chip, 1 core, Linux.\nAccepted a.csv.\nWriting to b.\nFindings in the grid\n"
    cell = new_code_cell("x", outputs=[new_output("stream", text=text)])
    assert post(cell, code=False)[1] == "```\nFindings in the grid\n```"


def test_only_jekyll_gets_its_own_kind_of_formula(post):
    text = "$a|b$, $$c$$, `$d$`, $5 or $6\n\nin ($) | out ($)\n-|-"
    assert post(text, jekyll=True)[1] == text.replace("$a|b$", r"$$a\vert b$$")
    assert post(text)[1] == text


def test_braces_are_kept_from_liquid_but_in_a_raw_cell(post):
    body = post("$e^{{s}/T}$", new_raw_cell("{% include a.html %}"))[1]
    guarded = "<!-- {% raw %} -->\n\n$e^{{s}/T}$\n\n<!-- {% endraw %} -->"
    assert body == guarded + "\n\n{% include a.html %}"


def built_by_jekyll(site):
    assert main(["post", "a.ipynb", "--out", str(site / "a"), "--jekyll"]) == 0
    (site / "_posts").mkdir()
    file = (site / "a/a.md").rename(site / "_posts/2020-03-31-a.md")
    file.write_text(file.read_text().replace("---\n", "---\npermalink: /a/\n", 1))
    subprocess.run(["jekyll", "build"], cwd=site, check=True)
    return site / "_site/a/index.html"


def built_by_hugo(site):
    export_post("a.ipynb", site / "content/a").rename(site / "content/a/index.md")
    (site / "layouts/_default").mkdir(parents=True)
    (site / "layouts/_default/single.html").write_text("{{ .Content }}")
    (site / "config.toml").touch()
    subprocess.run(["hugo"], cwd=site, check=True)
    return site / "public/a/index.html"


@pytest.mark.parametrize(
    ("program", "build", "formulas"),
    [
        ("jekyll", built_by_jekyll, r"\(e^{{s}/T}\) or \(P(a\vert b)\)"),
        ("hugo", built_by_hugo, "$e^{{s}/T}$ or $P(a|b)$"),
    ],
    ids=["jekyll", "hugo"],
)
def test_a_real_site_shows_what_the_notebook_does(post, program, build, formulas):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    code = "print(f'{{beta}} is {beta}', '{% if %}')"
    words = "# Greed\n\nIt is $e^{{s}/T}$ or $P(a|b)$.\n\n![a](my%20sketch.png)"
    front = new_raw_cell("---\nauthor: A reader\n---")
    post(front, words, showing({"text/html": ROUND_A_TABLE}, code))
    file = build(Path("site"))
    page = BeautifulSoup(file.read_text(), "html.parser")
    assert page.get_text().split() == f"It is {formulas}. {code} {ITS_WORDS}".split()
    assert page.td.text == "178" and (file.parent / unquote(page.img["src"])).is_file()
