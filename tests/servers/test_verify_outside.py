"""Without --allow-outside, nothing that a script does outside the scratch database lasts, however it is assembled."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.project import open_project
from pgmulti.engine.verify_results import Verification
from pgmulti.server.verify import guard, server_checks
from pgmulti.server.verify.run import verify
from pgmulti.source.errors import InputError
from support.postgres import Server

SHARED = """SELECT a::text FROM pg_authid a UNION ALL SELECT m::text FROM pg_auth_members m
UNION ALL SELECT s::text FROM pg_db_role_setting s UNION ALL SELECT d::text FROM pg_shdescription d
UNION ALL SELECT concat(datname, datacl, datconnlimit) FROM pg_database
UNION ALL SELECT t::text FROM pg_tablespace t UNION ALL SELECT roname FROM pg_replication_origin
UNION ALL SELECT slot_name::text FROM pg_replication_slots ORDER BY 1"""
# The statement is data in a table, where only the server can find it.
SET_UP = """CREATE TABLE job (q text); INSERT INTO job VALUES ($q${}$q$); CREATE TABLE t (a int);
CREATE FUNCTION run(q text) RETURNS int LANGUAGE plpgsql AS 'BEGIN EXECUTE q; RETURN 1; END';
CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM run(q) FROM job; RETURN NULL; END$$;
"""
TRIGGER = "CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE PROCEDURE fire();"
DEFERRED = "CREATE CONSTRAINT TRIGGER g AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE PROCEDURE fire();"
ROUTES = {
    "helper": "SELECT run(q) FROM job;",
    "block": "DO $$BEGIN EXECUTE (SELECT q FROM job); EXCEPTION WHEN OTHERS THEN NULL; END$$;",
    "trigger": f"{TRIGGER} COPY t FROM stdin;\n1\n\\.\n",
    "deferred": f"{DEFERRED} INSERT INTO t VALUES (1);",
    "deferred to commit": f"{DEFERRED} BEGIN; INSERT INTO t VALUES (1); END;",
    "left open": "BEGIN; SELECT run(q) FROM job;",
    "prepared": "BEGIN; SELECT run(q) FROM job; PREPARE TRANSACTION 'p';",
    "gexec": "SELECT q FROM job \\gexec",
    "several in one": "SELECT 'SELECT 1; SELECT run(q) FROM job' \\gexec",
    "several with commit": "SELECT 'BEGIN; SELECT run(q) FROM job; COMMIT; SELECT 1' \\gexec",
    "commits after": "DO $$BEGIN PERFORM run(q) FROM job; COMMIT; END$$;",
    "commits before": """CREATE PROCEDURE p() LANGUAGE plpgsql AS $$BEGIN COMMIT; PERFORM run(q) FROM job; END$$;
        CALL p();""",
}
CHANGES = [
    "GRANT team TO member",
    "ALTER ROLE member PASSWORD 'x'",
    "ALTER ROLE member SET work_mem = 99",
    "DROP ROLE team",
    "COMMENT ON ROLE team IS 'x'",
    "GRANT CREATE ON DATABASE postgres TO team",
    "GRANT CREATE ON TABLESPACE pg_default TO team",
    "ALTER DATABASE postgres CONNECTION LIMIT 50",
    "SELECT pg_replication_origin_create('o')",
    "WITH w AS (UPDATE pg_authid SET rolcreatedb = true RETURNING 1) SELECT 1",
]


@pytest.fixture
def roles(server: Server) -> Iterator[None]:
    with server.scratch():  # Drops the roles.
        server.execute("CREATE ROLE team; CREATE ROLE member LOGIN CREATEDB")
        yield


@pytest.fixture
def no_text_checks(monkeypatch: pytest.MonkeyPatch) -> None:
    """Leaves the check before each commit to stand alone."""
    monkeypatch.setattr(guard, "sql_outside_effect", lambda *_, **__: None)
    for pattern in ("statement", "call"):
        monkeypatch.setitem(server_checks._PATTERNS, pattern, "(matches nothing)")


def run_script(server: Server, folder: Path, script: str, user: str = "postgres") -> Verification:
    (folder / "a.sql").write_text(script)
    return verify(f"{server.dsn()} user={user}", open_project(Configuration(), [folder / "a.sql"]))


def assert_refused(server: Server, folder: Path, script: str, cause: str = "", user: str = "postgres") -> None:
    before = server.execute(SHARED).fetchall()
    with pytest.raises(InputError, match=rf"a\.sql:\d+:\d+: .*{cause}.* reaches outside the scratch database"):
        run_script(server, folder, script, user)
    assert server.execute(SHARED).fetchall() == before


def routes_of(server: Server) -> list[str]:
    return [route for name, route in ROUTES.items() if server.major > 10 or not name.startswith("commits")]


def test_the_server_sees_every_route(server: Server, roles: None, no_text_checks: None, tmp_path: Path) -> None:
    for route in routes_of(server):
        assert_refused(server, tmp_path, SET_UP.format(CHANGES[0]) + route, "pg_auth_members")


def test_the_server_sees_every_change(server: Server, roles: None, no_text_checks: None, tmp_path: Path) -> None:
    for change in CHANGES:
        assert_refused(server, tmp_path, SET_UP.format(change) + ROUTES["helper"], "shared catalog")


def test_an_ordinary_role(server: Server, roles: None, no_text_checks: None, tmp_path: Path) -> None:
    user = "member" if server.major > 10 else "postgres"
    if server.major > 10:
        server.execute("GRANT EXECUTE ON FUNCTION pg_read_binary_file(text, bigint, bigint, boolean) TO member")
    for route in routes_of(server)[-2:]:
        assert_refused(server, tmp_path, SET_UP.format(CHANGES[1]) + route, "pg_authid", user)


@pytest.mark.parametrize(
    "script",
    [
        SET_UP.format("COPY t TO 'FILE'") + ROUTES["block"],
        SET_UP.format("/* a /* b */ */ copy (SELECT 1)\nto -- c\n program 'touch FILE'") + ROUTES["deferred"],
        SET_UP.format("DO $x$BEGIN COPY t TO 'FILE'; END$x$") + ROUTES["helper"],
        SET_UP.format("DO $x$BEGIN EXECUTE 'CO' || 'PY t TO ''FILE'''; END$x$") + ROUTES["helper"],
        SET_UP.format("SELECT pg_catalog.\"lo_export\"(lo_create(0), 'FILE')") + ROUTES["trigger"],
        SET_UP.format("SELECT lo_export(lo_create(0), 'FILE')") + "SELECT query_to_xml(q, true, true, '') FROM job;",
        SET_UP.format("SELECT pg_create_physical_replication_slot('s')")
        + "DO $$DECLARE r record; BEGIN FOR r IN EXECUTE (SELECT q FROM job) LOOP END LOOP; END$$;",
        SET_UP.format("SELECT dblink_exec('', 'CREATE ROLE r')") + "CREATE EXTENSION dblink;" + ROUTES["helper"],
        SET_UP.format("ALTER SYSTEM SET work_mem = 99") + ROUTES["gexec"],
        SET_UP.format("CREATE ROLE r") + "DECLARE c CURSOR WITH HOLD FOR SELECT run(q) FROM job;",
        "DO E'BEGIN \\x45XECUTE reverse('')''''ELIF'''' ,)0(etaerc_ol(tropxe_ol TCELES''); END';",
        "DO 'BEGIN EXEC'\n'UTE ''CREATE RO'' || ''LE r''; END';",
        "DO LANGUAGE plpython3u 'pass';",
        "SET track_counts = off;",
    ],
)
def test_what_no_rollback_undoes(newest_server: Server, tmp_path: Path, script: str) -> None:
    file = newest_server.home / "written"
    assert_refused(newest_server, tmp_path, script.replace("FILE", str(file)))
    assert not file.exists()


def test_ordinary_scripts_run_as_in_psql(server: Server, roles: None, tmp_path: Path) -> None:
    script = r"""CREATE TABLE t (a int PRIMARY KEY, b text);
        GRANT SELECT ON t TO team; ALTER TABLE t OWNER TO member; CREATE POLICY p ON t TO team USING (true);
        ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO team;
        VACUUM ANALYZE; CREATE INDEX CONCURRENTLY ON t (b); DISCARD ALL;
        CREATE FUNCTION f(n int) RETURNS SETOF int LANGUAGE plpgsql AS $$DECLARE c refcursor; BEGIN
          EXECUTE'SELECT $1 + 1' -- Why.
            INTO STRICT n USING n;
          OPEN c FOR EXECUTE 'SELECT ''\'''; GRANT EXECUTE ON FUNCTION f(int) TO team;
          RETURN QUERY EXECUTE format('SELECT %s', n);
        END$$;
        DO $$BEGIN
          EXECUTE 'GRANT INSERT ON t TO ' || quote_ident('team');
          EXECUTE 'CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS ''BEGIN RETURN NEW; END''';
          EXECUTE 'CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW EXECUTE PROCEDURE g()';
          EXECUTE pg_get_functiondef('f'::regproc);
          EXECUTE format('INSERT INTO t VALUES (1, %L)', 'Please copy this ' || 'and grant it to them');
        END$$;
        INSERT INTO t SELECT f(1);
        SET ROLE member; SET search_path = ''; INSERT INTO public.t VALUES (3); RESET ALL; RESET ROLE;
        CREATE TABLE child (a int REFERENCES t INITIALLY DEFERRED);
        BEGIN; INSERT INTO child VALUES (4); INSERT INTO t VALUES (4); COMMIT;
        BEGIN; INSERT INTO child VALUES (5); COMMIT;
        LOCK t;
        BEGIN READ ONLY; SELECT 1 / 0; COMMIT;
        """
    if server.major > 10:
        script += "DO $$BEGIN INSERT INTO t VALUES (8); COMMIT; INSERT INTO t VALUES (9); END$$;"
    result = run_script(server, tmp_path, script)
    assert [each.sqlstate for each in result.not_run] == ["23503", "25P01", "22012"]
    assert [each.inserts.tuples for each in result.comparisons] == [1] * 6 + [2] * (server.major > 10)
