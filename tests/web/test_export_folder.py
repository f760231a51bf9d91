"""`morpion web` replaces an earlier export, and nothing else."""

import pytest
from notebook_files import contents

from morpion_lib.cli import main


@pytest.mark.parametrize("name", ["index.html", "board.css", "morpion.json"])
@pytest.mark.parametrize("exported_before", [False, True])
def test_somebody_elses_file_is_refused_by_name(tmp_path, capsys, name, exported_before):
    command = ["web", "--no-agents", "--out", str(tmp_path)]
    (tmp_path / "about.html").write_text("About me")
    for _ in range(2 * exported_before):
        assert main(command) == 0
    (tmp_path / name).write_text("My blog")
    before = contents(tmp_path)
    assert main(command) == 1
    assert f"{name} is not from an earlier export" in capsys.readouterr().err
    assert contents(tmp_path) == before and (tmp_path / "about.html").read_text() == "About me"
