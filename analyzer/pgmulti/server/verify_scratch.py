"""The scratch database, which is dropped however the run ends."""

import contextlib
import secrets
import signal
import threading
import time
from collections.abc import Iterator

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from pgmulti.server.snapshot_connection import connected
from pgmulti.server.wal import Connection
from pgmulti.source.errors import InputError

STOP_SIGNALS = tuple(getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))
# A patched server may have crashed, and be in recovery.
_PATIENCE_SECONDS = 30


def dsn_like(connection: Connection, **changes: str | None) -> str:
    """For another connection to the same server."""
    return make_conninfo(connection.info.dsn, password=connection.info.password or None, **changes)


@contextlib.contextmanager
def scratch_database(admin: Connection) -> Iterator[str]:
    name, dsn, creator = f"pgmulti_verify_{secrets.token_hex(6)}", dsn_like(admin), admin.info.backend_pid
    may_exist = True
    try:
        try:
            admin.execute(f"CREATE DATABASE {name} TEMPLATE template0")
        except psycopg.errors.InsufficientPrivilege:
            may_exist = False
            raise InputError(
                f'role "{admin.info.user}" cannot create the scratch database: it needs CREATEDB'
            ) from None
        yield name
    finally:
        if may_exist:
            with _signals_deferred():
                _drop_patiently(dsn, name, creator)


@contextlib.contextmanager
def _signals_deferred() -> Iterator[None]:
    received: list[int] = []
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])


def _drop_patiently(dsn: str, name: str, creator: int) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            # A new connection, because an interrupt can leave the old one in the middle of a query.
            with connected(dsn) as connection:
                _drop(connection, name, creator)
            return
        except InputError as error:
            if time.monotonic() > deadline:
                raise InputError(f"the scratch database is left behind; run DROP DATABASE {name} ({error})") from None
            time.sleep(0.2)


def _drop(admin: Connection, name: str, creator: int) -> None:
    admin.execute("SET statement_timeout = 0; SET lock_timeout = 0")
    admin.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE (datname = %s OR pid = %s AND state = 'active' AND query LIKE 'CREATE DATABASE %%')"
        " AND pg_has_role(usesysid, 'USAGE')",
        [name, creator],
    )
    try:
        admin.execute(f"DROP DATABASE IF EXISTS {name}")
    except psycopg.errors.ObjectInUse:
        with connected(dsn_like(admin, dbname=name)) as inside:
            _release(inside)
        admin.execute(f"DROP DATABASE IF EXISTS {name}")


def _release(inside: Connection) -> None:
    """Prepared transactions and subscriptions outlive their session, and keep a database from being dropped."""
    for [gid] in inside.execute("SELECT gid FROM pg_prepared_xacts WHERE database = current_database()").fetchall():
        inside.execute(sql.SQL("ROLLBACK PREPARED {}").format(gid))
    ours = "SELECT subname FROM pg_subscription JOIN pg_database d ON d.oid = subdbid AND datname = current_database()"
    for [name] in inside.execute(ours).fetchall():
        for step in (
            "ALTER SUBSCRIPTION {} DISABLE",
            "ALTER SUBSCRIPTION {} SET (slot_name = NONE)",
            "DROP SUBSCRIPTION {}",
        ):
            inside.execute(sql.SQL(step).format(sql.Identifier(name)))
