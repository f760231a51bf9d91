"""What this computer is, and what it has room for. Internal."""

import os
import platform
import re
import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from .errors import MorpionError, whole_number

MAX_WORKERS = 1024
CORES = "MORPION_CORES"
_STACK_BYTES, _ARENA_BYTES = 8 << 20, 64 << 20  # Addresses that glibc reserves for a thread.


def cores() -> int:
    """How many cores this process may use. A sweep gives each of its runs a share."""
    if os.environ.get(CORES, "").isdecimal():
        return max(1, int(os.environ[CORES]))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(workers: int | None, default: int | None = None) -> int:
    """A checked `workers` argument. None means `default`, or else one for each core."""
    given = (default or cores()) if workers is None else workers
    return whole_number("workers", given, 1, MAX_WORKERS)


def check_memory(what: str, needed: int, threads: int, advice: str) -> None:
    """Refuse work that needs more bytes than this process can have."""
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    with suppress(OSError, ValueError):  # A container's limit, or a Slurm job's.
        group = Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip()
        free = min(free, int(Path("/sys/fs/cgroup", group, "memory.max").read_text()))
    if hasattr(psutil, "RLIMIT_AS"):  # `ulimit -v`
        own, arenas = psutil.Process(), min(threads, 8 * (os.cpu_count() or 1))
        if (limit := own.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            needed += threads * _STACK_BYTES + arenas * _ARENA_BYTES
            free = min(free, max(0, limit - own.memory_info().vms))
    _check_room(what, "memory", needed, free, advice)


def check_disk(what: str, needed: int, path: Path, advice: str) -> None:
    folder = next(each for each in (path, *path.parents) if os.path.isdir(each))
    _check_room(what, f"disk in {folder}", needed, shutil.disk_usage(folder).free, advice)


def _check_room(what: str, resource: str, needed: int, free: int, advice: str) -> None:
    if needed > free:
        raise MorpionError(
            f"{what} would need about {needed / 1e6:,.1f} MB of {resource}, "
            f"and {free / 1e6:,.1f} MB is free: {advice}"
        )


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    return details.read_text() if details.exists() else ""


def has_bfloat16() -> bool:
    return "avx512_bf16" in _processor()


def hardware(device: str = "cpu") -> str:
    model = re.search(r"model name\s*: (.+)", _processor())
    size = "1 core" if cores() == 1 else f"{cores()} cores"
    computer = f"{model[1] if model else platform.machine()}, {size}, {platform.system()}"
    return computer if device == "cpu" else f"{computer}, on the {device} device"
