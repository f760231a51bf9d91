"""Reading with a size limit, and writing that never leaves half a file."""

import errno
import json
import logging
import os
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import filelock
from bs4.dammit import UnicodeDammit

from .errors import MorpionError, brief

FilePath = str | os.PathLike[str]
# Windows refuses to replace a file while another program, such as a virus scanner, has it open.
_RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5, 1, 2) if os.name == "nt" else ()
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns of an empty file.


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path):
        raise MorpionError(f"expected the name of a file or a folder, not {brief(path)}")
    return Path(path)


def real_path(path: FilePath) -> Path:
    """With links followed. `Path.resolve` raises RuntimeError at a loop of them."""
    return Path(os.path.realpath(as_path(path)))


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong with it."""
    as_path(path)
    try:
        yield
    except MorpionError as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise MorpionError(f"{path}: {error.strerror or error}") from None


def read_bytes(path: FilePath, limit: int) -> bytes:
    """A file of at most `limit` bytes. Call it inside `naming`."""
    with open(path, "rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise MorpionError(f"the file is larger than the limit of {limit:,} bytes")
    return content


def as_text(content: bytes) -> str:
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def read_text(path: FilePath, limit: int) -> str:
    return as_text(read_bytes(path, limit))


@contextmanager
def reading_json(
    path: FilePath, limit: int, formats: Collection[int], advice: str
) -> Iterator[Any]:
    """One of our versioned files. If the block finds a part missing, the file is damaged."""
    with naming(path):
        try:
            content = json.loads(read_text(path, limit))
            if (version := content["format"]) not in formats:
                raise MorpionError(f"format {brief(version)} needs a newer morpion_lib")
            yield content
        except MorpionError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise MorpionError(f"damaged ({error}): {advice}") from None


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    target = real_path(path)
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        if os.path.basename(path) in ("", ".", "..") or (_exists(target) and not target.is_file()):
            raise MorpionError(f"{path}: cannot be written, because it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        for seconds in _RETRY_SECONDS:
            with suppress(PermissionError):
                partial.replace(target)
                return
            time.sleep(seconds)
        partial.replace(target)
    except OSError as error:
        raise MorpionError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, it lets a loop of links be an error."""
    with suppress(FileNotFoundError):
        return bool(path.stat())
    return False


def write_file(path: FilePath, content: str | bytes) -> None:
    """Write a whole file atomically."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def locked(lock_file: Path, what: FilePath, refusal: str, wait: float = 0) -> Iterator[None]:
    """Keep other programs off `what`, or refuse if one is still at it after `wait` seconds."""
    with naming(what):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = _acquired(lock_file, wait)
        except filelock.Timeout:
            raise MorpionError(refusal) from None
    try:
        yield
    finally:
        lock.release()


def _acquired(file: Path, wait: float) -> filelock.BaseFileLock:
    # filelock's own fallback misses NFS's error, and in some releases lets a second process in.
    lock: filelock.BaseFileLock = filelock.FileLock(file, timeout=wait, fallback_to_soft=False)
    try:
        lock.acquire()
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        lock = filelock.SoftFileLock(f"{file}.held", timeout=wait)  # `file` is left behind.
        lock.acquire()
    return lock
