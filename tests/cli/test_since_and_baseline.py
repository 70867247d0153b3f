"""--since, on real repositories, and --baseline."""

import dataclasses
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import pgmulti
from pgmulti.engine.project.fingerprints import fingerprints
from support.command_line import ROOT, refusal, run, verdicts
from support.project import BLOCK, COPY, HISTORY, LOST, REWRITE, REWRITTEN, SECOND, THIRD, found, write

SAMPLE = ROOT / "tests/data/baseline_format_1.json"
BASELINE = ("--baseline", "accepted.json")


def git(folder: Path, *arguments: str | Path) -> None:
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *identity, *arguments], cwd=folder, env=environment, check=True, capture_output=True)


def commit(folder: Path, files: dict[str, str]) -> None:
    git(write(folder, files), "add", ".")
    git(folder, "commit", "-m", "Change")


@pytest.fixture
def project(tmp_path: Path) -> Path:
    return write(tmp_path / "project", {**HISTORY, "pgmulti.toml": 'paths = ["db"]\n'})


@pytest.fixture
def repository(project: Path) -> Path:
    git(project, "init", "-b", "main")
    commit(project, {"db/3_load.up.sql": COPY})
    git(project, "checkout", "-b", "topic")
    return project


def reported(folder: Path) -> list[str]:
    return [path for path, _ in found(folder, "--since", "main")]


def test_every_kind_of_change_counts(repository: Path) -> None:
    assert reported(repository) == verdicts("--since", "main", cwd=repository) == []
    assert "0 writes; no findings" in run("check", "--since", "main", cwd=repository).stdout
    commit(repository, {"db/4_a.up.sql": COPY, ".gitignore": "7_a.up.sql"})
    git(write(repository, {"db/5_a.up.sql": COPY}), "add", ".")
    write(repository, {"db/6_a.up.sql": COPY, "db/7_a.up.sql": COPY, SECOND: f"-- edited\n{REWRITE}"})
    assert reported(repository) == [SECOND, "db/4_a.up.sql", "db/5_a.up.sql", "db/6_a.up.sql", "db/7_a.up.sql"]
    assert verdicts("--since", "main", cwd=repository) == ["single"] * 5


def test_what_the_ref_did_since_the_branch_parted_does_not_count(repository: Path) -> None:
    git(repository, "checkout", "main")
    commit(repository, {THIRD: f"-- edited\n{BLOCK}"})
    git(repository, "checkout", "topic")
    assert reported(repository) == []


def test_renames_and_odd_names_from_a_subfolder(repository: Path) -> None:
    odd = '4 "é"\t*\n.up.sql'
    git(repository, "config", "diff.relative", "true")
    git(repository, "mv", "db/3_load.up.sql", f"db/{odd}")
    assert reported(repository / "db") == [f"./{odd}"]
    commit(repository, {})
    assert found(repository, "--since", "HEAD") == []


def test_an_included_file_counts_when_it_or_its_script_changes(repository: Path) -> None:
    commit(repository, {"part.sql": COPY, "db/4_a.up.sql": "\\ir ../part.sql\n"})
    for name in ("part.sql", "db/4_a.up.sql"):
        write(repository, {name: (repository / name).read_text() + "\n"})
        assert [Path(path).name for path, _ in found(repository, "--since", "HEAD")] == ["part.sql"]
        commit(repository, {})


def test_since_from_outside_the_repository(repository: Path) -> None:
    write(repository, {"db/4_a.up.sql": COPY})
    assert [path for path, _ in found(ROOT, repository / "db", "--since", "main")] == [
        str(repository / "db/4_a.up.sql")
    ]


def test_since_needs_a_repository(project: Path) -> None:
    assert "is not in a git repository" in refusal("check", "--since", "main", cwd=project)


def test_since_needs_a_ref_and_git(repository: Path) -> None:
    assert 'git knows no commit "mian"' in refusal("check", "--since", "mian", cwd=repository)
    for ref in ("--output=written", "^main", ""):
        assert "is not a git ref" in refusal("check", f"--since={ref}", cwd=repository)
    assert not (repository / "written").exists()
    assert "cannot run git" in run("check", "--since", "main", cwd=repository, PATH="").stderr


def test_a_shallow_clone(repository: Path, tmp_path: Path) -> None:
    commit(repository, {"db/4_a.up.sql": COPY})
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", repository.as_uri(), "clone")
    for ref in ("origin/main", "HEAD~1"):
        assert "git fetch --unshallow" in refusal("check", "--since", ref, cwd=tmp_path / "clone")
    assert found(tmp_path / "clone", "--since", "HEAD") == []


def test_a_baseline_is_written_once_and_accepts_only_what_was_there(project: Path) -> None:
    assert "does not exist" in refusal("check", *BASELINE, cwd=project)
    assert not (project / "accepted.json").exists()
    first = run("check", *BASELINE, "--update-baseline", cwd=project)
    assert (first.returncode, first.stderr) == (0, "pgmulti: wrote accepted.json, which accepts 2 findings\n")
    written = (project / "accepted.json").read_bytes()
    write(project, {SECOND: f"-- moved\n\n  {REWRITE.strip()} -- and explained\n", "db/4_a.up.sql": COPY})
    assert [path for path, _ in found(project, *BASELINE)] == ["db/4_a.up.sql"]
    assert [path for path, _ in found(project / "db", "--baseline", "../accepted.json")] == ["./4_a.up.sql"]
    assert found(project, THIRD, *BASELINE) == []
    assert (project / "accepted.json").read_bytes() == written


def test_a_second_identical_finding_is_new(project: Path) -> None:
    run("check", *BASELINE, "--update-baseline", cwd=write(project, {"db/4_a.up.sql": COPY}))
    assert len(found(write(project, {"db/4_a.up.sql": COPY * 2}), *BASELINE)) == 1
    assert run("check", *BASELINE, "--update-baseline", cwd=project).returncode == 0
    assert found(project, *BASELINE) == []
    assert "2 more no longer found" in run("check", *BASELINE, cwd=write(project, {"db/4_a.up.sql": ""})).stderr


def test_fingerprints_ignore_wording_and_severity(project: Path) -> None:
    today = pgmulti.check(project / "db").diagnostics
    later = [dataclasses.replace(each, title="?", advice="?", causes=(), severity="note") for each in today]
    assert fingerprints(today, project) == fingerprints(later, project)


def test_the_first_format_is_still_read(project: Path) -> None:
    shutil.copy(SAMPLE, project / "accepted.json")
    assert found(project) == [REWRITTEN, LOST]
    assert found(project, *BASELINE) == []
    run("check", *BASELINE, "--update-baseline", cwd=project)
    assert (project / "accepted.json").read_text() == SAMPLE.read_text()


def test_a_configured_baseline_is_written_only_on_request(project: Path) -> None:
    assert "no baseline is named" in refusal("check", "--update-baseline", cwd=project)
    write(project, {"pgmulti.toml": 'paths = ["db"]\nbaseline = "accepted.json"'})
    assert "--update-baseline" in refusal("check", cwd=project)
    assert run("check", "--update-baseline", cwd=project / "db").returncode == 0
    assert json.loads((project / "accepted.json").read_text()) == json.loads(SAMPLE.read_text())
    assert found(project) == []


def test_a_partial_run_writes_no_baseline(repository: Path) -> None:
    assert "partial run" in refusal("check", THIRD, *BASELINE, "--update-baseline", cwd=repository)
    shutil.copy(SAMPLE, repository / "accepted.json")
    for partial in (["--since", "main"], [THIRD], ["--no-config", THIRD]):
        assert "partial run" in refusal("check", *partial, *BASELINE, "--update-baseline", cwd=repository)
    assert (repository / "accepted.json").read_text() == SAMPLE.read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ('{"pgmulti_baseline": 1, "find', "damaged: Unterminated string"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
        ('{"format_version": 1}', "not a baseline"),
        ('{"pgmulti_baseline": 2}', "upgrade pgmulti"),
        ('{"pgmulti_baseline": 1}', 'no list of "findings"'),
        ('{"pgmulti_baseline": 1, "findings": [{"path": "a"}]}', 'finding 1 has no "fingerprint"'),
    ],
)
def test_a_bad_baseline_is_refused_and_left_whole(project: Path, text: str, cause: str) -> None:
    write(project, {"accepted.json": text})
    for more in ([], ["--update-baseline"]):
        assert cause in refusal("check", *BASELINE, *more, cwd=project)
    assert (project / "accepted.json").read_text() == text


RUN_TIME_NAME = "DO $$BEGIN\nEXECUTE format('INSERT INTO %I.%I SELECT a FROM s', current_user, session_user);\nEND$$;\n"


def test_a_table_that_is_named_at_run_time_stays_accepted_when_earlier_files_change(tmp_path: Path) -> None:
    write(tmp_path, {"db/2.sql": RUN_TIME_NAME})
    run("check", "db", *BASELINE, "--update-baseline", cwd=tmp_path)
    assert '"tables": ["${dynamic}.${dynamic}"]' in (tmp_path / "accepted.json").read_text()
    write(tmp_path, {"db/1.sql": "CREATE TABLE t (a int);"})
    assert "no findings" in run("check", "db", *BASELINE, "--update-baseline", cwd=tmp_path).stdout
