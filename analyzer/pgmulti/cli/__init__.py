"""The command line. Exit status: 0 clean, 1 findings, 2 could not run.

Each command imports the analyzer only when it runs, so that it pays for no other command's modules.
"""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from pgmulti.cli.commands import check, compare, coverage, describe, lsp, replication, snapshot, verify
from pgmulti.cli.options import Parser, Version, tell
from pgmulti.cli.streams import guard_streams
from pgmulti.source.errors import InputError

_INTERRUPTED = 130
# Most of what a run builds stays to its end, so looking for garbage as often as Python would finds little.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 600_000


def _parser() -> Parser:
    parser = Parser(
        prog="pgmulti", description="Says whether PostgreSQL batches each write (multi-insert), and why not."
    )
    parser.add_argument("--version", action=Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, prog=parser.prog)
    for module in (check, compare, coverage, describe, lsp, replication, snapshot, verify):
        module.register(commands)
    return parser


def _fail(message: str) -> int:
    tell(message)
    return 2


def program() -> NoReturn:
    """`main` in a process of its own."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    status = main()
    # The interpreter would otherwise search the whole catalog for garbage on its way out.
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    guard_streams()
    try:
        options = _parser().parse_command_line(arguments)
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
