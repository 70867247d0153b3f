"""Runs cases on a real server, over one warm connection, and says what each statement did there."""

import re
from contextlib import closing, contextmanager
from typing import NamedTuple

import psycopg

from fuzz.schema import BUILT_IN_TYPES, READER, Schema
from fuzz.state import Statement
from pgmulti.server.verify.wal_reader import Wal

# A backend slows down with every type that it has ever cached, and the catalog with every dead row.
_CASES_PER_CONNECTION = 100
# The built-ins that a case may relabel, with the labels that they get back.
RELABELLED = {"random()": "VOLATILE", "clock_timestamp()": "VOLATILE", "now()": "STABLE"}
_CONTROL = re.compile("BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|RELEASE")
_LEAVES_THE_SCHEMA = re.compile("COPY|INSERT|MERGE|WITH|BEGIN|START|SAVEPOINT|RELEASE|SET TIME")
# Through overloads and renames, functions can come to call each other without end.
_OPTIONS = "-c max_stack_depth=300kB -c statement_timeout=20s -c client_min_messages=error"


class Outcome(NamedTuple):
    """`paths` has the verdict of each table that got rows. Of the tables `stored`, those `rewritten` got new files."""

    statement: Statement
    rejection: str
    paths: dict
    rewritten: frozenset
    stored: frozenset = frozenset()


class Session:
    def __init__(self, server, database):
        self.major = server.major
        self._dsn = server.dsn(database)
        self._admin = server.execute("SELECT").connection
        self._wal = Wal(self._admin)
        self._connection = self._connect()
        self._built_in = dict(self._connection.execute(BUILT_IN_TYPES).fetchall())
        self._connection.execute(READER.format(generated="attgenerated <> ''" if self.major >= 12 else "false"))
        self._cases, self._first_oid, self._schema, self._has_relabelled = 0, 0, None, False

    def _connect(self):
        # A server built with LLVM would compile the query that reads the schema, after every statement.
        options = _OPTIONS + " -c jit=off" * (self.major >= 11)
        return psycopg.connect(self._dsn, autocommit=True, prepare_threshold=None, options=options)

    def close(self):
        self._connection.close()

    @property
    def in_transaction(self):
        return self._connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE

    @property
    def schema(self):
        if self._schema is None:
            query = f"SELECT harness.read({self._first_oid}, pg_catalog.current_schemas(true))"
            self._schema = Schema(self._connection.execute(query).fetchone()[0], self._built_in)
        return self._schema

    def reset(self):
        """Dropping the schemas costs far less than a new database, and lets cases commit as a script would."""
        execute = self._connection.execute
        execute(f"{'ROLLBACK; ' * self.in_transaction}RESET ALL; DISCARD TEMP; DISCARD SEQUENCES")
        [[names]] = execute("SELECT string_agg(nspname, ',') FROM pg_namespace WHERE nspname ~ '^(public|s[0-9]+)$'")
        execute(f"DROP SCHEMA {names} CASCADE; CREATE SCHEMA public")
        if self._has_relabelled:
            execute("; ".join(f"ALTER FUNCTION pg_catalog.{name} {label}" for name, label in RELABELLED.items()))
        self._cases, self._has_relabelled = self._cases + 1, False
        if self._cases % _CASES_PER_CONNECTION == 0:
            execute("VACUUM")
            execute("CHECKPOINT")
            self.close()
            self._connection = self._connect()
        [[self._first_oid, _]] = self._connection.execute("SELECT 'public'::regnamespace::oid, setseed(0)")
        self._schema = None

    def run(self, statement):
        """A statement that is rejected leaves no trace, even in a transaction."""
        self._has_relabelled |= statement.sql.startswith("ALTER FUNCTION pg_catalog.")
        before = {each.oid: each.filenode for each in self.schema.of_kind("rm")} if statement.alters else {}
        start = self._wal.position() if statement.asks else None
        if rejection := self._send(statement):
            return Outcome(statement, rejection, {}, frozenset())
        if not _LEAVES_THE_SCHEMA.match(statement.sql):
            self._schema = None
        stored = self.schema.relations if before or statement.asks else []
        rewritten = frozenset(each.qualified for each in stored if before.get(each.oid, each.filenode) != each.filenode)
        paths = {}
        if statement.asks == "rows" or (statement.asks and rewritten):
            inserts = {
                storage.filenode: found for storage, found in self._wal.inserts_since(start, self._admin).items()
            }
            paths = {each.qualified: inserts[each.filenode].verdict for each in stored if each.filenode in inserts}
        return Outcome(statement, "", paths, rewritten, frozenset(each.qualified for each in stored))

    def _send(self, statement):
        execute, is_control = self._connection.execute, _CONTROL.match(statement.sql)
        if guarded := self.in_transaction and not is_control:
            execute("SAVEPOINT harness")
        try:
            if statement.sql.startswith("COPY"):
                with self._connection.cursor().copy(statement.sql) as copy:
                    copy.write(statement.rows)
            else:
                execute(statement.sql)
        except psycopg.Error as error:
            if self._connection.broken:
                raise ServerCrashed(statement.sql) from error
            if is_control:
                raise TransactionLost(statement.sql) from error
            if guarded:
                execute("ROLLBACK TO harness; RELEASE harness")
            return error.diag.message_primary
        if guarded:
            execute("RELEASE harness")
        return ""


class ServerCrashed(Exception):
    pass


class TransactionLost(Exception):
    """A statement such as ROLLBACK TO failed, which cannot be taken back."""


@contextmanager
def session_on(server):
    with server.scratch() as database, closing(Session(server, database)) as session:
        yield session
