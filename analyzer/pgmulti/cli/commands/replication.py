"""`pgmulti replication`."""

import argparse
import sys

from pgmulti.cli.options import Commands, assignment
from pgmulti.report.terminal import Paint, wants_colour
from pgmulti.source.errors import InputError

_SEVERITIES = ("error", "warning", "note")


def register(commands: Commands) -> None:
    summary = "per published table: does the subscriber batch its initial sync, and the inserts that follow?"
    epilog = "exit status: 0 clean, 1 findings (see --fail-on), 2 could not run"
    parser = commands.add_parser("replication", help=summary, description=summary, epilog=epilog)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PUBLISHER", help="the publisher's SQL files or folders, in order; - is stdin")
    add(
        "--schema",
        action="append",
        default=[],
        metavar="SUBSCRIBER",
        help="the subscriber's DDL, migrations folder, pg_dump output or snapshot; repeatable",
    )
    add("--profile", metavar="NAME|FILE", help="the subscriber, such as logical-apply-v1 or pglogical; default: pg18")
    for option, what in (("--set", "a setting, such as pglogical.conflict_resolution"), ("--var", "a psql variable")):
        add(option, action="append", default=[], type=assignment, metavar="NAME=VALUE", help=f"{what}; repeatable")
    add("--single-transaction", action="store_true", help="run each of the publisher's files in one transaction")
    add("--format", choices=("text", "json"), default="text", help="default: text")
    add(
        "--fail-on",
        choices=(*_SEVERITIES, "never"),
        default="warning",
        help="the least severity that gives exit status 1; default: warning",
    )
    add("--all", action="store_true", help="list every run")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pgmulti.engine.replication import replication
    from pgmulti.report.replication import render_json, render_text

    if not options.paths:
        raise InputError("nothing to read: give the publisher's SQL files or folders, or - for stdin")
    if not options.schema:
        raise InputError("give the subscriber's schema with --schema; if it is the publisher's, name that file again")
    result = replication(
        options.paths,
        schema=options.schema,
        profile=options.profile,
        settings=dict(options.set),
        variables=dict(options.var),
        single_transaction=options.single_transaction,
    )
    if options.format == "json":
        sys.stdout.write(render_json(result))
    else:
        lines = render_text(result, Paint(wants_colour(sys.stdout)), options.all)
        sys.stdout.writelines(f"{line}\n" for line in lines)
    failing = () if options.fail_on == "never" else _SEVERITIES[: _SEVERITIES.index(options.fail_on) + 1]
    return int(any(diagnostic.severity in failing for diagnostic in result.report.diagnostics))
