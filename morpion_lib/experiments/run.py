"""What every notebook does alike: find its folder, keep its results, show its figures."""

import copy
import hashlib
import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict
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
from ..search.free_pool import DOTS
from ..util import paths
from ..util.arguments import checked
from ..util.errors import MorpionError, brief
from ..util.files import write_file
from ..util.fingerprints import dependencies, digest, fingerprint, layers_of
from ..util.machine import hardware
from ..value import (
    CompletionPolicy,
    ValueModel,
    find_value,
    load_policy,
    load_value,
    save_policy,
    save_value,
)
from ..value.training import Recipe, train_value
from ..viz import pictures, plots
from ..viz.exports import PRINT_DPI, light_png
from . import gallery, results, stored
from .destination import Destination
from .parameters import plain
from .stored import Key

if TYPE_CHECKING:
    from ..alphazero import Agent, Connect
    from ..alphazero import Recipe as SelfPlay

__all__ = ["Run", "say", "show_source"]
_SMOKE_DPI = 60
_MODELS = {
    ValueModel: stored.model_kind("value model", load_value, save_value),
    CompletionPolicy: stored.model_kind("completion policy", load_policy, save_policy),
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
    start = named.get(game.start) or digest({"dots": game.start})
    if "start=free" in game.metadata.get("solver", {}).get("method", ""):
        start = "free" if len(game.start) == DOTS else f"free_{len(game.start)}"
    return f"data/records/best_{game.variant}_{start}.msr"


def _file_name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip(".") or set(name) & set("/\\\0"):
        raise MorpionError(f"a name must be text that can name a file, not {brief(name)}")
    return name


class Run:
    """One run of a notebook, made from its name and its `globals()`. See docs/experiments.md.

    It looks at the parameters each time that it reads or writes. Only a run with the committed
    parameters, and the committed code for its long results, writes to `figures` and `data`.
    """

    @checked
    def __init__(self, notebook: str, parameters: Mapping[str, Any]) -> None:
        self._destination = Destination(notebook, parameters)
        self._store, values = stored.Store(self._destination), self._destination.values()
        plots.use_theme(values["theme"])
        start = values["start"] if isinstance(values.get("start"), str) else "given dots"
        game = (
            f"{values['variant']} from the {start}, seed"
            if "variant" in values and "start" in values
            else "Seed"
        )
        print(f"{game} {self.setting['seed']}; {hardware()}.")
        _ = self.folder  # It says where it writes.

    @property
    def folder(self) -> Path:
        """The folder that has this run's `figures` and `data`."""
        return self._destination.folder

    @property
    def setting(self) -> dict[str, Any]:
        """The seed, and any variant and start. Every result depends on them."""
        values = {"seed": 0} | self._destination.values()
        return {name: values[name] for name in ("seed", "variant", "start") if name in values}

    @property
    def classic(self) -> bool:
        """Whether the game is 5T from the cross, which the published figures are for."""
        return (self.setting.get("variant"), self.setting.get("start")) == ("5T", "cross")

    @checked
    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Save a figure and its numbers, and show a lighter copy above its caption."""
        try:
            png, *_ = (self._figure_file(name, kind) for kind in ("png", "svg", "csv", "pdf"))
            values = self._destination.values()
            dpi = _SMOKE_DPI if values["smoke"] else PRINT_DPI
            plots.save_figure(figure, png, pdf=values["pdf"], dpi=dpi)
            self._show(png, light_png(figure), caption)
        finally:
            plt.close(figure)

    @checked
    def animation(self, game: Game, name: str, caption: str) -> None:
        """Save and show a game as an animated GIF."""
        write_file(path := self._figure_file(name, "gif"), frames := pictures.gif(game))
        self._show(path, frames, caption)

    @checked
    def save_game(self, game: Game, name: str) -> None:
        if _file_name(name).startswith("best_") and paths.find(f"data/records/{name}.msr"):
            raise MorpionError(f"{name} is a record, which only `keep_if_better` may replace")
        records.save(game, path := self._destination.game_file(name))
        print(f"Saved as {paths.shown(path)}.")

    def best_game(self, variant: str, start: Start = "cross") -> Game:
        """The longest game on file, in this run's folder or committed; else an unplayed one."""
        is_free = isinstance(start, str) and start == "free"
        blank = Game(variant, "cross" if is_free else start)
        file = f"data/records/best_{blank.variant}_free.msr" if is_free else _best_file(blank)
        return self._longest(file, blank)

    @checked
    def keep_if_better(self, game: Game) -> bool:
        """Put the longer of `game` and `best_game` in this run's folder. True if it is `game`."""
        if "warm-from" in game.metadata.get("solver", {}).get("method", ""):
            raise MorpionError("a game continued from another is not kept as a record of ours")
        with self._destination.lock():
            path = self._destination.target(_best_file(game))
            known = self._longest(_best_file(game), Game(game.variant, game.start))
            better = game.score > known.score
            if better or not path.exists() or records.load(path) != known:
                records.save(game if better else known, path)
        return better

    @checked
    def save_table(self, table: pd.DataFrame, name: str, **parameters: Any) -> None:
        """Keep a raw result as CSV, with the parameters that gave it."""
        path = self._destination.target(self._table_file(name, "csv"))
        self._destination.target(self._table_file(name, "json"))
        stored.TABLE.save(table, path, {"parameters": plain(self.setting | parameters)})

    def long_table(
        self, name: str, compute: Callable[[Path], pd.DataFrame], **parameters: Any
    ) -> pd.DataFrame:
        """`compute(checkpoint_folder)`, or the table that the same code and values gave before."""
        key = self._key(compute, parameters)
        return self._store.get(self._table_file(name, "csv"), key, stored.TABLE, compute)

    def long_network(
        self, name: str, compute: Callable[[Path], Any], *, into: Any = None, **parameters: Any
    ) -> Any:
        """Like `long_table`, for a network. A module of your own is read back `into` one given."""
        from ..cnn.weights import (  # Late: not every notebook needs torch.
            load_network,
            save_network,
        )

        kind = stored.model_kind("network", partial(load_network, into=into), save_network)
        file = paths.model_file(_file_name(name))
        return self._store.get(file, self._key(compute, parameters), kind, compute)

    @checked
    def long_value(
        self, recipe: Recipe, variant: str, start_from: ValueModel | None = None
    ) -> ValueModel:
        """Like `long_table`, for a value. It trains round the cross, whatever the run's start."""
        setting = {"variant": Game(variant).variant, "seed": self.setting["seed"]}

        def trained(folder: Path) -> ValueModel:
            file = folder / "training"
            return train_value(recipe, **setting, checkpoint=file, start_from=start_from)

        name, wanted = f"value_{setting['variant']}", setting | asdict(recipe)
        if start_from:
            name, wanted["start_from"] = f"practised_{setting['variant']}", start_from.fingerprint
        key = Key(wanted, None, True)
        return self._store.get(paths.model_file(name), key, _MODELS[ValueModel], trained)

    def long_model(
        self, name: str, compute: Callable[[Path], Any], kind: type = ValueModel, **parameters: Any
    ) -> Any:
        """Like `long_table`, for a `ValueModel` or a `CompletionPolicy`, whichever `kind` is."""
        if kind not in _MODELS:
            raise MorpionError(f"kind must be ValueModel or CompletionPolicy, not {brief(kind)}")
        file, key = paths.model_file(_file_name(name)), self._key(compute, parameters)
        return self._store.get(file, key, _MODELS[kind], compute)

    def long_agent(self, game: "Connect", network: Any, recipe: "SelfPlay") -> "Agent":
        """Like `long_table`, for the agent that self-play makes of a network, or of an `Agent`."""
        from .. import alphazero  # Late: not every notebook needs torch.

        seed, earlier = self.setting["seed"], isinstance(network, alphazero.Agent) and network
        network = copy.deepcopy(earlier.network) if earlier else network

        def trained(folder: Path) -> "Agent":
            alphazero.train(game, network, recipe, seed=seed, checkpoint=folder / "training")
            return alphazero.Agent(game, network)

        architecture = getattr(network, "architecture", None)
        settings = {field: each for field, each in asdict(recipe).items() if each is not None}
        wanted = plain({"seed": seed, "architecture": architecture, **settings})
        # Roughly, since the last digits of random weights may differ from computer to computer.
        sizes = [f"{each.detach().abs().mean():.1e}" for each in network.parameters()]
        name, key = (
            game.name,
            Key(wanted, {"network": fingerprint([layers_of(network), sizes])}, True),
        )
        if earlier:
            wanted = wanted | {"initial_weights": earlier.fingerprint}
            name, key = f"practised_{name}", Key(wanted, None, True)
        load = partial(alphazero.load_agent, into=copy.deepcopy(network))
        kind = stored.model_kind("agent", load, alphazero.save_agent)
        return self._store.get(paths.model_file(name), key, kind, trained)

    def earlier_table(self, name: str) -> pd.DataFrame | None:
        """A table such as "07_race", if one is stored for this seed, variant and start."""
        for path in paths.find(f"data/results/{name}.csv", self.folder):
            if self.setting.items() <= results.load_provenance(path).get("parameters", {}).items():
                return results.load_table(path)
        return None

    def earlier_network(self, name: str) -> Any:
        """A `GridNet` that an earlier notebook trained: this run's if it has one."""
        from ..cnn.weights import find_network

        network = find_network(name, self.setting.get("variant", "5T"), self.folder)
        print(f"Read the stored weights {name}.safetensors.")
        return network

    def earlier_value(self, *, practised: bool = False) -> ValueModel:
        """Notebook 08's value for this variant: this run's if it has one."""
        return find_value(self.setting.get("variant", "5T"), self.folder, practised=practised)

    def earlier_agent(self, name: str) -> "Agent":
        """Notebook 10's agent for a game such as "connect-4": this run's if it has one."""
        from ..alphazero import find_agent

        return find_agent(name, self.folder)

    def checkpoints(self, name: str, **parameters: Any) -> AbstractContextManager[Path]:
        """A folder for work with these parameters. It is deleted if the work comes to its end."""
        return self._store.checkpoints(_file_name(name), digest(plain(self.setting | parameters)))

    def _longest(self, file: str, blank: Game) -> Game:
        found = map(records.load, paths.find(file, self.folder))
        return max(found, key=lambda game: game.score, default=blank)

    def _identity(self) -> dict[str, Any]:
        return self.setting

    def _key(self, compute: Any, parameters: dict[str, Any]) -> Key:
        if not callable(compute):
            raise MorpionError(f"compute must be a function of a folder, not {brief(compute)}")
        return Key(plain(self.setting | parameters), dependencies(compute))

    def _table_file(self, name: str, kind: str) -> str:
        return f"data/results/{self._destination.prefix}_{_file_name(name)}.{kind}"

    def _figure_file(self, name: str, kind: str) -> Path:
        return self._destination.target(
            f"figures/{self._destination.notebook}/{_file_name(name)}.{kind}"
        )

    def _show(self, saved: Path, shown: bytes, caption: str) -> None:
        caption = " ".join(caption.split())
        with self._destination.lock():
            self._figure_file(*gallery.CAPTIONS.split("."))
            gallery.add_caption(saved, caption)
            self._destination.write_gallery(self.folder)
        # By these, `posts` finds the file at print resolution.
        notes = {"file": saved.name, "sha256": hashlib.sha256(saved.read_bytes()).hexdigest()}
        display(Image(shown, format=saved.suffix[1:], alt=caption, metadata=notes))
        say(f"*{gallery.as_text(caption)}*")
