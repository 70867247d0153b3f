"""What has not been seen is named, with the way to supply it; and supplying it settles the verdict."""

from pathlib import Path

import pytest

import pgmulti
from support.command_line import report, run, verdicts

COPY = "COPY t (a) FROM 'rows';"
ZONED = "CREATE TABLE t (a timestamp); ALTER TABLE t ALTER a TYPE timestamptz;"


def assert_unknown(sql: str, rule: str, name: str, advice: str, *options: str) -> None:
    document = report("check", "-", *options, sql=sql)
    [write] = document["writes"]
    [reason] = [each for each in write["reasons"] if each["rule"] != "no-multi-insert-path"]
    assert (write["verdict"], reason["rule"]) == ("unknown", rule)
    assert name in reason["message"] and advice in reason["advice"]
    assert [(each["rule"], each["severity"]) for each in document["diagnostics"]] == [(rule, "note")]
    done = run("check", "-", *options, sql=sql)
    assert done.returncode == 0
    assert f"why: {reason['message']}\n  help: {reason['advice']}\n" in done.stdout


@pytest.mark.parametrize(
    ("ddl", "rule", "name", "advice", "schema", "verdict"),
    [
        ("", "unknown-table", "table t", "--schema", "CREATE TABLE t (a int);", "multi"),
        (
            "CREATE TABLE t (a int, b int DEFAULT next_key(1));",
            "unknown-function",
            "next_key(int4)",
            "CREATE FUNCTION",
            "CREATE FUNCTION next_key(int) RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN 1; END';",
            "multi",
        ),
        (
            "CREATE TABLE t (a int, b uuid DEFAULT uuid_generate_v4());",
            "unknown-function",
            "uuid_generate_v4()",
            "extension uuid-ossp",
            'CREATE EXTENSION "uuid-ossp";',
            "single",
        ),
        (
            "CREATE TABLE t (a int, b ticket);",
            "unknown-type",
            "type ticket",
            "CREATE DOMAIN",
            "CREATE DOMAIN ticket AS float8 DEFAULT random();",
            "single",
        ),
    ],
)
def test_unseen_objects(ddl: str, rule: str, name: str, advice: str, schema: str, verdict: str, tmp_path: Path) -> None:
    assert_unknown(ddl + COPY, rule, name, advice)
    (tmp_path / "schema.sql").write_text(schema)
    assert verdicts("-", "--schema", tmp_path, sql=ddl + COPY) == [verdict]


def test_a_built_in_of_a_later_version() -> None:
    sql = "CREATE TABLE t (a int, b uuid DEFAULT uuidv7());" + COPY
    assert_unknown(sql, "unknown-function", "uuidv7()", "from PostgreSQL 18: check --profile", "--profile", "pg17")
    assert verdicts("-", sql=sql) == ["single"]


def test_another_wrapper() -> None:
    sql = "CREATE SERVER s FOREIGN DATA WRAPPER mysql_fdw; CREATE FOREIGN TABLE t (a int) SERVER s;" + COPY
    assert_unknown(sql, "unknown-wrapper", "mysql_fdw", "the wrapper's documentation")


def test_the_time_zone() -> None:
    assert_unknown(ZONED, "unknown-setting", "time zone", "--set timezone=")
    assert verdicts("-", "--set", "timezone=UTC", sql=ZONED) == []
    assert verdicts("-", "--set", "timezone=Europe/Oslo", sql=ZONED) == ["single"]


def test_no_trigger_seen_is_not_no_trigger() -> None:
    assert verdicts("-", sql="ALTER TABLE t ADD b int;" + COPY) == ["unknown"]


def test_a_known_blocker_beats_unknown() -> None:
    sql = "CREATE TABLE t (a int, b int DEFAULT next_key(), c float8 DEFAULT random());" + COPY
    assert verdicts("-", sql=sql) == ["single"]


def test_what_the_write_does_not_use_does_not_matter() -> None:
    assert verdicts("-", sql="CREATE TABLE t (a ticket DEFAULT next_key());" + COPY) == ["multi"]


TOUCH = "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION touch();"
PLAIN = "CREATE TABLE t (a int);"
RANDOM = "CREATE TABLE t (a int, b float8 DEFAULT random());"
FUNCTION = "CREATE FUNCTION {} RETURNS int LANGUAGE plpgsql {} AS 'BEGIN RETURN 1; END';"
PARTITIONED = "CREATE TABLE t (a int) PARTITION BY LIST (a); CREATE TABLE t1 PARTITION OF t DEFAULT;"


def perhaps(sql: str) -> str:
    return f"\n\\if :unset\n{sql}\n\\endif\n"


@pytest.mark.parametrize(
    ("ddl", "verdict"),
    [
        # An unseen function may be inlined, and then drop its argument.
        ("CREATE TABLE t (a int, b int DEFAULT unseen(random()));", "unknown"),
        # It may also give NULL, which takes a strict call with it.
        ("CREATE TABLE t (a int, b int DEFAULT unseen() + random());", "unknown"),
        ("CREATE TABLE t (a int, b text DEFAULT concat(unseen(), random()));", "single"),
        ("CREATE TABLE t (a int, b int DEFAULT unseen(), c float8 DEFAULT random());", "single"),
        # CASCADE through what has not been seen.
        (PLAIN + TOUCH + "DROP FUNCTION IF EXISTS touch() CASCADE;", "unknown"),
        (PLAIN + TOUCH + "DROP FUNCTION IF EXISTS other() CASCADE; DROP TABLE IF EXISTS old CASCADE;", "single"),
        ("CREATE TABLE t (a int, b mood DEFAULT random()::text::mood); DROP TYPE mood CASCADE;", "unknown"),
        (RANDOM + "DROP TYPE mood CASCADE;", "single"),
        (
            FUNCTION.format("f(mood)", "") + "CREATE CAST (mood AS int) WITH FUNCTION f(mood);"
            "CREATE TABLE t (a int, b int DEFAULT 'sad'::mood::int);",
            "single",
        ),
        # Statements that do not parse.
        (PLAIN + "CREATE SCHEMA s; SET search_path = s,, public;", "unknown"),
        (PLAIN + "BEGIN TRAN;" + TOUCH + "ROLLBACK;", "unknown"),
        (FUNCTION.format("touch()", "") + PLAIN + TOUCH + "DROP FUNCTION touch(,) CASCADE;", "unknown"),
        (
            FUNCTION.format("f(text)", "STABLE")
            + FUNCTION.format("f(int)", "VOLATIL,")
            + "CREATE TABLE t (a int, b int DEFAULT f('1'));",
            "unknown",
        ),
        ("CREATE TABLE t (a int,);" + RANDOM.replace("TABLE", "TABLE IF NOT EXISTS"), "unknown"),
        (PARTITIONED + "CREATE TABLE t2 PARTITION OF t FOR VALUE IN (2);" + TOUCH.replace(" t ", " t2 "), "mixed"),
        (RANDOM + "ALTER FUNCTION random() STABEL;", "unknown"),
        (RANDOM + "BEGIN; CREATE TEMP TABLE t (a int) ON COMMIT DROP; COMMIT TRAN;", "unknown"),
        (RANDOM + "BEGIN TRAN; CREATE TEMP TABLE t (a int) ON COMMIT DROP;", "unknown"),
        (RANDOM + "BEGIN TRAN; CREATE TEMP TABLE t (a int) ON COMMIT DROP; COMMIT;", "single"),
        # Statements that may not have run.
        (RANDOM + "BEGIN; CREATE TEMP TABLE t (a int) ON COMMIT DROP;" + perhaps("COMMIT;"), "unknown"),
        (
            PLAIN + TOUCH + perhaps(TOUCH.replace("CREATE", "CREATE OR REPLACE").replace("INSERT", "UPDATE")),
            "unknown",
        ),
        (PLAIN + TOUCH + perhaps(TOUCH.replace("CREATE", "CREATE OR REPLACE")), "single"),
        (
            "CREATE DOMAIN d AS float8 DEFAULT random(); CREATE TABLE t (a int, b d DEFAULT 0);"
            + perhaps("ALTER TABLE t ALTER b DROP DEFAULT;"),
            "unknown",
        ),
        (RANDOM + perhaps("CREATE TEMP TABLE t (a int);"), "unknown"),
        (
            PLAIN
            + "CREATE TABLE p (a int) PARTITION BY LIST (a);"
            + TOUCH.replace(" t ", " p ")
            + perhaps("ALTER TABLE p ATTACH PARTITION t DEFAULT;"),
            "unknown",
        ),
        (
            PARTITIONED + perhaps("CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);" + TOUCH.replace(" t ", " t2 ")),
            "unknown",
        ),
        (
            PLAIN + "CREATE FUNCTION set_up() RETURNS void LANGUAGE sql AS $$SELECT unseen('t')$$; SELECT set_up();",
            "unknown",
        ),
    ],
)
def test_what_is_hidden_puts_in_doubt_just_what_it_may_change(ddl: str, verdict: str) -> None:
    assert [write.verdict for write in pgmulti.check(pgmulti.Source("m.sql", ddl + COPY)).writes] == [verdict]


def test_a_rewrite_is_in_doubt_if_the_only_partition_is() -> None:
    script = """CREATE TABLE p (a int, b int) PARTITION BY LIST (a);
\\if {condition}
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
\\endif
ALTER TABLE p ALTER b TYPE bigint;"""
    for condition, verdict in (("true", "single"), (":unset", "unknown")):
        [write] = pgmulti.check(pgmulti.Source("a.sql", script.format(condition=condition))).writes
        assert write.verdict == verdict
