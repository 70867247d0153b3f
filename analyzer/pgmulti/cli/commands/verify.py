"""`pgmulti verify`."""

import argparse
import sys

from pgmulti.cli.options import Commands, add_dsn, add_project_options
from pgmulti.cli.split_dsn import refuse_split_dsn
from pgmulti.source.errors import InputError


def register(commands: Commands) -> None:
    summary = "run scripts on a real server, and list where its WAL and the profile disagree"
    parser = commands.add_parser(
        "verify",
        help=summary,
        description=f"{summary}. This runs your SQL, in a scratch database that is dropped afterwards.",
        epilog="exit status: 0 no disagreement, 1 disagreements or differences, 2 could not run, or compared nothing",
    )
    add = parser.add_argument
    add_dsn(parser)
    add("--against", metavar="DSN", help="also run on this server, and list where the two behave differently")
    add_project_options(parser)
    add("--profile", metavar="NAME|FILE", help="default: that of the server's version")
    add("--format", choices=("text", "json"), default="text", help="default: text")
    add("--all", action="store_true", help="list the writes that agree too")
    add("--allow-outside", action="store_true", help="also run statements that act outside the scratch database")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pgmulti.cli.stop_signals import until_stopped

    return until_stopped(lambda: _verify(options))


def _verify(options: argparse.Namespace) -> int:
    from pgmulti.cli.project import configure, project_to_judge
    from pgmulti.report.terminal import Paint, wants_colour
    from pgmulti.report.verify import render_json, render_text, why_nothing_was_compared
    from pgmulti.server.differences.run import verify_against
    from pgmulti.server.verify.run import verify

    paths = [*options.paths, *options.schema]
    refuse_split_dsn(options.dsn, paths, "--dsn" if options.against is None else "--dsn or --against")
    refuse_split_dsn(options.against or "", paths, "--against")
    project = project_to_judge(options, configure(options), follows_includes=False)
    if options.against is None:
        result, against = verify(options.dsn, project, options.allow_outside), None
    else:
        result, against = verify_against(options.dsn, options.against, project, options.allow_outside)
    if options.format == "json":
        sys.stdout.write(render_json(result, against))
    else:
        lines = render_text(result, Paint(wants_colour(sys.stdout)), options.all, against)
        sys.stdout.writelines(f"{line}\n" for line in lines)
    if against and against.found:
        return 1
    if not (result.has_compared or (against and against.accepted)):
        sys.stdout.flush()
        raise InputError(why_nothing_was_compared(result))
    return int(result.count("disagree") > 0)
