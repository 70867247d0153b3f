"""The command line. Exit status: 0 clean, 1 findings, 2 could not run."""

from __future__ import annotations

import argparse
import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from pgmulti.cli.options import Parser, Version
from pgmulti.cli.streams import guard_streams
from pgmulti.report.terminal import printable
from pgmulti.source.errors import InputError
from pgmulti.source.secrets import masked

_INTERRUPTED = 130
_ANALYSES = ("check", "tables")
_MODULES = ("analyze", "compare", "coverage", "describe", "lsp", "replication", "snapshot", "verify")
# Most of what a run builds stays to its end, so looking for garbage as often as Python would finds little.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 600_000


def _parser(command: str) -> Parser:
    parser = Parser(
        prog="pgmulti", description="Says whether PostgreSQL batches each write (multi-insert), and why not."
    )
    parser.add_argument("--version", action=Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, prog=parser.prog)
    for module in _MODULES[:1] if command in _ANALYSES else _MODULES:
        importlib.import_module(f"{__name__}.{module}").register(commands)
    return parser


def _fail(message: str) -> int:
    print(f"pgmulti: {printable(masked(message))}", file=sys.stderr)
    return 2


def program() -> NoReturn:
    """`main` in a process of its own, where an analysis can spare what only a longer life would need."""
    if "".join(sys.argv[1:2]) not in _ANALYSES:
        sys.exit(main())
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # argparse searches the disk for a translation of each of its words, and ours are English anyway.
    vars(argparse)["_"] = lambda message: message
    status = main()
    # An analysis has closed all that it opened, and taking its objects apart would only cost time.
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    guard_streams()
    try:
        options = _parser("".join(arguments[:1])).parse_command_line(arguments)
        status: int = options.run(options)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        if os.environ.get("PGMULTI_DEBUG"):
            raise
        return _fail(f"internal error ({error!r}); please report it, with the output under PGMULTI_DEBUG=1")
    return status
