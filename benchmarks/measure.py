"""The CPU time and peak memory of a whole process. Linux only.

A child's peak memory starts at its parent's, so the inputs are written piece by piece and never held.
"""

import os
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
    if limits:
        command = ["sh", "-c", f'{limits}; exec "$@"', "sh", *command]
    with output.open("wb") as report:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=stdin, stdout=report, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, process.returncode)
