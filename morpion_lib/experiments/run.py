"""What every notebook does alike: find its folder, keep its results, show its figures."""

import hashlib
import inspect
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import filelock
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from .. import records
from ..core.game import Game
from ..core.starts import NAMES, Start, start_dots
from ..util import paths
from ..util.errors import MorpionError
from ..util.files import write_file
from ..util.machine import hardware
from ..value import ValueModel, load_value, save_value
from ..value.training import Recipe, train_value
from ..viz import pictures, plots
from ..viz.exports import light_png
from . import gallery, results, series

if TYPE_CHECKING:
    from ..alphazero import Agent, Connect, ResidualNet
    from ..alphazero import Recipe as SelfPlay
    from ..cnn.networks import GridNet

__all__ = ["Run", "say", "show_source"]

_Model = TypeVar("_Model", "GridNet", "Agent", ValueModel)


def say(text: str) -> None:
    """Show Markdown. Prose that quotes a result is made this way, so the two cannot disagree."""
    display(Markdown(inspect.cleandoc(text)))


def show_source(*definitions: Any) -> None:
    """Show library code in the notebook."""
    code = "\n\n".join(inspect.getsource(getattr(item, "py_func", item)) for item in definitions)
    display(Markdown(f"```python\n{code}```"))


def _best_file(game: Game) -> str:
    named = {start_dots(name, int(game.variant[0])): name for name in NAMES}
    start = named.get(game.start) or series.digest({"dots": game.start})
    return f"data/records/best_{game.variant}_{start}.msr"


class Run:
    """One run of a notebook, made from its name and its `globals()`.

    Default parameters write the committed `figures` and `data`; any others write under `folder`.
    Every result is taken to depend on the seed and, in Morpion, the variant and the start.
    """

    def __init__(self, notebook: str, parameters: Mapping[str, Any]) -> None:
        self._notebook = series.notebook_name(notebook)
        changed = series.changes(self._notebook, parameters)
        values: dict[str, Any] = series.DEFAULTS[self._notebook] | changed
        self.folder = series.output_folder(changed)
        telling = values.keys() & {"seed", "variant", "start"}
        self.setting: dict[str, Any] = {key: values[key] for key in values if key in telling}
        variant, start = values.get("variant"), values.get("start")
        # The published figures that the notebooks quote are for this game alone.
        self.classic = (variant, start) == ("5T", "cross")
        self._recompute = values["recompute"] or values["smoke"]
        self._figures, self._pdf = self.folder / "figures" / self._notebook, values["pdf"]
        plots.use_theme(values["theme"])
        where = "" if self.folder == paths.home() else f" Writing to {paths.shown(self.folder)}."
        start = start if isinstance(start, str) else "given dots"
        opening = f"{variant} from the {start}, seed" if variant else "Seed"
        print(f"{opening} {values['seed']}; {hardware()}.{where}")

    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Save a figure and its numbers, and show a lighter copy above its caption."""
        try:
            plots.save_figure(figure, self._figures / f"{name}.png", pdf=self._pdf)
            self._show(f"{name}.png", light_png(figure), caption)
        finally:
            plt.close(figure)

    def animation(self, game: Game, name: str, caption: str) -> None:
        """Save and show a game as an animated GIF."""
        write_file(self._figures / f"{name}.gif", frames := pictures.gif(game))
        self._show(f"{name}.gif", frames, caption)

    def save_game(self, game: Game, name: str) -> None:
        path = self.folder / "data" / "records" / f"{name}.msr"
        records.save(game, path)
        print(f"Saved as {paths.shown(path)}.")

    def best_game(self, variant: str, start: Start = "cross") -> Game:
        """The longest game on file, in this run's folder or committed; else an unplayed one."""
        blank = Game(variant, start)
        found = map(records.load, paths.find(_best_file(blank), self.folder))
        return max(found, key=lambda game: game.score, default=blank)

    def keep_if_better(self, game: Game) -> bool:
        """Put the longer of `game` and `best_game` in this run's folder. True if it is `game`."""
        if "warm-from" in game.metadata.get("solver", {}).get("method", ""):
            raise MorpionError("a game continued from another is not kept as a record of ours")
        path = self.folder / _best_file(game)
        with self._lock():
            known = self.best_game(game.variant, game.start)
            better = game.score > known.score
            if better or not path.exists() or records.load(path) != known:
                records.save(game if better else known, path)
        return better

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
        with self.checkpoints(name, **parameters) as checkpoints:
            table = compute(checkpoints)
            self.save_table(table, name, **parameters)
        return table

    def long_network(
        self, name: str, compute: Callable[[Path], "GridNet"], **parameters: Any
    ) -> "GridNet":
        """Like `long_table`, for a network."""
        from ..cnn.weights import (  # Late: not every notebook needs torch.
            load_network,
            save_network,
        )

        def trained(checkpoints: Path) -> "GridNet":
            network = compute(checkpoints)
            network.provenance["parameters"] = self.setting | parameters
            return network

        wanted = {"parameters": self.setting | parameters}
        return self._long_model(name, wanted, trained, load_network, save_network)

    def long_value(
        self, recipe: Recipe, variant: str, start_from: ValueModel | None = None
    ) -> ValueModel:
        """Like `long_table`, for a value. It trains round the cross, whatever the run's start."""
        setting = {"variant": variant, "seed": self.setting["seed"]}

        def trained(checkpoints: Path) -> ValueModel:
            file = checkpoints / "training"
            return train_value(recipe, **setting, checkpoint=file, start_from=start_from)

        name, wanted = f"value_{variant}", setting | asdict(recipe)
        if start_from:
            name, wanted["start_from"] = f"practised_{variant}", start_from.fingerprint
        return self._long_model(name, wanted, trained, load_value, save_value)

    def long_agent(self, game: "Connect", network: "ResidualNet", recipe: "SelfPlay") -> "Agent":
        """Like `long_table`, for the agent that self-play makes of an untrained network."""
        from .. import alphazero  # Late: not every notebook needs torch.

        seed = self.setting["seed"]

        def trained(checkpoints: Path) -> "Agent":
            alphazero.train(game, network, recipe, seed=seed, checkpoint=checkpoints / "training")
            return alphazero.Agent(game, network)

        wanted = {"seed": seed, "architecture": network.architecture, **asdict(recipe)}
        files = alphazero.load_agent, alphazero.save_agent
        return self._long_model(game.name, wanted, trained, *files)

    def earlier_table(self, name: str) -> pd.DataFrame | None:
        """A table such as "07_race", if one is stored for this seed, variant and start."""
        for path in paths.find(f"data/results/{name}.csv", self.folder):
            if self.setting.items() <= results.load_provenance(path).get("parameters", {}).items():
                return results.load_table(path)
        return None

    def earlier_network(self, name: str) -> "GridNet":
        """A network that an earlier notebook trained: this run's if it has one."""
        from ..cnn.weights import find_network

        network = find_network(name, self.setting["variant"], self.folder)
        print(f"Read the stored weights {name}.safetensors.")
        return network

    @contextmanager
    def checkpoints(self, name: str, **parameters: Any) -> Iterator[Path]:
        """A folder for work with these parameters. It is deleted if the work comes to its end."""
        label = f"{name}-{series.digest(self.setting | parameters)}"
        folder = series.scratch_folder(self.folder) / "checkpoints" / label
        yield folder
        shutil.rmtree(folder, ignore_errors=True)

    def _long_model(
        self,
        name: str,
        wanted: dict[str, Any],
        compute: Callable[[Path], _Model],
        load: Callable[[Path], _Model],
        save: Callable[[_Model, Path], None],
    ) -> _Model:
        """The stored model whose provenance has all that is `wanted`, or else a new one, stored."""
        target = self.folder / paths.model_file(name)
        for path in self._stored(paths.model_file(name)):
            if wanted.items() <= (model := load(path)).provenance.items():
                print(f"Read the stored weights {path.name}; --recompute trains them again.")
                if path != target:  # The later notebooks of this run must find the same weights.
                    write_file(target, path.read_bytes())
                return model
        with self.checkpoints(name, **wanted.get("parameters", wanted)) as checkpoints:
            model = compute(checkpoints)
            save(model, target)
        return model

    def _table_file(self, name: str) -> str:
        return f"data/results/{self._notebook[:2]}_{name}.csv"

    def _stored(self, relative: str) -> list[Path]:
        return [] if self._recompute else paths.find(relative, self.folder)

    def _lock(self) -> filelock.FileLock:
        """Runs with different seeds may share `out_dir`."""
        return filelock.FileLock(series.scratch_folder(self.folder) / "checkpoints" / "run.lock")

    def _show(self, file: str, shown: bytes, caption: str) -> None:
        caption, saved = " ".join(caption.split()), self._figures / file
        with self._lock():
            gallery.add(saved, caption)
        # By these, `posts` finds the file at print resolution.
        notes = {"file": file, "sha256": hashlib.sha256(saved.read_bytes()).hexdigest()}
        display(Image(shown, format=file[-3:], alt=caption, metadata=notes))
        say(f"*{gallery.as_text(caption)}*")
