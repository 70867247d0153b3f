"""A COPY straight into a partition is advised just where the server batches it."""

import pytest

import pgmulti

PARENT = "CREATE TABLE p (a int, b float8 DEFAULT {}) PARTITION BY LIST (a);\n"
BORN = "CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);\n"
ATTACHED = "CREATE TABLE p1 (a int, b float8); ALTER TABLE p ATTACH PARTITION p1 FOR VALUES IN (1);\n"
FUNCTION = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';\n"
TRANSITION = "CREATE TRIGGER g AFTER INSERT ON p REFERENCING NEW TABLE n FOR EACH STATEMENT EXECUTE PROCEDURE f();\n"
BEFORE = "CREATE TRIGGER h BEFORE INSERT ON p1 FOR EACH ROW EXECUTE PROCEDURE f();\n"
ROWS = " (a) FROM stdin;\n1\n1\n1\n\\.\n"
SCHEMAS = {
    "attached": (PARENT.format("random()") + ATTACHED, 'must supply "b"'),
    "copied default": (PARENT.format("random()") + BORN, None),
    "own default": (PARENT.format("random()") + BORN + "ALTER TABLE p1 ALTER b SET DEFAULT 1;\n", "own defaults"),
    "transition table": (PARENT.format(0) + BORN + FUNCTION + TRANSITION, "do not fire"),
    "own trigger": (PARENT.format(0) + BORN + FUNCTION + TRANSITION + BEFORE, None),
}


def batches(server, database, table):
    position = "SELECT pg_current_wal_insert_lsn();\n"
    flush = "CREATE TABLE flushed (); DROP TABLE flushed; CHECKPOINT;"
    start, end = server.psql(f"{position}COPY {table}{ROWS}{position}{flush}", database).stdout.split()
    folder = server.psql("SHOW data_directory").stdout.strip()
    records = server.run("pg_waldump", "-p", f"{folder}/pg_wal", "-s", start, "-e", end).stdout
    return "MULTI_INSERT" in records


@pytest.mark.parametrize(("schema", "change"), SCHEMAS.values(), ids=SCHEMAS)
def test_advice_agrees_with_the_server(newest_server, tmp_path, schema, change):
    with newest_server.scratch() as database:
        newest_server.psql(schema, database)
        assert not batches(newest_server, database, "p")
        assert batches(newest_server, database, "p1") == bool(change)
    (tmp_path / "load.sql").write_text(f"{schema}COPY p{ROWS}")
    for command in (pgmulti.check, pgmulti.tables):
        report = command(tmp_path / "load.sql", profile=f"pg{newest_server.major}")
        advice = " ".join(each.advice for each in report.diagnostics)
        assert ("a COPY straight into partition public.p1 batches" in advice) == bool(change)
        assert (change or "") in advice
