"""The profile pg19: its built-ins, and the syntax that is newer than the parser. A build of 19 checks the same."""

import json
from collections.abc import Iterator
from pathlib import Path

import psycopg
import pytest

import pgmulti
from support import builds
from support.command_line import report, run
from support.postgres import Server, running

NEWER = [
    "REPACK",
    'repack (ANALYZE, VERBOSE) public."T" (a) USING INDEX i',
    "WAIT FOR LSN '0/1' WITH (timeout '1s')",
    "CHECKPOINT (MODE fast)",
    "ALTER TABLE p SPLIT PARTITION p1 INTO (PARTITION a FOR VALUES IN (1), PARTITION b DEFAULT)",
    "ALTER TABLE ONLY p MERGE PARTITIONS (p1, p2) INTO s.p12",
    "INSERT INTO t VALUES (1) ON CONFLICT (a) DO SELECT FOR UPDATE WHERE t.a > 0 RETURNING *",
    "UPDATE t FOR PORTION OF r FROM '2020-01-01' TO now() AS x SET a = 1",
    "DELETE FROM t FOR PORTION OF r (daterange(NULL, NULL)) WHERE a = 1",
    "SELECT (lag(a) /* why */ IGNORE NULLS OVER ()), lead(a) RESPECT NULLS OVER w FROM t",
    "SELECT * FROM (SELECT a, count(*) FROM t GROUP BY ALL) s GROUP BY ALL ORDER BY 1",
    "SELECT * FROM GRAPH_TABLE (g MATCH (a IS t)-[e]->(b) COLUMNS (a.a)) x",
    "CREATE PROPERTY GRAPH g VERTEX TABLES (t KEY (a))",
    "ALTER PROPERTY GRAPH g ALTER VERTEX TABLE t ADD LABEL l NO PROPERTIES",
    "DROP PROPERTY GRAPH IF EXISTS g",
    "GRANT SELECT ON PROPERTY GRAPH g TO public",
    "CREATE PUBLICATION p FOR ALL TABLES EXCEPT (TABLE t), ALL SEQUENCES WITH (publish = 'insert')",
    "ALTER PUBLICATION p SET ALL TABLES",
    "CREATE SUBSCRIPTION s SERVER far PUBLICATION p",
    "ALTER SUBSCRIPTION s REFRESH SEQUENCES",
    "ALTER FOREIGN DATA WRAPPER w CONNECTION f",
    "CREATE CONSTRAINT TRIGGER g AFTER INSERT ON t DEFERRABLE ENFORCED FOR EACH ROW EXECUTE FUNCTION f()",
    "SET search_path TO NULL",
    "COPY t TO stdout (FORMAT json)",
    "COPY t TO stdout JSON",
    "CREATE SCHEMA s CREATE DOMAIN d int CREATE TABLE t (a d) GRANT SELECT ON t TO public",
    "CREATE SCHEMA s CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; END CREATE TABLE t (a int)",
]
# Each with the token that is at fault.
TYPOS = {
    "REPAK t": "REPAK",
    "REPACK t USING i": "REPACK",
    "SELECT a FROM t WHER a = 1 GROUP BY ALL": "a",
    "SELECT a FROM t GROUP BY ALL ORDER a": "a",
    "SELECT lag(a) IGNORE NULLS OVER () FROM t WHERE AND": "AND",
    "INSERT INTO t VALUES (1) ON CONFLICT (a) DO SELECT RETURNING FROM": "FROM",
    "ALTER TABLE p MERGE PARTITION (p1, p2) INTO p12": "MERGE",
    "SELECT 'GROUP BY ALL', repack FROM FROM": "FROM",
}
SCHEMA = """CREATE TABLE t (a int PRIMARY KEY);
CREATE TABLE p (a int) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1, 2);
"""
EXCEPT = "CREATE PUBLICATION most FOR ALL TABLES EXCEPT (TABLE p);"


def checked(sql: str, profile: str | Path = "pg19"):
    return pgmulti.check(pgmulti.Source("x.sql", sql), profile=profile)


def copies(*tables: str) -> str:
    return "".join(f"\nCOPY {table} FROM 'rows';" for table in tables)


@pytest.mark.parametrize("sql", NEWER)
def test_newer_syntax_is_not_analyzed_on_19_and_an_error_on_18(sql: str) -> None:
    found = checked(f"{SCHEMA}{sql};").diagnostics
    assert {each.rule for each in found} == {"not-analyzed"}
    assert any("is syntax of PostgreSQL 19" in each.message for each in found)
    assert "syntax-error" in {each.rule for each in checked(f"{SCHEMA}{sql};", "pg18").diagnostics}


@pytest.mark.parametrize(("sql", "token"), TYPOS.items())
def test_a_typo_stays_an_error(sql: str, token: str) -> None:
    [error] = [each for each in checked(f"{sql};").diagnostics if each.rule == "syntax-error"]
    assert error.message.endswith(f'at or near "{token}"') and sql[error.column - 1 :].startswith(token)


def test_a_profile_that_extends_pg19_has_its_syntax(tmp_path: Path) -> None:
    (tmp_path / "mine.toml").write_text('extends = "pg19"')
    assert [each.rule for each in checked("REPACK;", tmp_path / "mine.toml").diagnostics] == ["not-analyzed"]


def test_a_split_puts_only_its_partitions_in_doubt() -> None:
    split = "ALTER TABLE p SPLIT PARTITION p1 INTO (PARTITION x FOR VALUES IN (1), PARTITION y FOR VALUES IN (2));"
    *doubted, other = checked(SCHEMA + split + copies("p", "x", "y", "t")).writes
    assert [write.verdict for write in (*doubted, other)] == ["unknown", "unknown", "unknown", "multi"]
    assert all("SPLIT PARTITION" in write.reasons[0].message for write in doubted)


@pytest.mark.parametrize("name", ["s", "AUTHORIZATION s"])
def test_a_table_of_an_unread_schema_is_unknown_for_that_cause(name: str) -> None:
    sql = f"{SCHEMA}CREATE SCHEMA {name} CREATE DOMAIN d int CREATE TABLE t (a d);"
    new, old = checked(sql + copies("s.t", "t")).writes
    assert (new.verdict, old.verdict) == ("unknown", "multi") and "CREATE SCHEMA" in new.reasons[0].message


@pytest.mark.parametrize("sql", ["REPACK t;", "CREATE PROPERTY GRAPH g VERTEX TABLES (t);", EXCEPT])
def test_what_changes_no_table_leaves_verdicts_and_the_transaction_alone(sql: str) -> None:
    script = f"\\set ON_ERROR_STOP off\nBEGIN;\n{SCHEMA}{sql}\nCOMMIT;{copies('t', 'p')}"
    assert [write.verdict for write in checked(script).writes] == ["multi", "multi"]


def test_a_write_in_newer_syntax_is_unknown() -> None:
    [write] = checked(f"{SCHEMA}INSERT INTO t VALUES (1), (2) ON CONFLICT (a) DO SELECT RETURNING a;").writes
    assert write.verdict == "unknown" and "ON CONFLICT DO SELECT" in write.reasons[0].message
    assert "pgmulti verify" in write.reasons[0].advice


def test_a_function_in_newer_syntax_is_as_volatile_as_declared() -> None:
    sql = """CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1 GROUP BY ALL';
        CREATE TABLE t (a int, b int DEFAULT f());"""
    assert [write.verdict for write in checked(sql + copies("t (a)")).writes] == ["single"]


def test_the_tables_of_an_unread_publication_are_unknown(tmp_path: Path) -> None:
    (tmp_path / "schema.sql").write_text(SCHEMA)
    text = run("replication", "-", "--schema", tmp_path / "schema.sql", "--profile", "pg19", sql=SCHEMA + EXCEPT).stdout
    assert "table-sync  unknown" in text and "table-sync  multi" not in text


def test_schema_elements_run_in_the_order_written() -> None:
    sql = """CREATE TABLE t (a int);
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE SCHEMA app CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f() CREATE TABLE t (a int);
        """ + copies("app.t", "public.t")
    assert [write.verdict for write in checked(sql).writes] == ["multi", "single"]
    assert [write.verdict for write in checked(sql, "pg18").writes] == ["single", "multi"]


def test_the_built_ins_are_those_of_19() -> None:
    sql = """CREATE EXTENSION "uuid-ossp";
        CREATE TABLE t (a int, b date DEFAULT random('2020-01-01'::date, '2021-01-01'::date));
        CREATE TABLE u (a int, b uuid DEFAULT uuid_generate_v4());""" + copies("t (a)", "u (a)")
    assert [write.verdict for write in checked(sql).writes] == ["single", "single"]


def test_only_an_input_from_19_chooses_it() -> None:
    assert pgmulti.check(pgmulti.Source("x.sql", SCHEMA)).profile == "pg18"
    dump = f"-- Dumped from database version 19beta2\n{SCHEMA}-- PostgreSQL database dump complete\n"
    result = pgmulti.check(pgmulti.Source("x.sql", dump))
    assert (result.profile, list(result.diagnostics)) == ("pg19", [])


@pytest.fixture(scope="module")
def build() -> Iterator[Server]:
    with running(builds.installation("pg19")) as server:
        yield server


def test_the_build_has_that_syntax_and_refuses_the_typos(build: Server) -> None:
    """In a failed transaction, the server parses a statement and runs nothing."""
    with psycopg.connect(build.dsn()) as connection:
        with pytest.raises(psycopg.errors.DivisionByZero):
            connection.execute("SELECT 1 / 0")
        for sql in (*NEWER, *TYPOS):
            with pytest.raises(psycopg.errors.SyntaxError if sql in TYPOS else psycopg.errors.InFailedSqlTransaction):
                connection.execute(sql)


def test_a_snapshot_of_the_build(build: Server, tmp_path: Path) -> None:
    snapshot = tmp_path / "snapshot.json"
    with build.scratch() as database:
        build.psql(
            f"""{SCHEMA}{EXCEPT}
            CREATE PROPERTY GRAPH g VERTEX TABLES (t);
            CREATE VIEW v AS SELECT * FROM GRAPH_TABLE (g MATCH (x IS t) COLUMNS (x.a));
            CREATE TABLE u (a int, b date DEFAULT random('2020-01-01'::date, '2021-01-01'::date));""",
            database,
        )
        snapshot.write_text(run("snapshot", build.dsn(database)).stdout)
    assert json.loads(snapshot.read_text())["server_version"] // 10000 == 19
    document = report("check", "-", "--schema", snapshot, sql=copies("t", "p", "u (a)"))
    assert document["profile"] == "pg19"
    assert [write["verdict"] for write in document["writes"]] == ["multi", "multi", "single"]
    text = run("replication", "-", "--schema", snapshot, sql="SELECT 1;").stdout
    assert "public.t\n" in text and "public.p" not in text
