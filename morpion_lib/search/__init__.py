"""Searching for long games. docs/search.md describes the methods and the hunts."""

from .exact import Verdict, play_dots
from .hunts.findings import Findings, SeedResult
from .hunts.reports import status
from .hunts.running import HuntInterrupted, hunt, nested_search
from .hunts.slices import Improvement

__all__ = [
    "Findings",
    "HuntInterrupted",
    "Improvement",
    "SeedResult",
    "Verdict",
    "hunt",
    "nested_search",
    "play_dots",
    "status",
]
