"""Runs a publisher's scripts with a real subscriber attached, to check the verdicts of `replication`."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence

import psycopg

from pgmulti.catalog.objects import Relation
from pgmulti.engine.project.project import Project, open_project
from pgmulti.engine.replication import Replication, replication
from pgmulti.engine.run import Observer, Run
from pgmulti.engine.subscriber_results import SubscriberCheck
from pgmulti.server.subscriber.comparison import compare
from pgmulti.server.subscriber.follower import Follower, Seen
from pgmulti.server.subscriber.link import CRASH, Link, why_no_subscriber
from pgmulti.server.verify.connection import connected_anywhere
from pgmulti.server.verify.run import check_scripts, scratch_verifier, start_verification
from pgmulti.server.verify.wal_reader import Wal
from pgmulti.source.errors import InputError


def check_replication(
    dsn: str, project: Project, schema: Sequence[str], allow_outside: bool = False
) -> tuple[Replication, SubscriberCheck]:
    """The verdicts, by default under the server's own profile, and how they fared. Raises InputError."""
    if "-" in schema:
        raise InputError("with --dsn the subscriber's schema is read several times, so give --schema a file")
    configuration = project.configuration
    subscription = open_project(configuration._replace(paths=(), schema=()), schema=schema, follows_includes=False)
    for each in (project, subscription):
        check_scripts(each, allow_outside)
    with connected_anywhere(dsn) as admin:
        if why := why_no_subscriber(admin):
            raise InputError(why)
        wal = Wal(admin)
        options, log = start_verification(admin, project)
        if any(gate.rule.id == "conflict-resolution" for gate in options.profile.gates["apply"]):
            raise InputError(f"--dsn makes a built-in subscription, which {options.profile.name} does not describe")
        named = configuration._replace(profile=configuration.profile or options.profile.name)
        prediction = replication(project._replace(configuration=named), schema)
        # As in the prediction, a publisher that defines no table has the subscriber's.
        borrows = not _defines_tables(project._replace(options=options))
        shares = {source.path for source in project.sources} & {source.path for source in subscription.sources}

        with scratch_verifier(admin, None, options, allow_outside, log) as publisher:

            @contextlib.contextmanager
            def subscribed(adopts: bool) -> Iterator[Follower]:
                with scratch_verifier(admin, wal, options, allow_outside, log) as subscriber:
                    dataclasses.replace(subscriber, wal=None).run(subscription.scripts)
                    link = Link(admin, publisher.flusher, subscriber.flusher)
                    follower = Follower(link, subscriber, adopts)
                    try:
                        yield follower
                    except (psycopg.Error, InputError):
                        if not link.is_crash():
                            raise
                        follower.seen.stop = CRASH

            if borrows:
                publisher.run(subscription.scripts)
            if not prediction.publications:
                publisher.flusher.execute("CREATE PUBLICATION pgmulti_all_tables FOR ALL TABLES")
            with subscribed(adopts=not (borrows or shares)) as first:
                dataclasses.replace(publisher, watcher=first).run(project.scripts)
                first.watch_apply()
            applied, synced = first.seen, Seen(stop=CRASH)
            if applied.stop != CRASH:
                # Most tables are empty when they are published, so a second subscriber copies the final rows.
                with subscribed(adopts=False) as second:
                    second.watch_sync()
                synced = second.seen
    tables, not_run = list(compare(prediction, synced, applied)), list(dict.fromkeys(log.not_run))
    stop = CRASH if synced.stop == CRASH else applied.stop or synced.stop
    return prediction, SubscriberCheck(log.server_version, tables, stop, not_run)


def _defines_tables(project: Project) -> bool:
    run = Run(project.options)
    run.run_all(project.scripts, Observer())
    return any(table.kind in ("table", "partitioned") for table in run.catalog.all(Relation))
