"""Keeps a subscription in step with what the publisher's scripts publish, and collects what it applies."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import psycopg
from psycopg import sql

from pgmulti.engine.project.history import Script
from pgmulti.engine.subscriber_results import RowCounts, Stop
from pgmulti.engine.verify_results import Inserts
from pgmulti.server.subscriber.contents import Published, compare_rows, own_rows, published_tables
from pgmulti.server.subscriber.link import Link, total
from pgmulti.server.verify.script import Verifier
from pgmulti.server.verify.session import Session
from pgmulti.server.verify.wal_reader import Connection, one_row
from pgmulti.source.errors import InputError
from pgmulti.source.statement import Statement

_SENDS_NO_ROWS = r"(?i)(?:create|alter|drop|comment|grant|revoke|set)\b"
_PUBLISHES_NOTHING = r"(?i)(?:insert|update|delete|merge|copy|begin)\b"
_TABLES = """
SELECT nspname || '.' || relname, relfilenode,
       EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgenabled IN ('A', 'R'))
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p')"""
_OPTIONS = {"pubinsert": "insert", "pubupdate": "update", "pubdelete": "delete", "pubtruncate": "truncate"}


@dataclass
class Seen:
    """What a subscriber did, by table. A partitioned table's `inserts` include those of its partitions."""

    inserts: dict[str, Inserts] = field(default_factory=dict)
    rows: dict[str, RowCounts] = field(default_factory=dict)
    failed_syncs: dict[str, Stop] = field(default_factory=dict)
    stop: Stop | None = None
    truncated: set[str] = field(default_factory=set)
    fires_triggers: set[str] = field(default_factory=set)

    def add(self, inserts: Mapping[str, Mapping[int, Inserts]]) -> None:
        for name, files in inserts.items():
            self.inserts[name] = total([self.inserts.get(name, Inserts()), *files.values()])


def adopt_publications(publisher: Connection, subscriber: Connection) -> None:
    """Gives the publisher the publications in the subscriber's schema, with those of their tables that it has."""
    for [row] in subscriber.execute("SELECT to_jsonb(p) FROM pg_publication p").fetchall():
        name = sql.Identifier(row["pubname"])
        if not one_row(publisher, "SELECT count(*) FROM pg_publication WHERE pubname = %s", row["pubname"])[0]:
            options = {"publish": ", ".join(action for key, action in _OPTIONS.items() if row.get(key))}
            options |= {"publish_via_partition_root": "on"} if row.get("pubviaroot") else {}
            listed = sql.SQL(", ").join(sql.SQL("{} = {}").format(sql.SQL(key), v) for key, v in options.items())
            scope = sql.SQL("FOR ALL TABLES" if row["puballtables"] else "")
            publisher.execute(sql.SQL("CREATE PUBLICATION {} {} WITH ({})").format(name, scope, listed))
        present = published_tables(publisher, row["pubname"])
        for table in published_tables(subscriber, row["pubname"]).values():
            if not row["puballtables"] and table.name not in present:
                _add_table(publisher, subscriber, row["pubname"], table)


def _add_table(publisher: Connection, subscriber: Connection, publication: str, table: Published) -> None:
    clauses: list[sql.Composable] = []
    query = """SELECT count(*) FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid
    WHERE pubname = %s AND prrelid = %s::regclass AND to_jsonb(r) ->> 'prattrs' IS NOT NULL"""
    if table.columns and one_row(subscriber, query, publication, table.identifier.as_string())[0]:
        clauses.append(sql.SQL("({})").format(sql.SQL(", ").join(map(sql.Identifier, table.columns))))
    if table.row_filter:
        clauses.append(sql.SQL(f"WHERE ({table.row_filter})"))
    add = sql.SQL("ALTER PUBLICATION {} ADD TABLE ONLY {} {}")
    # The scripts may not have made the table or the column yet.
    with contextlib.suppress(psycopg.ProgrammingError):
        publisher.execute(add.format(sql.Identifier(publication), table.identifier, sql.SQL(" ").join(clauses)))


class Follower:
    """The watcher of the publisher's scripts. As a DBA would, it subscribes to a table as soon as it is published.

    With `adopts`, the publications in the subscriber's schema stand for the publisher's.
    """

    def __init__(self, link: Link, subscriber: Verifier, adopts: bool = False) -> None:
        self.seen = Seen()
        self._link, self._subscriber, self._adopts = link, subscriber, adopts
        self._session: Session | None = None
        self._may_have_changed = True
        self._publications: list[str] = []
        self._tables: dict[str, Published] = {}
        # The WAL position, and the tables' files, when the last sync ended.
        self._start = 0
        self._files: dict[str, int] = {}

    def script_starts(self, session: Session, script: Script) -> None:
        self._session = session
        if not session.in_transaction:
            self._follow()

    def sending(self, statement: Statement) -> None:
        # A new slot waits for every open transaction.
        if self._session and not self._session.in_transaction and not re.match(_SENDS_NO_ROWS, statement.sql):
            self._follow()

    def sent(self, session: Session, statement: Statement, sql: str, error: psycopg.Error | None) -> None:
        self._may_have_changed |= not re.match(_PUBLISHES_NOTHING, sql)

    def watch_apply(self) -> None:
        """Ends the watch, once the scripts have run."""
        self._follow()
        self._collect()
        self._compare([table for table in self._tables.values() if table.sends_everything])

    def watch_sync(self) -> None:
        """Takes in all that the publisher has now."""
        start = self._link.wal.position()
        self._follow()
        self.seen.add(self._link.inserts_since(start))
        self._compare(list(self._tables.values()))

    def _compare(self, tables: list[Published]) -> None:
        link = self._link
        self.seen.fires_triggers = {name for name, _, fires in link.subscriber.execute(_TABLES) if fires}
        for table in tables:
            # A value that the subscriber's type refuses has stopped the worker already.
            with contextlib.suppress(psycopg.DataError, psycopg.IntegrityError, psycopg.errors.UndefinedTable):
                self.seen.rows[table.name] = compare_rows(link.publisher, link.subscriber, table)

    def _follow(self) -> None:
        link = self._link
        if not self._may_have_changed:
            return
        self._may_have_changed = False
        if self._adopts:
            adopt_publications(link.publisher, link.subscriber)
        publications = [name for [name] in link.publisher.execute("SELECT pubname FROM pg_publication ORDER BY 1")]
        tables = published_tables(link.publisher)
        if not tables or (publications == self._publications and tables.keys() == self._tables.keys()):
            self._tables = tables
            return
        self._collect()
        if self.seen.stop:
            return
        self._empty([table for name, table in tables.items() if name not in self._tables])
        self._publications, self._tables = publications, tables
        link.subscribe(publications)
        failed, self.seen.stop = link.wait_for_sync()
        self.seen.failed_syncs |= failed
        self._start, self._files = link.wal.position(), self._current_files()

    def _current_files(self) -> dict[str, int]:
        return {name: file for name, file, _ in self._link.subscriber.execute(_TABLES)}

    def _collect(self) -> None:
        if self._publications and not self.seen.stop:
            self.seen.stop = self._link.wait_for_apply()
            self.seen.add(self._link.inserts_since(self._start))
            self.seen.truncated |= {name for name, _ in self._current_files().items() - self._files.items()}

    def _empty(self, tables: list[Published]) -> None:
        """The schema may be the publisher's own script, whose rows would conflict with those that arrive."""
        verifier, existing = self._subscriber, self._current_files()
        if absent := [table.name for table in tables if table.name not in existing]:
            raise InputError(f"cannot subscribe: {absent[0]} is published, but the subscriber has no such table")
        with contextlib.ExitStack() as stack:
            session = Session(verifier.dsn, stack, verifier.fence, {"session_replication_role": "replica"})
            # A publication in the subscriber's own database would ask for a replica identity.
            for [name] in session.connection.execute("SELECT quote_ident(pubname) FROM pg_publication").fetchall():
                session.send(f"ALTER PUBLICATION {name} SET (publish = 'insert')")
            for table in tables:
                rows = own_rows(session.connection, table).as_string()
                if one_row(session.connection, f"SELECT EXISTS (SELECT FROM {rows})")[0]:
                    session.send(f"DELETE FROM {rows}")
