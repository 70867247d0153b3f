"""A move to another tablespace is a rewrite just where the server copies the table."""

import tempfile
from pathlib import Path

import psycopg
import pytest

import pgmulti
from support.command_line import run
from support.migrations import diagnostics, findings
from support.postgres import running

SCHEMA = """CREATE TABLE t (a int); CREATE TABLE k () INHERITS (t); CREATE TABLE c (a int) TABLESPACE cold;
CREATE INDEX i ON t (a); CREATE MATERIALIZED VIEW m TABLESPACE cold AS SELECT 1 AS a;
CREATE TABLE p (a int) PARTITION BY LIST (a) TABLESPACE cold; CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
SET default_tablespace = cold; CREATE TABLE d (a int); SET default_tablespace = '';"""
MOVES = [
    "ALTER TABLE t SET TABLESPACE cold",
    "ALTER TABLE t SET TABLESPACE pg_default",
    "ALTER TABLE c SET TABLESPACE cold",
    "ALTER TABLE c SET TABLESPACE pg_default",
    "ALTER TABLE d SET TABLESPACE cold",
    "ALTER TABLE p SET TABLESPACE pg_default",
    "ALTER TABLE p1 SET TABLESPACE cold",
    "ALTER MATERIALIZED VIEW m SET TABLESPACE pg_default",
    "ALTER INDEX i SET TABLESPACE cold",
    "ALTER TABLE ALL IN TABLESPACE cold SET TABLESPACE pg_default",
    "ALTER TABLE ALL IN TABLESPACE pg_default SET TABLESPACE cold",
    "ALTER MATERIALIZED VIEW ALL IN TABLESPACE cold SET TABLESPACE pg_default",
    "ALTER INDEX ALL IN TABLESPACE pg_default SET TABLESPACE cold",
]
FILES = """SELECT 'public.' || relname, pg_relation_filepath(oid) FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'm')"""


def test_the_tables_that_the_server_copies(installation, tmp_path):
    with running(installation) as server, tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        server.execute(f"COPY (SELECT 1) TO PROGRAM 'mkdir {folder}/cold'")
        server.execute(f"CREATE TABLESPACE cold LOCATION '{folder}/cold'")
        with server.scratch() as database, psycopg.connect(server.dsn(database), autocommit=True) as connection:
            connection.execute(SCHEMA)
            (tmp_path / "live.json").write_text(run("snapshot", server.dsn(database)).stdout)
            for move in MOVES:
                with connection.transaction(force_rollback=True):
                    before = set(connection.execute(FILES))
                    connection.execute(move)
                    copied = {name for name, _ in set(connection.execute(FILES)) - before}
                for schema in (pgmulti.Source("s.sql", SCHEMA), tmp_path / "live.json"):
                    report = pgmulti.check(pgmulti.Source("m.sql", move), schema=schema, profile=f"pg{server.major}")
                    assert {name for each in report.diagnostics for name in each.tables} == copied, move
                    assert not report.writes


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("ALTER TABLE x SET TABLESPACE cold;", ["1 warning table-rewrite public.x"]),
        ("ALTER TABLE ALL IN TABLESPACE fast SET TABLESPACE cold;", ["1 warning table-rewrite"]),
        ("CREATE TABLE n (a int); ALTER TABLE n SET TABLESPACE cold;", []),
        (
            "ALTER TABLE t SET TABLESPACE cold;\nALTER TABLE t SET TABLESPACE cold;",
            ["1 warning table-rewrite public.t"],
        ),
    ],
)
def test_moves(sql, expected):
    assert findings(sql) == expected


def test_a_move_beside_a_type_change_is_one_rewrite():
    [found] = diagnostics("ALTER TABLE t ALTER a TYPE bigint, SET TABLESPACE cold;")
    assert "int4 to int8; it moves to the tablespace cold" in found.title
