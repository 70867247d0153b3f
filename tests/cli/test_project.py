"""Every command that reads SQL takes the same project from the configuration."""

import json

import pytest

import pgmulti
from support.command_line import run

FILES = {
    "pgmulti.toml": 'paths = ["db"]\nschema = ["base.sql"]\nprofile = "pg16"\n[variables]\ntarget = "slow"\n',
    "base.sql": "CREATE TABLE fast (a int);",
    "db/1_table.sql": "CREATE TABLE slow (a int, r float8 DEFAULT random()); INSERT INTO fast VALUES (1), (2);",
    "db/2_load.sql": "COPY :target (a) FROM stdin;\n1\n\\.\nCOPY fast FROM stdin;\n1\n\\.\n",
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "db").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def output(folder, *arguments):
    done = run(*arguments, "--format=json", cwd=folder)
    assert done.returncode != 2, done.stderr
    return json.loads(done.stdout)


def configure(folder, line):
    (folder / "pgmulti.toml").write_text(f"{line}\n{FILES['pgmulti.toml']}")


def test_compare_agrees_with_check_on_a_named_migration(project):
    checked = output(project, "check", "db/2_load.sql")
    assert [each["verdict"] for each in checked["writes"]] == ["single", "multi"]
    compared = run("compare", "db/2_load.sql", "--profile=pg16", cwd=project).stdout
    assert "volatile-default" in compared and "public.slow" in compared
    assert "volatile-default" not in run("compare", "db/2_load.sql", "--no-config", cwd=project).stdout


def test_coverage_takes_the_configured_paths_profile_and_excludes(project):
    everything = output(project, "coverage")
    assert (everything["profile"], everything["write_count"]) == ("pg16", 3)
    assert output(project, "coverage", "db/2_load.sql")["write_count"] == 2
    configure(project, 'excludes = ["2_*"]')
    assert output(project, "coverage")["write_count"] == 1


def test_a_file_that_a_migration_includes_is_judged_there_by_every_command(project):
    (project / "part.sql").write_text("COPY slow (a) FROM 'f';")
    (project / "db/3_more.sql").write_text("COPY fast FROM 'f';\n\\ir ../part.sql\nDROP TABLE slow;")
    assert [each["verdict"] for each in output(project, "check", "part.sql")["writes"]] == ["single"]
    assert output(project, "coverage", "part.sql")["write_count"] == 1
    assert "volatile-default" in run("compare", "part.sql", cwd=project).stdout


def test_the_configured_project_is_the_publisher(project):
    (project / "sub.sql").write_text("CREATE TABLE fast (a int); CREATE TABLE slow (a int, r float8, s serial);")
    (project / "db/3_rows.sql").write_text("INSERT INTO slow VALUES (1), (2), (3);")
    result = output(project, "replication", "db/3_rows.sql", "--schema=sub.sql")
    assert result["profile"] == "pg16"
    assert {each["target"] for each in result["writes"]} == {"public.fast", "public.slow"}
    # The earlier migrations' rows are not sent.
    assert [each["target"] for each in result["runs"]] == ["public.slow"]


def test_the_hook_follows_a_sqitch_plan(tmp_path):
    (tmp_path / "deploy").mkdir()
    who = "2020-01-01T00:00:00Z A <a@example.com>"
    (tmp_path / "sqitch.plan").write_text(f"%project=p\n2_table {who}\n1_load {who}\n")
    (tmp_path / "deploy/2_table.sql").write_text("CREATE TABLE t (a int);")
    (tmp_path / "deploy/1_load.sql").write_text("COPY t FROM 'f';")
    assert [each["verdict"] for each in output(tmp_path, "check", "--hook", "deploy/1_load.sql")["writes"]] == ["multi"]


def test_the_api_reads_no_configuration(project, monkeypatch):
    monkeypatch.chdir(project)
    assert {write.verdict for write in pgmulti.check("db/2_load.sql").writes} == {"unknown"}
