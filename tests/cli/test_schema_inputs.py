"""The starting state: a file that is part of it, one that cannot be read, and a version without a profile."""

import json
from pathlib import Path

import pytest

import pgmulti
from support.command_line import refusal, report, run
from support.project import COPY, FIRST, HISTORY, LOST, REWRITE, REWRITTEN, SECOND, THIRD, found, write

SNAPSHOT = Path(__file__).parents[1] / "data/snapshot_format_1.json"
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 12345\n"


@pytest.fixture
def project(tmp_path: Path) -> Path:
    return write(tmp_path, HISTORY | {"load.sql": COPY})


@pytest.mark.parametrize("options", ["", "--hook", "--isolate", "--single-transaction"])
def test_a_file_of_the_schema_is_judged_in_its_place(project: Path, options: str) -> None:
    assert found(project, "--schema", "db", THIRD, SECOND, *options.split()) == [REWRITTEN, LOST]


def test_any_spelling_finds_the_place(project: Path) -> None:
    (project / "link").symlink_to("db")
    for path in (f"./db/../{SECOND}", "link/2_widen.up.sql", str(project / SECOND)):
        assert found(project, "--schema", "db/", path) == [(path, "table-rewrite")]


def test_other_files_run_after_the_whole_schema(project: Path) -> None:
    assert found(project, "--schema", "db", "load.sql", SECOND) == [REWRITTEN, ("load.sql", "volatile-default")]


@pytest.mark.parametrize("options", [[], ["--hook"]])
def test_a_file_of_the_configured_schema_is_judged_in_its_place(project: Path, options: list[str]) -> None:
    assert found(write(project, {"pgmulti.toml": 'schema = ["db"]'}), SECOND, *options) == [REWRITTEN]


@pytest.mark.parametrize("options", [[], ["--hook"]])
@pytest.mark.parametrize("key", ["schema", "paths"])
def test_an_included_file_is_judged_where_it_is_included(project: Path, key: str, options: list[str]) -> None:
    main = "".join(f"\\ir {path}\n" for path in (FIRST, SECOND, THIRD))
    write(project, {"main.sql": main, "pgmulti.toml": f'{key} = ["main.sql"]'})
    assert found(project, SECOND, *options) == [REWRITTEN]
    assert found(project, THIRD, SECOND, *options) == [REWRITTEN, LOST]


def test_the_api_and_the_other_commands_run_it_once(project: Path) -> None:
    for named in (project / SECOND, pgmulti.Source(str(project / SECOND), REWRITE)):
        assert [each.rule for each in pgmulti.check(named, schema=project / "db").diagnostics] == ["table-rewrite"]
    assert [each.verdict for each in pgmulti.tables(project / FIRST, schema=project / "db").tables] == ["single"]
    assert report("coverage", "--schema", "db", SECOND, cwd=project)["write_count"] == 1
    assert len(report("compare", "--schema", "db", SECOND, cwd=project)["statements"]) == 1


def test_a_part_of_the_schema_writes_no_baseline(project: Path) -> None:
    options = ("--baseline", "b.json", "--update-baseline")
    assert "partial run" in refusal("check", "--schema", "db", SECOND, *options, cwd=project)


def test_a_history_that_is_all_schema_is_refused(project: Path) -> None:
    write(project, {"pgmulti.toml": 'paths = ["db"]'})
    assert "nothing to judge" in refusal("check", "--schema", "db", cwd=project)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (POINTER, "Git LFS pointer"),
        ("<!DOCTYPE html>\n<p>Sign in; select 1;</p>", "HTML"),
        ("\0GITCRYPT\0abc", "binary"),
        ("", "empty"),
        ("-- to do\n", "no SQL statement"),
        ("pg_dump: error: connection failed\n", "line 1: syntax error"),
        ("\\ir gone.sql\n", "cannot include"),
    ],
)
def test_a_schema_in_which_nothing_is_read_is_refused(tmp_path: Path, text: str, cause: str) -> None:
    schema = write(tmp_path, {"schema.sql": text}) / "schema.sql"
    with pytest.raises(pgmulti.InputError, match=f"schema.sql: nothing in this file .*{cause}"):
        pgmulti.check(pgmulti.Source("load.sql", COPY), schema=schema)


@pytest.mark.parametrize("command", ["check", "tables", "compare", "coverage", "replication"])
def test_every_command_refuses_a_pointer_among_migrations(project: Path, command: str) -> None:
    write(project, {"db/4_more.up.sql": POINTER})
    assert "db/4_more.up.sql" in refusal(command, "--schema", "db", "load.sql", cwd=project)


def test_the_hook_refuses_a_pointer_before_its_file(project: Path) -> None:
    assert "Git LFS" in refusal("check", "--hook", THIRD, cwd=write(project, {FIRST: POINTER}))


def test_an_empty_or_faulty_migration_does_not_stop_the_run(project: Path) -> None:
    write(project, {"db/0_empty.up.sql": "", "db/4_more.up.sql": "GRNT ALL;"})
    assert found(project, "--schema", "db", "load.sql") == [("load.sql", "volatile-default")]


def test_sql_that_is_missing_from_the_schema_gets_a_note(project: Path) -> None:
    write(project, {"schema.sql": "CREATE SCHEMA app;\n\\ir gone.sql\n"})
    assert ("schema.sql", "unreadable-input") in found(project, "--schema", "schema.sql", SECOND)


@pytest.mark.parametrize(("version", "profile"), [("20devel", "pg19"), ("9.6.24", "pg10")])
@pytest.mark.parametrize("command", ["check", "tables", "coverage", "replication"])
def test_a_dump_of_a_version_without_a_profile_gets_a_note(
    project: Path, command: str, version: str, profile: str
) -> None:
    write(project, {"dump.sql": f"\n-- Dumped from database version {version}\n{HISTORY[FIRST]}"})
    document = report(command, "--schema", "dump.sql", "load.sql", cwd=project)
    [note] = [each for each in document["diagnostics"] if each["rule"] == "unsupported-version"]
    assert (document["profile"], note["path"], note["line"]) == (profile, "dump.sql", 2)
    assert f"judged as {profile}" in run(command, "--schema", "dump.sql", "load.sql", cwd=project).stdout


def test_a_newer_snapshot_gets_the_note_unless_a_profile_is_named() -> None:
    snapshot = pgmulti.Source("s.json", json.dumps(json.loads(SNAPSHOT.read_text()) | {"server_version": 200000}))
    assert pgmulti.tables(snapshot).diagnostics[0].rule == "unsupported-version"
    assert "unsupported-version" not in {each.rule for each in pgmulti.tables(snapshot, profile="pg18").diagnostics}
