"""Measures the WAL and the time of the same writes on two servers, in pairs of runs."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pgmulti.engine.measure_results import MeasuredCase, Measurement, Samples
from pgmulti.server.probe.measure_settings import unfair_conditions
from pgmulti.server.verify.connection import connected_anywhere, connected_exactly, dsn_like
from pgmulti.server.verify.scratch_database import retain_wal, scratch_database
from pgmulti.server.verify.trigger_writes import FIRST_USER_ID
from pgmulti.server.verify.wal_reader import Connection, Wal, one_row
from pgmulti.server.verify.wal_records import HeapWal, WalError
from pgmulti.source.errors import InputError

WIDTHS = (1, 8, 32)
SIZES = (1, 10, 100, 1_000, 10_000, 100_000, 1_000_000)
# A small statement is repeated until it has written this many rows, so that its time can be told from noise.
_ROWS_PER_RUN = 100
# Decoding takes longer than writing, and a large write's WAL hardly varies, so above this it is read only once.
_MOST_ROWS_DECODED_AGAIN = 10_000
_ROWS_TO_SEE_A_BATCH = 100
_COPY_BLOCK_ROWS = 1_000
_NO_VACUUM = "WITH (autovacuum_enabled = off)"
_TABLE = f"CREATE TABLE work.target (LIKE public.source) {_NO_VACUUM}"


class _Operation(NamedTuple):
    """A statement to measure, and what it needs. `{n}` counts its repetitions, and `{values}` lists the columns."""

    name: str
    setup: str
    statement: str
    since: int = 10


_OPERATIONS = (
    _Operation("copy", _TABLE, "COPY work.target FROM STDIN"),
    _Operation("insert", _TABLE, "INSERT INTO work.target SELECT * FROM public.source"),
    _Operation(
        "merge",
        _TABLE,
        "MERGE INTO work.target USING public.source s ON false WHEN NOT MATCHED THEN INSERT VALUES ({values})",
        since=15,
    ),
    _Operation("create-table-as", "", f"CREATE TABLE work.target{{n}} {_NO_VACUUM} AS TABLE public.source"),
    _Operation("create-matview", "", f"CREATE MATERIALIZED VIEW work.target{{n}} {_NO_VACUUM} AS TABLE public.source"),
    _Operation(
        "refresh-matview",
        f"CREATE MATERIALIZED VIEW work.target {_NO_VACUUM} AS TABLE public.source WITH NO DATA",
        "REFRESH MATERIALIZED VIEW work.target",
    ),
    _Operation(
        "rewrite",
        f"{_TABLE}; INSERT INTO work.target TABLE public.source",
        "ALTER TABLE work.target ALTER c0 TYPE int USING c0 + 1",
    ),
)


class _Run(NamedTuple):
    """One statement's time and heap WAL, as the mean of its repetitions. `wal_bytes` is 0 if none was read."""

    seconds: float
    wal_bytes: float
    is_batched: bool


class _Bench:
    """One server's scratch database. `session` writes, and `holder` keeps the WAL until it has been read."""

    def __init__(self, dsn: str, stack: contextlib.ExitStack) -> None:
        admin = stack.enter_context(connected_anywhere(dsn))
        self._wal = Wal(admin)
        scratch = dsn_like(admin, dbname=stack.enter_context(scratch_database(admin)))
        self._holder = stack.enter_context(connected_exactly(scratch))
        self.session = stack.enter_context(connected_exactly(scratch))
        self.version = admin.info.parameter_status("server_version") or ""
        self.major = admin.info.server_version // 10000
        [self._database] = one_row(self.session, "SELECT oid FROM pg_database WHERE datname = current_database()")
        self._columns = self._rows = 0

    def fill_source(self, columns: int, rows: int) -> None:
        self._columns, self._rows = columns, rows
        outputs = ", ".join(f"n AS c{position}" for position in range(columns))
        self.session.execute("DROP TABLE IF EXISTS public.source")
        self.session.execute(
            f"CREATE UNLOGGED TABLE public.source {_NO_VACUUM} AS SELECT {outputs} FROM generate_series(1, {rows}) n"
        )
        # Otherwise the first run would set the hint bits.
        self.session.execute("VACUUM (FREEZE, ANALYZE) public.source")

    def run(self, operation: _Operation, repetitions: int, reads_wal: bool) -> _Run:
        session = self.session
        session.execute(f"CREATE SCHEMA work; {operation.setup}")
        values = ", ".join(f"s.c{position}" for position in range(self._columns))
        statements = [operation.statement.format(n=n, values=values) for n in range(repetitions)]
        send = self._copy if operation.name == "copy" else session.execute
        if reads_wal:
            retain_wal(self._holder)
        start = self._wal.position()
        session.execute("BEGIN")
        [xid] = one_row(session, "SELECT txid_current() % 4294967296")
        began = time.perf_counter()
        for statement in statements:
            send(statement)
        seconds = time.perf_counter() - began
        session.execute("COMMIT")
        wal = self._heap_wal(start, xid) if reads_wal else HeapWal(0, False)
        session.execute("DROP SCHEMA work CASCADE")
        return _Run(seconds / repetitions, wal.size / repetitions, wal.is_batched)

    def _copy(self, statement: str) -> None:
        line = b"\t".join([b"123456"] * self._columns) + b"\n"
        with self.session.cursor().copy(statement) as copy:
            for sent in range(0, self._rows, _COPY_BLOCK_ROWS):
                copy.write(line * min(_COPY_BLOCK_ROWS, self._rows - sent))

    def _heap_wal(self, start: int, xid: int) -> HeapWal:
        try:
            by_storage = self._wal.heap_wal_since(start, xid, self._holder)
        except WalError:
            by_storage = {}
        # A slot that was kept throughout would hold many gigabytes.
        _release_wal(self._holder)
        ours = [wal for (base, node), wal in by_storage.items() if base == self._database and node >= FIRST_USER_ID]
        return HeapWal(sum(wal.size for wal in ours), any(wal.is_batched for wal in ours))


def _release_wal(holder: Connection) -> None:
    holder.execute(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = current_database()"
    )


def measure(
    dsn: str,
    against: str,
    widths: Sequence[int] = WIDTHS,
    sizes: Sequence[int] = SIZES,
    rounds: int = 5,
    on_case: Callable[[MeasuredCase], object] = lambda case: None,
) -> Measurement:
    """Runs each operation that either server batches, for each count of columns and of rows. Raises InputError.

    `on_case` is called as each case ends, since the default sizes take minutes.
    """
    if not (widths and sizes) or min(*widths, *sizes, rounds) < 1:
        raise InputError("a measurement needs at least one column, one row and one round")
    with contextlib.ExitStack() as stack:
        first, second = _Bench(dsn, stack), _Bench(against, stack)
        warnings = list(unfair_conditions(first.session, second.session))
        known = [each for each in _OPERATIONS if each.since <= min(first.major, second.major)]
        operations = list(_worth_measuring(known, first, second))
        cases = []
        for columns in widths:
            for rows in sizes:
                first.fill_source(columns, rows)
                second.fill_source(columns, rows)
                for operation in operations:
                    samples = _paired_runs(first, second, operation, rows, rounds)
                    cases.append(MeasuredCase(operation.name, columns, rows, *samples))
                    on_case(cases[-1])
    if unread := dict.fromkeys(case.operation for case in cases if case.wal_ratio is None):
        warnings.append(
            f"some cases of {', '.join(unread)} have no WAL figure: wal_level=minimal skips the WAL of new storage,"
            " and a checkpoint can remove WAL that no replication slot holds"
        )
    names = [each.name for each in operations]
    cases.sort(key=lambda case: names.index(case.operation))
    left_out = tuple(each.name for each in known if each not in operations)
    return Measurement(first.version, second.version, rounds, tuple(cases), left_out, tuple(warnings))


def _worth_measuring(operations: Sequence[_Operation], *benches: _Bench) -> Iterator[_Operation]:
    """Those that some server batches, or may batch without its WAL showing it."""
    for bench in benches:
        bench.fill_source(1, _ROWS_TO_SEE_A_BATCH)
    for operation in operations:
        runs = [bench.run(operation, 1, reads_wal=True) for bench in benches]
        if any(run.is_batched or not run.wal_bytes for run in runs):
            yield operation


def _paired_runs(first: _Bench, second: _Bench, operation: _Operation, rows: int, rounds: int) -> list[Samples]:
    """The servers take turns to go first, so that a drift in the machine's speed falls on both.

    An extra round at the start warms the caches, and its time does not count.
    """
    runs: dict[_Bench, list[_Run]] = {first: [], second: []}
    for number in range(rounds + 1):
        reads_wal = number == 0 or rows <= _MOST_ROWS_DECODED_AGAIN
        for bench in (first, second) if number % 2 else (second, first):
            runs[bench].append(bench.run(operation, max(1, _ROWS_PER_RUN // rows), reads_wal))
    return [
        Samples(
            seconds=tuple(run.seconds for run in own[1:]),
            wal_bytes=tuple(run.wal_bytes for run in own if run.wal_bytes),
            is_batched=any(run.is_batched for run in own),
        )
        for own in runs.values()
    ]
