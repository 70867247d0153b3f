"""What `tables` lists first and lists together, and the findings that are kept quiet."""

import pytest

import pgmulti
from support.command_line import report, run

SCHEMA = """CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TABLE a (id uuid DEFAULT gen_random_uuid());
CREATE TABLE b (key uuid DEFAULT gen_random_uuid());
CREATE TABLE c (id float8 DEFAULT random());
CREATE TABLE d (x int); CREATE TRIGGER one BEFORE INSERT ON d FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE TABLE e (x int); CREATE TRIGGER two BEFORE INSERT ON e FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE TABLE z (x int);
"""


def headings(output):
    return [line for line in output.splitlines() if line.startswith(("single ", "multi "))]


def test_tables_with_one_cause_are_one_entry():
    output = run("tables", "-", sql=SCHEMA).stdout
    assert headings(output) == [
        "single   2 tables, each with a default that calls the volatile function gen_random_uuid()",
        "single   public.c",
        "single   2 tables, each with a BEFORE ROW trigger that runs public.stamp()",
        "multi    public.z",
    ]
    assert "public.a, public.b\n         for public.a alone" in output
    assert len(headings(run("tables", "--all", "-", sql=SCHEMA).stdout)) == 6
    assert len(report("tables", "-", sql=SCHEMA)["tables"]) == 6


def test_bulk_loaded_tables_come_first(tmp_path):
    (tmp_path / "pgmulti.toml").write_text('bulk-loaded = ["z", "b"]')
    assert headings(run("tables", "-", sql=SCHEMA, cwd=tmp_path).stdout)[:3] == [
        "single   public.b (bulk-loaded)",
        "multi    public.z (bulk-loaded)",
        "single   public.a",
    ]


def test_larger_tables_come_first(newest_server, tmp_path):
    with newest_server.scratch() as database:
        newest_server.psql(
            """CREATE TABLE a AS SELECT generate_series(1, 10) x; CREATE TABLE b AS SELECT generate_series(1, 30) x;
            CREATE TABLE p (x int) PARTITION BY HASH (x);
            CREATE TABLE p0 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 0);
            CREATE TABLE p1 PARTITION OF p FOR VALUES WITH (MODULUS 2, REMAINDER 1);
            INSERT INTO p SELECT generate_series(1, 40); ANALYZE a, b, p0, p1;""",
            database,
        )
        assert run("snapshot", newest_server.dsn(database), "-o", tmp_path / "s.json").returncode == 0
    assert headings(run("tables", "--schema", tmp_path / "s.json").stdout) == [
        "multi    public.p (2 partitions, 40 rows)",
        "multi    public.b (30 rows)",
        "multi    public.a (10 rows)",
    ]


@pytest.mark.parametrize("profile", ["pg10", "pg11"])
def test_old_servers_batch_only_straight_into_a_partition(profile):
    sql = """CREATE TABLE p (a int, id int GENERATED ALWAYS AS IDENTITY) PARTITION BY LIST (a);
    CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);"""
    output = run("tables", "--profile", profile, "-", sql=sql).stdout
    assert "a COPY straight into partition public.p1 batches" in output
    assert 'must supply "id"' in output


@pytest.mark.parametrize(
    ("sql", "is_noted"),
    [
        ("INSERT INTO t VALUES (1);\nINSERT INTO t VALUES (2);", False),
        ("INSERT INTO t SELECT 1;", False),
        ("INSERT INTO t SELECT generate_series(1, 9);", True),
        ("INSERT INTO t VALUES (1), (2);", True),
        ("INSERT INTO t SELECT * FROM u;", True),
    ],
)
def test_one_row_needs_no_note(tmp_path, sql, is_noted):
    (tmp_path / "a.sql").write_text(sql)
    found = pgmulti.check(tmp_path / "a.sql")
    assert bool(found.diagnostics) == is_noted
    assert {write.verdict for write in found.writes} == {"unknown"}


@pytest.mark.parametrize(("profile", "is_noted"), [("table-modify-v19", False), ("buffered-v1", True)])
def test_one_row_is_noted_where_it_may_batch(profile, is_noted):
    assert bool(report("check", "--profile", profile, "-", sql="INSERT INTO t VALUES (1);")["diagnostics"]) == is_noted
