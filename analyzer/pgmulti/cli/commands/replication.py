"""`pgmulti replication`."""

import argparse
import sys
from typing import TYPE_CHECKING

from pgmulti.cli.options import Commands, add_fail_on, add_project_options, exit_status
from pgmulti.cli.split_dsn import refuse_split_dsn
from pgmulti.report.terminal import Paint, wants_colour
from pgmulti.source.errors import InputError

if TYPE_CHECKING:
    from pgmulti.engine.project.configuration import Configuration
    from pgmulti.engine.replication import Replication
    from pgmulti.engine.subscriber_results import SubscriberCheck


def register(commands: Commands) -> None:
    summary = "per published table: does the subscriber batch its initial sync, and the inserts that follow?"
    parser = commands.add_parser("replication", help=summary, description=summary)
    add_project_options(parser, "the publisher's SQL files or folders", "the subscriber's schema", can_isolate=False)
    add = parser.add_argument
    add("--profile", metavar="NAME|FILE", help="the subscriber, such as logical-apply-v1 or pglogical; default: pg18")
    add("--format", choices=("text", "json"), default="text", help="default: text")
    add_fail_on(parser)
    add("--all", action="store_true", help="list every run of consecutive inserts into one table")
    add("--dsn", help="also run the scripts on this server, with a subscriber attached, and check the verdicts")
    add("--allow-outside", action="store_true", help="with --dsn: also run statements that act outside the databases")
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    from pgmulti.cli.project import configure, project_to_judge, require_paths
    from pgmulti.engine.replication import replication

    if options.dsn is not None:
        refuse_split_dsn(options.dsn, [*options.paths, *options.schema])
    elif options.allow_outside:
        raise InputError("--allow-outside needs --dsn; without it nothing is run")
    configuration = configure(options)._replace(isolate=False)  # The publisher's scripts make one stream of changes.
    require_paths(options, configuration)
    if not options.schema:
        raise InputError("give the subscriber's schema with --schema; if it is the publisher's, name that file again")
    scripts = argparse.Namespace(paths=options.paths, schema=[])
    publisher = project_to_judge(scripts, configuration, follows_includes=options.dsn is None)
    if options.dsn is None:
        return _report(options, replication(publisher, options.schema), None, configuration)

    from pgmulti.cli.stop_signals import until_stopped
    from pgmulti.server.subscriber.check import check_replication

    def checked() -> int:
        result, check = check_replication(options.dsn, publisher, options.schema, options.allow_outside)
        return _report(options, result, check, configuration)

    return until_stopped(checked)


def _report(
    options: argparse.Namespace, result: "Replication", check: "SubscriberCheck | None", configuration: "Configuration"
) -> int:
    from pgmulti.report.replication import render_check, render_json, render_text

    if options.format == "json":
        sys.stdout.write(render_json(result, check))
    else:
        paint = Paint(wants_colour(sys.stdout))
        lines = [*render_text(result, paint, options.all), *(render_check(check, paint) if check else ())]
        sys.stdout.writelines(f"{line}\n" for line in lines)
    if check and check.has_failed:
        return 1
    if check and not check.count("agree"):
        sys.stdout.flush()
        raise InputError("no verdict could be checked: no rows reached the subscriber, or their verdicts are unknown")
    return exit_status(result.report, configuration.fail_on)
