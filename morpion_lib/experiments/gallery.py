"""The page that shows a run's figures with their captions. Internal."""

import json
import re
from pathlib import Path
from urllib.parse import quote

from ..util.errors import MorpionError
from ..util.files import naming, read_text, write_file

PAGE = "figures/README.md"
CAPTIONS = "captions.json"  # In each notebook's folder: picture -> caption, in the order shown.
_MAX_BYTES = 10_000_000
_KINDS = ("png", "gif", "svg", "pdf", "csv")
_HEADING = """# Figures

The notebooks write these files and this page. Each caption is also its picture's alt text.
"""


def as_text(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    text = " ".join(text.split()).replace("&", "&amp;")  # Jekyll would show a backslash.
    return re.sub(r"([\\`*_\[\]<>$~|#!])", r"\\\1", text)


def picture_link(file: str, caption: str) -> str:
    return f"![{as_text(caption)}]({quote(file)})"


def add_caption(picture: Path, caption: str) -> None:
    captions = captions_in(picture.parent) | {picture.name: caption}
    write_file(picture.with_name(CAPTIONS), json.dumps(captions, indent=1) + "\n")


def page(*tops: Path) -> str:
    """The gallery of these runs' figures. For any notebook, a later run's replace an earlier's."""
    found = [path.parent for top in tops for path in top.glob(f"figures/*/{CAPTIONS}")]
    parts = [_HEADING]
    for _, folder in sorted({folder.name: folder for folder in found}.items()):
        parts.append(f"## {as_text(folder.name.replace('_', ' '))}\n")
        for file, text in captions_in(folder).items():
            kinds = [(folder / file).with_suffix(f".{kind}") for kind in _KINDS]
            links = [
                f"[{path.suffix[1:].upper()}]({quote(f'{folder.name}/{path.name}')})"
                for path in kinds
                if path.is_file()
            ]
            parts.append(picture_link(f"{folder.name}/{file}", text) + "\n")
            parts.append(f"{as_text(text)} {' · '.join(links)}\n")
    return "\n".join(parts)


def captions_in(folder: Path) -> dict[str, str]:
    """Those of the pictures that are still there."""
    if not (path := folder / CAPTIONS).exists():
        return {}
    with naming(path):
        text = read_text(path, _MAX_BYTES)
        try:
            captions = json.loads(text).items()
        except (ValueError, AttributeError, RecursionError):
            raise MorpionError("damaged: delete it, and run its notebook again") from None
        return {file: str(caption) for file, caption in captions if (folder / file).is_file()}
