"""`pgmulti workload`."""

import argparse
import os
import sys

from pgmulti.cli.commands.snapshot import add_timeouts
from pgmulti.cli.options import Commands
from pgmulti.report.terminal import Paint, wants_colour
from pgmulti.source.reading.files import Source, source_at
from pgmulti.source.secrets import is_connection_string


def register(commands: Commands) -> None:
    summary = "rank a running database's loads by the WAL that batching would save"
    parser = commands.add_parser("workload", help=summary, description=summary)
    add = parser.add_argument
    # Several words, so that an unquoted "host=h password=p" is not echoed as an unrecognized argument.
    add(
        "dsn",
        nargs="*",
        metavar="DSN|SNAPSHOT",
        help="a URI, a keyword string, a database, or a file from `snapshot --workload`; default: the PG* variables",
    )
    add("--profile", metavar="NAME|FILE", help="say what this server or patch would save; default: the server's own")
    add("--format", choices=("text", "json", "markdown", "html"), default="text", help="default: text")
    add("--all", action="store_true", help="list every load in text and Markdown, not just the first")
    add_timeouts(parser)
    parser.set_defaults(run=_run)


def _snapshot(options: argparse.Namespace) -> Source:
    given = " ".join(options.dsn)
    is_file = os.path.exists(given) and not os.path.isdir(given)
    looks_like_one = given == "-" or "/" in given or given.endswith((".json", ".gz"))
    if is_file or (looks_like_one and not is_connection_string(given) and not set(given) & set("=:@")):
        return source_at(given)
    from pgmulti.server.snapshot.script import Timeouts
    from pgmulti.server.snapshot.take import take_snapshot

    timeouts = Timeouts(options.lock_timeout, options.statement_timeout)
    return Source("<catalog>", take_snapshot(given, timeouts, with_workload=True).decode())


def _run(options: argparse.Namespace) -> int:
    from pgmulti.engine.project.profile_choice import profile_named
    from pgmulti.engine.workload.run import rank_workload
    from pgmulti.report.workload import html, json_format, markdown, text

    profile = None if options.profile is None else profile_named(options.profile)
    workload = rank_workload(_snapshot(options), profile)
    if options.format == "html":
        sys.stdout.write(html.render(workload))
    elif options.format == "json":
        sys.stdout.write(json_format.render(workload))
    elif options.format == "markdown":
        sys.stdout.writelines(f"{line}\n" for line in markdown.render(workload, options.all))
    else:
        paint = Paint(wants_colour(sys.stdout))
        sys.stdout.writelines(f"{line}\n" for line in text.render(workload, paint, options.all))
    return 0
