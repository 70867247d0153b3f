"""`pgmulti probe`."""

import argparse
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pgmulti.cli.options import Commands, add_dsn, tell
from pgmulti.source.errors import InputError, refuse_connection_string

if TYPE_CHECKING:
    from pgmulti.engine.measure_results import MeasuredCase, Measurement


def register(commands: Commands) -> None:
    summary = "find out what a server batches and what that breaks, and write its profile"
    parser = commands.add_parser(
        "probe",
        help=summary,
        description=f"{summary}. This runs built-in cases, in scratch databases that are dropped afterwards.",
        epilog="exit status: 0 nothing found, 1 faults, differences or behaviour without a gate, 2 could not run",
    )
    add = parser.add_argument
    add_dsn(parser)
    add("--against", metavar="DSN", help="a server without the patch: list where the two behave differently")
    add("--measure", action="store_true", help="with --against, compare WAL and time too; takes minutes")
    add("-o", "--output", metavar="PROFILE.toml", help="also write the profile to this file")
    add("--format", choices=("text", "json", "markdown"), default="text", help="default: text")
    parser.set_defaults(run=_run)


def _refuse_bad_output(path: str) -> None:
    """Before the run, which would be lost."""
    refuse_connection_string(path, "--output")
    if path in ("", "-") or os.path.isdir(path):
        raise InputError(f'--output needs the name of a file, not "{path}"; the report shows the profile too')
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise InputError(f"{path}: there is no folder {folder}")


def _run(options: argparse.Namespace) -> int:
    from pgmulti.cli.stop_signals import until_stopped

    if options.measure and options.against is None:
        raise InputError("--measure compares two servers: give the one without the patch to --against")
    if options.output is not None:
        _refuse_bad_output(options.output)
    return until_stopped(lambda: _probe(options))


def _probe(options: argparse.Namespace) -> int:
    from pgmulti.engine.project.atomic_write import write_atomically
    from pgmulti.report import measure as measure_report
    from pgmulti.report import probe as probe_report
    from pgmulti.report.terminal import Paint, wants_colour
    from pgmulti.server.probe.run import probe

    result, paint = probe(options.dsn, options.against), Paint(wants_colour(sys.stdout))
    # The file and the report come before the measurement, which may be interrupted.
    if options.output:
        write_atomically(options.output, result.profile.encode())
    if options.format == "text":
        _print(probe_report.render_text(result, paint))
    elif options.format == "markdown":
        _print(probe_report.render_markdown(result))
    measurement = _measure(options.dsn, options.against) if options.measure else None
    if options.format == "json":
        sys.stdout.write(probe_report.render_json(result, measurement))
    elif measurement and options.format == "text":
        _print(["", *measure_report.render_text(measurement, paint)])
    elif measurement:
        _print(measure_report.render_markdown(measurement))
    return int(result.has_findings)


def _print(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
    sys.stdout.flush()


def _measure(dsn: str, against: str) -> "Measurement":
    from pgmulti.report.terminal import plural
    from pgmulti.server.probe.measure import measure

    def show_progress(case: "MeasuredCase") -> None:
        if sys.stderr.isatty():
            tell(f"measured {case.operation}: {plural(case.columns, 'column')}, {plural(case.rows, 'row')}")

    return measure(dsn, against, on_case=show_progress)
