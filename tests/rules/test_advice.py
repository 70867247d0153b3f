"""The SQL in a piece of advice does on a real server what the advice says."""

from pathlib import Path

import pytest

import pgmulti
from support.cases import JUDGED, Case
from support.migrations import EARLIER, diagnostics
from support.postgres import Server
from support.wal import observe

ROWS = "FROM stdin;\n1\n1\n1\n1\n\\.\n"
COPY = f"COPY t (a) {ROWS}"


def default_calls(body: str) -> str:
    return f"""CREATE SEQUENCE s; CREATE FUNCTION f(x int) RETURNS int LANGUAGE plpgsql AS $$BEGIN {body}; END$$;
        ALTER TABLE t ALTER b SET DEFAULT f(1);"""


# The oldest version on which the advice is given, the schema, and the write.
BLOCKED = {
    "stable": (10, default_calls("RETURN x + (SELECT count(*) FROM u)"), COPY),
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
    sql = advised(f"INSERT INTO u VALUES {', '.join(['(1)'] * 1000)};", "", f"pg{server.major}")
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


@pytest.mark.parametrize(
    ("column", "has_identity"),
    [("uuid DEFAULT md5(random()::text)::uuid", False), ("d", False), ("bigint NOT NULL DEFAULT random()", True)],
)
def test_a_volatile_default_is_kept_and_supplied(column: str, has_identity: bool) -> None:
    [found] = diagnostics(COPY, f"CREATE DOMAIN d AS int DEFAULT random(); ALTER TABLE t ADD z {column};")
    [cause] = found.causes
    assert cause.sql == "COPY t (a, z) FROM stdin;"
    assert "the loader must make the value" in cause.advice and ("identity" in cause.advice) == has_identity


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        ("\\copy t(a) from data/a--1.csv csv header", '\\copy t(a, y, "Z z") from data/a--1.csv csv header'),
        ("COPY t (\n  a -- key)\n) FROM '/a' (FORMAT csv);", """COPY t ( a, y, "Z z") FROM '/a' (FORMAT csv);"""),
    ],
)
def test_the_copy_keeps_its_options_and_gets_every_volatile_column(write: str, expected: str) -> None:
    schema = 'ALTER TABLE t ADD y int DEFAULT random(), ADD n serial, ADD "Z z" int DEFAULT random();'
    assert advised(write, schema) == expected


def test_the_copy_with_the_column_batches_and_stores_the_same_rows(server: Server) -> None:
    schema = 'ALTER TABLE t ADD "Z z" int NOT NULL DEFAULT 7 + floor(random());'
    audited = pgmulti.tables(pgmulti.Source("schema.sql", EARLIER + schema), profile=f"pg{server.major}")
    [of_table] = [reason.sql for table in audited.tables for reason in table.reasons]
    loads = [
        COPY,
        advised(COPY, schema) + "\n" + "1\t7\n" * 4 + "\\.\n",
        of_table + "\n" + "1\t\\N\t\\N\t7\n" * 4 + "\\.\n",
    ]
    assert [verdict(server, schema, load) for load in loads] == ["single", "multi", "multi"]
    for load in loads:
        with server.scratch() as database:
            assert server.psql(f"{EARLIER}{schema}\n{load}TABLE t;", database).stdout == "1|||7\n" * 4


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
