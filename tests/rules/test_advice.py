"""The SQL in a piece of advice does on a real server what the advice says."""

from pathlib import Path

import pytest

from support.cases import JUDGED, Case
from support.migrations import EARLIER, diagnostics, trigger
from support.postgres import Server
from support.wal import observe

ROWS = "FROM stdin;\n1\n1\n1\n1\n\\.\n"
COPY = f"COPY t (a) {ROWS}"
ODD = '"Odd ""one"""'
PARTITIONED = "CREATE TABLE p (a int, b int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);"
DOMAIN = "CREATE DOMAIN d AS float8 DEFAULT random();"


def default_calls(body: str) -> str:
    return f"""CREATE SEQUENCE s; CREATE FUNCTION f(x int) RETURNS int LANGUAGE plpgsql AS $$BEGIN {body}; END$$;
        ALTER TABLE t ALTER b SET DEFAULT f(1);"""


# The oldest version on which the advice is given, the schema, and the write.
BLOCKED = {
    "trigger": (10, trigger(), COPY),
    "two triggers and a default": (10, f"{trigger()} {trigger(name='h')} {default_calls('RETURN random()')}", COPY),
    "quoted names": (
        10,
        f"CREATE TABLE {ODD} (a int, {ODD} int DEFAULT random()); {trigger(ODD, ODD)}",
        f"COPY {ODD} (a) {ROWS}",
    ),
    "disabled trigger": (10, f"{trigger()} ALTER TABLE t DISABLE TRIGGER g;", COPY),
    "clock": (10, "ALTER TABLE t ADD z timestamptz NOT NULL DEFAULT clock_timestamp();", COPY),
    "stable": (10, default_calls("RETURN x + (SELECT count(*) FROM u)"), COPY),
    "domain": (10, f"{DOMAIN} ALTER TABLE t ADD z d;", COPY),
    "default over a domain's": (10, f"{DOMAIN} ALTER TABLE t ADD z d DEFAULT random() + 1;", COPY),
    "partition's trigger": (12, PARTITIONED + trigger("p1"), f"COPY p (a) {ROWS}"),
    "parent's trigger": (13, PARTITIONED + trigger("p"), f"COPY p (a) {ROWS}"),
    "cloned trigger": (13, PARTITIONED + trigger("p"), f"COPY p1 (a) {ROWS}"),
    "transition table": (
        12,
        f"{PARTITIONED} CREATE TRIGGER g AFTER INSERT ON p REFERENCING NEW TABLE n EXECUTE PROCEDURE stamp();",
        f"COPY p (a) {ROWS}",
    ),
    **{
        f"batch size {name}": (
            16,
            f"""CREATE EXTENSION postgres_fdw; CREATE SCHEMA remote; CREATE TABLE remote.r (a int);
            CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'scratch'{of_server});
            CREATE USER MAPPING FOR CURRENT_USER SERVER far;
            CREATE FOREIGN TABLE r (a int) SERVER far OPTIONS (schema_name 'remote'{of_table});""",
            f"COPY r {ROWS}",
        )
        for name, of_server, of_table in [
            ("unset", "", ""),
            ("of the server", ", batch_size '1'", ""),
            ("of the table", "", ", batch_size '1'"),
        ]
    },
}


def verdict(server: Server, setup: str, write: str) -> str:
    seen = observe(server, Case("advice", Path(__file__), 1, f"{EARLIER}{setup}\n{JUDGED}\n{write}"))
    return seen.verdict or seen.rejection


def advised(write: str, schema: str, profile: str = "pg18") -> str:
    found = diagnostics(write, schema, profile=profile)
    return " ".join(dict.fromkeys(each.sql for one in found for each in (one, *one.causes) if each.sql))


@pytest.mark.parametrize("name", BLOCKED)
def test_the_write_batches_afterwards(server: Server, name: str) -> None:
    oldest, schema, write = BLOCKED[name]
    if server.major >= oldest:
        sql = advised(write, schema, f"pg{server.major}")
        assert (verdict(server, schema, write), verdict(server, schema + sql, write)) == ("single", "multi"), sql


def test_the_copy_in_place_of_an_insert_batches(server: Server) -> None:
    sql = advised(f"INSERT INTO u VALUES {', '.join(['(1)'] * 100)};", "", f"pg{server.major}")
    assert verdict(server, "", sql + ROWS.removeprefix("FROM stdin;")) == "multi"


def test_stable_is_advised_where_the_body_shows_it() -> None:
    assert advised(COPY, default_calls("RETURN x + 1")) == "ALTER FUNCTION public.f(int4) STABLE;"


@pytest.mark.parametrize(
    "body",
    [
        "RETURN random()",
        "RETURN nextval('s')",
        "RETURN count(*) FROM t",
        "RETURN defined_elsewhere()",
        "INSERT INTO u VALUES (1); RETURN 1",
        "WITH gone AS (DELETE FROM u RETURNING a) SELECT count(*) INTO x FROM gone; RETURN x",
        "SELECT a INTO x FROM u FOR UPDATE; RETURN x",
        "EXECUTE current_setting('my.query') INTO x; RETURN x",
        "SET LOCAL work_mem = '1MB'; RETURN 1",
        "LOCK u; RETURN 1",
        "NOTIFY loaded; RETURN 1",
        "DECLARE y int := random(); BEGIN RETURN y; END",
        "RETURN a FROM dice",
    ],
)
def test_stable_is_not_advised_otherwise(body: str) -> None:
    [found] = diagnostics(COPY, "CREATE VIEW dice AS SELECT random() AS a;" + default_calls(body))
    assert "STABLE" not in found.causes[0].advice + found.causes[0].sql


@pytest.mark.parametrize("column", ["float8 NOT NULL", "float8 PRIMARY KEY", "required"])
def test_a_required_column_keeps_its_default(column: str) -> None:
    schema = f"CREATE DOMAIN required AS float8 NOT NULL; ALTER TABLE t ADD z {column} DEFAULT random();"
    assert advised(COPY, schema) == ""


def test_the_combined_alter_rewrites_once(server: Server) -> None:
    apart = (
        "ALTER TABLE t ALTER a TYPE bigint;\nALTER TABLE t ADD z serial;\nALTER TABLE t ALTER b TYPE text USING b + 1;"
    )
    watch = """INSERT INTO t VALUES (1, 2, 'c');
        CREATE FUNCTION tell() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'rewritten'; END$$;
        CREATE EVENT TRIGGER tell ON table_rewrite EXECUTE PROCEDURE tell();"""
    outcomes = []
    for sql in (apart, advised(apart, "", f"pg{server.major}")):
        with server.scratch() as database:
            done = server.psql(f"{EARLIER}{watch}{sql} SELECT *, pg_typeof(a), pg_typeof(b) FROM t;", database)
        outcomes.append((done.stderr.count("rewritten"), done.stdout))
    assert outcomes == [(3, "1|3|c|1|bigint|text\n"), (1, "1|3|c|1|bigint|text\n")]
