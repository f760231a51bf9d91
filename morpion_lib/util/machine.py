"""What this computer is, for the record kept with each result. Internal."""

import os
import platform
import re
from pathlib import Path

from .errors import whole_number

MAX_WORKERS = 1024
CORES = "MORPION_CORES"


def cores() -> int:
    """How many cores this process may use. A sweep gives each of its runs a share."""
    if os.environ.get(CORES, "").isdecimal():
        return max(1, int(os.environ[CORES]))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(workers: int | None, default: int | None = None) -> int:
    """A checked `workers` argument. None means `default`, or else one for each core."""
    given = (default or cores()) if workers is None else workers
    return whole_number("workers", given, 1, MAX_WORKERS)


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    return details.read_text() if details.exists() else ""


def has_bfloat16() -> bool:
    return "avx512_bf16" in _processor()


def hardware(device: str = "cpu") -> str:
    model = re.search(r"model name\s*: (.+)", _processor())
    computer = f"{model[1] if model else platform.machine()}, {cores()} cores, {platform.system()}"
    return computer + f", on the {device} device" * (device != "cpu")
