"""A migration that is not read as SQL puts tables in doubt from its place on, under every command."""

import subprocess
from pathlib import Path

import pytest

import pgmulti
from support.command_line import refusal, report, run
from support.editor import editing
from support.project import write

TABLES = "CREATE TABLE crate (n int);\nCREATE TABLE pallet (n int);\n"
TRIGGER = "CREATE TRIGGER tidy BEFORE INSERT ON crate FOR EACH ROW EXECUTE FUNCTION tidy();\n"
GO = f"package migrations\n\nconst up = `{TRIGGER}`\n"
LOAD = "COPY crate FROM 'f';\nCOPY pallet FROM 'f';\n"
PROJECT = {"m/1_a.sql": TABLES, "m/2_b.go": GO, "m/3_c.sql": LOAD}
CONFIGURED = {"pgmulti.toml": 'paths = ["m"]\n'}


def audit(folder: Path, files: dict[str, str]) -> dict[str, str]:
    tables = pgmulti.tables(write(folder, files)).tables
    return {table.target.removeprefix("public."): table.verdict for table in tables}


def notes_on(path: str, document: dict) -> int:
    return sum(each["path"] == path and each["rule"] == "not-analyzed" for each in document["diagnostics"])


@pytest.mark.parametrize(
    ("first", "other"),
    [
        *(("1_a.sql", name) for name in ("2_b.py", "2.sql.j2", "2.sql.tmpl", "2_b.ddl", "2_b.up.rb", "2_b.yaml")),
        *(("1_a.sql", name) for name in ("2_b", "triggers.sql.erb", "m20240101_b.rs")),
        ("v1_a.sql", "v2_b.py"),
        ("V1__a.sql", "V1.1__b.java"),
        ("V1__a.sql", "V2.sql.j2"),
        ("V1__a.sql", "R__b.ddl"),
        ("1_a/up.sql", "2_b/up.sql.j2"),
        ("1_a/migration.sql", "1_a/data-migration.ts"),
        ("migrations/sql/1_a.sql", "migrations/go/2_b.go"),
    ],
)
def test_the_tables_that_it_names_are_unknown(tmp_path: Path, first: str, other: str) -> None:
    assert audit(tmp_path, {first: TABLES, other: GO}) == {"crate": "unknown", "pallet": "multi"}


@pytest.mark.parametrize(
    "name",
    [
        *("README.md", "2_b.md", "embed.go", "__init__.py", "migrate.sh", "atlas.sum", "migration_lock.toml"),
        *("2_b_test.go", "2_b.test.js", "2_b.down.go", "2_b.down.sql.j2", "2_b.sql.bak", "1_a.sql.j2", "2.csv"),
    ],
)
def test_other_files_are_no_migrations(tmp_path: Path, name: str) -> None:
    assert audit(tmp_path, {"1_a.sql": TABLES, name: GO}) == {"crate": "multi", "pallet": "multi"}


def test_a_stub_that_runs_a_sql_file_is_no_migration(tmp_path: Path) -> None:
    files = {"migrations/1-a.js": "exports.up = run", "migrations/sqls/1-a-up.sql": TABLES}
    assert pgmulti.tables(write(tmp_path, files)).diagnostics == ()


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        ("run(everything)", "crate pallet order_line"),
        ("\0binary crate", "crate pallet order_line"),
        ("add_column :CRATE", "crate"),
        (r'"ALTER TABLE\ncrate"', "crate"),
        ("OrderLine.objects", "order_line"),
        ('crate, "order_%s"', "crate order_line"),
        ("SELECT tablename FROM pg_tables WHERE tablename <> 'crate'", "crate pallet order_line"),
        ("ALTER TABLE {{ table }} ADD n int REFERENCES crate", "crate pallet order_line"),
    ],
)
def test_what_a_text_names(tmp_path: Path, text: str, unknown: str) -> None:
    files = {"1.sql": f"{TABLES}CREATE TABLE order_line ();", "2.py": text, "3.sql": "CREATE TABLE later ();"}
    assert {name for name, verdict in audit(tmp_path, files).items() if verdict != "multi"} == set(unknown.split())


def test_it_may_have_created_or_dropped_what_a_later_script_creates(tmp_path: Path) -> None:
    files = {
        "1.sql": f"{TABLES}CREATE TYPE mood AS ENUM ('ok');",
        "2.sql.j2": "CREATE TABLE drum (n int); CREATE TABLE keg (n int); DROP TABLE crate, keg; DROP TYPE mood;",
        "3.sql": "CREATE TABLE IF NOT EXISTS drum (n int); CREATE TABLE keg (); CREATE TABLE crate ();"
        "CREATE TYPE mood AS ENUM (); COPY drum FROM 'f';",
    }
    checked = pgmulti.check(write(tmp_path, files))
    assert [each.verdict for each in checked.writes] == ["unknown"]
    assert [each for each in checked.diagnostics if each.severity == "error"] == []


def test_a_changelogs_own_changes_take_their_place(tmp_path: Path) -> None:
    master = """<databaseChangeLog><include file="a.sql"/><include file="b.sql"/>
        <changeSet id="1"><addColumn tableName="crate"/></changeSet><include file="c.sql"/></databaseChangeLog>"""
    checked = pgmulti.check(write(tmp_path, {"log.xml": master, "a.sql": TABLES, "b.sql": LOAD, "c.sql": LOAD}))
    assert [each.verdict for each in checked.writes] == ["multi", "multi", "unknown", "multi"]


@pytest.mark.parametrize(
    ("extra", "arguments"),
    [
        ({}, "m"),
        ({}, "m/1_a.sql m/2_b.go m/3_c.sql"),
        ({}, "--hook m/3_c.sql"),
        ({}, "--schema m m/3_c.sql"),
        (CONFIGURED, ""),
        (CONFIGURED, "m/3_c.sql"),
        (CONFIGURED, "--hook m/3_c.sql m/2_b.go"),
        ({"pgmulti.toml": 'schema = ["m"]'}, "--hook m/3_c.sql"),
    ],
)
def test_check_gives_the_doubt_and_one_note(tmp_path: Path, extra: dict[str, str], arguments: str) -> None:
    document = report("check", *arguments.split(), cwd=write(tmp_path, PROJECT | extra))
    assert [each["verdict"] for each in document["writes"]] == ["unknown", "multi"]
    assert notes_on("m/2_b.go", document) == 1


def test_since_gives_the_note_only_before_a_changed_file(tmp_path: Path) -> None:
    write(tmp_path, PROJECT)
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    assert report("check", "m", "--since", "HEAD", cwd=tmp_path)["diagnostics"] == []
    document = report("check", "m", "--since", "HEAD", cwd=write(tmp_path, {"m/4.sql": LOAD}))
    assert ([each["verdict"] for each in document["writes"]], notes_on("m/2_b.go", document)) == (
        ["unknown", "multi"],
        1,
    )


@pytest.mark.parametrize("command", ["tables m", "compare m", "coverage m", "replication m --schema m"])
def test_the_other_commands_give_the_note(tmp_path: Path, command: str) -> None:
    document = report(*command.split(), cwd=write(tmp_path, PROJECT))
    assert notes_on("m/2_b.go", document) == 1
    assert "m/2_b.go" in run(*command.split(), cwd=tmp_path).stdout
    if command == "compare m":
        assert [each["profiles"]["pg18"]["verdict"] for each in document["statements"]] == ["unknown", "multi"]


@pytest.mark.asyncio
async def test_the_editor_gives_the_doubt_and_the_note(tmp_path: Path) -> None:
    load = write(tmp_path, PROJECT) / "m/3_c.sql"
    async with editing() as editor:
        found = await editor.type(load, f"\n{LOAD}")
        assert [(each.range.start.line, each.code) for each in found] == [(0, "not-analyzed"), (1, "not-analyzed")]
        assert all("2_b.go" in each.message and "not read as SQL" in each.message for each in found)
        write(tmp_path, {"m/2_b.go": f"// pgmulti: harmless\n{GO}"})
        await editor.until(load, lambda found: not found)


@pytest.mark.parametrize(
    "declaration",
    [{"m/2_b.go": f"// pgmulti: harmless, it only copies rows\n{GO}"}, {"pgmulti.toml": 'harmless = ["*.go"]'}],
)
@pytest.mark.parametrize("arguments", ["m", "--hook m/3_c.sql", "--schema m m/3_c.sql"])
def test_a_file_can_be_declared_harmless(tmp_path: Path, declaration: dict[str, str], arguments: str) -> None:
    document = report("check", *arguments.split(), cwd=write(tmp_path, PROJECT | declaration))
    assert ([each["verdict"] for each in document["writes"]], document["diagnostics"]) == (["multi", "multi"], [])


@pytest.mark.parametrize(
    ("configuration", "arguments"),
    [('paths = ["m"]', "m/2.ddl"), ('paths = ["m", "m/2.ddl"]', ""), ("", "m ./m/2.ddl"), ("", "--schema m m/2.ddl")],
)
def test_a_named_file_with_another_suffix_is_read(tmp_path: Path, configuration: str, arguments: str) -> None:
    files = {"m/1.sql": TABLES, "m/2.ddl": "ALTER TABLE crate ALTER n TYPE bigint;", "m/3.sql": LOAD}
    document = report("check", *arguments.split(), cwd=write(tmp_path, files | {"pgmulti.toml": configuration}))
    assert [each["rule"] for each in document["diagnostics"]] == ["table-rewrite"]


def test_code_alone_is_refused(tmp_path: Path) -> None:
    assert "not SQL" in refusal("check", "m/2_b.go", cwd=write(tmp_path, PROJECT))


def test_verify_sends_none_of_it_and_gives_the_doubt(newest_server, tmp_path: Path) -> None:
    load = "COPY crate FROM stdin;\n1\n2\n\\.\nCOPY pallet FROM stdin;\n1\n2\n\\.\n"
    write(tmp_path, PROJECT | {"m/3_c.sql": load})
    document = report("verify", "--dsn", newest_server.dsn(), "--schema", "m", "m/3_c.sql", cwd=tmp_path)
    assert [each["outcome"] for each in document["comparisons"]] == ["unknown", "agree"]
    assert [(each["path"], each["kind"]) for each in document["not_run"]] == [("m/2_b.go", "skipped")]
