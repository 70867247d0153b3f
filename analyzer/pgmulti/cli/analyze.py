"""`pgmulti check` and `pgmulti tables`."""

import argparse
import sys

from pgmulti.cli.options import Commands, add_input_options, input_arguments
from pgmulti.engine.analysis import check, tables
from pgmulti.report import json_format, text
from pgmulti.report.terminal import Paint, wants_colour
from pgmulti.source.errors import InputError

_SEVERITIES = ("error", "warning", "note")
_EXIT_STATUS = "exit status: 0 clean, 1 findings (see --fail-on), 2 could not run"


def register(commands: Commands) -> None:
    for name, summary, listed in (
        ("check", "per write: does it batch, and if not, why?", "every write"),
        ("tables", "per table: does a COPY that omits every defaulted column batch?", "every partition and reason"),
    ):
        parser = commands.add_parser(name, help=summary, description=summary, epilog=_EXIT_STATUS)
        add_input_options(parser)
        add = parser.add_argument
        add(
            "--profile",
            metavar="NAME|FILE",
            help="the server; default: the version that the snapshot or dump names, else pg18",
        )
        add("--format", choices=("text", "json"), default="text", help="default: text")
        add(
            "--fail-on",
            choices=(*_SEVERITIES, "never"),
            default="warning",
            help="the least severity that gives exit status 1; default: warning",
        )
        add("--rows", type=int, metavar="N", help="give WAL totals for N rows, in place of the rows that the SQL shows")
        add(
            "--row-bytes",
            type=int,
            metavar="N",
            help="a row's data for the WAL figures, without its header; default: from the types or statistics",
        )
        add("--all", action="store_true", help=f"list {listed}")
        parser.set_defaults(run=_run, of_tables=name == "tables")


def _run(options: argparse.Namespace) -> int:
    if not options.paths and not (options.of_tables and options.schema):
        raise InputError("nothing to read: give SQL files or folders, or - for stdin")
    analyze = tables if options.of_tables else check
    report = analyze(
        options.paths,
        profile=options.profile,
        rows=options.rows,
        row_bytes=options.row_bytes,
        **input_arguments(options),
    )
    if options.format == "json":
        sys.stdout.write(json_format.render(report, options.of_tables))
    else:
        render = text.render_tables if options.of_tables else text.render_check
        sys.stdout.writelines(f"{line}\n" for line in render(report, Paint(wants_colour(sys.stdout)), options.all))
    failing = () if options.fail_on == "never" else _SEVERITIES[: _SEVERITIES.index(options.fail_on) + 1]
    return int(any(diagnostic.severity in failing for diagnostic in report.diagnostics))
