import pytest

from morpion_lib import Game, MorpionError

DOTS = ((-1, 2), (0, 2), (1, 2), (2, 2))


@pytest.mark.parametrize(
    "text",
    [
        "-1,2\n0,2\n1,2\n2,2",
        "\ufeffX;Y\r\n-1;2\r\n\r\n0;2\r\n1;2\r\n2;2\r\n",
        "My 2nd start\n\nx\ty\n-1\t2\n0\t2\n1\t2\n2\t2 # the last\n",
        "-1.0 2.0\n0.0e+00 2.0e+00\n1 2\n2 2\n",
        "−1,2\n0,2\n1,2\n2,2",
        "(1),2\n0,2\n1,2\n2,2",
        "y,x\n2,-1\n2,0\n2,1\n2,2\n",
        "(-1, 2)\n(0, 2)\n(1, 2)\n(+2, 2)\n",
        "-1,2,A\n0,2,dot 2\n1,2,\n2,2,the last\n",
        "y x label\n2 -1 A\n2 0 B\n2 1 C\n2 2 D\n",
        "x,y,order\n-1,2,1\n0,2,2\n1,2,3\n2,2\n",
        "```\n-1,2\n0,2\n1,2\n2,2\n```",
        ",x,y\n0,-1,2\n1,0,2\n2,1,2\n3,2,2\n",
        'Mine\nName;Y;X\n"left; 7 8";2;(1)\n;2;0\n;;\n5;2;1\nD;2;2\n',
        "x, y of my start\nx,y\n-1,2\n0,2\n1,2\n2,2",
    ],
)
def test_a_file_of_dots_as_people_save_it(tmp_path, text):
    (tmp_path / "dots.txt").write_bytes(text.encode())
    assert Game(start=tmp_path / "dots.txt").start == DOTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,0\n1,x\n", "line 2"),
        ("O,0\n1,1\n", "line 1"),
        ("1o,2o\n1,1\n", "line 1"),
        ("l,O\n1,1\n", "line 1"),
        ("0,0\n1.5,2\n", "line 2"),
        ("0,0,1\n", "line 1: .* more columns need a header"),
        ("(28,28)\n(29,28) - -2\n", "line 2"),
        ("n,x,y\n1,1\n", "line 2"),
        ("x;y;n\n1,5;2;a\n", "line 2"),
        ("NaN,0\n1,1\n", "line 1"),
        ("x,y\nsome,dots\n1,1\n", "line 2"),
        ("x,y\n#DIV/0!,0\n1,1\n", "line 2"),
        ("x,y\n", "the start has no dots"),
        ("0,0\n" * 300_000, "the file is larger"),
    ],
    ids=range(14),
)
def test_a_bad_file_of_dots_is_named(tmp_path, text, cause):
    (tmp_path / "dots.txt").write_text(text)
    with pytest.raises(MorpionError, match=f"dots.txt: {cause}"):
        Game(start=tmp_path / "dots.txt")


@pytest.mark.parametrize("start", ["crosss", 7, [], [(0, 0, 0)], [(0.5, 1)], [3], [(10**30, 0)]])
def test_bad_starts(start):
    with pytest.raises(MorpionError, match="start"):
        Game(start=start)


def test_names_in_any_case():
    assert Game("d5", "PIPE") == Game("5D", "pipe")
    with pytest.raises(MorpionError, match="unknown variant '6T': use 5T, 5D, 4T, 4D"):
        Game("6T")
