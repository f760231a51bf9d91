"""What every notebook does alike: find its folder, keep its results, show its figures."""

import inspect
import io
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from . import paths, pictures, plots, records, results, series
from .files import write_file
from .game import Game
from .machine import hardware

if TYPE_CHECKING:
    from .networks import GridNet

__all__ = ["Run", "say", "show_source"]


def say(text: str) -> None:
    """Show Markdown. Prose that quotes a result is made this way, so the two cannot disagree."""
    display(Markdown(inspect.cleandoc(text)))


def show_source(*definitions: Any) -> None:
    """Show library code in the notebook."""
    code = "\n\n".join(inspect.getsource(getattr(item, "py_func", item)) for item in definitions)
    display(Markdown(f"```python\n{code}```"))


class Run:
    """One run of a notebook, made from its name and its `globals()`.

    Default parameters write the committed `figures` and `data`; any others write under `folder`.
    Every result is taken to depend on the seed, the variant and the start.
    """

    def __init__(self, notebook: str, parameters: Mapping[str, Any]) -> None:
        self._notebook = series.notebook_name(notebook)
        changed = series.changes(self._notebook, parameters)
        values = series.DEFAULTS[self._notebook] | changed
        self.folder = series.output_folder(changed)
        self.setting = {name: values[name] for name in ("seed", "variant", "start")}
        # The published figures that the notebooks quote are for this game alone.
        self.classic = (values["variant"], values["start"]) == ("5T", "cross")
        self._recompute = values["recompute"] or values["smoke"]
        plots.use_theme(values["theme"])
        where = "" if self.folder == paths.home() else f" Writing to {paths.shown(self.folder)}."
        start = values["start"] if isinstance(values["start"], str) else "given dots"
        print(f"{values['variant']} from the {start}, seed {values['seed']}; {hardware()}.{where}")

    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Save a figure at print resolution, and show a lighter copy above its caption."""
        full, light = io.BytesIO(), io.BytesIO()
        figure.savefig(full, format="png", dpi=200)
        figure.savefig(light, format="png", dpi=90)
        plt.close(figure)
        self._show(f"{name}.png", full.getvalue(), light.getvalue(), caption)

    def animation(self, game: Game, name: str, caption: str) -> None:
        """Save and show a game as an animated GIF."""
        frames = pictures.gif(game)
        self._show(f"{name}.gif", frames, frames, caption)

    def save_game(self, game: Game, name: str) -> None:
        path = self.folder / "data" / "records" / f"{name}.msr"
        records.save(game, path)
        print(f"Saved as {paths.shown(path)}.")

    def save_table(self, table: pd.DataFrame, name: str, **parameters: Any) -> None:
        """Keep a raw result as CSV, with the parameters that gave it."""
        provenance = {"parameters": self.setting | parameters, "hardware": hardware()}
        results.save_table(table, self.folder / self._table_file(name), provenance)

    def long_table(
        self, name: str, compute: Callable[[Path], pd.DataFrame], **parameters: Any
    ) -> pd.DataFrame:
        """The stored table with these parameters, or else `compute(checkpoint_folder)`, stored."""
        for path in self._stored(self._table_file(name)):
            note = results.load_provenance(path)
            if note.get("parameters") == self.setting | parameters:
                print(f"Read the stored result {path.name}, computed on {note['hardware']}.")
                return results.load_table(path)
        checkpoints = self._checkpoints(name, parameters)
        table = compute(checkpoints)
        self.save_table(table, name, **parameters)
        shutil.rmtree(checkpoints, ignore_errors=True)
        return table

    def long_network(
        self, name: str, compute: Callable[[Path], "GridNet"], **parameters: Any
    ) -> "GridNet":
        """Like `long_table`, for a network."""
        from .weights import load_network, save_network  # Late: not every notebook needs torch.

        target = self.folder / paths.model_file(name)
        for path in self._stored(paths.model_file(name)):
            network = load_network(path)
            if network.provenance.get("parameters") == self.setting | parameters:
                print(f"Read the stored weights {path.name}; --recompute trains them again.")
                if path != target:  # The later notebooks of this run must find the same weights.
                    write_file(target, path.read_bytes())
                return network
        checkpoints = self._checkpoints(name, parameters)
        network = compute(checkpoints)
        network.provenance["parameters"] = self.setting | parameters
        save_network(network, target)
        shutil.rmtree(checkpoints, ignore_errors=True)
        return network

    def earlier_network(self, name: str) -> "GridNet":
        """A network that an earlier notebook trained: this run's if it has one."""
        from .weights import find_network

        network = find_network(name, self.setting["variant"], self.folder)
        print(f"Read the stored weights {name}.safetensors.")
        return network

    def _table_file(self, name: str) -> str:
        return f"data/results/{self._notebook[:2]}_{name}.csv"

    def _stored(self, relative: str) -> list[Path]:
        return [] if self._recompute else paths.find(relative, self.folder)

    def _checkpoints(self, name: str, parameters: dict[str, Any]) -> Path:
        label = f"{name}-{series.digest(self.setting | parameters)}"
        return series.scratch_folder(self.folder) / "checkpoints" / label

    def _show(self, file: str, saved: bytes, shown: bytes, caption: str) -> None:
        write_file(self.folder / "figures" / self._notebook / file, saved)
        caption = " ".join(caption.split())
        display(Image(shown, format=file[-3:], alt=caption))
        say(f"*{caption}*")
