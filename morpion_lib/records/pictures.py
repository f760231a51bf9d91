"""Pictures that carry their game, as those of sjourdois/morpion-solitaire do. Internal."""

import io
import re

from ..util.errors import MorpionError

PNG_KEYWORD, SVG_ID = "msr", "morpion-solitaire-record"
_MAX_PIXELS = 80_000_000
_SVG = re.compile(rb"(\xef\xbb\xbf)?\s*<(svg|\?xml|!DOCTYPE svg)")
_IN_SVG = re.compile(rb"""id=["']%s["'][^<>]{0,200}>([^<]*)<""" % SVG_ID.encode())


def record_in(content: bytes) -> bytes | None:
    """The compact MSR in a PNG or an SVG. None if this is neither."""
    if content.startswith(b"\x89PNG"):
        record = _in_png(content).encode()
    elif _SVG.match(content):
        record = found[1] if (found := _IN_SVG.search(content)) else b""
    else:
        return None
    if not record.strip():
        raise MorpionError("this picture carries no game: editors and web sites often remove it")
    return record


def _in_png(content: bytes) -> str:
    from PIL import PngImagePlugin  # Late: a file of text does not need it.

    try:
        picture = PngImagePlugin.PngImageFile(io.BytesIO(content))
        # ImageMagick moves the text behind the pixels, and Pillow unpacks those to get there.
        if PNG_KEYWORD not in picture.info and picture.width * picture.height <= _MAX_PIXELS:
            picture.load()
    except (OSError, SyntaxError, ValueError) as error:
        raise MorpionError(f"not a whole PNG file ({error})") from None
    return picture.info.get(PNG_KEYWORD, "")


def with_record(svg: bytes, record: str) -> bytes:
    element = f'<metadata id="{SVG_ID}">{record}</metadata>'.encode()
    end = svg.index(b">", svg.index(b"<svg")) + 1
    return svg[:end] + b"\n " + element + svg[end:]
