"""A subscription from one scratch database to another of the same server.

Dropping the subscriber's database drops the subscription and its origins; dropping the publisher's drops the slots.
"""

import contextlib
import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from pgmulti.engine.subscriber_results import Stop
from pgmulti.engine.verify_results import Inserts
from pgmulti.server.subscriber.server_log import ServerLog
from pgmulti.server.verify.connection import connected_anywhere, dsn_like
from pgmulti.server.verify.wal_reader import Connection, Wal, one_row
from pgmulti.server.verify.wal_records import WalError
from pgmulti.source.errors import InputError

CRASH = Stop(None, is_crash=True)
_POLL_SECONDS = 0.02
# For a worker to start, or to come any further.
_PATIENCE_SECONDS = 60
# The apply worker and one for a table's sync each have a slot and a WAL sender. One more slot retains the WAL, and
# one is left by the previous subscriber.
_NEEDED = {"max_logical_replication_workers": 2, "max_replication_slots": 4, "max_wal_senders": 2}
_APPLY_WORKER = """SELECT pid, received_lsn >= %s::pg_lsn, received_lsn::text FROM pg_stat_subscription
WHERE subname = %s AND relid IS NULL"""
_UNSYNCED = """
SELECT nspname::text, relname::text, srsubstate NOT IN ('i', 's')
       AND NOT EXISTS (SELECT FROM pg_stat_subscription w WHERE w.subid = s.oid AND w.relid = srrelid),
       srsubstate::text || pg_relation_size(srrelid)
FROM pg_subscription s JOIN pg_subscription_rel ON srsubid = s.oid
JOIN pg_class c ON c.oid = srrelid JOIN pg_namespace n ON n.oid = relnamespace
WHERE subname = %s AND srsubstate <> 'r' ORDER BY 1, 2"""
# Each table that has storage, under its own name and under those of its ancestors.
_STORAGE = """
WITH RECURSIVE above (filenode, oid, is_partition) AS (
  SELECT relfilenode, oid, relispartition FROM pg_class WHERE relkind = 'r' AND relfilenode::bigint = ANY (%s::bigint[])
  UNION ALL SELECT filenode, c.oid, relispartition
  FROM above JOIN pg_inherits ON inhrelid = above.oid AND is_partition JOIN pg_class c ON c.oid = inhparent
)
SELECT nspname || '.' || relname, filenode FROM above JOIN pg_class c ON c.oid = above.oid
JOIN pg_namespace n ON n.oid = relnamespace"""


class Synced(NamedTuple):
    """How the initial sync ended: the tables whose worker stopped, and the apply worker's own stop."""

    failed: dict[str, Stop]
    stop: Stop | None


def why_no_subscriber(admin: Connection) -> str:
    """What keeps this server from replicating to itself, if anything."""
    if (level := one_row(admin, "SHOW wal_level")[0]) != "logical":
        return f"a subscription needs wal_level = logical, and the server has {level}: set it, and restart the server"
    if admin.info.parameter_status("is_superuser") != "on":
        return f'role "{admin.info.user}" cannot make the subscription: connect as a superuser'
    for name, least in _NEEDED.items():
        if int(value := one_row(admin, f"SHOW {name}")[0]) < least:
            return f"a subscription needs {name} = {least} or more, and the server has {value}"
    return ""


def total(parts: Collection[Inserts]) -> Inserts:
    return Inserts(
        single_records=sum(part.single_records for part in parts),
        multi_records=sum(part.multi_records for part in parts),
        multi_tuples=sum(part.multi_tuples for part in parts),
        most_per_record=max((part.most_per_record for part in parts), default=0),
    )


def _own_addresses(publisher: Connection) -> Iterator[str]:
    """Connection strings by which the server reaches this database of its own.

    They come from the server, since the client's host and port may be a tunnel's, and mean another server to it.
    """
    query = "SELECT current_setting('unix_socket_directories'), host(inet_server_addr()), current_setting('port')"
    folders, address, port = one_row(publisher, query)
    folder = folders.split(",")[0].strip().strip('"')
    # An empty value keeps libpq from taking one from the server's environment.
    places = [(folder, "")] if folder.startswith(("/", "@")) else []
    for host, hostaddr in places + ([(address, address)] if address else []):
        info = publisher.info
        yield make_conninfo(
            host=host,
            hostaddr=hostaddr,
            port=port,
            dbname=info.dbname,
            user=info.user,
            password=info.password or None,
            connect_timeout=10,
        )


class Link:
    """The subscription, and its slot of the same name. The connections must be idle."""

    def __init__(self, admin: Connection, publisher: Connection, subscriber: Connection) -> None:
        self.publisher, self.subscriber = publisher, subscriber
        self.wal = Wal(admin)
        self._admin_dsn, self._publisher_name = dsn_like(admin), publisher.info.dbname
        self._name = f"{subscriber.info.dbname}_apply"
        self._log = ServerLog(subscriber)
        self._worker: int | None = None
        self._publications: set[str] = set()

    def subscribe(self, publications: Collection[str], copies: bool = True) -> None:
        """Starts the subscription, or takes in new publications and tables."""
        names = sql.SQL(", ").join(map(sql.Identifier, publications))
        if self._publications == set(publications):
            self._alter("REFRESH PUBLICATION")
            return
        if self._publications:
            self._publications = set(publications)
            # A running worker would restart, which looks like a stop.
            self._alter("DISABLE")
            while one_row(self.subscriber, _APPLY_WORKER, "0/0", self._name)[0]:
                time.sleep(_POLL_SECONDS)
            self._worker = None
            self._alter("SET PUBLICATION {} WITH (refresh = false)", names)
            self._alter("ENABLE")
            self._alter("REFRESH PUBLICATION")
            return
        # CREATE SUBSCRIPTION would wait for its own transaction if it made the slot in the same cluster.
        self.publisher.execute("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", [self._name])
        # The statement holds the password, so it must stay out of the server's log.
        self.subscriber.execute(
            "SET log_statement = none; SET log_min_error_statement = panic; SET log_min_duration_statement = -1"
        )
        # From 18, other workers would apply a large transaction by default.
        streaming = ", streaming = off" if self.subscriber.info.server_version >= 140000 else ""
        create = sql.SQL(
            "CREATE SUBSCRIPTION {} CONNECTION {} PUBLICATION {} WITH (create_slot = false, copy_data = {}{})"
        )
        failure: Exception = InputError("the server has no address of its own to subscribe to")
        for address in _own_addresses(self.publisher):
            try:
                self.subscriber.execute(
                    create.format(sql.Identifier(self._name), address, names, copies, sql.SQL(streaming))
                )
            except (psycopg.errors.ConnectionFailure, psycopg.errors.InternalError_) as error:
                # Before 14 a failure to connect has no SQLSTATE of its own.
                failure = error
            else:
                self._publications = set(publications)
                return
        raise failure

    def _alter(self, action: str, *parts: sql.Composable) -> None:
        self.subscriber.execute(sql.SQL("ALTER SUBSCRIPTION {} " + action).format(sql.Identifier(self._name), *parts))

    def _write_wal(self) -> str:
        """A flushed position past every commit so far. Workers also wake, and end a sync, only as the WAL moves."""
        query = "SELECT pg_logical_emit_message(true, 'pgmulti', '')::text, set_config(%s, 'local', true)"
        return str(one_row(self.subscriber, query, "synchronous_commit")[0])

    def _polls(self, progress: list[object]) -> Iterator[None]:
        """Yields as long as the caller keeps changing `progress`."""
        seen, since = list(progress), time.monotonic()
        while time.monotonic() - since < _PATIENCE_SECONDS:
            yield
            time.sleep(_POLL_SECONDS)
            self._write_wal()
            if progress != seen:
                seen, since = list(progress), time.monotonic()
        cause = self._log.error_of(self._name) or "is a worker free? See max_worker_processes and the server's log"
        raise InputError(f"the subscription made no progress for {_PATIENCE_SECONDS} seconds: {cause}")

    def _has_stopped(self, pid: int | None) -> bool:
        self._worker = self._worker or pid
        return pid != self._worker

    def _stop(self, *names: str) -> Stop:
        # A crashed worker is gone just before the postmaster ends the other connections.
        time.sleep(5 * _POLL_SECONDS)
        self._write_wal()
        return Stop(self._log.error_of(self._name, *names))

    def wait_for_apply(self) -> Stop | None:
        """Returns when all that the publisher has committed is applied, or the apply worker has stopped."""
        goal = self._write_wal()
        progress: list[object] = []
        for _ in self._polls(progress):
            pid, has_arrived, *progress[:] = one_row(self.subscriber, _APPLY_WORKER, goal, self._name)
            if self._has_stopped(pid):
                return self._stop()
            if has_arrived:
                break
        return None

    def wait_for_sync(self) -> Synced:
        """Returns when each table is ready or its worker has stopped, and the apply worker runs."""
        failed: dict[str, Stop] = {}
        progress: list[object] = []
        suspects: set[tuple[str, str]] = set()
        for _ in self._polls(progress):
            if self._has_stopped(one_row(self.subscriber, _APPLY_WORKER, "0/0", self._name)[0]):
                return Synced(failed, self._stop())
            rows = self.subscriber.execute(_UNSYNCED, [self._name]).fetchall()
            progress[:] = waiting = [row for row in rows if f"{row[0]}.{row[1]}" not in failed]
            if not waiting:
                return Synced(failed, self.wait_for_apply())
            # A worker that has just finished looks the same once, since its state was read earlier.
            abandoned = {(schema, table) for schema, table, is_abandoned, _ in waiting if is_abandoned}
            failed |= {f"{schema}.{table}": self._stop(table) for schema, table in abandoned & suspects}
            suspects = abandoned
        raise AssertionError("polling ends with an error")

    def inserts_since(self, start: int) -> dict[str, dict[int, Inserts]]:
        """The subscriber's insert records by table, then by file. A partitioned table has those of its partitions."""
        try:
            counts = self.wal.inserts_since(start, self.subscriber)
        except WalError as error:
            raise InputError(f"cannot read the subscriber's WAL: {error}") from None
        [database] = one_row(self.subscriber, "SELECT oid FROM pg_database WHERE datname = current_database()")
        ours = {node: inserts for (base, node), inserts in counts.items() if base == database}
        tables: dict[str, dict[int, Inserts]] = {}
        for name, node in self.subscriber.execute(_STORAGE, [list(ours)]):
            tables.setdefault(name, {})[node] = ours[node]
        return tables

    def is_crash(self) -> bool:
        """After a failed query: whether the server is gone. If so, waits for it to come back.

        It then closes the publisher, or the worker would get the same change and crash the server again.
        """
        with contextlib.suppress(psycopg.OperationalError):
            self.subscriber.execute("SELECT")
        if not self.subscriber.closed:
            return False
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(InputError), connected_anywhere(self._admin_dsn) as admin:
                admin.execute(f"ALTER DATABASE {self._publisher_name} ALLOW_CONNECTIONS false")
                # A worker that was quicker is about to crash the server once more.
                time.sleep(10 * _POLL_SECONDS)
                admin.execute("SELECT")
                break
            time.sleep(_POLL_SECONDS / 10)
        return True
