"""Searching for long games. docs/search.md describes the methods and the hunts."""

from .findings import Findings, SeedResult
from .hunts import HuntInterrupted, hunt, nested_search
from .reports import status
from .slices import Improvement

__all__ = [
    "Findings",
    "HuntInterrupted",
    "Improvement",
    "SeedResult",
    "hunt",
    "nested_search",
    "status",
]
