"""`pgmulti replication`."""

import argparse
import sys

from pgmulti.cli.options import Commands, add_fail_on, add_project_options, exit_status
from pgmulti.report.terminal import Paint, wants_colour
from pgmulti.source.errors import InputError


def register(commands: Commands) -> None:
    summary = "per published table: does the subscriber batch its initial sync, and the inserts that follow?"
    parser = commands.add_parser("replication", help=summary, description=summary)
    add_project_options(parser, "the publisher's SQL files or folders", "the subscriber's schema", can_isolate=False)
    add = parser.add_argument
    add("--profile", metavar="NAME|FILE", help="the subscriber, such as logical-apply-v1 or pglogical; default: pg18")
    add("--format", choices=("text", "json"), default="text", help="default: text")
    add_fail_on(parser)
    add("--all", action="store_true", help="list every run of consecutive inserts into one table")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pgmulti.cli.project import configure, project_to_judge, require_paths
    from pgmulti.engine.replication import replication
    from pgmulti.report.replication import render_json, render_text

    configuration = configure(options)._replace(isolate=False)  # The publisher's scripts make one stream of changes.
    require_paths(options, configuration)
    if not options.schema:
        raise InputError("give the subscriber's schema with --schema; if it is the publisher's, name that file again")
    publisher = project_to_judge(argparse.Namespace(paths=options.paths, schema=[]), configuration)
    result = replication(publisher, options.schema)
    if options.format == "json":
        sys.stdout.write(render_json(result))
    else:
        lines = render_text(result, Paint(wants_colour(sys.stdout)), options.all)
        sys.stdout.writelines(f"{line}\n" for line in lines)
    return exit_status(result.report, configuration.fail_on)
