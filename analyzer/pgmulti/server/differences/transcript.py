"""Records what one server gives for each statement of a run."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass, replace

import psycopg

from pgmulti.engine.differences import ServerError
from pgmulti.engine.project.history import Script
from pgmulti.server.differences.rows import Rows, rows_of
from pgmulti.server.differences.table_reader import RUN_NAMES, Tables, read_tables, stop_batching
from pgmulti.server.verify.session import Session
from pgmulti.source.lexer import tokens
from pgmulti.source.secrets import masked, with_placeholders
from pgmulti.source.statement import Statement, start_of
from pgmulti_rules.facts import Location

# These write no rows, and a query after them would make a SET TRANSACTION fail.
_WRITES_NOTHING = re.compile(
    r"(?:begin|start|set(?! constraints)|reset|show|savepoint|release|lock|listen|unlisten|comment|grant|revoke)\b"
    r"|.* and chain\b"
)
_CRASH_SHUTDOWN = "57P02"

# A statement's place, and how often something was sent from there before. It is the same in every run.
Key = tuple[Location, int]


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A statement's outcome, and the tables after it. `sql` is empty for the start of a script.

    `shown` is the statement without the values of its variables, and without passwords.
    """

    sql: str = ""
    shown: str = ""
    tag: str = ""
    error: ServerError | None = None
    crashed: bool = False
    result: Rows | None = None
    tables: Tables
    in_failed_transaction: bool = False


Transcript = dict[Key, Entry]


class RunEnded(Exception):
    """The connection was lost, or the run reached the statement that it was to stop at."""


def without_run_names(text: str) -> str:
    return re.sub(RUN_NAMES, r"\1", text)


class Recorder:
    """The watcher that writes a transcript.

    Each session starts with `seed` for random(). With `unbatched`, rows go in one at a time.
    """

    def __init__(self, seed: float, stop_at: Key | None, unbatched: bool = False) -> None:
        self.transcript: Transcript = {}
        self.schema = ""
        self._seed = seed
        self._stop_at = stop_at
        self._session: Session | None = None
        self._unbatched = unbatched
        self._sent: Counter[Location] = Counter()
        self._tables: Tables = {}
        self._reads_tables = False

    def script_starts(self, session: Session, script: Script) -> None:
        if session is not self._session:
            self._session, session.copied = session, []
            session.connection.execute(f"SELECT pg_catalog.setseed({self._seed})")
        self._reads_tables = script.is_reported
        self._look(session)
        self._add(start_of(script.source.path), Entry(tables=self._tables))

    def sending(self, statement: Statement) -> None:
        at = statement.location()
        if (at, self._sent[at]) == self._stop_at:
            raise RunEnded

    def sent(self, session: Session, statement: Statement, sql: str, error: psycopg.Error | None) -> None:
        shown = masked(statement.text if sql == statement.sql else sql)
        entry = Entry(sql=without_run_names(sql), shown=shown, tables=self._tables)
        if error is None:
            entry = replace(entry, tag=session.tag, result=_result(session))
        head = " ".join(token.name for token in itertools.islice(tokens(sql), 4))
        if not (session.connection.closed or session.has_failed or _WRITES_NOTHING.match(head)):
            try:
                self._look(session)
            except psycopg.Error as failure:
                if not session.connection.closed:
                    raise
                error = failure
        is_lost = session.connection.closed
        if error:
            is_crash = error.sqlstate in (None, _CRASH_SHUTDOWN) or error.diag.severity_nonlocalized == "PANIC"
            entry = replace(entry, error=_reported(error, statement), crashed=is_lost and is_crash)
        self._add(statement.location(), replace(entry, tables=self._tables, in_failed_transaction=session.has_failed))
        if is_lost:
            raise RunEnded

    def _look(self, session: Session) -> None:
        if self._reads_tables and self._unbatched:
            stop_batching(session.connection, self.schema)
        elif self._reads_tables:
            self._tables = read_tables(session.connection, self.schema, self._tables)

    def _add(self, at: Location, entry: Entry) -> None:
        self.transcript[at, self._sent[at]] = entry
        self._sent[at] += 1


def _result(session: Session) -> Rows | None:
    if session.copied:
        lines = [without_run_names(line.removesuffix("\n")) for line in session.copied]
        fields = [tuple(line.split("\t")) for line in lines]
        if len(set(map(len, fields))) > 1:
            fields = [(line,) for line in lines]
        return rows_of([f"column{n}" for n, _ in enumerate(fields[0], 1)], [0] * len(fields[0]), fields)
    if not (types := session.column_types()):
        return None
    rows = session.rows()
    values = [tuple(value and without_run_names(value) for _, value in row) for row in rows]
    return rows_of([name for name, _ in rows[0]], types, values) if rows else rows_of((), (), ())


def _reported(error: psycopg.Error, statement: Statement) -> ServerError:
    report = error.diag
    message = report.message_primary or str(error).partition("\n")[0]
    texts = (message, report.message_detail or "", report.context or "")
    return ServerError(error.sqlstate, *(without_run_names(with_placeholders(text, statement)) for text in texts))
