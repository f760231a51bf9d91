"""What notebooks use to run, store and compare experiments."""

from .cases import tabulate
from .run import Run, say, show_source

__all__ = ["Run", "say", "show_source", "tabulate"]
