"""`pgmulti snapshot` on real servers, and their dumps as --schema."""

import gzip
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import pgmulti
from pgmulti.cli import main
from pgmulti.server.snapshot.script import Timeouts
from pgmulti.server.snapshot.take import take_snapshot
from pgmulti.source.errors import InputError
from pgmulti.source.reading.files import Source
from support.postgres import PORT, Server

DATA = Path(__file__).parents[1] / "data"
SCHEMA = DATA / "snapshot_schema.sql"
Capture = pytest.CaptureFixture[str]


@pytest.fixture(autouse=True)
def no_ambient_connection(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in [name for name in os.environ if name.startswith("PG") and not name.startswith("PGMULTI")]:
        monkeypatch.delenv(name)


@pytest.fixture
def database(server: Server) -> Iterator[str]:
    with server.scratch() as name:
        server.psql(SCHEMA.read_text(encoding="utf-8"), name)
        yield name


def take(dsn: str) -> str:
    return take_snapshot(dsn, Timeouts(10, 60)).decode()


def entries(text: str, kind: str) -> list[dict[str, Any]]:
    return [entry for entry in json.loads(text)["objects"] if entry["object"] == kind]


def verdicts(source: Source | Path, profile: str | None = None) -> tuple[str, list[tuple[str, str, list[str]]]]:
    report = pgmulti.tables(schema=source, profile=profile)
    # With a snapshot, larger tables come first.
    return report.profile, sorted(
        (t.target, t.verdict, sorted(reason.rule for reason in t.reasons)) for t in report.tables
    )


def test_the_psql_script_gives_the_same_bytes(server: Server, database: str, tmp_path: Path) -> None:
    script, by_psql, direct, psqlrc = (tmp_path / name for name in ("s.sql", "psql.json", "direct.json", "psqlrc"))
    psqlrc.write_text("\\set QUIET on\nSET timezone = 'CET';\n\\timing on\n\\x on\n\\pset border 2\n")
    assert main(["snapshot", "--sql", "-o", str(script)]) == 0
    assert main(["snapshot", server.dsn(database), "-o", str(direct)]) == 0
    server.run("psql", "-X", "-f", script, "-o", by_psql, database)
    assert by_psql.read_bytes() == direct.read_bytes()
    customised = server.environment | {"PSQLRC": str(psqlrc), "PGCLIENTENCODING": "LATIN1"}
    assert server.run("psql", "-f", script, database, env=customised).stdout == direct.read_text(encoding="utf-8")


def test_ddl_snapshot_and_dumps_agree(server: Server, database: str) -> None:
    server.psql("CREATE ROLE some_role PASSWORD 'x'")
    ddl = SCHEMA.read_text(encoding="utf-8").replace(":recent", str(server.major >= 15))
    wanted = verdicts(Source("ddl.sql", ddl), f"pg{server.major}")
    assert verdicts(Source("catalog.json", take(server.dsn(database)))) == wanted
    for command in (["pg_dump", database], ["pg_dump", "-sCc", "--if-exists", database], ["pg_dumpall"]):
        assert verdicts(Source("dump.sql", server.run(*command).stdout)) == wanted, command


@pytest.mark.parametrize("archive_format", ["custom", "tar", "directory"])
def test_an_archive_is_recognised(newest_server: Server, tmp_path: Path, archive_format: str) -> None:
    archive = tmp_path / "backup"
    newest_server.run("pg_dump", "--format", archive_format, "--file", archive, "postgres")
    with pytest.raises(InputError, match=f"pg_restore --schema-only -f schema.sql {archive}$"):
        pgmulti.tables(schema=archive)


def test_no_secrets_rows_or_cloned_triggers(server: Server, database: str) -> None:
    text = take(server.dsn(database))
    assert "hush" not in text
    assert [each["relation"] for each in entries(text, "trigger")] == ["events", "events_old"][server.major < 15 :]
    assert [each.get("rows") for each in entries(text, "relation") if each["name"] in ("plain", "typed")] == [50, None]


def test_the_file_depends_on_no_oid_or_client_setting(server: Server, database: str) -> None:
    before = take(server.dsn(database))
    server.psql("DROP VIEW labels CASCADE", database)
    server.psql(
        "CREATE VIEW labels AS SELECT id, label FROM plain;"
        "CREATE MATERIALIZED VIEW totals AS SELECT mixed(id) FROM labels;",
        database,
    )
    options = "-c datestyle=German -c quote_all_identifiers=on -c standard_conforming_strings=off"
    with psycopg.connect(server.dsn(database), autocommit=True) as other:
        other.execute("CREATE TEMP TABLE passing (a int)")
        assert take(make_conninfo(server.dsn(database), options=options)) == before


def test_an_unprivileged_user_lacks_only_the_widths(server: Server, database: str) -> None:
    server.psql("CREATE ROLE guest LOGIN; REVOKE ALL ON SCHEMA public FROM PUBLIC", database)
    full = json.loads(take(server.dsn(database)))
    assert [each.pop("average_width") for each in full["objects"] if "average_width" in each] == [4, 9, 8]
    assert json.loads(take(make_conninfo(server.dsn(database), user="guest"))) == full


def test_settings_are_those_of_a_normal_session(server: Server) -> None:
    with server.scratch() as database:
        server.psql(
            f"CREATE ROLE app LOGIN; CREATE SCHEMA app; ALTER DATABASE {database} SET timezone = 'Asia/Tokyo';"
            "CREATE TABLE app.t (at timestamp); CREATE TABLE public.t (at timestamp);",
            database,
        )
        schema = Source("catalog.json", take(make_conninfo(server.dsn(database), user="app")))
    script = Source("change.sql", "ALTER TABLE t ALTER at TYPE timestamptz;")
    [write] = pgmulti.check(script, schema=schema, profile="pg18").writes
    assert (write.target, write.verdict) == ("app.t", "single")
    assert pgmulti.check(script, schema=schema, profile="pg18", settings={"timezone": "UTC"}).writes == ()
    assert pgmulti.check(script, schema=schema, settings={"search_path": "public"}).writes[0].target == "public.t"


def test_one_read_only_transaction_of_fixed_length(server: Server, database: str) -> None:
    def logged(name: str) -> list[str]:
        log = server.home / "log"
        start = log.stat().st_size
        take(make_conninfo(server.dsn(name), options="-c log_statement=all"))
        lines = log.read_bytes()[start:].decode().splitlines()
        return [line.partition("statement: ")[2] for line in lines if "LOG:  statement: " in line]

    statements = logged(database)
    assert statements == logged("template1")
    assert statements[0] == "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
    assert (len(statements), statements[-1]) == (4, "ROLLBACK")


def test_a_timeout_leaves_the_old_file(server: Server, database: str, tmp_path: Path, capsys: Capture) -> None:
    output = tmp_path / "catalog.json"
    output.write_text("old")
    with psycopg.connect(server.dsn(database)) as other:
        other.execute("LOCK TABLE plain")
        for option in ("--lock-timeout", "--statement-timeout"):
            assert main(["snapshot", server.dsn(database), option, "0.2", "-o", str(output)]) == 2
            [line] = capsys.readouterr().err.splitlines()
            assert option in line
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "old")


def test_a_failed_write_leaves_the_old_file(
    newest_server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: Capture
) -> None:
    def disk_full(_: int) -> None:
        raise OSError(28, "No space left on device")

    output = tmp_path / "catalog.json"
    output.write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    assert main(["snapshot", newest_server.dsn(), "-o", str(output)]) == 2
    assert capsys.readouterr().err == f"pgmulti: {output}: No space left on device\n"
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "old")


def test_a_replaced_file_keeps_its_mode_and_link(newest_server: Server, tmp_path: Path) -> None:
    target, link = tmp_path / "real", tmp_path / "catalog.json.gz"
    target.touch(0o600)
    link.symlink_to(target)
    assert main(["snapshot", newest_server.dsn(), "-o", str(link)]) == 0
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert gzip.decompress(target.read_bytes()).decode() == take(newest_server.dsn())


def test_every_way_to_name_a_server(
    newest_server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: Capture
) -> None:
    def printed(*words: str) -> str:
        assert main(["snapshot", *words]) == 0
        return capsys.readouterr().out

    home, wanted = newest_server.home, take(newest_server.dsn())
    services = tmp_path / "services"
    services.write_text(f"[mine]\nhost={home}\nport={PORT}\nuser=postgres\ndbname=postgres\n")
    monkeypatch.setenv("PGSERVICEFILE", str(services))
    assert printed("service=mine") == wanted
    assert printed(f"postgresql://postgres:unused@/postgres?host={home}&port={PORT}") == wanted
    assert printed(*newest_server.dsn().split()) == wanted
    for name in ("PGHOST", "PGPORT", "PGUSER"):
        monkeypatch.setenv(name, newest_server.environment[name])
    assert printed() == printed("postgres") == wanted


@pytest.mark.parametrize(
    ("dsn", "cause"),
    [
        ("password=hush dbname=absent", 'database "absent" does not exist'),
        ("postgresql://nobody:hush@/postgres", 'role "nobody" does not exist'),
        ("password=hush port=1", "No such file"),
        ("password=hush service=absent", "service"),
        ("password=my hush", "malformed"),
        ("password='hush", "malformed"),
        ("postgresql://me:hush%zz@/postgres", "malformed"),
        ("postgresql://me:my@hush@/postgres", "malformed"),
        ("postgresql://:1/hush@/postgres", "malformed"),
        ("me:hush@/postgres", "malformed"),
    ],
)
def test_a_connection_error_is_one_line_without_the_password(
    newest_server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: Capture, dsn: str, cause: str
) -> None:
    for name in ("PGHOST", "PGPORT", "PGUSER"):
        monkeypatch.setenv(name, newest_server.environment[name])
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "none"))
    assert main(["snapshot", dsn]) == 2
    printed = capsys.readouterr()
    [line] = printed.err.splitlines()
    assert cause in line and "hush" not in line and not printed.out


def test_every_contrib_extension_loads(server: Server) -> None:
    create = "SELECT format('CREATE EXTENSION IF NOT EXISTS %I CASCADE', name) FROM pg_available_extensions"
    with server.scratch() as database:
        # Languages need libraries that may not be installed, and the other two must be preloaded.
        server.psql(f"{create} WHERE name !~ 'pl(perl|python|tcl)|pglogical|pg_cron' \\gexec", database)
        text = take(server.dsn(database))
    assert len(entries(text, "function")) > 500
    assert pgmulti.check(Source("catalog.json", text)).diagnostics == ()


CHANGED_BUILTINS = """
ALTER FUNCTION random() STABLE;
ALTER FUNCTION now() VOLATILE;
ALTER FUNCTION float8pl(float8, float8) CALLED ON NULL INPUT;
CREATE OR REPLACE FUNCTION pg_catalog.timeofday() RETURNS text LANGUAGE sql AS $$SELECT 'noon'$$;
GRANT EXECUTE ON FUNCTION lower(text), max(int) TO CURRENT_USER;
CREATE TABLE calmed (a int, b float8 DEFAULT random());
CREATE TABLE roused (a int, b timestamptz DEFAULT now());
CREATE TABLE lax (a int, b float8 DEFAULT NULL::float8 + date_part('epoch', clock_timestamp()));
CREATE TABLE replaced (a int, b text DEFAULT timeofday());
CREATE TABLE granted (a int, b timestamptz DEFAULT CASE lower('A') WHEN 'a' THEN NULL ELSE clock_timestamp() END);
"""


def test_changed_builtin_functions_are_kept(server: Server) -> None:
    with server.scratch() as name:
        assert entries(take(server.dsn(name)), "builtin_function") == []
        server.psql(f"{CHANGED_BUILTINS}VACUUM FREEZE pg_proc;", name)
        text = take(server.dsn(name))
    assert len(entries(text, "builtin_function")) == 5
    found = {target.removeprefix("public."): verdict for target, verdict, _ in verdicts(Source("c.json", text))[1]}
    batched = dict.fromkeys(("calmed", "replaced", "granted"), "multi")
    assert found == batched | dict.fromkeys(("roused", "lax"), "single")


def test_only_connecting_imports_psycopg() -> None:
    code = (
        "import sys; from pgmulti.cli import main; main(['snapshot', '--sql']);"
        f"main(['tables', {str(DATA / 'snapshot_format_1.json')!r}]); assert 'psycopg' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
