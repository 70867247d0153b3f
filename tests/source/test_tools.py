"""Which files of a folder run, in what order and under which tool, and what the user is told of the others."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import pgmulti
from pgmulti.engine.project.configuration import Configuration
from pgmulti.engine.project.project import open_project
from pgmulti.source.layouts.tools import TOOLS
from support.command_line import refusal, report
from support.editor import editing
from support.project import write

TABLE = "CREATE TABLE crate (n int);\n"
LOAD = "COPY crate FROM 'f';\n"
JOURNAL = json.dumps({"entries": [{"tag": "0001_b"}, {"tag": "0000_a"}]})
STAMP = "2024010100000"


def opened(folder: Path, run: str, others: str | dict = "", tool: str | None = None):
    """The project of a folder in which just the files of `run` have to run, in that order."""
    files = dict.fromkeys(run.split(), "") | (dict.fromkeys(others.split(), "") if isinstance(others, str) else others)
    project = open_project(Configuration(tool=tool), [write(folder, files)])
    assert [os.path.relpath(source.path, folder) for source in project.sources] == run.split()
    return project


def rules(project) -> list[str]:
    return [note.rule for note in project.notes]


LAYOUTS = [
    ("flyway", "V9__a.sql V10__b.sql", "U10__b.sql"),
    ("golang-migrate", "9_a.up.sql 10_b.up.sql", "9_a.down.sql"),
    ("goose", "9_a.sql 10_b.sql", {"9_a.sql": "-- +goose Up"}),
    ("dbmate", "10_b.sql 9_a.sql", {"9_a.sql": "-- migrate:up"}),
    ("sql-migrate", "9_a.sql 10_b.sql a.sql", {"a.sql": "-- +migrate Up"}),
    ("tern", "1_a.sql 2_b.sql", {"2_b.sql": '{{ template "shared/x.sql" . }}', "shared/x.sql": ""}),
    ("tern", "1_a.sql", "tern.conf"),
    ("node-pg-migrate", "9_a.sql 10_b.sql", {"9_a.sql": "-- Up Migration\n"}),
    ("play", "1.sql 2.sql", {"1.sql": "# --- !Ups"}),
    ("mybatis", "scripts/bootstrap.sql scripts/1_a.sql", "environments/development.properties"),
    ("atlas", "10_b.sql 9_a.sql", "atlas.sum"),
    ("drizzle", "0001_b.sql 0000_a.sql", {"meta/_journal.json": JOURNAL, "meta/0000_snapshot.json": "addColumn"}),
    ("drizzle", f"{STAMP}1_a/migration.sql", f"{STAMP}1_a/snapshot.json"),
    (
        "yoyo",
        "b.sql c.py a.sql post-apply.sql",
        {"a.sql": "-- depends: b\n-- depends: c\n", "c.py": "__depends__ = {'b'}\nstep('')", "b.rollback.sql": ""},
    ),
    ("hasura", "default/1600000000000_a/up.sql", "default/1600000000000_a/down.sql"),
    ("refinery", "migrations/V1__a.sql migrations/U2__b.sql", {"Cargo.toml": "refinery = '0.8'"}),
    ("graphile-migrate", "migrations/afterReset.sql migrations/committed/000001.sql migrations/current.sql", ".gmrc"),
    ("supabase", "supabase/roles.sql supabase/migrations/1_a.sql", ""),
    ("prisma", "10_c/migration.sql 9_b/migration.sql init/migration.sql", "migration_lock.toml"),
    ("diesel", "migrations/10_c/up.sql migrations/9_b/up.sql", "diesel.toml"),
    ("sqlx", "migrations/9_a.sql migrations/10_b.up.sql", {"Cargo.toml": "sqlx = '0.8'"}),
    ("pop", "1_a.postgres.up.sql 2_b.up.sql", "2_b.down.sql"),
    ("db-migrate", f"sqls/{STAMP}1-a-up.sql", f"sqls/{STAMP}1-a-down.sql {STAMP}1-a.js"),
    ("sqitch", "deploy/a.sql", {"sqitch.plan": "a 2024", "revert/a.sql": "", "verify/a.sql": ""}),
    ("liquibase", "log.xml", {"log.xml": "<databaseChangeLog/>"}),
]


@pytest.mark.parametrize(("tool", "run", "others"), LAYOUTS)
def test_an_ordinary_folder_is_recognised_and_needs_no_note(tmp_path, tool, run, others):
    project = opened(tmp_path, run, others)
    assert (project.tools, project.notes) == ((tool,), ())


def test_every_tool_has_a_layout_here():
    assert {tool for tool, _, _ in LAYOUTS} == TOOLS.keys() - {"psql"}


@pytest.mark.parametrize(
    ("run", "others"),
    [
        ("9_b/up.sql 10_c/up.sql", "9_b/down.sql"),
        ("1_a.sql 2_b.up.sql 3_c.sql", ""),
        ("1_a.sql 2_revert_price.sql 3_scale_down.sql", ""),
        ("oracle/a.sql prices/b.sql", ""),
        ("init.sql", {"init.sql": "\\ir parts/all.sql", "parts/all.sql": "\\ir a.sql", "parts/a.sql": TABLE}),
        ("a.sql", {"a.sql": "\\ir b.sql", "b.sql": "\\ir a.sql"}),
        ("a.sql b.sql", {"a.sql": "-- \\ir b.sql\n/*\n\\ir b.sql\n*/"}),
        ("a.sql seed.sql tests/b.sql", ""),
        ("queries/1_a.sql", "yoyo.ini"),
        ("db/structure.sql", {"db/migrate/20240101_a.rb": "class A < ActiveRecord::Migration[7.1]"}),
    ],
)
def test_plain_folders(tmp_path, run, others):
    project = opened(tmp_path, run, others)
    assert (project.tools, project.notes) == ((), ())


@pytest.mark.parametrize(
    ("run", "left_out", "texts"),
    [
        ("V1__a.sql", "V2_b.sql rollback/V1__a.sql", {}),
        ("V1__a.sql seed/R__rows.sql", "seed/notes.sql", {}),
        ("postgresql/V1__a.sql", "h2/V1__a.sql oracle/V1__a.sql", {}),
        ("app-postgres/1_a.sql", "app-sqlite/1_a.sql", {}),
        ("postgres.sql", "mysql.sql", {}),
        ("src/db/V1__a.sql", "target/classes/db/V1__a.sql src/test/V2__rows.sql", {}),
        ("1_a.up.sql", "archive/1_a.up.sql", {}),
        ("1_a.postgres.up.sql", "1_a.up.sql 1_a.mysql.up.sql", {}),
        ("1.sql", "3.sql", {"1.sql": "-- !Ups"}),
        ("2_all.sql 3_b.sql", "1_a.sql", {"2_all.sql": "-- atlas:checkpoint"}),
        ("0001_b.sql 0000_a.sql", "0002_c.sql", {"meta/_journal.json": JOURNAL}),
        ("supabase/migrations/1_a.sql", "supabase/seed.sql supabase/schemas/a.sql supabase/tests/a.sql", {}),
        ("1_a.sql 2_b.sql", "2_b_rollback.sql 2_undo.sql rollback_1.sql down/1_a.sql", {}),
        ("migrations/1_a.sql", "schema.sql", {"migrations/1_a.sql": TABLE, "schema.sql": TABLE}),
        ("schema.sql migrations/1_a.sql app/load.sql", "a.test.sql", {"schema.sql": TABLE, "app/load.sql": LOAD}),
    ],
)
def test_one_note_lists_what_was_left_out(tmp_path, run, left_out, texts):
    [note] = opened(tmp_path, run, dict.fromkeys(left_out.split(), "") | texts).notes
    assert note.rule == "left-out" and note.title.startswith(f"{len(left_out.split())} file")
    assert all(str(tmp_path / name) in note.title for name in left_out.split()[:2])


def test_an_isolated_script_runs_whatever_its_name_suggests(tmp_path):
    folder = write(tmp_path, {"a.sql": "", "savepoint-rollback.sql": "", "a.down.sql": ""})
    sources = open_project(Configuration(isolate=True), [folder]).sources
    assert [os.path.basename(source.path) for source in sources] == ["a.sql", "savepoint-rollback.sql"]


@pytest.mark.parametrize("run", ["V1__a.sql U2__b.sql", "a/1_a.up.sql b/1_a.up.sql", "1_a.sql 2_a_rollback.sql"])
def test_an_ambiguous_layout_gets_a_note(tmp_path, run):
    assert rules(opened(tmp_path, run)) == ["ambiguous-layout"]


@pytest.mark.parametrize(
    ("tool", "run", "others", "notes"),
    [
        ("refinery", "V1__a.sql U2__b.sql", "", []),
        ("flyway", "V1__a.sql", "U2__b.sql", ["left-out"]),
        ("dbmate", "10_b.sql 9_a.sql", "", []),
        ("flyway", "M1.sql M2.sql", "", []),
        ("psql", "V1__a.sql extra.sql", "", []),
    ],
)
def test_a_chosen_tool_overrules(tmp_path, tool, run, others, notes):
    project = opened(tmp_path, run, others, tool)
    assert ({script.tool.name for script in project.scripts}, rules(project)) == ({tool}, notes)


@pytest.mark.parametrize(("single_transaction", "expected"), [(None, True), (False, False)])
def test_a_named_file_has_its_folders_tool(tmp_path, single_transaction, expected):
    write(tmp_path, {"1_a.sql": "---- create above / drop below ----", "2_b.sql": ""})
    [script] = open_project(Configuration(single_transaction=single_transaction), [tmp_path / "2_b.sql"]).scripts
    assert (script.tool.name, script.is_transaction) == ("tern", expected)


@pytest.mark.parametrize(
    ("configuration", "arguments"), [('tool = "dbmate"', "--hook m/9_b.sql"), ("", "--tool dbmate --hook m/9_b.sql")]
)
def test_the_hook_takes_the_chosen_tool(tmp_path, configuration, arguments):
    write(tmp_path, {"pgmulti.toml": configuration, "m/10_a.sql": TABLE, "m/9_b.sql": LOAD})
    assert [each["verdict"] for each in report("check", *arguments.split(), cwd=tmp_path)["writes"]] == ["multi"]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"m/b.sql": TABLE, "m/a.sql": f"-- depends: b\n{LOAD}"}, "m/a.sql"),
        (
            {".gmrc": "", "migrations/committed/000001.sql": TABLE, "migrations/current.sql": LOAD},
            "migrations/current.sql",
        ),
    ],
)
def test_the_hook_finds_the_history_of_a_migration_without_a_number(tmp_path, files, named):
    assert [each["verdict"] for each in report("check", "--hook", named, cwd=write(tmp_path, files))["writes"]] == [
        "multi"
    ]


@pytest.mark.parametrize("configuration", ["", 'paths = ["m"]'])
def test_a_misnamed_migration_is_checked_and_pointed_out(tmp_path, configuration):
    write(tmp_path, {"pgmulti.toml": configuration, "m/V3__a.sql": TABLE, "m/V2_b.sql": LOAD})
    document = report("check", "--hook", "m/V2_b.sql", cwd=tmp_path)
    assert [each["verdict"] for each in document["writes"]] == ["multi"]
    assert [(each["path"], each["rule"]) for each in document["diagnostics"]] == [("m/V2_b.sql", "left-out")]


def test_an_unknown_tool_is_refused(tmp_path):
    assert "choose from atlas" in refusal("check", "--tool", "flyaway", "-", cwd=tmp_path)
    assert 'mean "flyway"' in refusal("check", "-", cwd=write(tmp_path, {"pgmulti.toml": 'tool = "flyaway"'}))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.sql": "-- depends: b", "b.sql": "-- depends: a"}, "in a circle"),
        ({"0000_a.sql": "", "meta/_journal.json": JOURNAL}, "0001_b.sql, which does not exist"),
        ({"0000_a.sql": "", "meta/_journal.json": "<<<<<<< HEAD"}, "_journal.json: not a Drizzle journal"),
        ({"mysql/1_a.sql": ""}, "for another database system"),
        ({"app/migrations/0001_initial.py": "from django.db import migrations"}, "Django.*sqlmigrate"),
        ({"db/migrate/20240101_a.rb": "class A < ActiveRecord::Migration[7.1]"}, "Rails.*structure.sql"),
        ({"ae10_b.py": "down_revision = None"}, "Alembic.*upgrade head --sql"),
        ({"Migrations/20240101_A.cs": "using Microsoft.EntityFrameworkCore;"}, "EF Core.*dotnet ef"),
    ],
)
def test_a_folder_that_cannot_run_is_refused_with_its_cause(tmp_path, files, message):
    with pytest.raises(pgmulti.InputError, match=message):
        pgmulti.tables(write(tmp_path, files))


CHANGELOG = {
    "m/master.xml": """<databaseChangeLog><include file="z.sql" relativeToChangelogFile="true"/>
        <include file="a.sql" relativeToChangelogFile="true"/></databaseChangeLog>""",
    "m/z.sql": TABLE,
    "m/a.sql": "ALTER TABLE crate ALTER n TYPE bigint;",
}


@pytest.mark.parametrize("configuration", ["", 'paths = ["m"]'])
def test_the_hook_checks_a_changelogs_file_at_its_place(tmp_path, configuration):
    document = report("check", "--hook", "m/a.sql", cwd=write(tmp_path, CHANGELOG | {"pgmulti.toml": configuration}))
    assert [(each["path"], each["rule"]) for each in document["diagnostics"]] == [("m/a.sql", "table-rewrite")]
    assert document["tools"] == ["liquibase"]


@pytest.mark.asyncio
@pytest.mark.parametrize("configuration", [{}, {"pgmulti.toml": 'paths = ["m"]'}])
async def test_the_editor_checks_a_changelogs_file_at_its_place(tmp_path, configuration):
    write(tmp_path, CHANGELOG | configuration)
    async with editing() as editor:
        found = await editor.type(tmp_path / "m/a.sql", "\nALTER TABLE crate ALTER n TYPE text;")
        assert [(each.range.start.line, each.code) for each in found] == [(1, "table-rewrite")]
        await editor.type(tmp_path / "m/z.sql", "CREATE TABLE crate (n varchar(5));")
        await editor.until(tmp_path / "m/a.sql", lambda found: not found)


def test_the_hook_finds_the_master_above_a_changelog(tmp_path):
    include = '<include file="{}" relativeToChangelogFile="true"/>'.format
    files = {
        "m/master.xml": f"<databaseChangeLog>{include('z.sql')}{include('v2/log.xml')}</databaseChangeLog>",
        "m/v2/log.xml": f"<databaseChangeLog>{include('a.sql')}</databaseChangeLog>",
    }
    write(tmp_path, files | {"m/z.sql": TABLE, "m/v2/a.sql": LOAD})
    assert [each["verdict"] for each in report("check", "--hook", "m/v2/a.sql", cwd=tmp_path)["writes"]] == ["multi"]


def test_since_lists_what_was_left_out_only_if_some_of_it_changed(tmp_path):
    write(tmp_path, {"m/V1__a.sql": TABLE, "m/A.sql": ""})
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True)
    assert report("check", "m", "--since", "HEAD", cwd=tmp_path)["diagnostics"] == []
    [note] = report("check", "m", "--since", "HEAD", cwd=write(tmp_path, {"m/V2_b.sql": LOAD}))["diagnostics"]
    assert "m/V2_b.sql (not run by flyway)" in note["message"]


@pytest.mark.parametrize(("configuration", "verdict"), [("", "unknown"), ('harmless = ["log.xml"]', "multi")])
def test_a_harmless_changelog_still_runs_its_sql(tmp_path, configuration, verdict):
    changes = f'<sql>{TABLE}</sql><customChange class="Tidy"/>'
    log = f'<databaseChangeLog><changeSet id="1" author="a">{changes}</changeSet></databaseChangeLog>'
    document = report("tables", "m", cwd=write(tmp_path, {"m/log.xml": log, "pgmulti.toml": configuration}))
    assert [each["verdict"] for each in document["tables"]] == [verdict]
