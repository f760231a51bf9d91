"""The reader's files that some work opens, as Python's audit events tell of them. Internal."""

import ast
import hashlib
import json
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..util import paths, source
from ..util.digests import digest
from ..util.files import real_path

Files = dict[str, str | None]  # A digest for each name, or None for a file that was not there.
_OWN, _HERE = "run:", "./"  # Before a name that is in the run's folder, or in the working folder.
_SYSTEM = "/proc /sys /dev /etc /usr/share /usr/lib ~/.cache ~/.config ~/.ipython ~/.matplotlib"
_IGNORED = [os.path.expanduser(each) for each in _SYSTEM.split()]
_IGNORED += [os.path.join(sys.prefix, "share"), os.environ.get("MORPION_REFERENCE", "/proc")]
_NO_INPUT = re.compile(r"(\.nb[ic]|\.lock|/python\d+\.zip|/data/records/best_\w+\.msr)$")
_FILE_NAME = re.compile(r".{0,500}\w\.[A-Za-z]\w{0,11}")
_watches: list["Watch"] = []
_thread = threading.local()


class Watch:
    """Notes the files that are read in a journal, since the work may stop and resume, or fork."""

    def __init__(self, journal: Path, run: Path, ignored: Sequence[Path]) -> None:
        self.journal, self._run = journal, run
        self._ignored = {*map(real_path, _IGNORED), *map(real_path, [*ignored, journal])}
        self._noted: set[str] = set()
        self._made: set[Path] = set()
        self._read_back: set[Path] = set()

    def files(self) -> Files:
        lines = self.journal.read_text().splitlines() if self.journal.exists() else []
        return dict(map(json.loads, reversed(lines)))  # The first reading of each counts.

    def resume(self) -> bool:
        """Take over the journal if its files are unchanged. If they are not, forget it."""
        with suppress(ValueError):
            if not changed(files := self.files(), self._run):
                self._noted = set(files)
                return True
        self.journal.unlink()
        return False

    def begin(self) -> None:
        _add_the_hook()
        _watches.append(self)

    def end(self, texts: Iterable[str]) -> None:
        """Any of the `texts` may name a file that was only looked for, or that HDF5 opened."""
        _watches.remove(self)
        self._made.clear()
        named = [Path(text) for text in texts if _FILE_NAME.fullmatch(text)]
        for path in sorted([*named, *filter(Path.exists, self._read_back)]):
            with suppress(OSError, ValueError):
                self.read(path)

    def made(self, path: Path) -> None:
        """What the work makes and reads back counts only as it is at the end."""
        self._made.add(real_path(path))

    def read(self, given: Path) -> None:
        path = real_path(given)
        if self._ignored.intersection([path, *path.parents]) or _NO_INPUT.search(path.as_posix()):
            return
        # The run's folders may be new too, but later they get other notebooks' results.
        folders = () if path.is_relative_to(self._run) else path.parents
        if self._made.intersection([path, *folders]):
            self._read_back.add(given)
            return
        if source.is_installed(str(path)) and not path.is_relative_to(paths.SHIPPED / "data"):
            return
        names = [] if given.is_absolute() else [_HERE + given.as_posix()]
        absolute = Path(os.path.abspath(given))  # Links stay, since one may be pointed elsewhere.
        for top, prefix in ((self._run, _OWN), (paths.SHIPPED, ""), (paths.home(), "")):
            if absolute.is_relative_to(top):
                names.append(prefix + absolute.relative_to(top).as_posix())
                break
        else:
            if path.exists() or names:
                names.append(absolute.as_posix())
        for name in names:
            if name not in self._noted:
                line = json.dumps([name, _digest_of(name, self._run)])
                self._noted.add(name)
                self.journal.parent.mkdir(parents=True, exist_ok=True)
                with open(self.journal, "a") as file:
                    file.write(line + "\n")


@contextmanager
def watching(work: Path, run: Path, ignored: Sequence[Path], texts: set[str]) -> Iterator[Watch]:
    """Watch work whose checkpoints are in `work`. They go if a file that it read has changed."""
    watch = Watch(work.with_name(f"{work.name}.inputs"), run, ignored)
    if not watch.resume():
        shutil.rmtree(work, ignore_errors=True)
    watch.begin()
    try:
        yield watch
    finally:
        watch.end(texts)


def named_by(texts: set[str], run: Path) -> Files:
    with TemporaryDirectory() as scratch:
        with watching(Path(scratch, "work"), run, [], texts) as watch:
            pass
        return watch.files()


def as_they_are(names: Iterable[str], run: Path) -> Files:
    return {name: _digest_of(name, run) for name in names}


def changed(files: Mapping[str, str | None], run: Path) -> list[str]:
    """A relative name counts where it finds a file, since the working folder differs by editor."""
    now = as_they_are(files, run)
    names = [name for name in files if now[name] != files[name]]
    found = [name for name in names if now[name] or not name.startswith(_HERE)]
    return sorted({name.removeprefix(_OWN).removeprefix(_HERE) for name in found})


def _digest_of(name: str, run: Path) -> str | None:
    tops = [paths.home(), paths.SHIPPED]
    if name.startswith(_OWN):
        tops.insert(0, run)
    elif name.startswith(_HERE):
        tops = [Path.cwd()]
    for path in (top / name.removeprefix(_OWN) for top in tops):
        if path.is_dir():
            return digest(sorted(each for each in os.listdir(path) if not re.match(r"\.|__", each)))
        if path.is_file():
            return _content(path)
    return None


def _content(path: Path) -> str:
    """Line ends make no difference to text, nor do comments to Python."""
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            return digest(source.outline(ast.parse(path.read_bytes())))
    with open(path, "rb") as file:
        if b"\0" in file.peek():
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
        total = hashlib.sha256()
        for line in file:
            total.update(line.replace(b"\r\n", b"\n"))
    return total.hexdigest()[:12]


@cache
def _add_the_hook() -> None:
    """Only once, since a hook cannot be removed."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple) -> None:
    if not _watches or not event.startswith(("open", "os.", "subprocess.", "sqlite3.connect")):
        return
    if getattr(_thread, "is_busy", False):  # These are our own reads.
        return
    _thread.is_busy = True
    try:
        with suppress(OSError, ValueError, TypeError):  # Such as a descriptor in place of a name.
            caller = sys._getframe(1).f_globals.get("__name__", "")
            for action, name in _actions(event, arguments, caller):
                for watch in list(_watches):
                    action(watch, Path(os.fsdecode(name)))
    finally:
        _thread.is_busy = False


def _actions(event: str, arguments: Any, caller: str) -> list[tuple]:
    if event == "open" and arguments[2] & (os.O_TRUNC | os.O_EXCL):
        return [(Watch.made, arguments[0])]
    if event == "open" and str(arguments[0]).endswith(".pyc"):
        return [(Watch.read, source_from_cache(arguments[0]))]
    if event == "open" and not arguments[2] & os.O_WRONLY:
        # With no mode it is `os.open`, which also opens folders, by names within other folders.
        return [(Watch.read, arguments[0])] if arguments[1] or os.path.isfile(arguments[0]) else []
    if event in ("os.listdir", "os.scandir") and "importlib" not in caller:
        return [(Watch.read, arguments[0] or ".")]
    if event == "sqlite3.connect":
        return [(Watch.read, arguments[0])]
    if event == "os.mkdir" and not os.path.exists(arguments[0]):
        return [(Watch.made, arguments[0])]
    if event == "os.rename":
        return [(Watch.read, arguments[0]), (Watch.made, arguments[1])]
    if event in ("subprocess.Popen", "os.system"):  # Of another program, we see only its command.
        command = arguments[0] if event == "os.system" else arguments[1]
        words = command if isinstance(command, list | tuple) else [command]
        words = [*words, *(part for word in words for part in os.fsdecode(word).split())]
        return [(Watch.read, word) for word in words if os.path.isfile(word)]
    return []
