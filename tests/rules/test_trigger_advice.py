"""A BEFORE ROW trigger gets advice by what it does, and the SQL keeps rows and errors on a real server."""

from pathlib import Path

import pytest

import pgmulti
from support.cases import JUDGED, Case
from support.command_line import run
from support.postgres import Server
from support.wal import observe

TABLE = "CREATE TABLE t (a int, b int DEFAULT 5, c text, at timestamptz DEFAULT now(), bare timestamp)"
COPY = "COPY t (a) FROM stdin;\n1\n2\n3\n4\n\\.\n"
TOUCH = "NEW.at := now(); RETURN NEW"
POSITIVE = "IF NEW.a < 0 THEN RAISE 'bad %', NEW.a USING ERRCODE = '23514'; END IF; RETURN NEW"
PARTITIONED = f"{TABLE} PARTITION BY LIST (a); CREATE TABLE t1 PARTITION OF t DEFAULT"
CHILD = f"{TABLE}; CREATE TABLE t1 () INHERITS (t)"


def trigger(body, events="INSERT OR UPDATE", when="", name="g", on="t", arguments=""):
    return f"""CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; END$$;
        CREATE TRIGGER {name} BEFORE {events} ON {on} FOR EACH ROW {when} EXECUTE PROCEDURE {name}({arguments});"""


def schema(*arguments, table=TABLE, **options):
    return f"{table}; CREATE TABLE u (a int); {trigger(*arguments, **options)}"


def reasons(ddl, write=COPY, profile="pg18"):
    found = pgmulti.check(pgmulti.Source("load.sql", write), schema=pgmulti.Source("ddl.sql", ddl), profile=profile)
    return found.writes[-1].reasons


def verdict(server, ddl, write):
    seen = observe(server, Case("advice", Path(__file__), 1, f"{ddl}\n{JUDGED}\n{write}"))
    return seen.verdict or seen.rejection


# The oldest version that takes the schema, and the schema.
WITH_SQL = {
    "touch": (10, schema("NEW.at = CURRENT_TIMESTAMP; RETURN NEW")),
    "fills nulls": (
        10,
        schema("IF NEW.b IS NULL THEN NEW.b := 5; END IF; NEW.at := coalesce(NEW.at, now()); RETURN NEW"),
    ),
    "a domain's default": (
        10,
        "CREATE DOMAIN moment AS timestamptz DEFAULT CURRENT_TIMESTAMP;"
        + schema(
            "IF NEW.at IS DISTINCT FROM now() THEN NEW.at = now(); END IF; RETURN NEW",
            table=TABLE.replace("timestamptz DEFAULT now()", "moment"),
        ),
    ),
    "no default yet": (10, schema("NEW.bare := transaction_timestamp(); RETURN NEW")),
    "no default yet, only on insert": (10, schema("NEW.bare := now(); RETURN NEW", "INSERT")),
    "work only on update": (
        10,
        schema("IF TG_OP = 'UPDATE' THEN NEW.b := OLD.b + 1; END IF; RETURN NEW", "INSERT OR UPDATE OF a"),
    ),
    "validates": (10, schema(POSITIVE, "INSERT")),
    "validates with a condition and arguments": (
        10,
        schema("RAISE '%', TG_ARGV[0]", when="WHEN (NEW.a -- sign\n < 0)", arguments="'it''s bad'"),
    ),
    "two triggers": (10, schema(TOUCH) + trigger(POSITIVE, name="h")),
    "renamed and quoted": (
        10,
        schema(TOUCH, name='"Odd ""one"""', on="old", table=TABLE.replace(" t ", " old "))
        + 'ALTER TABLE old RENAME TO t; ALTER TRIGGER "Odd ""one""" ON t RENAME TO "select";',
    ),
    "partition's": (12, schema(TOUCH, table=PARTITIONED, on="t1")),
    "parent's": (13, schema(POSITIVE, table=PARTITIONED) + trigger("NEW.bare := now(); RETURN NEW", name="h")),
}
ROWS = "SELECT a, b, c, at = now(), bare = now() FROM t ORDER BY a;"
EXERCISE = f"""\\set ON_ERROR_STOP off
\\set VERBOSITY verbose
BEGIN;
{COPY}{ROWS} COMMIT;
BEGIN; UPDATE t SET a = a + 10 WHERE a = 1; UPDATE t SET c = 'x' WHERE a = 2; {ROWS} COMMIT;
COPY t (a) FROM stdin;\n5\n-6\n\\.
UPDATE t SET a = -1;
{ROWS}"""


def behaviour(server, ddl):
    with server.scratch() as database:
        done = server.psql(f"{ddl}\n{EXERCISE}", database)
    return done.stdout, [line.partition("ERROR:")[2] for line in done.stderr.splitlines() if "ERROR:" in line]


@pytest.mark.parametrize("name", WITH_SQL)
def test_the_load_batches_with_the_same_rows_and_errors(server: Server, name):
    oldest, ddl = WITH_SQL[name]
    if server.major >= oldest:
        sql = " ".join(reason.sql for reason in reasons(ddl, profile=f"pg{server.major}"))
        assert (verdict(server, ddl, COPY), verdict(server, ddl + sql, COPY)) == ("single", "multi"), sql
        before = behaviour(server, ddl)
        assert before[0] and bool(before[1]) == ("RAISE" in ddl)
        assert behaviour(server, ddl + sql) == before


KEEP, COMPUTE = 'keep "g"', "keep it, unless the loader and every other writer"
WORDS_ONLY = {
    "redundant": (schema(TOUCH, "INSERT"), "the table can do without it"),
    "another value than the default": (schema("NEW.b := 6; RETURN NEW"), COMPUTE),
    "rounded time": (schema("NEW.at := CURRENT_TIMESTAMP(0); RETURN NEW"), COMPUTE),
    "under a condition": (schema(TOUCH, when="WHEN (NEW.a > 0)"), COMPUTE),
    "after an early return": (schema(f"IF NEW.a > 0 THEN RETURN NEW; END IF; {TOUCH}"), COMPUTE),
    "a partition with another default": (
        schema(TOUCH, table=f"{PARTITIONED}; ALTER TABLE t1 ALTER at SET DEFAULT '2020-01-01'"),
        COMPUTE,
    ),
    "a default would reach a child": (schema("NEW.bare := now(); RETURN NEW", table=CHILD), COMPUTE),
    "derives": (schema("NEW.b := NEW.a * 2; RETURN NEW"), "generated column"),
    "derives once": (schema("NEW.b := NEW.a * 2; RETURN NEW", "INSERT"), COMPUTE),
    "derives by time zone": (schema("NEW.bare := NEW.at; RETURN NEW"), COMPUTE),
    "normalises": (schema("NEW.c := lower(NEW.c); RETURN NEW"), COMPUTE),
    "routes": (schema("INSERT INTO t1 VALUES (NEW.*); RETURN NULL", table=CHILD), "declarative partitions"),
    "routes by name": (
        schema("EXECUTE format('INSERT INTO %I SELECT $1.*', 't' || NEW.a) USING NEW; RETURN NULL", table=CHILD),
        "declarative partitions",
    ),
    "diverts": (schema("INSERT INTO u VALUES (NEW.a); RETURN NULL", table=CHILD), "other rows"),
    "looks up": (schema("IF EXISTS (SELECT FROM u) THEN RAISE 'no'; END IF; RETURN NEW"), "other rows"),
    "looks up in a function": (
        schema("IF n() > 0 THEN RAISE 'no'; END IF; RETURN NEW")
        + "CREATE FUNCTION n() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM t';",
        "other rows",
    ),
    "refuses": (schema("RAISE 'read only'"), "refuses every row"),
    "compares with another value": (
        schema("IF NEW.b IS DISTINCT FROM 6 THEN NEW.b := 5; END IF; RETURN NEW"),
        COMPUTE,
    ),
    "skips rows": (schema("IF NEW.a < 0 THEN RETURN NULL; END IF; RETURN NEW"), KEEP),
    "notifies": (schema(f"PERFORM pg_notify('c', 'x'); {TOUCH}"), KEEP),
    "logs": (schema(f"RAISE NOTICE 'row'; {TOUCH}"), KEEP),
    "catches": (schema(f"{POSITIVE}; EXCEPTION WHEN OTHERS THEN RETURN NULL"), KEEP),
    "asks when it fires": (schema("IF TG_WHEN <> 'BEFORE' THEN RAISE 'no'; END IF; RETURN NEW"), KEEP),
    "unseen function": (schema("IF elsewhere(NEW.a) THEN RAISE 'no'; END IF; RETURN NEW"), KEEP),
    "changes and validates": (schema(f"NEW.at := now(); {POSITIVE}"), KEEP),
    "validates what a later trigger sets": (
        schema(POSITIVE) + trigger("NEW.a := -NEW.a; RETURN NEW", name="h"),
        "order",
    ),
    "renamed column": (schema(TOUCH, "INSERT OR UPDATE OF c") + "ALTER TABLE t RENAME c TO d;", KEEP),
    "disabled": (schema(TOUCH) + "ALTER TABLE t DISABLE TRIGGER g;", "in one transaction"),
}


@pytest.mark.parametrize("name", WORDS_ONLY)
def test_there_is_no_sql_where_rows_or_errors_could_change(name):
    ddl, words = WORDS_ONLY[name]
    reason = reasons(ddl)[0]
    assert words in reason.advice and not reason.sql


@pytest.mark.parametrize("off", ["ALTER TABLE t DISABLE TRIGGER g;", "SET session_replication_role = replica;"])
@pytest.mark.parametrize("kind", ["row", "transition table"])
def test_a_trigger_that_is_off_is_dropped_and_restored_in_one_transaction(server: Server, kind, off):
    if kind == "row":
        table = f"{TABLE}; ALTER TABLE t ADD UNIQUE (a), ADD FOREIGN KEY (a) REFERENCES t (a) INITIALLY DEFERRED"
        ddl = schema("RETURN NULL", "INSERT OR UPDATE OF b, a", "WHEN (NEW.a > 0)", arguments="x, 1", table=table)
    elif server.major >= 12:
        ddl = f"""{schema("RETURN NULL", on="u", table=PARTITIONED)}
            CREATE TRIGGER g AFTER INSERT ON t REFERENCING NEW TABLE AS "New" EXECUTE PROCEDURE g();"""
    else:
        return
    found = pgmulti.check(pgmulti.Source("load.sql", f"{ddl}{off}\n{COPY}"), profile=f"pg{server.major}")
    [sql] = [each.sql for each in found.diagnostics if each.rule == "disabled-trigger-blocks"]
    assert sql.startswith("BEGIN; DROP TRIGGER") and sql.endswith("COMMIT;")
    load = sql.replace("/* the COPY */", f"\n{COPY}")
    assert [verdict(server, ddl + off, each) for each in (COPY, load)] == ["single", "multi"]
    state = "SELECT a FROM t; SELECT pg_get_triggerdef(oid), tgenabled FROM pg_trigger WHERE tgname = 'g' ORDER BY 1;"
    states = []
    for each in (COPY, load):
        with server.scratch() as database:
            states.append(server.psql(f"{ddl}{off}\n{each}\n{state}", database).stdout)
    assert states[0] == states[1] and states[0].startswith("1\n2\n3\n4\nCREATE TRIGGER")


def test_a_trigger_that_fires_on_a_replica_is_not_taken_to_be_off():
    off = "ALTER TABLE t ENABLE ALWAYS TRIGGER g; SET session_replication_role = replica;"
    found = pgmulti.check(pgmulti.Source("load.sql", f"{schema(POSITIVE)}{off}\n{COPY}"))
    assert found.writes[0].verdict == "single"
    assert "disabled-trigger-blocks" not in [each.rule for each in found.diagnostics]


def test_a_load_that_supplies_the_column_must_first_leave_it_out():
    [reason] = reasons(schema(TOUCH), "COPY t FROM stdin;")
    assert 'first leave "at" out' in reason.advice and not reason.sql


def test_generated_columns_are_not_advised_before_they_exist():
    [reason] = reasons(WORDS_ONLY["derives"][0], profile="pg11")
    assert "generated" not in reason.advice and "loader" in reason.advice


@pytest.mark.parametrize("form", ["dump", "snapshot"])
def test_a_dump_and_a_snapshot_get_the_advice_of_the_migration(newest_server: Server, tmp_path, form):
    ddl = WITH_SQL["fills nulls"][1] + trigger(POSITIVE, when="WHEN (NEW.a <> 0)", name="h")
    path = tmp_path / ("schema.sql" if form == "dump" else "snapshot.json")
    with newest_server.scratch() as database:
        newest_server.psql(ddl, database)
        if form == "dump":
            newest_server.run("pg_dump", "--schema-only", "--file", path, database)
        else:
            run("snapshot", newest_server.dsn(database), "--output", path)
    found = [reason for table in pgmulti.tables(path).tables for reason in table.reasons]
    assert [each.advice for each in found] == [each.advice for each in reasons(ddl)]
    assert verdict(newest_server, ddl + " ".join(each.sql for each in found), COPY) == "multi"
