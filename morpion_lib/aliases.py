"""Released import paths of modules that have since moved. Each gives the very same module."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "alphazero.export": "web.export",
    "connect_pictures": "viz.connect_pictures",
    "datasets": "cnn.datasets",
    "encoding": "cnn.encoding",
    "errors": "util.errors",
    "files": "util.files",
    "game": "core.game",
    "machine": "util.machine",
    "networks": "cnn.networks",
    "notebook": "experiments.run",
    "pictures": "viz.pictures",
    "plots": "viz.plots",
    "posts": "experiments.posts",
    "races": "experiments.races",
    "runner": "experiments.runner",
    "soap": "cnn.soap",
    "stats": "util.stats",
    "symmetry": "core.symmetry",
    "training": "cnn.training",
    "value.examples": "value.training",
    "value.learning": "value.training",
    "weights": "cnn.weights",
}


class MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_search_paths: Any) -> ModuleSpec | None:  # type: ignore[override]
        package, _, old = name.partition(".")
        return ModuleSpec(name, self) if package == "morpion_lib" and old in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        # An import gives whatever this leaves in sys.modules.
        old = module.__name__.removeprefix("morpion_lib.")
        sys.modules[module.__name__] = moved_module(old)


def moved_module(old: str) -> ModuleType:
    if old not in MOVED:
        raise AttributeError(f"module 'morpion_lib' has no attribute {old!r}")
    return import_module(f"morpion_lib.{MOVED[old]}")
