"""`pgmulti compare`."""

import argparse
import sys

from pgmulti.cli.options import Commands, add_project_options
from pgmulti.report.terminal import Paint, wants_colour
from pgmulti.source.errors import InputError


def register(commands: Commands) -> None:
    summary = "each write's verdict under several profiles, side by side"
    parser = commands.add_parser("compare", help=summary, description=summary)
    add_project_options(parser)
    add = parser.add_argument
    default = "the built-in ones, and the configured one"
    add("--profile", action="append", dest="profiles", metavar="NAME|FILE", help=f"repeatable; default: {default}")
    add("--format", choices=("text", "json", "markdown", "html"), default="text", help="default: text")
    add("--only-differences", action="store_true", help="list only statements whose verdicts or hazards differ")
    add("--summary", action="store_true", help="give the totals and the blockers, and list no statements")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pgmulti.cli.project import configure, project_to_judge
    from pgmulti.engine.compare.run import compare
    from pgmulti.report.compare import html, json_format, markdown, text

    if options.summary and options.format == "html":
        raise InputError("--summary does not go with --format html, whose chart is drawn from the statements")
    comparison = compare(project_to_judge(options, configure(options)), options.profiles or ())
    listed = [] if options.summary else [row for row in comparison.rows if row.differs or not options.only_differences]
    if options.format == "html":
        sys.stdout.write(html.render(comparison, options.only_differences))
    elif options.format == "json":
        sys.stdout.write(json_format.render(comparison, listed))
    elif options.format == "markdown":
        sys.stdout.writelines(f"{line}\n" for line in markdown.render(comparison, listed))
    else:
        paint = Paint(wants_colour(sys.stdout))
        sys.stdout.writelines(f"{line}\n" for line in text.render(comparison, listed, paint))
    return 0
