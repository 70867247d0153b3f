"""The parser, and the options that several commands share."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn, TypeAlias

from pgmulti.engine.results import Report
from pgmulti.report.terminal import printable
from pgmulti.source.errors import InputError, refuse_connection_string
from pgmulti.source.secrets import is_connection_string, masked

Commands: TypeAlias = "argparse._SubParsersAction[Parser]"
_SEVERITIES = ("error", "warning", "note")
_FILE_OPTIONS = ("schema", "config", "profile", "profiles", "baseline")


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors are InputErrors, and never repeat a value that may be a password."""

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
                refuse_connection_string(value, f"--{name.removesuffix('s')}")


class Version(argparse.Action):
    """`--version`, which looks the version up only when asked."""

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


def add_project_options(
    parser: Parser,
    paths: str = "SQL files or folders, in the order in which they run",
    schema: str = "the starting state, not reported on",
    can_isolate: bool = True,
) -> None:
    """The options that `cli.project` reads. One that is left as None takes its value from the configuration."""
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help=f"{paths}; - is stdin; default: the configured paths")
    forms = "DDL, a migrations folder, pg_dump output or a snapshot"
    add("--schema", action="append", default=[], metavar="PATH", help=f"{schema}: {forms}; repeatable")
    for option, what in (
        ("--set", "a server setting, such as timezone or search_path"),
        ("--var", "the value of a psql variable or a placeholder"),
    ):
        add(option, action="append", default=[], type=assignment, metavar="NAME=VALUE", help=f"{what}; repeatable")
    if can_isolate:
        add("--isolate", action=argparse.BooleanOptionalAction, help="start each file from --schema alone")
    add("--tool", metavar="NAME", help="the migration tool, such as flyway, or psql for none; default: recognised")
    add(
        "--single-transaction",
        action=argparse.BooleanOptionalAction,
        help="run each file in one transaction; default: as the tool does",
    )
    either = parser.add_mutually_exclusive_group().add_argument
    either("--config", metavar="FILE", help="default: the nearest pgmulti.toml, or pyproject.toml with [tool.pgmulti]")
    either("--no-config", action="store_true", help="read no configuration")


def add_dsn(parser: Parser) -> None:
    forms = "a URI, a keyword string or a database; '' leaves it to the PG* variables"
    parser.add_argument("--dsn", required=True, help=forms)


def add_no_cache(parser: Parser) -> None:
    where = "PGMULTI_CACHE_DIR, or else your cache folder"
    parser.add_argument("--no-cache", dest="cache", action="store_false", help=f"keep no checkpoints in {where}")


def add_fail_on(parser: Parser) -> None:
    parser.epilog = "exit status: 0 clean, 1 findings (see --fail-on), 2 could not run"
    meaning = "the lowest severity that gives exit status 1; default: warning"
    parser.add_argument("--fail-on", choices=(*_SEVERITIES, "never"), help=meaning)


def exit_status(report: Report, fail_on: str) -> int:
    failing = () if fail_on == "never" else _SEVERITIES[: _SEVERITIES.index(fail_on) + 1]
    return int(any(diagnostic.severity in failing for diagnostic in report.diagnostics))
