"""pgmulti.toml and [tool.pgmulti]."""

import re
from pathlib import Path

import pytest

from pgmulti.engine.project.configuration import Configuration, find_configuration, load_configuration
from support.command_line import ROOT, refusal, report, run, verdicts
from support.project import COPY, FIRST, HISTORY, LOST, REWRITTEN, SECOND, THIRD, found, write

SAMPLE = ROOT / "tests/data/configuration_format_1.toml"


def project(folder: Path, more: str = "") -> Path:
    return write(folder, {**HISTORY, "pgmulti.toml": f'paths = ["db"]\n{more}'})


def test_the_first_format_is_still_read() -> None:
    here = SAMPLE.parent
    assert load_configuration(SAMPLE) == Configuration(
        file=str(SAMPLE),
        paths=(str(here / "db"),),
        schema=(str(here / "base.sql"),),
        profile="pg16",
        settings={"timezone": "UTC", "pglogical.batch_inserts": "on"},
        variables={"owner": "app", "shards": "4"},
        severities={"table-rewrite": "note", "insert-could-copy": "off"},
        excludes=("db/legacy/", "*.seed.sql"),
        bulk_loaded=("events", "staging.*"),
        fail_on="error",
        baseline=str(here / "pgmulti-baseline.json"),
        single_transaction=True,
    )


def test_the_documented_examples_are_valid(tmp_path: Path) -> None:
    for text in re.findall(r"(?s)```toml\n(.*?)```", (ROOT / "docs/configuration.md").read_text()):
        assert find_configuration(write(tmp_path, {"pgmulti.toml": text})).paths


def test_bare_commands_work_from_any_folder(tmp_path: Path) -> None:
    assert found(project(tmp_path)) == [REWRITTEN, LOST]
    assert [path for path, _ in found(tmp_path / "db")] == ["./2_widen.up.sql", "./3_block.up.sql"]
    assert [table["verdict"] for table in report("tables", cwd=tmp_path / "db")["tables"]] == ["single"]
    assert len(found(ROOT, "--config", tmp_path / "pgmulti.toml")) == 2
    assert "nothing to read" in refusal("check", "--no-config", cwd=tmp_path)


def test_the_nearest_file_with_our_keys_wins(tmp_path: Path) -> None:
    write(tmp_path, {"pyproject.toml": '[tool.pgmulti]\nprofile = "pg12"', "a/b/pyproject.toml": "not TOML"})
    write(tmp_path, {"a/pyproject.toml": '[project]\ndependencies = ["pgmulti"]'})
    assert find_configuration(tmp_path / "a/b").profile == "pg12"
    write(tmp_path, {"pgmulti.toml": 'profile = "pg13"'})
    assert find_configuration(tmp_path / "a/b").profile == "pg13"
    assert "no [tool.pgmulti]" in refusal("check", "--config", "a/pyproject.toml", cwd=tmp_path)
    assert "No such file" in refusal("check", "--config", "missing.toml", cwd=tmp_path)


def test_a_named_migration_is_judged_in_its_place(tmp_path: Path) -> None:
    project(tmp_path)
    assert found(tmp_path, THIRD) == [LOST]
    assert found(tmp_path, THIRD, SECOND) == found(tmp_path, "db") == [REWRITTEN, LOST]
    assert found(tmp_path, FIRST) == found(tmp_path, "db/2_widen.down.sql") == []
    assert found(tmp_path, tmp_path / SECOND) == [(str(tmp_path / SECOND), "table-rewrite")]
    assert "no such file" in refusal("check", "db/9.sql", cwd=tmp_path)
    assert [table["verdict"] for table in report("tables", SECOND, cwd=tmp_path)["tables"]] == ["multi"]


def test_other_files_run_as_they_are_given(tmp_path: Path) -> None:
    write(project(tmp_path), {"load.sql": COPY})
    assert verdicts("load.sql", cwd=tmp_path) == ["unknown"]
    assert verdicts("db", "load.sql", cwd=tmp_path) == ["single", "single"]
    assert verdicts("--schema", FIRST, "load.sql", cwd=tmp_path) == ["multi"]


def test_the_schema_never_runs_twice(tmp_path: Path) -> None:
    project(tmp_path, f'schema = ["{FIRST}"]')
    assert found(tmp_path) == found(tmp_path, FIRST, SECOND, THIRD) == [REWRITTEN, LOST]
    assert found(tmp_path, FIRST) == []
    assert "is not judged" in run("check", "db", cwd=tmp_path).stderr


def test_the_command_line_wins(tmp_path: Path) -> None:
    project(tmp_path, 'profile = "pg12"\nfail-on = "never"\nisolate = true')
    assert report("check", cwd=tmp_path)["profile"] == "pg12"
    assert report("check", "--profile", "pg17", cwd=tmp_path)["profile"] == "pg17"
    assert REWRITTEN not in found(tmp_path) and REWRITTEN in found(tmp_path, "--no-isolate")
    assert run("check", "--no-isolate", cwd=tmp_path).returncode == 0
    assert run("check", "--no-isolate", "--fail-on", "warning", cwd=tmp_path).returncode == 1


def test_settings_and_variables_merge_by_name(tmp_path: Path) -> None:
    write(tmp_path, {"pgmulti.toml": '[settings]\nsearch_path = "app"\n[variables]\nname = "t"'})

    def target(*more: str) -> str:
        return report("tables", "-", *more, sql="CREATE TABLE :name (a int);", cwd=tmp_path)["tables"][0]["target"]

    assert (target(), target("--var", "name=u"), target("--set", "SEARCH_PATH=b")) == ("app.t", "app.u", "b.t")


def test_a_profile_lies_beside_the_configuration(tmp_path: Path) -> None:
    write(project(tmp_path, 'profile = "ours.toml"'), {"ours.toml": 'extends = "pg16"'})
    assert report("check", cwd=tmp_path / "db")["profile"] == "ours"


def test_severities_and_bulk_loaded(tmp_path: Path) -> None:
    def severities(more: str) -> list[str]:
        return [each["severity"] for each in report("check", cwd=project(tmp_path, more))["diagnostics"]]

    assert severities('bulk-loaded = ["ev*"]') == ["warning", "error"]
    assert severities('[severities]\ntable-rewrite = "off"\nlost-multi-insert = "note"') == ["note"]
    assert run("check", cwd=tmp_path).returncode == 0


def test_excluded_files_are_replayed_and_not_reported(tmp_path: Path) -> None:
    write(project(tmp_path, 'excludes = ["db/[12]_*", "*.seed.sql"]'), {"db/4.seed.sql": COPY})
    assert found(tmp_path) == [LOST]
    assert verdicts(cwd=tmp_path / "db") == found(tmp_path, SECOND) == []


@pytest.mark.parametrize(
    ("pattern", "fits"),
    [
        *((each, True) for each in ("db", "old/", "./db/old", "/db", "db/*/a.sql", "**/a.sql", "db/**", "../app/db")),
        *((each, False) for each in ("app", "/old", "db/*.sql", "db/ol", "old/a.sql", "A.sql")),
    ],
)
def test_exclude_patterns(tmp_path: Path, pattern: str, fits: bool) -> None:
    configuration = Configuration(str(tmp_path / "app/pgmulti.toml"), excludes=(pattern,))
    assert configuration.is_excluded(str(tmp_path / "app/db/old/a.sql")) == fits


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('bulk_loaded = ["t"]', 'unknown key "bulk_loaded"; did you mean "bulk-loaded"?'),
        ("zzz = 1", 'unknown key "zzz"; choose from paths, schema'),
        ('[severities]\ntable-rewrit = "off"', 'severities: unknown rule "table-rewrit"; did you mean "table-rewrite"'),
        ('[severities]\ntable-rewrite = "warn"', 'table-rewrite: unknown severity "warn"; did you mean "warning"'),
        ('[settings]\ntime_zone = "UTC"', 'settings: unknown setting "time_zone"; did you mean "timezone"'),
        ('[variables]\nv = ["a"]', "variables.v: expected a value in quotes, not a list"),
        ('profile = "PG16"', 'profile: unknown profile "PG16"; did you mean "pg16"'),
        ("profile = 16", "profile: expected a name in quotes, not a number"),
        ('paths = "db"', 'paths: expected a list, such as ["db"]'),
        ('paths = ["gone"]', "paths: gone: no such file"),
        ('isolate = "no"', "isolate: expected true or false"),
        ("settings = 1", "settings: expected a table"),
        ('[tool.pgmulti]\npath = ["db"]', 'tool.pgmulti: unknown key "path"; did you mean "paths"'),
        ("paths = [", "not valid TOML"),
    ],
)
def test_faults_name_the_file_and_the_key(tmp_path: Path, text: str, message: str) -> None:
    line = refusal("check", "-", cwd=write(tmp_path, {"pgmulti.toml": text}))
    assert line.startswith(f"{tmp_path}/pgmulti.toml: ") and message in line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_saved_on_windows(tmp_path: Path, encoding: str) -> None:
    (tmp_path / "pgmulti.toml").write_text(SAMPLE.read_text(), encoding, newline="\r\n")
    assert find_configuration(tmp_path).variables == {"owner": "app", "shards": "4"}
