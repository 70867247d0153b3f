"""`pgmulti coverage`."""

import argparse
import sys

from pgmulti.cli.options import Commands, add_input_options, input_arguments
from pgmulti.report.terminal import Paint, wants_colour
from pgmulti.source.errors import InputError


def register(commands: Commands) -> None:
    summary = "which of a profile's gates do these scripts test? Prints a case for each gap"
    parser = commands.add_parser("coverage", help=summary, description=summary)
    add_input_options(parser)
    add = parser.add_argument
    add("--profile", metavar="NAME|FILE", help="default: the version that the snapshot or dump names, else pg18")
    add("--format", choices=("text", "json"), default="text", help="default: text")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pgmulti.engine.coverage import coverage
    from pgmulti.report.coverage import render_json, render_text

    if not options.paths:
        raise InputError("nothing to read: give SQL files or folders, or - for stdin")
    covered = coverage(options.paths, profile=options.profile, **input_arguments(options))
    if options.format == "json":
        sys.stdout.write(render_json(covered))
    else:
        sys.stdout.writelines(f"{line}\n" for line in render_text(covered, Paint(wants_colour(sys.stdout))))
    return 0
