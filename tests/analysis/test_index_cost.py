"""Which indexes a table has after its DDL, and what is said of their cost."""

import pytest

import pgmulti
from pgmulti.report.terminal import Paint
from pgmulti.report.wal import wal_lines

TABLE = "CREATE TABLE t (a int, b uuid, c text);"
PARTITIONED = "CREATE TABLE p (a int, b uuid, c text) PARTITION BY LIST (a);"
ON_A, ON_B = "CREATE INDEX i ON t (a);", "CREATE INDEX ON t (b);"
FUNCTION = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';"


def wal(sql, table="t"):
    return pgmulti.check(pgmulti.Source("load.sql", f"{sql} COPY {table} FROM 'f';")).writes[-1].wal


@pytest.mark.parametrize(
    ("ddl", "like"),
    [
        (f"{TABLE} {ON_A} DROP INDEX i;", ""),
        (f"{TABLE} {ON_B} DROP INDEX public.t_b_idx;", ""),
        (f"{TABLE} {ON_B} {ON_B} DROP INDEX t_b_idx1;", ON_B),
        (f"{TABLE} CREATE INDEX ON t (lower(c)); DROP INDEX t_lower_idx;", ""),
        (f"{TABLE} {ON_A} ALTER INDEX i RENAME TO j; DROP INDEX IF EXISTS i;", ON_A),
        (f"{TABLE} {ON_A} ALTER INDEX i RENAME TO j; DROP INDEX j;", ""),
        (f"{TABLE} {ON_A} ALTER TABLE i RENAME TO j; DROP INDEX j;", ""),
        (f"{TABLE} {ON_A} CREATE INDEX IF NOT EXISTS i ON t (b);", ON_A),
        (f"{TABLE} {ON_B} ALTER TABLE t RENAME b TO d;", ON_B),
        (f"{TABLE} {ON_A} ALTER TABLE t ALTER a TYPE uuid USING NULL;", ON_B),
        (f"{TABLE} {ON_A} ALTER TABLE t DROP a, ADD a int;", ""),
        (f"{TABLE} CREATE INDEX ON t (a) WHERE c > ''; ALTER TABLE t DROP c;", ""),
        (f"{TABLE} BEGIN; {ON_A} ROLLBACK;", ""),
        (f"{TABLE} {ON_A} DROP TABLE t; {TABLE}", ""),
        (f"{TABLE} {ON_A} CREATE SCHEMA s; ALTER TABLE t SET SCHEMA s; SET search_path = s; DROP INDEX i;", ""),
        (f"{TABLE} {ON_A} CREATE SCHEMA s CREATE TABLE t (a int) CREATE INDEX i ON t (a); DROP INDEX s.i;", ON_A),
        (f"{TABLE} ALTER TABLE t ADD UNIQUE (a);", ON_A),
        (f"{TABLE} ALTER TABLE t ADD UNIQUE (a); ALTER TABLE t DROP CONSTRAINT t_a_key;", ""),
        (
            f"{TABLE} ALTER TABLE t ADD UNIQUE (a); ALTER INDEX t_a_key RENAME TO k; ALTER TABLE t DROP CONSTRAINT k;",
            "",
        ),
        (f"{TABLE} CREATE UNIQUE INDEX i ON t (a); ALTER TABLE t ADD CONSTRAINT k UNIQUE USING INDEX i;", ON_A),
        ("CREATE TABLE s (a int UNIQUE, b uuid); CREATE INDEX ON s (b); CREATE TABLE t (LIKE s);", ""),
        (
            "CREATE TABLE s (a int UNIQUE, b uuid); CREATE INDEX ON s (b); CREATE TABLE t (LIKE s INCLUDING INDEXES);",
            ON_A + ON_B,
        ),
        ("CREATE TABLE s (a int UNIQUE); CREATE TABLE t () INHERITS (s);", ""),
        (f"{PARTITIONED} CREATE INDEX ON p (b); CREATE TABLE t PARTITION OF p DEFAULT;", ON_B),
        (f"{PARTITIONED} CREATE INDEX ON p (b); {TABLE} {ON_B} ALTER TABLE p ATTACH PARTITION t DEFAULT;", ON_B),
        (f"{PARTITIONED} CREATE TABLE t PARTITION OF p DEFAULT; {ON_B} CREATE INDEX i ON p (b); DROP INDEX i;", ""),
        (
            f"{PARTITIONED} CREATE INDEX ON p (b); CREATE TABLE t PARTITION OF p DEFAULT;"
            "ALTER TABLE p DETACH PARTITION t;",
            ON_B,
        ),
    ],
)
def test_indexes_follow_the_ddl(ddl, like):
    found = wal(ddl)
    assert (found.index_bytes_per_row, found.unmodelled) == (wal(TABLE + like).index_bytes_per_row, ())
    assert bool(found.index_bytes_per_row) == bool(like)


@pytest.mark.parametrize(
    ("ddl", "named"),
    [
        ("CREATE INDEX i ON t USING gin (to_tsvector('simple', c))", "the GIN index i"),
        ("CREATE INDEX i ON t USING hash (a)", "the hash index i"),
        ("CREATE INDEX i ON t (a) WHERE a > 0", "the partial index i"),
        ("CREATE INDEX i ON t (a, lower(c))", "the expression index i"),
        ("ALTER TABLE t ADD EXCLUDE USING gist (a WITH =)", "the GiST index t_a_excl"),
    ],
)
def test_what_is_not_modelled_is_named(ddl, named):
    found = wal(f"{TABLE} {ddl};")
    assert (found.index_bytes_per_row, found.unmodelled) == (None, (named,))
    assert f"without full-page images and {named})" in next(wal_lines(found, Paint(False)))


def test_the_share_counts_the_indexes():
    found = wal("CREATE TABLE t (id bigserial PRIMARY KEY, n int);")
    assert list(wal_lines(found, Paint(False))) == [
        "wal: batching would save 52 of 138 bytes a row (37%): heap 72.2 one by one, 20.6 batched; "
        "indexes 66.3 a row (without full-page images)"
    ]


def test_what_outweighs_batching_is_named_with_the_way_out():
    found = wal(
        f"CREATE TABLE r (a int PRIMARY KEY); {TABLE} {ON_A} {ON_B} ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES r;"
        f"{FUNCTION} CREATE TRIGGER audit AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();"
        "CREATE TRIGGER other AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION f();"
    )
    assert found.elsewhere.startswith(
        "more is spent on the indexes t_b_idx and i, and on the foreign key t_a_fkey, and on the AFTER ROW trigger "
        "audit than batching would save; for an initial load, create the indexes and the foreign key afterwards"
    )
    assert found.unmodelled == ("the foreign key t_a_fkey", "the AFTER ROW trigger audit")
    assert [len(list(wal_lines(found, Paint(False), verdict))) for verdict in ("single", "multi")] == [2, 1]


def test_an_index_that_on_conflict_needs_is_not_to_be_left_for_later():
    schema = f"{TABLE} {ON_A} {ON_B} ALTER TABLE t ADD UNIQUE (c);"
    upsert = pgmulti.Source("load.sql", f"{schema} INSERT INTO t SELECT * FROM t ON CONFLICT DO NOTHING;")
    assert "the indexes t_c_key, t_b_idx and i than" in wal(schema).elsewhere
    assert "the indexes t_b_idx and i than" in pgmulti.check(upsert).writes[-1].wal.elsewhere
