"""The scratch database and the replication slot of the same name, which are dropped however the run ends."""

import contextlib
import secrets
import signal
import threading
import time
from collections.abc import Iterator

import psycopg
from psycopg import sql

from pgmulti.server.verify.connection import connected_anywhere, connected_exactly, dsn_like, is_pooled
from pgmulti.server.verify.wal_reader import Connection, one_row
from pgmulti.source.errors import InputError

STOP_SIGNALS = tuple(getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))
# A patched server may have crashed, and be in recovery.
_PATIENCE_SECONDS = 30
_IS_HELD = """SELECT EXISTS (SELECT FROM pg_prepared_xacts WHERE database = %s)
OR EXISTS (SELECT subname FROM pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE datname = %s)"""


@contextlib.contextmanager
def scratch_database(admin: Connection) -> Iterator[str]:
    name, dsn = f"pgmulti_verify_{secrets.token_hex(6)}", dsn_like(admin)
    may_exist = True
    try:
        try:
            admin.execute(_creation(name))
        except psycopg.errors.InsufficientPrivilege:
            may_exist = False
            raise InputError(
                f'role "{admin.info.user}" cannot create the scratch database: it needs CREATEDB'
            ) from None
        yield name
    finally:
        if may_exist:
            with _signals_deferred():
                _drop_patiently(dsn, name)


def _creation(name: str) -> str:
    return f"CREATE DATABASE {name} TEMPLATE template0"


def retain_wal(scratch: Connection) -> None:
    """Keeps checkpoints from removing unread WAL, where the role and the server allow a replication slot.

    The slot is temporary and belongs to a backend in the scratch database, so that a pooler cannot keep it alive.
    """
    with contextlib.suppress(psycopg.Error):
        scratch.execute("SELECT pg_create_physical_replication_slot(current_database(), true, true)")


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


def _drop_patiently(dsn: str, name: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            # A new connection, because an interrupt can leave the old one in the middle of a query.
            with connected_anywhere(dsn) as connection:
                _drop(connection, name)
            return
        except InputError as error:
            if time.monotonic() > deadline:
                raise InputError(f"the scratch database is left behind; run DROP DATABASE {name} ({error})") from None
            time.sleep(0.2)


def _drop(admin: Connection, name: str) -> None:
    # Behind a pooler, a setting would stay on a backend that other clients use next.
    if not is_pooled(admin):
        admin.execute("SET statement_timeout = 0; SET lock_timeout = 0")
    _end_backends(admin, name)
    if one_row(admin, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = %s)", name)[0]:
        if one_row(admin, _IS_HELD, name, name)[0]:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
            with connected_exactly(dsn_like(admin, dbname=name)) as inside:
                _release(inside)
        # A pooler may open new connections by itself.
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        _end_backends(admin, name)
    admin.execute(f"DROP DATABASE IF EXISTS {name}")
    # While a backend that is ending still holds the slot, this fails and is tried again.
    admin.execute("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = %s", [name])


def _end_backends(admin: Connection, name: str) -> None:
    admin.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE (datname = %s OR state = 'active' AND query = %s) AND pg_has_role(usesysid, 'USAGE')",
        [name, _creation(name)],
    )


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
