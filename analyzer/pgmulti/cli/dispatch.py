"""Parses the command line, runs the command, and turns an error into a message and an exit status."""

import importlib
import os
import sys
from collections.abc import Sequence

from pgmulti.cli.options import Parser, Version, tell
from pgmulti.cli.streams import guard_streams
from pgmulti.source.errors import InputError

_INTERRUPTED = 130
# Each has a module of its name in `commands`, unless it shares one.
_COMMANDS = "check tables compare coverage rules profiles explain lsp probe replication snapshot verify workload"
_SHARED = {"tables": "check", "rules": "describe", "profiles": "describe", "explain": "describe"}
_MODULES = {name: f"pgmulti.cli.commands.{_SHARED.get(name, name)}" for name in _COMMANDS.split()}


def _parser(command: str) -> Parser:
    """A parser for the command, or for all if it is none: building them all takes longer than a small check."""
    parser = Parser(
        prog="pgmulti", description="Says whether PostgreSQL batches each write (multi-insert), and why not."
    )
    parser.add_argument("--version", action=Version, nargs=0, help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, prog=parser.prog)
    for module in [_MODULES[command]] if command in _MODULES else dict.fromkeys(_MODULES.values()):
        importlib.import_module(module).register(commands)
    return parser


def _fail(message: str) -> int:
    tell(message)
    return 2


def dispatch(arguments: Sequence[str]) -> int:
    guard_streams()
    try:
        options = _parser(arguments[0] if arguments else "").parse_command_line(arguments)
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
