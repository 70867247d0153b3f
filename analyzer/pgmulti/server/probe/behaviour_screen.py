"""A quick first run of the built-in scripts, which sets aside those that give exactly the same on both servers.

The full comparison opens a session for each script and reads the tables after each statement. Few scripts need it.
"""

import contextlib
from collections.abc import Iterator, Sequence

import psycopg

from pgmulti.server.differences.table_reader import install, read_tables
from pgmulti.server.verify.connection import connected_anywhere, dsn_like
from pgmulti.server.verify.scratch_database import scratch_database
from pgmulti.server.verify.session import Session
from pgmulti.source.psql.live import Live
from pgmulti.source.reading.files import Source
from pgmulti.source.script import read_script
from pgmulti.source.statement import Statement

_EMPTY_DATABASE = "DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT USAGE ON SCHEMA public TO PUBLIC"


def scripts_that_agree(dsn: str, against: str, scripts: Sequence[str]) -> set[str]:
    """Those with the same tags, results, errors and final tables. After a crash, the rest are left out."""
    agreeing = set()
    with _scratch_session(dsn) as ours, _scratch_session(against) as theirs:
        for script in scripts:
            statements = list(statements_of(script))
            try:
                if _outcome(ours, statements) == _outcome(theirs, statements):
                    agreeing.add(script)
            except psycopg.Error:
                break
    return agreeing


def statements_of(script: str) -> Iterator[tuple[str, str]]:
    """Each statement, with its data if it is a COPY."""
    live = Live(lambda _: None)
    for event in read_script(Source("case.sql", script), {}, live):
        if isinstance(event, Statement):
            yield event.sql, live.data
            live.data = ""


@contextlib.contextmanager
def _scratch_session(dsn: str) -> Iterator[Session]:
    with connected_anywhere(dsn) as admin, scratch_database(admin) as name, contextlib.ExitStack() as stack:
        session = Session(dsn_like(admin, dbname=name), stack, None, {"synchronous_commit": "off"})
        install(session.connection)
        yield session


def _outcome(session: Session, statements: list[tuple[str, str]]) -> list[object]:
    connection = session.connection
    connection.execute(_EMPTY_DATABASE)
    outcome: list[object] = []
    for sql, data in statements:
        try:
            session.send(sql, data)
        except psycopg.Error as error:
            if connection.closed:
                raise
            outcome.append((error.sqlstate, error.diag.message_primary, error.diag.message_detail, error.diag.context))
        else:
            outcome.append((session.tag, session.rows()))
    tables = read_tables(connection, connection.info.dbname, {})
    return [*outcome, {name: (rows.count, rows.checksum) for name, rows in tables.items()}]
