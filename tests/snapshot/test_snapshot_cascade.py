"""A CASCADE after a snapshot reaches what it reaches on the server."""

import pytest

import pgmulti
from pgmulti.server.snapshot.script import Timeouts
from pgmulti.server.snapshot.take import take_snapshot
from support.postgres import Server

# When a CASCADE takes a column's own default, the domain's volatile one applies.
SCHEMA = """
CREATE DOMAIN noisy AS float DEFAULT random();
CREATE FUNCTION distance(int, int) RETURNS float IMMUTABLE LANGUAGE sql AS 'SELECT ($1 - $2)::float';
CREATE TYPE span AS RANGE (subtype = int, subtype_diff = distance);
CREATE TABLE by_range (a int, b noisy DEFAULT lower(span(1, 2)));
CREATE FUNCTION step(int, int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + $2';
CREATE AGGREGATE total(int) (sfunc = step, stype = int);
CREATE VIEW totals AS SELECT total(1) AS a;
CREATE FUNCTION of_totals(totals) RETURNS float IMMUTABLE LANGUAGE sql AS 'SELECT 1::float';
CREATE TABLE by_aggregate (a int, b noisy DEFAULT of_totals(NULL));
CREATE SCHEMA sorting;
CREATE COLLATION sorting.bytes FROM "C";
CREATE TABLE by_collation (a int, b noisy DEFAULT length('a' COLLATE sorting.bytes));
"""


@pytest.mark.parametrize(
    ("dropped", "table", "verdict"),
    [
        ("FUNCTION distance(int, int)", "by_range", "single"),
        ("FUNCTION step(int, int)", "by_aggregate", "single"),
        ("SCHEMA sorting", "by_collation", "unknown"),
    ],
)
def test_a_cascade_leaves_no_false_multi(server: Server, dropped: str, table: str, verdict: str) -> None:
    def judged(snapshot: bytes, sql: str) -> str:
        script = pgmulti.Source("m.sql", f"{sql} COPY {table} (a) FROM 'f';")
        return pgmulti.check(script, schema=pgmulti.Source("s.json", snapshot.decode())).writes[0].verdict

    drop = f"DROP {dropped} CASCADE;"
    with server.scratch() as database:
        server.psql(SCHEMA, database)
        before = take_snapshot(server.dsn(database), Timeouts(10, 60))
        server.psql(drop, database)
        after = take_snapshot(server.dsn(database), Timeouts(10, 60))
    assert (judged(before, ""), judged(before, drop), judged(after, "")) == ("multi", verdict, "single")
