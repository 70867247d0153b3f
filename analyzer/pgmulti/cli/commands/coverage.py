"""`pgmulti coverage`."""

import argparse
import sys

from pgmulti.cli.options import Commands, add_project_options
from pgmulti.report.terminal import Paint, wants_colour


def register(commands: Commands) -> None:
    summary = "which of a profile's gates and hazards do these scripts test? Prints a case for each untested one"
    parser = commands.add_parser("coverage", help=summary, description=summary)
    add_project_options(parser)
    add = parser.add_argument
    add("--profile", metavar="NAME|FILE", help="default: the version that the snapshot or dump names, else pg18")
    add("--all", action="store_true", help="also list what a patch's profile has unchanged from its release")
    add("--format", choices=("text", "json"), default="text", help="default: text")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pgmulti.cli.project import configure, project_to_judge
    from pgmulti.engine.coverage import coverage
    from pgmulti.report.coverage import render_json, render_text

    covered = coverage(project_to_judge(options, configure(options)))
    if options.format == "json":
        sys.stdout.write(render_json(covered))
    else:
        lines = render_text(covered, Paint(wants_colour(sys.stdout)), options.all)
        sys.stdout.writelines(f"{line}\n" for line in lines)
    return 0
