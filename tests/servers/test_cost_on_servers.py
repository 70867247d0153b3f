"""The WAL figures against what real servers write. Run with -s to see each measurement."""

from collections.abc import Iterator
from pathlib import Path

import psycopg
import pytest

import pgmulti
from pgmulti.engine.wal import record_sizes as records
from support.command_line import run
from support.postgres import Installation, Server, running

ROWS = 20_000
TOLERANCE = 0.03
POSITION = "SELECT pg_current_wal_insert_lsn() - '0/0'"


def repeated(count: int, type_name: str) -> str:
    return ", ".join(f"c{number} {type_name}" for number in range(count))


# The table's definition, the columns that are given, and their values.
SHAPES = {
    "int": ("(a int)", "a", "g"),
    "int, float8": ("(a int, b float8)", "a, b", "g, g"),
    "bigint, 17 characters": ("(a bigint, b char(17))", "a, b", "g, 'x'"),
    "bigint, 95 characters": ("(a bigint, b char(95))", "a, b", "g, 'x'"),
    "32 ints": (f"({repeated(32, 'int')})", repeated(32, ""), ", ".join("g" * 32)),
    "bigint, 1,390 characters": ("(a bigint, b char(1390))", "a, b", "g, 'x'"),
    "bool": ("(a bool)", "a", "true"),
    "padding": ("(a bool, b int8, c int2, d timestamptz, e bool)", "a, b, c, d, e", "true, g, 1, now(), true"),
    "uuid, name": ("(a bool, b uuid, c name)", "a, b, c", "true, md5(g::text)::uuid, 'x'"),
    "odd lengths": ("(a timetz, b macaddr, c interval)", "a, b, c", "localtime, '1:2:3:4:5:6', '1 day'"),
    "enum, domain, bit": ("(a bool, b mood, c code, d bit(20))", "a, b, c, d", "true, 'ok', 'x', g::bit(20)"),
    "longest short header": ("(a bool, b char(126))", "a, b", "true, 'x'"),
    "shortest long header": ("(a bool, b char(127))", "a, b", "true, 'x'"),
    "NULLs in 8 columns": (f"({repeated(8, 'int')})", "c0, c7", "g, g"),
    "NULLs in 9 columns": (f"({repeated(9, 'int')})", "c0, c8", "g, g"),
    "NULLs in 80 columns": (f"({repeated(80, 'text')}, a int)", "a", "g"),
    "defaults": ("(a int, b int8 DEFAULT 1, c date DEFAULT current_date)", "a", "g"),
    "fillfactor 10": ("(a int) WITH (fillfactor = 10)", "a", "g"),
    "fillfactor 50": ("(a int, b char(300)) WITH (fillfactor = 50)", "a, b", "g, 'x'"),
    "a row to a page": ("(a char(900)) WITH (fillfactor = 10)", "a", "'x'"),
}
TYPES = "CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN code AS char(5);"


@pytest.fixture
def connection(server: Server) -> Iterator[psycopg.Connection]:
    with server.scratch() as database, psycopg.connect(server.dsn(database), autocommit=True) as opened:
        yield opened


def logged(connection: psycopg.Connection, statement: str) -> int:
    """How far the statement moves the WAL, before its commit."""
    with connection.transaction():
        [(before,)] = connection.execute(POSITION)
        connection.execute(statement)
        [(after,)] = connection.execute(POSITION)
    return int(after - before)


def figure(sql: str, **options: object) -> pgmulti.Wal:
    wal = pgmulti.check(pgmulti.Source("load.sql", sql), **options).writes[-1].wal
    assert wal
    return wal


def agrees(label: str, model: float, measured: float) -> bool:
    print(f"\nmeasured | {label} | {model:.1f} | {measured:.1f} | {model / measured - 1:+.2%}", end="")
    return abs(model / measured - 1) <= TOLERANCE


@pytest.mark.parametrize("shape", SHAPES)
def test_fixed_width_rows(server: Server, connection: psycopg.Connection, shape: str) -> None:
    definition, columns, values = SHAPES[shape]
    schema, data = f"{TYPES} CREATE TABLE t {definition};", server.home / "rows"
    insert = f"INSERT INTO t ({columns}) SELECT {values} FROM generate_series(1, {ROWS}) g"
    copy = f"COPY t ({columns}) FROM '{data}'"
    connection.execute(schema)
    single = logged(connection, insert)
    connection.execute(f"COPY t ({columns}) TO '{data}'; TRUNCATE t")
    multi = logged(connection, copy)
    data.unlink()
    wal = figure(f"{schema} {insert};")
    assert wal == figure(f"{schema} {copy};", rows=ROWS)
    assert wal.widths == "types"
    assert agrees(f"{server.major} {shape}, single", wal.single_bytes_per_row, single / ROWS)
    assert agrees(f"{server.major} {shape}, multi", wal.multi_bytes_per_row, multi / ROWS)
    assert (wal.single_bytes, wal.multi_bytes) == pytest.approx((single, multi), rel=TOLERANCE)


def test_a_snapshot_gives_widths_and_the_rows_of_a_rewrite(
    connection: psycopg.Connection, server: Server, tmp_path: Path
) -> None:
    connection.execute(
        f"CREATE TABLE t (a int, b text, c text, d text); INSERT INTO t"
        f" SELECT g, repeat('x', 60), repeat('y', 200) FROM generate_series(1, {ROWS}) g; ANALYZE t"
    )
    snapshot, rewrite = tmp_path / "snapshot.json", "ALTER TABLE t ALTER a TYPE bigint;"
    taken = run("snapshot", server.dsn(connection.info.dbname))
    assert taken.returncode == 0, taken.stderr
    snapshot.write_text(taken.stdout)
    wal = figure(rewrite, schema=snapshot)
    assert (wal.widths, wal.rows) == ("statistics", ROWS)
    assert wal.single_bytes == pytest.approx(logged(connection, rewrite), rel=TOLERANCE)


def test_the_commands_of_the_published_tables(installation: Installation) -> None:
    """What docs/patches/wal.md says was checked, under the mail's wal_level."""
    rows = 100_000
    query = f"SELECT g AS a, g::float8 AS b FROM generate_series(1, {rows}) g"
    model = figure(f"CREATE TABLE t AS {query};").single_bytes_per_row
    with (
        running(installation, {"wal_level": "logical", "full_page_writes": "on"}) as server,
        psycopg.connect(server.dsn(), autocommit=True) as connection,
    ):

        def per_row(statement: str) -> float:
            # The first run logs images of the catalog's pages.
            with connection.transaction(force_rollback=True):
                connection.execute(statement)
            return logged(connection, statement) / rows

        for statement in (
            f"CREATE TABLE t AS {query}",
            f"CREATE MATERIALIZED VIEW m AS {query}",
            "REFRESH MATERIALIZED VIEW m",
            "ALTER TABLE t ALTER a TYPE bigint",
            f"INSERT INTO t {query}",
        ):
            assert agrees(f"{server.major} {statement[:25]}", model, per_row(statement))

        connection.execute(f"CREATE TABLE n AS SELECT g AS a FROM generate_series(1, {rows}) g")
        connection.execute("INSERT INTO n SELECT * FROM n")
        doubled = per_row("ALTER TABLE n ALTER a TYPE bigint")
        assert agrees(f"{server.major} doubled", 2 * records.single_per_row(records.Load(32)), doubled)

        connection.execute("SELECT pg_replication_origin_create('o'), pg_replication_origin_session_setup('o')")
        applied = records.single_per_row(records.Load(40, origin=True))
        assert agrees(f"{server.major} with an origin", applied, per_row(f"INSERT INTO t {query}"))
        assert applied > model * 1.1

        # Enough to account for any excess in the mail's first test.
        connection.execute(f"CREATE TABLE v AS {query}")
        connection.execute("CHECKPOINT")
        [(before,)] = connection.execute(POSITION)
        connection.execute("VACUUM FREEZE v")
        [(after,)] = connection.execute(POSITION)
        assert 44 <= (after - before) / rows <= 50
