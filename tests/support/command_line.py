"""Run the installed `pgmulti` command as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from support.forked import run_forked

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(sys.executable).with_name("pgmulti"))
MIGRATIONS, LOAD = "corpus/example/migrations", "corpus/example/load.sql"
TIMEOUT = 120
_INHERITED = {
    name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "FORCE_COLOR", "PGMULTI_DEBUG")
}
ENVIRONMENT = _INHERITED | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}


def run(*arguments: str | Path, sql: str = "", cwd: Path = ROOT, **variables: str) -> subprocess.CompletedProcess[str]:
    """`sql` is stdin, and `variables` join the environment. No run may crash.

    The run is a fork, unless it is given a variable that Python reads as it starts.
    """
    command, environment = [PROGRAM, *map(str, arguments)], ENVIRONMENT | variables
    if any(name.startswith(("PYTHON", "LC_", "LANG")) for name in variables):
        done = subprocess.run(
            command, input=sql, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", timeout=TIMEOUT
        )
    else:
        done = run_forked(command, sql, cwd, environment, TIMEOUT)
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
    return done


def report(*arguments: str | Path, sql: str = "", cwd: Path = ROOT) -> dict[str, Any]:
    done = run(*arguments, "--format", "json", sql=sql, cwd=cwd)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def verdicts(*arguments: str | Path, sql: str = "", cwd: Path = ROOT) -> list[str]:
    return [write["verdict"] for write in report("check", *arguments, sql=sql, cwd=cwd)["writes"]]


def refusal(*arguments: str | Path, cwd: Path = ROOT) -> str:
    """The one line with which the command declines to run."""
    done = run(*arguments, cwd=cwd)
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert line.startswith("pgmulti: ")
    return line.removeprefix("pgmulti: ")
