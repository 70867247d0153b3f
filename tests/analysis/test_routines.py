"""DO blocks and helper functions: places, and what is said when they cannot be followed. Verdicts are in the corpus."""

import pytest

import pgmulti

SCHEMA = pgmulti.Source(
    "schema.sql",
    """CREATE TABLE crate (n int, label varchar(20), packed timestamp);
CREATE TABLE pallet (n int);
CREATE TABLE names (name text);
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
""",
)
TRIGGER = "CREATE TRIGGER g BEFORE INSERT ON {} FOR EACH ROW EXECUTE PROCEDURE f()"


def check(sql):
    return pgmulti.check(pgmulti.Source("m.sql", sql), schema=SCHEMA)


def audit(sql):
    report = pgmulti.tables(pgmulti.Source("m.sql", sql), schema=SCHEMA)
    notes = [diagnostic for diagnostic in report.diagnostics if not diagnostic.causes]
    return {table.target.removeprefix("public."): table for table in report.tables}, notes


def verdicts(tables):
    return {name: table.verdict for name, table in tables.items() if table.verdict != "multi"}


def test_a_write_is_reported_at_its_inner_line():
    [write] = check("DO $$\nBEGIN\n  -- größer\n  NULL; ALTER TABLE crate\n    ALTER n TYPE bigint;\nEND $$;").writes
    assert (write.operation, write.verdict, write.line, write.column, write.end_line) == ("rewrite", "single", 4, 9, 5)


def test_a_helper_s_trigger_points_at_its_execute():
    tables, notes = audit(
        "CREATE FUNCTION guard(t text) RETURNS void LANGUAGE plpgsql AS $$\nBEGIN\n"
        f"  EXECUTE format('{TRIGGER.format('%I')}', t);\nEND $$;\nSELECT guard('crate');"
    )
    [reason] = tables["crate"].reasons
    assert (reason.rule, reason.origin.line, reason.origin.column, notes) == ("before-row-trigger", 3, 3, [])


def test_a_write_in_a_loop_is_listed_once():
    report = check("DO $$BEGIN FOR i IN 1..50 LOOP INSERT INTO crate (n) VALUES (i); END LOOP; END$$;")
    assert [write.target for write in report.writes] == ["public.crate"]


def test_a_condition_on_data_leaves_only_its_table_unknown():
    tables, [note] = audit(f"DO $$BEGIN\nIF EXISTS (SELECT FROM names) THEN\n{TRIGGER.format('crate')}; END IF; END$$;")
    assert verdicts(tables) == {"crate": "unknown"}
    assert (note.rule, note.line) == ("not-analyzed", 2)
    assert "snapshot" not in note.advice
    assert "depends on the state of the database" in note.message


def test_a_rewrite_under_a_condition_on_data_is_unknown():
    report = check(
        "DO $$BEGIN IF EXISTS (SELECT FROM names) THEN ALTER TABLE crate ALTER n TYPE bigint; END IF; END$$;"
    )
    assert [(write.operation, write.verdict) for write in report.writes] == [("rewrite", "unknown")]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (f"format('{TRIGGER.format('%I')}', 'cr' || r.name)", {"crate"}),
        (f"format('{TRIGGER.format('%I')}', r.name)", {"crate", "pallet", "names"}),
        ("'ALTER TABLE pallet ' || r.name", {"pallet"}),
        ("'CREATE TRIGGER g ' || r.name || ' ON pallet FOR EACH ROW EXECUTE PROCEDURE f()'", {"pallet"}),
        ("'ALTER TABLE crate ALTER n SET DEFAULT ' || r.name", {"crate"}),
        ("r.name", {"crate", "pallet", "names"}),
        ("'GRANT ' || r.name", set()),
        ("'COMMENT ON ' || r.name", set()),
        ("'CREATE UNIQUE INDEX ' || r.name", set()),
        ("'ALTER TABLE ' || r.name || ' OWNER TO admin'", set()),
    ],
)
def test_dynamic_sql_taints_what_it_could_change(sql, expected):
    tables, notes = audit(
        f"DO $$DECLARE r record; BEGIN FOR r IN SELECT * FROM names LOOP\nEXECUTE {sql};\nEND LOOP; END$$;"
    )
    assert verdicts(tables) == dict.fromkeys(expected, "unknown")
    assert {(note.rule, note.line) for note in notes} == ({("not-analyzed", 2)} if expected else set())


def test_what_comes_after_a_taint_is_known_again():
    tables, _ = audit(
        f"DO $$BEGIN EXECUTE (SELECT name FROM names); END$$;\nCREATE TABLE later (n int);\n{TRIGGER.format('crate')};"
    )
    assert (tables["later"].verdict, tables["crate"].verdict, tables["pallet"].verdict) == (
        "multi",
        "single",
        "unknown",
    )


def test_an_unseen_helper_taints_the_table_that_it_is_given():
    tables, [note] = audit("SELECT manage_updated_at('crate');")
    assert verdicts(tables) == {"crate": "unknown"}
    assert "manage_updated_at" in note.message


def test_another_language_cannot_be_followed():
    tables, [note] = audit("DO LANGUAGE plpython3u $$plpy.execute(sql)$$;")
    assert set(verdicts(tables)) == {"crate", "pallet", "names"}
    assert "plpython3u" in note.message


def test_a_syntax_error_in_a_block_has_its_place():
    [error] = check("DO $$BEGIN\n  INSERT INTO crate VALUES (1);\n  SELECT 1 1;\nEND$$;").diagnostics
    assert (error.rule, error.line, error.column) == ("syntax-error", 3, 12)


@pytest.mark.parametrize(
    "sql",
    [
        "DO $$BEGIN LOOP NULL; END LOOP; END$$;",
        "DO $$BEGIN LOOP LOOP LOOP NULL; END LOOP; END LOOP; END LOOP; END$$;",
        "DO $$DECLARE s text := 'ab'; BEGIN LOOP s := s || s; END LOOP; END$$;",
        "CREATE FUNCTION r() RETURNS void LANGUAGE plpgsql AS $$BEGIN EXECUTE 'SELECT r(), r()'; END$$; SELECT r();",
        "DO $$BEGIN IF true THEN$$;",
    ],
)
def test_endless_or_broken_code_does_not_stop_the_run(sql):
    report = check(f"{sql}\nCREATE TABLE later (n int);\nCOPY later FROM 'f';")
    assert [(write.target, write.verdict) for write in report.writes] == [("public.later", "multi")]


@pytest.mark.parametrize(
    "setting", ["EXECUTE format('SET LOCAL search_path = %I', s)", "PERFORM set_config('search_path', s, true)"]
)
def test_a_search_path_from_data_may_be_any_schema(setting):
    tables, _ = audit(
        "CREATE SCHEMA tenant; CREATE TABLE tenant.crate (n int);"
        f"DO $$DECLARE s text := (SELECT name FROM names); BEGIN {setting}; {TRIGGER.format('crate')}; END$$;"
    )
    assert verdicts(tables) == {"crate": "unknown", "tenant.crate": "unknown"}


@pytest.mark.parametrize("language", ["plpgsql", "sql"])
def test_ddl_in_a_comment_is_no_ddl(language):
    body = "-- create a row; execute later\nSELECT unseen()"
    body = f"BEGIN {body} INTO n; RETURN n; END" if language == "plpgsql" else body
    tables, notes = audit(
        f"CREATE FUNCTION key(OUT n int) LANGUAGE {language} AS $${body}$$; INSERT INTO pallet VALUES (key());"
    )
    assert (verdicts(tables), notes) == ({}, [])


def test_rollback_under_a_condition_goes_back_to_the_commit_under_it():
    body = f"{TRIGGER.format('crate')}; COMMIT; DROP TRIGGER g ON crate; ROLLBACK;"
    tables, _ = audit(f"DO $$BEGIN IF random() < 0.5 THEN {body} END IF; END$$;")
    assert verdicts(tables) == {"crate": "unknown"}


def test_a_default_that_a_loop_may_set_again_and_again_stays_small():
    changes = "ALTER TABLE crate ALTER n SET DEFAULT random(); ALTER TABLE crate ALTER n TYPE int"
    unsure = "IF EXISTS (SELECT FROM names) THEN {}; END IF"
    tables, _ = audit(f"DO $$BEGIN FOR i IN 1..900 LOOP {unsure.format(unsure.format(changes))}; END LOOP; END$$;")
    assert verdicts(tables) == {"crate": "unknown"}
    assert [reason.rule for reason in tables["crate"].reasons] == ["not-analyzed", "volatile-default"]


@pytest.mark.parametrize(("condition", "verdict"), [("duplicate_object", "single"), ("others", "unknown")])
def test_a_table_that_was_not_seen_is_no_error_under_a_handler_for_something_else(condition, verdict):
    body = f"PERFORM FROM elsewhere; {TRIGGER.format('crate')}; EXCEPTION WHEN {condition} THEN NULL;"
    tables, notes = audit(f"DO $$BEGIN {body} END$$;")
    assert verdicts(tables) == {"crate": verdict}
    assert "rejected-statement" not in [note.rule for note in notes]


def test_a_partition_of_an_unseen_table_may_have_its_triggers():
    guard = f"IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'p'::regclass) THEN {TRIGGER.format('crate')}; END IF;"
    tables, _ = audit(f"CREATE TABLE p PARTITION OF elsewhere DEFAULT; DO $$BEGIN {guard} END$$;")
    assert verdicts(tables)["crate"] == "unknown"
