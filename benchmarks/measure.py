"""Timing a whole process.

This module stays light, since a child's peak memory starts at its parent's.
"""

import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Reading:
    seconds: float
    mebibytes: float
    failed: bool


def _keep_to(cores: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])


def measure(arguments: str, folder: Path, cores: int | None = None, root: Path = ROOT) -> Reading:
    """Run Python with these arguments, and on Linux on only so many `cores`.

    `root` holds the package that it imports. Only an earlier release may fail.
    """
    environment = {
        name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"
    }
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *shlex.split(arguments)],
        cwd=folder,
        env=environment | {"PYTHONPATH": str(root)},
        stderr=subprocess.PIPE,
        preexec_fn=partial(_keep_to, cores) if cores else None,
    )
    said = process.stderr.read() if process.stderr else b""
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status and root == ROOT:
        sys.exit(f"Failed: {arguments}\n{said.decode()}")
    mebibytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return Reading(seconds, mebibytes, failed=bool(status))
