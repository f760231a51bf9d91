"""Pictures of grids and plots of results. docs/figures.md describes their files."""

from .pictures import draw

__all__ = ["draw"]
