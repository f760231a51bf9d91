"""Reading with a size limit, and writing that never leaves half a file."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import MorpionError

FilePath = str | os.PathLike[str]


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong with it."""
    try:
        yield
    except MorpionError as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise MorpionError(f"{path}: {error.strerror or error}") from None
    except UnicodeDecodeError as error:
        raise MorpionError(f"{path}: not UTF-8 text (byte {error.start + 1})") from None


def read_text(path: FilePath, limit: int) -> str:
    """A UTF-8 file of at most `limit` bytes. Call it inside `naming`."""
    with open(path, "rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise MorpionError(f"the file is larger than the limit of {limit:,} bytes")
    return content.decode("utf-8-sig")


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends without an error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise MorpionError(f"{path}: cannot be written, because it is not a regular file")
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "wb") as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                file.close()
                partial.replace(target)
            finally:
                file.close()
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise MorpionError(f"{path}: cannot be written: {error.strerror or error}") from None


def write_file(path: FilePath, content: str | bytes) -> None:
    """Write a whole file atomically."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
