"""What every notebook does alike: find its folder, keep its results, show its figures."""

import copy
import hashlib
import inspect
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from .. import records
from ..core.game import Game
from ..core.starts import NAMES, Start, start_dots
from ..search.population.presets import DOTS
from ..util import paths, source
from ..util.arguments import checked
from ..util.digests import digest
from ..util.errors import MorpionError, brief
from ..util.files import write_file
from ..util.machine import hardware
from ..value import CompletionPolicy, ValueModel, load_policy, load_value, save_policy, save_value
from ..value.model import value_file
from ..value.training import Recipe, train_value
from ..viz import pictures, plots
from ..viz.exports import light_png
from ..viz.themes import fit_to_page
from . import gallery, series, stored, tables
from .destination import SETTING, Destination
from .parameters import plain
from .stored import Result, Store

if TYPE_CHECKING:
    from ..alphazero import Agent, Connect
    from ..alphazero import Recipe as SelfPlay

__all__ = ["Run", "say", "show_source"]
_SMOKE_DPI = 60
_USUAL_GAME = {"variant": "5T", "start": "cross"}
_MODELS: dict[type, tuple[Any, Any]] = {
    ValueModel: (load_value, save_value),
    CompletionPolicy: (load_policy, save_policy),
}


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
        start = "free" if len(game.start) == DOTS else f"free_{len(game.start)}"
    return f"data/records/best_{game.variant}_{start}.msr"


def _file_name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip(".") or set(name) & set("/\\\0"):
        raise MorpionError(f"a name must be text that can name a file, not {brief(name)}")
    return name


def _model_file(name: Any) -> str:
    return paths.model_file(_file_name(name))


def _roughly(network: Any) -> Any:
    """The signs and sizes of its weights, since random ones' last digits vary by computer."""
    rough = copy.deepcopy(network)
    for weights in rough.parameters():
        weights.data = weights.data.sign() * float(f"{weights.data.abs().mean():.1e}")
    return rough


class Run:
    """One run of a notebook, made from its name and its `globals()`. See docs/experiments.md.

    It writes under `runs`, or in the folder `out_dir`, and never among the committed files.
    """

    @checked
    def __init__(self, notebook: str, parameters: Mapping[str, Any]) -> None:
        self._destination = Destination(notebook, parameters)
        self._used: list[str] = []
        values = self._destination.values()
        plots.use_theme(values["theme"])
        game = "Seed"
        if "variant" in values and "start" in values:
            start = values["start"] if isinstance(values["start"], str) else "given dots"
            game = f"{values['variant']} from the {start}, seed"
        print(f"{game} {self.setting['seed']}; {hardware()}.")
        _ = self.folder  # It says where it writes.
        for module in source.own_modules().values():
            source.remember(vars(module).get("__file__") or "")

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
        if _file_name(name).startswith("best_") and paths.find(f"data/records/{name}.msr"):
            raise MorpionError(f"{name} is a record, which only `keep_if_better` may replace")
        records.save(game, path := self._destination.target(f"data/records/{name}.msr"))
        print(f"Saved as {paths.shown(path)}.")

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
            known, own = self._longest(file), self._destination.usual_folder / file
            better = game.score > (records.load(known).score if known else 0)
            if better:  # Not only in a commit's folder, which goes if its notebook fails.
                records.save(game, known := own)
            if known and known != self.folder / file:
                write_file(self.folder / file, known.read_bytes())
        return better

    @checked
    def save_table(self, table: pd.DataFrame, name: str, **parameters: Any) -> None:
        """Keep a raw result as CSV, with the parameters that gave it."""
        note = {"parameters": plain(self.setting | parameters), "key": None, "hardware": hardware()}
        tables.save_table(table, self._destination.target(self._table_file(name)), note)

    def long_table(
        self, name: str, compute: Callable[[Path], pd.DataFrame], **parameters: Any
    ) -> pd.DataFrame:
        """`compute(checkpoint_folder)`, or the table that the same code and inputs gave before."""
        return self._long(Result(self._table_file(name), compute, self.setting | parameters))

    def long_network(
        self, name: str, compute: Callable[[Path], Any], *, into: Any = None, **parameters: Any
    ) -> Any:
        """Like `long_table`, for a network. A module of your own is read back `into` one given."""
        from ..cnn import weights  # Late: not every notebook needs torch.

        files = partial(weights.load_network, into=into), weights.save_network
        result = Result(_model_file(name), compute, self.setting | parameters, *files)
        return self._long(result).eval()

    def long_model(
        self, name: str, compute: Callable[[Path], Any], kind: type = ValueModel, **parameters: Any
    ) -> Any:
        """Like `long_table`, for a `ValueModel` or a `CompletionPolicy`, whichever `kind` is."""
        if kind not in _MODELS:
            raise MorpionError(f"kind must be ValueModel or CompletionPolicy, not {brief(kind)}")
        parameters = self.setting | parameters
        return self._long(Result(_model_file(name), compute, parameters, *_MODELS[kind]))

    @checked
    def long_value(
        self, recipe: Recipe, variant: str, start_from: ValueModel | None = None
    ) -> ValueModel:
        """Like `long_table`, for a value. It trains round the cross, whatever the run's start."""
        setting = {"variant": Game(variant).variant, "seed": self.setting["seed"]}
        train = partial(train_value, recipe, **setting, start_from=start_from)
        file = _model_file(f"{'practised' if start_from else 'value'}_{setting['variant']}")

        def trained(folder: Path) -> ValueModel:
            return train(checkpoint=folder / "training")

        return self._long(Result(file, trained, setting, *_MODELS[ValueModel], depends_on=train))

    def long_agent(self, game: "Connect", network: Any, recipe: "SelfPlay") -> "Agent":
        """Like `long_table`, for the agent that self-play makes of a network, or of an `Agent`."""
        from .. import alphazero  # Late: not every notebook needs torch.

        name, setting = game.name, {"seed": self.setting["seed"]}
        if isinstance(network, alphazero.Agent):
            name, origin = f"practised_{name}", network
            network = copy.deepcopy(origin.network)
        else:
            origin = _roughly(network)

        def trained(folder: Path) -> "Agent":
            alphazero.train(game, network, recipe, **setting, checkpoint=folder / "training")
            return alphazero.Agent(game, network)

        files = partial(alphazero.load_agent, into=copy.deepcopy(network)), alphazero.save_agent
        given = [alphazero.train, game, origin, recipe]
        return self._long(Result(_model_file(name), trained, setting, *files, depends_on=given))

    def earlier_table(self, name: str) -> pd.DataFrame | None:
        """A table such as "07_race", if one is stored for this seed, variant and start."""
        self._store().look_for(file := f"data/results/{name}.csv")
        for path in paths.find(file, self.folder):
            # A notebook that takes no variant or start plays the usual game.
            theirs = _USUAL_GAME | tables.load_note(path).get("parameters", {})
            if self.setting.items() <= theirs.items():
                return self._store().current(path, tables.load_table)
        return None

    def earlier_network(self, name: str) -> Any:
        """A `GridNet` that an earlier notebook trained: this run's if it has one."""
        from ..cnn import weights

        path = weights.network_file(name, self.setting.get("variant", "5T"), self.folder)
        return self._store().current(path, weights.load_network)

    def earlier_value(self, *, practised: bool = False) -> ValueModel:
        """Notebook 10's value for this variant: this run's if it has one."""
        path = value_file(self.setting.get("variant", "5T"), self.folder, practised=practised)
        return self._store().current(path, load_value)

    def earlier_agent(self, name: str) -> "Agent":
        """Notebook 12's agent for a game such as "connect-4": this run's if it has one."""
        from ..alphazero import agent

        return self._store().current(agent.agent_file(name, self.folder), agent.load_agent)

    @contextmanager
    def checkpoints(self, name: str, **parameters: Any) -> Iterator[Path]:
        """A folder for work with these parameters. It is deleted if the work comes to its end."""
        name = f"{_file_name(name)}-{digest(plain(self.setting | parameters), 8)}"
        yield (folder := self._destination.usual_folder / "checkpoints" / name)
        shutil.rmtree(folder, ignore_errors=True)

    def _identity(self) -> tuple:
        return self.setting, Game  # It gives games.

    def _store(self) -> Store:
        where = self._destination
        return Store(where.notebook, where.usual_folder, self.folder, where.flags, self._used)

    def _long(self, result: Result) -> Any:
        where, name = self._destination, Path(result.file).stem
        value, path = self._store().get(result, where.may_reuse(name), where.acceptance(name))
        own, target = where.usual_folder / result.file, where.target(result.file)
        if own != target and own.exists():
            stored.copy(own, target)
        if path not in paths.find(result.file):  # The run that computed it may have found records.
            for found in sorted(path.parents[1].glob("records/best_*.msr")):
                if _best_file(game := records.load(found)).endswith(found.name):
                    self.keep_if_better(game)
        return value

    def _longest(self, file: str) -> Path | None:
        """Of equals, the committed one."""
        found = paths.find(file, self._destination.usual_folder)[::-1]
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
