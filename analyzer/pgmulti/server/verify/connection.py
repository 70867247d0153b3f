"""The connections of `verify`. A pooler may send a name to any database, so they prove which one they reached."""

import contextlib
import select
from collections.abc import Iterator

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from pgmulti.server.connection import connected
from pgmulti.server.verify.wal_reader import Connection, one_row
from pgmulti.source.errors import InputError


def dsn_like(connection: Connection, **changes: str | None) -> str:
    """For another connection to the same server."""
    return make_conninfo(connection.info.dsn, password=connection.info.password or None, **changes)


@contextlib.contextmanager
def connected_anywhere(dsn: str) -> Iterator[Connection]:
    """A connection to whichever database `dsn` leads to. It must not run a script's statements."""
    with connected(dsn) as connection:
        # A script would see statements that the driver prepares, and a pooler would lose them.
        connection.prepare_threshold = None
        yield connection


@contextlib.contextmanager
def connected_exactly(dsn: str) -> Iterator[Connection]:
    """A connection that the server confirms is in the database that `dsn` names."""
    with connected_anywhere(dsn) as connection:
        wanted = connection.info.dbname
        query = "SELECT d::pg_catalog.text, d = %s::pg_catalog.name FROM pg_catalog.current_database() d"
        reached, is_wanted = one_row(connection, query, wanted)
        if not is_wanted:
            raise InputError(
                f'a connection to database "{wanted}" arrived in "{reached}", so nothing was run there.'
                " A pooler is probably redirecting it: give --dsn the server's own host and port"
            )
        yield connection


def is_pooled(connection: Connection) -> bool:
    """A pooler gives its client a process id of its own making."""
    return bool(one_row(connection, "SELECT pg_catalog.pg_backend_pid()")[0] != connection.info.backend_pid)


def run_before_one_commit(connection: Connection, statement: bytes, check: bytes) -> PGresult:
    """The result of `statement`, which commits only if `check` succeeds after it.

    This is a libpq pipeline, which commits at its end. Unlike after BEGIN, VACUUM can run and a procedure can commit.
    The driver's own pipeline is no use: it loses an error that the commit itself raises.
    """
    libpq = connection.pgconn
    libpq.enter_pipeline_mode()
    libpq.send_query_params(statement, None)
    libpq.send_query_params(check, None)
    libpq.pipeline_sync()
    results: list[PGresult] = []
    try:
        while not results or results[-1].status != ExecStatus.PIPELINE_SYNC:
            while (is_sending := libpq.flush()) or libpq.is_busy():
                select.select([libpq.socket], [libpq.socket] if is_sending else [], [])
                libpq.consume_input()
            if (result := libpq.get_result()) is not None:
                results.append(result)
            elif connection.closed:
                raise psycopg.OperationalError("the server closed the connection")
        libpq.exit_pipeline_mode()
    except psycopg.OperationalError:
        # A server that ends the session says why first.
        if all(result.status != ExecStatus.FATAL_ERROR for result in results):
            raise
    for result in results:
        if result.status == ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result, connection.info.encoding)
    return results[0]
