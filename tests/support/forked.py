"""Run `pgmulti` in a fork of a process that has already imported it. The imports are most of a short run's time."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import pgmulti
from pgmulti.cli import program

_PACKAGE = Path(pgmulti.__file__).parent
_CONTEXT = multiprocessing.get_context("forkserver")
# The command loads its modules only as it needs them. The language server runs in a process of its own.
_MODULES = [
    ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts)
    for path in sorted(_PACKAGE.rglob("[a-z]*.py"))
    if path.parent.name != "lsp"
]
_CONTEXT.set_forkserver_preload([*_MODULES, "concurrent.futures.thread"])


def run_forked(
    command: list[str], sql: str, cwd: Path, environment: dict[str, str], timeout: float
) -> subprocess.CompletedProcess[str]:
    """The process has its own pipes, folder, environment and exit status, as under `subprocess.run`."""
    (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = (_CONTEXT.Pipe(duplex=False) for _ in range(3))
    process = _CONTEXT.Process(target=_child, args=(command, cwd, environment, (stdin, stdout, stderr)))
    with stdin, stdout, stderr:
        process.start()
    with ThreadPoolExecutor(3) as threads:
        threads.submit(_write, to_stdin, sql.encode())
        output, errors = threads.submit(_read, from_stdout), threads.submit(_read, from_stderr)
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise subprocess.TimeoutExpired(command, timeout)
        finally:
            process.kill()
    return subprocess.CompletedProcess(command, process.exitcode, output.result(), errors.result())


def _child(command: list[str], cwd: Path, environment: dict[str, str], pipes: tuple[Connection, ...]) -> None:
    for number, pipe in enumerate(pipes):
        with pipe:
            os.dup2(pipe.fileno(), number)
    streams = [os.fdopen(number, mode, encoding="utf-8", closefd=False) for number, mode in enumerate("rww")]
    sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__ = streams
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = command
    program()


def _write(pipe: Connection, data: bytes) -> None:
    with pipe, suppress(BrokenPipeError), open(pipe.fileno(), "wb", closefd=False) as stream:
        stream.write(data)


def _read(pipe: Connection) -> str:
    with pipe, open(pipe.fileno(), encoding="utf-8", closefd=False) as stream:
        return stream.read()
