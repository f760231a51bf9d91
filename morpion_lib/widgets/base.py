"""What both boards do alike in a notebook. Internal."""

import base64
from importlib.resources import files
from typing import Any

import anywidget
from IPython.display import display

from ..util.errors import MorpionError

# JupyterLab saves no widget's state, and shows an error for a widget whose state has gone. So the
# still picture is an output of its own, and these rules show either it or the live board.
_NOTE = """<small class="morpion-note">Run this cell to play on the board.</small><style>
.jp-OutputArea-child:has(.morpion-note) + .jp-OutputArea-child:not(:has(.morpion-board, .connect))
{ display: none; }</style>"""
_WHEN_LIVE = """
.jp-OutputArea-child:has(.morpion-note):has(+ * :is(.morpion-board, .connect)),
.jp-OutputArea-child:has(+ * .morpion-note):has(+ * + * :is(.morpion-board, .connect))
{ display: none; }
"""
_STATIC, _OWN = files("morpion_lib.web") / "static", files(__package__)


def script(shared: str, own: str) -> str:
    parts = _STATIC / shared, _OWN / "kernel.js", _OWN / own
    return "\n".join(part.read_text("utf-8") for part in parts)


def stylesheet(shared: str) -> str:
    return (_STATIC / shared).read_text("utf-8") + _WHEN_LIVE


class BoardWidget(anywidget.AnyWidget):
    def _still(self) -> tuple[bytes, str]:
        """A PNG for wherever there is no kernel, and its alt text."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict, dict]:
        picture, alt = self._still()
        data, notes = super()._repr_mimebundle_(**options) or ({}, {})
        data["image/png"] = base64.b64encode(picture).decode()
        return data, notes | {"image/png": {"alt": alt}}

    def _ipython_display_(self) -> None:
        data, notes = self._repr_mimebundle_()
        still = {"image/png": data.pop("image/png"), "text/plain": repr(self)}
        display(still, raw=True, metadata=notes)
        for bundle in ({"text/html": _NOTE}, data):
            display(bundle, raw=True, metadata={"needs_kernel": True})


def explained(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    return str(error) if isinstance(error, MorpionError) else f"{type(error).__name__}: {error}"
