"""Hypertables get TimescaleDB's gates from every kind of input, and extensions' own tables are left alone.

The verdicts were observed with TimescaleDB 2.21.4. To observe them again, name an installation that has it in
PGMULTI_TEST_EXTENSIONS.
"""

import json
import os
from pathlib import Path

import pytest

import pgmulti
from support.command_line import run
from support.extension_servers import extension_server

START = """CREATE EXTENSION timescaledb;
CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
"""
TABLE = "CREATE TABLE public.t (at timestamptz NOT NULL, n int, tag uuid DEFAULT gen_random_uuid())"
HYPERTABLE = f"{TABLE}; SELECT create_hypertable('t', 'at');\n"
ROWS = "\n2025-01-01\n2025-01-01 01:00\n2025-01-01 02:00\n\\.\n"
COPY = f"COPY t (at) FROM stdin;{ROWS}"
TRIGGER = "CREATE TRIGGER g {} EXECUTE FUNCTION f();\n".format
BEFORE_ROW = TRIGGER("BEFORE INSERT ON t FOR EACH ROW")
LOADS = [
    ("", COPY, "multi"),
    ("", f"COPY t (at) FROM stdin WHERE random() < 2;{ROWS}", "multi"),
    ("", "INSERT INTO t SELECT '2025-01-01' FROM generate_series(1, 3);", "single"),
    (BEFORE_ROW, COPY, "single"),
    (TRIGGER("AFTER INSERT ON t REFERENCING NEW TABLE AS n FOR EACH STATEMENT"), COPY, "single"),
    (TRIGGER("AFTER INSERT ON t FOR EACH ROW"), COPY, "multi"),
    (TRIGGER("BEFORE UPDATE ON t FOR EACH ROW"), COPY, "multi"),
    (TRIGGER("BEFORE INSERT ON t FOR EACH STATEMENT"), COPY, "multi"),
    ("ALTER TABLE t ADD id int GENERATED ALWAYS AS IDENTITY, ADD UNIQUE (at);", COPY, "multi"),
    ("CREATE TABLE r (n int PRIMARY KEY); ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES r;", COPY, "multi"),
]
BLOCKER = (
    "CREATE TRIGGER ts_insert_blocker BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION {}.insert_blocker();".format
)
CHUNK = "CREATE TABLE _timescaledb_internal._hyper_1_1_chunk () INHERITS (t);"
REGISTRY = "\nCOPY _timescaledb_catalog.hypertable (id, schema_name, table_name) FROM stdin;\n1\tpublic\tt\n\\.\n"
WAYS_IN = {
    "call": HYPERTABLE,
    "option": f"{TABLE} WITH (tsdb.hypertable, tsdb.partition_column = 'at');",
    "long option": f"{TABLE} WITH (timescaledb.hypertable = true, timescaledb.partition_column = 'at');",
    "blocker": f"{TABLE}; {BLOCKER('_timescaledb_functions')}",
    "old blocker": f"{TABLE}; {BLOCKER('_timescaledb_internal')}",
    "chunk": f"{TABLE}; {CHUNK}",
    "chunk elsewhere": f"{TABLE}; CREATE SCHEMA c; CREATE TABLE c._hyper_1_1_chunk () INHERITS (t);",
    "full dump": f"{TABLE}; {REGISTRY}",
}


def script(sql, name="a.sql"):
    return pgmulti.Source(name, sql)


def listed(*inputs):
    report = pgmulti.tables(list(inputs))
    assert [each.title for each in report.diagnostics if each.severity == "error"] == []
    return {table.target: table.verdict for table in report.tables}


@pytest.mark.parametrize("profile", ["pg17", "buffered-v1"])
@pytest.mark.parametrize(("change", "load", "verdict"), LOADS)
def test_gates(change, load, verdict, profile):
    writes = pgmulti.check(script(START + HYPERTABLE + change + load), profile=profile).writes
    assert writes[-1].verdict == verdict


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_hypertable_is_recognized(way):
    assert listed(script(START + WAYS_IN[way])) == {"public.t": "multi"}


def test_a_plain_table_is_not_taken_for_one():
    sql = f"{START}{TABLE} WITH (tsdb.hypertable = false); CREATE TABLE child () INHERITS (t);"
    assert listed(script(sql)) == {"public.t": "single", "public.child": "single"}


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ("", "unknown"),
        (TRIGGER("AFTER INSERT ON t REFERENCING NEW TABLE AS n FOR EACH STATEMENT"), "single"),
        ("ALTER TABLE t DROP tag;", "multi"),
        (BEFORE_ROW, "single"),
    ],
)
def test_a_possible_hypertable_is_decided_only_where_that_makes_no_difference(change, verdict):
    perhaps = """DO $$ BEGIN IF EXISTS (SELECT FROM pg_available_extensions WHERE name = 'timescaledb') THEN
        PERFORM create_hypertable('t', 'at'); END IF; END $$;"""
    assert listed(script(f"{START}{TABLE}; {perhaps}{change}")) == {"public.t": verdict}


def test_a_tools_history_table_is_the_projects_only_if_it_creates_it():
    record = "INSERT INTO schema_migrations VALUES (1);"
    assert pgmulti.check(script(record)).writes == ()
    assert len(pgmulti.check(script(f"CREATE TABLE schema_migrations (version int); {record}")).writes) == 1


def test_only_the_users_trigger_is_blamed():
    [table] = pgmulti.tables(script(START + WAYS_IN["blocker"] + BEFORE_ROW)).tables
    assert [reason.message for reason in table.reasons] == ['public.t has the BEFORE ROW trigger "g"']


def test_a_rewrite_is_reported_for_the_hypertable_alone():
    schema = script(START + WAYS_IN["chunk"], "schema.sql")
    report = pgmulti.check(script("ALTER TABLE t ALTER n TYPE bigint;"), schema=schema)
    assert [write.target for write in report.writes] == ["public.t"]
    assert [each.rule for each in report.diagnostics] == ["table-rewrite"]


def test_chunks_stand_in_the_way_of_no_drop():
    copied = TRIGGER("BEFORE INSERT ON _timescaledb_internal._hyper_1_1_chunk FOR EACH ROW")
    drops = "DROP TRIGGER g ON t; DROP FUNCTION f; DROP TABLE t;"
    assert listed(script(START + WAYS_IN["chunk"] + BEFORE_ROW + copied + drops)) == {}


def test_continuous_aggregates_and_compression_are_no_errors():
    sql = """ALTER TABLE t SET (timescaledb.compress, timescaledb.compress_segmentby = 'n');
    CREATE MATERIALIZED VIEW d WITH (timescaledb.continuous) AS
        SELECT time_bucket('1 day', at), sum(n) FROM t GROUP BY 1 WITH NO DATA;
    ALTER MATERIALIZED VIEW d SET (timescaledb.materialized_only = false);"""
    assert listed(script(START + HYPERTABLE + sql)) == {"public.t": "multi"}


def test_extensions_tables_get_no_verdict():
    sql = """CREATE EXTENSION postgis; CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman;
    CREATE TABLE p (n int) PARTITION BY RANGE (n);
    CREATE TABLE partman.template_public_p (n float8 DEFAULT random());
    CREATE TABLE partman.template_of_mine (n int);
    ALTER TABLE cron.job ADD note float8 DEFAULT random();
    INSERT INTO partman.part_config VALUES ('a'), ('b');
    COPY public.spatial_ref_sys FROM stdin;"""
    assert listed(script(sql)) == {"public.p": "multi", "partman.template_of_mine": "multi"}
    report = pgmulti.check(script(sql))
    assert (report.writes, report.diagnostics) == ((), ())


def test_a_snapshot_marks_hypertables_and_members():
    default = {"object": "column", "schema": "public", "name": "n", "type": "double precision", "default": "random()"}
    relation = {"object": "relation", "schema": "public", "kind": "table"}
    objects = [
        {"object": "schema", "name": "public"},
        {"object": "extension", "name": "postgis", "schema": "public"},
        relation | {"name": "spatial_ref_sys", "extension": "postgis"},
        relation | {"name": "t", "managed_by": "timescaledb"},
        default | {"relation": "t"},
    ]
    head = {"format": "pgmulti-snapshot", "format_version": 1, "server_version": 170010, "database": "d"}
    assert listed(script(json.dumps(head | {"objects": objects}), "catalog.json")) == {"public.t": "multi"}


def with_timescaledb():
    prefixes = filter(None, os.environ.get("PGMULTI_TEST_EXTENSIONS", "").split(os.pathsep))
    return [prefix for prefix in prefixes if any(Path(prefix, "share").rglob("timescaledb.control"))]


if with_timescaledb():

    @pytest.fixture(scope="module", params=with_timescaledb())
    def timescale(request):
        with extension_server(request.param) as server:
            yield server

    @pytest.mark.parametrize(("change", "load", "verdict"), LOADS)
    def test_gates_in_the_wal(timescale, change, load, verdict):
        position = "SELECT pg_current_wal_insert_lsn();\n"
        chunk = "SELECT pg_relation_filenode(show_chunks('t')); CHECKPOINT;"
        with timescale.scratch() as database:
            timescale.psql(f"CREATE EXTENSION pg_walinspect; {START}{HYPERTABLE}{change}", database)
            start, end, filenode = timescale.psql(position + load + position + chunk, database).stdout.split()
            records = (
                f"SELECT record_type FROM pg_get_wal_block_info('{start}', '{end}') WHERE relfilenode = {filenode}"
            )
            inserts = [each for each in timescale.psql(records, database).stdout.split() if "INSERT" in each]
        assert {"multi" if "MULTI_INSERT" in each else "single" for each in inserts} == {verdict}

    @pytest.mark.parametrize("has_blocker", [True, False])
    def test_real_dumps_and_snapshots(timescale, tmp_path, has_blocker):
        """Leaving out the trigger's line stands in for the versions that do not create it."""
        empty = HYPERTABLE.replace("public.t", "empty").replace("'t'", "'empty'")
        with timescale.scratch() as database:
            timescale.psql(START + HYPERTABLE + empty + COPY, database)
            texts = {
                "schema.sql": timescale.run("pg_dump", "--schema-only", database).stdout,
                "full.sql": timescale.run("pg_dump", database).stdout,
                "catalog.json": run("snapshot", timescale.dsn(database)).stdout,
            }
        for name, text in texts.items():
            lines = [each for each in text.splitlines(True) if has_blocker or "TRIGGER ts_insert_blocker" not in each]
            (tmp_path / name).write_text("".join(lines))
            has_trace = has_blocker or name != "schema.sql"
            assert listed(tmp_path / name) == {"public.t": "multi", "public.empty": "multi" if has_trace else "single"}
