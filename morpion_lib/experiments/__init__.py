"""What notebooks use to run, store and compare experiments."""

from .cases import tabulate
from .run import Run, say, show_source
from .runner import run_notebooks
from .sweeps import sweep

__all__ = ["Run", "run_notebooks", "say", "show_source", "sweep", "tabulate"]
