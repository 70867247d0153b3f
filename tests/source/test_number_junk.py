"""A number that runs into a word is read as the profile's release reads it."""

import pytest

import pgmulti
from support.postgres import Server

TABLE = "CREATE TABLE t (a int, b text);\n"
STATEMENTS = [
    "UPDATE t SET a = 0WHERE a IS NULL",
    "SELECT 1AS x, 2.AS y, .5AS z",
    "SELECT 1.5e3FROM t",
    "SELECT 1e+3FROM t",
    "SELECT CASE WHEN a = 1THEN 2ELSE 3END FROM t",
    "SELECT 1e",
    "SELECT 1é",
    "PREPARE p (bool) AS SELECT $1AND true",
    "SELECT 0x1, 0b1, 0o7",
    "SELECT 0x",
    "SELECT 1_000",
    "SELECT 1_000 + 1",
    "INSERT INTO t (a) VALUES (0x1)",
    "INSERT INTO t (a) VALUES (1_000)",
    "INSERT INTO t (a) SELECT 1_000",
    "ALTER TABLE t ADD c int DEFAULT 1_000",
    "ALTER TABLE t ADD d int DEFAULT 0NOT NULL",
    """SELECT '1a', $$2b$$, a AS "3c", t1a.a AS x$1y /* 4d */, 1e3 FROM t t1a""",
]


def test_the_server_agrees_on_what_is_a_syntax_error(server: Server) -> None:
    script = TABLE + "".join(f"{each};\n" for each in STATEMENTS)
    with server.scratch() as database:
        refused = {each for each in STATEMENTS if server.psql(f"BEGIN; {TABLE}{each};", database, check=False).stderr}
    report = pgmulti.check(pgmulti.Source("a.sql", script), profile=f"pg{server.major}")
    assert {STATEMENTS[each.line - 2] for each in report.diagnostics if each.rule == "syntax-error"} == refused


@pytest.mark.parametrize(
    "sql",
    [
        "ALTER TABLE t ADD c float DEFAULT random() * 2NOT NULL",
        "ALTER TABLE t ADD c float DEFAULT random() * :tail",
        "DO $$BEGIN IF 1=1THEN ALTER TABLE t ADD c float DEFAULT random() * 2NOT NULL; END IF; END$$",
        "DO 'BEGIN EXECUTE ''ALTER TABLE t ADD c float DEFAULT random() * 2NOT NULL''; END'",
        "CREATE FUNCTION f(int) RETURNS float LANGUAGE sql AS 'SELECT length(''1a'') + random() * $1AS x';"
        "ALTER TABLE t ADD c float DEFAULT f(1)",
    ],
)
def test_such_statements_take_effect_up_to_14(sql: str) -> None:
    source = pgmulti.Source("a.sql", f"{TABLE}{sql};")
    report = pgmulti.tables(source, profile="pg14", variables={"tail": "2NOT NULL CHECK (c > 0OR true)"})
    assert [table.verdict for table in report.tables] == ["single"]
    assert {each.rule for each in report.diagnostics} == {"volatile-default"}
