"""The WAL of indexes against what a real server writes. Run with -s to see each measurement."""

import psycopg
import pytest

import pgmulti
from support.command_line import run

ROWS = 20_000
TOLERANCE = 0.15
POSITION = "SELECT pg_current_wal_insert_lsn() - '0/0'"
UUID, SCATTERED = "md5(g::text)::uuid", "hashint4(g)"

# The table's columns, its indexes, and the values of its first columns.
SHAPES = {
    "bigserial key": ("a bigserial", "ALTER TABLE t ADD PRIMARY KEY (a)", "g"),
    "supplied int key, rising": ("a int", "ALTER TABLE t ADD PRIMARY KEY (a)", "g"),
    "supplied int, scattered": ("a int", "CREATE INDEX ON t (a)", SCATTERED),
    "random uuid key": ("a uuid", "ALTER TABLE t ADD PRIMARY KEY (a)", UUID),
    "unique char(32)": ("a char(32)", "ALTER TABLE t ADD UNIQUE (a)", "md5(g::text)"),
    "now()": ("a timestamptz DEFAULT now()", "CREATE INDEX ON t (a)", "now()"),
    "descending serial": ("a serial", "CREATE INDEX ON t (a DESC)", "g"),
    "fillfactor 30": ("a serial", "CREATE INDEX ON t (a) WITH (fillfactor = 30)", "g"),
    "boolean": ("a bool", "CREATE INDEX ON t (a)", "g % 2 = 0"),
    "100 distinct uuids": ("a uuid", "CREATE INDEX ON t (a)", "md5((g % 100)::text)::uuid"),
    "always NULL": ("a int, b uuid", "CREATE INDEX ON t (b)", "g"),
    "tenant and id": ("a int, b bigint", "ALTER TABLE t ADD PRIMARY KEY (a, b)", "g % 50, g"),
    "INCLUDE": ("a serial, b uuid, c char(40)", "CREATE INDEX ON t (a) INCLUDE (b, c)", f"g, {UUID}, 'x'"),
    "four indexes": (
        "a bigserial, b uuid, c int, d timestamptz DEFAULT now()",
        "ALTER TABLE t ADD PRIMARY KEY (a), ADD UNIQUE (b); CREATE INDEX ON t (c); CREATE INDEX ON t (d)",
        f"g, {UUID}, {SCATTERED} % 1000, clock_timestamp()",
    ),
}


@pytest.fixture
def connection(newest_server):
    with newest_server.scratch() as database, psycopg.connect(newest_server.dsn(database), autocommit=True) as opened:
        yield opened


def logged(connection, statement):
    with connection.transaction():
        [(before,)] = connection.execute(POSITION)
        connection.execute(statement)
        [(after,)] = connection.execute(POSITION)
    return int(after - before) / ROWS


def figure(sql, **options):
    return pgmulti.check(pgmulti.Source("load.sql", sql), **options).writes[-1].wal


def agrees(label, model, measured):
    print(f"\nmeasured | {label} | {model:.1f} | {measured:.1f} | {model / measured - 1:+.1%}", end="")
    return abs(model / measured - 1) <= TOLERANCE


@pytest.mark.parametrize("shape", SHAPES)
def test_fixed_width_keys(connection, newest_server, shape):
    columns, indexes, values = SHAPES[shape]
    table, insert = f"CREATE TABLE t ({columns})", f"INSERT INTO t SELECT {values} FROM generate_series(1, {ROWS}) g"
    connection.execute(table)
    heap = logged(connection, insert)
    connection.execute(f"TRUNCATE t; {indexes}")
    measured = logged(connection, insert) - heap
    wal = figure(f"{table}; {indexes}; {insert};", profile=f"pg{newest_server.major}")
    assert agrees(shape, wal.index_bytes_per_row, measured)


def test_a_rewrite_builds_its_indexes_anew(connection):
    schema, rewrite = "CREATE TABLE t (a int, b uuid UNIQUE)", "ALTER TABLE t ALTER a TYPE bigint"
    connection.execute(f"{schema}; INSERT INTO t SELECT g, {UUID} FROM generate_series(1, {ROWS}) g")
    wal = figure(f"{schema}; {rewrite};")
    assert agrees("rebuilt", wal.index_bytes_per_row, logged(connection, rewrite) - wal.single_bytes_per_row)


def test_a_snapshot_has_the_same_indexes_as_its_ddl(connection, newest_server, tmp_path):
    schema = """
        CREATE TABLE p (a bigserial PRIMARY KEY, b uuid, "c USING d" int[]) PARTITION BY RANGE (a);
        CREATE INDEX "x USING y" ON p (b); CREATE TABLE p1 PARTITION OF p DEFAULT;
        CREATE TABLE t (LIKE p INCLUDING ALL); CREATE INDEX g ON t USING gin ("c USING d");
        CREATE INDEX part ON t (b) WHERE b::text <> 'x'; CREATE TABLE u (LIKE p INCLUDING ALL);
    """
    connection.execute(schema)
    snapshot = tmp_path / "snapshot.json"
    snapshot.write_text(run("snapshot", newest_server.dsn(connection.info.dbname)).stdout)
    for table in ("p", "p1", "t", "u"):
        copy = f"COPY {table} FROM 'f';"
        stored, replayed = figure(copy, schema=snapshot), figure(schema + copy)
        assert stored.index_bytes_per_row == replayed.index_bytes_per_row > 140
        assert stored.unmodelled == replayed.unmodelled
    assert figure("DROP INDEX g; COPY t FROM 'f';", schema=snapshot).unmodelled == ("the partial index part",)
