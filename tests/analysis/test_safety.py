"""Safe is not the same as allowed: hazards, and whether a blocker is needed."""

import re

import pytest

import pgmulti

TABLES = "CREATE TABLE t (a int, b int); CREATE TABLE other (a int);\n"
COPY = "COPY t (a) FROM 'rows';"
INSERT = "INSERT INTO t (a) SELECT generate_series(1, 4);"


def judged(sql, profile="pg18"):
    report = pgmulti.check(pgmulti.Source("a.sql", TABLES + sql), profile=profile)
    assert [diagnostic.message for diagnostic in report.diagnostics if diagnostic.severity == "error"] == []
    return report.writes[-1], [diagnostic.rule for diagnostic in report.diagnostics]


def function(name, body, label=""):
    return f"CREATE FUNCTION {name}() RETURNS int LANGUAGE plpgsql {label} AS $$DECLARE n int; BEGIN {body}; END$$;\n"


COUNT = "RETURN (SELECT count(*) FROM t)"
CHECK = "ALTER TABLE t ADD CHECK (f() < 2);"
READERS = {
    "a check": (function("f", COUNT) + CHECK, True),
    "a stable function": (function("f", COUNT, "STABLE") + CHECK, False),
    "another table": (function("f", "RETURN (SELECT count(*) FROM other)") + CHECK, False),
    "volatile inside stable": (function("g", COUNT) + function("f", "RETURN g()", "STABLE") + CHECK, True),
    "stable inside volatile": (function("g", COUNT, "STABLE") + function("f", "RETURN g()") + CHECK, True),
    "a view": ("CREATE VIEW v AS TABLE t;" + function("f", "SELECT count(*) INTO n FROM v; RETURN n") + CHECK, True),
    "execute": (function("f", "EXECUTE 'SELECT count(*) FROM t' INTO n; RETURN n") + CHECK, True),
    "a CTE of that name": (function("f", "RETURN (WITH t AS (SELECT 1) SELECT count(*) FROM t)") + CHECK, False),
    "a domain": (function("f", COUNT) + "CREATE DOMAIN d AS int CHECK (f() < 2); ALTER TABLE t ALTER a TYPE d;", True),
}


@pytest.mark.parametrize("name", READERS)
def test_the_hazard_is_there_just_where_copy_and_insert_differ(server, name):
    sql, is_hazard = READERS[name]
    loaded = []
    for write in ("COPY t (a) FROM stdin;\n1\n2\n3\n4\n\\.\n", INSERT):
        with server.scratch() as database:
            server.psql(TABLES + sql, database)
            server.psql(write, database, check=False)
            loaded.append(server.psql("SELECT count(*) FROM t", database).stdout.strip())
    assert loaded == (["4", "0"] if is_hazard else ["4", "4"])
    write, rules = judged(sql + COPY, f"pg{server.major}")
    assert (write.verdict, rules) == ("multi", ["reads-buffered-rows"] * is_hazard)
    assert [hazard.rule for hazard in write.hazards] == rules


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("INSERT INTO t (a) SELECT f() FROM other;", "the query calls f()"),
        ("CREATE VIEW v AS SELECT f() AS a; INSERT INTO t (a) SELECT a FROM v;", "the query calls f()"),
        ("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (f() < 9);" + INSERT, 'the policy "p"'),
        ("CREATE DOMAIN d AS int DEFAULT f(); ALTER TABLE t ALTER b TYPE d;" + INSERT, 'the default of column "b"'),
        ("CREATE POLICY p ON t USING (f() < 9);" + INSERT, None),
        ("INSERT INTO t SELECT * FROM t;", None),
        ("INSERT INTO t (a) SELECT f() RETURNING a;", None),
    ],
)
def test_readers_of_a_batched_insert(sql, message):
    write, _ = judged(function("f", COUNT) + sql, "buffered-v1")
    assert [hazard.message[: len(message)] for hazard in write.hazards] == ([message] if message else [])


def test_a_partition_s_check_that_reads_its_parent():
    sql = "CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p DEFAULT;"
    sql += function("f", "RETURN (SELECT count(*) FROM p)") + "ALTER TABLE p1 ADD CHECK (f() < 2); COPY p1 FROM 'rows';"
    assert judged(sql)[1] == ["reads-buffered-rows"]


def test_a_skipped_view_check_is_a_hazard():
    sql = "CREATE VIEW v AS SELECT a FROM t WHERE a < 9 WITH CHECK OPTION; INSERT INTO v SELECT 1;"
    [hazard] = judged(sql, "buffered-v1")[0].hazards
    assert (hazard.rule, hazard.basis) == ("view-check-skipped", "observed")


COMMANDS_WITH_A_VALUE = (
    "NEW.b := {}",
    "DECLARE seen int[]; BEGIN seen[1] := {}; END",
    "DECLARE seen int[]; BEGIN seen[{}] := 1; END",
    "DECLARE seen int[]; BEGIN FOREACH seen SLICE 1 IN ARRAY ARRAY[{}] LOOP END LOOP; END",
    "DECLARE c CURSOR (n int) FOR SELECT n; BEGIN OPEN c({}); END",
    "DECLARE c CURSOR (n int) FOR SELECT n; BEGIN FOR r IN c(n := {}) LOOP END LOOP; END",
    "RAISE NOTICE '% %', 1, {}",
    "RAISE NOTICE USING MESSAGE = 'a', DETAIL := {}",
    "ASSERT true, {}",
    "EXECUTE 'SELECT $1' INTO NEW.b USING {}",
)


def trigger(body, name="g", table="t", when="BEFORE"):
    return (
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; RETURN NEW; END$$;"
        f"CREATE TRIGGER {name} {when} INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION {name}();"
    )


@pytest.mark.parametrize(
    ("sql", "necessity"),
    [
        ("ALTER TABLE t ADD c uuid DEFAULT gen_random_uuid();", "cautious"),
        (function("f", COUNT) + "ALTER TABLE t ALTER b SET DEFAULT f();", "needed"),
        (function("f", "RETURN unseen()") + "ALTER TABLE t ALTER b SET DEFAULT f();", "unknown"),
        (trigger("NEW.b := coalesce(NEW.b, extract(year FROM now()))"), "cautious"),
        (trigger("INSERT INTO other VALUES (NEW.a)"), "cautious"),
        (trigger("IF EXISTS (SELECT FROM t WHERE a = NEW.a) THEN RETURN NULL; END IF"), "needed"),
        (trigger("UPDATE t SET b = 0"), "needed"),
        *((trigger(command.format("(SELECT count(*) FROM t)")), "needed") for command in COMMANDS_WITH_A_VALUE),
        (trigger("UPDATE t SET b = 0") + "ALTER TABLE t DISABLE TRIGGER g;", "cautious"),
        (trigger("PERFORM FROM t", "h", "other", "AFTER") + trigger("INSERT INTO other VALUES (1)"), "needed"),
        (trigger("EXECUTE format('SELECT 1 FROM %I', TG_TABLE_NAME)"), "unknown"),
        (trigger("PERFORM FROM unseen"), "unknown"),
        ("CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION unseen();", "unknown"),
    ],
)
def test_whether_a_blocker_is_needed(sql, necessity):
    assert [reason.necessity for reason in judged(sql + COPY)[0].reasons] == [necessity]


@pytest.mark.parametrize(
    ("profile", "sql", "basis", "assumed"),
    [
        ("pg18", COPY, "observed", False),
        ("buffered-v1", INSERT, "observed", False),
        ("table-modify-v19", "CREATE TABLE n AS SELECT 1;", "stated", False),
        ("table-modify-v19", INSERT, "assumed", True),
    ],
)
def test_a_multi_says_what_it_rests_on(profile, sql, basis, assumed):
    write, _ = judged(sql, profile)
    assert (write.verdict, write.basis, "on-conflict" in write.assumed_gates) == ("multi", basis, assumed)


@pytest.mark.parametrize(
    ("columns", "profile", "noted"), [(32, "table-modify-v19", 1), (31, "table-modify-v19", 0), (32, "buffered-v1", 0)]
)
def test_wide_rows_are_noted_under_their_series(columns, profile, noted):
    outputs = ", ".join(f"a AS c{number}" for number in range(columns))
    assert judged(f"CREATE TABLE n AS SELECT {outputs} FROM t;", profile)[1] == ["wide-row-regression"] * noted


@pytest.mark.parametrize(("rows", "noted"), [("(1)", 1), ("(1), (2)", 0)])
def test_one_row_is_noted_on_an_append_optimized_table(rows, noted):
    sql = f"ALTER TABLE t SET (append_optimized); INSERT INTO t VALUES {rows};"
    assert judged(sql, "append-optimized")[1] == ["single-row-overhead"] * noted


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ("SELECT a, random() FROM t", "single"),
        ("SELECT generate_series(1, 4), random()", "single"),
        ("SELECT t.a + random() FROM t JOIN other USING (a)", "single"),
        ("SELECT a FROM t WHERE random() < 2", "multi"),
        ("SELECT t.a FROM t JOIN other ON random() < 2", "multi"),
        ("SELECT CASE WHEN false THEN random() END FROM t", "multi"),
        ("SELECT * FROM generate_series(1, (random() * 9)::int)", "multi"),
        ("SELECT random() FROM t LIMIT 3", "multi"),
        ("SELECT a, random() FROM t ORDER BY a", "unknown"),
        ("SELECT * FROM (SELECT random() FROM t) s", "unknown"),
        ("SELECT random() UNION ALL SELECT 1", "unknown"),
    ],
)
def test_the_top_output_list_is_the_planner_s(newest_server, query, verdict):
    assert judged(f"CREATE TABLE n AS {query};", "buffered-v1")[0].verdict == verdict
    if verdict != "unknown":
        with newest_server.scratch() as database:
            plan = newest_server.psql(f"{TABLES} EXPLAIN (VERBOSE) {query};", database).stdout
        # EXPLAIN puts parentheses around a value that comes from the node below.
        assert ("random()" in re.search("Output: .*", plan)[0].replace("(random())", "")) == (verdict == "single")


@pytest.mark.parametrize(("declared", "verdict"), [("", "unknown"), ("batching", "multi"), ("falls-back", "single")])
def test_an_access_method_can_be_declared(tmp_path, declared, verdict):
    entry = f'access-method = {{ basis = "source", {declared} = ["columnar"] }}' if declared else ""
    profile = tmp_path / "ours.toml"
    profile.write_text(f'extends = "table-modify-v19"\n[create-table-as]\n{entry}')
    assert judged("CREATE TABLE n USING columnar AS SELECT 1;", profile)[0].verdict == verdict
