"""`pgmulti check` and `pgmulti tables`."""

import argparse
import contextlib
import os
import sys

from pgmulti.cli.ci_formats import CI_FORMATS, write_for_ci
from pgmulti.cli.options import Commands, add_fail_on, add_no_cache, add_project_options, exit_status
from pgmulti.cli.streams import write_lines
from pgmulti.engine.inputs import Progress
from pgmulti.engine.results import Report
from pgmulti.report.terminal import Paint, wants_colour
from pgmulti.source.reading.files import STDIN
from pgmulti.source.reading.kept_files import keeping_files


def register(commands: Commands) -> None:
    for name, summary, listed in (
        ("check", "per write: does it batch, and if not, why?", "every write"),
        ("tables", "per table: does a COPY that omits every defaulted column batch?", "every partition and reason"),
    ):
        parser = commands.add_parser(name, help=summary, description=summary)
        add_project_options(parser)
        add = parser.add_argument
        add(
            "--profile",
            metavar="NAME|FILE",
            help="the server; default: the version that the snapshot or dump names, else pg18",
        )
        add("--format", choices=("text", "json", *CI_FORMATS), default="text", help="default: text")
        add_fail_on(parser)
        add("--rows", type=int, metavar="N", help="give WAL totals for N rows, in place of the rows that the SQL shows")
        add(
            "--row-bytes",
            type=int,
            metavar="N",
            help="bytes of data in a row, for the WAL figures; default: from the types or statistics",
        )
        add("--all", action="store_true", help=f"list {listed}")
        add_no_cache(parser)
        if name == "check":
            add(
                "--hook",
                action="store_true",
                help="the paths are a commit's files: check each after its earlier migrations",
            )
            add("--since", metavar="GIT_REF", help="replay everything, but report only on files changed since GIT_REF")
            add("--baseline", metavar="FILE", help="report only findings that are not in FILE")
            add("--update-baseline", action="store_true", help="write the baseline, to accept today's findings")
        parser.set_defaults(run=_run, of_tables=name == "tables")


def _shown_progress(paths: list[str]) -> contextlib.AbstractContextManager[Progress | None]:
    is_being_typed = STDIN in paths and os.isatty(0)
    if is_being_typed or not sys.stderr.isatty():
        return contextlib.nullcontext()
    from pgmulti.cli.status_line import status_line

    return status_line()


def _run(options: argparse.Namespace) -> int:
    from pgmulti.cli.analyze import check_report, tables_report
    from pgmulti.cli.project import configure
    from pgmulti.engine.script_check import Sink
    from pgmulti.report import text

    configuration, tally = configure(options), text.Tally()

    def analyze(sink: Sink | None) -> Report:
        with keeping_files(), _shown_progress(options.paths) as progress:
            if options.of_tables:
                return tables_report(options, configuration, progress)
            return check_report(options, configuration, progress, sink)

    if options.format == "json":
        from pgmulti.report import json_format
        from pgmulti.report.spooled_writes import spooled_writes

        with spooled_writes() as writes:
            report = analyze(Sink(writes.add))
            write_lines(json_format.render_lines(report, options.of_tables, writes.lines()))
    elif options.format in CI_FORMATS:
        report = analyze(Sink(tally.add, with_wal=False))
        write_for_ci(report, options.format)
    else:
        report = analyze(None if options.all else Sink(tally.add, with_wal=False, repeats=tally.repeats))
        paint = Paint(wants_colour(sys.stdout))
        if options.of_tables:
            from pgmulti.report.tables_text import render_tables

            write_lines(render_tables(report, paint, options.all))
        else:
            write_lines(text.render_check(report, paint, options.all, tally))
    return exit_status(report, configuration.fail_on)
