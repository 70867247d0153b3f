"""Reads a server's WAL over a connection, with no extension and no access to its host."""

from typing import Any

import psycopg

from pgmulti.engine.verify_results import Inserts
from pgmulti.server.verify.wal_records import (
    HeapWal,
    Layout,
    Storage,
    WalError,
    count_inserts,
    count_moves,
    weigh_inserts,
)
from pgmulti.source.errors import InputError

Connection = psycopg.Connection[Any]
_READ = "pg_read_binary_file(text, bigint, bigint, boolean)"


def one_row(connection: Connection, query: str, *values: Any) -> tuple[Any, ...]:
    [row] = connection.execute(query, values or None).fetchall()
    return tuple(row)


def lsn(text: str) -> int:
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


class Wal:
    """A server's WAL. `reader` is connected to the DSN's database, since a grant on a function holds in only one."""

    def __init__(self, reader: Connection) -> None:
        self._reader = reader
        major = reader.info.server_version // 10000
        if major < 10:
            raise InputError(f"verify needs PostgreSQL 10 or later, and this server is {major}")
        if one_row(reader, "SELECT pg_is_in_recovery()")[0]:
            raise InputError("the server is a standby, and verify has to write")
        sizes = "wal_block_size, bytes_per_wal_segment, max_data_alignment"
        name, self.level, *layout = one_row(
            reader,
            f"SELECT pg_walfile_name(pg_current_wal_insert_lsn()), current_setting('wal_level'), {sizes}"
            " FROM pg_control_init()",
        )
        self._timeline, self._layout = name[:8], Layout(major, *layout)
        try:
            self._fetch(self.position(), 0)
        except psycopg.errors.InsufficientPrivilege:
            grant = f", or as a role with EXECUTE on {_READ} in this database" if major > 10 else ""
            raise InputError(f'role "{reader.info.user}" cannot read the WAL: connect as a superuser{grant}') from None

    def position(self) -> int:
        return lsn(one_row(self._reader, "SELECT pg_current_wal_insert_lsn()::text")[0])

    def inserts_since(self, start: int, flusher: Connection) -> dict[Storage, Inserts]:
        return count_inserts(self._fetch, self._layout, start, self._flushed_end(start, flusher))

    def moves_since(self, start: int, database: int, flusher: Connection) -> int:
        return count_moves(self._fetch, self._layout, start, self._flushed_end(start, flusher), database)

    def heap_wal_since(self, start: int, xid: int, flusher: Connection) -> dict[Storage, HeapWal]:
        return weigh_inserts(self._fetch, self._layout, start, self._flushed_end(start, flusher), xid)

    def _flushed_end(self, start: int, flusher: Connection) -> int:
        """A commit on `flusher` writes out the records of a transaction that is still open elsewhere."""
        end = self.position()
        if end != start:
            flusher.execute(
                "SELECT set_config('synchronous_commit', 'local', true), pg_logical_emit_message(true, 'pgmulti', '')"
            )
        return end

    def _fetch(self, position: int, size: int) -> bytes:
        segment_size = self._layout.segment_size
        name = f"pg_wal/{self._timeline}{position >> 32:08X}{(position & 0xFFFFFFFF) // segment_size:08X}"
        query = "SELECT pg_read_binary_file(%s::text, %s::bigint, %s::bigint, true)"
        try:
            [[content]] = self._reader.execute(query, [name, position % segment_size, size], binary=True)
        except psycopg.errors.UndefinedFile:
            raise WalError("a checkpoint removed the WAL before it was read") from None
        return bytes(content or b"")
