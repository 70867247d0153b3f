"""The CPU time and peak memory of a whole process, and the tables that show them. Linux only.

A child's peak memory starts at its parent's, so the inputs are written piece by piece and never held.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

PGMULTI = str(Path(sys.executable).with_name("pgmulti"))


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    status: int


def measure(
    command: Sequence[str | Path],
    folder: Path,
    *,
    output: Path = Path(os.devnull),
    stdin: IO[bytes] | None = None,
    limits: str = "",
) -> Usage:
    """`limits` are the shell's `ulimit` commands. Python keeps its compiled modules, as after any installation."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PGMULTI_CACHE_DIR"] = str(folder / "cache")
    if limits:
        command = ["sh", "-c", f'{limits}; exec "$@"', "sh", *command]
    with output.open("wb") as report:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=stdin, stdout=report, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, process.returncode)


def run_pgmulti(folder: Path, *arguments: str | Path, is_warm: bool = False) -> Usage:
    """Unless it `is_warm`, it starts with an empty cache, and so writes the checkpoints too."""
    if not is_warm:
        shutil.rmtree(folder / "cache", ignore_errors=True)
    usage = measure([PGMULTI, *arguments], folder)
    if usage.status not in (0, 1):
        sys.exit(f"pgmulti {' '.join(map(str, arguments))} ended with status {usage.status}")
    return usage


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print(f"|{'---|' * len(titles)}")
