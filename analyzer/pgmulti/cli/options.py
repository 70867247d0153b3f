"""The parser, and the options that several commands share."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn, TypeAlias

from pgmulti.report.terminal import printable
from pgmulti.source.errors import InputError, refuse_connection_string
from pgmulti.source.secrets import is_connection_string, masked

Commands: TypeAlias = "argparse._SubParsersAction[Parser]"
_FILE_OPTIONS = ("schema", "config", "profile", "baseline")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today could become ambiguous with tomorrow's option.
        super().__init__(**options, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")

    def parse_command_line(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Paths may stand before, between and after options."""
        options, rest = self.parse_known_args(arguments or ["--help"])
        if rest and (not hasattr(options, "paths") or any(word.startswith("-") and word != "-" for word in rest)):
            command = "" if arguments[0].startswith("-") else f" {arguments[0]}"
            raise InputError(f"unrecognized arguments: {_without_values(rest)} (see `{self.prog}{command} --help`)")
        if rest:
            options.paths = [*options.paths, *rest]
        _refuse_connection_strings(options)
        return options


def _without_values(words: Sequence[str]) -> str:
    """Only the names of options are repeated: any other word may be a password."""
    names = (
        word.partition("=")[0] if word.startswith("--") else word[:2] if word.startswith("-") else "..."
        for word in words
    )
    return " ".join(dict.fromkeys(names))


def _refuse_connection_strings(options: argparse.Namespace) -> None:
    for path in getattr(options, "paths", ()):
        if getattr(options, "dsn", None) is not None and not os.path.exists(path) and is_connection_string(path):
            raise InputError('a path looks like part of a connection string; quote it whole: --dsn "host=H dbname=D"')
        refuse_connection_string(path, "PATH")
    for name in _FILE_OPTIONS:
        given = getattr(options, name, None)
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, str):
                refuse_connection_string(value, f"--{name}")


class Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"pgmulti {version('pgmulti')}")
        parser.exit()


def tell(message: str) -> None:
    print(f"pgmulti: {printable(masked(message))}", file=sys.stderr)


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, but there is no {'name' if equals else '='}")
    return name, value


def add_input_options(parser: Parser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="SQL files or folders, in the order in which they run; - is stdin")
    add(
        "--schema",
        action="append",
        default=[],
        metavar="PATH",
        help="the starting state, not reported on: DDL, a migrations folder, pg_dump output or a snapshot; repeatable",
    )
    add(
        "--set",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=VALUE",
        help="a server setting, such as timezone or search_path; repeatable",
    )
    add(
        "--var",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=VALUE",
        help="the value of a psql variable or a placeholder; repeatable",
    )
    add("--isolate", action="store_true", help="start each file from --schema alone")
    add("--single-transaction", action="store_true", help="run each file in one transaction")


def input_arguments(options: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_input_options`, as the API takes them."""
    return {
        "schema": options.schema,
        "settings": dict(options.set),
        "variables": dict(options.var),
        "isolate": options.isolate,
        "single_transaction": options.single_transaction,
    }
