"""DDL that a statement sets off without showing it: in unseen helpers, event triggers and triggers."""

import pytest

import pgmulti
from pgmulti.cli import main

SCHEMA = """CREATE TABLE crate (n int); CREATE TABLE pallet (n int);
CREATE TABLE log (what text, table_name text);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
"""
ALL = {"crate", "pallet", "log"}
GUARD = "CREATE TRIGGER g BEFORE INSERT ON {} FOR EACH ROW EXECUTE PROCEDURE f()"
GUARD_CRATE = f"DROP TRIGGER IF EXISTS g ON crate; {GUARD.format('crate')};"
GUARD_SUBJECT = f"""FOR r IN SELECT * FROM pg_event_trigger_ddl_commands() WHERE object_type = 'table' LOOP
    EXECUTE format('{GUARD.format("%s")}', r.object_identity); END LOOP;"""
BLOCKED = "SELECT DISTINCT tgrelid::regclass FROM pg_trigger WHERE tgname = 'g'"


def not_batching(script, schema=SCHEMA):
    given = pgmulti.Source("schema.sql", schema) if isinstance(schema, str) else schema
    report = pgmulti.tables(pgmulti.Source("m.sql", script), schema=given)
    assert not [found for found in report.diagnostics if found.severity == "error"]
    return {table.target.removeprefix("public.") for table in report.tables if table.verdict != "multi"}


@pytest.mark.parametrize(
    ("script", "doubted"),
    [
        ("SELECT helper(tablename) FROM pg_tables WHERE schemaname = 'public';", ALL),
        ("SELECT helper(tablename) FROM pg_tables WHERE tablename LIKE 'cr%';", {"crate"}),
        ("SELECT helper(c.oid::regclass) FROM pg_class c WHERE relname = 'crate';", {"crate"}),
        ("SELECT helper(x) FROM (VALUES ('crate'), ('log')) q (x);", {"crate", "log"}),
        ("SELECT count(helper(x)) FROM unnest(ARRAY['crate']) x;", {"crate"}),
        ("SELECT helper(ARRAY['crate', 'log']);", {"crate", "log"}),
        ("SELECT CASE WHEN true THEN helper('crate') END;", {"crate"}),
        ("SELECT * FROM (VALUES ('crate')) q (x), LATERAL helper(x);", {"crate"}),
        ("SELECT 1 FROM (SELECT helper('crate')) q;", {"crate"}),
        ("SELECT helper('crate') UNION ALL SELECT helper('log');", {"crate", "log"}),
        ("SELECT helper(what) FROM log;", ALL),
        ("SELECT 1 FROM pg_tables WHERE helper(tablename);", ALL),
        ("SELECT 1 FROM pg_tables ORDER BY helper(tablename);", ALL),
        (f"CREATE EXTENSION dblink; SELECT dblink_exec('dbname=app', '{GUARD.format('crate')}');", {"crate"}),
        ("WITH w AS (SELECT helper('crate')) SELECT * FROM w;", {"crate"}),
        ("WITH w AS (SELECT tablename AS x FROM pg_tables) SELECT helper(x) FROM w;", ALL),
        ("VALUES (helper('crate'));", {"crate"}),
        ("DO $$BEGIN PERFORM helper(x) FROM (VALUES ('crate')) q (x); END$$;", {"crate"}),
        ("DO $$DECLARE t text := 'crate'; BEGIN INSERT INTO log VALUES (helper(t)); END$$;", {"crate"}),
        ("DO $$DECLARE n int; BEGIN SELECT count(helper(tablename)) INTO n FROM pg_tables; END$$;", ALL),
        ("INSERT INTO log SELECT helper(tablename) FROM pg_tables;", ALL),
        ("INSERT INTO log SELECT helper(x) FROM (VALUES ('crate')) q (x);", {"crate"}),
        ("INSERT INTO log VALUES (helper('public.crate'));", {"crate"}),
        ("UPDATE log SET what = helper(table_name);", ALL),
        ("CREATE TEMP TABLE done AS SELECT helper(tablename) FROM pg_tables;", ALL),
        ("PREPARE p AS SELECT helper(tablename) FROM pg_tables; EXECUTE p;", ALL),
        (
            "CREATE FUNCTION each() RETURNS bigint LANGUAGE sql AS 'SELECT count(helper(tablename)) FROM pg_tables';"
            "SELECT each();",
            ALL,
        ),
    ],
)
def test_an_unseen_helper_puts_its_tables_in_doubt(script, doubted):
    assert not_batching(script) == doubted


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE log SET what = slugify(what) WHERE is_stale(what);",
        "INSERT INTO log SELECT slugify(what), new_id() FROM log;",
        "INSERT INTO log VALUES (new_id(), 'crate'), (slugify('a crate of pears'), 'pallet');",
        "INSERT INTO log VALUES (crypt('crate', gen_salt('bf')));",
        "DELETE FROM log WHERE is_stale(what);",
        "WITH w AS (UPDATE log SET what = slugify(what) RETURNING 1) SELECT count(*) FROM w;",
        "SELECT count(*) FROM log WHERE is_stale(what);",
        "SELECT st_astext(what), unaccent(what) FROM log;",
        "CREATE TEMP TABLE slugs AS SELECT slugify(what) FROM log;",
        "DO $$DECLARE x text; BEGIN SELECT slugify(what) INTO x FROM log; END$$;",
        "DO $$DECLARE r record; BEGIN FOR r IN SELECT slugify(what) FROM log LOOP NULL; END LOOP; END$$;",
    ],
)
def test_a_data_migration_leaves_verdicts_alone(script):
    assert not_batching(script) == set()


def event_trigger(body, on="ddl_command_end"):
    return f"""CREATE FUNCTION e() RETURNS event_trigger LANGUAGE plpgsql AS $$DECLARE r record; BEGIN {body} END$$;
        CREATE EVENT TRIGGER e ON {on} EXECUTE PROCEDURE e();"""


def tagged(body, tag, event="ddl_command_end"):
    return event_trigger(body, f"{event} WHEN TAG IN ('{tag}')")


def trigger(body, when="AFTER INSERT ON log FOR EACH ROW"):
    return f"""CREATE FUNCTION t() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body} RETURN NULL; END$$;
        CREATE TRIGGER t {when} EXECUTE PROCEDURE t();"""


ADD = "ALTER TABLE pallet ADD x int;"
ON_ALTER = tagged(GUARD_SUBJECT, "alter table")
HARMLESS = """FOR r IN SELECT * FROM pg_event_trigger_ddl_commands() LOOP
    IF r.command_tag IN ('CREATE TABLE', 'ALTER TABLE') THEN NOTIFY pgrst, 'reload schema'; END IF;
    INSERT INTO log VALUES (tg_tag, r.object_identity); END LOOP;"""
ENABLE_ROW_SECURITY = """FOR r IN SELECT * FROM pg_event_trigger_ddl_commands() WHERE command_tag = 'CREATE TABLE' LOOP
    EXECUTE format('ALTER TABLE IF EXISTS %s ENABLE ROW LEVEL SECURITY', r.object_identity); END LOOP;"""
# The triggers, the script, and the tables that then have a BEFORE trigger.
FIRED = [
    (ON_ALTER, ADD, {"pallet"}),
    (ON_ALTER, "ALTER TABLE pallet OWNER TO CURRENT_USER;", {"pallet"}),
    (ON_ALTER, "ALTER TABLE ONLY public.pallet ALTER n SET STATISTICS 5;", {"pallet"}),
    (ON_ALTER, "ALTER TABLE pallet RENAME TO box;", {"box"}),
    (ON_ALTER, "ALTER TABLE pallet RENAME n TO m;", set()),
    (ON_ALTER, f"DO $$BEGIN {ADD} END$$;", {"pallet"}),
    (ON_ALTER, "CREATE TABLE box (n int); CREATE INDEX ON pallet (n);", set()),
    (ON_ALTER + "ALTER EVENT TRIGGER e DISABLE;", ADD, set()),
    (ON_ALTER + "ALTER EVENT TRIGGER e DISABLE;", f"ALTER EVENT TRIGGER e ENABLE; {ADD}", {"pallet"}),
    (ON_ALTER, f"ALTER EVENT TRIGGER e RENAME TO d; DROP EVENT TRIGGER d; {ADD}", set()),
    (ON_ALTER, f"SET session_replication_role = replica; {ADD}", set()),
    (ON_ALTER + "ALTER EVENT TRIGGER e ENABLE ALWAYS;", f"SET session_replication_role = replica; {ADD}", {"pallet"}),
    (event_trigger(GUARD_SUBJECT), "CREATE TABLE box (n serial PRIMARY KEY); CREATE INDEX ON crate (n);", {"box"}),
    (tagged(GUARD_SUBJECT, "CREATE TABLE AS"), "CREATE UNLOGGED TABLE box AS SELECT 1 AS n;", {"box"}),
    (tagged(GUARD_SUBJECT, "SELECT INTO"), "SELECT 1 AS n INTO box;", {"box"}),
    (tagged(GUARD_CRATE, "CREATE INDEX"), "CREATE UNIQUE INDEX ON pallet (n);", {"crate"}),
    (tagged(GUARD_CRATE, "COMMENT"), "COMMENT ON TABLE pallet IS 'x';", {"crate"}),
    (tagged(GUARD_CRATE, "GRANT", "ddl_command_start"), "GRANT SELECT ON pallet TO PUBLIC;", {"crate"}),
    (tagged(GUARD_CRATE, "CREATE VIEW"), "CREATE OR REPLACE VIEW v AS SELECT 1;", {"crate"}),
    (tagged(GUARD_CRATE, "DROP TABLE", "sql_drop"), "DROP TABLE pallet;", {"crate"}),
    (tagged(GUARD_CRATE, "ALTER TABLE", "sql_drop"), "ALTER TABLE pallet DROP n;", {"crate"}),
    (tagged(GUARD_CRATE, "ALTER TABLE", "sql_drop"), ADD, set()),
    (event_trigger(GUARD_CRATE, "table_rewrite"), "ALTER TABLE pallet ALTER n TYPE bigint;", {"crate"}),
    (event_trigger(GUARD_CRATE, "table_rewrite"), ADD, set()),
    (event_trigger(f"IF tg_tag = 'DROP VIEW' THEN {GUARD_CRATE} END IF;"), ADD, set()),
    (event_trigger(HARMLESS), f"{ADD} CREATE TABLE box (n int); DROP TABLE box;", set()),
    (event_trigger(ENABLE_ROW_SECURITY), f"{ADD} CREATE TABLE box (n serial);", set()),
    (trigger(GUARD_CRATE), "INSERT INTO log VALUES ('a');", {"crate"}),
    (trigger(GUARD_CRATE), "COPY log (what) FROM stdin;\na\n\\.\n", {"crate"}),
    (trigger(GUARD_CRATE), "WITH w AS (INSERT INTO log VALUES ('a')) SELECT 1 LIMIT 0;", {"crate"}),
    (trigger(GUARD_CRATE), "DELETE FROM log;", set()),
    (trigger(GUARD_CRATE) + "ALTER TABLE log DISABLE TRIGGER t;", "INSERT INTO log VALUES ('a');", set()),
    (trigger(GUARD_CRATE, "AFTER TRUNCATE ON log"), "TRUNCATE log;", {"crate"}),
    (
        trigger(f"EXECUTE format('{GUARD.format('%I')}', 'cr' || NEW.what);"),
        "INSERT INTO log VALUES ('ate');",
        {"crate"},
    ),
    (trigger("EXECUTE format('INSERT INTO %I VALUES (1)', NEW.what);"), "INSERT INTO log VALUES ('crate');", set()),
]


@pytest.mark.parametrize(("triggers", "script", "blocked"), FIRED, ids=range(len(FIRED)))
def test_a_trigger_s_ddl_is_followed(triggers, script, blocked):
    assert not_batching(script, SCHEMA + triggers) == blocked


def test_the_server_and_its_snapshot_agree(server, tmp_path):
    for triggers, script, blocked in FIRED:
        with server.scratch() as database:
            server.psql(SCHEMA + triggers, database)
            assert main(["snapshot", server.dsn(database), "-o", str(tmp_path / "snapshot.json")]) == 0
            assert set(server.psql(f"{script}\n{BLOCKED}", database).stdout.split()) == blocked, script
        assert not_batching(script, tmp_path / "snapshot.json") == blocked, script


def test_an_event_trigger_s_log_row_is_no_write_of_the_script():
    report = pgmulti.check(pgmulti.Source("m.sql", SCHEMA + event_trigger(HARMLESS) + ADD))
    assert not report.writes
    assert not report.diagnostics


def test_an_event_trigger_whose_function_is_unseen_may_change_the_command_s_table():
    assert not_batching(f"CREATE EVENT TRIGGER e ON ddl_command_end EXECUTE PROCEDURE unseen(); {ADD}") == {"pallet"}


def test_an_event_trigger_that_only_sets_owners_leaves_verdicts_alone():
    body = """FOR r IN SELECT * FROM pg_event_trigger_ddl_commands() LOOP
        EXECUTE format('ALTER %s %s OWNER TO app', r.object_type, r.object_identity); END LOOP;"""
    assert not_batching(f"{ADD} CREATE SCHEMA z; CREATE TABLE box (n serial);", SCHEMA + event_trigger(body)) == set()


def test_the_cause_names_the_event_trigger():
    [write] = pgmulti.check(pgmulti.Source("m.sql", f"{SCHEMA}{ON_ALTER}{ADD} COPY pallet FROM 'f';")).writes
    assert "event trigger e may run DDL" in write.reasons[0].message


def test_a_trigger_may_hand_a_table_to_an_unseen_helper():
    assert not_batching(trigger("PERFORM helper(NEW.table_name);") + "INSERT INTO log VALUES ('a', 'b');") == ALL


def test_a_login_trigger_fires_in_the_next_session():
    assert not_batching("SELECT 1;", SCHEMA + event_trigger(GUARD_CRATE, "login")) == {"crate"}
