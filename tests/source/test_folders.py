"""A folder is run as its migration tool would run it."""

import json
import os
from pathlib import Path

import pytest

import pgmulti
from pgmulti.source.layouts.folders import list_scripts
from support.scripts import LOAD, TRIGGER, check, errors, verdicts, write_files

PLAN = """%syntax-version=1.0.0
%project=shop

# A comment
z 2024-01-01T00:00:00Z A <a@example.com> # first
t/a [z] 2024-01-01T00:00:00Z A <a@example.com>
@v1 2024-01-01T00:00:00Z A <a@example.com>
@v1.1 2024-01-01T00:00:00Z A <a@example.com>
z [z@v1] 2024-01-01T00:00:00Z A <a@example.com>
@v2 2024-01-01T00:00:00Z A <a@example.com>
+z [z@v2] 2024-01-01T00:00:00Z A <a@example.com>
"""
CHANGES = ["z@v1.sql", "t/a.sql", "z@v2.sql", "z.sql"]
CHANGELOGS = {
    "master.xml": """<databaseChangeLog xmlns="http://www.liquibase.org/xml/ns/dbchangelog">
        <!-- <include file="undo.sql"/> --><include file="db/z.sql"/>
        <changeSet id="1" author="a"><sqlFile path="b.sql"/><rollback><sqlFile path="undo.sql"/></rollback></changeSet>
        <includeAll path="all/" relativeToChangelogFile="true"/></databaseChangeLog>""",
    "master.yaml": """databaseChangeLog:
  - include:
      file: classpath:/db/z.sql
  - changeSet:
      id: 1
      changes:
        - sqlFile:
            path: "b.sql" # why
      rollback:
        - sqlFile:
            path: undo.sql
  - includeAll:
      path: all
""",
    "master.json": json.dumps(
        {
            "databaseChangeLog": [
                {"include": {"file": "z.sql"}},
                {
                    "changeSet": {
                        "changes": [{"sqlFile": {"path": "b.sql"}}],
                        "rollback": {"sqlFile": {"path": "undo.sql"}},
                    }
                },
                {"includeAll": {"path": "all"}},
            ]
        }
    ),
}


def order(folder: Path) -> list[str]:
    return [os.path.relpath(write.path, folder) for write in check(folder).writes]


@pytest.mark.parametrize(
    ("run", "never"),
    [
        pytest.param("V1__a V1.1__a b/V1_2__a V1.10__a V2__a a/V10__a b/R__a_b R__a2 R__b", "U2__a", id="flyway"),
        pytest.param("B2__all V3__a R__a", "V1__a V2.0__a B1__all", id="flyway baseline"),
        pytest.param("beforeMigrate V1__a afterVersioned R__a afterMigrate__x", "afterClean", id="flyway callbacks"),
        pytest.param("2_a.up 10_a.up", "2_a.down 10_a.down 11_a.down 2_a.mysql.up", id="golang-migrate"),
        pytest.param(
            "00000000000000_setup/up 20160815133237_a/up 2019-01-01-000000_a/up",
            "00000000000000_setup/down 20160815133237_a/down",
            id="diesel",
        ),
        pytest.param("0_init/migration 20240101000000_a/migration", "0_init/down", id="prisma"),
        pytest.param("1 1.1 2_a 03-scale_down 10_up", "10_down", id="numbered"),
        pytest.param("README Version2 afterHours t2 t10 z/a", "down", id="unrelated"),
        pytest.param("a/V1__a a/V2__a b/V1__a c/1_a.up c/2_a.up load", "c/1_a.down .git/a", id="several"),
    ],
)
def test_order(tmp_path: Path, run: str, never: str) -> None:
    write_files(tmp_path, {f"{name}.sql": LOAD for name in (*run.split(), *never.split())})
    assert order(tmp_path) == [f"{name}.sql" for name in run.split()]


def test_sqitch(tmp_path: Path) -> None:
    scripts = {f"{kind}/{name}": LOAD for kind in ("deploy", "revert", "verify", "test") for name in CHANGES}
    write_files(tmp_path / "db", {**scripts, "sqitch.plan": PLAN, "deploy/unplanned.sql": LOAD})
    assert order(tmp_path) == [f"db/deploy/{name}" for name in CHANGES]
    assert order(tmp_path / "db/deploy") == CHANGES
    (tmp_path / "db/deploy/t/a.sql").unlink()
    with pytest.raises(pgmulti.InputError, match=r"sqitch\.plan:6: the change t/a"):
        check(tmp_path)


def test_sqitch_configuration(tmp_path: Path) -> None:
    configuration = '[core]\n\ttop_dir = db\n\t# deploy_dir = no\n[engine "pg"]\n\tdeploy_dir = db/up ; why\n'
    files = {"sqitch.conf": configuration, "db/sqitch.plan": PLAN, "db/revert/z.sql": LOAD, "etl/load.sql": LOAD}
    write_files(tmp_path, files | {f"db/up/{name}": LOAD for name in CHANGES})
    assert order(tmp_path) == [*(f"db/up/{name}" for name in CHANGES), "etl/load.sql"]
    assert order(tmp_path / "db") == [f"up/{name}" for name in CHANGES]


@pytest.mark.parametrize("master", CHANGELOGS)
def test_liquibase_changelog(tmp_path: Path, master: str) -> None:
    run = ["z.sql", "b.sql", "all/10.sql", "all/2.sql"]
    folder = write_files(tmp_path / "db", dict.fromkeys([*run, "undo.sql"], LOAD) | {master: CHANGELOGS[master]})
    assert (order(folder), list_scripts(str(folder)).unread) == (run, set())


@pytest.mark.parametrize(
    ("up", "down"), [("-- +goose Up", "-- +goose Down"), ("-- migrate:up", "-- migrate:down transaction:false")]
)
def test_the_down_half_changes_nothing(tmp_path: Path, up: str, down: str) -> None:
    script = f"{up}\nSELECT '\n{down}\n', $$\n{down}\n$$;\n{TRIGGER[:-1]}\n{down}\nDROP TRIGGER touch ON crate;\n{LOAD}"
    report = check(write_files(tmp_path, {"1_a.sql": script, "2_b.sql": f"{up}\n{LOAD}\n{down}"}))
    assert (verdicts(report), errors(report)) == ([(2, "crate", "single")], [])


def test_dbmates_dump_is_not_run_again(tmp_path: Path) -> None:
    write_files(tmp_path, {"migrations/1_a.sql": f"-- migrate:up\n{LOAD}", "schema.sql": LOAD})
    assert order(tmp_path) == ["migrations/1_a.sql"]


def test_liquibase_formatted_sql() -> None:
    report = check(f"""--liquibase formatted sql
--property name=t value=slow
--changeset a:1 dbms:oracle
{TRIGGER}
--changeset a:2 endDelimiter:/
COPY crate FROM 'f' WHERE n / 2 > 1
/
COPY ${{t}} FROM 'f'
--rollback {TRIGGER}
--changeset a:3
--preconditions onFail:MARK_RAN
--precondition-sql-check expectedResult:0 SELECT count(*) FROM crate
{TRIGGER}
--changeset a:4
{LOAD}""")
    assert verdicts(report) == [(6, "crate", "multi"), (8, "slow", "single"), (15, "crate", "unknown")]
    assert errors(report) == []


def test_a_comment_about_a_changeset_is_no_marker() -> None:
    assert errors(check("CREATE TABLE t (\n-- changeset of: this row\nn int);")) == []


def test_alembics_offline_sql() -> None:
    report = check("""BEGIN;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL);
-- Running upgrade  -> 1975ea83b712
ALTER TABLE unseen ADD COLUMN n INTEGER;
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS $$ SELECT 1 $$;;
ALTER TABLE crate ALTER COLUMN n TYPE BIGINT;
UPDATE alembic_version SET version_num='ae1027a6acf' WHERE alembic_version.version_num = '1975ea83b712';
COMMIT;""")
    assert [(w.line, w.operation) for w in report.writes if w.target == "public.crate"] == [(6, "rewrite")]
    assert errors(report) == []


def test_migrations_in_another_language(tmp_path: Path) -> None:
    others = {
        "a/2_b.go": "",
        "b/V2__b.java": "",
        "c/versions/ae10_b.py": "down_revision = None",
    }
    bystanders = dict.fromkeys(["a/embed.go", "a/2_b_test.go", "a/1.json", "b/U2__b.java", "c/env.py", "pom.xml"], "")
    write_files(tmp_path, {"a/1_a.sql": LOAD, "b/V1__a.sql": LOAD} | others | bystanders)
    assert {os.path.relpath(path, tmp_path) for path in list_scripts(str(tmp_path)).unread} == set(others)
    with pytest.raises(pgmulti.InputError, match="alembic upgrade head --sql"):
        check(tmp_path / "c")
