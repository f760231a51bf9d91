"""Pictures of grids and plots of results. docs/figures.md describes their files."""

from .differences import draw_difference
from .pictures import draw

__all__ = ["draw", "draw_difference"]
