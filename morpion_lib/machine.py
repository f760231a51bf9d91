"""What this computer is, for the record kept with each result. Internal."""

import os
import platform
import re
from pathlib import Path


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", details.read_text() if details.exists() else "")
    return f"{model[1] if model else platform.machine()}, {cores()} cores, {platform.system()}"
