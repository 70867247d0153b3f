"""`workload` on real servers with pg_stat_statements."""

import json
from contextlib import contextmanager

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pgmulti.engine.workload.run import rank_workload
from pgmulti.server.snapshot.script import Timeouts, psql_script
from pgmulti.server.snapshot.take import take_snapshot
from pgmulti.source.reading.files import Source
from pgmulti_rules.profile import load_profile
from support.command_line import refusal, report, run
from support.postgres import running

TIMEOUTS = Timeouts(10, 60)
COUNTING = {"shared_preload_libraries": "pg_stat_statements", "pg_stat_statements.track": "all"}
TRIGGER = """CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
    CREATE TRIGGER keep BEFORE INSERT ON t FOR EACH ROW EXECUTE PROCEDURE keep()"""


class Database:
    def __init__(self, server, name, connection):
        self.server, self.name, self.dsn, self.connection = server, name, server.dsn(name), connection

    def run(self, *statements):
        for statement in statements:
            self.connection.execute(statement)

    def copy(self, target, rows):
        with self.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def reset(self):
        self.run('SELECT "Stats".pg_stat_statements_reset()')

    def snapshot(self, user="postgres"):
        return take_snapshot(make_conninfo(self.dsn, user=user), TIMEOUTS, with_workload=True).decode()

    def workload(self, profile=None, user="postgres"):
        return rank_workload(Source("catalog.json", self.snapshot(user)), profile and load_profile(profile))


@contextmanager
def counted(server):
    with server.scratch() as name, psycopg.connect(server.dsn(name), autocommit=True) as connection:
        database = Database(server, name, connection)
        database.run('CREATE SCHEMA "Stats"', 'CREATE EXTENSION pg_stat_statements SCHEMA "Stats"')
        database.reset()
        yield database


@pytest.fixture(scope="module")
def counting_server(installations):
    with running(installations[-1], COUNTING) as server:
        yield server


@pytest.fixture
def db(counting_server):
    with counted(counting_server) as database:
        yield database


def left_out(workload):
    return {each.kind: each.statements for each in workload.left_out}


@pytest.mark.parametrize(
    ("columns", "value", "per_call"),
    [
        ("id bigint PRIMARY KEY, v int", 1, 20_000),
        ("id bigint, v char(200)", "x", 1000),
        ("id int, v int", 1, 100),
        ("id bigint PRIMARY KEY, v bigint", 1, 10),
        ("id bigint, v bigint", 1, 2),
        ("id bigint, v boolean", True, 5000),
        ("id bigint, v text", "x" * 1500, 1000),
    ],
    ids=["one-call", "wide", "hundreds", "tens", "pairs", "padded", "guessed-width"],
)
def test_the_saving_is_the_drop_that_the_server_counts(db, columns, value, per_call):
    def load():
        db.run("TRUNCATE t")
        db.reset()
        for start in range(0, min(20_000, per_call * 300), per_call):
            db.copy("t", ((number, value) for number in range(start, start + per_call)))
        [found] = db.workload().loads
        return found

    db.run(f"CREATE TABLE t ({columns})", TRIGGER)
    before = load()
    db.run("DROP TRIGGER keep ON t")
    after = load()
    print("predicted", before.saving_bytes, "measured", before.wal_bytes - after.wal_bytes, "of", before.wal_bytes)
    assert (before.verdict, before.remedy, after.verdict, after.saving_bytes) == ("single", "unblock", "multi", 0)
    assert before.saving_bytes == pytest.approx(before.wal_bytes - after.wal_bytes, rel=0.15)


def test_values_of_any_length_are_one_load_that_the_advised_copy_batches(db):
    db.run("CREATE TABLE t (id bigserial PRIMARY KEY, n int, took interval)")
    lengths = (300, 500, 700)
    db.run(*("INSERT INTO t (n, took) VALUES " + ", ".join(["(1, interval '1 day')"] * n) for n in lengths))
    [before] = db.workload().loads
    assert (before.query, before.calls, before.rows) == (
        "INSERT INTO t (n, took) VALUES ($1, interval $2), ...",
        3,
        1500,
    )
    assert (before.remedy, before.advice) == ("copy", "send the rows with COPY public.t (n, took) FROM STDIN")
    db.run("TRUNCATE t")
    db.reset()
    for length in lengths:
        db.copy("t (n, took)", [(1, "1 day")] * length)
    [after] = db.workload().loads
    print("predicted", before.saving_bytes, "measured", before.wal_bytes - after.wal_bytes, "of", before.wal_bytes)
    assert before.saving_bytes == pytest.approx(before.wal_bytes - after.wal_bytes, rel=0.15)


def test_what_saves_nothing(db):
    db.run("CREATE TABLE t (a int UNIQUE)", "CREATE UNLOGGED TABLE u (a int)", "COPY t TO '/dev/null'")
    db.run(*(f"INSERT INTO t VALUES ({-number})" for number in range(1, 20)))
    db.run("INSERT INTO t SELECT generate_series(1, 500) ON CONFLICT DO NOTHING", "INSERT INTO u SELECT a FROM t")
    db.run("EXPLAIN INSERT INTO t SELECT 1")
    workload = db.workload()
    assert [(load.rows, load.saving_bytes) for load in workload.loads] == [(500, 0), (19, 0), (519, 0)]
    assert workload.bulk_loaded == ()


def test_a_profile_says_what_its_patches_would_save(db):
    db.run("CREATE TABLE t AS SELECT generate_series(1, 5000) a", "INSERT INTO t SELECT generate_series(1, 2000)")
    assert [(load.operation, load.remedy) for load in db.workload().loads] == [
        ("insert", "copy"),
        ("create-table-as", ""),
    ]
    created, inserted = db.workload("buffered-v1").loads
    assert {(load.verdict, load.remedy) for load in (created, inserted)} == {("multi", "profile")}
    assert created.saving_bytes == pytest.approx(inserted.saving_bytes * 2.5, rel=0.1)


def test_writes_inside_other_statements_are_counted_once(db):
    db.run(
        "CREATE TABLE t (a int, b int)",
        "PREPARE p (int) AS INSERT INTO t (a) SELECT generate_series(1, $1)",
        "EXECUTE p (700)",
        "EXPLAIN ANALYZE INSERT INTO t SELECT generate_series(1, 600), NULL",
        "SELECT generate_series(1, 500) a INTO made",
        "WITH w AS (INSERT INTO t (b) SELECT generate_series(1, 400) RETURNING 1) SELECT count(*) FROM w",
        "COPY (INSERT INTO t SELECT generate_series(-1, 298), NULL RETURNING a) TO '/dev/null'",
    )
    loads = {load.query.split()[0]: load for load in db.workload().loads}
    assert {word: (load.calls, load.rows) for word, load in loads.items()} == {
        "PREPARE": (1, 700),
        "EXPLAIN": (1, 600),
        "SELECT": (1, 500),
        "WITH": (1, None),
        "COPY": (1, 300),
    }
    assert len(db.workload().loads) == 5


def test_names_without_a_search_path(db):
    db.run("CREATE SCHEMA a", "CREATE SCHEMA b", "CREATE TABLE a.lone (n int)", "CREATE TABLE a.gone (n int)")
    db.run("CREATE TABLE a.twin (n int)", "CREATE TABLE b.twin (n int)", "CREATE TABLE a.narrowed (n int, m int)")
    db.run("CREATE TABLE b.staging (n int)", "CREATE TEMP TABLE staging (n int)", "SET search_path = a")
    names = ("lone", "twin", "gone", "narrowed", "staging")
    db.run(*(f"INSERT INTO {name} (n) SELECT generate_series(1, 200)" for name in names))
    db.run("DROP TABLE gone", "ALTER TABLE narrowed DROP n")
    db.server.execute("SELECT 1")
    workload = db.workload()
    assert [(load.target, load.verdict) for load in workload.loads] == [("a.lone", "single"), ("twin", "unknown")]
    assert left_out(workload).keys() == {"temporary", "dropped", "changed", "other-database"}
    assert workload.bulk_loaded == ("a.lone",)


def test_calls_that_batched_before_a_trigger_came_promise_nothing(db):
    db.run("CREATE TABLE t (a int)")
    db.copy("t", [(1,)] * 5000)
    db.run(TRIGGER)
    [load] = db.workload().loads
    assert (load.verdict, load.saving_bytes) == ("single", 0)
    assert "may have changed" in " ".join(load.notes)


def test_roles_share_a_load_and_may_not_see_each_others(db):
    db.run("CREATE TABLE t (a int)", "CREATE ROLE loader LOGIN", "GRANT ALL ON t TO loader")
    db.copy("t", [(1,)] * 10)
    db.run("SET ROLE loader")
    db.copy("t", [(1,)] * 20)
    db.run("RESET ROLE")
    assert [(load.calls, load.rows) for load in db.workload().loads] == [(2, 30)]
    assert "grant this role USAGE" in db.workload(user="loader").notes[0]
    db.run('GRANT USAGE ON SCHEMA "Stats" TO loader')
    own = db.workload(user="loader")
    assert [load.rows for load in own.loads] == [20] and "hidden" in left_out(own)


def test_an_old_version_of_the_extension(db):
    db.run("DROP EXTENSION pg_stat_statements", "CREATE TABLE t (a int)", TRIGGER)
    db.copy("t", [(1,)] * 1000)
    assert db.workload().notes[0].endswith("statements, run CREATE EXTENSION pg_stat_statements in this database.")
    db.run("CREATE EXTENSION pg_stat_statements VERSION '1.4'")
    workload = db.workload()
    assert [(load.wal_bytes, load.saving_bytes > 40_000) for load in workload.loads] == [(None, True)]
    assert "ALTER EXTENSION" in workload.notes[0]


def test_no_literal_or_comment_leaves_any_server(installation):
    with running(installation, COUNTING) as server, counted(server) as db:
        db.run(
            'CREATE TABLE t (a int, "from" text)',
            r"""/* hush /* it's */ hush */ COPY t (a) -- hush'
                FROM PROGRAM 'seq 1 500 # hush' (FORMAT csv, NULL hush, ESCAPE '\')""",
            """COPY t (a, "from") FROM PROGRAM $x$true # ' $$ hush$x$ (NULL "hush")""",
            "CREATE TABLE made AS SELECT E'hush\\'hush'::varchar(20) a, U&'hush' b, 'hush'\n'hush' c, 7654321 d",
            "INSERT INTO t /* hush /* /* /* /* /* hush */ */ */ */ */ hush */ VALUES (1)",
            "CREATE ROLE someone PASSWORD 'hush into'",
            "DO $$ BEGIN INSERT INTO t (\"from\") VALUES ('hush'); END $$",
            "SET standard_conforming_strings = off",
            r"CREATE TABLE old AS SELECT 'a\' hush \'b'::text a",
            "RESET standard_conforming_strings",
        )
        if server.major >= 12:
            db.run("COPY t FROM '/dev/null' WHERE a <> 7654321 AND \"from\" <> 'hush' AND random() < .7654321")
        by_psql = server.run("psql", "-X", db.name, input=psql_script(TIMEOUTS, with_workload=True)).stdout
        for text in (by_psql, db.snapshot()):
            assert not any(secret in text for secret in ("hush", "7654321", "/dev/null"))
            workload = rank_workload(Source("catalog.json", text))
            loads = {load.query: load for load in workload.loads}
            program = loads["COPY t (a) FROM PROGRAM ?"]
            assert (program.verdict, program.rows, program.wal_bytes is None) == ("multi", 500, server.major < 13)
            assert [load.calls for load in workload.loads if load.target == "public.made"] == [1]
            filtered = [load.verdict for query, load in loads.items() if "WHERE" in query]
            assert filtered == (["single"] if server.major >= 12 else [])
            assert workload.profile == f"pg{server.major}"


def test_only_the_rows_of_a_blocked_partition_count(db):
    db.run("CREATE TABLE p (a int) PARTITION BY LIST (a)", "CREATE TABLE t PARTITION OF p FOR VALUES IN (1)")
    db.run("CREATE TABLE free PARTITION OF p FOR VALUES IN (2)", TRIGGER)
    rows = [(1,)] * 2000 + [(2,)] * 18_000
    db.copy("p", rows)
    db.run("SELECT pg_stat_force_next_flush()")
    [before] = db.workload().loads
    db.run("DROP TRIGGER keep ON t", "TRUNCATE p")
    db.reset()
    db.copy("p", rows)
    [after] = db.workload().loads
    assert (before.verdict, before.notes) == ("mixed", ())
    assert before.saving_bytes == pytest.approx(before.wal_bytes - after.wal_bytes, rel=0.15)


def test_the_command_reads_a_server_or_a_snapshot(db, tmp_path):
    db.run("CREATE TABLE t (a int)", TRIGGER)
    db.copy("t", [(1,)] * 1000)
    with_counts, without = tmp_path / "with.json.gz", tmp_path / "without.json"
    assert run("snapshot", "--workload", db.dsn, "-o", with_counts).returncode == 0
    live, stored = (report("workload", each)["loads"] for each in (db.dsn, with_counts))
    assert [load["saving_bytes"] for load in live] == [load["saving_bytes"] for load in stored] != []
    assert [table["target"] for table in report("tables", with_counts)["tables"]] == ["public.t"]
    db.run("ANALYZE t")
    run("snapshot", db.dsn, "-o", without)
    assert "statement" not in {each["object"] for each in json.loads(without.read_text())["objects"]}
    assert "snapshot --workload" in run("workload", without).stdout
    assert "hush" not in refusal("workload", make_conninfo(db.dsn, dbname="missing", password="hush"))
    assert "missing.json" in refusal("workload", tmp_path / "missing.json")


def test_without_the_library_tables_are_ranked_by_their_rows(newest_server):
    with newest_server.scratch() as name:
        newest_server.psql(
            """CREATE EXTENSION pg_stat_statements;
            CREATE TABLE few (a int); CREATE TABLE t (a int, r float8 DEFAULT random());
            INSERT INTO few VALUES (1); INSERT INTO t SELECT generate_series(1, 300);
            SELECT pg_stat_force_next_flush();""",
            name,
        )
        workload = rank_workload(Source("c.json", take_snapshot(newest_server.dsn(name), TIMEOUTS, True).decode()))
    assert [(each.target, each.rows, each.verdict) for each in workload.tables] == [
        ("public.t", 300, "single"),
        ("public.few", 1, "multi"),
    ]
    assert workload.notes[0].endswith("shared_preload_libraries and restart the server.")


def test_merge_and_refresh_are_judged(db):
    db.run(
        "CREATE TABLE t (a int)",
        "MERGE INTO t USING generate_series(1, 900) g ON a = g WHEN NOT MATCHED THEN INSERT VALUES (g)",
        "CREATE MATERIALIZED VIEW m AS TABLE t WITH NO DATA",
        "CREATE UNIQUE INDEX ON m (a)",
        "REFRESH MATERIALIZED VIEW m",
        "INSERT INTO t VALUES (0)",
        "REFRESH MATERIALIZED VIEW CONCURRENTLY m",
    )
    loads = db.workload("buffered-v1").loads
    assert {(load.operation, load.target, load.rows) for load in loads} >= {("merge", "public.t", 900)}
    assert [(load.query, load.rows) for load in loads if load.saving_bytes] == [("REFRESH MATERIALIZED VIEW m", 900)]
