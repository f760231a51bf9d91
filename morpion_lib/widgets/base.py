"""What both boards do alike in a notebook. Internal."""

import base64
import re
from importlib.resources import files
from typing import Any, ClassVar, Self

import anywidget
import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from ..util.errors import MorpionError

# JupyterLab saves no widget's state, and shows an error for a widget whose state has gone. So the
# still picture is an output of its own, and these rules show either it or the live board.
# Running the cell again may begin a new game, so that is not the note's first advice.
_NOTE = """<small class="morpion-note">A still picture. If the kernel is still running, {}
in a new cell brings back your game, as may the command Trust Notebook.
To begin anew, run this cell.</small>"""
_WHEN_STILL = """<style>
.jp-OutputArea-child:has(.morpion-note) + .jp-OutputArea-child:not(:has(.morpion-board, .connect))
{ display: none; }</style>"""
_WHEN_LIVE = """
.jp-OutputArea-child:has(.morpion-note):has(+ * :is(.morpion-board, .connect)),
.jp-OutputArea-child:has(+ * .morpion-note):has(+ * + * :is(.morpion-board, .connect))
{ display: none; }
"""
_STATIC, _OWN = files("morpion_lib.web") / "static", files(__package__)


def script(*shared: str, own: str) -> str:
    """A widget has only one module, so the page's modules are joined, without their imports."""
    parts = [*(_STATIC / name for name in shared), _OWN / "kernel.js", _OWN / own]
    return re.sub(r"(?m)^import .*\n", "", "\n".join(part.read_text("utf-8") for part in parts))


def stylesheet(shared: str) -> str:
    return (_STATIC / shared).read_text("utf-8") + _WHEN_LIVE


class BoardWidget(anywidget.AnyWidget):
    # By the name of the class, since anywidget gives each widget a subclass of its own.
    _last_played: ClassVar[dict[str, Any]] = {}
    _outputs: ClassVar[dict[tuple[str, Any], str]] = {}  # The run that showed a board in a cell.
    _standing = traitlets.Unicode().tag(sync=True)  # kernel.js puts it in words.
    _ousted_by = ""  # A run, which may yet go on to show this board too.

    @classmethod
    def last_played(cls) -> Self:
        """The board of this kind on which a move was last made, to show it again."""
        if cls.__name__ not in cls._last_played:
            raise MorpionError(f"no {cls.__name__} has been played on since the kernel started")
        return cls._last_played[cls.__name__]

    def close(self) -> None:
        if self._last_played.get(type(self).__name__) is self:
            del self._last_played[type(self).__name__]
        super().close()

    def _note_a_move(self) -> None:
        if self._standing != "replaced":
            self._last_played[type(self).__name__] = self

    def _take_the_cell(self, cell: str, run: str) -> None:
        """The boards of a cell's earlier runs are replaced, unless another cell shows them."""
        self._outputs[cell, self] = run
        for place, board in list(self._outputs):
            if place == cell and self._outputs[cell, board] != run:
                del self._outputs[cell, board]
                is_shown = any(other is board for _, other in self._outputs)
                board._standing = "earlier" if is_shown else "replaced"
                board._ousted_by = run
        self._standing = "earlier" if self._standing and self._ousted_by != run else ""

    def _still(self) -> tuple[bytes, str]:
        """A PNG for wherever there is no kernel, and its alt text."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict, dict]:
        picture, alt = self._still()
        data, notes = super()._repr_mimebundle_(**options) or ({}, {})
        data["image/png"] = base64.b64encode(picture).decode()
        return data, notes | {"image/png": {"alt": alt}}

    def _ipython_display_(self) -> None:
        request = getattr(get_ipython(), "parent_header", {})
        if cell := request.get("metadata", {}).get("cellId"):
            self._take_the_cell(cell, request["header"]["msg_id"])
        data, notes = self._repr_mimebundle_()
        still = {"image/png": data.pop("image/png"), "text/plain": repr(self)}
        display(still, raw=True, metadata={"image/png": notes.pop("image/png")})
        note = _NOTE.format(f"<code>{type(self).__name__}.last_played()</code>") + _WHEN_STILL
        display({"text/html": note}, raw=True, metadata={"needs_kernel": True})
        display(data, raw=True, metadata=notes | {"needs_kernel": True})


def explained(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    return str(error) if isinstance(error, MorpionError) else f"{type(error).__name__}: {error}"
