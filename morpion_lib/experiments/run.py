"""What every notebook does alike: find its folder, keep its results, show its figures."""

import hashlib
import inspect
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from .. import records
from ..core.game import Game
from ..core.starts import NAMES, Start, start_dots
from ..util import paths
from ..util.arguments import checked
from ..util.digests import digest, plain
from ..util.errors import MorpionError, brief
from ..util.files import write_file
from ..util.lazy import research
from ..util.machine import hardware
from ..viz import pictures, plots
from ..viz.exports import light_png
from ..viz.themes import fit_to_page
from . import gallery, series, stamps, stored, tables
from .destination import SETTING, Destination
from .stored import Result

_SMOKE_DPI = 60
_USUAL_GAME = {"variant": "5T", "start": "cross"}
Compute = Callable[[Path], Any]


def say(text: str) -> None:
    """Show Markdown. Prose that quotes a result is made this way, so the two cannot disagree."""
    display(Markdown(inspect.cleandoc(text)))


def show_source(*definitions: Any) -> None:
    """Show library code in the notebook."""
    code = "\n\n".join(inspect.getsource(getattr(item, "py_func", item)) for item in definitions)
    display(Markdown(f"```python\n{code}```"))


def _best_file(game: Game) -> str:
    named = {start_dots(name, int(game.variant[0])): name for name in NAMES}
    start = named.get(game.start) or digest({"dots": game.start}, 8)
    if "start=free" in game.metadata.get("solver", {}).get("method", ""):
        start = "free" if len(game.start) == len(Game().start) else f"free_{len(game.start)}"
    return f"data/records/best_{game.variant}_{start}.msr"


def _file_name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip(".") or set(name) & set("/\\\0"):
        raise MorpionError(f"a name must be text that can name a file, not {brief(name)}")
    return name


def _model_file(name: Any) -> str:
    return paths.model_file(_file_name(name))


class Run:
    """One run of a notebook, made from its name and its `globals()`. See docs/experiments.md.

    It writes under `runs`, or in the folder `out_dir`, and never among the committed files.
    """

    @checked
    def __init__(self, notebook: str, parameters: Mapping[str, Any]) -> None:
        self._destination = Destination(notebook, parameters)
        values = self._destination.values()
        plots.use_theme(values["theme"])
        game = "Seed"
        if "variant" in values and "start" in values:
            start = values["start"] if isinstance(values["start"], str) else "given dots"
            game = f"{values['variant']} from the {start}, seed"
        stamps.show(f"{game} {self.setting['seed']}; {hardware()}.", self._destination)
        _ = self.folder  # It says where it writes.

    @property
    def folder(self) -> Path:
        """The folder that has this run's `figures` and `data`."""
        return self._destination.folder

    @property
    def setting(self) -> dict[str, Any]:
        """The seed, and any variant and start. Every result depends on them."""
        values = self._destination.values()
        return {name: values[name] for name in SETTING if name in values}

    @property
    def classic(self) -> bool:
        """Whether the game is 5T from the cross, which the published figures are for."""
        return _USUAL_GAME.items() <= self.setting.items()

    @checked
    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Save a figure and its numbers, and show a lighter copy above its caption."""
        try:
            png, values = self._figure_file(name, "png"), self._destination.values()
            dpi = _SMOKE_DPI if values["smoke"] else None
            fit_to_page(figure)
            plots.save_figure(figure, png, pdf=values["pdf"], dpi=dpi)
            self._show(png, light_png(figure), caption)
        finally:
            plt.close(figure)

    @checked
    def animation(self, game: Game, name: str, caption: str, **options: Any) -> None:
        """Save and show a game as an animated GIF, with the `width` and `speed` of `gif`."""
        frames = pictures.gif(game, **options)
        write_file(path := self._figure_file(name, "gif"), frames)
        self._show(path, frames, caption)

    @checked
    def save_game(self, game: Game, name: str) -> None:
        """Keep a game as `data/records/NAME.msr` in this run's folder."""
        if _file_name(name).startswith("best_") and paths.find(f"data/records/{name}.msr"):
            raise MorpionError(f"{name} is a record, which only `keep_if_better` may replace")
        records.save(game, self._destination.target(f"data/records/{name}.msr"))

    def best_game(self, variant: str, start: Start = "cross") -> Game:
        """The longest game on file, in this run's folder or committed; else an unplayed one."""
        is_free = isinstance(start, str) and start == "free"
        blank = Game(variant, "cross" if is_free else start)
        file = f"data/records/best_{blank.variant}_free.msr" if is_free else _best_file(blank)
        found = self._longest(file)
        return records.load(found) if found else blank

    @checked
    def keep_if_better(self, game: Game) -> bool:
        """Put the longer of `game` and `best_game` in this run's folder. True if it is `game`."""
        if "warm-from" in game.metadata.get("solver", {}).get("method", ""):
            raise MorpionError("a game continued from another is not kept as a record of ours")
        file = _best_file(game)
        with self._destination.lock():
            known = self._longest(file)
            better = game.score > (records.load(known).score if known else 0)
            if better:  # Not only in a commit's folder, which goes if its notebook fails.
                records.save(game, known := self._found(self._destination.usual_folder) / file)
            if known and known != self.folder / file:
                write_file(self.folder / file, known.read_bytes())
        return better

    @checked
    def save_table(self, table: pd.DataFrame, name: str, **parameters: Any) -> None:
        """Keep a raw result as CSV, with the parameters that gave it."""
        note = {"parameters": plain(self.setting | parameters), "hardware": hardware()}
        tables.save_table(table, self._destination.target(self._table_file(name)), note)

    def long_table(self, name: str, compute: Compute, **parameters: Any) -> pd.DataFrame:
        """`compute(checkpoint_folder)`, which is then stored. docs/experiments.md has the rule."""
        return self._long(Result(self._table_file(name), compute, parameters))

    def long_network(
        self, name: str, compute: Compute, *, into: Any = None, **parameters: Any
    ) -> Any:
        """Like `long_table`, for a network. A module of your own is read back `into` one given."""
        from ..cnn import weights  # Late: not every notebook needs torch.

        files = partial(weights.load_network, into=into), weights.save_network
        return self._long(Result(_model_file(name), compute, parameters, *files)).eval()

    def long_model(self, name: str, compute: Compute, kind: Any = None, **parameters: Any) -> Any:
        """Like `long_table`, for a model that saves itself: by default, a `ValueModel`."""
        if not hasattr(kind := kind or research("ValueModel"), "load"):
            raise MorpionError(f"kind must be ValueModel or CompletionPolicy, not {brief(kind)}")
        return self._long(Result(_model_file(name), compute, parameters, kind.load, kind.save))

    def long_value(self, recipe: Any, variant: str, start_from: Any = None) -> Any:
        """Like `long_table`, for a value. It trains round the cross, whatever the run's start."""
        variant, stage = Game(variant).variant, "practised" if start_from else "value"
        given = {"variant": variant, "seed": self.setting["seed"], "start_from": start_from}
        train = partial(research("train_value"), recipe, **given)
        return self.long_model(
            f"{stage}_{variant}", lambda to: train(checkpoint=to / "training"), variant=variant
        )

    def long_agent(self, game: Any, network: Any, recipe: Any) -> Any:
        """Like `long_table`, for the agent that self-play makes of a network, or of an `Agent`."""
        from ..cnn.networks import copy_of  # Late: not every notebook needs torch.

        name, kind, seed = game.name, research("Agent"), self.setting["seed"]
        if isinstance(network, kind):
            name, network = f"practised_{name}", copy_of(network.network)

        def trained(folder: Path) -> Any:
            research("train_agent")(
                game, network, recipe, seed=seed, checkpoint=folder / "training"
            )
            return kind(game, network)

        load = partial(kind.load, into=copy_of(network))
        return self._long(Result(_model_file(name), trained, {}, load, kind.save))

    def earlier_table(self, name: str) -> pd.DataFrame | None:
        """A table such as "07_race", if one is stored for this seed, variant and start."""
        for path in paths.find(f"data/results/{name}.csv", self.folder):
            # A notebook that takes no variant or start plays the usual game.
            theirs = _USUAL_GAME | tables.load_note(path).get("parameters", {})
            if self.setting.items() <= theirs.items():
                return stored.read(path, tables.load_table)
        return None

    def earlier_network(self, name: str) -> Any:
        """A `GridNet` that an earlier notebook trained: this run's if it has one."""
        from ..cnn import weights

        path = weights.network_file(name, self.setting.get("variant", "5T"), self.folder)
        return stored.read(path, weights.load_network)

    def earlier_value(self) -> Any:
        """Notebook 10's value for this variant: this run's if it has one."""
        variant = self.setting.get("variant", "5T")
        path = research("value_file")(variant, self.folder)
        return stored.read(path, research("ValueModel").load)

    def earlier_agent(self, name: str) -> Any:
        """Notebook 12's agent for a game such as "connect-4": this run's if it has one."""
        return stored.read(research("agent_file")(name, self.folder), research("Agent").load)

    @contextmanager
    def checkpoints(self, name: str, **parameters: Any) -> Iterator[Path]:
        """A folder for work with these parameters. It is deleted if the work comes to its end."""
        name = f"{_file_name(name)}-{digest(plain(self.setting | parameters), 8)}"
        yield (folder := self._destination.usual_folder / "checkpoints" / name)
        shutil.rmtree(folder, ignore_errors=True)

    def _long(self, result: Result) -> Any:
        value, path = stored.get(result, self._destination)
        self._destination.target(result.file, is_committed=path in paths.find(result.file))
        for file in sorted(self._found(path.parents[2]).glob("data/records/*.msr")):
            self.keep_if_better(records.load(file))  # The run that computed it found these.
        return value

    def _found(self, folder: Path) -> Path:
        """Where a run keeps the records that this notebook has set, apart from other notebooks'."""
        return folder / "found" / self._destination.notebook

    def _longest(self, file: str) -> Path | None:
        """Of equals, the committed one. A commit takes no game that another notebook found."""
        usual = self._destination.usual_folder
        others = [] if self._destination.is_committing else [*usual.glob("found/*")]
        found = paths.find(file, self._found(usual), self.folder, *others)[::-1]
        return max(found, key=lambda path: records.load(path).score, default=None)

    def _table_file(self, name: str) -> str:
        return f"data/results/{series.prefix_of(self._destination.notebook)}_{_file_name(name)}.csv"

    def _figure_file(self, name: str, kind: str) -> Path:
        where = self._destination
        return where.target(f"figures/{where.notebook}/{_file_name(name)}.{kind}")

    def _show(self, saved: Path, shown: bytes, caption: str) -> None:
        caption = " ".join(caption.split())
        with self._destination.lock():
            gallery.add_caption(saved, caption)
            write_file(self.folder / gallery.PAGE, gallery.page(self.folder))
        # By these, `posts` finds the file at print resolution.
        notes = {"file": saved.name, "sha256": hashlib.sha256(saved.read_bytes()).hexdigest()}
        if not self._destination.is_committing:
            notes["folder"] = paths.shown(self.folder)
        display(Image(shown, format=saved.suffix[1:], alt=caption, metadata=notes))
        say(f"*{gallery.as_text(caption)}*")
