"""The rule `row-security`: a warning exactly where the server refuses the COPY to a role that the script sets."""

import pytest

import pgmulti

SCHEMA = """CREATE ROLE app; CREATE ROLE boss; GRANT ALL ON SCHEMA public TO PUBLIC;
CREATE TABLE t (a int); GRANT ALL ON t TO PUBLIC;
ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (a > 0);
"""
COPY = "\nCOPY t FROM stdin;\n1\n2\n\\.\n"
OWNED = "ALTER TABLE t OWNER TO boss;"
OWN_TABLE = "DROP TABLE t; SET ROLE app; CREATE TABLE t (a int); ALTER TABLE t ENABLE ROW LEVEL SECURITY;"
CASES = {
    "": "note",
    "SET row_security = off;": "note",
    "ALTER TABLE t DISABLE ROW LEVEL SECURITY; SET ROLE app;": None,
    "SET ROLE app;": "warning",
    "SET ROLE app; SET row_security = off;": "warning",
    "SET ROLE app; RESET ALL;": "warning",
    "SET ROLE app; RESET ROLE;": "note",
    "SET ROLE app; SET ROLE NONE;": "note",
    "SET ROLE app; DISCARD ALL;": "note",
    "SELECT set_config('role', 'app', false);": "warning",
    "BEGIN; SET LOCAL ROLE app;": "warning",
    "BEGIN; SET LOCAL ROLE app; COMMIT;": "note",
    "BEGIN; SET ROLE app; ROLLBACK;": "note",
    "SET ROLE postgres;": "note",
    "SET SESSION AUTHORIZATION app;": "warning",
    "SET SESSION AUTHORIZATION app; RESET ROLE;": "warning",
    "SET SESSION AUTHORIZATION app; SET SESSION AUTHORIZATION DEFAULT;": "note",
    f"{OWNED} SET ROLE app; SET SESSION AUTHORIZATION boss;": None,
    "ALTER ROLE app BYPASSRLS; SET ROLE app;": None,
    "ALTER ROLE app BYPASSRLS; ALTER ROLE app NOBYPASSRLS; SET ROLE app;": "warning",
    "ALTER ROLE boss BYPASSRLS; GRANT boss TO app; SET ROLE app;": "warning",
    "CREATE ROLE root SUPERUSER; ALTER TABLE t FORCE ROW LEVEL SECURITY; SET ROLE root;": None,
    f"{OWNED} SET ROLE boss;": None,
    f"{OWNED} ALTER TABLE t FORCE ROW LEVEL SECURITY; SET ROLE boss;": "warning",
    f"{OWNED} ALTER TABLE t FORCE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY; SET ROLE boss;": None,
    f"{OWNED} GRANT boss TO app; SET ROLE app;": None,
    f"{OWNED} GRANT boss TO app; REVOKE boss FROM app; SET ROLE app;": "warning",
    f"{OWNED} CREATE ROLE member IN ROLE boss; SET ROLE member;": None,
    f"{OWNED} CREATE ROLE member NOINHERIT IN ROLE boss; SET ROLE member;": "warning",
    f"{OWNED} REASSIGN OWNED BY boss TO app; SET ROLE app;": None,
    OWN_TABLE: None,
    f"{OWN_TABLE} ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;": "warning",
}
FOREIGN_PARTITION = """CREATE EXTENSION postgres_fdw;
CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (batch_size '100');
CREATE TABLE t (a int) PARTITION BY LIST (a); CREATE FOREIGN TABLE f PARTITION OF t DEFAULT SERVER s;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
"""


def check(script):
    return pgmulti.check(pgmulti.Source("load.sql", script))


@pytest.mark.parametrize(("script", "severity"), CASES.items())
def test_the_severity(script, severity):
    report = check(SCHEMA + script + COPY)
    assert [(found.rule, found.severity) for found in report.diagnostics] == [("row-security", severity)] * bool(
        severity
    )
    assert [write.verdict for write in report.writes] == ["multi"]


def test_the_server_refuses_just_those_with_a_warning(server):
    for script, severity in CASES.items():
        with server.scratch() as database:
            done = server.psql(SCHEMA + script + COPY, database, check=False)
        assert ("row-level security" in done.stderr) == bool(done.returncode) == (severity == "warning"), script


def test_the_advice_loads_the_rows_and_keeps_the_policies(server):
    staged = "SET ROLE app; CREATE TEMP TABLE s (LIKE t);\nCOPY s FROM stdin;\n{}\n\\.\nINSERT INTO t SELECT * FROM s;"
    with server.scratch() as database:
        assert server.psql(SCHEMA + staged.format(1) + "TABLE t;", database).stdout == "1\n"
        assert "violates row-level security" in server.psql(staged.format(0), database, check=False).stderr


@pytest.mark.parametrize(
    ("script", "verdict"),
    [
        ("", "multi"),
        ("SET ROLE app;", "single"),
        ("CREATE ROLE app BYPASSRLS; SET ROLE app;", "multi"),
        ("ALTER TABLE t FORCE ROW LEVEL SECURITY;", "unknown"),
    ],
)
def test_policies_keep_a_foreign_partition_from_batching(script, verdict):
    [write] = check(f"{FOREIGN_PARTITION}{script} INSERT INTO t SELECT generate_series(1, 3);").writes
    assert write.verdict == verdict
