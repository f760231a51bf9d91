"""The code that this process has run: its cells, the library and the reader's modules. Internal."""

import hashlib
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from IPython import get_ipython

from ..util import source
from ..util.digests import digest
from . import parameters, series


def cells() -> list[str]:
    """All that IPython has run, in order, including the cell that is running."""
    shell = get_ipython()
    return shell.history_manager.input_hist_raw[1:] if shell else []


def parameter_names(known: Collection[str]) -> set[str]:
    """Those, and any that a cell has set beside one of them, since it may not be saved yet."""
    assigned = [parameters.only_assigned(cell) or set() for cell in cells()]
    return {*known}.union(*(names for names in assigned if not names.isdisjoint(known)))


def code_digest(names: Collection[str] = ()) -> str:
    """Of the library, and of the last run of each cell that does more than set those parameters."""
    digests = [series.cell_digest(cell) for cell in parameters.code_among(cells(), names)]
    return digest([library_digest(), *dict.fromkeys(reversed(digests))])


def file_digest(file: str | Path) -> str:
    with suppress(OSError):
        return hashlib.sha256(Path(file).read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:12]
    return "missing"


def _library_on_disk() -> str:
    # An editor's copy of a file has no module's name, or lies in a hidden folder.
    files = [path.relative_to(source.PACKAGE) for path in source.PACKAGE.rglob("*.py")]
    ours = [path for path in files if all(map(str.isidentifier, path.with_suffix("").parts))]
    return digest({path.as_posix(): file_digest(source.PACKAGE / path) for path in ours})


_LIBRARY_AT_IMPORT = _library_on_disk()


def library_digest() -> str:
    """After an edit while Python runs, both the old code and the new may be in use."""
    return " ".join(dict.fromkeys([_LIBRARY_AT_IMPORT, _library_on_disk()]))


def modules() -> dict[str, str]:
    """The digest of each of the reader's imported files, as it was when first seen."""
    found = {}
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if isinstance(file := names.get("__file__"), str) and source.is_own(file):
            # Reloading a module gives it a new spec.
            notes = vars(names["__spec__"]) if names.get("__spec__") else {}
            if "morpion_digest" not in notes:
                notes["morpion_digest"] = file_digest(file)
            found[file] = notes["morpion_digest"]
    return found


def are_unchanged(files: dict[str, str]) -> bool:
    """Whether these modules are as they were: as loaded, or else on the disk."""
    loaded = modules()
    return all((loaded.get(file) or file_digest(file)) == each for file, each in files.items())
