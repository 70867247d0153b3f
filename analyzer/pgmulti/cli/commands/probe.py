"""`pgmulti probe`."""

import argparse
import os
import sys

from pgmulti.cli.options import Commands
from pgmulti.source.errors import InputError, refuse_connection_string


def register(commands: Commands) -> None:
    summary = "find out what a server batches and what that breaks, and write its profile"
    parser = commands.add_parser(
        "probe",
        help=summary,
        description=f"{summary}. This runs built-in cases, in scratch databases that are dropped afterwards.",
        epilog="exit status: 0 nothing found, 1 faults, differences or behaviour that no gate expresses, 2 could not run",
    )
    add = parser.add_argument
    add("--dsn", required=True, help="a URI, a keyword string or a database; '' leaves it to the PG* variables")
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

    if options.output is not None:
        _refuse_bad_output(options.output)
    return until_stopped(lambda: _probe(options))


def _probe(options: argparse.Namespace) -> int:
    from pgmulti.engine.project.atomic_write import write_atomically
    from pgmulti.report.probe import render_json, render_markdown, render_text
    from pgmulti.report.terminal import Paint, wants_colour
    from pgmulti.server.probe.run import probe

    result = probe(options.dsn)
    if options.output:
        write_atomically(options.output, result.profile.encode())
    if options.format == "json":
        sys.stdout.write(render_json(result))
    else:
        paint = Paint(wants_colour(sys.stdout))
        lines = render_text(result, paint) if options.format == "text" else render_markdown(result)
        sys.stdout.writelines(f"{line}\n" for line in lines)
    return int(result.has_findings)
